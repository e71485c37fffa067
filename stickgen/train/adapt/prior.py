"""Prior preservation (DreamBooth, Ruiz et al. 2023), with the base's own prediction as the target.

The base generates motion for prompts that do not name the adapter. At every step the adapted network sees some of it
under noise, and must predict what the base predicts. So none of the base's training data is needed.
"""

from collections import defaultdict
from collections.abc import Sequence

import torch
from torch import Tensor

from stickgen.curate.clipset import Example
from stickgen.generate.sampler import DEFAULTS, sample
from stickgen.generate.timeline import lay_out
from stickgen.model.loss import LEVEL_POWER, Batch, draw_noise
from stickgen.model.network import Network
from stickgen.model.settings import Augmentation
from stickgen.model.standard import text_kinds
from stickgen.motion.skeleton import Array
from stickgen.train.adapt.settings import AdaptSettings
from stickgen.train.batches import Batches
from stickgen.train.trainer import Objective

_LENGTHS = (52, 80, 100, 124, 200)  # Frames, from the length buckets.
_CLIPS_AT_ONCE = 32
# Much noise on the text makes a few hundred prompts stand for the many that are near them.
_AUGMENT = Augmentation(stretch=1, crop=0, hold=0, text_noise=0.8, unprompted=0.15)
_LOSS_FLOOR = 0.005


def generated(network: Network, texts: Sequence[Array], seed: int, steps: int | None = None) -> list[Array]:
    """Return motion features for each embedded text, at a range of lengths."""
    batches = defaultdict(list)
    for index in range(len(texts)):
        batches[_LENGTHS[index % len(_LENGTHS)], index // (len(_LENGTHS) * _CLIPS_AT_ONCE)].append(index)
    clips: dict[int, Array] = {}
    for (frames, _), indices in batches.items():
        rows, seeds = [[texts[index]] for index in indices], [(seed, index) for index in indices]
        clips.update(zip(indices, sample(network, rows, lay_out([frames]), seeds, steps=steps), strict=True))
    return [clips[index] for index in range(len(texts))]


class PriorObjective(Objective):
    """The flow loss on the adapter's takes, plus the distance from the base's predictions on the base's own motion."""

    def __init__(self, network: Network, base: Network, prior: Sequence[Example], settings: AdaptSettings) -> None:
        super().__init__(network, settings.loss)
        self.base, self.prior_weight = base.requires_grad_(False), settings.prior_weight
        self._batches = Batches(prior, settings.prior_batch_size, settings.seed, range(2**33), augment=_AUGMENT)

    def forward(self, batch: Batch) -> Tensor:
        # Chosen by the batch's own seed, so that a resumed run sees the same ones.
        prior = self._batches[batch.seed + batch.rows[0]].on(batch.motion.device)
        noise, text_noise = draw_noise(prior)
        clean, level = self.base.standard_motion(prior.motion), prior.level**LEVEL_POWER
        noisy = torch.lerp(DEFAULTS[self.base.version].noise_scale * noise, clean, level[:, None, None])
        text = self.base.standard_text(prior.text)
        text = text + prior.text_noise[:, None, None] * text_noise[:, text_kinds(prior.text)]
        known = torch.where(prior.known, clean, torch.nan)
        adapted, original = (
            network(noisy, level, network.prompt(text, prior.present, prior.prompted), known, prior.bounded)
            for network in (self.network, self.base)
        )
        distance = ((adapted - original).square().mean((1, 2)) + _LOSS_FLOOR).sqrt() - _LOSS_FLOOR**0.5
        return super().forward(batch) + self.prior_weight * distance.mean()
