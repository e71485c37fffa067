"""BVH, in metres with Y up, and one rotation order for every joint."""

import warnings
from pathlib import Path

import numpy as np

from stickgen.motion import skeleton as sk
from stickgen.motion.skeleton import Array
from stickgen.motion.write.animation import Animation
from stickgen.motion.write.figure import HEAD_RADIUS
from stickgen.motion.write.rig import RIG, RIGID, T_POSE, Joint, local_rotations

ORDER = "ZXY"  # The customary one. Turning the body or lowering an arm is not about the middle axis, which locks.
HAND = 0.08  # m


def _euler(rotations: Array) -> Array:
    """Euler angles in degrees, without jumps: of each rotation's two sets, the one nearer to the frame before."""
    from scipy.spatial.transform import Rotation

    with warnings.catch_warnings(action="ignore"):  # At gimbal lock the angles are not unique, but still right.
        angles = Rotation.from_matrix(rotations).as_euler(ORDER, degrees=True)
    choices = np.stack([angles, 180 + angles * (1, -1, 1)], axis=1)
    previous = np.zeros(3)
    for frame, pair in enumerate(choices):
        changes = (pair - previous + 180) % 360 - 180
        angles[frame] = previous = previous + changes[np.abs(changes).sum(axis=1).argmin()]
    return angles


def _offset(vector: Array) -> str:
    return "OFFSET " + " ".join(f"{value:.5f}" for value in vector + 0.0)


def _describe(joint: Joint, place: Array, clip: Array, rotations: dict[str, Array], columns: list[Array]) -> list[str]:
    """The lines for a joint and all below it, whose channels are added to `columns`. `place` is from its parent."""
    root = joint.parent is None
    offset = np.zeros(3) if root else np.median(place, axis=0)
    channels = [f"{axis}rotation" for axis in ORDER]
    if root or np.linalg.norm(place - offset, axis=1).max() > RIGID:
        channels = ["Xposition", "Yposition", "Zposition", *channels]
        columns.append(place)
    columns.append(_euler(rotations[joint.name]))
    lines = [_offset(offset), f"CHANNELS {len(channels)} {' '.join(channels)}"]
    children = [child for child in RIG if child.parent == joint.name]
    for child in children:
        lengths = np.linalg.norm(clip[:, child.at] - clip[:, joint.at], axis=1, keepdims=True)
        lines += _describe(child, lengths * sk.unit(T_POSE[child.at] - T_POSE[joint.at]), clip, rotations, columns)
    if not children:
        beyond = sk.unit(T_POSE[joint.at] - T_POSE[joint.at - 1]) * (HEAD_RADIUS if joint.at == sk.HEAD else HAND)
        lines += [
            "End Site",
            "{",
            "\t" + _offset(beyond if joint.aim is None else T_POSE[joint.aim] - T_POSE[joint.at]),
            "}",
        ]
    return [f"{'ROOT' if root else 'JOINT'} {joint.name}", "{", *(f"\t{line}" for line in lines), "}"]


def write_bvh(animation: Animation, path: Path) -> None:
    clip = animation.clip
    columns: list[Array] = []
    hierarchy = _describe(RIG[0], clip[:, sk.PELVIS], clip, local_rotations(animation), columns)
    header = ["HIERARCHY", *hierarchy, "MOTION", f"Frames: {len(clip)}", f"Frame Time: {1 / animation.fps:.8g}"]
    np.savetxt(path, np.hstack(columns).round(4) + 0.0, fmt="%.4f", header="\n".join(header), comments="")
