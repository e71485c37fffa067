"""Price a set of stages by one of four kinds of figure: reference, projected, measured or paid."""

import math
from collections import Counter, defaultdict
from collections.abc import Hashable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from decimal import Decimal

from stickgen.cost.catalogue import CARDS, CPU, known_card
from stickgen.cost.config import Config, load_config
from stickgen.cost.corpus import read_metrics
from stickgen.cost.graph import Graph, read_graph, select, with_upstream
from stickgen.cost.ledger import Attempt
from stickgen.cost.prices import (
    HOURS_A_MONTH,
    INTERRUPTIBLE,
    REFERENCE_BOOK,
    REFERENCE_HOURS,
    REFERENCE_NOTE,
    Book,
    exact,
    load_book,
    rent,
)
from stickgen.cost.projection import ASSUMPTIONS, LOAD_SECONDS, POD_START_HOURS, Forecast, Span, variant_of
from stickgen.errors import StickgenError, nearest
from stickgen.profiles import Params

INTERRUPTIONS_PER_HOUR = 0.1  # An assumption: no provider publishes one.
SHARED = "shared"
SPOT_WITHDRAWN = "cost.spot_instances is true, but RunPod has withdrawn spot pods: these are on-demand prices."


@dataclass(frozen=True)
class Usd:
    """A range of money. `unknown` counts the parts that have no price and are left out of it."""

    low: Decimal = Decimal(0)
    high: Decimal = Decimal(0)
    unknown: int = 0

    @classmethod
    def of(cls, amount: Decimal | None) -> "Usd":
        return cls(unknown=1) if amount is None else cls(amount, amount)

    def __add__(self, other: "Usd") -> "Usd":
        return Usd(self.low + other.low, self.high + other.high, self.unknown + other.unknown)


@dataclass(frozen=True)
class Line:
    """One stage on one card."""

    stage: str
    variant: str
    gpu: str
    count: int
    hours: Span | None
    usd: Usd
    basis: str
    pending: bool = False  # Paid by the clock, with the bill still to come.

    def times(self, margin: float) -> "Line":
        usd = Usd(self.usd.low * exact(margin), self.usd.high * exact(margin), self.usd.unknown)
        return replace(self, hours=self.hours and self.hours.times(margin), usd=usd)


def total_usd(lines: Iterable[Line]) -> Usd:
    return sum((line.usd for line in lines), Usd())


def total_hours(lines: Iterable[Line]) -> Span:
    spans = [line.hours for line in lines if line.hours]
    return Span(sum(span.low for span in spans), sum(span.high for span in spans))


@dataclass(frozen=True)
class Quote:
    kind: str
    book: Book
    market: str
    lines: list[Line]
    notes: list[str] = field(default_factory=list)
    stand_ins: Sequence[str] = ()  # The variants that only borrow their names.
    volume_gb: float = 0
    months: float = 0
    wall_hours: float = 0  # From the first pod's start to the last one's end, at most.

    @property
    def storage(self) -> Usd:
        return Usd.of(self.book.volume_usd(self.volume_gb, self.months))

    @property
    def total(self) -> Usd:
        return total_usd(self.lines) + self.storage

    def by_variant(self) -> dict[str, list[Line]]:
        names = (SHARED, *(line.variant for line in self.lines))
        groups = {name: [line for line in self.lines if line.variant == name] for name in names}
        return {name: lines for name, lines in groups.items() if lines}

    def with_volume(self, gb: float, months: float | None = None) -> "Quote":
        """Add a volume that is kept for `months`, or else for the run's length in whole hours."""
        if months is None:
            months = math.ceil(self.wall_hours) / HOURS_A_MONTH
        return replace(self, volume_gb=gb, months=months)

    def with_margin(self, margin: float) -> "Quote":
        if margin == 1:
            return self
        note = f"Hours and their USD are multiplied by {margin:g} for experiments; the volume's size is not."
        lines = [line.times(margin) for line in self.lines]
        return replace(self, lines=lines, notes=[*self.notes, note], wall_hours=self.wall_hours * margin)


@dataclass(frozen=True)
class Interruptions:
    restarts: float = 0
    lost_hours: float = 0  # Work done twice, and the start-up of each new pod.


def interruptions(hours: float, checkpoint_seconds: float | None) -> Interruptions:
    """Return the expected losses. A stage without checkpoints (None) loses half of itself each time."""
    unsaved = hours if checkpoint_seconds is None else min(hours, checkpoint_seconds / 3600)
    restarts = hours * INTERRUPTIONS_PER_HOUR
    return Interruptions(restarts, restarts * (unsaved / 2 + POD_START_HOURS.middle + LOAD_SECONDS.middle / 3600))


@dataclass(frozen=True)
class Job:
    pod: Hashable  # Jobs that ask for the same pod can follow one another on it.
    hours: float
    upstream: Sequence[str] = ()


def schedule(jobs: Mapping[str, Job], at_once: int, start_hours: float) -> tuple[set[str], float]:
    """Return the jobs that must start a pod, and the hours until the last one ends. No pod is kept idle."""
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


def choose_stages(
    graph: Graph, params: Params, targets: Sequence[str], variants: Sequence[str], upstream: bool = False
) -> list[str]:
    """Return the named stages of the named variants, with the shared stages they need, or with all that they need."""
    for name in set(variants) - set(params.variants):
        raise StickgenError(f"There is no variant {name!r}. Did you mean `{nearest(name, params.variants)}`?")
    named = select(graph, targets) if targets else list(graph)
    if variants:
        shared = (None,) if targets else ()  # Otherwise the report would bring in every variant.
        named = [stage for stage in named if variant_of(params, stage) in (*variants, *shared)]
    if not named:
        raise StickgenError(f"No stage is both {' or '.join(targets)} and of {' or '.join(variants)}. Drop one option.")
    needed = with_upstream(graph, named)
    return [stage for stage in needed if upstream or stage in named or variant_of(params, stage) is None]


@dataclass(frozen=True)
class Pricer:
    """Makes quotes for one project, in one market of one price book."""

    forecast: Forecast
    config: Config
    graph: Graph
    book: Book
    market: str

    def at_plan_prices(self) -> "Pricer":
        book = load_book(REFERENCE_BOOK)
        return replace(self, book=book, market=book.market())

    def reference(self, stages: Sequence[str]) -> Quote:
        planned = [(stage, *REFERENCE_HOURS[stage]) for stage in stages if stage in REFERENCE_HOURS]
        lines = [self._line(stage, gpu, 1, Span(hours, hours), "the plan") for stage, gpu, hours in planned]
        notes = [REFERENCE_NOTE]
        if left_out := dict.fromkeys(stage.partition("@")[0] for stage in stages if stage not in REFERENCE_HOURS):
            notes.append(f"It has no hours for {', '.join(left_out)}.")
        return Quote("reference", self.book, self.market, lines, notes)

    def projected(self, stages: Sequence[str], at_once: int = 1) -> Quote:
        pods = {stage: self.pod_for(stage) for stage in stages}
        estimates = {stage: self.forecast.estimate(stage, *pods[stage]) for stage in stages}
        jobs = {
            stage: Job(pods[stage], estimate.hours.high, self.graph[stage].upstream)
            for stage, estimate in estimates.items()
            if estimate and stage != "report"
        }
        starters, wall_hours = schedule(jobs, at_once, POD_START_HOURS.high)
        lines = []
        for stage, estimate in estimates.items():
            if estimate is None:
                lines.append(self._line(stage, *pods[stage], None, "cannot be projected"))
                continue
            if stage not in jobs:
                lines.append(Line(stage, SHARED, CPU, 1, estimate.hours, Usd(), "runs on this machine"))
                continue
            hours, basis, (gpu, count) = estimate.hours, estimate.basis, pods[stage]
            if self.market in INTERRUPTIBLE:
                hours = Span(*(end + interruptions(end, self.checkpoint_seconds(stage)).lost_hours for end in hours))
            if stage in starters:
                hours, basis = hours.plus(POD_START_HOURS), f"{basis}, starts a pod"
            if gpu in CARDS and not CARDS[gpu].fits(self.forecast.memory_gb(stage) / count):
                basis += ", batch split to fit"
            if (self.book.rate(gpu, self.market) or 0) * count > self.config.cost.max_cost_per_hour:
                basis += ", over cost.max_cost_per_hour"
            lines.append(self._line(stage, gpu, count, hours, basis))
        notes = [
            f"Profile {self.forecast.profile_name}, on {self.forecast.corpus.label}.",
            f"Until a run on that card has been measured: {ASSUMPTIONS}.",
            f"Pods started: {len(starters)}, {at_once} at a time, ending within {wall_hours:.1f} h.",
        ]
        if self.forecast.profile.embed.encoder == "hf":
            notes.append(f"The text encoder is taken to be {self.forecast.text_width} wide.")
        if self.market in INTERRUPTIBLE:
            notes.append(f"Includes the work lost to an interruption every {1 / INTERRUPTIONS_PER_HOUR:g} h (assumed).")
        elif self.config.cost.spot_instances:
            notes.append(SPOT_WITHDRAWN)
        stand_ins = [name for name, shape in self.forecast.profile.model.items() if shape.stand_in]
        return Quote("projected", self.book, self.market, lines, notes, stand_ins, wall_hours=wall_hours)

    def measured(self, stages: Sequence[str]) -> Quote:
        lines = []
        for stage in stages:
            if run := read_metrics(self.forecast.project, stage):
                device, hours = run.get("device_name", CPU), run["seconds"] / 3600
                card = known_card(device)
                line = self._line(stage, card.id if card else device, run.get("devices", 1), Span(hours, hours), "")
                if run["device"] == "cuda":
                    lines.append(replace(line, basis="at the book's rate"))
                else:
                    lines.append(replace(line, count=1, usd=Usd(), basis="no GPU to rent"))
        notes = [f"The last run of each stage, from metrics/: {len(lines)} of {len(stages)} have one."]
        project, variants = self.forecast.project, self.forecast.params.variants
        stand_ins = [name for name in variants if read_metrics(project, f"pretrain@{name}").get("stand_in")]
        return Quote("measured", self.book, self.market, lines, notes, stand_ins)

    def paid(self, attempts: Iterable[Attempt]) -> Quote:
        groups = defaultdict(list)
        for attempt in attempts:
            gpu = CPU if attempt.gpu.upper() == CPU else attempt.gpu
            groups[attempt.stage, gpu, attempt.count, attempt.host].append(attempt)
        lines = []
        for (stage, gpu, count, host), tries in groups.items():
            hours = sum(attempt.seconds for attempt in tries) / 3600
            outcomes = [f"{times} {outcome}" for outcome, times in Counter(one.outcome for one in tries).items()]
            source = min(tries, key=lambda attempt: attempt.billed).basis
            line = self._line(stage, gpu, count, Span(hours, hours), f"{', '.join(outcomes)}; {source}")
            usd = sum((attempt.usd for attempt in tries), Decimal(0))
            paid = Usd.of(usd) if any(one.priced for one in tries) else Usd(unknown=1)
            lines.append(replace(line, usd=paid, pending=not host and not all(one.billed for one in tries)))
        note = "From the ledger, at each pod's own rate, with start-up and failed attempts."
        return Quote("paid", self.book, self.market, lines, [note if lines else "The ledger has no remote run."])

    def pod_for(self, stage: str) -> tuple[str, int]:
        """Return the card that `stickgen run` asks for first: the tier's first with a price within the hourly cap."""
        tier = self.config.tier(stage)
        priced = {gpu: rate for gpu in tier.gpus if (rate := self.book.rate(gpu, self.market)) is not None}
        within = [gpu for gpu, rate in priced.items() if rate * tier.count <= self.config.cost.max_cost_per_hour]
        return next(iter(within or priced), tier.first), tier.count if tier.gpus else 1

    def checkpoint_seconds(self, stage: str) -> float | None:
        return self.forecast.params.runtime.checkpoint_seconds if self.forecast.training(stage) else None

    def _line(self, stage: str, gpu: str, count: int, hours: Span | None, basis: str) -> Line:
        rate = self.book.rate(gpu, self.market)
        usd = Usd(unknown=1)
        if hours is not None and rate is not None:
            usd = Usd(rent(hours.low, rate, count), rent(hours.high, rate, count))
        return Line(stage, variant_of(self.forecast.params, stage) or SHARED, gpu, count, hours, usd, basis)


def open_pricer(forecast: Forecast, prices: str | None = None, market: str | None = None) -> Pricer:
    """Return a pricer with the named price book, or else the one in runpod/config.yaml."""
    config, graph = load_config(forecast.project), read_graph(forecast.project)
    config.check(graph)
    book = load_book(prices) if prices else config.book()
    return Pricer(forecast, config, graph, book, book.market(market))
