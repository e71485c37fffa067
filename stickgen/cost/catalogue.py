"""The GPUs whose specifications are known, and how a name in a file is matched to one."""

import re
import warnings
from dataclasses import dataclass

from stickgen.errors import StickgenError, nearest

CPU = "CPU"  # Stands for a pod without a GPU wherever a card's id is expected.
HEADROOM = 0.1  # The share of a card's memory that a stage must leave free.


@dataclass(frozen=True)
class Card:
    id: str  # RunPod's id, which is also the name that CUDA reports.
    name: str
    memory_gb: int
    capability: float
    # These two are nominal, and not checked against data sheets.
    tflops: int  # Dense bf16, or fp16 where there is no bf16.
    bandwidth_gb_s: int
    on_runpod: bool = True

    @property
    def bf16(self) -> bool:
        return self.capability >= 8

    @property
    def flash_attention(self) -> bool:
        return self.capability >= 8

    def fits(self, needed_gb: float) -> bool:
        return needed_gb <= self.memory_gb * (1 - HEADROOM)


CARDS = {
    card.id: card
    for card in (
        Card("Tesla T4", "T4", 16, 7.5, 65, 320, on_runpod=False),
        Card("Tesla V100-PCIE-16GB", "V100 PCIe", 16, 7.0, 112, 900),
        Card("Tesla V100-SXM2-16GB", "V100 SXM2", 16, 7.0, 125, 900),
        Card("Tesla V100-SXM2-32GB", "V100 SXM2 32GB", 32, 7.0, 125, 900),
        Card("NVIDIA GeForce RTX 2080 Ti", "RTX 2080 Ti", 11, 7.5, 54, 616, on_runpod=False),
        Card("NVIDIA GeForce RTX 3070", "RTX 3070", 8, 8.6, 41, 448),
        Card("NVIDIA GeForce RTX 3080", "RTX 3080", 10, 8.6, 60, 760),
        Card("NVIDIA GeForce RTX 3080 Ti", "RTX 3080 Ti", 12, 8.6, 68, 912),
        Card("NVIDIA GeForce RTX 3090", "RTX 3090", 24, 8.6, 71, 936),
        Card("NVIDIA GeForce RTX 3090 Ti", "RTX 3090 Ti", 24, 8.6, 80, 1008),
        Card("NVIDIA GeForce RTX 4070 Ti", "RTX 4070 Ti", 12, 8.9, 80, 504),
        Card("NVIDIA GeForce RTX 4080", "RTX 4080", 16, 8.9, 97, 717),
        Card("NVIDIA GeForce RTX 4080 SUPER", "RTX 4080 SUPER", 16, 8.9, 104, 736),
        Card("NVIDIA GeForce RTX 4090", "RTX 4090", 24, 8.9, 165, 1008),
        Card("NVIDIA GeForce RTX 5080", "RTX 5080", 16, 12.0, 113, 960),
        Card("NVIDIA GeForce RTX 5090", "RTX 5090", 32, 12.0, 210, 1792),
        Card("NVIDIA RTX A2000", "RTX A2000", 6, 8.6, 32, 288),
        Card("NVIDIA RTX A4000", "RTX A4000", 16, 8.6, 77, 448),
        Card("NVIDIA RTX A4500", "RTX A4500", 20, 8.6, 95, 640),
        Card("NVIDIA RTX A5000", "RTX A5000", 24, 8.6, 111, 768),
        Card("NVIDIA RTX A6000", "RTX A6000", 48, 8.6, 155, 768),
        Card("NVIDIA RTX 2000 Ada Generation", "RTX 2000 Ada", 16, 8.9, 48, 224),
        Card("NVIDIA RTX 4000 SFF Ada Generation", "RTX 4000 Ada SFF", 20, 8.9, 77, 280),
        Card("NVIDIA RTX 4000 Ada Generation", "RTX 4000 Ada", 20, 8.9, 107, 360),
        Card("NVIDIA RTX 5000 Ada Generation", "RTX 5000 Ada", 32, 8.9, 261, 576),
        Card("NVIDIA RTX 6000 Ada Generation", "RTX 6000 Ada", 48, 8.9, 364, 960),
        Card("NVIDIA L4", "L4", 24, 8.9, 121, 300),
        Card("NVIDIA L40", "L40", 48, 8.9, 181, 864),
        Card("NVIDIA L40S", "L40S", 48, 8.9, 362, 864),
        Card("NVIDIA A30", "A30", 24, 8.0, 165, 933),
        Card("NVIDIA A40", "A40", 48, 8.6, 150, 696),
        Card("NVIDIA A100-PCIE-40GB", "A100 40GB", 40, 8.0, 312, 1555, on_runpod=False),
        Card("NVIDIA A100 80GB PCIe", "A100 80GB PCIe", 80, 8.0, 312, 1935),
        Card("NVIDIA A100-SXM4-80GB", "A100 80GB SXM", 80, 8.0, 312, 2039),
        Card("NVIDIA H100 PCIe", "H100 PCIe", 80, 9.0, 756, 2000),
        Card("NVIDIA H100 NVL", "H100 NVL", 94, 9.0, 835, 3900),
        Card("NVIDIA H100 80GB HBM3", "H100 SXM", 80, 9.0, 989, 3350),
        Card("NVIDIA H200", "H200", 141, 9.0, 989, 4800),
        Card("NVIDIA B200", "B200", 180, 10.0, 2250, 8000),
    )
}
DEFAULT_CARD = CARDS["NVIDIA RTX A4000"]  # An unlisted GPU is projected as this modest one, until it has been measured.


def _key(name: str) -> str:
    return re.sub(r"nvidia|geforce|rtx|[\W_]", "", name.lower())


_BY_KEY = {_key(name): card for card in CARDS.values() for name in (card.id, card.name)}


def known_card(name: str) -> Card | None:
    """Look a card up by id or short name: "NVIDIA RTX A5000", "RTX A5000" and "a5000" are one card."""
    return _BY_KEY.get(_key(name))


def gpu_id(name: str, where: str = "The card", on_runpod: bool = False) -> str:
    """Return the id for a GPU that a file names. `where` is the file and key; `on_runpod` says it is to be rented.

    An unlisted name is taken as written if it has the form of a full id and is not a listed one cut short.
    """
    card = known_card(name)
    if card is None:
        keys = [key for key, other in _BY_KEY.items() if other.on_runpod or not on_runpod]
        near = _BY_KEY[nearest(_key(name), keys)].id
        if not re.match(r"(NVIDIA|AMD|Tesla) \S", name) or any(key.startswith(_key(name)) for key in _BY_KEY):
            raise StickgenError(
                f"{where} is {name!r}, which is not a known GPU. Did you mean `{near}`? "
                "For any other, write its full id, which starts with NVIDIA, AMD or Tesla."
            )
        if on_runpod:
            message = f"{where} is {name!r}, which is unlisted and taken as written. The nearest listed is `{near}`."
            warnings.warn(message, stacklevel=1)
        return name
    if on_runpod and not card.on_runpod:
        rented = (one for one in CARDS.values() if one.on_runpod and one.memory_gb >= card.memory_gb and one.bf16)
        near = min(rented, key=lambda one: abs(one.tflops - card.tflops)).id
        raise StickgenError(f"{where} is {name!r}, which RunPod does not rent. The nearest is `{near}`.")
    return card.id


def short_name(gpu: str) -> str:
    card = known_card(gpu)
    return card.name if card else gpu
