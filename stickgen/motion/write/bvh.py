"""BVH, in metres with Y up."""

import warnings
from itertools import permutations
from pathlib import Path

import numpy as np

from stickgen.motion import skeleton as sk
from stickgen.motion.skeleton import Array
from stickgen.motion.write.figure import HEAD_RADIUS
from stickgen.motion.write.rig import POSE, RIG, Joint, local_rotations

RIGID = 0.001  # m. A bone whose length wanders further gets position channels, so that its joints stay true.
NEAR_LOCK = 70  # Degrees about the middle axis.
HAND = 0.08  # m


def _euler(rotations: Array, order: str) -> Array:
    """Degrees without jumps: of the two sets of angles for each rotation, the one nearer to the frame before."""
    from scipy.spatial.transform import Rotation

    with warnings.catch_warnings(action="ignore"):  # At gimbal lock the angles are not unique, but still right.
        angles = Rotation.from_matrix(rotations).as_euler(order, degrees=True)
    choices = np.stack([angles, 180 + angles * (1, -1, 1)], axis=1)
    previous = np.zeros(3)
    for frame, pair in enumerate(choices):
        changes = (pair - previous + 180) % 360 - 180
        angles[frame] = previous = previous + changes[np.abs(changes).sum(axis=1).argmin()]
    return angles


def _smoothest_euler(rotations: Array, usual: str) -> tuple[str, Array]:
    """Near gimbal lock angles race though the joint barely moves, so there another order may serve better."""
    angles = _euler(rotations, usual)
    if len(angles) == 1 or np.abs(angles[:, 1]).max() < NEAR_LOCK:
        return usual, angles
    tried = [(order, _euler(rotations, order)) for order in map("".join, permutations(usual))]
    return min(tried, key=lambda choice: np.abs(np.diff(choice[1], axis=0)).max().round())


def _offset(vector: Array) -> str:
    return "OFFSET " + " ".join(f"{value:.5f}" for value in vector + 0.0)


def _describe(joint: Joint, place: Array, clip: Array, rotations: dict[str, Array], columns: list[Array]) -> list[str]:
    """The lines for a joint and all below it, whose channels are added to `columns`. `place` is from its parent."""
    root = joint.parent is None
    offset = np.zeros(3) if root else np.median(place, axis=0)
    order, angles = _smoothest_euler(rotations[joint.name], joint.order)
    channels = [f"{axis}rotation" for axis in order]
    if root or np.linalg.norm(place - offset, axis=1).max() > RIGID:
        channels = ["Xposition", "Yposition", "Zposition", *channels]
        columns.append(place)
    columns.append(angles)
    lines = [_offset(offset), f"CHANNELS {len(channels)} {' '.join(channels)}"]
    children = [child for child in RIG if child.parent == joint.name]
    for child in children:
        lengths = np.linalg.norm(clip[:, child.at] - clip[:, joint.at], axis=1, keepdims=True)
        lines += _describe(child, lengths * sk.unit(POSE[child.at] - POSE[joint.at]), clip, rotations, columns)
    if not children:
        beyond = sk.unit(POSE[joint.at] - POSE[joint.at - 1]) * (HEAD_RADIUS if joint.at == sk.HEAD else HAND)
        lines += [
            "End Site",
            "{",
            "\t" + _offset(beyond if joint.aim is None else POSE[joint.aim] - POSE[joint.at]),
            "}",
        ]
    return [f"{'ROOT' if root else 'JOINT'} {joint.name}", "{", *(f"\t{line}" for line in lines), "}"]


def write_bvh(clip: Array, path: Path) -> None:
    columns: list[Array] = []
    hierarchy = _describe(RIG[0], clip[:, sk.PELVIS], clip, local_rotations(clip), columns)
    header = ["HIERARCHY", *hierarchy, "MOTION", f"Frames: {len(clip)}", f"Frame Time: {1 / sk.FPS}"]
    np.savetxt(path, np.hstack(columns).round(4) + 0.0, fmt="%.4f", header="\n".join(header), comments="")
