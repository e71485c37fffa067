"""Axes and positions for the page's charts. The template draws them as SVG."""

import csv
import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path

MAX_POINTS = 200
Point = tuple[float, float]


@dataclass(frozen=True)
class Axis:
    start: float  # Where the first and last ticks fall in the picture.
    end: float
    ticks: list[float]

    def at(self, value: float) -> float:
        share = (value - self.ticks[0]) / (self.ticks[-1] - self.ticks[0])
        return round(self.start + share * (self.end - self.start), 1)


def axis(values: Sequence[float], start: float, end: float) -> Axis:
    """About five round steps that span the values."""
    low, high = min(values), max(values)
    width = (high - low) or abs(high) or 1
    unit = 10 ** math.floor(math.log10(width / 5))
    step = next(unit * factor for factor in (1, 2, 5, 10) if unit * factor * 5.001 >= width)
    first = math.floor(low / step + 1e-9)
    last = max(first + 1, math.ceil(high / step - 1e-9))
    return Axis(start, end, [index * step for index in range(first, last + 1)])


@dataclass(frozen=True)
class Chart:
    width: int
    height: int
    x: Axis
    y: Axis

    @classmethod
    def around(cls, points: Sequence[Point], width: int, height: int) -> "Chart":
        xs, ys = zip(*points, strict=True)
        return cls(width, height, axis([0, *xs], 44, width - 18), axis(ys, height - 24, 10))

    def path(self, points: Iterable[Point]) -> str:
        return " ".join(f"{self.x.at(x)},{self.y.at(y)}" for x, y in points)


@dataclass(frozen=True)
class Curve:
    chart: Chart
    train: list[Point]
    validation: list[Point]


def loss_curve(path: Path) -> Curve | None:
    if not path.is_file():
        return None
    rows = list(csv.DictReader(path.read_text(encoding="utf-8").splitlines()))
    rows = rows[::-1][:: math.ceil(len(rows) / MAX_POINTS) or 1][::-1]  # Thinned from the end, to keep the last.
    train, validation = (
        [(float(row["step"]), float(row[key])) for row in rows if math.isfinite(float(row[key]))]
        for key in ("loss", "val_loss")
    )
    return Curve(Chart.around(train + validation, 300, 170), train, validation) if train else None
