"""Meet keyframes exactly: solve each by inverse kinematics, and fade the change in and out around it."""

import numpy as np
from scipy.spatial.transform import Rotation

from stickgen.motion import skeleton as sk
from stickgen.motion.cleanup import difference_penalty, solve_penalised, with_ankles_at
from stickgen.motion.measures import floor_speed
from stickgen.motion.skeleton import Array

_BONES = len(sk.JOINTS) - 1
STIFFNESS = 900.0  # A change fades over about half a second each way.
_GRIP = 1e4  # A planted foot takes its change for the whole step, rather than sliding to it.
_CREEP = 0.18, 0.33  # m/s, between which a foot no longer counts as planted.
_ROUNDS = 10  # In which the legs bend to their ankles.
_PINNED = 1e8
# How readily each bone, named by its outer joint, turns to bring a joint to its key: limbs first, then the spine.
_MOBILITY = np.array([0.03, 0.03, 0.3, *[0.1, 1, 1] * 2, *[0, 1, 1] * 2])
_PELVIS_MOBILITY = 0.002
_PELVIS_RANGE = np.array([[-0.2, -0.4, -0.2], [0.2, 0.01, 0.2]])  # m. Without a key of its own, it must not float.


def _chains() -> Array:
    """[16, 15]: which bones lie between the pelvis and each joint."""
    chains = np.zeros((len(sk.JOINTS), _BONES))
    for joint in range(1, len(sk.JOINTS)):
        chains[joint] = chains[sk.PARENTS[joint]]
        chains[joint, joint - 1] = 1
    return chains


_CHAINS = _chains() * sk.BONE_LENGTHS


def still_feet(clip: Array) -> Array:
    """[T, 2]: how firmly each foot keeps its spot on the floor until the next frame, from 0 to 1."""
    still = np.interp(floor_speed(clip[:, sk.ANKLES]), _CREEP, (1, 0)) ** 2
    return np.pad(still, ((0, 1), (0, 0)), mode="edge")


def meet_keys(clip: Array, keys: Array, still: Array, stiffness: float = STIFFNESS) -> Array:
    """Bend `clip` [T, 16, 3] through `keys`, which are NaN where a joint is free, and keep its `still_feet` still."""
    frames = np.flatnonzero(np.isfinite(keys).any(axis=(1, 2)))
    poses = np.stack([_solve_pose(clip[frame], keys[frame]) for frame in frames])
    directions, wanted = sk.unit(sk.bones(clip)), sk.unit(sk.bones(poses))
    axes = np.cross(directions[frames], wanted)
    angles = np.arctan2(np.linalg.norm(axes, axis=-1), (directions[frames] * wanted).sum(axis=-1))
    bands = difference_penalty(np.full(len(clip) - 2, stiffness), order=2)
    turns = Rotation.from_rotvec(_faded(sk.unit(axes) * angles[..., None], frames, bands).reshape(-1, 3))
    shifts = poses - clip[frames]
    pelvis = clip[:, sk.PELVIS] + _faded(shifts[:, sk.PELVIS], frames, bands)
    bent = sk.from_directions(pelvis, turns.apply(directions.reshape(-1, 3)).reshape(directions.shape))
    ankles = clip[:, sk.ANKLES].copy()
    for foot, ankle in enumerate(sk.ANKLES):
        grip = difference_penalty(_GRIP * still[:-1, foot], order=1)
        # Only sliding is resisted: a foot that a key lifts should come down again.
        ankles[:, foot, ::2] += _faded(shifts[:, ankle, ::2], frames, bands / 10 + grip)
        ankles[:, foot, 1] += _faded(shifts[:, ankle, 1], frames, bands)
    lowest = min(sk.ANKLE_HEIGHT, clip[:, sk.ANKLES, 1].min(), poses[:, sk.ANKLES, 1].min())
    ankles[..., 1] = np.maximum(ankles[..., 1], lowest)  # A change that lowers a foot outlasts its swing.
    return with_ankles_at(bent, ankles, _ROUNDS)


def key_misses(clip: Array, keys: Array) -> Array:
    """[T, 16]: the metres from each joint to its key, and 0 for a free joint."""
    return np.nan_to_num(np.linalg.norm(clip - keys, axis=-1))


def _solve_pose(pose: Array, key: Array) -> Array:
    """The pose near `pose` that brings the keyed joints closest to `key`, by damped least squares (Wampler 1986)."""
    keyed = np.isfinite(key[:, 0])
    whole_bones = np.isfinite(sk.bones(key)[:, 0])
    directions = sk.unit(np.where(whole_bones[:, None], sk.bones(key), sk.bones(pose))).astype(float)
    if keyed[sk.L_HIP] and keyed[sk.R_HIP]:
        directions[[sk.L_HIP - 1, sk.R_HIP - 1]] = sk.unit(key[sk.L_HIP] - key[sk.R_HIP]) * [[1], [-1]]
    chains, pelvis = _CHAINS[keyed], pose[sk.PELVIS].astype(float)
    if keyed.all():
        return sk.from_directions((key - chains @ directions).mean(axis=0)[None], directions[None])[0]
    pelvis_is_keyed = keyed[[sk.PELVIS, sk.L_HIP, sk.R_HIP]].any()
    # A standing foot stays where it is unless it has a key, so the legs are solved too.
    goals = key.astype(float)
    for ankle in sk.ANKLES:
        if not keyed[ankle - 1 : ankle + 1].any():
            goals[ankle] = pose[ankle]
    weights = np.where(keyed, 1, 0.1)[np.isfinite(goals[:, 0]), None]
    chains, goals = weights * _CHAINS[np.isfinite(goals[:, 0])], weights * goals[np.isfinite(goals[:, 0])]
    pelvis_mobility = 1 if pelvis_is_keyed else _PELVIS_MOBILITY
    for _ in range(60):
        miss = goals - weights * pelvis - chains @ directions
        if abs(miss).max() < 1e-3:
            break
        miss *= np.minimum(1, 0.06 / np.maximum(np.linalg.norm(miss, axis=1, keepdims=True), 1e-9))
        sideways = _MOBILITY[:, None, None] * (np.eye(3) - directions[:, :, None] * directions[:, None])
        system = np.einsum("jb,kb,bxy->jxky", chains, chains, sideways).reshape(miss.size, miss.size)
        system += pelvis_mobility * np.kron(weights @ weights.T, np.eye(3)) + 3e-3 * np.eye(miss.size)
        force = np.linalg.solve(system, miss.ravel()).reshape(-1, 3)
        directions = sk.unit(directions + np.einsum("bxy,by->bx", sideways, chains.T @ force))
        pelvis += pelvis_mobility * (weights * force).sum(axis=0)
        if not pelvis_is_keyed:
            pelvis = np.clip(pelvis, *(pose[sk.PELVIS] + _PELVIS_RANGE))
    return sk.from_directions(pelvis[None], directions[None])[0]


def _faded(changes: Array, frames: Array, bands: Array) -> Array:
    """A smooth series that equals `changes` at `frames` and decays to zero away from them."""
    bands = bands.copy()
    bands[0, frames] += _PINNED
    right = np.zeros((bands.shape[1], changes[0].size))
    right[frames] = _PINNED * changes.reshape(len(frames), -1)
    return solve_penalised(bands, right).reshape(-1, *changes.shape[1:])
