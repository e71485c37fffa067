"""Lay prompts out in time as overlapping windows, none longer than the network has seen."""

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
    bounded: bool = True  # Whether the network is told where the window starts and ends.


def lay_out(lengths: Sequence[int], loop: bool = False) -> list[Window]:
    """Windows for prompts of these lengths in frames. The last may end a few frames late, on a whole token.

    A loop's windows run past both ends of the clip, and the sampler wraps them around.
    """
    total = sum(lengths)
    if len(lengths) == 1 and total <= MAX_FRAMES and not loop:
        return [Window(0, 0, _whole_tokens(total))]
    endless = loop and len(lengths) == 1
    windows = []
    for prompt, (begin, end) in enumerate(pairwise([0, *accumulate(lengths)])):
        parts = math.ceil((end - begin) / _LONGEST_PART)
        for first, last in pairwise(begin + (end - begin) * part // parts for part in range(parts + 1)):
            start, stop = first - OVERLAP // 2, last + OVERLAP // 2
            if not loop:
                start, stop = max(start, 0), min(stop, total)
            windows.append(Window(prompt, start, _whole_tokens(stop - start), bounded=not endless))
    return windows


def _whole_tokens(frames: int) -> int:
    return math.ceil(frames / FRAMES_PER_TOKEN) * FRAMES_PER_TOKEN
