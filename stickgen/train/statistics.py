"""The means and scales by which a new network standardises its inputs."""

from collections.abc import Sequence

import numpy as np
import torch

from stickgen.curate.clipset import Example
from stickgen.model.standard import Standardised
from stickgen.motion.features import GROUPS, RATES, mirror

_SAMPLE = 2000
# Floors, so that a corpus that never walks or turns does not blow its noise up: m a frame, rad a frame, m, share.
_LEAST_SCALES = (0.01, 0.01, 0.05, 0.5)
# Three values steer the whole path. Scaled up, they stand out of the noise while the action is still being chosen.
_ROOT_GAIN = 2.5


def fit_statistics(network: Standardised, examples: Sequence[Example]) -> None:
    sample = examples[:: max(1, len(examples) // _SAMPLE) | 1]  # An odd stride takes originals and mirrors alike.
    frames = np.concatenate([example.features()[::4] for example in sample]).astype(np.float64)
    mean = (frames.mean(0) + mirror(frames.mean(0))) / 2
    network.feature_mean.copy_(torch.from_numpy(mean))
    # One scale a group: a centimetre then counts the same on every joint.
    for group, least in zip(GROUPS, _LEAST_SCALES, strict=True):
        network.feature_scale[group] = max(least, float((frames - mean)[:, group].std()))
    network.feature_scale[RATES] /= _ROOT_GAIN
    texts = [example.text(index).astype(np.float32) for index, example in enumerate(sample)]
    for kind, part in enumerate((slice(0, 1), slice(1, None))):
        vectors = np.concatenate([text[part] for text in texts])
        network.text_mean[kind] = torch.from_numpy(vectors.mean(0))
        network.text_scale[kind] = max(float((vectors - vectors.mean(0)).std()), 0.1 * float(vectors.std()))
