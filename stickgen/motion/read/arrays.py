"""NumPy files: the project's own clips, HumanML3D and KIT-ML (.npy), and AMASS (.npz). Nothing is unpickled."""

import zipfile
import zlib
from pathlib import Path
from tokenize import TokenError

import numpy as np

from stickgen.motion.read.capture import MAX_BYTES, Capture, check_size, fault
from stickgen.motion.skeleton import FPS, JOINTS, PARENTS, Array, turned

DAMAGED = (ValueError, EOFError, MemoryError, SyntaxError, TokenError, zipfile.BadZipFile, zlib.error)

# SMPL's joints in its order, each with its parent and an offset in metres. The offsets are not SMPL's: they are the
# project's own T-pose, divided where SMPL divides the body.
SMPL = {
    "pelvis": (-1, (0, 0, 0)), "left_hip": (0, (0.09, -0.08, 0)), "right_hip": (0, (-0.09, -0.08, 0)),
    "spine1": (0, (0, 0.11, 0)), "left_knee": (1, (0, -0.42, 0)), "right_knee": (2, (0, -0.42, 0)),
    "spine2": (3, (0, 0.13, 0)), "left_ankle": (4, (0, -0.42, 0)), "right_ankle": (5, (0, -0.42, 0)),
    "spine3": (6, (0, 0.05, 0)), "left_foot": (7, (0, -0.05, 0.12)), "right_foot": (8, (0, -0.05, 0.12)),
    "neck": (9, (0, 0.17, 0)), "left_collar": (9, (0.07, 0.1, 0)), "right_collar": (9, (-0.07, 0.1, 0)),
    "head": (12, (0, 0.09, 0)), "left_shoulder": (13, (0.11, 0.03, 0)), "right_shoulder": (14, (-0.11, 0.03, 0)),
    "left_elbow": (16, (0.28, 0, 0)), "right_elbow": (17, (-0.28, 0, 0)),
    "left_wrist": (18, (0.25, 0, 0)), "right_wrist": (19, (-0.25, 0, 0)),
}  # fmt: skip
KIT = {
    "root": -1, "spine": 0, "chest": 1, "neck": 2, "head": 3,
    "left_shoulder": 3, "left_elbow": 5, "left_wrist": 6, "right_shoulder": 3, "right_elbow": 8, "right_wrist": 9,
    "left_hip": 0, "left_knee": 11, "left_ankle": 12, "left_ball": 13, "left_toe": 14,
    "right_hip": 0, "right_knee": 16, "right_ankle": 17, "right_ball": 18, "right_toe": 19,
}  # fmt: skip
# By joint count: the format's name, each joint's parent, and the frame rate.
LAYOUTS = {
    16: ("stickgen", dict(zip(JOINTS, PARENTS, strict=True)), FPS),
    22: ("HumanML3D", {name: parent for name, (parent, _) in SMPL.items()}, 20),
    21: ("KIT-ML", KIT, 12.5),
}
JOINTS_BY_FEATURES = {263: 22, 251: 21}


def read_npy(path: Path) -> Capture:
    try:
        stored: Array = np.lib.format.open_memmap(path, mode="r")  # Mapped, so a false shape costs no memory.
    except DAMAGED:
        raise fault(
            path, None, "it is cut short, holds pickled objects, or is no .npy file. Save one array with numpy.save."
        ) from None
    if stored.ndim == 4 and len(stored) == 1:
        stored = stored[0]
    features = stored.ndim == 2 and stored.shape[1] in JOINTS_BY_FEATURES
    joints = stored.ndim == 3 and stored.shape[1] in LAYOUTS and stored.shape[2] == 3
    if not (features or joints) or stored.dtype.kind not in "fiu" or not len(stored):
        raise fault(
            path,
            None,
            f"it holds {stored.dtype} {list(stored.shape)}. Save one take of numbers: [frames, 16, 3], or HumanML3D's "
            "[frames, 22, 3] or [frames, 263], or KIT-ML's [frames, 21, 3] or [frames, 251].",
        )
    check_size(path, None, len(stored), max(LAYOUTS))
    positions = _recover(path, stored) if features else np.array(stored, dtype=np.float32)
    name, parents, fps = LAYOUTS[positions.shape[1]]
    return Capture(name, list(parents), list(parents.values()), positions, fps, up="y")


def _recover(path: Path, features: Array) -> Array:
    """Joints from a feature vector: half the turn and the step to the next frame, root height, then the other joints
    as seen from the spot under the root."""
    frames, joints = len(features), JOINTS_BY_FEATURES[features.shape[1]]
    if (features[:, 3] < 0).mean() > 0.5 or (features[:, -4:] < -0.5).mean() > 0.05:  # Height; contacts are 0 or 1.
        raise fault(path, None, "its feature vectors are normalised. Multiply by Std.npy and add Mean.npy first.")
    values = np.asarray(features[:, : 1 + 3 * joints], dtype=float)
    facing = -2 * np.r_[0, np.cumsum(values[:-1, 0])]
    steps, local = np.zeros((frames, 3)), np.zeros((frames, joints, 3))
    steps[1:, [0, 2]] = values[:-1, 1:3]
    local[:, 0, 1] = values[:, 3]
    local[:, 1:] = values[:, 4:].reshape(frames, -1, 3)
    return turned(local, facing[:, None]) + np.cumsum(turned(steps, facing), axis=0)[:, None]


def read_npz(path: Path) -> Capture:
    from scipy.spatial.transform import Rotation  # Slow to import, and only AMASS needs it.

    poses, travel, fps = _amass_arrays(path)
    check_size(path, None, len(poses), len(SMPL))
    turns = poses[:, : 3 * len(SMPL)].astype(float).reshape(len(poses), -1, 3)
    whole = np.isfinite(turns).all(axis=(1, 2))
    turns[~whole] = 0
    names = [*SMPL, "head_end"]
    parents = [parent for parent, _ in SMPL.values()] + [names.index("head")]
    offsets = np.array([offset for _, offset in SMPL.values()] + [(0, 0.15, 0)])
    positions = np.empty((len(poses), len(names), 3))
    positions[:, 0] = np.where(whole[:, None], travel, np.nan)
    rotations = [Rotation.from_rotvec(turns[:, 0]).as_matrix()]
    for joint, parent in list(enumerate(parents))[1:]:
        positions[:, joint] = positions[:, parent] + rotations[parent] @ offsets[joint]
        if joint < len(SMPL):
            rotations.append(rotations[parent] @ Rotation.from_rotvec(turns[:, joint]).as_matrix())
    return Capture("AMASS", names, parents, positions, fps, up="z")


def _amass_arrays(path: Path) -> tuple[Array, Array, float]:
    try:
        with zipfile.ZipFile(path) as archive:
            members = {member.filename.removesuffix(".npy"): member for member in archive.infolist()}
            rate = "mocap_frame_rate" if "mocap_frame_rate" in members else "mocap_framerate"
            arrays = {}
            for name in ("poses", "trans", rate):
                if name in members and members[name].file_size <= MAX_BYTES:
                    with archive.open(members[name]) as file:
                        arrays[name] = np.lib.format.read_array(file, allow_pickle=False).astype(np.float32)
    except (*DAMAGED, TypeError, RuntimeError):
        raise fault(path, None, "it is cut short, holds pickled objects, or is no .npz file. Get it again.") from None
    if any(members[name].file_size > MAX_BYTES for name in members.keys() & {"poses", "trans"}):
        raise fault(path, None, f"unpacked, it is over the limit of {MAX_BYTES >> 20} MB. Split the take.")
    poses, travel = arrays.get("poses", np.empty(0)), arrays.get("trans", np.empty(0))
    if poses.ndim != 2 or poses.shape[1] < 3 * len(SMPL) or not len(poses) or travel.shape != (len(poses), 3):
        raise fault(
            path, None, "it holds no AMASS motion, which is `poses` [frames, 66 or more] and `trans` [frames, 3]."
        )
    return poses, travel, float(arrays.get(rate, np.empty(0)).ravel()[:1].sum())
