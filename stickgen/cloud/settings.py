"""The `pod` section of runpod/config.yaml."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import PurePosixPath
from re import fullmatch

from stickgen.cost.config import Config
from stickgen.errors import StickgenError
from stickgen.params import between, build


@dataclass
class Seconds:
    poll: float = between(0.01, 300, default=5)
    request: float = between(0.1, default=60)  # One call to RunPod.
    lookup: float = between(0, default=90)  # How long a new pod, or a pod's last write, may take to show.
    capacity: float = between(0, default=900)  # For stock, or for room under max_cost_per_hour.
    start: float = between(1, default=900)  # From creation to the supervisor's first word.
    silence: float = between(1, default=300)  # Without a word from a pod that has started, or from the provider.
    grace: float = between(1, default=60)  # For a stage to checkpoint and its pod to end.
    billing: float = between(0, default=3 * 3600)  # Until a pod's bill is taken as complete.

    def problems(self) -> Iterator[tuple[str, str]]:
        if self.silence < 3 * self.poll:
            yield "silence", f"is {self.silence:g}, but must be at least three times poll ({self.poll:g})"


@dataclass
class PodSettings:
    image: str = "runpod/pytorch:1.0.2-cu1281-torch280-ubuntu2404"
    registry: str | None = None  # The name or id of a credential saved on RunPod, for a private image.
    min_cuda: str = "12.8"
    volume: str | None = None  # An id; null takes the one that `stickgen volume create` made.
    data_center: str | None = None  # For a new volume; null takes the one with the best stock.
    disk_gb: int = between(1, default=20)  # Added to the job's inputs and its stages' budgets.
    cpu: str | None = None  # A CPU pod's flavour; null tries each, cheapest first.
    vcpus: int = between(2, default=8)
    retries: int = between(0, default=2)  # New pods for one stage, after lost ones.
    send: list[str] = field(default_factory=list)  # Paths that go along although dvc.yaml does not list them.
    leave_on_volume: list[str] = field(default_factory=list)  # Outputs that are not downloaded.
    seconds: Seconds = field(default_factory=Seconds)

    def problems(self) -> Iterator[tuple[str, str]]:
        if not fullmatch(r"\d+\.\d+", self.min_cuda):
            yield "min_cuda", f'is {self.min_cuda!r}, but must be like "12.8"'
        if self.vcpus & (self.vcpus - 1):
            yield "vcpus", f"is {self.vcpus}, but must be a power of two"
        for key in ("send", "leave_on_volume"):
            for path in map(PurePosixPath, getattr(self, key)):
                if path.is_absolute() or ".." in path.parts or not path.parts:
                    yield key, f"holds {path}, but must hold paths inside the project, such as data/processed"


def pod_settings(config: Config) -> PodSettings:
    settings = build(PodSettings, config.pod, config.path, "pod")
    settings.send = [PurePosixPath(path).as_posix() for path in settings.send]
    settings.leave_on_volume = [PurePosixPath(path).as_posix() for path in settings.leave_on_volume]
    return settings


def checked_key(key: str, label: str) -> str:
    """Refuse a key that an HTTP library would quote in its error."""
    if not (key.isascii() and key.strip().isprintable()):
        raise StickgenError(f"{label} holds a line break or a character outside ASCII. Copy it again.")
    return key.strip()
