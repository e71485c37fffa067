"""Lines, amounts and tables for the terminal."""

from collections.abc import Sequence
from decimal import Decimal

from stickgen.tables import Table


def say(line: str) -> None:
    print(line, flush=True)


def dollars(usd: Decimal) -> str:
    return f"${usd:.3f}" if 0 < usd < Decimal("0.1") else f"${usd:.2f}"


def show_table(header: Sequence[str], rows: Sequence[Sequence[str]]) -> None:
    say(Table("", header, "<" * len(header), rows).text().rstrip())
