"""`stickgen generate` and `stickgen merge`."""

from pathlib import Path
from typing import Annotated

import typer
from typer import Argument, Option

import stickgen
from stickgen.errors import StickgenError

app = typer.Typer()

Base = Annotated[Path | None, Option(help="Where an adapter's base model is, if it has moved.")]
Scale = Annotated[float, Option(help="An adapter's strength: 0 is its base, 1 is as trained.")]


@app.command()
def generate(
    prompt: Annotated[str | None, Argument(help='What the figure does, such as "a person waves".')] = None,
    model: Annotated[Path, Option(help="A model or adapter folder.")] = Path("models/small/sft"),
    out: Annotated[Path, Option(help="Ends in .gif, .mp4, .npy, .motion, .bvh or .html.")] = Path("motion.gif"),
    seconds: Annotated[list[float] | None, Option(help="1 to 120; default 4. Repeat it for each --then.")] = None,
    seed: int = 0,
    count: Annotated[int, Option(min=1, help="Takes of each prompt. Several files are numbered.")] = 1,
    prompts: Annotated[Path | None, Option(help="A text file with one prompt a line.")] = None,
    then: Annotated[list[str] | None, Option(help="What the figure does next. May be repeated.")] = None,
    before: Annotated[Path | None, Option(help="A motion file to continue from.")] = None,
    after: Annotated[Path | None, Option(help="A motion file to lead into.")] = None,
    guidance: Annotated[float | None, Option(help="Higher follows the prompt more and varies less.")] = None,
    steps: Annotated[int | None, Option(help="Sampling steps.")] = None,
    cleanup: Annotated[bool, Option(help="Restore limb lengths and lock planted feet.")] = True,
    camera: Annotated[str, Option(help="three-quarter, front, side or top.")] = "three-quarter",
    scale: Scale = 1.0,
    base: Base = None,
    encoder: Annotated[Path | None, Option(help="The text encoder's folder, if it has moved.")] = None,
    device: Annotated[str, Option(help="auto, cuda, mps or cpu.")] = "auto",
) -> None:
    """Turn a sentence into an animation."""
    from stickgen.data.source_settings import hints_for
    from stickgen.motion.read.formats import read_motion
    from stickgen.motion.write.formats import check_output, write_motion

    check_output(out, camera)
    openings, then, seconds = _prompts(prompt, prompts), then or [], seconds or [4.0]
    if len(seconds) not in (1, 1 + len(then)):
        raise StickgenError(
            f"--seconds is given {len(seconds)} times for {1 + len(then)} parts. Give it once, or once a part."
        )
    durations = seconds * (1 + len(then)) if len(seconds) == 1 else seconds
    first, last = (read_motion(path, hints_for(path)) if path else None for path in (before, after))
    opened = stickgen.load(model, base=base, scale=scale, device=device, encoder=encoder)
    total = len(openings) * count
    for number, opening in enumerate(openings):
        parts = list(zip([opening, *then], durations, strict=True))
        clips = opened.timeline(
            parts, count, seed, guidance=guidance, steps=steps, cleanup=cleanup, before=first, after=last
        )
        for index, clip in enumerate(clips, number * count + 1):
            path = out if total == 1 else out.with_stem(f"{out.stem}-{index:0{len(str(total))}}")
            write_motion(clip, path, description=", then ".join([opening, *then]), camera=camera)
            typer.echo(path)


def _prompts(prompt: str | None, file: Path | None) -> list[str]:
    if file is None:
        return [prompt or ""]
    if prompt is not None:
        raise StickgenError("Give either a prompt or --prompts FILE, not both.")
    try:
        lines = [line.strip() for line in file.read_text(encoding="utf-8-sig").splitlines() if line.strip()]
    except UnicodeDecodeError:
        raise StickgenError(f"{file} is not UTF-8. Save it as UTF-8.") from None
    if not lines:
        raise StickgenError(f"{file} holds no prompt. Write one a line.")
    return lines


@app.command()
def merge(
    adapter: Annotated[Path, Argument(help="An adapter folder.")],
    out: Annotated[Path, Argument(help="The model folder to make.")],
    scale: Scale = 1.0,
    base: Base = None,
) -> None:
    """Fold an adapter into its base, giving a plain model that needs neither."""
    from stickgen.model.folder import merge_adapter

    merge_adapter(adapter, out, base, scale)
    typer.echo(out)
