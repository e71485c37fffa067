"""Clean-up of generated motion: the same steps for every prompt, each of which leaves sound motion almost alone."""

import numpy as np
from scipy.linalg import solveh_banded
from scipy.ndimage import gaussian_filter1d, maximum_filter1d

from stickgen.motion import skeleton as sk
from stickgen.motion.footwork import plant_runs
from stickgen.motion.measures import depth
from stickgen.motion.skeleton import Array

_SMOOTHING = 0.3  # Halves 5.3 Hz, and keeps 96% of 3 Hz, the step rate of a run.
_MOST_ARM_JITTER = 0.01  # m. An arm that is further from its smoothed path is striking.
_ARMS = slice(sk.L_SHOULDER, sk.R_WRIST + 1)
# How much a planted foot's movement counts against moving it from where the network put it, and the rounds in which
# the legs bend to it. On a given path the body cannot give way, so the legs must.
_GRIP, _ROUNDS = 60.0, 3
_PATH_GRIP, _PATH_ROUNDS = 1000.0, 10
_STIFFNESS = 8.0  # Keeps the correction itself smooth as a foot lands and lifts.
_PATH_STIFFNESS = 2e4  # On a given path, the body may lag or lead its feet for about a step.
# A supporting ankle has risen by at most these metres, and moves at less than this share of the body's speed.
_HEEL_RISE, _LAG = 0.15, 0.8
_KNEES = [sk.L_KNEE, sk.R_KNEE]


def clean_up(clip: Array, contacts: Array, keep_path: bool = False) -> Array:
    """Smooth, restore bone lengths, lock planted feet and keep above the floor. `contacts` is [T, 2], 0 to 1.

    The result starts at the origin and travels as far as its feet carry it. With `keep_path` it stays on its path.
    """
    planted = planted_weights(contacts)
    clip = rigid(_without_jitter(rigid(clip)))
    drift = _drift(clip, planted)
    clip = clip - (_passing(drift) if keep_path else drift)[:, None]
    grip, rounds = (_PATH_GRIP, _PATH_ROUNDS) if keep_path else (_GRIP, _ROUNDS)
    clip = plant_runs(_above_floor(with_ankles_at(clip, _locked_ankles(clip, grip * planted), rounds)))
    return clip if keep_path else sk.at_origin(clip)


def with_support(clip: Array, contacts: Array) -> Array:
    """The contacts, with the slower foot also planted wherever it is on the floor and the body passes over it.

    A network that is held to a pace is less sure of its contacts, and clean-up would leave those steps sliding.
    """
    moves = sk.over_floor(np.gradient(gaussian_filter1d(clip, 1, axis=0, mode="nearest"), axis=0))
    speeds = np.linalg.norm(moves, axis=-1) * sk.FPS
    feet, body = speeds[:, sk.ANKLES], speeds[:, [sk.PELVIS]]
    low = clip[:, sk.ANKLES, 1] < sk.ANKLE_HEIGHT + _HEEL_RISE
    return np.maximum(contacts, low & (feet <= feet.min(axis=1, keepdims=True) + 0.1) & (feet < _LAG * body))


def planted_weights(contacts: Array) -> Array:
    """[T - 1, 2]: how firmly each foot should stay put between a frame and the next, 0 to 1."""
    return np.clip((np.minimum(contacts[1:], contacts[:-1]) - 0.5) / 0.4, 0, 1) ** 2


def rigid(clip: Array) -> Array:
    """The same pose on the skeleton's own bone lengths."""
    return sk.from_directions(clip[:, sk.PELVIS], sk.bones(clip))


def smoothed(values: Array, stiffness: float, order: int) -> Array:
    """The nearest series with small differences of this order (Whittaker 1923). Unlike a blur, it keeps the ends."""
    bands = difference_penalty(np.full(len(values) - order, stiffness), order)
    return solve_penalised(bands, values.reshape(len(values), -1)).reshape(values.shape)


def with_ankles_at(clip: Array, targets: Array, rounds: int = _ROUNDS) -> Array:
    """Bend the legs towards ankle positions [T, 2, 3]. Exact IK would make the knee of a nearly straight leg snap."""
    for _ in range(rounds):
        miss = targets - clip[:, sk.ANKLES]
        clip[:, sk.ANKLES] += miss
        clip[:, _KNEES] += miss / 2
        clip = rigid(clip)
    return clip


def _without_jitter(clip: Array) -> Array:
    """Smooth the clip, but move no arm far: a jab is over in two frames, and would lose a third of its speed."""
    change = smoothed(clip, _SMOOTHING, order=3) - clip
    change[:, _ARMS] /= np.maximum(np.linalg.norm(change[:, _ARMS], axis=-1, keepdims=True) / _MOST_ARM_JITTER, 1)
    return clip + change


def _drift(clip: Array, planted: Array) -> Array:
    """[T, 3]: how far the planted feet have slid together since the first frame."""
    slips = sk.over_floor(np.diff(clip[:, sk.ANKLES], axis=0))
    drift = (slips * planted[..., None]).sum(axis=1) / np.maximum(planted.sum(axis=1, keepdims=True), 1)
    return np.insert(np.cumsum(gaussian_filter1d(drift, 3, axis=0, mode="nearest"), axis=0), 0, 0, axis=0)


def _passing(drift: Array) -> Array:
    """The part of the drift that comes and goes within a step. It is zero at both ends."""
    weights = np.ones(len(drift))
    weights[[0, -1]] = 1e6
    bands = difference_penalty(np.full(len(drift) - 2, _PATH_STIFFNESS), order=2)
    bands[0] += weights - 1
    return drift - solve_penalised(bands, weights[:, None] * drift)


def _locked_ankles(clip: Array, grips: Array) -> Array:
    """[T, 2, 3]: the nearest ankle positions that hardly move where `grips` [T - 1, 2] is high."""
    targets = clip[:, sk.ANKLES].copy()
    for foot, grip in enumerate(grips.T):
        bands = difference_penalty(grip, order=1) + difference_penalty(np.full(len(clip) - 2, _STIFFNESS), order=2)
        slips = grip[:, None] * np.diff(targets[:, foot], axis=0)
        targets[:, foot] += solve_penalised(bands, np.diff(slips, axis=0, prepend=0, append=0))
    return targets


def _above_floor(clip: Array) -> Array:
    """Lift the body by a smooth height that is never less than its depth under the floor."""
    clip[..., 1] += gaussian_filter1d(maximum_filter1d(depth(clip), 7), 1.5, radius=3, mode="nearest")[:, None]
    return clip


def difference_penalty(weights: Array, order: int) -> Array:
    """The lower bands of D' diag(weights) D, where D takes differences of this order."""
    stencil = np.diff(np.eye(order + 1), n=order, axis=0)[0]
    bands = np.zeros((4, len(weights) + order))
    for first in range(order + 1):
        for second in range(first, order + 1):
            bands[second - first, first : first + len(weights)] += weights * stencil[first] * stencil[second]
    return bands


def solve_penalised(bands: Array, right: Array) -> Array:
    """Solve (I + penalty) x = right."""
    bands[0] += 1
    return solveh_banded(bands, right, lower=True).astype(np.float32)
