from dataclasses import dataclass

from stickgen.params import between, one_of


@dataclass
class IngestSettings:
    synthetic: str = one_of("if_empty", "always", "never")
    synthetic_takes: int = between(1)
    window_seconds: float = between(2, 10)
    seed: int = between(0)
