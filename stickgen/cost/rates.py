"""Training speeds that have been measured: by the stages themselves, and by `stickgen bench`."""

import math
from collections.abc import Iterable
from dataclasses import dataclass

from stickgen.cost.catalogue import known_card
from stickgen.cost.ledger import read_ledger
from stickgen.files import read_json
from stickgen.project import METRICS_VERSION, Project

FROZEN = ("lora", "adapter")


@dataclass(frozen=True)
class Rate:
    source: str  # A stage, or "bench small".
    device: str
    devices: int
    frames_per_s: float
    size: float  # FLOPs a frame with every weight trained, so that LoRA runs compare with the others.
    frames_per_step: float | None  # The benchmark records neither this nor the next.
    load_seconds: float | None  # The stage's time outside its training loop.
    written: float

    @property
    def gpu(self) -> str | None:
        card = known_card(self.device)
        return card.id if card else None


def is_frozen(stage: str) -> bool:
    return stage.partition("@")[0] in FROZEN


def stage_rates(project: Project) -> list[Rate]:
    rates = []
    for kind in ("pretrain", "sft", *FROZEN):
        for file in sorted(project.metrics(kind).parent.glob(f"{kind}-*.json")):
            run = read_json(file, METRICS_VERSION)
            if run.get("frames_per_s") and run.get("steps"):
                rates.append(
                    Rate(
                        file.stem.replace("-", "@", 1),
                        run["device_name"],
                        run["devices"],
                        run["frames_per_s"],
                        run["flops_per_s"] / run["frames_per_s"] * (1.5 if kind in FROZEN else 1),
                        run["frames"] / run["steps"],
                        max(0, run["seconds"] - run["train_seconds"]),
                        file.stat().st_mtime,
                    )
                )
    return rates


def bench_rates(project: Project) -> list[Rate]:
    rates = []
    for file in sorted((project.state / "bench").glob("*.json")):
        run = read_json(file, METRICS_VERSION)
        speed, written = run["train_frames_per_s"], file.stat().st_mtime
        rates.append(
            Rate(f"bench {file.stem}", run["device_name"], 1, speed, run["flops_per_s"] / speed, None, None, written)
        )
    return rates


def local_rates(project: Project, rates: Iterable[Rate]) -> list[Rate]:
    """Those of the device that this machine used last. A stage's metrics may have come from a pod."""
    rented = {(attempt.stage, attempt.gpu) for attempt in read_ledger(project) if attempt.outcome == "done"}
    own = [rate for rate in rates if (rate.source, rate.gpu) not in rented]
    latest = max(own, key=lambda rate: rate.written, default=None)
    return [rate for rate in own if latest and rate.device == latest.device]


def closest(rates: Iterable[Rate], stage: str, size: float) -> Rate | None:
    """The run most like a stage: by the network's size, then by being that stage, or of its kind."""

    def distance(rate: Rate) -> float:
        unlike = (rate.source != stage) + (rate.source.partition("@")[0] != stage.partition("@")[0])
        unlike += 2 * (is_frozen(rate.source) != is_frozen(stage)) + 4 * (rate.load_seconds is None)
        return abs(math.log(rate.size / size)) + 0.1 * unlike

    return min(rates, key=distance, default=None)
