"""Batches for `stickgen generate`: read a prompt file, write each clip as it is made, and keep the manifest."""

import re
import time
import warnings
from collections.abc import Callable, Iterator, Mapping
from configparser import ConfigParser
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

import typer

from stickgen import __version__
from stickgen.cli.controls import PATH_FORM, parse_path
from stickgen.errors import StickgenError
from stickgen.files import read_text, write_json
from stickgen.motion.write.animation import Animation
from stickgen.motion.write.formats import SET_EXTENSIONS, check_output, write_animations
from stickgen.motion.write.sprites import atlas_path

MANIFEST_VERSION = 1
_SAVE_EVERY = 2.0  # Seconds. Saving the manifest after every clip would take quadratic time.
_SUBJECT = re.compile(r"^(?:(?:an?|the) (?:person|man|woman|figure|character)|someone|somebody) (?:is )?")


@dataclass(frozen=True)
class Prompt:
    text: str
    name: str = ""  # Of its animation.
    options: Mapping[str, Any] = field(default_factory=dict)  # What its line sets, in place of the command's flags.
    where: str = ""  # "FILE, line N: ", to begin a message.


def _name(value: str) -> str:
    if not re.fullmatch(r"[^\W\d][\w .-]{0,59}", value):  # It may become part of a file's name.
        raise ValueError
    return value


def _switch(value: str) -> bool:
    if value.lower() not in ConfigParser.BOOLEAN_STATES:
        raise ValueError
    return ConfigParser.BOOLEAN_STATES[value.lower()]


# The options that a line of a prompt file may set: a parser that raises ValueError, and what it expects.
LINE_OPTIONS: dict[str, tuple[Callable[[str], Any], str]] = {
    "name": (_name, "up to 60 letters, digits, spaces, dots, - or _, starting with a letter"),
    "seconds": (lambda value: float(value.removesuffix("s")), "a number such as 2.5"),
    "loop": (_switch, "yes or no"),
    "in_place": (_switch, "yes or no"),
    "path": (parse_path, PATH_FORM),
}


def read_prompts(text: str | None, file: Path | None) -> list[Prompt]:
    """The one prompt, or those of a file, each with a name of its own."""
    if file is None:
        return _named([Prompt(text or "")])
    if text is not None:
        raise StickgenError("Give either a prompt or --prompts FILE, not both.")
    lines = read_text(file).splitlines()
    prompts = [_parse(line.strip(), f"{file}, line {number}: ") for number, line in enumerate(lines, 1) if line.strip()]
    if not prompts:
        raise StickgenError(f"{file} holds no prompt. Write one a line.")
    return _named(prompts)


def _parse(line: str, where: str) -> Prompt:
    """`a person walks | name=walk seconds=2`. Without a bar and then `key=`, the whole line is the prompt."""
    text, *rest = re.split(r"\s*\|\s*(?=\w+\s*=)", line, maxsplit=1)
    if not text:
        raise StickgenError(f"{where}the prompt is empty. Write it before the bar.")
    if "|" in text:
        warnings.warn(f"{where}{text!r} is all taken as the prompt. Options go: | name=walk seconds=2", stacklevel=1)
    options: dict[str, Any] = {}
    fields = re.split(r"(?:^|[\s,;|]+)([\w-]+)\s*=", rest[0])[1:] if rest else []
    for given, value in zip(fields[::2], fields[1::2], strict=True):
        key, value = given.lower().replace("-", "_"), value.strip().rstrip(",;| ")
        if key not in LINE_OPTIONS:
            raise StickgenError(f"{where}there is no option {given!r}. A line may set {', '.join(LINE_OPTIONS)}.")
        if key in options:
            raise StickgenError(f"{where}{key} is set twice. Remove one.")
        if len(value.split()) > 1 and value[0] not in "\"'":  # As in `name=walk loop`, which is not a name.
            raise StickgenError(
                f"{where}{key} is {value!r}. Write each option as key=value, and quote one with spaces."
            )
        parse, expected = LINE_OPTIONS[key]
        try:
            options[key] = parse(value.strip("\"'"))
        except ValueError:
            raise StickgenError(f"{where}{key} is {value!r}, but must be {expected}.") from None
    return Prompt(text, options.get("name", ""), options, where)


def _named(prompts: list[Prompt]) -> list[Prompt]:
    """Name the rest after their words: "a person walks slowly" is `walks_slowly`, and a second is `walks_slowly_2`."""
    taken: set[str] = set()
    for prompt in prompts:
        if prompt.name and prompt.name.casefold() in taken:
            raise StickgenError(f"{prompt.where}an earlier line has the name {prompt.name!r}. Choose another.")
        taken.add(prompt.name.casefold())
    named = []
    for prompt in prompts:
        name = prompt.name
        if not name:
            words = _SUBJECT.sub("", " ".join(re.findall(r"\w+", prompt.text.casefold()))).split()
            name = stem = "_".join(words[:6])[:50] or "animation"
            number = 1
            while name in taken:
                name = f"{stem}_{(number := number + 1)}"
            taken.add(name)
        named.append(replace(prompt, name=name))
    return named


@dataclass(frozen=True)
class Batch:
    """`count` takes of each prompt. A GLB or a sprite sheet holds a take of every prompt; other files one clip."""

    prompts: list[Prompt]
    count: int
    out: Path
    camera: str
    size: int | None
    fps: float

    def __post_init__(self) -> None:
        check_output(self.out, self.camera, self.size, self.fps)
        for path, _, _ in self._files():
            check_output(path)

    def _files(self) -> Iterator[tuple[Path, range, int]]:
        """Each file in the order of writing, with the indices of its prompts, and its take."""
        prompts, count = len(self.prompts), self.count
        if self.out.suffix.lower() in SET_EXTENSIONS:
            for take in range(count):
                yield self._path(_number(take, count)), range(prompts), take
            return
        for index, prompt in enumerate(self.prompts):
            for take in range(count):
                if "name" in prompt.options:
                    path = self._path(prompt.name, _number(take, count))
                else:
                    path = self._path(_number(index * count + take, prompts * count))
                yield path, range(index, index + 1), take

    def _path(self, *labels: str) -> Path:
        return self.out.with_stem("-".join([self.out.stem, *filter(None, labels)]))

    def write(self, takes: Callable[[Prompt], Iterator[Animation]], manifest: Mapping[str, Any] | None) -> None:
        """Write and print each file as soon as `takes` has made its clips. `manifest` holds the settings to record."""
        running: dict[int, Iterator[Animation]] = {}
        rows: list[dict[str, Any]] = []
        saved_at = -_SAVE_EVERY
        try:
            for path, indices, take in self._files():
                if take == 0:
                    running = {index: takes(self.prompts[index]) for index in indices}
                animations = [next(running[index]) for index in indices]
                written = write_animations(animations, path, camera=self.camera, size=self.size, fps=self.fps)
                if manifest is not None:
                    for index, animation in zip(indices, written, strict=True):
                        row: dict[str, Any] = {"file": path.name}
                        if path.suffix.lower() == ".png":
                            row["atlas"] = atlas_path(path).name
                        row |= {"seed": manifest["seed"], "take": take, "options": dict(self.prompts[index].options)}
                        rows.append(row | animation.metadata())
                    if time.monotonic() > saved_at + _SAVE_EVERY:
                        self._save_manifest(manifest, rows)
                        saved_at = time.monotonic()
                typer.echo(path)
        finally:
            if manifest is not None and rows:
                typer.echo(f"manifest: {self._save_manifest(manifest, rows)}", err=True)  # stdout lists clips only.

    def _save_manifest(self, settings: Mapping[str, Any], rows: list[dict[str, Any]]) -> Path:
        path = self.out.with_name(f"{self.out.name}.manifest.json")
        output = {"count": self.count, "camera": self.camera, "size": self.size, "out_fps": self.fps}
        content = {
            "version": MANIFEST_VERSION,
            "stickgen": __version__,
            "complete": len(rows) == len(self.prompts) * self.count,
            "settings": {key: str(value) if isinstance(value, Path) else value for key, value in settings.items()}
            | output,
            "clips": rows,
        }
        write_json(path, content)
        return path


def _number(index: int, total: int) -> str:
    """The 1-based number, padded so that names sort, or nothing if there is only one."""
    return f"{index + 1:0{len(str(total))}}" if total > 1 else ""
