"""A puppet: one curve over time for each control, solved into joints with the ankles exactly where they are put.

Angles are degrees. Positive is forwards or to the figure's left. Pairs are indexed LEFT, RIGHT.
"""

from collections.abc import Iterable, Sequence
from typing import Literal, NamedTuple

import numpy as np

from stickgen.motion import skeleton as sk
from stickgen.motion.skeleton import Array

Pace = Literal["slow", "normal", "fast"]
LEFT, RIGHT = 0, 1
SIGN = (1, -1)
X, Y, Z = np.eye(3)
THIGH, SHIN, UPPER_ARM, FOREARM = (
    float(sk.BONE_LENGTHS[joint - 1]) for joint in (sk.L_KNEE, sk.L_ANKLE, sk.L_ELBOW, sk.L_WRIST)
)
LONGEST_LEG = THIGH + SHIN - 0.003  # A knee that locks straight snaps.
STANDING = sk.ANKLE_HEIGHT + LONGEST_LEG - 0.004


class Arm(NamedTuple):
    """The upper arm's swing from hanging; the elbow's bend, and how far that points outwards instead of forwards."""

    forward: float | Array
    out: float | Array
    twist: float | Array
    elbow: float | Array


def ease(share: Array) -> Array:
    """0 to 1, with no speed or acceleration at either end."""
    share = np.clip(share, 0, 1)
    return share**3 * (10 + share * (6 * share - 15))


def blur(curve: Array) -> Array:
    """Smooth over five frames. Where a curve is level for that long, it stays so."""
    return np.convolve(_padded(curve), np.array([1, 4, 6, 4, 1]) / 16, "valid")


def _padded(curve: Array) -> Array:
    return np.concatenate([curve[[0, 0]], curve, curve[[-1, -1]]])


def _frame(yaw: Array, pitch: Array, roll: Array) -> Array:
    """[T, 3, 3]: left, up and forward as rows, so that `offset @ frame` is in the world."""
    angles = np.radians([yaw, pitch, roll])
    (cy, cp, cr), (sy, sp, sr) = np.cos(angles), np.sin(angles)
    left, up, forward = np.array([[cy, 0 * cy, -sy], [sy * sp, cp, cy * sp], [sy * cp, -sp, cy * cp]])
    return np.array([cr * left - sr * up, sr * left + cr * up, forward]).transpose(2, 0, 1)


def _arm_bones(arm: Array) -> Array:
    """[T, 2, 3]: a left upper arm and forearm in the chest's frame."""
    forward, out, twist, elbow = np.radians(arm.T)
    hanging = np.zeros((len(arm), 2, 3))
    hanging[:, 0, 1] = -UPPER_ARM
    hanging[:, 1] = FOREARM * np.array([np.sin(elbow) * np.sin(twist), -np.cos(elbow), np.sin(elbow) * np.cos(twist)]).T
    axis = sk.unit(np.array([-forward, 0 * out, out]).T)[:, None]
    angle = np.hypot(forward, out)[:, None, None]
    along = axis * (axis * hanging).sum(axis=-1, keepdims=True)
    return along + (hanging - along) * np.cos(angle) + np.cross(axis, hanging) * np.sin(angle)


class Body:
    """Starts as one person standing at ease. An action adds to the curves, leading with the left side."""

    def __init__(self, frames: int, pace: Pace, rng: np.random.Generator) -> None:
        self.pace, self.rng = pace, rng
        self.time = np.arange(frames) / sk.FPS
        self.seconds = frames / sk.FPS
        self.size = rng.uniform(0.85, 1.15)
        self.stance = rng.uniform(0.1, 0.14)
        self.footprints = np.array([[self.stance, sk.ANKLE_HEIGHT, 0], [-self.stance, sk.ANKLE_HEIGHT, 0]])
        self.ankles = np.repeat(self.footprints[:, None], frames, axis=1)
        self.knees_out = np.full(frames, rng.uniform(4, 10))
        self.pelvis = np.array([self._drift(0.012), np.full(frames, STANDING), self._drift(0.008)]).T
        self.facing = np.zeros(frames)
        self.hip_turn, self.hip_tilt = self._drift(2), self._drift(1)
        self.lean = rng.uniform(-1, 3) + self._drift(1)
        self.twist, self.side_bend = self._drift(3), self._drift(1.2)
        self.nod, self.head_tilt = rng.uniform(0, 7) + self._drift(3), self._drift(2.5)
        at_ease = np.array([rng.uniform(-4, 3), rng.uniform(6, 12), -10, rng.uniform(10, 24)])
        self.arms = at_ease + np.array([[self._drift(by) for by in (2, 1, 3, 3)] for _ in SIGN]).transpose(0, 2, 1)

    def _drift(self, amount: float) -> Array:
        return amount * np.sin(self.rng.uniform(0.8, 1.8) * self.time + self.rng.uniform(0, 2 * np.pi))

    def paced(self, slow: float, normal: float, fast: float) -> float:
        """The value for this take's pace. It varies little, so that the paces never overlap."""
        return {"slow": slow, "normal": normal, "fast": fast}[self.pace] * self.rng.uniform(0.97, 1.03)

    def vary(self, value: float, by: float) -> float:
        return value + self.rng.uniform(-by, by)

    def beats(self, first: float, period: float, needs: float) -> Array:
        """When each repeat starts. There is always one, and no later one without `needs` seconds left."""
        return np.arange(first, max(self.seconds - needs, first + 1e-3), period)

    def ramp(self, start: float, seconds: float) -> Array:
        return ease((self.time - start) / seconds)

    def pulses(self, starts: Iterable[float], rise: float, hold: float, fall: float) -> Array:
        """0 to 1 and back, from each start."""
        since = self.time - np.array(list(starts))[:, None]
        return (ease(since / rise) - ease((since - rise - hold) / fall)).sum(axis=0)

    def swing(self, start: float, period: float) -> Array:
        return np.sin(2 * np.pi * (self.time - start) / period)

    def shift(self, weight: Array, left: float = 0, up: float = 0, forward: float = 0) -> None:
        self.pelvis += weight[:, None] * (left, up, forward)

    def pose(self, sides: Sequence[int], weight: Array, arm: Arm, fold: float = 0) -> None:
        """Blend arms towards a pose. The elbow bends `fold` degrees more on the way, as a real one does."""
        target = np.stack(np.broadcast_arrays(*arm), axis=-1)
        for side in sides:
            self.arms[side] += weight[:, None] * (target - self.arms[side])
            self.arms[side, :, 3] += fold * np.sin(np.pi * weight) ** 2

    def step(self, side: int, start: float, seconds: float, to: Array, lift: float, early: float = 0) -> None:
        """Carry a foot to a new spot on the floor. With `early` it is highest soon after it leaves, as in a stride."""
        share = np.clip((self.time - start) / seconds, 0, 1)
        travel = (to - self.footprints[side]) * (1, 0, 1)
        self.ankles[side] += (0.5 - 0.5 * np.cos(np.pi * share))[:, None] * travel
        self.ankles[side, :, 1] += lift * np.sin(np.pi * (share + early * share * (1 - share))) ** 2
        self.footprints[side] += travel

    def solve(self) -> Array:
        clip = np.empty((len(self.time), len(sk.JOINTS), 3))
        hips = _frame(self.facing + self.hip_turn, 0 * self.lean, self.hip_tilt)
        to_hips = np.array([(sk.REST[hip] - sk.REST[sk.PELVIS]) @ hips for hip in (sk.L_HIP, sk.R_HIP)])
        clip[:, sk.PELVIS] = self.pelvis - self._sink(self.pelvis + to_hips)[:, None] * Y
        waist = _frame(self.facing + 0.4 * self.twist, 0.8 * self.lean, 0.6 * self.side_bend)
        chest = _frame(self.facing + self.twist, 1.15 * self.lean, 1.3 * self.side_bend)
        head = _frame(self.facing + 0.5 * self.twist, self.lean + self.nod, self.side_bend + self.head_tilt)
        frames = {sk.CHEST: waist, sk.NECK: chest, sk.HEAD: head, sk.L_SHOULDER: chest, sk.R_SHOULDER: chest}
        for joint, frame in frames.items():
            clip[:, joint] = clip[:, sk.PARENTS[joint]] + (sk.REST[joint] - sk.REST[sk.PARENTS[joint]]) @ frame
        for side, (shoulder, hip) in enumerate([(sk.L_SHOULDER, sk.L_HIP), (sk.R_SHOULDER, sk.R_HIP)]):
            arm = (_arm_bones(self.arms[side]) * (SIGN[side], 1, 1)) @ chest
            clip[:, shoulder + 1 : shoulder + 3] = clip[:, shoulder, None] + arm.cumsum(axis=1)
            root = clip[:, hip] = clip[:, sk.PELVIS] + to_hips[side]
            hinge = sk.turned(hips[:, 0], np.radians(SIGN[side] * self.knees_out))
            bend = np.cross(self.ankles[side] - root, hinge)
            clip[:, hip + 1], clip[:, hip + 2] = sk.reach(root, self.ankles[side], bend, THIGH, SHIN)
        return clip

    def _sink(self, hips: Array) -> Array:
        """How far the pelvis must drop for both feet to be in reach. This is what makes a walk bob."""
        legs = hips - self.ankles
        height = np.sqrt(np.maximum(LONGEST_LEG**2 - legs[..., 0] ** 2 - legs[..., 2] ** 2, 0))
        needed = _padded(np.maximum((legs[..., 1] - height).max(axis=0), 0))
        # Widened as far as the blur reaches, so that smoothing never leaves a foot short.
        return blur(np.max([needed[lag : lag + len(self.time)] for lag in range(5)], axis=0))
