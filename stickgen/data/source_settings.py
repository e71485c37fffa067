"""A source's optional source.yaml."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from fnmatch import fnmatchcase
from pathlib import Path, PurePosixPath

from stickgen.errors import nearest
from stickgen.motion.read.capture import AXES, MAX_FPS, MIN_FPS, Hints
from stickgen.motion.skeleton import JOINTS
from stickgen.params import between, build, one_of, read_yaml

FILE = "source.yaml"


@dataclass
class SourceSettings:
    version: int = between(1, 1, default=1)
    fps: float | None = between(MIN_FPS, MAX_FPS, default=None)
    fps_for: dict[str, float] = field(default_factory=dict)  # By pattern of a file or folder; the last match wins.
    up: str | None = one_of(*AXES, default=None)
    joints: dict[str, str] = field(default_factory=dict)
    weight: float = between(0, default=1.0)
    licence: str = ""
    credit: str = ""

    def problems(self) -> Iterator[tuple[str, str]]:
        for name in self.joints:
            if name not in JOINTS:
                yield f"joints.{name}", f"is not a joint. Did you mean `{nearest(name, JOINTS)}`?"
        for pattern, fps in self.fps_for.items():
            if not MIN_FPS <= fps <= MAX_FPS:
                yield f"fps_for.{pattern}", f"is {fps}, but must be from {MIN_FPS} to {MAX_FPS}"

    def hints(self, file: PurePosixPath) -> Hints:
        """For a file named from the source's folder."""
        rates = [fps for pattern, fps in self.fps_for.items() if matches(file, pattern)]
        return Hints(rates[-1] if rates else self.fps, self.up, self.joints)


def matches(file: PurePosixPath, pattern: str) -> bool:
    return any(
        fnmatchcase(file.as_posix(), f"{lead}{pattern}{tail}") for lead in ("", "*/") for tail in ("", "/*", ".*")
    )


def read_settings(folder: Path) -> SourceSettings:
    path = folder / FILE
    if not path.is_file():
        return SourceSettings()
    content = {key: value for key, value in read_yaml(path).items() if value is not None}
    if isinstance(content.get("up"), str):
        content["up"] = content["up"].lower().removeprefix("+")
    if "license" in content and "licence" not in content:
        content["licence"] = content.pop("license")
    return build(SourceSettings, content, path)
