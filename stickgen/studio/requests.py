"""What the page may ask for, and the `stickgen generate` command that asks for the same."""

import shlex
from typing import Annotated

from pydantic import AfterValidator, BaseModel, ConfigDict, Field

from stickgen.generate.controls import DEFAULT_STRENGTH
from stickgen.motion.skeleton import FPS

TAKES = 4
MAX_PARTS, MAX_PROMPT, MAX_WAYPOINTS, MAX_SEED = 12, 1000, 200, 2**32
DEFAULT_CAMERA = "three-quarter"


def _one_line(text: str) -> str:
    """Turn control characters into spaces: a terminal would act on them when the command is pasted."""
    return " ".join("".join(" " if letter < " " or "\x7f" <= letter <= "\x9f" else letter for letter in text).split())


class _Message(BaseModel):
    model_config = ConfigDict(extra="forbid", strict=True, allow_inf_nan=False, frozen=True)


class Part(_Message):
    prompt: Annotated[str, Field(max_length=MAX_PROMPT), AfterValidator(_one_line)]
    seconds: float = 4.0


class Settings(_Message):
    """Only types and sizes are checked here. Values are refused by the same code as those of `stickgen generate`."""

    parts: list[Part] = Field(min_length=1, max_length=MAX_PARTS)
    models: list[str] = Field(default=[], max_length=2)  # Empty for the default one.
    seed: int = Field(default=0, ge=0, le=MAX_SEED)  # Of the first take.
    loop: bool = False
    in_place: bool = False
    path: list[tuple[float, float]] | None = Field(default=None, max_length=MAX_WAYPOINTS)
    like: str | None = None  # The id of an earlier take.
    strength: float = DEFAULT_STRENGTH


class Export(_Message):
    take: str
    extension: str = Field(pattern=r"^\.\w{1,10}$")
    fps: float = FPS
    camera: str = DEFAULT_CAMERA


def generate_command(
    settings: Settings, model: str, like: str | None, out: str, fps: float = FPS, camera: str = DEFAULT_CAMERA
) -> str:
    """Return the command for the first take of `settings`, quoted for a POSIX shell. `like` and `out` are files."""
    first, *rest = settings.parts
    words = ["--seconds", _number(first.seconds)] if rest or not like else []
    for part in rest:
        words += ["--then", part.prompt, "--seconds", _number(part.seconds)]
    words += ["--model", model, "--seed", str(settings.seed)]
    words += ["--loop"] * settings.loop + ["--in-place"] * settings.in_place
    if settings.path is not None:
        words += ["--path", " ".join(f"{_number(x)},{_number(z)}" for x, z in settings.path)]
    if like:
        words += ["--like", like, "--strength", _number(settings.strength)]
    if fps != FPS:
        words += ["--out-fps", _number(fps)]
    if camera != DEFAULT_CAMERA:
        words += ["--camera", camera]
    words += ["--out", out]
    words = [*words, "--", first.prompt] if first.prompt.startswith("-") else [first.prompt, *words]
    return shlex.join(["stickgen", "generate", *words])


def _number(value: float) -> str:
    return repr(value).removesuffix(".0")
