"""How long a stage will take on a card, from its steps and FLOPs and the assumptions below."""

from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

from stickgen.cost.catalogue import CARDS, CPU
from stickgen.cost.corpus import Corpus, find_corpus, read_metrics
from stickgen.cost.rates import Rate, bench_rates, closest, is_frozen, local_rates, stage_rates
from stickgen.model.settings import Shape
from stickgen.profiles import Params
from stickgen.project import PHASES, Project
from stickgen.sizing import Work, training_work
from stickgen.train.settings import Schedule


class Span(NamedTuple):
    low: float
    high: float

    def times(self, factor: float) -> "Span":
        return Span(self.low * factor, self.high * factor)

    def plus(self, other: "Span") -> "Span":
        return Span(self.low + other.low, self.high + other.high)

    @property
    def middle(self) -> float:
        return (self.low + self.high) / 2


UTILISATION = Span(0.10, 0.25)  # Of the card's peak rate.
STEP_FLOOR_MS = Span(10, 30)  # A small network on a big card waits for Python and kernel launches.
LOAD_SECONDS = Span(30, 120)  # Imports, loading, compiling and saving, in each stage that uses torch.
POD_START_HOURS = Span(2 / 60, 6 / 60)
MEASURED_SPREAD = 0.1  # Either side of a measured rate: hosts differ.
ITEMS_PER_SECOND = {
    "ingest": Span(10, 50),
    "embed": Span(1000, 5000),
    "curate": Span(100, 500),
    "evaluate": Span(10, 50),
}
LOCAL_LOAD_SECONDS = 12  # Used until a stage has run here; about what importing torch and Lightning takes.
SIZE_EXPONENT = 0.7  # A CPU's time grows more slowly than the FLOPs do: wider products run nearer its peak.
OTHER_MEMORY_GB = 3.0  # The text encoder, the evaluator or sampling.

ASSUMPTIONS = (
    f"{UTILISATION.low:.0%} to {UTILISATION.high:.0%} of a card's peak rate, "
    f"at least {STEP_FLOOR_MS.low:g} to {STEP_FLOOR_MS.high:g} ms a step, "
    f"{LOAD_SECONDS.low:g} to {LOAD_SECONDS.high:g} s to load a stage "
    f"and {POD_START_HOURS.low * 60:g} to {POD_START_HOURS.high * 60:g} min to start a pod"
)


@dataclass(frozen=True)
class Estimate:
    hours: Span  # Without the pod's start-up.
    basis: str


@dataclass(frozen=True)
class LocalEstimate:
    device: str
    seconds: float
    basis: str


def variant_of(params: Params, stage: str) -> str | None:
    kind, _, name = stage.partition("@")
    if kind == "adapter" and name in params.adapters:
        return params.adapters[name].variant
    return name if name in params.variants else None


class Forecast:
    """Projections for one profile and corpus. Without `live`, nothing under .stickgen/ is read."""

    def __init__(
        self, project: Project, params: Params, profile: str | None = None, clips: int | None = None, live: bool = True
    ) -> None:
        self.project, self.params, self.live = project, params, live
        self.profile_name = profile or params.profile
        self.profile = params.select(profile)
        self._clips = clips

    @cached_property
    def corpus(self) -> Corpus:
        return find_corpus(self.project, self.profile, self._clips)

    @cached_property
    def rates(self) -> list[Rate]:
        return stage_rates(self.project) + (bench_rates(self.project) if self.live else [])

    def training(self, stage: str) -> tuple[Shape, Schedule] | None:
        kind, _, name = stage.partition("@")
        variant = variant_of(self.params, stage)
        if variant is None or kind not in (*PHASES, "adapter"):
            return None
        schedules = self.params.adapters if kind == "adapter" else getattr(self.profile, kind)
        return self.profile.model[variant], schedules[name]

    def work(self, stage: str) -> Work | None:
        """None for a stage that trains no generator."""
        if (found := self.training(stage)) is None:
            return None
        shape, schedule = found
        pretraining = stage.startswith("pretrain@")
        drawn = self.corpus.pretrain if pretraining else self.corpus.drawn_from(getattr(schedule, "sources", []))
        return training_work(shape, schedule, self.profile.embed.encoder, drawn.clips, max(1, drawn.mean_frames))

    def memory_gb(self, stage: str) -> float:
        work = self.work(stage)
        return work.memory_gb if work else 0 if stage in ("ingest", "curate", "report") else OTHER_MEMORY_GB

    def estimate(self, stage: str, gpu: str, count: int = 1) -> Estimate | None:
        """None where nothing is known: a stage of the user's own, or training on a CPU pod."""
        if (work := self.work(stage)) is None:
            seconds = self._other_seconds(stage)
            return Estimate(seconds.times(1 / 3600), "assumed rate") if seconds else None
        if gpu not in CARDS:
            return None
        at_peak = work.flops / work.steps / count / (CARDS[gpu].tflops * 1e12)
        step = Span(
            max(STEP_FLOOR_MS.low / 1000, at_peak / UTILISATION.high),
            max(STEP_FLOOR_MS.high / 1000, at_peak / UTILISATION.low),
        )
        load, basis = LOAD_SECONDS, "assumed rate"
        if rate := closest((rate for rate in self.rates if rate.gpu == gpu), stage, _size(stage, work)):
            # The truth lies between the measured time a step and the measured FLOPs a second.
            frames = work.frames / work.steps
            same_time = (rate.frames_per_step or frames) / rate.frames_per_s
            same_flops = frames * _size(stage, work) / count / (rate.frames_per_s * rate.size / rate.devices)
            least, most = sorted((same_time, same_flops))
            low, high = (min(max(end, least), most) for end in step)
            step, basis = Span(low * (1 - MEASURED_SPREAD), high * (1 + MEASURED_SPREAD)), f"rate of {rate.source}"
            if rate.load_seconds is not None:
                load = Span(rate.load_seconds, rate.load_seconds)
        return Estimate(step.times(work.steps).plus(load).times(1 / 3600), basis)

    def _other_seconds(self, stage: str) -> Span | None:
        kind = stage.partition("@")[0]
        if kind == "report":
            return Span(5, 20)
        if kind == "evaluator":
            return STEP_FLOOR_MS.times(self.profile.evaluator.steps / 1000).plus(LOAD_SECONDS)
        if kind not in ITEMS_PER_SECOND:
            return None
        settings = self.profile.evaluate
        sampled = len(PHASES) * (settings.seeds * min(settings.max_clips, self.corpus.clips) + settings.samples)
        items = {"embed": self.corpus.texts, "evaluate": sampled}.get(kind, self.corpus.clips)
        seconds = Span(items / ITEMS_PER_SECOND[kind].high, items / ITEMS_PER_SECOND[kind].low)
        return seconds.plus(LOAD_SECONDS if kind in ("embed", "evaluate") else Span(5, 20))

    def local(self, stage: str) -> LocalEstimate | None:
        """The stage on this machine, at the speed measured here. None until something has been measured."""
        last = read_metrics(self.project, stage)
        if (work := self.work(stage)) is None:
            same_work = last and self._clips is None and self.profile_name == self.params.profile
            return LocalEstimate(last.get("device_name", CPU), last["seconds"], "its last run") if same_work else None
        rates, size = local_rates(self.project, self.rates), _size(stage, work)
        if (rate := closest(rates, stage, size)) is None:
            return None
        timed = closest((other for other in rates if other.load_seconds is not None), stage, size)
        load = (timed.load_seconds or 0) if timed else LOCAL_LOAD_SECONDS
        frames: float = work.frames
        if rate.source == stage and last["planned_steps"] == work.steps:
            frames *= last["steps"] / work.steps  # It is likely to stop early where it did before.
        seconds = frames / rate.frames_per_s * (size / rate.size) ** SIZE_EXPONENT
        return LocalEstimate(rate.device, load + seconds, f"rate of {rate.source}")


def _size(stage: str, work: Work) -> float:
    return work.flops / work.frames * (1.5 if is_frozen(stage) else 1)
