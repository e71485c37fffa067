"""Figures over points in the evaluator's space. Each raises TooFew where a number would mislead."""

from collections.abc import Sequence

import numpy as np
from scipy.spatial.distance import pdist

from stickgen.motion.skeleton import Array

POOL = 32  # Captions that a clip is matched against.


class TooFew(Exception):
    pass


def require(count: int, least: int) -> None:
    if count < least:
        raise TooFew(f"too few clips: {count} of {least}")


def retrieval(motions: Array, texts: Array, captions: Sequence[str], top: int, rng: np.random.Generator) -> float:
    """The share of clips with their own caption, or an equal one, among the `top` nearest of a pool of 32."""
    count = len(motions)
    require(count, POOL)
    names, hits = np.array(captions), 0
    for index in range(count):
        others = (index + 1 + rng.choice(count - 1, POOL - 1, replace=False)) % count
        rivals = others[names[others] != names[index]]
        hits += int(np.sum(texts[rivals] @ motions[index] >= texts[index] @ motions[index])) < top
    return hits / count


def frechet_distance(first: Array, second: Array) -> float:
    """FID: the squared Frechet distance between Gaussians fitted to two sets of points."""
    require(min(len(first), len(second)), 2 * first.shape[1])
    one, two = np.cov(first, rowvar=False), np.cov(second, rowvar=False)
    shared = np.sqrt(np.linalg.eigvals(one @ two).real.clip(0)).sum()
    return float(np.square(first.mean(0) - second.mean(0)).sum() + np.trace(one + two) - 2 * shared)


def diversity(points: Array) -> float:
    """The mean distance between clips."""
    require(len(points), POOL)
    return float(pdist(points).mean())


def variety(groups: Sequence[Array]) -> float:
    """The mean distance between clips of one prompt."""
    require(max(map(len, groups), default=0), 2)
    return float(np.mean([pdist(group).mean() for group in groups if len(group) > 1]))
