"""Embedded texts as one batch."""

from collections.abc import Sequence

import numpy as np
import torch
from torch import Tensor

from stickgen.motion.skeleton import Array


def stack_texts(texts: Sequence[Array]) -> tuple[Tensor, Tensor]:
    """Arrays of [1 + L, D] to one zero-padded [B, 1 + L, D], and the mask of what is there."""
    lengths = np.array([len(text) for text in texts])
    stacked = np.zeros((len(texts), lengths.max(), texts[0].shape[1]), dtype=np.float16)
    for row, text in zip(stacked, texts, strict=True):
        row[: len(text)] = text
    return torch.from_numpy(stacked), torch.from_numpy(np.arange(lengths.max()) < lengths[:, None])
