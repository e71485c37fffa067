from collections.abc import Iterator
from dataclasses import dataclass

from stickgen.params import between

FRAMES_PER_TOKEN = 4


@dataclass
class Shape:
    stand_in: bool  # A narrow network that only borrows the variant's name.
    width: int = between(8)
    layers: int = between(1)
    heads: int = between(1)
    text_slots: int = between(1, 77)  # Tokens that a prompt is condensed into.

    @property
    def hidden(self) -> int:
        """SwiGLU's inner width: 8/3 of the width, rounded to suit tensor cores."""
        return 32 * max(1, round(self.width / 12))

    def problems(self) -> Iterator[tuple[str, str]]:
        if self.width % (4 * self.heads):
            yield "width", f"is {self.width}, but must be a multiple of 4 x heads ({4 * self.heads})"
