"""Laying prompts out in time as overlapping windows, none longer than the network has seen."""

import math
from collections.abc import Sequence
from itertools import accumulate, pairwise
from typing import NamedTuple

from stickgen.model.settings import FRAMES_PER_TOKEN
from stickgen.motion.skeleton import MAX_FRAMES

OVERLAP = 24  # Frames that neighbouring windows share, and agree on at every sampling step.
_LONGEST_PART = 176  # With its overlaps, a length that most corpora cover well.


class Window(NamedTuple):
    prompt: int
    start: int
    frames: int


def lay_out(lengths: Sequence[int]) -> list[Window]:
    """Windows for prompts of these lengths in frames. The last may end a few frames late, on a whole token."""
    total = sum(lengths)
    if len(lengths) == 1 and total <= MAX_FRAMES:
        return [Window(0, 0, _whole_tokens(total))]
    windows = []
    for prompt, (begin, end) in enumerate(pairwise([0, *accumulate(lengths)])):
        parts = math.ceil((end - begin) / _LONGEST_PART)
        for first, last in pairwise(begin + (end - begin) * part // parts for part in range(parts + 1)):
            start = max(first - OVERLAP // 2, 0)
            windows.append(Window(prompt, start, _whole_tokens(min(last + OVERLAP // 2, total) - start)))
    return windows


def _whole_tokens(frames: int) -> int:
    return math.ceil(frames / FRAMES_PER_TOKEN) * FRAMES_PER_TOKEN
