"""The arithmetic of renting: what hours cost, what interruptions add, and how stages share pods."""

from collections.abc import Hashable, Mapping, Sequence
from dataclasses import dataclass
from decimal import Decimal

from stickgen.cost.prices import exact
from stickgen.cost.projection import LOAD_SECONDS, POD_START_HOURS

INTERRUPTIONS_PER_HOUR = 0.1  # An assumption: no provider publishes one.


def rent(hours: float, rate: Decimal, count: int = 1) -> Decimal:
    return exact(round(hours, 9)) * rate * count


def worth_per_hour(usd: Decimal, hours: float, cheaper_usd: Decimal, cheaper_hours: float) -> Decimal | None:
    """What an hour of waiting must be worth for the dearer offer to pay. None if it is no faster."""
    saved = exact(round(cheaper_hours - hours, 9))
    return (usd - cheaper_usd) / saved if saved > 0 else None


@dataclass(frozen=True)
class Interruptions:
    restarts: float = 0
    lost_hours: float = 0  # Work done twice, and the start-up of each new pod.


def interruptions(hours: float, checkpoint_seconds: float | None) -> Interruptions:
    """Expected values. A stage without checkpoints (None) loses half of itself each time."""
    unsaved = hours if checkpoint_seconds is None else min(hours, checkpoint_seconds / 3600)
    restarts = hours * INTERRUPTIONS_PER_HOUR
    return Interruptions(restarts, restarts * (unsaved / 2 + POD_START_HOURS.middle + LOAD_SECONDS.middle / 3600))


@dataclass(frozen=True)
class Job:
    pod: Hashable  # Jobs that ask for the same pod can follow one another on it.
    hours: float
    upstream: Sequence[str] = ()


def schedule(jobs: Mapping[str, Job], at_once: int, start_hours: float) -> tuple[set[str], float]:
    """The jobs that must start a pod, and the hours until the last one ends. No pod is kept idle."""
    slots: list[tuple[float, Hashable]] = [(0.0, None)] * min(at_once, len(jobs))  # When free, and the pod it holds.
    ends: dict[str, float] = {}
    starters = set()
    while len(ends) < len(jobs):
        options = []
        for order, (name, job) in enumerate(jobs.items()):
            waits_for = [ends.get(other) for other in job.upstream if other in jobs]
            if name not in ends and None not in waits_for:
                ready = max((end or 0.0 for end in waits_for), default=0.0)
                for slot, (free, pod) in enumerate(slots):
                    fresh = pod != job.pod or free < ready
                    options.append((max(ready, free) + fresh * start_hours, fresh, order, slot, name))
        begins, fresh, _, slot, name = min(options)
        ends[name] = begins + jobs[name].hours
        slots[slot] = (ends[name], jobs[name].pod)
        if fresh:
            starters.add(name)
    return starters, max(ends.values(), default=0.0)
