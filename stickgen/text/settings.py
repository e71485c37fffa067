from dataclasses import dataclass

from stickgen.params import between, one_of


@dataclass
class EmbedSettings:
    weights: str  # A hub name, an open_clip tag, or a folder.
    encoder: str = one_of("minilm", "clip")
    rewordings: int = between(0, 200)  # Other wordings made of each caption.
