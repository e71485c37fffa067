"""params.yaml as a whole: every stage's settings, checked together before any of them starts."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any

from stickgen.curate.settings import CurateSettings
from stickgen.data.settings import IngestSettings
from stickgen.errors import StickgenError, nearest
from stickgen.evaluate.settings import EvaluateSettings, EvaluatorSettings
from stickgen.model.settings import Shape
from stickgen.params import between, build, read_yaml
from stickgen.project import PHASES, VARIANTS, Project
from stickgen.text.settings import EmbedSettings
from stickgen.train.settings import AdapterSettings, LoraSettings, Runtime, Schedule


@dataclass
class Profile:
    ingest: IngestSettings
    embed: EmbedSettings
    curate: CurateSettings
    model: dict[str, Shape]
    pretrain: dict[str, Schedule]
    sft: dict[str, Schedule]
    lora: dict[str, LoraSettings]
    evaluator: EvaluatorSettings
    evaluate: EvaluateSettings

    def problems(self) -> Iterator[tuple[str, str]]:
        for section in ("model", *PHASES):
            if set(found := getattr(self, section)) != set(VARIANTS):
                yield section, f"has {', '.join(found)}, but must have {', '.join(VARIANTS)}"


@dataclass
class Params:
    profile: str
    profiles: dict[str, Profile]
    adapters: dict[str, AdapterSettings]
    runtime: Runtime = field(default_factory=Runtime)
    version: int = between(1, 1, default=1)

    def problems(self) -> Iterator[tuple[str, str]]:
        if self.profile not in self.profiles:
            yield "profile", f"is {self.profile!r}, but must be one of {', '.join(self.profiles)}"
        for section in ("profiles", "adapters"):
            for name in getattr(self, section):  # DVC takes 007 for a number and true for a truth value.
                if not re.fullmatch(r"(?!(true|false)$)[a-z][\w-]*", name, re.ASCII | re.IGNORECASE):
                    yield f"{section}.{name}", "must be a name that starts with a letter, of letters, digits, - and _"

    def select(self, name: str | None = None) -> Profile:
        """The named profile, or the active one."""
        name = name or self.profile
        if name not in self.profiles:
            raise StickgenError(f"params.yaml has no profile {name!r}. Did you mean `{nearest(name, self.profiles)}`?")
        return self.profiles[name]


def load_params(project: Project) -> Params:
    content: dict[str, Any] = read_yaml(project.params)
    return build(Params, content, project.params)
