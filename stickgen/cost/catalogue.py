"""The cards that a stage can be priced on."""

import re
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
    tflops: int  # Nominal dense bf16, or fp16 where there is no bf16. Not checked against data sheets.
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
        Card("Tesla T4", "T4", 16, 7.5, 65, on_runpod=False),
        Card("NVIDIA GeForce RTX 2080 Ti", "RTX 2080 Ti", 11, 7.5, 54, on_runpod=False),
        Card("NVIDIA RTX A4000", "RTX A4000", 16, 8.6, 77),
        Card("NVIDIA RTX A4500", "RTX A4500", 20, 8.6, 95),
        Card("NVIDIA RTX A5000", "RTX A5000", 24, 8.6, 111),
        Card("NVIDIA GeForce RTX 3090", "RTX 3090", 24, 8.6, 71),
        Card("NVIDIA GeForce RTX 4090", "RTX 4090", 24, 8.9, 165),
        Card("NVIDIA GeForce RTX 5090", "RTX 5090", 32, 12.0, 210),
        Card("NVIDIA L4", "L4", 24, 8.9, 121),
        Card("NVIDIA A40", "A40", 48, 8.6, 150),
        Card("NVIDIA RTX A6000", "RTX A6000", 48, 8.6, 155),
        Card("NVIDIA L40S", "L40S", 48, 8.9, 362),
        Card("NVIDIA A100-PCIE-40GB", "A100 40GB", 40, 8.0, 312, on_runpod=False),
        Card("NVIDIA A100 80GB PCIe", "A100 80GB PCIe", 80, 8.0, 312),
        Card("NVIDIA A100-SXM4-80GB", "A100 80GB SXM", 80, 8.0, 312),
        Card("NVIDIA H100 PCIe", "H100 PCIe", 80, 9.0, 756),
        Card("NVIDIA H100 80GB HBM3", "H100 SXM", 80, 9.0, 989),
        Card("NVIDIA H200", "H200", 141, 9.0, 989),
    )
}


def _key(name: str) -> str:
    return re.sub(r"nvidia|geforce|rtx|[\W_]", "", name.lower())


_BY_KEY = {_key(name): card for card in CARDS.values() for name in (card.id, card.name)}


def known_card(name: str) -> Card | None:
    """By id or short name: "NVIDIA RTX A5000", "RTX A5000" and "a5000" are one card."""
    return _BY_KEY.get(_key(name))


def find_card(name: str, where: str = "The card", on_runpod: bool = False) -> Card:
    """`where` names the file and key for the refusal; `on_runpod` also refuses a card that RunPod lacks."""
    card = known_card(name)
    if card is None:
        keys = [key for key, other in _BY_KEY.items() if other.on_runpod or not on_runpod]
        near = _BY_KEY[nearest(_key(name), keys)]
        raise StickgenError(f"{where} is {name!r}, which is not a known GPU. Did you mean `{near.id}`?")
    if on_runpod and not card.on_runpod:
        near = min((one for one in CARDS.values() if one.on_runpod), key=lambda one: abs(one.tflops - card.tflops))
        raise StickgenError(f"{where} is {name!r}, which RunPod does not rent. The nearest is `{near.id}`.")
    return card


def short_name(gpu: str) -> str:
    card = known_card(gpu)
    return card.name if card else gpu
