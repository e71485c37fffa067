"""Where a model's name leads: to the starter or to a folder."""

from os import PathLike
from pathlib import Path

STARTER = "starter"
STARTER_FOLDER = Path(__file__).parent / STARTER


def locate(name: str | PathLike[str]) -> Path:
    """Return the folder of the model called `name`. A folder that is called starter is written ./starter."""
    return STARTER_FOLDER if name == STARTER else Path(name)
