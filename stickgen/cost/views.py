"""Quotes, offers and storage as tables, JSON and CSV."""

import csv
import io
from collections.abc import Mapping, Sequence
from typing import Any

from stickgen.cost.catalogue import HEADROOM, known_card
from stickgen.cost.offers import Offer
from stickgen.cost.prices import INTERRUPTIBLE, Book
from stickgen.cost.projection import ASSUMPTIONS, Forecast, Span
from stickgen.cost.quote import Line, Quote, Usd, total_hours, total_usd
from stickgen.cost.renting import INTERRUPTIONS_PER_HOUR
from stickgen.cost.storage import FREE_SHARE, Usage, size_text
from stickgen.cost.tables import Table, duration_text, gpu_text, hours_text, number, usd_text

VERSION = 1
THIS_MACHINE = "this machine"
CSV_COLUMNS = (
    "variant",
    "stage",
    "gpu",
    "count",
    "hours_low",
    "hours",
    "usd_low",
    "usd",
    "basis",
    "kind",
    "prices",
    "date",
)


def usd_json(usd: Usd, key: str = "usd", places: int = 4) -> dict[str, float | None]:
    """`key` is the top of the range, which is the figure to budget for."""
    low, high = (None, None) if usd.unknown else (usd.low, usd.high)
    return {key: number(high, places), f"{key}_low": number(low, places)}


def hours_json(hours: Span | None) -> dict[str, float | None]:
    return {"hours": hours and round(hours.high, 5), "hours_low": hours and round(hours.low, 5)}  # type: ignore[dict-item]


def book_json(book: Book, market: str) -> dict[str, Any]:
    return {
        "prices": book.name,
        "provider": book.provider,
        "market": market,
        "date": book.date,
        "verified": book.verified,
    }


def _line_json(line: Line, quote: Quote) -> dict[str, Any]:
    return {
        "stage": line.stage,
        "variant": line.variant,
        "stand_in": line.variant in quote.stand_ins,
        "gpu": line.gpu,
        "count": line.count,
        **hours_json(line.hours),
        **usd_json(line.usd),
        "basis": line.basis,
    }


def quote_json(quote: Quote) -> dict[str, Any]:
    return {
        "version": VERSION,
        "kind": quote.kind,
        **book_json(quote.book, quote.market),
        **usd_json(quote.total, "total_usd", 2),
        **usd_json(total_usd(quote.lines), "compute_usd", 2),
        "storage_usd": usd_json(quote.storage, places=2)["usd"],
        **hours_json(total_hours(quote.lines)),
        "volume_gb": quote.volume_gb,
        "months": quote.months,
        "variants": {name: usd_json(total_usd(lines)) for name, lines in quote.by_variant().items()},
        "stages": [_line_json(line, quote) for line in quote.lines],
        "notes": quote.notes,
    }


def quote_csv(quote: Quote) -> str:
    rows = [{**_line_json(line, quote), "variant": heading(line.variant, quote)} for line in quote.lines]
    rows.append({"stage": "storage", **usd_json(quote.storage), "basis": volume_text(quote)})
    rows.append({"stage": "total", **hours_json(total_hours(quote.lines)), **usd_json(quote.total, places=2)})
    out = io.StringIO()
    writer = csv.writer(out, lineterminator="\n")
    writer.writerow(CSV_COLUMNS)
    for row in rows:
        row |= {"kind": quote.kind, "prices": quote.book.label(quote.market), "date": quote.book.date}
        writer.writerow(_inert(row.get(column, "")) for column in CSV_COLUMNS)
    return out.getvalue()


def _inert(cell: Any) -> Any:
    """Keep a spreadsheet from taking text for a formula."""
    if cell is None:
        return "unknown"
    return f"'{cell}" if isinstance(cell, str) and cell.lstrip().startswith(("=", "+", "-", "@")) else cell


def heading(variant: str, quote: Quote) -> str:
    return f"{variant} (stand-in)" if variant in quote.stand_ins else variant


def volume_text(quote: Quote) -> str:
    return f"{quote.volume_gb:g} GB for {quote.months:g} month{'' if quote.months == 1 else 's'}"


def quote_table(quote: Quote) -> Table:
    def summed(name: str, lines: Sequence[Line]) -> list[str]:
        return [name, "", hours_text(total_hours(lines)), usd_text(total_usd(lines)), ""]

    rows = []
    for variant, lines in quote.by_variant().items():
        rows.append([heading(variant, quote)])
        rows += [
            [one.stage, gpu_text(one.gpu, one.count), hours_text(one.hours), usd_text(one.usd), one.basis]
            for one in lines
        ]
        rows.append(summed("subtotal", lines))
    rows += [["all"], summed("compute", quote.lines)]
    if quote.months:
        rows.append(["storage", "", "", usd_text(quote.storage), volume_text(quote)])
    rows.append(["total", "", "", usd_text(quote.total), ""])
    title = f"{quote.kind.capitalize()} cost. Prices: {quote.book.label(quote.market)}"
    notes = [*quote.notes, *filter(None, [quote.book.note])]
    return Table(title, ["Stage", "GPU", "Hours", "USD", "Basis"], "<<>><", rows, notes)


def summary(quote: Quote) -> str:
    """One line, to stand beside a table of another kind."""
    text = f"{quote.kind.capitalize()}, {len({line.stage for line in quote.lines})} stages: "
    if quote.kind == "measured":
        return f"{text}{duration_text(total_hours(quote.lines).high * 3600)}."
    prices = "" if quote.kind == "paid" else f" at {quote.book.label(quote.market)}"
    return f"{text}{hours_text(total_hours(quote.lines))} h, {usd_text(total_usd(quote.lines))} USD of compute{prices}."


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
        if (title := [offer.book.label(offer.market)]) not in rows:
            rows.append(title)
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


def total_usage(usage: Mapping[str, Usage]) -> Usage:
    return Usage(
        *(sum(getattr(one, key) for one in usage.values()) for key in ("budget_gb", "projected_gb", "actual_gb"))
    )


def storage_table(forecast: Forecast, usage: Mapping[str, Usage], volume_gb: int, book: Book) -> Table:
    rows = []
    for name, one in {**usage, "total": total_usage(usage)}.items():
        flag = "over budget" if one.actual_gb > one.budget_gb else "projected over" * (one.projected_gb > one.budget_gb)
        rows.append([name, size_text(one.budget_gb), size_text(one.projected_gb), size_text(one.actual_gb), flag])
    month, idle = (usd_text(Usd.of(book.volume_usd(volume_gb, idle=idle))) for idle in (False, True))
    notes = [
        f"Recommended volume: {volume_gb} GB, to leave about {FREE_SHARE:.0%} free. A volume can grow, but not shrink.",
        f"USD a month for it: {month}{f' ({idle} while idle)' * (idle != month)}, at {book.label()}.",
        f"Projected for profile {forecast.profile_name}, on {forecast.corpus.label}.",
    ]
    header = ["Class", "Budget", "Projected", "Actual", ""]
    return Table("Storage, with DVC's cache and resume state", header, "<>>><", rows, notes)
