"""Plant feet exactly: in a run, in a looped or steady gait, and in a move between two standing poses.

The rest of clean-up only damps a slide, since it must suit any motion. T is the number of frames.
"""

import numpy as np
from scipy.ndimage import (
    distance_transform_edt,
    find_objects,
    gaussian_filter1d,
    label,
    maximum_filter1d,
    minimum_filter1d,
    uniform_filter1d,
)

from stickgen.motion import measures
from stickgen.motion import skeleton as sk
from stickgen.motion.read.retarget import LEG, LEGS, SHIN, THIGH
from stickgen.motion.skeleton import FPS, Array
from stickgen.motion.write.animation import Animation

SLOWEST_GAIT = 0.15  # m/s
_RUNNING = 1.2, 1.7  # m/s, between which a walk becomes a run.
_STRIDE_SIGMA = 6  # Frames over which a stride's ups and downs even out.
_UPRIGHT = 0.45  # m. A pelvis that comes lower is rolling or crawling.
# The most that an ankle in stance rises, in m, and moves, as a share of a walker's and a runner's speed. A runner's
# heel leaves the floor long before the toes do.
_HEEL_RISE, _STANCE_SHARES = 0.1, (0.25, 0.4)
_STANCE_FRAMES = 7
_STEP_HEIGHT, _STEP_SPEED = 0.06, 0.8  # A foot that moves at this m/s clears the floor by these metres.
_STEP_FRAMES = 2.5  # It takes this long to rise and to come down.
_LOW_FOOT, _KICK = 0.2, 0.4  # m above the floor.
_SHUFFLE, _KICK_SHUFFLE = 0.3, 0.7  # m. A low foot that strays no farther was meant to stand.
_SAME_SPOT = 0.03  # m


def plant_runs(clip: Array) -> Array:
    """Plant the feet wherever a clip runs. A run's stance is too brief for a network to be sure of its contact."""
    steps = gaussian_filter1d(sk.over_floor(np.gradient(clip[:, sk.PELVIS], axis=0)), _STRIDE_SIGMA, axis=0)
    speed = np.linalg.norm(steps, axis=1) * FPS
    on_foot = (clip[:, sk.PELVIS, 1] > _UPRIGHT) & (clip[:, sk.NECK, 1] > clip[:, sk.PELVIS, 1])
    on_foot = minimum_filter1d(on_foot, 2 * _STRIDE_SIGMA + 1)
    share = np.interp(speed, _RUNNING, (0, 1)) * uniform_filter1d(on_foot.astype(float), 2 * _STRIDE_SIGMA + 1)
    if share.max() < 0.5 or clip[:, sk.ANKLES, 1].min() > _LOW_FOOT:
        return clip
    return _planted(clip, speed, share)


def plant_gait(clip: Array, loop: bool, facing: float | None = None) -> Array:
    """Plant the feet of a clip that is one travelling gait throughout, at any speed.

    With `facing`, the body is first turned so that its hips have that heading on average. Its path stays.
    """
    margin = 2 * len(clip) if loop else 0
    body = Animation(clip, loop=loop).padded(margin)
    travels = np.linalg.norm(sk.over_floor(body[-1, sk.PELVIS] - body[0, sk.PELVIS])) * FPS / len(body) > SLOWEST_GAIT
    if not travels or clip[:, sk.PELVIS, 1].min() < _UPRIGHT or clip[:, sk.ANKLES, 1].min() > 2 * _LOW_FOOT:
        return clip
    if facing is not None:
        path = sk.over_floor(body[:, [sk.PELVIS]])
        body = path + sk.turned(body - path, facing - np.unwrap(sk.heading(clip)).mean())
    throughout = np.ones(len(body))
    speed = measures.floor_speed(body[:, sk.PELVIS]).mean()
    return _planted(body, speed * throughout, throughout)[margin : margin + len(clip)].astype(np.float32)


def _planted(clip: Array, speed: Array, share: Array) -> Array:
    """Hold each foot still on the floor for its stance, and lift it for its swing, by a `share` [T] of the way."""
    ankles = clip[:, sk.ANKLES].copy()
    standing, down = np.zeros((2, len(clip), 2), dtype=bool)
    for foot in range(2):
        track, moves = ankles[:, foot], np.zeros((len(clip), 3))
        for stance in _stances(track, speed[1:]):
            standing[stance, foot] = True
            edge = stance.stop - stance.start > 3  # It comes straight down and goes straight up, if it has the time.
            down[stance.start + edge : stance.stop - edge, foot] = True
            moves[stance] = sk.over_floor(track[stance].mean(axis=0) - track[stance])
            moves[stance, 1] = sk.ANKLE_HEIGHT - track[stance, 1].min()
            moves[stance] *= share[stance].mean()
        if not standing[:, foot].any():
            return clip
        held = np.flatnonzero(standing[:, foot] | (share < 0.01))
        track += np.column_stack([np.interp(np.arange(len(clip)), held, axis) for axis in moves[held].T])
    body = clip.copy()
    body[..., 1] += gaussian_filter1d((ankles - clip[:, sk.ANKLES])[..., 1].mean(axis=1), _STRIDE_SIGMA)[:, None]
    ankles += share[:, None, None] * (_lifted(ankles.copy(), ~down) - ankles)
    # A heel that is out of reach rises. Otherwise its knee would snap straight, or the body lose its bounce.
    ankles[..., 1] += np.minimum(_shortfall(body, ankles) * ~down, _HEEL_RISE / 2)
    return _reaching(body, ankles, standing)


def _stances(ankle: Array, speed: Array) -> list[slice]:
    """Return the spans of frames in which an ankle [T, 3] is low, and slow beside the body's `speed` [T - 1]."""
    speeds = measures.floor_speed(ankle)
    low = np.maximum(ankle[1:, 1], ankle[:-1, 1]) < ankle[:, 1].min() + _HEEL_RISE
    # In a fast run, the network may leave a whole stance sliding. Its slowest frames are then the stance.
    slowest = np.maximum(np.minimum(minimum_filter1d(speeds, _STANCE_FRAMES), speed / 2), SLOWEST_GAIT)
    still = low & (speeds < np.interp(speed, _RUNNING, _STANCE_SHARES) * speed + slowest)
    return [slice(span.start, span.stop + 1) for (span,) in find_objects(label(still)[0])]


def standing_feet(clip: Array) -> list[int]:
    """Return the feet, 0 for the left, that only shuffle throughout a clip. One that bears a kick may shuffle more."""
    ankles = clip[:, sk.ANKLES]
    if clip[:, sk.PELVIS, 1].min() < _UPRIGHT:
        return []
    strays = np.linalg.norm(np.ptp(sk.over_floor(ankles), axis=0), axis=1)
    highest = ankles[..., 1].max(axis=0)
    feet = []
    for foot, other in ((0, 1), (1, 0)):
        kicking = ankles[:, other, 1] > _KICK
        bears_kick = kicking.any() and ankles[kicking, foot, 1].max() < _LOW_FOOT and highest[foot] < _KICK
        if strays[foot] < (_KICK_SHUFFLE if bears_kick else _SHUFFLE if highest[foot] < _LOW_FOOT else 0):
            feet.append(foot)
    return feet


def keep_standing(clip: Array, feet: list[int]) -> Array:
    """Hold those of these feet that end where they began still in between. The body goes with them."""
    ankles = clip[:, sk.ANKLES].astype(float)
    feet = [foot for foot in feet if np.linalg.norm(ankles[-1, foot] - ankles[0, foot]) < _SAME_SPOT]
    if not feet:
        return clip
    spots = np.linspace(ankles[0, feet], ankles[-1, feet], len(clip))
    shift = (spots - ankles[:, feet]).mean(axis=1, keepdims=True)
    in_air = np.clip((ankles[..., 1:2] - sk.ANKLE_HEIGHT) / _LOW_FOOT, 0, 1)
    ankles += in_air * shift
    ankles[:, feet] = spots
    standing = np.isin([0, 1], feet) & np.ones((len(clip), 1), dtype=bool)
    return _reaching(clip + shift, _lifted(ankles, ~standing), standing)


def _lifted(ankles: Array, free: Array) -> Array:
    """Raise the `free` [T, 2] ankles as they move, so that they step and do not slide."""
    speeds = np.pad(measures.floor_speed(ankles), ((1, 1), (0, 0)))
    share = np.clip(np.maximum(speeds[1:], speeds[:-1]) / _STEP_SPEED, 0, 1)
    for foot, moving in enumerate((free & (share > 0)).T):
        eased = np.minimum(share[:, foot], distance_transform_edt(moving) / _STEP_FRAMES)
        ankles[:, foot, 1] = np.maximum(ankles[:, foot, 1], sk.ANKLE_HEIGHT + _STEP_HEIGHT * eased)
    return ankles


def _shortfall(clip: Array, ankles: Array) -> Array:
    """Return the metres [T, 2] by which each hip is too high for its leg to reach these ankles [T, 2, 3]."""
    hips = clip[:, [sk.L_HIP, sk.R_HIP]]
    # A leg is not made straighter than it was, since the knee of a straight one snaps.
    longest = np.maximum(np.linalg.norm(hips - clip[:, sk.ANKLES], axis=-1), 0.98 * LEG)
    highest = np.sqrt(np.maximum(longest**2 - (sk.over_floor(hips - ankles) ** 2).sum(axis=-1), _UPRIGHT**2))
    return np.maximum((hips - ankles)[..., 1] - highest, 0)


def _reaching(clip: Array, ankles: Array, standing: Array) -> Array:
    """Solve the legs for these ankles [T, 2, 3], and lower the body as far as the `standing` [T, 2] ones need."""
    drop = (_shortfall(clip, ankles) * standing).max(axis=1)
    clip = clip.copy()
    clip[..., 1] -= gaussian_filter1d(maximum_filter1d(drop, 5), 1, radius=2, mode="nearest")[:, None]
    ahead = np.cross(sk.unit(clip[:, sk.L_HIP] - clip[:, sk.R_HIP]), (0, 1, 0))
    for foot, (hip, knee, ankle) in enumerate(LEGS):
        bend = clip[:, knee] - (clip[:, hip] + clip[:, ankle]) / 2 + 0.02 * ahead
        clip[:, knee], clip[:, ankle] = sk.reach(clip[:, hip], ankles[:, foot], bend, THIGH, SHIN)
    return clip.astype(np.float32)
