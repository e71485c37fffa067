"""Finding repeated clips without comparing every pair."""

from collections.abc import Sequence

import numpy as np
from scipy.spatial import KDTree

from stickgen.data.shards import Shards
from stickgen.motion.skeleton import Array

# Orthonormal, so that two clips are never further apart here than over the four frames it summarises.
_PROJECTION = np.linalg.qr(np.random.default_rng(0).normal(size=(4 * 48, 10)))[0]


def find_duplicates(clips: Shards, order: Sequence[int], distance: float) -> dict[int, int]:
    """Map each repeat to the earlier clip in `order` whose joints it matches within `distance` metres on average."""
    if not order:
        return {}
    signatures = np.array([_signature(clips[index]) for index in order])
    tree = KDTree(signatures)
    repeats: dict[int, int] = {}
    for position, index in enumerate(order):
        if index in repeats:
            continue
        for near in tree.query_ball_point(signatures[position], 8 * distance):
            other = order[near]
            if near > position and other not in repeats and _apart(clips[index], clips[other]) <= distance:
                repeats[other] = index
    return repeats


def _signature(clip: Array) -> Array:
    frames = np.linspace(0, len(clip) - 1, 5).round().astype(int)[1:]
    return np.append(clip[frames].ravel() @ _PROJECTION, 100 * len(clip))


def _apart(first: Array, second: Array) -> float:
    return float(np.linalg.norm(first - second, axis=-1).mean())
