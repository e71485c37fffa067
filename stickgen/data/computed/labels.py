"""Label each frame of a take with what the whole body, each arm and each leg is doing.

Distances are metres on the project's one skeleton, whose pelvis stands 0.84 above the ankles.
"""

from itertools import pairwise

import numpy as np
from scipy.ndimage import gaussian_filter1d, maximum_filter1d, minimum_filter1d, uniform_filter1d
from scipy.signal import find_peaks

from stickgen.motion import skeleton as sk
from stickgen.motion.features import POSE, STEP, TURN, encode
from stickgen.motion.skeleton import FPS, Array

WRISTS, SHOULDERS, KNEES = [sk.L_WRIST, sk.R_WRIST], [sk.L_SHOULDER, sk.R_SHOULDER], [sk.L_KNEE, sk.R_KNEE]
_TRAVEL_SPEED, _RUN_SPEED = 0.28, 1.9  # m/s
_TURN_RATE = np.radians(45)  # Per second.
_PIVOT_RADIUS = 0.35  # A tighter curve is a turn on the spot.
_SHORTEST = 10  # Frames. A briefer label of the whole body is a transition.
_JUMP_REACH = 9  # Frames on each side of a jump's apex that belong to it.


def spans(labels: Array) -> list[tuple[int, int, str]]:
    """Run-length encode labels as (start, end, label)."""
    edges = [0, *(np.flatnonzero(labels[1:] != labels[:-1]) + 1).tolist(), len(labels)]
    return [(start, end, str(labels[start])) for start, end in pairwise(edges)]


class Labels:
    """Per-frame measures and labels of one take. Pairs are [frames, 2]: left, right."""

    def __init__(self, clip: Array) -> None:
        features = encode(clip)
        self.pose = features[:, POSE].reshape(-1, 16, 3)  # As the body sees it: X to its left, Z ahead.
        self.velocity = features[:, STEP] * FPS  # Leftward and forward.
        self.speed = np.linalg.norm(self.velocity, axis=1)
        self.turn_rate = features[:, TURN.start] * FPS  # Left is positive.
        self.ankles = clip[:, sk.ANKLES, 1]
        self.support = minimum_filter1d(self.ankles.min(1), 15)  # The height of what the feet stand on.
        self.arms = self.pose[:, WRISTS] - self.pose[:, SHOULDERS]
        self.apexes = self._apexes()
        self.posture = _settled(self._postures(), _SHORTEST // 2)
        self.body = self._body()
        self.arm = np.stack([self._arm(side) for side in range(2)], 1)
        self.leg = np.stack([self._leg(side) for side in range(2)], 1)

    def _apexes(self) -> Array:
        """The top frame of each jump: the pelvis peaks, falling freely, with both feet off the ground."""
        pelvis = self.pose[:, sk.PELVIS, 1]
        peaks = find_peaks(pelvis, distance=7)[0]
        lows = (
            minimum_filter1d(pelvis, FPS // 2, origin=FPS // 4 - 1),
            minimum_filter1d(pelvis, FPS // 2, origin=-(FPS // 4)),
        )
        peaks = peaks[(pelvis - np.maximum(*lows))[peaks] > 0.09]  # Above the half second before, and the one after.
        fall = gaussian_filter1d(pelvis, 1.2, order=2)[peaks] * FPS**2
        lift = (maximum_filter1d(self.ankles.min(1), 5) - self.support)[peaks]
        # A run has flight too, but stays low.
        clear = (self.speed[peaks] < _RUN_SPEED) | ((pelvis - self.support)[peaks] > 1.02)
        return peaks[(fall < -5) & (lift > 0.06) & clear]

    def _postures(self) -> Array:
        height = self.pose[..., 1] - (self.support - sk.ANKLE_HEIGHT)[:, None]
        pelvis, head = height[:, sk.PELVIS], height[:, sk.HEAD]
        upright = sk.unit(self.pose[:, sk.NECK] - self.pose[:, sk.PELVIS])[:, 1]  # The cosine of the torso's tilt.
        feet_ahead = (self.pose[:, sk.ANKLES, 2] - self.pose[:, :1, 2]).mean(1)
        hands_down = maximum_filter1d(height[:, WRISTS].max(1) < 0.28, 15)
        rules = {
            "inverted": (upright < -0.3) & (self.ankles.max(1) > self.pose[:, sk.PELVIS, 1]),
            "lying": (self.pose[:, sk.HEAD, 1] < 0.45) & (self.pose[:, sk.PELVIS, 1] < 0.32),
            "all fours": (upright < 0.55) & hands_down & (feet_ahead < -0.15),
            "sitting": (pelvis < 0.68) & (feet_ahead > 0.2) & (upright > 0.5) & (self.speed < _TRAVEL_SPEED),
            "kneeling": (height[:, KNEES].min(1) < 0.13) & (pelvis < 0.62),
            "crouching": pelvis < 0.66,
            "bent": (upright < 0.62) | (head < 1.15),
        }
        return np.select(list(rules.values()), list(rules), "standing")

    def _body(self) -> Array:
        leftward, forward = self.velocity.T
        sideways = abs(leftward) > 1.3 * abs(forward)
        direction = np.select([sideways & (leftward > 0), sideways, forward < 0], ["left", "right", "back"], "forward")
        # Side steps and slow walks stop between steps, so their speed is judged over a second.
        steady = np.linalg.norm(uniform_filter1d(self.velocity, FPS, axis=0), axis=1)
        travels = steady > np.where((direction == "forward") & (self.posture == "standing"), 1, 0.65) * _TRAVEL_SPEED
        pivots = (abs(self.turn_rate) > _TURN_RATE) & (self.speed < _PIVOT_RADIUS * abs(self.turn_rate))
        rules = [np.isin(self.posture, ("inverted", "lying")), pivots & (self.turn_rate > 0), pivots, travels]
        labels = np.select(rules, [self.posture, "pivot left", "pivot right", direction], self.posture)
        labels = _settled(labels, _SHORTEST)
        for apex in self.apexes:
            labels[max(apex - _JUMP_REACH, 0) : apex + _JUMP_REACH] = "jump"
        return _settled(labels, _SHORTEST - 1)

    def _arm(self, side: int) -> Array:
        arm = self.arms[:, side]
        outward, up, ahead = arm[:, 0] * (1 - 2 * side), arm[:, 1], arm[:, 2]
        reach = np.linalg.norm(arm, axis=1)
        thrust = maximum_filter1d(np.gradient(reach) * FPS > 1.3, 7) & (reach > 0.38) & (ahead > 0.2)
        to_head = np.linalg.norm(self.pose[:, WRISTS[side]] - self.pose[:, sk.HEAD], axis=1)
        raised = up > -0.17
        rules = {
            "": ~np.isin(self.posture, ("standing", "sitting", "kneeling", "crouching")),
            "strike": thrust & raised & (up < 0.22),
            "overhead": up > 0.28,
            "head": to_head < 0.27,
            "out": raised & (outward > 0.36),
            "ahead": raised & (ahead > 0.4),
            "raised": up > -0.08,
        }
        return np.select(list(rules.values()), list(rules), "")

    def _leg(self, side: int) -> Array:
        lift = self.ankles[:, side] - self.ankles[:, 1 - side]
        hip, ankle = (sk.L_HIP, sk.R_HIP)[side], sk.ANKLES[side]
        straight = np.linalg.norm(self.pose[:, ankle] - self.pose[:, hip], axis=1) > 0.74
        swift = np.linalg.norm(np.gradient(self.pose[:, ankle], axis=0), axis=1) * FPS > 2.5
        possible = np.isin(self.posture, ("standing", "bent")) & (self.speed < 1.3) & (self.body != "jump")
        labels = np.full(len(lift), "", dtype="U8")
        for start, end, lifted in spans(possible & (lift > 0.1)):
            part = slice(start, end)
            if lifted == "False":
                continue
            if end - start > 1.5 * FPS:
                labels[part] = "held"
            elif ((lift[part] > 0.3) & straight[part]).any() and swift[part].any():
                labels[part] = "kick"
            elif (self.pose[part, KNEES[side], 1] > self.pose[part, hip, 1] - 0.12).any():
                labels[part] = "knee"
        return labels


def _settled(labels: Array, shortest: int) -> Array:
    """Give each run of fewer than `shortest` frames the label before it."""
    labels = labels.astype("U12")
    runs = spans(labels)
    current = next((label for start, end, label in runs if end - start >= shortest), runs[0][2])
    for start, end, label in runs:
        current = label if end - start >= shortest else current
        labels[start:end] = current
    return labels
