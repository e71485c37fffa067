"""Figures as text, and tables for the terminal and for Markdown."""

import re
from dataclasses import dataclass, field
from decimal import Decimal

from stickgen.cost.catalogue import short_name
from stickgen.cost.prices import cents
from stickgen.cost.projection import Span
from stickgen.cost.quote import Usd

UNKNOWN = "unknown"


def _range(low: str, high: str) -> str:
    return high if low == high else f"{low}-{high}"


def usd_text(usd: Usd) -> str:
    if usd.unknown and not usd.high:
        return UNKNOWN
    text = "<0.01" if usd.high and not cents(usd.high) else _range(f"{cents(usd.low):,}", f"{cents(usd.high):,}")
    return f"{text} + {UNKNOWN}" if usd.unknown else text


def hours_text(hours: Span | None) -> str:
    if hours is None:
        return UNKNOWN
    digits = (
        0 if hours.low == hours.high == int(hours.high) else 3 if hours.high < 0.1 and hours.low == hours.high else 2
    )
    return _range(f"{hours.low:,.{digits}f}", f"{hours.high:,.{digits}f}")


def duration_text(seconds: float) -> str:
    if seconds < 90:
        return f"{seconds:.0f} s"
    return f"{seconds / 60:.1f} min" if seconds < 5400 else f"{seconds / 3600:.1f} h"


def gpu_text(gpu: str, count: int = 1) -> str:
    return short_name(gpu) if count == 1 else f"{count} x {short_name(gpu)}"


def number(amount: Decimal | None, places: int = 4) -> float | None:
    """For JSON, after all the arithmetic has been done."""
    return None if amount is None else float(cents(amount) if places == 2 else round(amount, places))


@dataclass
class Table:
    """A row of one cell is a heading."""

    title: str
    header: list[str]
    align: str  # < or > for each column.
    rows: list[list[str]]
    notes: list[str] = field(default_factory=list)

    def text(self) -> str:
        full = [self.header, *(row for row in self.rows if len(row) > 1)]
        widths = [max(map(len, column)) for column in zip(*full, strict=True)]

        def padded(row: list[str]) -> str:
            if len(row) == 1:
                return row[0]
            cells = (f"{cell:{side}{width}}" for cell, side, width in zip(row, self.align, widths, strict=True))
            return f"  {'  '.join(cells)}".rstrip()

        return "\n".join([self.title, "", *map(padded, [self.header, *self.rows]), "", *self.notes]).rstrip() + "\n"

    def markdown(self) -> str:
        def line(row: list[str]) -> str:
            cells = [f"**{_plain(row[0])}**", *[""] * (len(self.header) - 1)] if len(row) == 1 else map(_plain, row)
            return f"| {' | '.join(cells)} |"

        rule = f"|{'|'.join('---:' if side == '>' else '---' for side in self.align)}|"
        notes = [f"- {_plain(note)}" for note in self.notes]
        lines = [f"## {_plain(self.title)}", "", line(self.header), rule, *map(line, self.rows), "", *notes]
        return "\n".join(lines).rstrip() + "\n"


def _plain(text: str) -> str:
    return re.sub(r"([\\`*_\[\]<|&])", r"\\\1", " ".join(text.split()))
