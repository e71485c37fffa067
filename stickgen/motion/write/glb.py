"""Binary glTF 2.0: the skinned figure in its T-pose, and one named animation for each clip."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np
import pygltflib as gltf
from PIL import ImageColor

from stickgen.motion.skeleton import Array
from stickgen.motion.write import humanoid
from stickgen.motion.write.animation import Animation
from stickgen.motion.write.figure import COLOURS
from stickgen.motion.write.humanoid import BONES, PARENTS, REST_AXES, REST_POSITIONS
from stickgen.motion.write.rig import RIGID

VERSION = 1  # Of the extras.
PREFIX = "mixamorig:"
_COMPONENTS = {"<f4": gltf.FLOAT, "<u2": gltf.UNSIGNED_SHORT}
_TYPES = {(): gltf.SCALAR, (3,): gltf.VEC3, (4,): gltf.VEC4, (4, 4): gltf.MAT4}


class _Document:
    """A glTF file being built. Bone i is node i."""

    def __init__(self) -> None:
        asset = gltf.Asset(generator="stickgen", extras={"version": VERSION})
        self.root = gltf.GLTF2(asset=asset)
        self._buffer = bytearray()

    def store(self, values: Array, dtype: str = "<f4", target: int | None = None, bounds: bool = False) -> int:
        """Append an array to the buffer, and return its accessor."""
        values = values.astype(dtype)
        view = gltf.BufferView(buffer=0, byteOffset=len(self._buffer), byteLength=values.nbytes, target=target)
        self._buffer += values.tobytes() + bytes(-values.nbytes % 4)
        accessor = gltf.Accessor(
            bufferView=len(self.root.bufferViews),
            componentType=_COMPONENTS[dtype],
            count=len(values),
            type=_TYPES[values.shape[1:]],
        )
        if bounds:
            columns = values.reshape(len(values), -1)
            accessor.min, accessor.max = columns.min(axis=0).tolist(), columns.max(axis=0).tolist()
        self.root.bufferViews.append(view)
        self.root.accessors.append(accessor)
        return len(self.root.accessors) - 1

    def to_bytes(self) -> bytes:
        self.root.buffers = [gltf.Buffer(byteLength=len(self._buffer))]
        self.root.set_binary_blob(bytes(self._buffer))
        return b"".join(self.root.save_to_bytes())


def write_glb(animations: Sequence[Animation], path: Path) -> None:
    document = _Document()
    (rest,), (rest_rotations,) = humanoid.relative_to_parents(REST_POSITIONS[None], REST_AXES[None])
    _add_skeleton(document, rest, rest_rotations)
    _add_mesh(document)
    keys = [humanoid.relative_to_parents(*humanoid.pose(animation)) for animation in animations]
    # Every animation has the same channels: an engine may leave a bone that one omits where the last one put it.
    moves = np.any([np.linalg.norm(translations - rest, axis=-1).max(axis=0) > RIGID for translations, _ in keys], 0)
    moves[0] = True
    for animation, (translations, rotations) in zip(animations, keys, strict=True):
        channels = [(index, "translation", translations[:, index]) for index in np.flatnonzero(moves).tolist()]
        channels += [
            (index, "rotation", rotations[:, index]) for index, bone in enumerate(BONES) if bone.point is not None
        ]
        _add_animation(document, animation, channels)
    path.write_bytes(document.to_bytes())


def _add_skeleton(document: _Document, translations: Array, rotations: Array) -> None:
    root = document.root
    for index, bone in enumerate(BONES):
        node = gltf.Node(
            name=PREFIX + bone.name,
            translation=translations[index].tolist(),
            rotation=rotations[index].clip(-1, 1).tolist(),
            children=[child for child, parent in enumerate(PARENTS) if parent == index],
        )
        root.nodes.append(node)
    root.nodes += [gltf.Node(name="Armature", children=[0]), gltf.Node(name="StickFigure", mesh=0, skin=0)]
    root.scene, root.scenes = 0, [gltf.Scene(name="Scene", nodes=[len(BONES), len(BONES) + 1])]
    inverse_bind = np.tile(np.eye(4), (len(BONES), 1, 1))
    inverse_bind[:, :3, :3] = REST_AXES.mT
    inverse_bind[:, :3, 3:] = -REST_AXES.mT @ REST_POSITIONS[..., None]
    matrices = document.store(inverse_bind.mT)  # glTF stores a matrix column by column.
    root.skins = [gltf.Skin(name="Armature", joints=list(range(len(BONES))), skeleton=0, inverseBindMatrices=matrices)]


def _add_mesh(document: _Document) -> None:
    primitives: list[gltf.Primitive] = []
    for colour, surface in humanoid.mesh().items():
        first_only = np.tile([1, 0, 0, 0], (len(surface.bones), 1))
        attributes = gltf.Attributes(
            POSITION=document.store(surface.vertices, target=gltf.ARRAY_BUFFER, bounds=True),
            NORMAL=document.store(surface.normals, target=gltf.ARRAY_BUFFER),
            JOINTS_0=document.store(first_only * surface.bones[:, None], "<u2", gltf.ARRAY_BUFFER),
            WEIGHTS_0=document.store(first_only, target=gltf.ARRAY_BUFFER),
        )
        indices = document.store(surface.triangles.ravel(), "<u2", gltf.ELEMENT_ARRAY_BUFFER)
        primitives.append(gltf.Primitive(attributes=attributes, indices=indices, material=len(primitives)))
        finish = gltf.PbrMetallicRoughness(
            baseColorFactor=_linear(COLOURS[colour]), metallicFactor=0, roughnessFactor=0.7
        )
        name = "eyes" if colour == "sky" else colour
        document.root.materials.append(gltf.Material(name=name, pbrMetallicRoughness=finish, alphaCutoff=None))
    document.root.meshes = [gltf.Mesh(name="StickFigure", primitives=primitives)]


def _add_animation(document: _Document, animation: Animation, channels: list[tuple[int, str, Array]]) -> None:
    times = document.store(np.arange(len(channels[0][2])) / animation.fps, bounds=True)
    added = gltf.Animation(name=animation.name, extras=animation.metadata())
    for node, kind, values in channels:
        target = gltf.AnimationChannelTarget(node=node, path=kind)
        added.channels.append(gltf.AnimationChannel(sampler=len(added.samplers), target=target))
        added.samplers.append(gltf.AnimationSampler(input=times, output=document.store(values)))
    document.root.animations.append(added)


def _linear(colour: str) -> list[float]:
    """An sRGB colour as the linear RGBA that glTF's materials take."""
    rgb = np.array(ImageColor.getrgb(colour)) / 255
    return [*np.where(rgb <= 0.04045, rgb / 12.92, ((rgb + 0.055) / 1.055) ** 2.4).round(5).tolist(), 1.0]
