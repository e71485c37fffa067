"""A network's inputs: standardising them by statistics that are saved with its weights, and batching texts."""

from collections.abc import Sequence

import numpy as np
import torch
from torch import Tensor, nn

from stickgen.motion.features import FEATURES
from stickgen.motion.skeleton import Array


class Standardised(nn.Module):
    feature_mean: Tensor
    feature_scale: Tensor
    text_mean: Tensor
    text_scale: Tensor

    def __init__(self, text_width: int) -> None:
        super().__init__()
        self.text_width = text_width
        self.register_buffer("feature_mean", torch.zeros(FEATURES))
        self.register_buffer("feature_scale", torch.ones(FEATURES))
        self.register_buffer("text_mean", torch.zeros(2, text_width))
        self.register_buffer("text_scale", torch.ones(2, 1))

    def standard_motion(self, features: Tensor) -> Tensor:
        return (features - self.feature_mean) / self.feature_scale

    def plain_motion(self, standard: Tensor) -> Tensor:
        return torch.addcmul(self.feature_mean, standard, self.feature_scale)

    def standard_text(self, text: Tensor) -> Tensor:
        kinds = text_kinds(text)
        return (text.float() - self.text_mean[kinds]) / self.text_scale[kinds]


def text_kinds(text: Tensor) -> Tensor:
    """For each row of [B, 1 + L, D]: 0 for the pooled vector, 1 for a token."""
    return torch.arange(text.shape[1], device=text.device).clamp(max=1)


def stack_texts(texts: Sequence[Array]) -> tuple[Tensor, Tensor]:
    """Arrays of [1 + L, D] to one zero-padded [B, 1 + L, D], and the mask of what is there."""
    lengths = np.array([len(text) for text in texts])
    stacked = np.zeros((len(texts), lengths.max(), texts[0].shape[1]), dtype=np.float16)
    for row, text in zip(stacked, texts, strict=True):
        row[: len(text)] = text
    return torch.from_numpy(stacked), torch.from_numpy(np.arange(lengths.max()) < lengths[:, None])
