"""Clips that strain a camera or a rig."""

import numpy as np
from scipy.ndimage import gaussian_filter1d
from scipy.spatial.transform import Rotation

from stickgen.data.synthetic.corpus import ACTIONS, synthetic_take
from stickgen.motion import skeleton as sk
from stickgen.motion.write.animation import Animation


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


def walk_cycle(times, speed=0.0, turn_rate=0.0):
    """An exactly periodic walk at any times: the left foot lands on each whole second and the right on each half."""
    times = np.asarray(times, dtype=float)
    phase = 2 * np.pi * times
    directions = np.tile(sk.unit(sk.bones(sk.REST)), (len(times), 1, 1))
    for elbow, knee, offset in ((sk.L_ELBOW, sk.L_KNEE, 0), (sk.R_ELBOW, sk.R_KNEE, np.pi)):
        swing = 0.35 * np.cos(phase + offset)
        bend = 1.1 * np.maximum(-np.sin(phase + offset), 0) ** 3
        for joint, angle in (
            (knee, swing + bend / 2),
            (knee + 1, swing - bend),
            (elbow, -swing),
            (elbow + 1, 0.5 - swing),
        ):
            directions[:, joint - 1] = np.stack([0 * angle, -np.cos(angle), np.sin(angle)], axis=1)
    clip = sk.from_directions(np.tile(sk.REST[0], (len(times), 1)), directions)
    clip[..., 1] -= 0.84 * (1 - np.cos(0.35 * np.cos(phase)))[:, None]
    half_turn = turn_rate * times / 2
    chord = speed * times * np.sinc(half_turn / np.pi)
    path = np.stack([chord * np.sin(half_turn), 0 * times, chord * np.cos(half_turn)], axis=1)
    return (sk.turned(clip, 2 * half_turn[:, None]) + path[:, None]).astype(np.float32)


def looped_walk(speed=0.0, turn_rate=0.0, **fields):
    return Animation(walk_cycle(np.arange(50) / sk.FPS, speed, turn_rate), loop=True, **fields)
