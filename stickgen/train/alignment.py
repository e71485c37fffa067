"""Align a new network's prompt reader with motion, before pretraining.

The flow loss says little about a prompt at each step: it takes thousands of steps to learn that "left" matters. Here
the reader alone learns to predict statistics of each clip, and to pick its clip out of the batch (InfoNCE, van den
Oord et al. 2018). A clip costs about a twentieth of what it does in pretraining.
"""

from collections.abc import Sequence
from dataclasses import replace

import torch
from torch import Tensor, nn
from torch.nn import functional

from stickgen.curate.clipset import Example
from stickgen.model.network import Network
from stickgen.motion.features import FEATURES
from stickgen.train.batches import Batches
from stickgen.train.muon import Muon, parameter_groups
from stickgen.train.settings import Schedule

_STATISTICS = 5 * FEATURES
_BATCH_SIZE, _LR, _MOST_STEPS = 64, 5e-3, 2000
_TEMPERATURE, _REGRESSION_WEIGHT = 0.1, 3.0
_LEAST_SCALE = 0.15


def clip_statistics(motion: Tensor) -> Tensor:
    """[B, T, F] to [B, 5F]: each value's mean, its reach above and below that, its trend and its speed."""
    mean, time = motion.mean(1), torch.linspace(-1, 1, motion.shape[1], device=motion.device)[:, None]
    speed = motion.diff(dim=1).abs().mean(1)
    return torch.cat(
        [mean, motion.amax(1) - mean, motion.amin(1) - mean, 3 * (motion * time).mean(1), 8 * speed], 1
    ).asinh()


class _Heads(nn.Module):
    """Used for alignment only, and then discarded."""

    def __init__(self, width: int) -> None:
        super().__init__()
        self.head = nn.Linear(width, _STATISTICS)
        self.text = nn.Linear(width, 64)
        self.motion = nn.Sequential(nn.Linear(_STATISTICS, 128), nn.GELU(), nn.Linear(128, 64))

    def forward(self, summary: Tensor, statistics: Tensor) -> Tensor:
        scores = functional.normalize(self.text(summary)) @ functional.normalize(self.motion(statistics)).T
        own = torch.arange(len(scores), device=scores.device)
        contrast = sum(functional.cross_entropy(way / _TEMPERATURE, own) for way in (scores, scores.T)) / 2
        return contrast + _REGRESSION_WEIGHT * functional.mse_loss(self.head(summary), statistics)


def align_prompts(
    network: Network, examples: Sequence[Example], schedule: Schedule, pretraining_steps: int, device: torch.device
) -> None:
    """Train `network.prompt` for `schedule.align` steps for each step of pretraining. The network ends on the CPU."""
    steps = min(round(schedule.align * pretraining_steps), _MOST_STEPS)
    if not steps:
        return
    batches = Batches(
        examples, _BATCH_SIZE, schedule.seed + 1, range(steps), augment=replace(schedule.augment, known=0)
    )
    sample = torch.cat([clip_statistics(network.standard_motion(batches[i].motion)) for i in range(min(steps, 20))])
    mean, scale = sample.mean(0).to(device), sample.std(0).clamp(min=_LEAST_SCALE).to(device)
    heads = _Heads(network.shape.width).to(device)
    optimizer = Muon(parameter_groups(network.to(device).prompt) + parameter_groups(heads), _LR)
    for step in range(steps):
        for group in optimizer.param_groups:
            group["lr"] = _LR * min(1, (step + 1) / 20, (1 - step / steps) / 0.6)
        batch = batches[step].on(device)
        prompt = network.prompt(network.standard_text(batch.text), batch.present, batch.present[:, 0])
        heads(prompt.summary, (clip_statistics(network.standard_motion(batch.motion)) - mean) / scale).backward()
        optimizer.step()
        optimizer.zero_grad()
    network.cpu()
