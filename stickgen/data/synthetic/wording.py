"""Captions that stay true for whichever side and pace a take has."""

from typing import NamedTuple

import numpy as np

from stickgen.data.synthetic.body import Pace

ADVERBS = {"slow": " slowly", "normal": "", "fast": " quickly"}


class Wording(NamedTuple):
    """Templates, with {side}, {way} (round, seen from above) and {pace} (an adverb after a space, or nothing)."""

    plain: str
    others: tuple[str, ...]
    exact: tuple[str, ...]

    def captions(self, left: bool, pace: Pace, rng: np.random.Generator) -> list[str]:
        """One that says everything, mostly the plainest too, and mostly one in other words."""
        templates = [self.exact[rng.integers(len(self.exact))]]
        if rng.random() < 0.8:
            templates.append(self.plain)
        if rng.random() < 0.8:
            templates.append(self.others[rng.integers(len(self.others))])
        side, way = ("left", "counterclockwise") if left else ("right", "clockwise")
        return list(dict.fromkeys(text.format(side=side, way=way, pace=ADVERBS[pace]) for text in templates))
