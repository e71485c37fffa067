"""Read Biovision hierarchy (.bvh) files."""

import re
from array import array
from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path

import numpy as np

from stickgen.motion.read.capture import (
    MAX_DEPTH,
    MAX_JOINTS,
    Capture,
    Lines,
    blocks,
    check_size,
    euler,
    fault,
    length,
    open_lines,
    rest_pose,
    typical,
)
from stickgen.motion.skeleton import Array

CHANNEL = re.compile(r"[xyz](position|rotation|scale)")


@dataclass
class Joint:
    name: str
    parent: int
    offset: list[float] = field(default_factory=lambda: [0.0, 0.0, 0.0])
    channels: dict[str, int] = field(default_factory=dict)  # Name to column, in the file's order.
    relative: bool = False  # Whether position channels add to the offset. Usually they replace it.


def read_bvh(path: Path) -> Capture:
    with open_lines(path) as lines:
        joints, width = _hierarchy(lines)
        frames = _header(lines, "Frames")
        if not frames.is_integer() or frames < 1:
            raise lines.fault(f"the take has {frames:g} frames. Export it again with its animation.")
        check_size(path, lines.number, int(frames), len(joints))
        count_line = lines.number
        frame_time = _header(lines, "Frame Time")
        values = _motion(lines, int(frames), width, count_line)
    for joint in joints:
        joint.relative = _has_relative_positions(joint, values)
    positions = np.empty((len(values), len(joints), 3), dtype=np.float32)
    for block in blocks(len(values)):
        positions[block] = _pose(joints, values[block])
    names, parents = [joint.name for joint in joints], [joint.parent for joint in joints]
    rest = rest_pose(parents, np.array([joint.offset for joint in joints]))
    fps = frame_time and 1 / frame_time
    return Capture("BVH", names, parents, positions, fps, rest, partial(_world_rotation, joints, values))


def _statements(lines: Lines) -> Iterator[list[str]]:
    """Yield the words of each statement. Some exporters put a brace on the same line as a joint's name."""
    for line in lines:
        yield from (part.split() for part in re.split(r"([{}])", line) if part.strip())


def _hierarchy(lines: Lines) -> tuple[list[Joint], int]:
    if next((line for line in lines if not line.startswith("#")), "").upper() != "HIERARCHY":
        raise lines.fault("a BVH file is UTF-8 or ASCII text that starts with HIERARCHY. Export it again as BVH.")
    joints: list[Joint] = []
    inside: list[int] = []
    width = 0
    for first, *words in _statements(lines):
        keyword = first.upper()
        if keyword == "ROOT" or (keyword in ("JOINT", "END") and inside):
            name = f"{joints[inside[-1]].name}_end" if keyword == "END" else " ".join(words)
            joints.append(Joint(name, inside[-1] if inside else -1))
        elif keyword == "{" and joints:
            inside.append(len(joints) - 1)
        elif keyword == "}" and inside:
            inside.pop()
        elif keyword == "OFFSET" and inside:
            joints[inside[-1]].offset = lines.numbers(words, 3)
        elif keyword == "CHANNELS" and inside:
            names = [word.lower() for word in words[1:]]
            if words[:1] != [str(len(set(names)))] or not all(map(CHANNEL.fullmatch, names)):
                raise lines.fault("CHANNELS needs a count and that many names like Xrotation. Export the file again.")
            joints[inside[-1]].channels = {name: width + index for index, name in enumerate(names)}
            width += len(names)
        elif keyword == "MOTION" and width and not inside:
            return joints, width
        elif not keyword.startswith("#"):
            raise lines.fault(f"{first[:40]!r} is out of place in the hierarchy. Export the file again.")
        if len(joints) > MAX_JOINTS or len(inside) > MAX_DEPTH:
            raise lines.fault(
                f"the rig is over the limit of {MAX_JOINTS} joints nested {MAX_DEPTH} deep. Export the body alone."
            )
    raise lines.fault("the file ends before its MOTION section. It is cut short; export it again.")


def _header(lines: Lines, key: str) -> float:
    name, _, value = next(lines, "").partition(":")
    if name.lower().split() != key.lower().split():
        raise lines.fault(f"`{key}:` should come here. Export the file again.")
    return lines.numbers(value.split(), 1)[0]


def _motion(lines: Lines, frames: int, width: int, count_line: int) -> Array:
    """Read [frames, width] channel values. The count may be off by one, as some exporters write it.

    The buffer grows with the rows that are really there, so a false count costs no memory.
    """
    values = array("f")
    for line in lines:
        if len(values) > frames * width:
            raise lines.fault(
                f"there are more frames than the {frames} that line {count_line} says. Correct that line."
            )
        values.fromlist(lines.numbers(line.split(), width))
    if len(values) < max(frames - 1, 1) * width:
        raise fault(
            lines.path,
            count_line,
            f"the header says {frames} frames, but the file ends after {len(values) // width}, at line {lines.number}. "
            "Export it again, or correct the count.",
        )
    return np.frombuffer(values, dtype=np.float32).reshape(-1, width)


def _has_relative_positions(joint: Joint, values: Array) -> bool:
    """Whether position channels stay near zero, so that replacing the offset with them would collapse the bone."""
    columns = {"xyz".index(name[0]): column for name, column in joint.channels.items() if name.endswith("position")}
    if joint.parent < 0 or not columns:
        return False
    replaced = np.array(joint.offset)[list(columns)]
    return bool(typical(length(values[:, list(columns.values())]), 90) < 0.1 * length(replaced))


def _local_rotation(joint: Joint, values: Array) -> Array:
    turns = {name[0]: column for name, column in joint.channels.items() if name.endswith("rotation")}
    return euler("".join(turns), np.radians(values[:, list(turns.values())], dtype=float))


def _world_rotation(joints: list[Joint], values: Array, joint: int) -> Array:
    rotations = np.tile(np.eye(3, dtype=np.float32), (len(values), 1, 1))
    while joint >= 0:
        for block in blocks(len(values)):
            rotations[block] = _local_rotation(joints[joint], values[block]) @ rotations[block]
        joint = joints[joint].parent
    return rotations


def _pose(joints: list[Joint], values: Array) -> Array:
    """Return [frames, joints, 3] world positions by forward kinematics."""
    positions = np.empty((len(values), len(joints), 3))
    rotations: list[Array] = []
    for index, joint in enumerate(joints):
        offset = np.tile(joint.offset, (len(values), 1))
        for name, column in joint.channels.items():
            if name.endswith("position"):
                axis = "xyz".index(name[0])
                offset[:, axis] = values[:, column] + joint.relative * joint.offset[axis]
        rotation = _local_rotation(joint, values)
        if joint.parent >= 0:
            offset = positions[:, joint.parent] + np.einsum("tij,tj->ti", rotations[joint.parent], offset)
            rotation = rotations[joint.parent] @ rotation
        positions[:, index] = offset
        rotations.append(rotation)
    return positions
