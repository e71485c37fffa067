"""A description of a whole take by which `curate` recognises its copies."""

import numpy as np

from stickgen.motion import skeleton as sk
from stickgen.motion.skeleton import Array

FOLDER = "signatures"  # Shards inside data/processed: one array a motion file, with its `take`.

# Limb joints only, because rigs disagree on where the chest, neck and head are.
_PAIRS = (
    (sk.L_WRIST, sk.L_SHOULDER), (sk.R_WRIST, sk.R_SHOULDER),
    (sk.L_WRIST, sk.L_HIP), (sk.R_WRIST, sk.R_HIP),
    (sk.L_WRIST, sk.R_ANKLE), (sk.R_WRIST, sk.L_ANKLE),
    (sk.L_ELBOW, sk.L_KNEE), (sk.R_ELBOW, sk.R_KNEE),
    (sk.L_ANKLE, sk.L_HIP), (sk.R_ANKLE, sk.R_HIP),
    (sk.L_WRIST, sk.R_WRIST), (sk.L_ANKLE, sk.R_ANKLE),
)  # fmt: skip
MIRRORED = [1, 0, 3, 2, 5, 4, 7, 6, 9, 8, 10, 11]  # The order of a signature's columns in its mirror image.


def signature(clip: Array) -> Array:
    """[frames, 12]: distances between joints, in metres. Moving or turning the clip does not change them."""
    first, second = np.transpose(_PAIRS)
    with np.errstate(invalid="ignore", over="ignore"):
        distances = np.linalg.norm(clip[:, first] - clip[:, second], axis=-1).astype(np.float32)
    return np.where(np.isfinite(distances), distances, np.float32("nan"))
