"""Decide whether a prompt means to keep its course, by asking the network rather than reading the words."""

import numpy as np

from stickgen.generate.sampler import Defaults, sample
from stickgen.generate.timeline import lay_out
from stickgen.model.network import Network
from stickgen.motion.features import TURN
from stickgen.motion.skeleton import Array

_PROBES, _FRAMES = 12, 100
# Little noise and strong guidance leave the turning that the prompt asks for, and little of a take's own wandering.
_PROBING = Defaults(steps=3, guidance=3.0, guided_share=1.0, noise_scale=0.5, level_power=2)
_TURNING, _VEERING = np.radians(28), np.radians(10)  # In the four seconds of a probe.


def keeps_course(network: Network, text: Array, mirrored_text: Array) -> bool:
    """Whether the prompt's takes hardly turn, and turn no more to one side than those of its mirror image.

    What turning such a take has is drift, which adds up over a loop or a long clip.
    """
    facings = probe_facings(network, text)
    if np.median(np.ptp(facings, axis=1)) > _TURNING:
        return False
    if np.array_equal(text, mirrored_text):
        return True
    return bool(abs((facings - probe_facings(network, mirrored_text))[:, -1].mean()) / 2 < _VEERING)


def probe_facings(network: Network, text: Array) -> Array:
    """[probes, frames] in radians. The seeds are fixed, so that every take of a prompt is treated alike."""
    seeds = [(0, index) for index in range(_PROBES)]
    features = sample(network, [[text]] * _PROBES, lay_out([_FRAMES]), seeds, defaults=_PROBING)
    return np.cumsum(features[..., TURN.start], axis=1)
