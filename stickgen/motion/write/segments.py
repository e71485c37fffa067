"""Stick-Gen's `.motion` file: twelve flat line segments a frame, in JSON."""

import json
from datetime import UTC, datetime
from pathlib import Path

import numpy as np

from stickgen.motion import skeleton as sk
from stickgen.motion.write.camera import axes

SEGMENTS = {
    "head": (sk.NECK, sk.HEAD),
    "upper_torso": (sk.NECK, sk.CHEST),
    "lower_torso": (sk.CHEST, sk.PELVIS),
    "l_upper_arm": (sk.L_SHOULDER, sk.L_ELBOW),
    "l_forearm": (sk.L_ELBOW, sk.L_WRIST),
    "r_upper_arm": (sk.R_SHOULDER, sk.R_ELBOW),
    "r_forearm": (sk.R_ELBOW, sk.R_WRIST),
    "l_thigh": (sk.L_HIP, sk.L_KNEE),
    "l_shin": (sk.L_KNEE, sk.L_ANKLE),
    "r_thigh": (sk.R_HIP, sk.R_KNEE),
    "r_shin": (sk.R_KNEE, sk.R_ANKLE),
    "pelvis_width": (sk.L_HIP, sk.R_HIP),
}


def write_segments(clip: sk.Array, path: Path, description: str, camera: str) -> None:
    """The view is fixed, level and without perspective, so that the figures stay metres and the floor Y = 0."""
    flat = clip @ axes(camera, level=True)[:2].T
    flat[:, sk.PELVIS] = (flat[:, sk.L_HIP] + flat[:, sk.R_HIP]) / 2
    content = {
        "meta": {
            "version": "1.0",
            "generator": "stickgen",
            "created_at": datetime.now(UTC).isoformat(timespec="seconds"),
            "fps": sk.FPS,
            "duration": len(clip) / sk.FPS,
            "total_frames": len(clip),
            "description": description,
        },
        "skeleton": {
            "type": "stick_figure_12_segment_v3",
            "joint_format": "xy_lines_flat",
            "input_dim": 4 * len(SEGMENTS),
            "segments": list(SEGMENTS),
        },
        "motion": flat[:, np.array(list(SEGMENTS.values()))].round(4).ravel().tolist(),
        "actions": [],
    }
    path.write_text(json.dumps(content) + "\n", encoding="utf-8")
