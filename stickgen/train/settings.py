import math
from collections.abc import Iterator
from dataclasses import dataclass, field

from stickgen.params import between, one_of
from stickgen.project import VARIANTS


@dataclass
class Schedule:
    epochs: float = between(0)
    min_steps: int = between(1)
    max_steps: int | None = between(1)
    batch_size: int = between(1)  # Clips a step, over all devices.
    lr: float = between(1e-9)
    patience: int | None = between(1)  # Validations without a new best before stopping; null never stops.
    seed: int = between(0)

    def steps(self, clips: int) -> int:
        """Optimiser steps for a training split of this many clips, mirrors included."""
        steps = max(self.min_steps, math.ceil(self.epochs * clips / self.batch_size))
        return min(steps, self.max_steps or steps)

    def problems(self) -> Iterator[tuple[str, str]]:
        if self.max_steps is not None and self.max_steps < self.min_steps:
            yield "max_steps", f"is {self.max_steps}, which is under min_steps ({self.min_steps})"


@dataclass
class LoraSettings(Schedule):
    rank: int = between(1)
    alpha: float = between(1e-3)
    sources: list[str] = field(kw_only=True)  # Empty means the SFT set.


@dataclass
class AdapterSettings(LoraSettings):
    variant: str = one_of(*VARIANTS)


@dataclass
class Runtime:
    """How to use the machine. DVC tracks none of it, so a change retrains nothing."""

    device: str = one_of("auto", "cuda", "mps", "cpu", default="auto")
    precision: str = one_of("auto", "bf16", "fp16", "fp32", default="auto")
    compile: str = one_of("auto", "always", "never", default="auto")
    micro_batch: int | None = between(1, default=None)  # Clips a pass on one device; null finds what fits.
    activation_checkpointing: bool = False
    checkpoint_seconds: float = between(0, default=60)


@dataclass
class Launch:
    """How one run of a stage was asked for."""

    runtime: Runtime
    devices: int = 1
    resume: bool = True
    quiet: bool = False
