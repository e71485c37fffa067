"""Batches as a pure function of the seed and the step, so that resuming needs only the step's number.

Each step draws one of the length buckets, then clips that fit it once stretched, cropped a little or held still.
No batch has padding, few shapes occur, and a caption stays true of its clip.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import torch
from torch.utils.data import Dataset

from stickgen.curate.clipset import Example
from stickgen.data.windows import LENGTH_BUCKETS
from stickgen.model.loss import Batch
from stickgen.model.settings import Augmentation
from stickgen.model.standard import stack_texts
from stickgen.motion.features import FEATURES, POSE, RATES
from stickgen.motion.skeleton import JOINTS, Array

DRAWS = 9  # Random numbers for each clip of a batch. The first is its noise level.
DEFAULT = Augmentation()
NONE = Augmentation(stretch=1, crop=0, hold=0, text_noise=0, unprompted=0, known=0, unbounded=0)
_LONGEST_HOLD = 2.5  # Times the clip's own length.
_LONGEST_WAIT = 15  # Frames of a hold that may come before the action, so that takes differ in timing.
_GOLDEN_RATIO = (5**0.5 - 1) / 2  # Its multiples spread evenly, so any run of steps meets each bucket in proportion.


class Plan(NamedTuple):
    """One step's whole batch."""

    examples: Array
    frames: int
    draws: Array  # [B, DRAWS], even over 0 to 1.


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
        augment: Augmentation = DEFAULT,
    ) -> None:
        self.examples, self.batch_size, self.seed, self.steps = examples, batch_size, seed, steps
        self.passes, self.rank, self.world, self.augment = passes, rank, world, augment
        weights = np.array([one.weight * (augment.move_weight if one.move else 1) for one in examples])
        self._cumulative = np.cumsum(weights * _bucket_shares(examples, augment).T, axis=1)  # [buckets, examples]
        self._buckets = np.cumsum(self._cumulative[:, -1])

    def __len__(self) -> int:
        return len(self.steps) * self.passes

    def __getitem__(self, index: int) -> Batch:
        step, size = self.steps[index // self.passes], self.batch_size // (self.passes * self.world)
        first = (self.rank * self.passes + index % self.passes) * size
        plan = self.plan(step)
        examples = [self.examples[chosen] for chosen in plan.examples[first : first + size]]
        seed = int(np.random.SeedSequence([self.seed, step]).generate_state(1)[0])
        rows = (first, self.batch_size)
        return make_batch(examples, plan.frames, plan.draws[first : first + size], self.augment, seed, rows)

    def plan(self, step: int) -> Plan:
        rng = np.random.default_rng([self.seed, step])
        mark = (self.seed + step + 1) * _GOLDEN_RATIO % 1
        bucket = np.searchsorted(self._buckets, mark * self._buckets[-1], side="right")
        # One clip from each equal part of the bucket's weight, and one noise level from each part of 0 to 1.
        clips, levels = (rng.permutation(self.batch_size) + rng.random(self.batch_size) for _ in range(2))
        edges = self._cumulative[bucket]
        draws = rng.random((self.batch_size, DRAWS))
        draws[:, 0] = levels / self.batch_size
        chosen = np.searchsorted(edges, clips / self.batch_size * edges[-1], side="right")
        return Plan(chosen, int(LENGTH_BUCKETS[bucket]), draws)


def make_batch(
    examples: Sequence[Example], frames: int, draws: Array, augment: Augmentation, seed: int, rows: tuple[int, int]
) -> Batch:
    level, speed, offset, caption, noise, blank, masked, mask_seed, unbounded = draws.T
    known = np.zeros((len(examples), frames, FEATURES), dtype=bool)
    for row in np.flatnonzero(masked < augment.known):
        _reveal(known[row], np.random.default_rng(int(mask_seed[row] * 2**32)))
    return Batch(
        torch.from_numpy(_fitted(examples, frames, augment, speed, offset)),
        *stack_texts([example.text(int(draw * 2**20)) for example, draw in zip(examples, caption, strict=True)]),
        torch.tensor(level, dtype=torch.float32),
        torch.tensor(noise * augment.text_noise, dtype=torch.float32),
        torch.from_numpy(blank >= augment.unprompted),
        torch.from_numpy(known),
        torch.from_numpy(unbounded >= augment.unbounded),
        seed,
        rows,
        torch.tensor(moves) if any(moves := [bool(example.move) for example in examples]) else None,
    )


def nearest_buckets(examples: Sequence[Example]) -> Array:
    """For each example, the index of the length bucket that it needs the least stretching to fit."""
    lengths = np.array([example.length for example in examples])
    return abs(np.log(lengths[:, None] / LENGTH_BUCKETS)).argmin(1)


def _bucket_shares(examples: Sequence[Example], augment: Augmentation) -> Array:
    """[examples, buckets]: how each clip's draws are shared among the lengths that it can be fitted to."""
    ratio = np.array([example.length for example in examples])[:, None] / LENGTH_BUCKETS
    fits = (ratio * augment.stretch >= 1) & (ratio * (1 - augment.crop) <= augment.stretch)
    free = np.array([not example.move for example in examples])[:, None]  # A move's variation has its timing set.
    fits &= free
    fits[np.arange(len(examples)), nearest_buckets(examples)] = True
    ends_still = np.array([example.ends_still for example in examples])
    held = ~fits & (ratio < 1) & (ratio * _LONGEST_HOLD >= 1) & ends_still[:, None] & free
    shares = (1 - augment.hold) * fits / fits.sum(1, keepdims=True)
    shares += augment.hold * held / np.maximum(held.sum(1, keepdims=True), 1)
    return shares / shares.sum(1, keepdims=True)


def _reveal(known: Array, rng: np.random.Generator) -> None:
    """Mark a random part of one clip [T, F] as known: its path, key poses, single joints, or its ends."""
    frames, kind = len(known), rng.random()
    keys = rng.integers(frames, size=rng.integers(1, 5))
    if kind < 0.35 or rng.random() < 0.5:
        known[:, RATES] = True
    if 0.35 <= kind < 0.6:
        known[keys, POSE] = True
        known[[end for end in (0, -1) if rng.random() < 0.3], POSE] = True
    elif 0.6 <= kind < 0.8:
        for frame in keys:
            joints = rng.random(len(JOINTS)) < 0.12
            joints[rng.choice([6, 9, 12, 15])] = True  # Hands and feet are what people place.
            known[frame, POSE] |= joints.repeat(3)
    elif kind >= 0.8:
        first, last = rng.integers(2, min(24, frames // 3), size=2) * rng.permutation(np.array([1, rng.integers(2)]))
        known[:first, : POSE.stop] = known[frames - last :, : POSE.stop] = True


def _fitted(examples: Sequence[Example], frames: int, augment: Augmentation, speeds: Array, offsets: Array) -> Array:
    """[B, frames, F]: each clip at a random speed, cropped if too long and held still if too short."""
    last = np.array([example.length - 1 for example in examples])
    whole = last / (frames - 1)  # The speed at which the clip fills the frames exactly.
    speed = np.maximum(augment.stretch ** (2 * speeds - 1), whole * (1 - augment.crop))
    speed = np.where([example.ends_still for example in examples], speed, np.minimum(speed, whole))
    speed = np.where([bool(example.move) for example in examples], whole, speed)
    excess = last - speed * (frames - 1)
    wait = np.clip(-excess, 0, _LONGEST_WAIT) * [example.starts_still for example in examples]
    wanted = (offsets * (np.maximum(excess, 0) - wait))[:, None] + speed[:, None] * np.arange(frames)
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
