"""`stickgen studio`."""

import typer

app = typer.Typer()
