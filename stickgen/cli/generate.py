"""`stickgen generate` and `stickgen merge`."""

from collections.abc import Iterator
from pathlib import Path
from typing import Annotated, Any

import typer
from typer import Argument, Option

import stickgen
from stickgen.cli.motion_files import OUTPUTS, CameraName, OutFps, Size
from stickgen.errors import StickgenError

app = typer.Typer()

Base = Annotated[Path | None, Option(help="Where an adapter's base model is, if it has moved.")]
Scale = Annotated[float, Option(help="An adapter's strength: 0 is its base, 1 is as trained.")]


@app.command()
def generate(
    prompt: Annotated[str | None, Argument(help='What the figure does, such as "a person waves".')] = None,
    model: Annotated[Path, Option(help="A model or adapter folder.")] = Path("models/small/sft"),
    out: Annotated[Path, Option(help=OUTPUTS)] = Path("motion.gif"),
    seconds: Annotated[list[float] | None, Option(help="1 to 120; default 4. Repeat it for each --then.")] = None,
    seed: int = 0,
    count: Annotated[int, Option(min=1, help="Takes of each prompt. Several files are numbered.")] = 1,
    prompts: Annotated[
        Path | None, Option(help="A text file with one prompt a line, which may end: | name=walk seconds=2")
    ] = None,
    then: Annotated[list[str] | None, Option(help="What the figure does next. May be repeated.")] = None,
    before: Annotated[Path | None, Option(help="A motion file to continue from.")] = None,
    after: Annotated[Path | None, Option(help="A motion file to lead into.")] = None,
    guidance: Annotated[float | None, Option(help="Higher follows the prompt more and varies less.")] = None,
    steps: Annotated[int | None, Option(help="Sampling steps.")] = None,
    cleanup: Annotated[bool, Option(help="Restore limb lengths and lock planted feet.")] = True,
    out_fps: OutFps = 25,
    camera: CameraName = "three-quarter",
    size: Size = None,
    scale: Scale = 1.0,
    base: Base = None,
    encoder: Annotated[Path | None, Option(help="The text encoder's folder, if it has moved.")] = None,
    device: Annotated[str, Option(help="auto, cuda, mps or cpu.")] = "auto",
) -> None:
    """Turn a sentence into an animation."""
    from stickgen.cli.batch import Batch, Prompt, read_prompts
    from stickgen.data.source_settings import hints_for
    from stickgen.motion.read.formats import read_motion
    from stickgen.motion.write.animation import Animation

    batch = Batch(read_prompts(prompt, prompts), count, out, camera, size, out_fps)
    then = then or []
    durations = _durations(seconds or [4.0], parts=1 + len(then))
    first, last = (read_motion(path, hints_for(path)) if path else None for path in (before, after))

    from stickgen.generate import sampler  # torch is imported only once the arguments have passed.
    from stickgen.generate.motion_model import MAX_SECONDS, MIN_SECONDS

    for line in batch.prompts:
        if not MIN_SECONDS <= line.options.get("seconds", MIN_SECONDS) <= MAX_SECONDS:
            raise StickgenError(f"{line.where}seconds is out of range. Ask for {MIN_SECONDS} to {MAX_SECONDS}.")
    opened = stickgen.load(model, base=base, scale=scale, device=device, encoder=encoder)
    sampling: dict[str, Any] = {
        "seed": seed,
        "guidance": sampler.GUIDANCE if guidance is None else guidance,
        "steps": sampler.STEPS if steps is None else steps,
        "cleanup": cleanup,
    }

    def takes(line: Prompt) -> Iterator[Animation]:
        script, lengths = [line.text, *then], [line.options.get("seconds", durations[0]), *durations[1:]]
        for clip in opened._clips([script] * count, lengths, before=first, after=last, **sampling):
            yield Animation(clip, line.name, ", then ".join(script))

    settings = {"model": model, "base": base, "scale": scale, "encoder": encoder, **sampling}
    settings |= {"seconds": durations, "then": then, "before": before, "after": after}
    batch.write(takes, manifest=settings if prompts or count > 1 else None)


def _durations(seconds: list[float], parts: int) -> list[float]:
    if len(seconds) not in (1, parts):
        raise StickgenError(f"--seconds is given {len(seconds)} times for {parts} parts. Give it once, or once a part.")
    return seconds * parts if len(seconds) == 1 else seconds


@app.command()
def merge(
    adapter: Annotated[Path, Argument(help="An adapter folder.")],
    out: Annotated[Path, Argument(help="The model folder to make.")],
    scale: Scale = 1.0,
    base: Base = None,
) -> None:
    """Merge an adapter into its base, giving a plain model that needs neither."""
    from stickgen.model.folder import merge_adapter

    merge_adapter(adapter, out, base, scale)
    typer.echo(out)
