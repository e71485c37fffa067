"""Format a table as aligned text, through rich, or as Markdown."""

import io
import re
from collections.abc import Sequence
from dataclasses import dataclass, field

import rich.table
from rich.console import Console
from rich.text import Text


@dataclass
class Table:
    title: str
    header: Sequence[str]
    align: str  # < or > for each column.
    rows: Sequence[Sequence[str]]  # A row of one cell is a heading for the rows under it.
    notes: list[str] = field(default_factory=list)

    def text(self) -> str:
        """Render one line a row, never wrapped or cut, so that names can be copied and lines can be piped."""
        grid, rows = rich.table.Table.grid(padding=(0, 2)), [self.header, *self.rows]
        for side in self.align:
            grid.add_column(justify="right" if side == ">" else "left")
        for row in rows:
            grid.add_row(*(Text(_one_line(cell)) for cell in row if len(row) > 1))
        Console(file=(out := io.StringIO()), width=10_000, color_system=None).print(grid)
        rendered = zip(rows, out.getvalue().splitlines(), strict=True)
        lines = [f"{'  ' * bool(self.title)}{line}".rstrip() if len(row) > 1 else row[0] for row, line in rendered]
        return "\n".join([self.title, "", *lines, "", *self.notes]).strip("\n") + "\n"

    def markdown(self) -> str:
        def line(row: Sequence[str]) -> str:
            cells = [*map(_escaped, row)] if len(row) > 1 else [f"**{_escaped(row[0])}**", *[""] * len(self.header[1:])]
            return f"| {' | '.join(cells)} |"

        rule = f"|{'|'.join('---:' if side == '>' else '---' for side in self.align)}|"
        notes = [f"- {_escaped(note)}" for note in self.notes]
        lines = [f"## {_escaped(self.title)}", "", line(self.header), rule, *map(line, self.rows), "", *notes]
        return "\n".join(lines).rstrip() + "\n"


def plain_table(header: Sequence[str], rows: Sequence[Sequence[str]]) -> str:
    """Render left-aligned columns, with no title and no final line break."""
    return Table("", header, "<" * len(header), rows).text().rstrip()


def _one_line(text: str) -> str:
    return " ".join(text.split())


def _escaped(text: str) -> str:
    return re.sub(r"([\\`*_\[\]<|&])", r"\\\1", _one_line(text))
