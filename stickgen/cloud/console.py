"""Lines, amounts and tables for the terminal."""

from collections.abc import Sequence
from decimal import Decimal

from rich.console import Console
from rich.table import Table
from rich.text import Text


def say(line: str) -> None:
    print(line, flush=True)


def dollars(usd: Decimal) -> str:
    return f"${usd:.3f}" if 0 < usd < Decimal("0.1") else f"${usd:.2f}"


def show_table(header: Sequence[str], rows: Sequence[Sequence[str]]) -> None:
    table = Table(*header, box=None, pad_edge=False)
    for row in rows:
        table.add_row(*map(Text, row))
    Console(width=200).print(table)  # Wide enough never to cut a name that the user may have to copy.
