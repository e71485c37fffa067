"""runpod/config.yaml: each stage's GPU tier and storage budget, the limits on spending, and SSH hosts."""

import os
from collections.abc import Collection, Iterator
from dataclasses import dataclass, field
from decimal import Decimal
from difflib import get_close_matches
from pathlib import Path
from typing import Any

from stickgen.cost.catalogue import CPU, gpu_id
from stickgen.cost.prices import Book, load_book, shipped_books
from stickgen.errors import StickgenError, nearest
from stickgen.params import between, build, read_yaml
from stickgen.project import Project

DEFAULT_PRICES = "runpod-2026-11"
DEFAULT_TIER = "medium"  # For a model size that the file does not name.
NEED_NO_GPU = ("ingest", "report")
DEFAULT_BUDGETS_GB = {"ingest": 25.0, "embed": 40.0, "curate": 75.0}
DEFAULT_BUDGET_GB = 4.0


@dataclass(frozen=True)
class Tier:
    gpus: tuple[str, ...]  # RunPod ids in order of preference; none for a CPU pod.
    count: int
    budget_gb: float

    @property
    def first(self) -> str:
        return self.gpus[0] if self.gpus else CPU


@dataclass(frozen=True)
class Spending:
    spot_instances: bool
    auto_shutdown: bool
    max_cost_per_hour: Decimal
    max_usd_per_run: Decimal
    prices: str


@dataclass
class Host:
    """A machine that is reached by SSH."""

    ssh: str  # [user@]host[:port], or a name from the user's SSH config.
    usd_per_hour: float | None = between(0, default=None)
    folder: str = ".cache/stickgen"  # Absolute, or from the home folder.
    python: str | None = None  # null takes the first Python 3.11 or later that it finds.
    gpus: int | None = between(0, 64, default=None)  # null takes one if there is any.


@dataclass
class _Tier:
    gpus: list[str]
    count: int = between(1, 8, default=1)


@dataclass
class _Stage:
    tier: str | None = None
    budget_gb: float | None = between(0, default=None)


@dataclass
class _Gpu:
    type: str | None = None
    count: int = between(1, 8, default=1)


@dataclass
class _Volume:
    size_gb: int | None = between(10, 4096, default=None)  # RunPod's limits.
    raw_gb: float = between(0, default=50.0)


@dataclass
class _Training:
    network_volume: _Volume = field(default_factory=_Volume)


@dataclass
class _Cost:
    prices: str = DEFAULT_PRICES
    max_cost_per_hour: float = between(0, default=2.0)
    max_usd_per_run: float = between(0, default=10.0)
    auto_shutdown: bool = True
    spot_instances: bool = False


@dataclass
class _File:
    version: int = between(1, 1, default=1)
    gpu: _Gpu = field(default_factory=_Gpu)
    tiers: dict[str, _Tier] = field(default_factory=dict)
    stages: dict[str, _Stage] = field(default_factory=dict)
    training: _Training = field(default_factory=_Training)
    cost: _Cost = field(default_factory=_Cost)
    pod: dict[str, Any] = field(default_factory=dict)
    hosts: dict[str, Host] = field(default_factory=dict)

    def problems(self) -> Iterator[tuple[str, str]]:
        for name, stage in self.stages.items():
            if stage.tier is not None and stage.tier not in self.tiers:
                cure = f"Use `{nearest(stage.tier, self.tiers)}`, or add it" if self.tiers else "Add it"
                yield f"stages.{name}.tier", f"is {stage.tier!r}, which is not under `tiers`. {cure}"


class Config:
    def __init__(self, path: Path, content: dict[str, Any] | None = None) -> None:
        """Read `path`, unless its `content` is given."""
        content = read_yaml(path) if content is None else content
        # A section whose lines are all commented out reads as null.
        file = build(_File, {key: value for key, value in content.items() if value is not None}, path)
        for name, tier in file.tiers.items():
            tier.gpus = [gpu_id(gpu, f"{path}: a GPU of tiers.{name}", on_runpod=True) for gpu in tier.gpus]
        if file.gpu.type is not None:
            file.gpu.type = gpu_id(file.gpu.type, f"{path}: gpu.type", on_runpod=True)
        self._file = file
        self.path = path
        self.pod, self.hosts = file.pod, file.hosts
        self.volume_gb = file.training.network_volume.size_gb  # None asks for the recommended size.
        self.raw_budget_gb = file.training.network_volume.raw_gb
        self.cost = Spending(
            file.cost.spot_instances,
            file.cost.auto_shutdown,
            Decimal(str(file.cost.max_cost_per_hour)),
            Decimal(str(file.cost.max_usd_per_run)),
            file.cost.prices,
        )

    def tier(self, stage: str) -> Tier:
        """From the stage's own line, else its group's (`sft` for `sft@large`), else `gpu.type`.

        Failing those, `sft@tiny` takes the tier `tiny` if there is one, else DEFAULT_TIER.
        """
        budget, name, variant = self.budget_gb(stage), self._setting(stage, "tier"), stage.partition("@")[2]
        if name is None and variant and self._file.gpu.type is None:
            name = next((tier for tier in (variant, DEFAULT_TIER) if tier in self._file.tiers), None)
        if name is not None:
            return Tier(tuple(self._file.tiers[name].gpus), self._file.tiers[name].count, budget)
        if stage in NEED_NO_GPU:
            return Tier((), 1, budget)
        if self._file.gpu.type is not None:
            return Tier((self._file.gpu.type,), self._file.gpu.count, budget)
        near = f" The nearest name there is `{nearest(stage, self._file.stages)}`." if self._file.stages else ""
        raise StickgenError(f"{self.path}: {stage} has no tier. Give it one under `stages`, or set gpu.type.{near}")

    def budget_gb(self, stage: str) -> float:
        budget = self._setting(stage, "budget_gb")
        return DEFAULT_BUDGETS_GB.get(stage, DEFAULT_BUDGET_GB) if budget is None else budget

    def book(self) -> Book:
        """A book of the user's own must lie under runpod/, where DVC sees it change."""
        name, folder = self.cost.prices, self.path.parent
        if name not in shipped_books():
            places = (Path(os.path.normpath(start / name)) for start in (folder, folder.parent))
            if not (found := [path for path in places if path.is_file() and path.is_relative_to(folder)]):
                raise StickgenError(
                    f"{self.path}: cost.prices is {name!r}, which is neither a file under {folder.name}/ "
                    f"nor one of {', '.join(shipped_books())}."
                )
            name = str(found[0])
        return load_book(name)

    def check(self, stages: Collection[str]) -> None:
        """Refuse a line that names none of the graph's stages, and a stage that has no tier.

        A line may name a model size that the active profile lacks, unless it looks like a misspelt one.
        """
        valid = {*stages, *(stage.partition("@")[0] for stage in stages), "adapter"}
        for name in self._file.stages.keys() - valid:
            group, _, variant = name.partition("@")
            unnamed = [stage.partition("@")[2] for stage in stages if stage not in self._file.stages]
            if group not in valid or get_close_matches(variant, unnamed, cutoff=0.8):
                raise StickgenError(
                    f"{self.path}: stages.{name} is not a stage of dvc.yaml. Did you mean `{nearest(name, valid)}`?"
                )
        for stage in stages:
            self.tier(stage)

    def _setting(self, stage: str, key: str) -> Any:
        lines = (self._file.stages.get(name) for name in (stage, stage.partition("@")[0]))
        return next((getattr(line, key) for line in lines if line and getattr(line, key) is not None), None)


def load_config(project: Project) -> Config:
    return Config(project.root / "runpod" / "config.yaml")
