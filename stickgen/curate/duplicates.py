"""Find repeated clips with a k-d tree, without comparing every pair."""

from collections.abc import Collection, Iterable, Sequence

import numpy as np
from scipy.spatial import KDTree

from stickgen.data.shards import Shards
from stickgen.motion.skeleton import Array

# Orthonormal, so that two clips are never further apart here than over the four frames it summarises.
_PROJECTION = np.linalg.qr(np.random.default_rng(0).normal(size=(4 * 48, 10)))[0]


def originals_first(
    clips: Shards, indices: Iterable[int], takes: Iterable[str], adapter_only: Collection[str]
) -> list[int]:
    """Sort clips so that the one to keep comes before its repeats. `takes` is in the order of `assign_splits`."""
    rank = {take: position for position, take in enumerate(takes)}

    def precedence(index: int) -> tuple[bool, int, int, str]:
        row = clips.rows[index]
        return row["source"] in adapter_only, rank.get(row["take"], len(rank)), len(row["id"]), row["id"]

    return sorted(indices, key=precedence)


def find_duplicates(clips: Shards, order: Sequence[int], distance: float) -> dict[int, int]:
    """Map each repeat to the earlier clip in `order` whose joints it matches within `distance` metres on average."""
    if not order:
        return {}
    keys = np.array([_key(clips[index]) for index in order])
    tree = KDTree(keys)
    repeats: dict[int, int] = {}
    for position, index in enumerate(order):
        if index in repeats:
            continue
        for near in tree.query_ball_point(keys[position], 8 * distance):
            other = order[near]
            if near > position and other not in repeats and _mean_distance(clips[index], clips[other]) <= distance:
                repeats[other] = index
    return repeats


def _key(clip: Array) -> Array:
    frames = np.linspace(0, len(clip) - 1, 5).round().astype(int)[1:]
    return np.append(clip[frames].ravel() @ _PROJECTION, 100 * len(clip))


def _mean_distance(first: Array, second: Array) -> float:
    return float(np.linalg.norm(first - second, axis=-1).mean())
