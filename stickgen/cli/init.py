"""`stickgen init`."""

from pathlib import Path
from typing import Annotated

import typer

app = typer.Typer()


@app.command()
def init(folder: Annotated[Path, typer.Argument(help="A new or existing folder.")]) -> None:
    """Make a project in FOLDER, overwriting none of your files. Run it again there after upgrading stickgen."""
    from stickgen.scaffold import init_project

    written, kept = init_project(folder)
    if kept:
        typer.echo(f"Left as they were: {', '.join(kept)}")
    typer.echo(
        f"Wrote {len(written)} files. Put your motion in {folder / 'data' / 'raw'}, then run `dvc repro` in {folder}."
    )
