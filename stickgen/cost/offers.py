"""Rank cards for one stage in each market of a price book, and format the ranking."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from decimal import Decimal
from typing import Any

from stickgen.cost.catalogue import CARDS, CPU, HEADROOM, Card, known_card
from stickgen.cost.prices import INTERRUPTIBLE, Book, exact, rent
from stickgen.cost.projection import ASSUMPTIONS, POD_START_HOURS, Forecast, Span
from stickgen.cost.quote import INTERRUPTIONS_PER_HOUR, Interruptions, Pricer, Usd, interruptions
from stickgen.cost.views import (
    VERSION,
    book_json,
    duration_text,
    gpu_text,
    hours_json,
    hours_text,
    number,
    usd_json,
    usd_text,
)
from stickgen.tables import Table

THIS_MACHINE = "this machine"


@dataclass(frozen=True)
class Offer:
    """One run of a stage on one card, in one market."""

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
    """Sort by cost, with cards that do not fit last. `with_tier` also lists the tier's cards that have no price."""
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
        fits = gpu not in CARDS or CARDS[gpu].fits(needed_gb / count)
        rate = pricer.book.rate(gpu, market)
        offers.append(Offer(pricer.book, market, gpu, count, fits, rate, hours, estimate.basis, expected))
    offers.sort(key=lambda offer: (offer.rate is None, not offer.fits, offer.expected_usd))
    return [replace(offer, worth=_worth(offer, offers[0])) for offer in offers]


def _worth(offer: Offer, cheapest: Offer) -> Decimal | None:
    if offer.rate is None or not offer.fits:
        return None
    return worth_per_hour(offer.expected_usd, offer.hours.middle, cheapest.expected_usd, cheapest.hours.middle)


def worth_per_hour(usd: Decimal, hours: float, cheaper_usd: Decimal, cheaper_hours: float) -> Decimal | None:
    """Return what an hour of waiting must be worth for the dearer offer to pay. None if it is no faster."""
    saved = exact(round(cheaper_hours - hours, 9))
    return (usd - cheaper_usd) / saved if saved > 0 else None


def _stand_in(forecast: Forecast, stage: str) -> bool:
    training = forecast.training(stage)
    return bool(training and training[0].stand_in)


def offers_json(pricer: Pricer, stage: str, offers: Sequence[Offer]) -> dict[str, Any]:
    forecast = pricer.forecast
    rows = [
        {
            "gpu": offer.gpu,
            "count": offer.count,
            **book_json(offer.book, offer.market),
            "memory_gb": offer.card and offer.card.memory_gb,
            "bandwidth_gb_s": offer.card and offer.card.bandwidth_gb_s,
            "fits": offer.fits,
            "bf16": offer.card and offer.card.bf16,
            "flash_attention": offer.card and offer.card.flash_attention,
            "usd_per_hour": number(offer.rate),
            **hours_json(offer.hours),
            **usd_json(offer.usd),
            "pays_above_usd_per_hour": number(offer.worth, 2),
            "restarts": round(offer.interrupted.restarts, 4),
            "lost_hours": round(offer.interrupted.lost_hours, 5),
            "basis": offer.basis,
        }
        for offer in offers
    ]
    local = forecast.local(stage)
    own = {
        "gpu": THIS_MACHINE,
        "device": local and local.device,
        "seconds": local and round(local.seconds, 1),
        "hours": local and round(local.seconds / 3600, 5),
        "usd": 0,
        "basis": local.basis if local else "not measured",
    }
    return {
        "version": VERSION,
        "kind": "projected",
        "stage": stage,
        "profile": forecast.profile_name,
        "stand_in": _stand_in(forecast, stage),
        "corpus": forecast.corpus.label,
        "needs_gb": round(forecast.memory_gb(stage), 1),
        "quoted_gpu": pricer.pod_for(stage)[0],
        "rows": [own, *rows],
    }


def offers_table(pricer: Pricer, stage: str, offers: Sequence[Offer]) -> Table:
    def said(*facts: bool | None) -> list[str]:
        return ["" if fact is None else "yes" if fact else "no" for fact in facts]

    forecast, rows = pricer.forecast, [[THIS_MACHINE]]
    if local := forecast.local(stage):
        own, hours = known_card(local.device), hours_text(Span(local.seconds / 3600, local.seconds / 3600))
        facts = said(own.fits(forecast.memory_gb(stage)), own.bf16, own.flash_attention) if own else ["", "", ""]
        basis = f"{duration_text(local.seconds)} on {local.device}, by the {local.basis}"
        rows.append([own.name if own else "own", "", *facts, "", hours, "0.00", "", basis])
    else:
        rows.append(["own", *[""] * 5, "unknown", "0.00", "", "run `stickgen bench`, or the stage, to measure it"])
    for offer in offers:
        if (heading := [offer.book.label(offer.market)]) not in rows:
            rows.append(heading)
        card, basis = offer.card, offer.basis
        if offer.market in INTERRUPTIBLE:
            lost = duration_text(offer.interrupted.lost_hours * 3600)
            basis += f", {offer.interrupted.restarts:.2f} restarts, {lost} lost"
        rows.append(
            [
                gpu_text(offer.gpu, offer.count),
                str(card.memory_gb) if card else "",
                *(said(offer.fits, card.bf16, card.flash_attention) if card else ["", "", ""]),
                usd_text(Usd.of(offer.rate)),
                hours_text(offer.hours),
                usd_text(offer.usd),
                "" if offer.worth is None else usd_text(Usd.of(offer.worth)),
                basis,
            ]
        )
    notes = [
        f"Profile {forecast.profile_name}, on {forecast.corpus.label}.",
        f"It needs about {forecast.memory_gb(stage):.1f} GB; a card fits if {HEADROOM:.0%} of it then stays free.",
        "Pays above: the USD that an hour of yours must be worth for the card to beat its market's cheapest.",
        f"Assumed rate: {ASSUMPTIONS}. Interruptible: one restart in {1 / INTERRUPTIONS_PER_HOUR:g} h.",
    ]
    notes.append(f"`stickgen cost` and `stickgen run` take {gpu_text(*pricer.pod_for(stage))}, by the stage's tier.")
    # The first offer is the cheapest in the project's own market. The other books may be out of date.
    if offers and (best := offers[0]).fits and best.rate is not None and best.book == pricer.book:
        advice = " Put it first in that tier to take it." * (best.gpu not in (CPU, pricer.pod_for(stage)[0]))
        notes.append(f"Cheapest: {gpu_text(best.gpu, best.count)} at {best.book.label(best.market)}.{advice}")
    notes += [f"{name}: {note}" for name, note in {one.book.name: one.book.note for one in offers}.items() if note]
    header = ["GPU", "GB", "Fits", "bf16", "Flash", "USD/h", "Hours", "USD", "Pays above", "Basis"]
    title = f"Projected cost of one run of {stage}{' (stand-in)' * _stand_in(forecast, stage)}"
    return Table(title, header, "<><<<>>>><", rows, notes)
