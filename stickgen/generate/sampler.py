"""From noise to motion features: Euler steps with classifier-free guidance."""

from collections.abc import Sequence

import numpy as np
import torch
from torch import Tensor

from stickgen.generate.timeline import OVERLAP, Window
from stickgen.model.loss import LEVEL_POWER
from stickgen.model.network import Network, Prompt
from stickgen.model.texts import stack_texts
from stickgen.motion.features import FEATURES
from stickgen.motion.skeleton import Array

STEPS, GUIDANCE = 12, 2.0
# The action is chosen early. Guiding the later steps too only makes takes alike and rough, and doubles their cost.
_GUIDED_SHARE = 0.3
_NOISE_SCALE = 1.15  # The network leans to the typical take. From wider noise, takes vary as much as real ones.


@torch.inference_mode()
def sample(
    network: Network,
    texts: Sequence[Sequence[Array]],
    windows: Sequence[Window],
    seeds: Sequence[Sequence[int]],
    guidance: float = GUIDANCE,
    steps: int = STEPS,
    known: Array | None = None,
) -> Array:
    """Features [B, T, F]. Clip b draws its noise from `seeds[b]`, and a window's prompt is `texts[b][window.prompt]`.

    `known` is [frames, F]; wherever it is not NaN, the motion is held to it.
    """
    device = network.feature_mean.device
    frames = max(window.start + window.frames for window in windows)
    noise = [np.random.default_rng(seed).standard_normal((frames, FEATURES), dtype=np.float32) for seed in seeds]
    motion = _NOISE_SCALE * torch.from_numpy(np.stack(noise)).to(device)
    prompts = [_read_prompts(network, column) for column in zip(*texts, strict=True)]
    held = torch.full((frames, FEATURES), torch.nan, device=device)
    if known is not None:
        held[: len(known)] = network.standard_motion(torch.from_numpy(known).to(device))
    levels = np.linspace(0, 1, steps + 1) ** LEVEL_POWER
    for step in range(steps):
        strength = guidance if step < _GUIDED_SHARE * steps else 1
        total, weight = torch.zeros_like(motion), torch.zeros(frames, 1, device=device)
        for window in windows:
            span = slice(window.start, window.start + window.frames)
            fade = _fade(window.frames, device)
            total[:, span] += fade * _guided(network, motion[:, span], levels[step], prompts[window.prompt], strength)
            weight[span] += fade
        clean = torch.where(held.isnan(), total / weight, held)
        motion = motion.lerp(clean, float((levels[step + 1] - levels[step]) / (1 - levels[step])))
    return network.plain_motion(motion).cpu().numpy()


def _read_prompts(network: Network, texts: Sequence[Array]) -> Prompt:
    """The texts' prompts, then as many blank ones."""
    text, present = (part.to(network.feature_mean.device) for part in stack_texts([*texts, *texts]))
    prompted = torch.arange(len(text), device=text.device) < len(texts)
    prompts: Prompt = network.prompt(network.standard_text(text), present, prompted)
    return prompts


def _guided(network: Network, noisy: Tensor, level: float, prompt: Prompt, strength: float) -> Tensor:
    noisy = noisy if strength == 1 else noisy.repeat(2, 1, 1)
    prompt = Prompt(*(part[: len(noisy)] for part in prompt))
    clean: Tensor = network(noisy, torch.full((len(noisy),), level, device=noisy.device), prompt)
    return clean if strength == 1 else clean[len(clean) // 2 :].lerp(clean[: len(clean) // 2], strength)


def _fade(frames: int, device: torch.device) -> Tensor:
    position = torch.arange(frames, device=device) + 0.5
    inside = (torch.minimum(position, frames - position) / OVERLAP).clamp(max=1)
    return torch.sin(inside * torch.pi / 2).square()[:, None]
