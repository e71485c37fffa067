"""`stickgen bench`."""

import json
from typing import Annotated

import typer
from typer import Option

from stickgen.errors import StickgenError
from stickgen.files import write_json
from stickgen.project import Project

app = typer.Typer()


@app.command()
def bench(
    variant: Annotated[str, Option(help="small, medium or large, at the size of the `full` profile.")] = "small",
    batch_size: Annotated[int | None, Option(min=1, help="Default: the profile's on a GPU, else 32.")] = None,
    steps: Annotated[int | None, Option(min=1, max=2000, help="Steps timed. Default: 256 on a GPU, else 16.")] = None,
    as_json: Annotated[bool, Option("--json", help="Print JSON.")] = False,
) -> None:
    """Time training and sampling against a stock transformer. `stickgen cost` then uses the result."""
    from stickgen.bench.run import benchmark
    from stickgen.devices import pick_device
    from stickgen.profiles import load_params
    from stickgen.sizing import TEXT_WIDTHS

    project = Project.find()
    params = load_params(project)
    if variant not in params.variants:
        raise StickgenError(f"There is no variant {variant!r}. Choose one of {', '.join(params.variants)}.")
    full, on_cuda = params.select("full"), pick_device(params.runtime.device).type == "cuda"
    batch_size = batch_size or (full.pretrain[variant].batch_size if on_cuda else 32)
    measured = benchmark(
        full.model[variant],
        TEXT_WIDTHS[full.embed.encoder],
        params.runtime,
        batch_size,
        steps or (256 if on_cuda else 16),
    )
    figures = {"version": 1, "variant": variant, **measured}
    write_json(project.state / "bench" / f"{variant}.json", figures)
    lines = (
        f"{name:30}{value:,}" if isinstance(value, int) else f"{name:30}{value}" for name, value in figures.items()
    )
    typer.echo(json.dumps(figures, indent=2) if as_json else "\n".join(lines))
