"""Disk space: budgeted, projected and taken, and the checks before and after a stage."""

import json
import math
import shutil
from collections.abc import Collection, Iterable, Iterator
from dataclasses import dataclass, replace
from pathlib import Path

from stickgen.cost.config import Config, load_config
from stickgen.cost.corpus import FRAME_BYTES, Corpus, files_under, from_processed, from_raw, size_of
from stickgen.cost.graph import cache_folder, read_graph
from stickgen.cost.projection import Forecast
from stickgen.cost.rates import is_frozen
from stickgen.errors import StickgenError
from stickgen.profiles import Params, load_params
from stickgen.project import PHASES, Project
from stickgen.sizing import TEXT_WIDTHS, parameters

GB = 1e9
CLASSES = ("raw", "processed", "embedded", "checkpoints", "other")
FREE_SHARE = 0.3
COPIES = 2  # An output, and its copy in DVC's cache.
ENVIRONMENT_GB = 3.5  # The packages and text encoder that pods keep on the volume.
VECTORS_PER_TEXT = 14  # Its tokens and the pooled vector, in half precision.
RESUME_BYTES_PER_WEIGHT = 2 * 20  # Two checkpoints, each with the weights, their average, the best and two moments.
SAMPLE_BYTES = 300e3


@dataclass(frozen=True)
class Usage:
    budget_gb: float
    projected_gb: float
    actual_gb: float = 0


def output_of(project: Project, stage: str) -> tuple[str, Path | None]:
    """A stage's class and the folder that it fills. By kind, since loading DVC would add a second to each stage."""
    kind, _, name = stage.partition("@")
    if kind in PHASES:
        return "checkpoints", project.models / name / kind
    return {
        "ingest": ("processed", project.processed),
        "embed": ("embedded", project.embedded),
        "curate": ("processed", project.curated),
        "adapter": ("checkpoints", project.models / "adapters" / name),
        "evaluator": ("checkpoints", project.models / "evaluator"),
        "evaluate": ("other", project.reports / name),
    }.get(kind, ("other", None))


def projected_bytes(forecast: Forecast, stage: str, corpus: Corpus | None = None) -> float:
    """A stage's output, the cache's copy, and what it keeps under .stickgen/ at its peak."""
    profile, kind = forecast.profile, stage.partition("@")[0]
    text_width = TEXT_WIDTHS[profile.embed.encoder]
    if training := forecast.training(stage):
        weights = parameters(training[0], text_width)
        if is_frozen(stage):  # Two thin matrices beside each square one.
            weights = round(weights * min(1, 2 * getattr(training[1], "rank", 0) / training[0].width))
        return weights * (4 * COPIES + RESUME_BYTES_PER_WEIGHT)
    if kind == "evaluator":
        return 4 * COPIES * (40 * profile.evaluator.width + 2 * text_width) * profile.evaluator.width
    if kind == "evaluate":
        return COPIES * len(PHASES) * profile.evaluate.samples * SAMPLE_BYTES
    if kind == "report":
        return COPIES * len(profile.model) * len(PHASES) * profile.evaluate.samples * SAMPLE_BYTES * 4 / 3
    if kind not in ("ingest", "embed", "curate"):
        return 0
    corpus = corpus or forecast.corpus
    motion, text = corpus.frames * FRAME_BYTES, corpus.texts * VECTORS_PER_TEXT * text_width * 2
    if kind == "curate":  # Each set holds its own clips and texts.
        return COPIES * (motion + text) * (1 + profile.curate.sft_share)
    return (COPIES + 1) * (motion if kind == "ingest" else text)  # One more in the cache that makes reruns quick.


def projected_usage(forecast: Forecast, config: Config, stages: Iterable[str]) -> dict[str, Usage]:
    budget, projected = dict.fromkeys(CLASSES, 0.0), dict.fromkeys(CLASSES, 0.0)
    budget["raw"], projected["raw"] = config.raw_budget_gb, forecast.corpus.raw_bytes / GB
    budget["other"] = projected["other"] = ENVIRONMENT_GB
    for stage in stages:
        name = output_of(forecast.project, stage)[0]
        budget[name] += config.budget_gb(stage)
        projected[name] += projected_bytes(forecast, stage) / GB
    return {name: Usage(budget[name], projected[name]) for name in CLASSES}


def actual_gb(project: Project, stages: Iterable[str]) -> dict[str, float]:
    """A file linked in two places counts once. Cached versions that dvc.lock no longer names are `other`."""
    from dvc.utils.serialize import load_yaml

    cache, lock = cache_folder(project), project.root / "dvc.lock"
    locked = load_yaml(str(lock)).get("stages", {}) if lock.is_file() else {}
    places = [("raw", project.raw)]
    for stage in stages:
        name, folder = output_of(project, stage)
        places += [(name, path) for path in (folder, project.resume(stage)) if path]
        places += [(name, path) for out in locked.get(stage, {}).get("outs", []) for path in _cached(cache, out)]
    places += [("checkpoints", path) for path in (project.models, project.state / "resume")]
    places += [("other", path) for path in (cache, project.state, project.reports, project.root / "metrics")]
    seen, totals = set(), dict.fromkeys(CLASSES, 0.0)
    for name, place in places:
        for _, status in files_under(place):
            if (status.st_dev, status.st_ino) not in seen:
                seen.add((status.st_dev, status.st_ino))
                totals[name] += status.st_size / GB
    return totals


def usage(forecast: Forecast, config: Config, stages: Collection[str]) -> dict[str, Usage]:
    actual = actual_gb(forecast.project, stages)
    return {
        name: replace(one, actual_gb=actual[name]) for name, one in projected_usage(forecast, config, stages).items()
    }


def _cached(cache: Path, out: dict[str, str]) -> Iterator[Path]:
    if md5 := out.get("md5"):
        yield (file := cache / "files" / "md5" / md5[:2] / md5[2:])
        if md5.endswith(".dir") and file.is_file():
            for entry in json.loads(file.read_bytes()):
                yield from _cached(cache, entry)


def volume_for(gb: float) -> int:
    """The nearest 10 GB that leaves 30% free, rounded up instead where that would leave under 25%."""
    return 10 * max(1, round(gb / (1 - FREE_SHARE) / 10), math.ceil(gb / 0.75 / 10))


def recommended_volume(forecast: Forecast, config: Config, stages: Iterable[str]) -> int:
    return volume_for(sum(one.projected_gb for one in projected_usage(forecast, config, stages).values()))


def recommended_volume_gb(project: Project) -> int:
    """For the whole graph in the active profile."""
    return recommended_volume(Forecast(project, load_params(project)), load_config(project), read_graph(project))


def size_text(gb: float) -> str:
    return f"{gb:,.1f} GB" if gb >= 1 else f"{gb * 1000:.{1 if 5e-5 < gb < 0.01 else 0}f} MB"


def check_space(project: Project, params: Params, stage: str) -> None:
    """Refuse a stage that will not fit. Its inputs are measured as they are now, not as last curated."""
    forecast = Forecast(project, params, live=False)
    if stage == "curate":
        inputs = size_of(project.processed) + size_of(project.embedded)
        needed = COPIES * inputs * (1 + forecast.profile.curate.sft_share)
    else:
        measure = {"ingest": from_raw, "embed": from_processed}.get(stage)
        needed = projected_bytes(forecast, stage, measure(project, forecast.profile) if measure else None)
    needed -= size_of(project.resume(stage))
    folder = output_of(project, stage)[1] or project.reports
    disk = next(path for path in folder.parents if path.exists())  # data/ may be a link to another disk.
    if needed > (free := shutil.disk_usage(disk).free):
        raise StickgenError(
            f"{stage} needs about {size_text(needed / GB)}, but {disk} has {size_text(free / GB)} free. "
            "`stickgen storage` shows what takes the space, and `dvc gc --workspace` deletes old versions."
        )


def over_budget(project: Project, stage: str, config: Config | None = None) -> str | None:
    """A warning if the stage's output, with its copy in DVC's cache and its resume state, outgrew its budget."""
    try:
        folder, config = output_of(project, stage)[1], config or load_config(project)
    except StickgenError as error:  # An error now would make DVC discard the finished stage.
        return f"{stage} is done, but its storage budget could not be checked: {error}"
    output = size_of(folder or project.reports / "index.html") if folder or stage == "report" else 0
    taken = (COPIES * output + size_of(project.resume(stage))) / GB
    if taken <= (budget := config.budget_gb(stage)):
        return None
    return (
        f"{stage} takes {size_text(taken)} with its copy in DVC's cache, over its budget of {size_text(budget)}. "
        f"Its output is kept. Raise stages.{stage}.budget_gb in {config.path.relative_to(project.root)}."
    )
