"""The named viewpoints, and a camera that glides after the figure at one zoom for the whole clip."""

import numpy as np

from stickgen.motion.skeleton import FPS, PELVIS, Array

# Degrees round from the figure's front towards its left, and degrees above the floor.
CAMERAS = {"three-quarter": (-44, 15), "front": (0, 9), "side": (-90, 9), "top": (180, 90)}
DISTANCE = 7.0  # m
HALF_VIEW = 1.2  # m either side of the centre: room for raised hands, so most clips share one zoom.
MARGIN = 0.17  # m round each joint, for the head's radius.
CENTRE_HEIGHT = 0.92  # m


def axes(camera: str, level: bool = False) -> Array:
    """Rows: right, up and towards the viewer. A `level` camera keeps heights true, unless it looks straight down."""
    around, above = CAMERAS[camera]
    around, above = np.radians([around, 0 if level and above < 90 else above])
    right = np.array([np.cos(around), 0, -np.sin(around)])
    towards = np.array([np.sin(around) * np.cos(above), np.sin(above), np.cos(around) * np.cos(above)])
    return np.stack([right, np.cross(towards, right), towards])


def _smooth(path: Array, seconds: float) -> Array:
    """A Gaussian blur over time that leaves a steady run unchanged up to both ends."""
    half = round(3 * seconds * FPS)
    kernel = np.exp(-0.5 * (np.arange(-half, half + 1) / (seconds * FPS)) ** 2)
    padded = np.pad(path, ((half, half), (0, 0)), mode="reflect", reflect_type="odd")
    return np.lib.stride_tricks.sliding_window_view(padded, len(kernel), axis=0) @ (kernel / kernel.sum())


def follow(clip: Array) -> Array:
    """[frames, 3]: the point to look at. It holds still for motion on the spot, and rises only for a climb."""
    path = _smooth(clip[:, PELVIS].astype(float), 0.4)
    middle = (path.min(axis=0) + path.max(axis=0)) / 2
    roaming = np.clip(np.linalg.norm((path - middle)[:, ::2], axis=1).max() / 0.3 - 1, 0, 1)
    path = middle + roaming * (path - middle)
    lowest = _smooth(clip[:, :, 1].min(axis=1, keepdims=True), 0.6)[:, 0]
    path[:, 1] = CENTRE_HEIGHT + lowest - np.clip(lowest, 0, 0.35)
    return _smooth(path, 0.2)


class Camera:
    def __init__(self, clip: Array, name: str) -> None:
        self.axes = axes(name)
        self.focus = follow(clip)
        seen = self.project(clip, slice(None))
        # Sliding the picture costs less than zooming out, so a jump or a handstand does that first.
        top, bottom = (seen[..., 1] + MARGIN).max(), (seen[..., 1] - MARGIN).min()
        self.half_view = float(max(HALF_VIEW, (top - bottom) / 2, np.abs(seen[..., 0]).max() + MARGIN))
        self.rise = float(min(max(0, top - self.half_view), bottom + self.half_view))

    def project(self, points: Array, frames: int | slice) -> Array:
        """Metres right and up in the picture, and the magnification, which grows with nearness."""
        seen = (points - self.focus[frames, None]) @ self.axes.T
        near = DISTANCE / np.maximum(DISTANCE - seen[..., 2:], 0.5)
        return np.concatenate([seen[..., :2] * near, near], axis=-1)
