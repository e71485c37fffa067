"""`stickgen adapt`."""

import typer

app = typer.Typer()
