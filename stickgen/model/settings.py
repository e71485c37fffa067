from collections.abc import Iterator
from dataclasses import dataclass

from stickgen.params import between

FRAMES_PER_TOKEN = 4  # In version 1 networks. Every clip that a network sees is a multiple of this long.


@dataclass
class Shape:
    stand_in: bool  # A narrow network that only borrows the variant's name.
    width: int = between(8)
    layers: int = between(1)
    heads: int = between(1)
    text_slots: int = between(1, 77, default=4)  # Version 1 networks condense a prompt into this many tokens.
    frames_per_token: int = between(2, 16, default=8)

    @property
    def hidden(self) -> int:
        """SwiGLU's inner width: 8/3 of the width, rounded to suit tensor cores."""
        return 32 * max(1, round(self.width / 12))

    def problems(self) -> Iterator[tuple[str, str]]:
        if self.width % (4 * self.heads):
            yield "width", f"is {self.width}, but must be a multiple of 4 x heads ({4 * self.heads})"
        if self.frames_per_token % 2:
            yield "frames_per_token", f"is {self.frames_per_token}, but must be even"


@dataclass
class LossWeights:
    """Each is relative to the squared error of one value of the pose."""

    root: float = between(0, default=1.0)  # The step and the turn, which are already scaled up.
    velocity: float = between(0, default=4.0)  # The change from frame to frame, against jitter.
    foot: float = between(0, default=4.0)  # Planted feet's movement over the floor, against sliding.
    moving: float = between(0, default=0.5)  # In a move, the few values that leave their usual place.


@dataclass
class Augmentation:
    stretch: float = between(1, 2, default=1.12)  # The most that playback is sped up or slowed.
    crop: float = between(0, 0.25, default=0.12)  # The most that is cut off a clip: its caption must stay true.
    hold: float = between(0, 0.9, default=0.15)  # Share of clips ending at rest that hold their last pose.
    text_noise: float = between(0, default=0.2)  # The most added to standardised text features.
    unprompted: float = between(0, 1, default=0.1)  # Share without a prompt, for classifier-free guidance.
    known: float = between(0, 1, default=0.2)  # Share given some known frames, joints or path.
    unbounded: float = between(0, 1, default=0.08)  # Share not told where the clip starts and ends, for loops.
    move_weight: float = between(0.1, 10, default=1.0)  # Multiplies each move's chance of being drawn.
