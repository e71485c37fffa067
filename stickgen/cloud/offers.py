"""What a tier can rent, and at what price."""

from dataclasses import dataclass
from decimal import Decimal
from typing import Any

from stickgen.cloud.account import Account, dollars
from stickgen.cost.catalogue import CPU, short_name
from stickgen.cost.config import Tier
from stickgen.cost.prices import Book
from stickgen.errors import StickgenError


@dataclass(frozen=True)
class Offer:
    gpu: str  # RunPod's id, or CPU.
    count: int
    usd_per_hour: Decimal  # For the whole pod.
    request: dict[str, Any]  # Its part of the create call.

    @property
    def label(self) -> str:
        return f"{self.count} x {short_name(self.gpu)}" if self.count > 1 else short_name(self.gpu)


class Prices:
    """Secure Cloud prices, because only its pods can mount a network volume."""

    def __init__(self, account: Account, book: Book | None = None) -> None:
        """Live, unless a price book is given."""
        self.account, self.book = account, book
        if not book:
            self.gpus = {gpu["id"]: gpu for gpu in account.api.call("GET", "/catalog/gpus")["gpus"]}
            self.cpus = account.api.call("GET", "/catalog/cpus")["cpus"]

    def offers(self, tier: Tier) -> list[Offer]:
        """In order of preference. What has no price is not offered."""
        settings = self.account.settings
        if self.book:
            rates = {gpu: self.book.rate(gpu) for gpu in tier.gpus or [CPU]}
            count = tier.count if tier.gpus else 1
            return [Offer(gpu, count, rate * count, {}) for gpu, rate in rates.items() if rate is not None]
        if not tier.gpus:
            offers = [
                Offer(CPU, 1, Decimal(rate * settings.vcpus), {"cpu": {"id": cpu["id"], "vcpuCount": settings.vcpus}})
                for cpu in self.cpus
                if (rate := cpu["price"]["securePerVcpu"])
                and settings.cpu in (None, cpu["id"])
                and cpu["vcpu"]["min"] <= settings.vcpus <= cpu["vcpu"]["max"]
            ]
            return sorted(offers, key=lambda offer: offer.usd_per_hour)
        wanted = {"count": tier.count, "minCudaVersion": settings.min_cuda}
        return [
            Offer(name, tier.count, Decimal(gpu["price"]["secure"] * tier.count), {"gpu": {"id": name, **wanted}})
            for name in tier.gpus
            if (gpu := self.gpus.get(name)) and gpu["secure"] and gpu["price"]["secure"]
        ]


def affordable(account: Account, stage: str, offers: list[Offer]) -> list[Offer]:
    """The offers under the hourly cap. Refuses if there are none."""
    cap, file = account.config.cost.max_cost_per_hour, account.config.path
    if not offers:
        raise StickgenError(
            f"RunPod's Secure Cloud offers nothing in the tier of {stage}. "
            f"Change the tier in {file} (for a CPU pod, pod.cpu and pod.vcpus)."
        )
    if within := [offer for offer in offers if offer.usd_per_hour <= cap]:
        return within
    cheapest = min(offers, key=lambda offer: offer.usd_per_hour)
    raise StickgenError(
        f"The cheapest pod for {stage} ({cheapest.label}) costs {dollars(cheapest.usd_per_hour)} an hour, "
        f"over cost.max_cost_per_hour ({dollars(cap)}). Raise that, or change the tier, in {file}."
    )
