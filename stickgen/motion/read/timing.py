"""Trimming what precedes a performance, and changing the frame rate. Bodies are [frames, 16, 3] in metres, Y up."""

import numpy as np

from stickgen.motion import skeleton as sk
from stickgen.motion.skeleton import FPS, Array, unit

BLEND_SECONDS = 0.35
HALF_WIDTH = 8  # Of the filter, in frames of the slower rate. With KAISER, it passes 6 Hz whole and stops 14 Hz.
KAISER = 8.0


def lead_in(body: Array, fps: float) -> int:
    """How many frames at the start are a held T-pose, or a snap or blend from a start pose into the take."""
    local = body - body[:, :1]
    moved = np.linalg.norm(local - local[0], axis=-1).max(axis=1) > 0.05
    posed = _is_reference_pose(body[0])
    held = int(np.argmax(moved)) if posed else 0
    if held < 0.2 * fps and not (held and np.array_equal(body[0], body[held - 1])):
        held = 0
    start = max(held - 1, 0)
    speeds = np.linalg.norm(np.diff(body[start : start + round(2 * fps)], axis=0), axis=-1).max(axis=1) * fps
    blend = min(round(BLEND_SECONDS * fps), len(speeds) // 2)
    if not blend:
        return 0
    # A blend is under way from the first frame, at a speed that the performance after it does not come near.
    usual = np.percentile(speeds[blend:], 90)
    if not speeds[: min(blend, 2)].max() > max((1.5 if posed else 3) * usual, 4.0):
        return held
    return start + int(np.flatnonzero(speeds[:blend] > max(1.5 * usual, 1.0))[-1]) + 1


def _is_reference_pose(pose: Array) -> bool:
    """A T-pose or an A-pose: straight legs, and straight arms held out to the sides."""
    directions = unit(sk.bones(pose))
    left = unit(pose[sk.L_SHOULDER] - pose[sk.R_SHOULDER])
    arms = directions[[sk.L_ELBOW - 1, sk.L_WRIST - 1, sk.R_ELBOW - 1, sk.R_WRIST - 1]]
    legs = directions[[sk.L_KNEE - 1, sk.L_ANKLE - 1, sk.R_KNEE - 1, sk.R_ANKLE - 1]]
    outwards = arms @ left * [1, 1, -1, -1]
    return bool((outwards > 0.6).all() and (arms[:, 1] < 0.3).all() and (legs[:, 1] < -0.9).all())


def resample(points: Array, fps: float) -> Array:
    """To 25 fps through a windowed sinc, so that what is too quick for 25 fps vanishes and does not alias."""
    if fps == FPS or len(points) < 2:
        return points
    reach = int(np.ceil(HALF_WIDTH * max(fps / FPS, 1)))
    cutoff = 0.4 * FPS / fps if fps > FPS else 0.5  # In cycles a source frame.
    padded = np.pad(points, ((reach, reach), (0, 0), (0, 0)), mode="reflect", reflect_type="odd")
    times = np.arange(int((len(points) - 0.5) * FPS / fps) + 1) * (fps / FPS)
    nearest = np.minimum(times.astype(int), len(points) - 1)
    taps = np.arange(1 - reach, reach + 1)
    lags = taps - (times - nearest)[:, None]
    weights = np.sinc(2 * cutoff * lags) * np.i0(KAISER * np.sqrt(np.maximum(1 - (lags / reach) ** 2, 0)))
    weights /= weights.sum(axis=1, keepdims=True)
    result = np.zeros((len(times), *points.shape[1:]))
    for column, tap in enumerate(taps):
        result += weights[:, column, None, None] * padded[nearest + tap + reach]
    return result
