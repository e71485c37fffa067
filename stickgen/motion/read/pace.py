"""Detect a wrong frame rate from falls, stride times and limb speeds."""

import numpy as np

from stickgen.motion import skeleton as sk
from stickgen.motion.skeleton import FPS, Array

GRAVITY = 9.81
SUPPORTS = [*sk.ANKLES, sk.L_WRIST, sk.R_WRIST]
USUAL_RATES = np.array([12.5, 15, 20, 24, 30, 50, 60, 100, 120, 240, 480])


def doubt_rate(clip: Array, fps: float) -> str:
    """Say why the rate that a clip was read at seems wrong, or return an empty string."""
    if len(clip) < 8 or not np.isfinite(clip).all():
        return ""
    cure = "give the true rate as `fps:` in source.yaml, or with --in-fps."
    falls = _falls(clip)
    if falls and not GRAVITY / 3 < (gravity := max(falls)) < GRAVITY * 3:
        likely = USUAL_RATES[np.argmin(np.abs(np.log(USUAL_RATES / (fps * np.sqrt(GRAVITY / gravity)))))]
        return f"at {fps:g} fps the body falls at {gravity:.1f} m/s², not 9.8. About {likely:g} fps would fit; {cure}"
    stride = _stride_seconds(clip)
    if 0 < stride < 0.4 or 3.2 < stride < 12:  # Slower still is no gait, but steps between chores.
        return f"at {fps:g} fps two steps take {stride:.1f} s, not 0.5 to 2. If unintended, {cure}"
    speed = np.percentile(np.linalg.norm(np.diff(clip, axis=0), axis=-1).max(axis=1), 75) * FPS
    if speed > 12:
        return f"at {fps:g} fps limbs keep moving at {speed:.0f} m/s, like a sprinter's. If unintended, {cure}"
    return ""


def _falls(clip: Array) -> list[float]:
    """Return the downward acceleration in each leap: a spell off the floor in which the pelvis follows a parabola."""
    aloft = np.r_[False, clip[..., 1].min(axis=1) > sk.ANKLE_HEIGHT + 0.12, False]
    falls = []
    for start, end in np.flatnonzero(np.diff(aloft)).reshape(-1, 2):
        if end - start >= 4 and start > 0 and end < len(clip):
            times, heights = np.arange(end - start) / FPS, clip[start:end, sk.PELVIS, 1].astype(float)
            curve = np.polyfit(times, heights, 2)
            fits = np.std(heights - np.polyval(curve, times)) < 0.12 * np.std(heights)
            # Over a bump or on a ladder the pelvis may do so too, but then a foot or a hand is at rest.
            speeds = np.linalg.norm(np.diff(clip[start:end], axis=0), axis=-1)
            free = (speeds[:, SUPPORTS].min(axis=1) < 0.25 * speeds[:, sk.PELVIS]).mean() < 0.15
            if curve[0] < 0 and fits and free:
                falls.append(-2 * curve[0])
    return falls


def _stride_seconds(clip: Array) -> float:
    """Return the time of a left and a right step, in a take that travels steadily with full steps; otherwise 0."""
    lead = sk.turned(clip[:, sk.L_ANKLE] - clip[:, sk.R_ANKLE], -sk.heading(clip))[:, 2]
    apart = np.flatnonzero(np.abs(lead) > 0.25)
    swaps = apart[1:][np.diff(np.sign(lead[apart])) != 0]
    travelled = np.linalg.norm(np.diff(sk.over_floor(clip[swaps, sk.PELVIS]), axis=0), axis=-1)
    steps = np.diff(swaps)[(travelled > 0.35) & (travelled < 2.5)]
    if len(steps) < 2 or steps.sum() < 0.4 * len(clip):
        return 0.0
    speed = np.linalg.norm(np.diff(sk.over_floor(clip[swaps[0] : swaps[-1], sk.PELVIS]), axis=0), axis=-1)
    steady = np.percentile(speed, 20) > 0.4 * speed.mean()  # Not so a kata or a chore, which pauses between steps.
    return 2 * float(np.median(steps)) / FPS if steady else 0.0
