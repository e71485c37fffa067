"""Read one skeletal animation from a glTF 2.0 file (.glb or .gltf). Meshes and textures are not needed."""

from __future__ import annotations

import base64
import struct
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple
from urllib.parse import unquote, urlsplit

import numpy as np

from stickgen.errors import StickgenError
from stickgen.motion.read.capture import MAX_BYTES, MAX_JOINTS, Capture, blocks, check_size, fault
from stickgen.motion.skeleton import Array, unit

if TYPE_CHECKING:
    from pygltflib import GLTF2, Animation, Node

COMPONENTS = {5120: "i1", 5121: "u1", 5122: "<i2", 5123: "<u2", 5125: "<u4", 5126: "<f4"}
WIDTHS = {"SCALAR": 1, "VEC3": 3, "VEC4": 4, "MAT4": 16}
DEFAULTS = {"translation": (0, 0, 0), "rotation": (0, 0, 0, 1), "scale": (1, 1, 1)}
KEYED_FPS = 11.9, 240.1  # Keys on a grid of such a rate are frames. Any others are sampled at SAMPLED_FPS.
SAMPLED_FPS = 50.0
PIVOT = "_$AssimpFbx$_"  # In the names of the nodes that Assimp adds for an FBX joint's pivots.


class Curve(NamedTuple):
    """The keys of one property of one node."""

    times: Array
    values: Array  # [keys, width]; for CUBICSPLINE [keys, 3, width]: in-tangent, value, out-tangent.
    interpolation: str

    def at(self, times: Array) -> Array:
        """Interpolate as the glTF specification's appendix C says. Quaternions are left unnormalised."""
        before = np.clip(np.searchsorted(self.times, times + 1e-5) - 1, 0, len(self.times) - 1)
        after = np.minimum(before + 1, len(self.times) - 1)
        span = (self.times[after] - self.times[before])[:, None]
        t = np.clip((times - self.times[before])[:, None] / np.where(span > 0, span, np.inf), 0, 1)
        first, second = self.values[before], self.values[after]
        if self.interpolation == "STEP":
            return first
        if self.interpolation == "CUBICSPLINE":
            leaving = (1 + 2 * t) * first[:, 1] + span * t * first[:, 2]
            arriving = (3 - 2 * t) * second[:, 1] + span * (t - 1) * second[:, 0]
            return (1 - t) ** 2 * leaving + t**2 * arriving
        if first.shape[1] == 3:
            return first + t * (second - first)
        cosine = np.sum(unit(first) * unit(second), axis=1, keepdims=True)
        angle = np.maximum(np.arccos(np.minimum(np.abs(cosine), 1)), 1e-4)
        return (np.sin((1 - t) * angle) * first + np.sin(t * angle) * np.copysign(1, cosine) * second) / np.sin(angle)


Curves = dict[tuple[int, str], Curve]  # By node and property.


def read_gltf(path: Path, animation: str | None = None) -> Capture:
    """Read the animation of this name or number, or else the first in which the skeleton moves."""
    with _damage_refused(path):
        file = _File(path)
        chosen, curves, notes = _choose(file, animation)
        parents = _skeleton(file, curves)
        times, fps = _frame_times(file, curves, len(parents))
        if (chosen.extras or {}).get("loop") is True and len(times) == chosen.extras.get("frames", 0) + 1:
            times = times[:-1]  # stickgen closes a loop with a copy of its first pose.
        nodes = file.gltf.nodes
        kept = [node for node in parents if PIVOT not in (nodes[node].name or "")]
        positions = np.empty((len(times), len(kept), 3), dtype=np.float32)
        for block in blocks(len(times)):
            world = _world(nodes, parents, curves, times[block])
            positions[block] = np.stack([world[node][:, :3, 3] for node in kept], axis=1)
        rest = _bind_pose(file, parents)
        # A negative scale mirrors a rig, which swaps its sides.
        mirrored = np.median([np.linalg.det(world[node][0]) for node in kept]) < 0

    def rotation(joint: int) -> Array:
        chain = {node: parents[node] for node in _lineage(parents, kept[joint])[::-1]}
        linear = [_world(nodes, chain, curves, times[block])[kept[joint]][:, :3, :3] for block in blocks(len(times))]
        return np.concatenate(linear) @ np.linalg.pinv(rest[kept[joint]][:3, :3])

    index = {node: joint for joint, node in enumerate(kept)}
    return Capture(
        format="glTF",
        names=[str(nodes[node].name or f"node{node}") for node in kept],
        parents=[next((index[above] for above in _lineage(parents, node)[1:] if above in index), -1) for node in kept],
        positions=positions,
        fps=fps,
        rest=np.array([rest[node][:3, 3] for node in kept]),
        rotation=rotation,
        specifies_up=True,
        right_handed=not mirrored,
        notes=notes,
    )


def buffer_files(path: Path) -> list[Path]:
    """Return the files beside a glTF that hold its buffers."""
    with _damage_refused(path):
        file = _File(path)
        return [found for buffer in file.gltf.buffers if (found := file.external(buffer.uri)) and found.is_file()]


@contextmanager
def _damage_refused(path: Path) -> Iterator[None]:
    """pygltflib validates nothing, so a damaged file shows as a bad index, type or length wherever that is used."""
    try:
        with warnings.catch_warnings(action="ignore"):
            yield
    except StickgenError:
        raise
    except (ValueError, LookupError, TypeError, AttributeError, OverflowError, RecursionError, struct.error) as error:
        cause = f"it is cut short, damaged, or not glTF 2.0 ({str(error)[:80]})"
        raise fault(path, None, f"{cause}. Export it again.") from None


class _File:
    """A parsed glTF file, with its accessors as arrays."""

    def __init__(self, path: Path) -> None:
        from pygltflib import GLTF2  # Slow to import, and only this format needs it.

        self.path = path
        data = path.read_bytes()
        binary = data.startswith(b"glTF")
        self.gltf: GLTF2 = GLTF2.load_from_bytes(data) if binary else GLTF2.gltf_from_json(data.decode("utf-8-sig"))
        self._buffers: dict[int, bytes] = {}

    def external(self, uri: str | None) -> Path | None:
        """Return the file that a buffer's URI names, or None if the buffer is embedded."""
        if uri is None or uri.startswith("data:"):
            return None
        relative = Path(unquote(uri))
        if urlsplit(uri).scheme or relative.is_absolute() or ".." in relative.parts:
            raise fault(self.path, None, f"its buffer {uri[:80]!r} is outside its folder. Export it as one .glb file.")
        return self.path.parent / relative

    def accessor(self, index: int) -> Array:
        """Return [count, width] floats."""
        accessor = self.gltf.accessors[index]
        dtype, shape = np.dtype(COMPONENTS[accessor.componentType]), (accessor.count, WIDTHS[accessor.type])
        check_size(self.path, None, accessor.count // 3, 1)
        values = np.zeros(shape)
        if accessor.bufferView is not None:
            values[:] = self._view(accessor.bufferView, accessor.byteOffset, dtype, shape)
        if sparse := accessor.sparse:
            row_type = np.dtype(COMPONENTS[sparse.indices.componentType])
            rows = self._view(sparse.indices.bufferView, sparse.indices.byteOffset, row_type, (sparse.count, 1))[:, 0]
            values[rows] = self._view(sparse.values.bufferView, sparse.values.byteOffset, dtype, (len(rows), shape[1]))
        return np.maximum(values / np.iinfo(dtype).max, -1) if accessor.normalized else values

    def _view(self, index: int, offset: int | None, dtype: np.dtype[np.generic], shape: tuple[int, int]) -> Array:
        view = self.gltf.bufferViews[index]
        if any("meshopt" in name for name in view.extensions or ()):
            raise fault(self.path, None, "its animation is compressed with meshopt. Export it without compression.")
        if view.buffer not in self._buffers:
            self._buffers[view.buffer] = self._load(self.gltf.buffers[view.buffer].uri)
        data = memoryview(self._buffers[view.buffer])[view.byteOffset or 0 :][: view.byteLength]
        strides = view.byteStride or dtype.itemsize * shape[1], dtype.itemsize
        if (offset or 0) + strides[0] * (shape[0] - 1) + strides[1] * shape[1] > len(data):
            raise ValueError("an accessor runs past its buffer")
        return np.ndarray(shape, dtype, data, offset or 0, strides)

    def _load(self, uri: str | None) -> bytes:
        if not (file := self.external(uri)):
            return base64.b64decode(uri.partition(",")[2]) if uri else self.gltf.binary_blob()
        if not file.is_file():
            raise fault(self.path, None, f"its buffer {uri} is not beside it. Put it there, or export one .glb file.")
        if file.stat().st_size > MAX_BYTES:
            raise fault(file, None, f"it is over the limit of {MAX_BYTES >> 20} MB. Export the animation alone.")
        return file.read_bytes()

    def curves(self, animation: Animation) -> Curves:
        """Return the animation's curves for nodes' transforms. Those for morph targets are left out."""
        curves = {}
        for channel in animation.channels:
            if channel.target.node is not None and channel.target.path in DEFAULTS:
                sampler = animation.samplers[channel.sampler]
                times, width = self.accessor(sampler.input)[:, 0], len(DEFAULTS[channel.target.path])
                if not (np.isfinite(times).all() and (np.diff(times) >= 0).all()):
                    raise ValueError("key times do not increase")
                shape = (len(times), 3, width) if sampler.interpolation == "CUBICSPLINE" else (len(times), width)
                curve = Curve(times, self.accessor(sampler.output).reshape(shape), sampler.interpolation)
                curves[channel.target.node, channel.target.path] = curve
        return curves


def _choose(file: _File, wanted: str | None) -> tuple[Animation, Curves, list[str]]:
    """Return an animation, its curves, and a note if there were others to choose from."""
    animations = file.gltf.animations
    names = [animation.name or str(number) for number, animation in enumerate(animations, 1)]
    joints = {joint for skin in file.gltf.skins for joint in skin.joints}
    curves = {at: file.curves(animation) for at, animation in enumerate(animations)}
    skeletal = [at for at in curves if any(node in joints or not joints for node, _ in curves[at])]
    if not skeletal:
        raise fault(file.path, None, "it has no animation of a skeleton. Export it again with its animation.")
    # Exporters add still animations, such as a T-pose or Mixamo's empty `Take 001`.
    choices = [at for at in skeletal if any(np.ptp(c.values, axis=0).max() > 1e-4 for c in curves[at].values())]
    if wanted is not None:
        choices = [at for at in skeletal if names[at] == wanted] or [at for at in skeletal if str(at + 1) == wanted]
        if not choices:
            raise fault(file.path, None, f"it has no animation {wanted!r}. Choose from {', '.join(names)}.")
    first, *others = choices or skeletal[:1]
    note = (
        f"of its animations {', '.join(names[at] for at in choices)}, only the first was read. "
        "Name another as `animation:` in source.yaml, or with --animation."
    )
    return animations[first], curves[first], [note] if others else []


def _skeleton(file: _File, curves: Curves) -> dict[int, int]:
    """Return each node's parent, parents first, for the animated skeleton, what it hangs from and its end nodes."""
    nodes, animated = file.gltf.nodes, {node for node, _ in curves}
    joints = {joint for skin in file.gltf.skins if animated & set(skin.joints) for joint in skin.joints} or animated
    parents = {child: parent for parent, node in enumerate(nodes) for child in node.children or ()}
    wanted = {node for joint in joints for node in _lineage(parents, joint)}
    ordered = [node for node in sorted(wanted) if node not in parents]
    for node in ordered:
        for child in nodes[node].children or ():
            if child in wanted or (node in joints and nodes[child].mesh is None):
                ordered.append(child)
        if len(ordered) > MAX_JOINTS:
            raise fault(file.path, None, f"the rig is over the limit of {MAX_JOINTS} joints. Export the body alone.")
    return {node: parents.get(node, -1) for node in ordered}


def _lineage(parents: dict[int, int], node: int) -> list[int]:
    """Return the node and its ancestors."""
    chain = [node]
    while (node := parents.get(node, -1)) >= 0:
        chain.append(node)
        if len(chain) > len(parents) + 1:
            raise ValueError("a node is its own ancestor")
    return chain


def _frame_times(file: _File, curves: Curves, joints: int) -> tuple[Array, float]:
    """Return the times to sample and their rate. glTF has no frames, but exporters bake keys at a steady rate."""
    keys = np.unique(np.concatenate([curve.times for curve in curves.values()]))
    gaps, seconds, fps = np.diff(keys), float(keys[-1] - keys[0]), SAMPLED_FPS
    if len(gaps := gaps[gaps > 1e-3]):
        rate = round(seconds / gaps[gaps < 1.5 * gaps.min()].mean()) / seconds
        frames = (keys - keys[0]) * rate
        if KEYED_FPS[0] < rate < KEYED_FPS[1] and np.abs(frames - frames.round()).max() < 0.1:
            fps = rate
    count = int(seconds * fps + 0.01) + 1
    check_size(file.path, None, count, joints)
    return keys[0] + np.arange(count) / fps, fps


def _world(nodes: list[Node], parents: dict[int, int], curves: Curves, times: Array) -> dict[int, Array]:
    """Return each node's [times, 4, 4] world transform."""
    world: dict[int, Array] = {}
    for node, parent in parents.items():
        local = _local(nodes[node], {key: curves.get((node, key)) for key in DEFAULTS}, times)
        world[node] = world[parent] @ local if parent >= 0 else local
    return world


def _local(node: Node, curves: dict[str, Curve | None], times: Array) -> Array:
    from scipy.spatial.transform import Rotation

    fixed = {key: getattr(node, key) or default for key, default in DEFAULTS.items()}
    if node.matrix:
        matrix = np.array(node.matrix, dtype=float).reshape(4, 4).T
        if not any(curves.values()):
            return np.tile(matrix, (len(times), 1, 1))
        # The specification forbids animating a node that has a matrix, but some converters do.
        scale = np.linalg.norm(matrix[:3, :3], axis=0)
        quaternion = Rotation.from_matrix(matrix[:3, :3] / scale).as_quat()
        fixed = {"translation": matrix[:3, 3], "rotation": quaternion, "scale": scale}
    translation, rotation, scale = (
        curve.at(times) if curve else np.array([fixed[key]], dtype=float) for key, curve in curves.items()
    )
    broken = ~np.isfinite(rotation.sum(axis=1, keepdims=True))
    turned = Rotation.from_quat(np.where(broken, 1.0, rotation)).as_matrix()
    local = np.tile(np.eye(4), (len(times), 1, 1))
    local[:, :3, :3] = np.where(broken[..., None], np.nan, turned) * scale[:, None]
    local[:, :3, 3] = translation
    return local


def _bind_pose(file: _File, parents: dict[int, int]) -> dict[int, Array]:
    """Return each node's 4 by 4 transform at rest. The skin knows it best: the nodes may be saved in any pose."""
    bound: dict[int, Array] = {}
    # Each skin binds in its own mesh's space, so only one is used.
    skins = [skin for skin in file.gltf.skins if skin.inverseBindMatrices is not None]
    if skin := max(skins, key=lambda skin: len(parents.keys() & skin.joints), default=None):
        inverses = file.accessor(skin.inverseBindMatrices).reshape(-1, 4, 4).mT
        bound = dict(zip(skin.joints, np.linalg.pinv(inverses), strict=False))
    saved = {node: transforms[0] for node, transforms in _world(file.gltf.nodes, parents, {}, np.zeros(1)).items()}
    rest = {}
    for node in parents:
        # Other nodes keep their saved place relative to the nearest joint of the skin.
        anchor = next((other for other in [*_lineage(parents, node), *parents] if other in bound), None)
        rest[node] = saved[node] if anchor is None else bound[anchor] @ np.linalg.pinv(saved[anchor]) @ saved[node]
    if not np.isfinite(list(rest.values())).all():
        raise ValueError("the rest pose is not finite")
    return rest
