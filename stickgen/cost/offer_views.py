"""The ranking of cards, as a table and as JSON."""

from collections.abc import Sequence
from typing import Any

from stickgen.cost.catalogue import HEADROOM, known_card
from stickgen.cost.offers import Offer
from stickgen.cost.prices import INTERRUPTIBLE
from stickgen.cost.projection import ASSUMPTIONS, Forecast, Span
from stickgen.cost.quote import Usd
from stickgen.cost.renting import INTERRUPTIONS_PER_HOUR
from stickgen.cost.tables import Table, duration_text, gpu_text, hours_text, number, usd_text
from stickgen.cost.views import VERSION, book_json, hours_json, usd_json

THIS_MACHINE = "this machine"


def _stand_in(forecast: Forecast, stage: str) -> bool:
    training = forecast.training(stage)
    return bool(training and training[0].stand_in)


def offers_json(forecast: Forecast, stage: str, offers: Sequence[Offer]) -> dict[str, Any]:
    rows = [
        {
            "gpu": offer.gpu,
            "count": offer.count,
            **book_json(offer.book, offer.market),
            "memory_gb": offer.card and offer.card.memory_gb,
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
        "rows": [own, *rows],
    }


def offers_table(forecast: Forecast, stage: str, offers: Sequence[Offer]) -> Table:
    def said(*facts: bool | None) -> list[str]:
        return ["" if fact is None else "yes" if fact else "no" for fact in facts]

    rows = [[THIS_MACHINE]]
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
    if usable := [offer for offer in offers if offer.fits and offer.rate is not None]:
        best = min(usable, key=lambda offer: offer.expected_usd)
        notes.append(f"Cheapest: {gpu_text(best.gpu, best.count)} at {best.book.label(best.market)}.")
    notes += [f"{name}: {note}" for name, note in {one.book.name: one.book.note for one in offers}.items() if note]
    header = ["GPU", "GB", "Fits", "bf16", "Flash", "USD/h", "Hours", "USD", "Pays above", "Basis"]
    title = f"Projected cost of one run of {stage}{' (stand-in)' * _stand_in(forecast, stage)}"
    return Table(title, header, "<><<<>>>><", rows, notes)
