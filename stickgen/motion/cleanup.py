"""Clean-up of generated motion: the same steps for every prompt, each of which leaves sound motion almost alone."""

import numpy as np
from scipy.linalg import solveh_banded
from scipy.ndimage import gaussian_filter1d, maximum_filter1d

from stickgen.motion import skeleton as sk
from stickgen.motion.measures import depth
from stickgen.motion.skeleton import Array

_SMOOTHING = 0.3  # Halves 5.3 Hz, and keeps 96% of 3 Hz, the step rate of a run.
_GRIP = 60.0  # How much a planted foot's movement counts against moving it from where the network put it.
_STIFFNESS = 8.0  # Keeps the correction itself smooth as a foot lands and lifts.
_KNEES = [sk.L_KNEE, sk.R_KNEE]


def clean_up(clip: Array, contacts: Array) -> Array:
    """Smooth, restore bone lengths, lock planted feet and keep above the floor. `contacts` is [T, 2], 0 to 1."""
    planted = np.clip((np.minimum(contacts[1:], contacts[:-1]) - 0.5) / 0.4, 0, 1) ** 2
    clip = _rigid(_smoothed(_rigid(clip)))
    clip = _without_drift(clip, planted)
    return sk.at_origin(_above_floor(_with_feet_locked(clip, planted)))


def _rigid(clip: Array) -> Array:
    """The same pose on the skeleton's own bone lengths."""
    return sk.from_directions(clip[:, sk.PELVIS], sk.bones(clip))


def _smoothed(clip: Array) -> Array:
    """The nearest clip with little jerk (Whittaker's smoother), which unlike a blur keeps peaks and ends."""
    bands = _penalty(np.full(len(clip) - 3, _SMOOTHING), order=3)
    return _solve(bands, clip.reshape(len(clip), -1)).reshape(clip.shape)


def _without_drift(clip: Array, planted: Array) -> Array:
    """Take what the planted feet slide together out of the whole body's path."""
    slips = sk.over_floor(np.diff(clip[:, sk.ANKLES], axis=0))
    drift = (slips * planted[..., None]).sum(axis=1) / np.maximum(planted.sum(axis=1, keepdims=True), 1)
    path = np.cumsum(gaussian_filter1d(drift, 3, axis=0, mode="nearest"), axis=0)
    return clip - np.insert(path, 0, 0, axis=0)[:, None]


def _with_feet_locked(clip: Array, planted: Array) -> Array:
    targets = clip[:, sk.ANKLES].copy()
    for foot in range(2):
        grip = _GRIP * planted[:, foot]
        bands = _penalty(grip, order=1) + _penalty(np.full(len(clip) - 2, _STIFFNESS), order=2)
        slips = grip[:, None] * np.diff(targets[:, foot], axis=0)
        targets[:, foot] += _solve(bands, np.diff(slips, axis=0, prepend=0, append=0))
    # A few relaxed passes, not exact IK, which makes the knee of a nearly straight leg snap.
    for _ in range(3):
        miss = targets - clip[:, sk.ANKLES]
        clip[:, sk.ANKLES] += miss
        clip[:, _KNEES] += miss / 2
        clip = _rigid(clip)
    return clip


def _above_floor(clip: Array) -> Array:
    """Lift the body by a smooth height that is never less than its depth under the floor."""
    clip[..., 1] += gaussian_filter1d(maximum_filter1d(depth(clip), 7), 1.5, radius=3, mode="nearest")[:, None]
    return clip


def _penalty(weights: Array, order: int) -> Array:
    """The lower bands of D' diag(weights) D, where D takes differences of this order."""
    stencil = np.diff(np.eye(order + 1), n=order, axis=0)[0]
    bands = np.zeros((4, len(weights) + order))
    for first in range(order + 1):
        for second in range(first, order + 1):
            bands[second - first, first : first + len(weights)] += weights * stencil[first] * stencil[second]
    return bands


def _solve(bands: Array, right: Array) -> Array:
    """Solve (I + penalty) x = right."""
    bands[0] += 1
    return solveh_banded(bands, right, lower=True).astype(np.float32)
