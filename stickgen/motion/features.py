"""What the network sees of a clip: 53 values a frame that do not depend on where the body stands or faces.

A smoothed path follows the body over the floor. Each frame holds the path's step and turn, the joints
relative to the path, and how firmly each foot is planted. Because the path is smoothed, sway lives in
the joints, and the feet of a standing body are constants, which a small network gets right.
"""

import numpy as np
from scipy.ndimage import gaussian_filter1d

from stickgen.motion import skeleton as sk
from stickgen.motion.skeleton import Array

STEP, TURN, POSE, CONTACT = slice(0, 2), slice(2, 3), slice(3, 51), slice(51, 53)
GROUPS = (STEP, TURN, POSE, CONTACT)
RATES = slice(0, 3)  # The values that are per frame, and so scale with playback speed.
FEATURES = 53

_PATH_SIGMA = 6  # Frames: enough to remove the sway of a stride.
_PLANTED_SPEED, _FREE_SPEED = 0.15, 0.5  # m/s. A real ankle creeps at about 0.1 as the heel rolls.

_MIRROR_ORDER = np.r_[0:3, 3 + np.arange(48).reshape(16, 3)[sk.MIRRORED].ravel(), 52, 51]
_MIRROR_SIGN = np.r_[-1, 1, -1, np.tile([-1, 1, 1], 16), 1, 1].astype(np.float32)


def encode(clip: Array) -> Array:
    """[T, 16, 3] to [T, FEATURES]."""
    across = clip[:, sk.L_HIP] - clip[:, sk.R_HIP] + (clip[:, sk.L_SHOULDER] - clip[:, sk.R_SHOULDER]) / 2
    facing = _smoothed(np.unwrap(np.arctan2(-across[:, 2], across[:, 0])))
    path = _smoothed(sk.over_floor(clip[:, sk.PELVIS]))
    ankle_speed = np.linalg.norm(np.gradient(clip[:, sk.ANKLES], axis=0), axis=-1) * sk.FPS
    features = np.empty((len(clip), FEATURES), dtype=np.float32)
    features[:, STEP] = sk.turned(_steps(path), -facing)[:, [0, 2]]
    features[:, TURN] = _steps(facing)[:, None]
    features[:, POSE] = sk.turned(clip - path[:, None], -facing[:, None]).reshape(len(clip), -1)
    features[:, CONTACT] = np.clip((_FREE_SPEED - ankle_speed) / (_FREE_SPEED - _PLANTED_SPEED), 0, 1)
    return features


def decode(features: Array) -> Array:
    """[T, FEATURES] to [T, 16, 3], starting over the origin and facing +Z."""
    facing = _summed(features[:, TURN.start])
    path = _summed(sk.turned(np.insert(features[:, STEP], 1, 0, axis=1), facing))
    return sk.at_origin(sk.turned(features[:, POSE].reshape(-1, 16, 3), facing[:, None]) + path[:, None])


def mirror(features: Array) -> Array:
    return features.take(_MIRROR_ORDER, axis=-1) * _MIRROR_SIGN


def _smoothed(values: Array) -> Array:
    margin = 4 * _PATH_SIGMA
    # Odd reflection carries the speed on past each end, so that a run does not seem to start from rest.
    padded = np.pad(values, [(margin, margin)] + [(0, 0)] * (values.ndim - 1), "reflect", reflect_type="odd")
    return gaussian_filter1d(padded, _PATH_SIGMA, axis=0)[margin:-margin]


def _steps(values: Array) -> Array:
    steps = np.diff(values, axis=0)
    return np.concatenate([steps, steps[-1:]])


def _summed(steps: Array) -> Array:
    return np.cumsum(steps, axis=0) - steps
