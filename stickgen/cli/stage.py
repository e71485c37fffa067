"""`stickgen stage NAME`: what dvc.yaml runs."""

import time
import warnings
from typing import TYPE_CHECKING, Annotated, Any

import typer

from stickgen.errors import StickgenError, nearest
from stickgen.files import write_json
from stickgen.project import METRICS_VERSION, PHASES, VARIANTS, Project

if TYPE_CHECKING:
    from stickgen.profiles import Params
    from stickgen.train.settings import Launch

app = typer.Typer()


@app.command()
def stage(
    name: Annotated[str, typer.Argument(help="A stage of dvc.yaml, such as sft@medium.")],
    device: Annotated[str | None, typer.Option(envvar="STICKGEN_DEVICE", help="Overrides runtime.device.")] = None,
    devices: Annotated[
        int | None, typer.Option(envvar="STICKGEN_DEVICES", min=1, help="GPUs to train on. Default: the tier's count.")
    ] = None,
    no_resume: Annotated[
        bool, typer.Option("--no-resume", envvar="STICKGEN_NO_RESUME", help="Discard checkpoints and start afresh.")
    ] = False,
) -> None:
    """Run one stage without recording it. `dvc repro` calls this."""
    import psutil

    from stickgen.cost.storage import check_space, over_budget
    from stickgen.profiles import load_params
    from stickgen.scaffold import check_installed_version

    project = Project.find()
    params = load_params(project)
    _check_name(name, params)
    check_installed_version(project)
    check_space(project, params, name)
    params.runtime.device = device or params.runtime.device
    if name.partition("@")[0] in (*PHASES, "adapter"):
        figures = _train(name, project, params, _launch(name, project, params, devices, not no_resume))
    else:
        figures = _run(name, project, params)
    if figures is not None:
        seconds = figures.pop("earlier_seconds", 0) + time.time() - psutil.Process().create_time()
        write_json(
            project.metrics(name),
            {"version": METRICS_VERSION, "seconds": round(seconds, 2), "device": "cpu", **figures},
        )
        if complaint := over_budget(project, name):
            warnings.warn(complaint, stacklevel=1)


def _check_name(name: str, params: "Params") -> None:
    known = ["ingest", "embed", "curate", "evaluator", "report", *(f"adapter@{adapter}" for adapter in params.adapters)]
    known += [f"{kind}@{variant}" for kind in (*PHASES, "evaluate") for variant in VARIANTS]
    if name not in known:
        raise StickgenError(f"There is no stage {name!r}. Did you mean `{nearest(name, known)}`?")


def _run(name: str, project: Project, params: "Params") -> dict[str, Any] | None:
    profile, device = params.select(), params.runtime.device
    match name.partition("@"):
        case "ingest", _, _:
            from stickgen.cost.corpus import raw_size
            from stickgen.data.stage import ingest

            # With raw_clips, a later quote can tell that data/raw has changed.
            return {**ingest(project, profile.ingest), "raw_clips": raw_size(project).clips}
        case "embed", _, _:
            from stickgen.text.stage import embed

            return embed(project, profile.embed, device)
        case "curate", _, _:
            from stickgen.curate.stage import curate

            return curate(project, profile.curate)
        case "evaluator", _, _:
            from stickgen.evaluate.evaluator import train_evaluator

            return train_evaluator(project, profile.evaluator, device)
        case "evaluate", _, variant:
            from stickgen.evaluate.stage import evaluate

            return evaluate(project, variant, profile.evaluate, device)
    from stickgen.report.stage import report

    report(project, params)
    return None


def _launch(name: str, project: Project, params: "Params", devices: int | None, resume: bool) -> "Launch":
    import torch

    from stickgen.cost.config import load_config
    from stickgen.devices import pick_device
    from stickgen.train.settings import Launch

    on_cuda = pick_device(params.runtime.device).type == "cuda"
    by_tier = min(load_config(project).tier(name).count, torch.cuda.device_count()) if on_cuda else 1
    return Launch(params.runtime, devices or max(by_tier, 1), resume)


def _train(name: str, project: Project, params: "Params", launch: "Launch") -> dict[str, Any] | None:
    from stickgen.sizing import train_flops_per_frame
    from stickgen.train.stage import Training

    profile, (phase, _, item) = params.select(), name.partition("@")
    variant = params.adapters[item].variant if phase == "adapter" else item
    schedule = params.adapters[item] if phase == "adapter" else getattr(profile, phase)[variant]
    out = project.models / "adapters" / item if phase == "adapter" else project.models / variant / phase
    training, base = Training(project, name, out, launch), project.models / variant / "pretrain"
    if phase == "pretrain":
        figures = training.pretrain(profile.model[variant], schedule)
    else:
        figures = training.sft(base, schedule) if phase == "sft" else training.lora(base, schedule)
    if figures:
        mean_frames = figures["frames"] / figures["steps"] / schedule.batch_size
        per_frame = train_flops_per_frame(profile.model[variant], mean_frames, frozen=phase in ("lora", "adapter"))
        figures["flops_per_s"] = round(per_frame * figures["frames_per_s"])
    return figures
