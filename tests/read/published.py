"""Files in the layouts of published data sets, written from their descriptions."""

import numpy as np
from scipy.spatial.transform import Rotation

from stickgen.motion import skeleton as sk
from stickgen.motion.read.timing import resample

# For each of a data set's joints, the project's joint that stands in for it.
SMPL = [0, 10, 13, 1, 11, 14, 1, 12, 15, 1, 12, 15, 2, 2, 2, 3, 4, 7, 5, 8, 6, 9]
KIT = [0, 1, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 12, 12, 13, 14, 15, 15, 15]
KINECT = [0, 1, 2, 3, 4, 5, 6, 6, 7, 8, 9, 9, 10, 11, 12, 12, 13, 14, 15, 15, 2, 6, 6, 9, 9]


def at_rate(clip, fps):
    return resample(clip, sk.FPS * sk.FPS / fps)


def features(joints):
    """HumanML3D's vectors. The rotations and velocities, which recovery does not use, are zero."""
    facing = np.linspace(0, 2, len(joints))  # Any turn will do, if the rest is seen from it.
    to_local = Rotation.from_euler("y", -facing[:, None]).as_matrix()
    local = np.einsum("tij,tkj->tki", to_local, joints - sk.over_floor(joints[:, :1]))
    steps = np.einsum("tij,tj->ti", to_local[1:], np.diff(joints[:, 0], axis=0))
    vectors = np.zeros((len(joints) - 1, 12 * joints.shape[1] - 1))
    vectors[:, 0], vectors[:, 1:3], vectors[:, 3] = -np.diff(facing) / 2, steps[:, [0, 2]], joints[:-1, 0, 1]
    vectors[:, 4 : 1 + 3 * joints.shape[1]] = local[:-1, 1:].reshape(len(vectors), -1)
    return vectors


def kinect(frames):
    """The text for a list of frames, each {body id: [16, 3]}."""
    lines = [len(frames)]
    for bodies in frames:
        lines.append(len(bodies))
        for body, pose in bodies.items():
            lines += [f"{body} 0 1 1 1 1 0 0.1 0.1 2", 25]
            lines += [f"{x:.5f} {y:.5f} {z:.5f} 277 191 1036 519 -0.2 0.05 0.96 -0.04 2" for x, y, z in pose[KINECT]]
    return "\r\n".join(map(str, lines)) + "\r\n"
