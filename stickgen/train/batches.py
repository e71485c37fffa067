"""Batches as a pure function of the seed and the step, so that resuming needs only the step's number.

Clips are drawn by weight and grouped by length. Each is then stretched a little, cropped or held to
the group's length, so no batch has padding, and only the few lengths in LADDER ever occur.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import torch
from torch.utils.data import Dataset

from stickgen.curate.clipset import Example
from stickgen.model.loss import Batch
from stickgen.model.texts import stack_texts
from stickgen.motion.features import FEATURES, RATES
from stickgen.motion.skeleton import Array

LADDER = np.array([24, 32, 40, 52, 64, 80, 100, 124, 156, 200, 252])
_POOL_STEPS = 32  # Steps whose clips are drawn and sorted together.
_LATE_START_SHARE = 0.2  # Most crops keep the start, or "sits down" would begin already seated.
_LONGEST_WAIT = 15  # Frames of a hold that may come before the action, so that takes differ in timing.


class Augmentation(NamedTuple):
    stretch: float  # The most that playback is sped up or slowed.
    held: float  # This share and the next keep length from giving the action away: a long "raise" would wave.
    cropped: float
    reworded: float
    text_noise: float  # The most added to standardised text features, so that near meanings give one motion.
    unprompted: float


BROAD = Augmentation(stretch=1.12, held=0.35, cropped=0.3, reworded=0.75, text_noise=1.2, unprompted=0.1)
NONE = Augmentation(stretch=1, held=0, cropped=0, reworded=0, text_noise=0, unprompted=0)


class Plan(NamedTuple):
    """One step's whole batch."""

    examples: Array
    frames: int
    draws: Array  # [B, 8], even over 0 to 1.


class Batches(Dataset[Batch]):
    """Item i is pass `i % passes` of step `steps[i // passes]`, for one of `world` devices."""

    def __init__(
        self,
        examples: Sequence[Example],
        batch_size: int,
        seed: int,
        steps: range,
        *,
        passes: int = 1,
        rank: int = 0,
        world: int = 1,
        augment: Augmentation = BROAD,
    ) -> None:
        self.examples, self.batch_size, self.seed, self.steps = examples, batch_size, seed, steps
        self.passes, self.rank, self.world, self.augment = passes, rank, world, augment
        self._pool_steps = len(steps) if augment is NONE else _POOL_STEPS
        self._weights = np.array([example.weight for example in examples])
        self._lengths = np.array([example.length for example in examples])
        self._ends_still = np.array([example.ends_still for example in examples])
        self._pool: tuple[int, list[Plan]] = (-1, [])

    def __len__(self) -> int:
        return len(self.steps) * self.passes

    def __getitem__(self, index: int) -> Batch:
        step, size = self.steps[index // self.passes], self.batch_size // (self.passes * self.world)
        first = (self.rank * self.passes + index % self.passes) * size
        plan = self.plan(step)
        examples = [self.examples[chosen] for chosen in plan.examples[first : first + size]]
        level, speed, offset, caption, wording, reworded, noise, blank = plan.draws[first : first + size].T
        wordings = (wording * 2**20).astype(int) * (reworded < self.augment.reworded)
        texts = [e.text(int(c * 2**20), w) for e, c, w in zip(examples, caption, wordings, strict=True)]
        return Batch(
            torch.from_numpy(_fitted(examples, plan.frames, self.augment.stretch ** (2 * speed - 1), offset)),
            *stack_texts(texts),
            torch.tensor(level, dtype=torch.float32),
            torch.tensor(noise * self.augment.text_noise, dtype=torch.float32),
            torch.from_numpy(blank >= self.augment.unprompted),
            int(np.random.SeedSequence([self.seed, step]).generate_state(1)[0]),
            (first, self.batch_size),
        )

    def plan(self, step: int) -> Plan:
        pool, position = divmod(step, self._pool_steps)
        if self._pool[0] != pool:
            self._pool = pool, self._plan_pool(np.random.default_rng([self.seed, pool]))
        return self._pool[1][position]

    def _plan_pool(self, rng: np.random.Generator) -> list[Plan]:
        count = self._pool_steps * self.batch_size
        # Evenly spaced marks over the shuffled weights draw each clip as near its share as whole numbers allow.
        shuffled = rng.permutation(len(self.examples))
        edges = np.cumsum(self._weights[shuffled])
        drawn = rng.permutation(shuffled[np.searchsorted(edges, (np.arange(count) + rng.random()) / count * edges[-1])])
        choice, wanted = rng.random(count), self._lengths[drawn].astype(float)
        wanted *= np.where((choice < self.augment.held) & self._ends_still[drawn], rng.uniform(1, 3, count), 1)
        wanted *= np.where(choice > 1 - self.augment.cropped, rng.uniform(0.5, 1, count), 1)
        plans = []
        for group in rng.permutation(np.argsort(wanted, kind="stable").reshape(self._pool_steps, -1)):
            rung = np.searchsorted(LADDER, wanted[group].min() * self.augment.stretch, side="right") - 1
            draws = rng.random((self.batch_size, 8))
            draws[:, 0] = (rng.permutation(self.batch_size) + draws[:, 0]) / self.batch_size  # Even noise levels.
            plans.append(Plan(drawn[group], int(LADDER[max(rung, 0)]), draws))
        return plans


def _fitted(examples: Sequence[Example], frames: int, speed: Array, offset_draws: Array) -> Array:
    """[B, frames, F]: each clip at its speed, cropped if too long and held still if too short."""
    last = np.array([example.length - 1 for example in examples])
    ends_moving = np.array([not example.ends_still for example in examples])
    speed = np.where(ends_moving, np.minimum(speed, last / (frames - 1)), speed)
    excess = last - speed * (frames - 1)
    wait = offset_draws * np.clip(-excess, 0, _LONGEST_WAIT) * [example.starts_still for example in examples]
    start = np.maximum(1 - offset_draws / _LATE_START_SHARE, 0) * np.maximum(excess, 0) - wait
    wanted = start[:, None] + speed[:, None] * np.arange(frames)
    times = np.clip(wanted, 0, last[:, None])
    before = np.minimum(times.astype(int), last[:, None] - 1)
    motion, after = np.empty((2, len(examples), frames, FEATURES), dtype=np.float32)
    for row, example in enumerate(examples):
        features = example.features()
        motion[row], after[row] = features[before[row]], features[before[row] + 1]
    after -= motion
    after *= (times - before).astype(np.float32)[..., None]
    motion += after
    motion[..., RATES] *= (speed[:, None] * np.isclose(wanted, times))[..., None]
    return motion
