"""Joining generated motion to given clips, which come through unchanged but for where the later one stands."""

import numpy as np

from stickgen.motion import skeleton as sk
from stickgen.motion.cleanup import rigid
from stickgen.motion.features import FEATURES, encode
from stickgen.motion.skeleton import Array

CONTEXT = 16  # Frames of a given clip that the network sees.
_EASE = 10  # Frames over which what is left of a mismatch dies away.


def context_frames(clip: Array | None) -> int:
    return 0 if clip is None else min(CONTEXT, len(clip))


def known_features(frames: int, before: Array | None, after: Array | None) -> Array:
    """[frames, F]: the end of `before`, NaN for what is to be generated, then the start of `after`."""
    known = np.full((frames, FEATURES), np.nan, dtype=np.float32)
    if before is not None:
        known[: context_frames(before)] = encode(before)[-CONTEXT:]
    if after is not None:
        known[-context_frames(after) :] = encode(after)[:CONTEXT]
    return known


def splice(generated: Array, before: Array | None, after: Array | None) -> Array:
    """`generated` starts and ends with its own version of the given clips' context."""
    lead, tail = context_frames(before), context_frames(after)
    if before is not None:
        generated = _placed(generated, lead - 1, before[-1])
    middle = generated[lead : len(generated) - tail].copy()
    parts = [middle]
    if before is not None:
        middle[:_EASE] += _dying_away(before[-2:] - generated[lead - 2 : lead])
        parts.insert(0, before)
    if after is not None:
        after = _placed(after, 0, generated[-tail])
        middle[-_EASE:] += _dying_away((after[:2] - generated[-tail:][:2])[::-1])[::-1]
        parts.append(after)
    middle[:] = rigid(middle)
    return sk.at_origin(np.concatenate(parts).astype(np.float32))


def _placed(clip: Array, frame: int, pose: Array) -> Array:
    """Move and turn `clip` so that this frame of it stands where `pose` does."""
    turn = sk.heading(pose) - sk.heading(clip[frame])
    return sk.turned(clip - sk.over_floor(clip[frame, sk.PELVIS]), turn) + sk.over_floor(pose[sk.PELVIS])


def _dying_away(mismatch: Array) -> Array:
    """Carry on the mismatch of two frames, and its speed, down to nothing (a cubic Hermite curve)."""
    time = (np.arange(1, _EASE + 1) / _EASE)[:, None, None]
    return (1 - time) ** 2 * ((1 + 2 * time) * mismatch[1] + time * _EASE * (mismatch[1] - mismatch[0]))
