"""Faults to plant in a sound clip, by the reason that curation should give."""

import numpy as np


def _frames(clip):
    return np.arange(len(clip))[:, None, None]


FAULTS = {
    "non-finite": lambda clip: np.where(_frames(clip) == 7, np.nan, clip),
    "frozen": lambda clip: np.broadcast_to(clip[0], clip.shape),
    "teleporting": lambda clip: clip + (_frames(clip) > len(clip) // 2) * [0.5, 0, 0],
    "jittering": lambda clip: clip + np.random.default_rng(0).normal(0, 0.01, clip.shape),
    "foot-sliding": lambda clip: clip + _frames(clip) * [1 / 25, 0, 0],
}
