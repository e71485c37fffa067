from dataclasses import dataclass

from stickgen.params import between


@dataclass
class EvaluatorSettings:
    width: int = between(8)
    steps: int = between(1)
    batch_size: int = between(2)
    seed: int = between(0)


@dataclass
class EvaluateSettings:
    max_clips: int = between(1)  # Test clips generated for each seed.
    seeds: int = between(2)
    samples: int = between(1)  # Prompts drawn as animations.
