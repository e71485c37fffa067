"""Clips that strain a camera or a rig."""

import numpy as np
from scipy.ndimage import gaussian_filter1d
from scipy.spatial.transform import Rotation

from stickgen.data.synthetic.corpus import ACTIONS, synthetic_take
from stickgen.motion import skeleton as sk


def take(action, frames=None):
    return synthetic_take([function.__name__ for function in ACTIONS].index(action), 0).clip[:frames]


def tumbling(axis, frames=50):
    """A full turn of the whole body as it travels: a cartwheel about Z, a somersault about X."""
    turns = Rotation.from_euler(axis, np.linspace(0, 360, frames)[:, None], degrees=True).as_matrix()
    pelvis = np.linspace((0, 1, 0), (2, 1, 1), frames)[:, None]
    clip = take("stretch", frames)
    return ((clip - clip[:, :1]) @ turns.mT + pelvis).astype(np.float32)


def writhing(seed, frames=50):
    """Every bone swings on its own, the hips and collar bones too."""
    noise = gaussian_filter1d(np.random.default_rng(seed).normal(size=(frames, 15, 3)), 6, axis=0)
    return sk.from_directions(np.tile(sk.REST[0], (frames, 1)), sk.unit(sk.bones(sk.REST)) + 1.5 * noise)


def climbing():
    return take("march", 60) + np.linspace((0, 0, 0), (0, 3, 0.5), 60, dtype=np.float32)[:, None]


def lying():
    return np.tile(sk.REST[:, [0, 2, 1]] * (1, 1, -1) + (0, 0.1, 0), (30, 1, 1)).astype(np.float32)
