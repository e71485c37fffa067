"""Turn SMPL, SMPL-H and SMPL-X joints or pose parameters into a `Capture`, without the licensed body model.

The three models share their first 22 joints, which are the body. SMPL: Loper et al. 2015; SMPL-X: Pavlakos et al. 2019.
"""

import numpy as np

from stickgen.motion.read.capture import Capture, blocks, length, sample
from stickgen.motion.skeleton import Array

# Each joint's parent and offset in metres. The offsets are not SMPL's: they are the project's own T-pose, divided
# where SMPL divides the body.
BODY = {
    "pelvis": (-1, (0, 0, 0)), "left_hip": (0, (0.09, -0.08, 0)), "right_hip": (0, (-0.09, -0.08, 0)),
    "spine1": (0, (0, 0.11, 0)), "left_knee": (1, (0, -0.42, 0)), "right_knee": (2, (0, -0.42, 0)),
    "spine2": (3, (0, 0.13, 0)), "left_ankle": (4, (0, -0.42, 0)), "right_ankle": (5, (0, -0.42, 0)),
    "spine3": (6, (0, 0.05, 0)), "left_foot": (7, (0, -0.05, 0.12)), "right_foot": (8, (0, -0.05, 0.12)),
    "neck": (9, (0, 0.17, 0)), "left_collar": (9, (0.07, 0.1, 0)), "right_collar": (9, (-0.07, 0.1, 0)),
    "head": (12, (0, 0.09, 0)), "left_shoulder": (13, (0.11, 0.03, 0)), "right_shoulder": (14, (-0.11, 0.03, 0)),
    "left_elbow": (16, (0.28, 0, 0)), "right_elbow": (17, (-0.28, 0, 0)),
    "left_wrist": (18, (0.25, 0, 0)), "right_wrist": (19, (-0.25, 0, 0)),
}  # fmt: skip
PARENTS = [parent for parent, _ in BODY.values()]
# By joint count. The larger counts are what the `smplx` package returns, with landmarks after the joints.
MODELS = {
    22: "HumanML3D",
    24: "SMPL",
    45: "SMPL",
    52: "SMPL-H",
    73: "SMPL-H",
    55: "SMPL-X",
    127: "SMPL-X",
    144: "SMPL-X",
}
NECK_LEAN, SMPLX_NECK_LEAN = np.radians(30), np.radians(8)  # About how far the head joint is ahead of the neck at rest.
OTHER_ROTATIONS = {width * joints for width in (4, 6) for joints in (21, 22, 23, 24, 52, 55)}  # Quaternions and 6D.


def are_joints(values: Array) -> bool:
    """Whether [frames, joints, 3] holds positions in SMPL's order. Rotation vectors may have the same shape."""
    if not len(poses := sample(values[:, : len(BODY)]).astype(float)):
        return True
    bones = length(poses[:, 1:] - poses[:, PARENTS[1:]])
    limbs = bones[:, [3, 4, 6, 7, 17, 18, 19, 20]]  # Left and right thigh, shin, upper arm and forearm.
    usual = np.median(limbs, axis=0)
    rigid = np.median(np.abs(limbs - usual), axis=0) < 0.1 * usual
    symmetric = np.abs(usual[::2] - usual[1::2]) < 0.2 * usual[::2]
    return bool(rigid.all() and symmetric.all() and usual.max() < 3 * usual.min())


def from_joints(joints: Array, fps: float) -> Capture:
    """Wrap [frames, joints, 3] positions, whose joint count is one of MODELS."""
    model = MODELS[joints.shape[1]]
    positions = np.array(joints[:, : len(BODY)], dtype=np.float32)
    lean = SMPLX_NECK_LEAN if model == "SMPL-X" else NECK_LEAN
    return Capture(model, list(BODY), PARENTS, positions, fps, right_handed=True, neck_lean=lean)


def rotation_vectors(values: Array) -> Array | None:
    """Return [frames, joints, 3] from axis-angle vectors or matrices, flat or not. None for any other form."""
    from scipy.spatial.transform import Rotation  # Slow to import, and only some formats need it.

    flat = values.reshape(len(values), -1)
    if flat.shape[1] % 9 == 0 and flat.size:
        matrices = flat.reshape(-1, 3, 3)
        proper = (np.abs(matrices @ matrices.mT - np.eye(3)).max(axis=(1, 2)) < 0.05) & (np.linalg.det(matrices) > 0)
        if proper.mean() > 0.5:
            vectors = np.full((len(matrices), 3), np.nan)
            vectors[proper] = Rotation.from_matrix(matrices[proper]).as_rotvec()
            return vectors.reshape(len(values), -1, 3)
    # Quaternions and 6D rotations each come in two orders, and a file does not say which.
    if flat.shape[1] % 3 or not flat.size or values.shape[-1] in (4, 6) or flat.shape[1] in OTHER_ROTATIONS:
        return None
    return flat.reshape(len(values), -1, 3)


def from_parameters(poses: Array, translation: Array | None, fps: float) -> Capture:
    """Pose the project's T-pose with [frames, 22 or more, 3] rotation vectors and a [frames, 3] path in metres."""
    from scipy.spatial.transform import Rotation

    names, parents = [*BODY, "head_end"], [*PARENTS, list(BODY).index("head")]
    offsets = np.array([offset for _, offset in BODY.values()] + [(0, 0.15, 0)])
    positions = np.zeros((len(poses), len(names), 3), dtype=np.float32)
    if translation is not None:
        positions[:, 0] = translation
    for block in blocks(len(poses)):
        turns, points = poses[block, : len(BODY)].astype(float), positions[block]
        broken = ~np.isfinite(turns).all(axis=(1, 2))
        turns[broken], points[broken] = 0, np.nan
        rotations = list(Rotation.from_rotvec(turns.reshape(-1, 3)).as_matrix().reshape(*turns.shape, 3).swapaxes(0, 1))
        for joint, parent in list(enumerate(parents))[1:]:
            points[:, joint] = points[:, parent] + rotations[parent] @ offsets[joint]
            if joint < len(BODY):
                rotations[joint] = rotations[parent] @ rotations[joint]
    capture = Capture("SMPL parameters", names, parents, positions, fps, right_handed=True)
    if translation is None:
        capture.notes.append("it has no translation, so the pelvis stays in one place. Save `trans` too, in a .npz.")
    return capture
