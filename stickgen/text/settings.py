from dataclasses import dataclass

from stickgen.params import between, one_of


@dataclass
class EmbedSettings:
    weights: str  # A hub name, an open_clip tag, or a folder.
    encoder: str = one_of("clip", "hf", "minilm")  # hf is any Hugging Face encoder; minilm is an older name for it.
    rewordings: int = between(0, 200, default=0)  # Accepted from older files, and not used.
