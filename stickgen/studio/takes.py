"""Make the studio's takes, keep the latest, and give each as a file or as a command."""

import os
import secrets
import shutil
import warnings
import zlib
from collections import OrderedDict
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, NamedTuple

from stickgen.errors import StickgenError
from stickgen.generate.controls import check_controls
from stickgen.motion.read.formats import read_motion
from stickgen.motion.skeleton import Array
from stickgen.motion.write.animation import Animation
from stickgen.motion.write.formats import write_animations, write_motion
from stickgen.motion.write.player import player_scene
from stickgen.studio.models import Models
from stickgen.studio.requests import TAKES, Export, Settings, generate_command

KEPT_TAKES = 128  # More than the page's history holds. The longest take is 0.6 MB.


class Source(NamedTuple):
    """A clip to vary, the file that a command reads it from, and the commands that write that file."""

    clip: Array
    file: str
    commands: list[str]


class Download(NamedTuple):
    name: str
    content: bytes
    warnings: list[str]


@dataclass(frozen=True)
class Take:
    animation: Animation
    settings: Settings  # With this take's own seed.
    model: str
    argument: str  # Of `--model`.
    source: Source | None

    def file(self, extension: str) -> str:
        return f"{self.animation.name}-{self.settings.seed}{extension}"

    def commands(self, out: str, **output: Any) -> list[str]:
        like, earlier = (self.source.file, self.source.commands) if self.source else (None, [])
        return [*earlier, generate_command(self.settings, self.argument, like, out, **output)]


class Takes:
    """`make` and `download` catch warnings, so only one thread may call them. `name` names a prompt's animation."""

    def __init__(self, models: Models, name: Callable[[str], str]) -> None:
        self.models, self._name = models, name
        self._kept: OrderedDict[str, Take] = OrderedDict()

    def make(self, settings: Settings) -> list[dict[str, Any]]:
        """Return the takes of consecutive seeds by each model, as the page shows them."""
        source = None if settings.like is None else self._source(self._find(settings.like))
        shown = []
        for seed in range(settings.seed, settings.seed + TAKES):
            for model in settings.models or [self.models.default()]:
                with _caught_warnings() as messages:
                    take = self._generate(settings.model_copy(update={"seed": seed}), model, source)
                self._kept[key := secrets.token_hex(8)] = take
                if len(self._kept) > KEPT_TAKES:
                    self._kept.popitem(last=False)
                about = {"id": key, "seed": seed, "model": model, "speed": take.animation.metadata().get("speed")}
                shown.append(about | {"warnings": messages, "scene": player_scene(take.animation)})
        return shown

    def command(self, export: Export) -> str:
        """Return the shell command that writes the same file as `download`."""
        take = self._find(export.take)
        return " &&\n".join(take.commands(take.file(export.extension), fps=export.fps, camera=export.camera))

    def download(self, export: Export) -> Download:
        """Return the take's file. A sprite sheet comes in a ZIP file with its atlas."""
        take = self._find(export.take)
        with TemporaryDirectory() as scratch, _caught_warnings() as messages:
            folder = Path(scratch, "take")
            file = folder / take.file(export.extension)
            try:
                write_animations([take.animation], file, camera=export.camera, fps=export.fps)
            except StickgenError as error:
                raise StickgenError(str(error).replace(f"{folder}{os.sep}", "")) from None
            if len(list(folder.iterdir())) > 1:
                file = Path(shutil.make_archive(str(folder.with_name(file.stem)), "zip", folder))
            return Download(file.name, file.read_bytes(), messages)

    def _find(self, key: str) -> Take:
        try:
            self._kept.move_to_end(key)
            return self._kept[key]
        except KeyError:
            raise StickgenError("The studio no longer holds that take. Generate it again from its seed.") from None

    def _generate(self, settings: Settings, model: str, source: Source | None) -> Take:
        """Make one take in a call of its own, as its command does. In a batch, its last digits would differ."""
        prompts = [part.prompt for part in settings.parts]
        controls = check_controls(
            [part.seconds for part in settings.parts], loop=settings.loop, in_place=settings.in_place,
            path=settings.path, like=source.clip if source else None, strength=settings.strength if source else None,
        )  # fmt: skip
        opened = self.models.open(model)
        (animation,) = opened._animations([prompts], controls, settings.seed, guidance=None, steps=None, cleanup=True)
        animation = replace(animation, name=self._name(prompts[0]), description=", then ".join(prompts))
        return Take(animation, settings, model, self.models.argument(model), source)

    def _source(self, take: Take) -> Source:
        """Return a take as `--like` reads it from a file."""
        if take.settings.in_place:  # Its planted feet slide back, so vary the same take with its travel.
            with _caught_warnings():
                take = self._generate(take.settings.model_copy(update={"in_place": False}), take.model, take.source)
        file = f"like-{zlib.crc32(take.animation.clip.tobytes()):08x}.npy"
        with TemporaryDirectory() as scratch:
            write_motion(take.animation.clip, Path(scratch, file))
            return Source(read_motion(Path(scratch, file)), file, take.commands(file))


@contextmanager
def _caught_warnings() -> Iterator[list[str]]:
    """Yield a list that holds, once the block has ended, its warnings, even those that were given before."""
    messages: list[str] = []
    with warnings.catch_warnings(record=True, action="always", category=UserWarning) as caught:
        yield messages
    messages += dict.fromkeys(str(warning.message) for warning in caught or ())
