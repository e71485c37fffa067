"""Cards ranked for one stage, in each market of a price book."""

from dataclasses import dataclass, replace
from decimal import Decimal

from stickgen.cost.catalogue import CARDS, CPU, Card
from stickgen.cost.prices import INTERRUPTIBLE, Book
from stickgen.cost.projection import POD_START_HOURS, Span
from stickgen.cost.quote import Pricer, Usd
from stickgen.cost.renting import Interruptions, interruptions, rent, worth_per_hour


@dataclass(frozen=True)
class Offer:
    book: Book
    market: str
    gpu: str
    count: int
    fits: bool
    rate: Decimal | None
    hours: Span  # With the pod's start-up and the expected interruptions.
    basis: str
    interrupted: Interruptions
    worth: Decimal | None = None  # What an hour must be worth for it to beat its market's cheapest.

    @property
    def card(self) -> Card | None:
        return CARDS.get(self.gpu)

    @property
    def usd(self) -> Usd:
        if self.rate is None:
            return Usd(unknown=1)
        return Usd(rent(self.hours.low, self.rate, self.count), rent(self.hours.high, self.rate, self.count))

    @property
    def expected_usd(self) -> Decimal:
        return (self.usd.low + self.usd.high) / 2


def rank(pricer: Pricer, stage: str, with_tier: bool = False) -> list[Offer]:
    """Cheapest first, then cards that do not fit. `with_tier` also lists the tier's cards that have no price."""
    forecast, tier, market = pricer.forecast, pricer.config.tier(stage), pricer.market
    needed_gb, offers = forecast.memory_gb(stage), []
    for gpu in dict.fromkeys([*pricer.book.markets[market], *(tier.gpus if with_tier else ())]):
        count = 1 if gpu == CPU else tier.count
        if (gpu == CPU and needed_gb) or (estimate := forecast.estimate(stage, gpu, count)) is None:
            continue
        hours, expected = estimate.hours, Interruptions()
        if market in INTERRUPTIBLE:
            expected = interruptions(hours.middle, pricer.checkpoint_seconds(stage))
        hours = hours.plus(POD_START_HOURS).plus(Span(expected.lost_hours, expected.lost_hours))
        fits = gpu == CPU or CARDS[gpu].fits(needed_gb / count)
        rate = pricer.book.rate(gpu, market)
        offers.append(Offer(pricer.book, market, gpu, count, fits, rate, hours, estimate.basis, expected))
    offers.sort(key=lambda offer: (offer.rate is None, not offer.fits, offer.expected_usd))
    return [replace(offer, worth=_worth(offer, offers[0])) for offer in offers]


def _worth(offer: Offer, cheapest: Offer) -> Decimal | None:
    if offer.rate is None or not offer.fits:
        return None
    return worth_per_hour(offer.expected_usd, offer.hours.middle, cheapest.expected_usd, cheapest.hours.middle)
