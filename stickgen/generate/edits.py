"""Edit a finished clip: trim it, mirror it, change its speed, and make it start or end in a given pose."""

from dataclasses import replace

import numpy as np

from stickgen.errors import StickgenError
from stickgen.generate.in_place import remove_travel
from stickgen.generate.keyframes import STIFFNESS, meet_keys, still_feet
from stickgen.generate.options import Options
from stickgen.motion import measures
from stickgen.motion import skeleton as sk
from stickgen.motion.aim import aimed
from stickgen.motion.footwork import SLOWEST_GAIT, keep_standing, standing_feet
from stickgen.motion.skeleton import FPS, Array
from stickgen.motion.write.animation import Animation, Travel, fitted_travel, joining_travel

_DRIFT, _STANCE_TURN = 0.7, np.radians(75)  # A figure that goes or turns further does so on purpose.
FEWEST_FRAMES = 4  # Of a clip that is to meet a pose, loop or stay in place.


def kept_frames(frames: int, trim: tuple[float, float] | None) -> slice:
    """Return the frames that `trim` keeps. Its end may be rounded up by a tenth of a second."""
    if trim is None:
        return slice(0, frames)
    start, end = (round(seconds * FPS) for seconds in trim)
    if start >= min(end, frames) or trim[1] > frames / FPS + 0.1:
        raise StickgenError(f"trim is {trim[0]:g}-{trim[1]:g}, but must keep a part of the clip's {frames / FPS:g} s.")
    return slice(start, min(end, frames))


def trimmed(animation: Animation, trim: tuple[float, float]) -> Animation:
    kept = kept_frames(len(animation.clip), trim)
    clip = animation.clip[kept]
    clip = aimed(clip) if kept.start and animation.removed is None else clip
    return replace(animation, clip=clip, source=animation.source and animation.source.at(kept))


def styled(animation: Animation, options: Options) -> Animation:
    """Apply `mirror`, `hands` and `look`. The hands are those of the finished clip, so they do not change sides."""
    animation = animation.mirrored() if options.mirror else animation
    return replace(animation, hands=options.hands, look=options.look)


def from_left_landing(loop: Animation) -> Animation:
    """Start a looped gait where its left foot lands, so that an engine can blend it with another."""
    landings = [frame for frame, foot in loop.footfalls() if foot == "left"]
    if _speed(loop) < SLOWEST_GAIT or not landings:
        return loop
    frames = len(loop.clip)
    clip = loop.padded(frames)[frames + landings[0] :][:frames]
    if loop.removed is None:  # It starts where it did, and goes the same way.
        turn = loop.cycle.turn * landings[0] / frames
        clip = sk.turned(clip - sk.over_floor(clip[0, sk.PELVIS]), -turn) + sk.over_floor(loop.clip[0, sk.PELVIS])
    return replace(loop, clip=clip.astype(np.float32))


def sped_up(animation: Animation, speed: float) -> Animation:
    removed = animation.removed and Travel(*(rate * speed for rate in animation.removed))
    return replace(animation, fps=FPS * speed, removed=removed).resampled(FPS)


def in_place(animation: Animation) -> Animation:
    clip, removed = remove_travel(animation.clip, animation.loop)
    return replace(animation, clip=clip, removed=removed)


def closed(animation: Animation) -> Animation:
    """Return a loop: the clip with its end bent to lead into its start."""
    clip = animation.clip
    longer = replace(animation, clip=np.concatenate([clip, 2 * clip[-1:] - clip[-2:-1]]), loop=False)
    ends = np.stack([clip[0], clip[0] if animation.removed else fitted_travel(clip[0], longer.clip[-1]).apply(clip[0])])
    return replace(animation, clip=_through(longer, [0, len(clip)], ends)[:-1], loop=True)


def blend_distance(animation: Animation, frame: int, other: Animation) -> float:
    """Return the mean metres by which a frame's joints must move to take the other clip's first pose."""
    return float(np.linalg.norm(_placed(other.clip[0], animation.clip[frame]) - animation.clip[frame], axis=1).mean())


def with_ends(animation: Animation, ends: dict[int, Animation], travels: bool = False) -> Animation:
    """Bend a clip so that frame 0, frame -1 or both have the first pose of another. A loop takes only frame 0.

    Unless it `travels` on purpose, a figure that hardly leaves its spot keeps its standing feet there.
    """
    frames = [frame % len(animation.clip) for frame in ends]
    own, poses = animation.clip[frames], np.stack([other.clip[0] for other in ends.values()])
    turn = max(abs(fitted_travel(pose, there).turn) for pose, there in zip(poses, own, strict=True))
    stays = len(ends) > 1 and not travels and _speed(animation) * animation.seconds < _DRIFT and turn < _STANCE_TURN
    feet = standing_feet(animation.clip) if stays else []
    if not feet:
        poses = np.stack([_placed(pose, there) for pose, there in zip(poses, own, strict=True)])
    clip = keep_standing(_through(animation, frames, poses), feet)
    clip[frames] = poses
    removed = Travel() if feet and animation.removed else animation.removed
    return replace(animation, clip=clip, ends=ends, removed=removed)


def _speed(animation: Animation) -> float:
    """Return the m/s that a loop travels at, or that were taken out of a clip in place."""
    x, z, _ = animation.removed or np.divide(animation.cycle, animation.seconds)
    return float(np.hypot(x, z))


def _placed(pose: Array, there: Array) -> Array:
    return joining_travel(pose, there).apply(pose).astype(np.float32)


def _through(animation: Animation, frames: list[int], poses: Array) -> Array:
    """Bend a clip through poses at its ends. It keeps its own speed there, and its planted feet do not slide."""
    clip, count = animation.clip, len(animation.clip)
    keys = np.full_like(clip, np.nan)
    keys[frames] = poses
    if animation.loop:
        padded, keys = (np.concatenate([animation.cycle.undo(x), x, animation.cycle.apply(x)]) for x in (clip, keys))
    else:
        padded, keys = (np.pad(x, ((count, count), (0, 0), (0, 0)), mode="reflect") for x in (clip, keys))
    # In a short clip the change fades sooner, or it would bend the action too.
    bent = meet_keys(padded, keys, still_feet(padded), min(STIFFNESS, (count / 8) ** 4))[count:-count]
    bent[..., 1] += np.maximum(measures.depth(bent) - measures.depth(clip), 0)[:, None]
    bent[frames] = poses
    return bent
