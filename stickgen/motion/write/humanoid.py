"""The GLB's character: a skeleton with Mixamo's bone names and hierarchy, and a mesh of capsules bound to it."""

from collections import defaultdict
from typing import NamedTuple

import numpy as np
from scipy.spatial.transform import Rotation

from stickgen.motion import skeleton as sk
from stickgen.motion.skeleton import Array, unit
from stickgen.motion.write.animation import Animation
from stickgen.motion.write.figure import HEAD_RADIUS, L_EYE, L_TOE, R_EYE, R_TOE, STROKES
from stickgen.motion.write.rig import T_POSE, world_rotations

_SIDES, _RINGS = 16, 6  # Of a capsule: vertices around it, and rings in each cap.


class Bone(NamedTuple):
    name: str
    parent: str | None
    joint: str  # The joint of `rig.RIG` whose rotation it takes.
    point: int | None  # The figure's point that it sits on or, if `between`, leads to. None for an end marker.
    rest: Array  # Its position in the T-pose.
    between: bool = False


def _on(name: str, parent: str | None, point: int, joint: str | None = None) -> Bone:
    return Bone(name, parent, joint or name, point, T_POSE[point])


def _between(name: str, parent: str, start: int, end: int, share: float, joint: str | None = None) -> Bone:
    """A bone that the 16 joints lack. It lies apart from its parent, since engines object to bones of no length."""
    return Bone(name, parent, joint or name, end, T_POSE[start] + share * (T_POSE[end] - T_POSE[start]), between=True)


def _limbs(side: str, shoulder: int, hip: int, toe: int) -> list[Bone]:
    return [
        _between(f"{side}Shoulder", "Spine2", sk.NECK, shoulder, 0.2),
        _on(f"{side}Arm", f"{side}Shoulder", shoulder),
        _on(f"{side}ForeArm", f"{side}Arm", shoulder + 1),
        _on(f"{side}Hand", f"{side}ForeArm", shoulder + 2),
        _on(f"{side}UpLeg", "Hips", hip),
        _on(f"{side}Leg", f"{side}UpLeg", hip + 1),
        _on(f"{side}Foot", f"{side}Leg", hip + 2),
        _on(f"{side}ToeBase", f"{side}Foot", toe, joint=f"{side}Foot"),
        Bone(f"{side}Toe_End", f"{side}ToeBase", f"{side}Foot", None, T_POSE[toe] + (0, 0, 0.03)),
    ]


# Parents come before their children.
BONES = (
    _on("Hips", None, sk.PELVIS),
    _between("Spine", "Hips", sk.PELVIS, sk.CHEST, 0.2),
    _on("Spine1", "Spine", sk.CHEST),
    _between("Spine2", "Spine1", sk.CHEST, sk.NECK, 0.5, joint="Spine1"),
    _on("Neck", "Spine2", sk.NECK),
    _on("Head", "Neck", sk.HEAD),
    Bone("HeadTop_End", "Head", "Head", None, T_POSE[sk.HEAD] + (0, HEAD_RADIUS, 0)),
    *_limbs("Left", sk.L_SHOULDER, sk.L_HIP, L_TOE),
    *_limbs("Right", sk.R_SHOULDER, sk.R_HIP, R_TOE),
)
INDEX = {bone.name: index for index, bone in enumerate(BONES)}
PARENTS = [-1 if bone.parent is None else INDEX[bone.parent] for bone in BONES]
REST_POSITIONS = np.stack([bone.rest for bone in BONES])


def _rest_axes(index: int) -> Array:
    """A bone's own axes, as columns. Y runs along it; Z is forward, but down for an arm and up for a foot."""
    start, end = (index, PARENTS.index(index)) if index in PARENTS else (PARENTS[index], index)
    along = unit(REST_POSITIONS[end] - REST_POSITIONS[start])
    across = unit(np.cross(along, [(0, -1, 0), (0, 0, 1), (0, 1, 0)][np.abs(along).argmax()]))
    return np.stack([across, along, np.cross(across, along)], axis=1)


REST_AXES = np.stack([_rest_axes(index) for index in range(len(BONES))])


def pose(animation: Animation) -> tuple[Array, Array]:
    """World positions [keys, bones, 3] and axes [keys, bones, 3, 3]. A loop ends in its next cycle's first frame."""
    clip, rotations = animation.clip.astype(float), world_rotations(animation)
    positions = np.empty((len(clip), len(BONES), 3))
    turns = np.stack([rotations[bone.joint] for bone in BONES], axis=1)
    for index, (bone, parent) in enumerate(zip(BONES, PARENTS, strict=True)):
        if bone.between or bone.point is None or bone.point >= len(sk.JOINTS):
            positions[:, index] = positions[:, parent] + turns[:, parent] @ (bone.rest - REST_POSITIONS[parent])
        else:
            positions[:, index] = clip[:, bone.point]
        if bone.between:
            aim = turns[:, index] @ (T_POSE[bone.point] - bone.rest)
            turns[:, index] = _swing(aim, clip[:, bone.point] - positions[:, index]) @ turns[:, index]
    axes = turns @ REST_AXES
    if animation.loop:
        positions = np.concatenate([positions, animation.cycle.apply(positions[:1])])
        axes = np.concatenate([axes, sk.turned(axes[:1].mT, animation.cycle.turn).mT])
    return positions, axes


def relative_to_parents(positions: Array, axes: Array) -> tuple[Array, Array]:
    """Translations [keys, bones, 3] and quaternions [keys, bones, 4], whose sign never flips between keys."""
    translations, rotations = positions.copy(), axes.copy()
    inverse = axes[:, PARENTS[1:]].mT
    translations[:, 1:] = (inverse @ (positions[:, 1:] - positions[:, PARENTS[1:]])[..., None])[..., 0]
    rotations[:, 1:] = inverse @ axes[:, 1:]
    quaternions = Rotation.from_matrix(rotations.reshape(-1, 3, 3)).as_quat(canonical=True).reshape(len(axes), -1, 4)
    flipped = (quaternions[1:] * quaternions[:-1]).sum(axis=-1, keepdims=True) < 0
    quaternions[1:] *= np.where(flipped, -1, 1).cumprod(axis=0)
    return translations, quaternions


def _swing(start: Array, end: Array) -> Array:
    """[T, 3, 3]: the smallest rotation that takes each direction in `start` to the one in `end`."""
    axis = np.cross(start, end)
    angle = np.arctan2(np.linalg.norm(axis, axis=-1), (start * end).sum(axis=-1))
    return Rotation.from_rotvec(unit(axis) * angle[:, None]).as_matrix()


class Surface(NamedTuple):
    vertices: Array
    normals: Array
    bones: Array  # The one bone that moves each vertex.
    triangles: Array


def mesh() -> dict[str, Surface]:
    """The figure in its T-pose: one surface for each colour."""
    parts: dict[str, list[Surface]] = defaultdict(list)
    for bone, parent in zip(BONES[1:], PARENTS[1:], strict=True):
        if bone.point is not None:
            colour, radius, _ = next(stroke for stroke in STROKES if bone.point in stroke[2])
            parts[colour].append(_capsule(REST_POSITIONS[parent], bone.rest, radius, parent))
    for colour, radius, (point, *others) in STROKES:
        if others:
            continue
        centre, carrier = T_POSE[point], sk.HEAD if point in (L_EYE, R_EYE) else point
        if carrier != point:  # A drawing paints the eyes over the head. Here they must reach its surface.
            centre = T_POSE[sk.HEAD] + unit(centre - T_POSE[sk.HEAD]) * (HEAD_RADIUS - radius / 2)
        parts[colour].append(_capsule(centre, centre, radius, [bone.point for bone in BONES].index(carrier)))
    return {colour: _joined(surfaces) for colour, surfaces in parts.items()}


def _capsule(start: Array, end: Array, radius: float, bone: int) -> Surface:
    """Two hemispheres and the tube between them: a sphere, if `start` is `end`."""
    along = unit(end - start) if (end != start).any() else np.array([0.0, 1, 0])
    across = unit(np.cross(along, np.eye(3)[np.abs(along).argmin()]))
    around = np.linspace(0, 2 * np.pi, _SIDES, endpoint=False)[:, None]
    circle = np.cos(around) * across + np.sin(around) * np.cross(along, across)
    latitude = np.r_[np.linspace(-np.pi / 2, 0, _RINGS), np.linspace(0, np.pi / 2, _RINGS)][:, None, None]
    normals = np.cos(latitude) * circle + np.sin(latitude) * along
    vertices = radius * normals + np.repeat([start, end], _RINGS, axis=0)[:, None]
    grid = np.arange(2 * _RINGS * _SIDES).reshape(-1, _SIDES)
    beside = np.roll(grid, -1, axis=1)
    lower = np.stack([grid[:-1], beside[:-1], beside[1:]], axis=-1)
    upper = np.stack([grid[:-1], beside[1:], grid[1:]], axis=-1)
    vertices, triangles = vertices.reshape(-1, 3), np.concatenate([lower, upper]).reshape(-1, 3)
    a, b, c = vertices[triangles.T]
    has_area = np.linalg.norm(np.cross(b - a, c - a), axis=-1) > 1e-10
    return Surface(vertices, normals.reshape(-1, 3), np.full(len(vertices), bone), triangles[has_area])


def _joined(surfaces: list[Surface]) -> Surface:
    firsts = np.cumsum([0, *(len(surface.vertices) for surface in surfaces[:-1])])
    moved = [part._replace(triangles=part.triangles + first) for part, first in zip(surfaces, firsts, strict=True)]
    return Surface(*map(np.concatenate, zip(*moved, strict=True)))
