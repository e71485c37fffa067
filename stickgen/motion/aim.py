"""Find where a move aims. A boxer's hips stand well off his target, so they do not say which way is ahead."""

import numpy as np

from stickgen.motion import skeleton as sk
from stickgen.motion.events import strikes
from stickgen.motion.skeleton import FPS, Array

_AHEAD = np.radians(10)
_STANCE = np.radians(75)  # The most that hips turn from a target. Beyond that, a move goes sideways on purpose.
_AGREEMENT = 0.8  # The length of the mean of several blows' directions, if they have one target.
_LUNGE, _SHUFFLE = 1.5, 0.6  # m that a striker may travel towards the target, and any other way.
_BLOW_FRAMES = 4  # Before and after a strike.
_UNLIKE = 0.8  # The share of a striking hand's velocity that the other hand does not mirror.
_HELD_UP, _HELD_UP_FRAMES = 0.2, 18  # A hand that is this many metres above its shoulder for so long is waving.
_GUARD_HEIGHT, _GUARD_REACH, _STAGGER = -0.22, 0.15, 0.2  # m: fists from the shoulders, and one foot from the other.
_WRISTS, _SHOULDERS = [sk.L_WRIST, sk.R_WRIST], [sk.L_SHOULDER, sk.R_SHOULDER]


def aimed(clip: Array) -> Array:
    """Start a clip over the origin, with +Z where it aims, or else where its hips first face."""
    clip = sk.at_origin(clip)
    return sk.turned(clip, -heading) if (heading := aim(clip)) else clip


def aims_ahead(clip: Array) -> bool:
    heading = aim(clip)
    return heading is not None and abs(heading) < _AHEAD


def aim(clip: Array) -> float | None:
    """Return the heading of what a clip rolls towards, strikes at or guards against, if it has such a target."""
    travel = sk.over_floor(clip[-1, sk.PELVIS] - clip[0, sk.PELVIS])
    distance = np.linalg.norm(travel)
    if _rolls(clip):
        target = sk.unit(travel) * (distance > _SHUFFLE)  # A flip on the spot has none.
    else:
        blows = strikes(clip, FPS)
        target = _strike_target(clip, blows) if blows else _guard_target(clip)
        if distance > (_LUNGE if travel @ target > _AGREEMENT * distance else _SHUFFLE):
            return None
    heading = float(np.arctan2(target[0], target[2]))
    in_front = np.cos(heading - sk.heading(clip[0])) > np.cos(_STANCE)
    return heading if in_front and np.linalg.norm(target) > _AGREEMENT else None


def _rolls(clip: Array) -> bool:
    """Whether the body goes head over heels, and comes up again."""
    rise = clip[:, sk.HEAD, 1] - clip[:, sk.PELVIS, 1]
    return bool(rise.min() < -0.1 and rise[-1] > 0.3)


def _strike_target(clip: Array, blows: list[tuple[int, str]]) -> Array:
    """Return the mean direction in which the strikes reach farthest. The longest count most."""
    middle = (clip[:, sk.PELVIS] + clip[0, sk.PELVIS]) / 2  # Halfway along any lunge.
    reaches = np.zeros((len(blows), 3))
    for reach, (frame, name) in zip(reaches, blows, strict=True):
        joint, span = sk.JOINTS.index(name), slice(max(frame - _BLOW_FRAMES, 0), frame + _BLOW_FRAMES + 1)
        paired = any(other != name and "wrist" in other and abs(then - frame) < 2 for then, other in blows)
        if joint in sk.ANKLES or (_hand_aims(clip, span, joint) and not paired):
            arc = sk.over_floor(clip[span, joint] - middle[span])
            reach[:] = arc[np.linalg.norm(arc, axis=1).argmax()]
    weights = np.linalg.norm(reaches, axis=1) ** 8
    return weights @ sk.unit(reaches) / max(weights.sum(), 1e-9)


def _hand_aims(clip: Array, span: slice, wrist: int) -> bool:
    """Whether a hand is not held up in a wave, and the other does not mirror it, as in a clap."""
    pose = sk.turned(clip[span] - clip[span, :1], -sk.heading(clip[span]).mean())
    own, other = (np.diff(one[:, wrist], axis=0) for one in (pose, sk.mirrored(pose)))
    alone = np.linalg.norm(own - other) > _UNLIKE * np.linalg.norm(own)
    return bool(alone and (clip[:, wrist, 1] - clip[:, wrist - 2, 1] > _HELD_UP).sum() <= _HELD_UP_FRAMES)


def _guard_target(clip: Array) -> Array:
    """Return the mean direction of both fists, over the frames in which they are up and one foot leads."""
    fists = sk.over_floor(clip[:, _WRISTS].mean(axis=1) - clip[:, sk.PELVIS])
    up = (clip[:, _WRISTS, 1] - clip[:, _SHOULDERS, 1]).min(axis=1) > _GUARD_HEIGHT
    stagger = abs((sk.unit(fists) * (clip[:, sk.L_ANKLE] - clip[:, sk.R_ANKLE])).sum(axis=1))
    guards = up & (np.linalg.norm(fists, axis=1) > _GUARD_REACH) & (stagger > _STAGGER)
    return (sk.unit(fists) * guards[:, None]).mean(axis=0)
