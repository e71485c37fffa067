"""The benchmark's baseline: a stock nn.TransformerEncoder, one frame a token, fp32, eager, 50 guided steps."""

import torch
from torch import Tensor, nn

from stickgen.model.network import Network
from stickgen.model.settings import Shape
from stickgen.model.standard import Standardised
from stickgen.motion.features import FEATURES
from stickgen.motion.skeleton import MAX_FRAMES

STEPS, _GUIDANCE = 50, 2.0


class _PooledPrompt(nn.Linear):
    def forward(self, text: Tensor, _present: Tensor, prompted: Tensor) -> Tensor:  # type: ignore[override]
        return super().forward(text[:, :1]) * prompted[:, None, None]


class Baseline(Network):
    """Takes Network's place in the training loop, with its depth, width and number of parameters."""

    def __init__(self, shape: Shape, text_width: int, parameters: int) -> None:
        Standardised.__init__(self, text_width)
        self.shape, width = shape, shape.width
        self.prompt = _PooledPrompt(text_width, width)
        self.level, self.patch, self.head = nn.Linear(1, width), nn.Linear(FEATURES, width), nn.Linear(width, FEATURES)
        self.positions = nn.Parameter(0.02 * torch.randn(MAX_FRAMES + 2, width))
        per_layer = (parameters - sum(weight.numel() for weight in self.parameters())) / shape.layers
        hidden = 32 * max(1, round((per_layer - 4 * width**2) / (2 * width) / 32))
        # No dropout, which is on by default and would slow the baseline for nothing that we use.
        layer = nn.TransformerEncoderLayer(width, shape.heads, hidden, dropout=0, batch_first=True)
        self.encoder = nn.TransformerEncoder(layer, shape.layers, enable_nested_tensor=False)

    def forward(self, noisy: Tensor, level: Tensor, prompt: Tensor, *_: Tensor) -> Tensor:  # type: ignore[override]
        frames = self.patch(noisy) + self.positions[: noisy.shape[1]]
        clean: Tensor = self.head(
            self.encoder(torch.cat([prompt + self.level(level[:, None, None]), frames], 1))[:, 1:]
        )
        return clean

    @torch.no_grad()
    def sample(self, text: Tensor) -> Tensor:
        motion = torch.randn(1, MAX_FRAMES, FEATURES, device=text.device)
        prompts = self.prompt(text.expand(2, -1, -1), text, torch.tensor([False, True], device=text.device))
        for step in range(STEPS):
            level = torch.full((2,), step / STEPS, device=text.device)
            blank, prompted = self(motion.expand(2, -1, -1), level, prompts).chunk(2)
            motion = motion.lerp(blank.lerp(prompted, _GUIDANCE), 1 / (STEPS - step))
        return motion.cpu()
