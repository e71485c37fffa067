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
_UNMIRRORED = 0.8  # The least share of a punch's velocity that the other hand does not mirror.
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
    ends = [(frame, sk.JOINTS.index(name)) for frame, name in blows]
    aiming = [(frame, joint) for frame, joint in ends if joint in sk.ANKLES or _is_punch(clip, frame, joint, ends)]
    reaches = np.reshape([_farthest_reach(clip, frame, joint) for frame, joint in aiming], (-1, 3)).astype(float)
    weights = np.linalg.norm(reaches, axis=1) ** 8
    return weights @ sk.unit(reaches) / max(weights.sum(), 1e-9)


def _around(frame: int) -> slice:
    return slice(max(frame - _BLOW_FRAMES, 0), frame + _BLOW_FRAMES + 1)


def _farthest_reach(clip: Array, frame: int, joint: int) -> Array:
    """Return a joint's farthest reach over the floor around a strike, from halfway along any lunge."""
    blow = clip[_around(frame)]
    arc = sk.over_floor(blow[:, joint] - (blow[:, sk.PELVIS] + clip[0, sk.PELVIS]) / 2)
    return arc[np.linalg.norm(arc, axis=1).argmax()]


def _is_punch(clip: Array, frame: int, wrist: int, ends: list[tuple[int, int]]) -> bool:
    """Whether a hand strikes alone, as in a punch or a throw. A two-armed swing, a clap and a wave have no target."""
    blow = clip[_around(frame)]
    pose = sk.turned(blow - blow[:, [sk.PELVIS]], -sk.heading(blow).mean())
    own, other = (np.diff(one[:, wrist], axis=0) for one in (pose, sk.mirrored(pose)))
    swings = any(joint == sk.MIRRORED[wrist] and abs(then - frame) < 2 for then, joint in ends)
    claps = np.linalg.norm(own - other) <= _UNMIRRORED * np.linalg.norm(own)
    waves = (clip[:, wrist, 1] - clip[:, wrist - 2, 1] > _HELD_UP).sum() > _HELD_UP_FRAMES
    return not (swings or claps or waves)


def _guard_target(clip: Array) -> Array:
    """Return the mean direction of both fists, over the frames in which they are up and one foot leads."""
    fists = sk.over_floor(clip[:, _WRISTS].mean(axis=1) - clip[:, sk.PELVIS])
    up = (clip[:, _WRISTS, 1] - clip[:, _SHOULDERS, 1]).min(axis=1) > _GUARD_HEIGHT
    stagger = abs((sk.unit(fists) * (clip[:, sk.L_ANKLE] - clip[:, sk.R_ANKLE])).sum(axis=1))
    guards = up & (np.linalg.norm(fists, axis=1) > _GUARD_REACH) & (stagger > _STAGGER)
    return (sk.unit(fists) * guards[:, None]).mean(axis=0)
