"""`stickgen stage NAME`: what dvc.yaml runs."""

import os
import time
from typing import TYPE_CHECKING, Annotated, Any

import typer

from stickgen.errors import StickgenError, nearest
from stickgen.files import write_json
from stickgen.project import METRICS_VERSION, PHASES, VARIANTS, Project

if TYPE_CHECKING:
    from stickgen.profiles import Params

app = typer.Typer()


@app.command()
def stage(name: Annotated[str, typer.Argument(help="A stage of dvc.yaml, such as sft@medium.")]) -> None:
    """Run one stage without recording it. `dvc repro` calls this."""
    from stickgen.profiles import load_params

    started, project = time.monotonic(), Project.find()
    params = load_params(project)
    figures = _run(name, project, params)
    if name != "report":
        seconds = figures.pop("earlier_seconds", 0) + time.monotonic() - started
        write_json(
            project.metrics(name), {"version": METRICS_VERSION, "seconds": round(seconds, 2), "device": "cpu", **figures}
        )


def _run(name: str, project: Project, params: "Params") -> dict[str, Any]:
    if name == "ingest":
        from stickgen.data.stage import ingest

        return ingest(project, params.select().ingest)
    from stickgen.report.stage import report

    report(project, params)
    return {}
