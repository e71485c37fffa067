"""Which axis of a file points up. BVH does not say, and a rest pose may lie along any axis."""

import numpy as np

from stickgen.motion import skeleton as sk
from stickgen.motion.read.capture import AXES
from stickgen.motion.read.retarget import typical
from stickgen.motion.skeleton import Array, unit

RARITY = {"y": 0.0, "z": 0.2, "x": 0.4, "-y": 0.5, "-z": 0.4, "-x": 0.5}
AGAINST_REST = 0.35


def find_up(body: Array, rest_up: Array) -> str:
    """Weigh the evidence for each axis, from finite frames in metres; `rest_up` runs from feet to head at rest.

    Posture alone would stand a sleeper on their feet. So a floor at zero counts as much as an upright body does,
    and custom and the rest pose settle a tie.
    """
    posture = unit(body[:, sk.NECK] - body[:, sk.ANKLES].mean(axis=1))
    at_rest = next((name for name in "yz" if unit(rest_up) @ AXES[name] > 0.9), None)

    def doubt(name: str) -> float:
        upright = np.maximum(posture @ AXES[name], 0)
        lowest = (body @ AXES[name]).min(axis=1)
        floor, usual = typical(lowest, 5), typical(lowest, 60)
        leaning = 1 - (upright.mean() + typical(upright, 95)) / 2
        off_floor = np.clip(max(-floor - 0.02, floor - 0.2) / 0.3, 0, 1)
        unsupported = min(usual - floor, 0.6)
        return leaning + off_floor + unsupported + RARITY[name] + AGAINST_REST * (at_rest not in (None, name))

    return min(AXES, key=doubt)


def y_up(points: Array, up: str) -> Array:
    """Turn, and never reflect, so that `up` becomes Y."""
    x = np.array(AXES["z" if "x" in up else "x"])
    return points @ np.array([x, AXES[up], np.cross(x, AXES[up])], dtype=float).T
