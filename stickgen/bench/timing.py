"""Timing steps of the real training loop."""

from collections.abc import Iterator
from itertools import islice
from typing import NamedTuple

from stickgen.devices import now
from stickgen.train.loop import Loop


class Timing(NamedTuple):
    frames: int
    seconds: float
    waiting: float


def time_steps(loop: Loop, running: Iterator[None], steps: int) -> Timing:
    frames, waiting, started = loop.progress.frames, loop.data_seconds, now(loop.fabric.device)
    for _ in islice(running, steps):
        pass
    return Timing(loop.progress.frames - frames, now(loop.fabric.device) - started, loop.data_seconds - waiting)
