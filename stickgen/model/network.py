"""The Stick-Gen network: noisy motion and a prompt in, the clean motion out.

- Pre-norm RMSNorm, rotary attention and SwiGLU, modulated by one projection that all blocks share.
- Four frames a token. Each token predicts eight, which overlap, so that no seam shows between tokens.
- A prompt is condensed into a fixed number of slots that join every block's keys and values. The
  blocks therefore need no mask, which is what flash attention and torch.compile want.

B batch, T frames, N tokens, F features, W width, S slots, L text tokens, D text width.
"""

import math

import torch
from torch import Tensor, nn
from torch.nn import functional
from torch.utils.checkpoint import checkpoint

from stickgen.model.settings import FRAMES_PER_TOKEN, Shape
from stickgen.model.standard import Standardised
from stickgen.motion.features import FEATURES

_WAVES = 16


def _waves(values: Tensor, slowest: float, fastest: float) -> Tensor:
    rates = torch.linspace(math.log(slowest), math.log(fastest), _WAVES, device=values.device).exp()
    angles = values[..., None] * rates
    return torch.cat([angles.sin(), angles.cos()], -1)


def _norm(x: Tensor) -> Tensor:
    return functional.rms_norm(x, x.shape[-1:], eps=1e-6)


def _heads(x: Tensor, parts: int, heads: int) -> tuple[Tensor, ...]:
    """[B, N, parts x W] to `parts` tensors of [B, heads, N, W / heads]."""
    return tuple(part.transpose(1, 2) for part in x.unflatten(-1, (parts, heads, -1)).unbind(2))


def _rotated(x: Tensor, cos: Tensor, sin: Tensor) -> Tensor:
    return torch.addcmul(x * cos.to(x.dtype), x.roll(x.shape[-1] // 2, -1), sin.to(x.dtype))


class Block(nn.Module):
    def __init__(self, shape: Shape) -> None:
        super().__init__()
        self.heads = shape.heads
        self.offsets = nn.Parameter(torch.zeros(6, shape.width))
        self.qkv = nn.Linear(shape.width, 3 * shape.width, bias=False)
        self.text_kv = nn.Linear(shape.width, 2 * shape.width, bias=False)
        self.out = nn.Linear(shape.width, shape.width, bias=False)
        self.gate = nn.Linear(shape.width, shape.hidden, bias=False)
        self.up = nn.Linear(shape.width, shape.hidden, bias=False)
        self.down = nn.Linear(shape.hidden, shape.width, bias=False)

    def forward(self, x: Tensor, slots: Tensor, modulation: Tensor, cos: Tensor, sin: Tensor) -> Tensor:
        shift, scale, gain, mlp_shift, mlp_scale, mlp_gain = (modulation + self.offsets).split(1, dim=1)
        query, key, value = _heads(self.qkv(torch.addcmul(shift, _norm(x), 1 + scale)), 3, self.heads)
        text_key, text_value = _heads(self.text_kv(slots), 2, self.heads)
        attended = functional.scaled_dot_product_attention(
            _rotated(query, cos, sin),
            torch.cat([_rotated(key, cos, sin), text_key], 2),
            torch.cat([value, text_value], 2),
        )
        x = torch.addcmul(x, 1 + gain, self.out(attended.transpose(1, 2).flatten(2)))
        inner = torch.addcmul(mlp_shift, _norm(x), 1 + mlp_scale)
        return torch.addcmul(x, 1 + mlp_gain, self.down(functional.silu(self.gate(inner)) * self.up(inner)))


class PromptReader(nn.Module):
    """Learned queries attend over a prompt's tokens."""

    def __init__(self, shape: Shape, text_width: int) -> None:
        super().__init__()
        self.heads = shape.heads
        self.queries = nn.Parameter(torch.randn(shape.text_slots, shape.width))
        self.blank = nn.Parameter(0.02 * torch.randn(1 + shape.text_slots, shape.width))
        self.pooled = nn.Linear(text_width, shape.width)
        self.tokens = nn.Linear(text_width, shape.width)
        self.kv = nn.Linear(shape.width, 2 * shape.width)
        self.summary = nn.Linear(shape.width, shape.width)

    def forward(self, text: Tensor, present: Tensor, prompted: Tensor) -> Tensor:
        """[B, 1 + L, D], its mask and [B] to [B, 1 + S, W]: a summary, then the slots. Unprompted rows are blank."""
        key, value = _heads(self.kv(functional.silu(self.tokens(text[:, 1:]))), 2, self.heads)
        (query,) = _heads(self.queries.expand(len(text), -1, -1), 1, self.heads)
        slots = functional.scaled_dot_product_attention(query.to(key.dtype), key, value, present[:, None, None, 1:])
        slots = _norm(slots.transpose(1, 2).flatten(2).float())
        summary = self.pooled(text[:, 0]) + self.summary(slots.mean(1))
        return torch.where(prompted[:, None, None], torch.cat([summary[:, None].float(), slots], 1), self.blank)


class Network(Standardised):
    def __init__(self, shape: Shape, text_width: int) -> None:
        super().__init__(text_width)
        self.shape = shape
        self.recompute_activations = False
        self.prompt = PromptReader(shape, text_width)
        self.level = nn.Linear(2 * _WAVES, shape.width)
        self.condition = nn.Linear(shape.width, shape.width)
        self.modulation = nn.Linear(shape.width, 8 * shape.width)
        self.patch = nn.Linear(FRAMES_PER_TOKEN * FEATURES, shape.width)
        self.place = nn.Linear(4 * _WAVES, shape.width, bias=False)
        self.blocks = nn.ModuleList(Block(shape) for _ in range(shape.layers))
        self.head = nn.Linear(shape.width, 2 * FRAMES_PER_TOKEN * FEATURES)
        for layer in (self.modulation, self.head):
            nn.init.normal_(layer.weight, std=0.002)
            nn.init.zeros_(layer.bias)

    def forward(self, noisy: Tensor, level: Tensor, prompt: Tensor) -> Tensor:
        """[B, T, F] at signal `level` [B] (0 is pure noise), and `self.prompt`'s output, to clean [B, T, F]."""
        x = self.patch(noisy.reshape(len(noisy), -1, FRAMES_PER_TOKEN * FEATURES)).float()
        position = torch.arange(x.shape[1], device=x.device, dtype=torch.float32)
        # Rotary attention knows distances only; an action also needs to know when the clip starts and ends.
        x = x + self.place(torch.cat([_waves(position, 0.02, 1), _waves(position / x.shape[1], 0.5, 8)], -1))
        condition = self.condition(functional.silu(self.level(_waves(level, 1, 100)) + prompt[:, 0]))
        modulation = self.modulation(functional.silu(condition)).float().unflatten(-1, (8, -1))
        inputs = (prompt[:, 1:].contiguous(), modulation[:, :6].contiguous(), *self._rotations(position))
        for block in self.blocks:
            x = checkpoint(block, x, *inputs, use_reentrant=False) if self.recompute_activations else block(x, *inputs)
        # In half precision the output's rounding alone would be visible as jerk.
        with torch.autocast(x.device.type, enabled=False):
            return _overlapped(self.head(torch.addcmul(modulation[:, 6:7], _norm(x), 1 + modulation[:, 7:])))

    def _rotations(self, position: Tensor) -> tuple[Tensor, Tensor]:
        """Half of each head turns with position; the other half stays put, for attending to the prompt."""
        turning = self.shape.width // self.shape.heads // 4
        rates = 1.5 * 0.015 ** (torch.arange(turning, device=position.device) / turning)
        angles = position[:, None] * functional.pad(rates, (0, turning))
        return angles.cos().repeat(1, 2), torch.cat([-angles.sin(), angles.sin()], -1)


def _overlapped(patches: Tensor) -> Tensor:
    """[B, N, 8 x F] to [B, 4N, F], fading each token's frames into its neighbours'."""
    early, late = patches.unflatten(-1, (2, FRAMES_PER_TOKEN, FEATURES)).unbind(2)
    fade = torch.sin((torch.arange(FRAMES_PER_TOKEN, device=patches.device) + 0.5) * math.pi / (2 * FRAMES_PER_TOKEN))
    between = torch.lerp(late[:, :-1], early[:, 1:], fade[:, None] ** 2).flatten(1, 2)
    half = FRAMES_PER_TOKEN // 2
    return torch.cat([early[:, 0, half:], between, late[:, -1, :half]], 1)
