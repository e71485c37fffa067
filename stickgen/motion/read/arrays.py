"""NumPy files: the project's own clips."""

from pathlib import Path

import numpy as np

from stickgen.motion.read.capture import Capture
from stickgen.motion.skeleton import FPS, JOINTS, PARENTS


def read_npy(path: Path) -> Capture:
    return Capture("stickgen", list(JOINTS), list(PARENTS), np.load(path), FPS, up="y")
