"""Where a project keeps its files."""

from dataclasses import dataclass
from pathlib import Path

from stickgen.errors import StickgenError

VARIANTS = ("small", "medium", "large")
PHASES = ("pretrain", "sft", "lora")
METRICS_VERSION = 1


@dataclass(frozen=True)
class Project:
    root: Path

    @classmethod
    def find(cls) -> "Project":
        """The project that holds the working directory."""
        for folder in (Path.cwd(), *Path.cwd().parents):
            if (folder / "dvc.yaml").is_file() and (folder / "params.yaml").is_file():
                return cls(folder)
        raise StickgenError(f"{Path.cwd()} is not in a stickgen project. `stickgen init FOLDER` makes one.")

    @property
    def params(self) -> Path:
        return self.root / "params.yaml"

    @property
    def raw(self) -> Path:
        return self.root / "data" / "raw"

    @property
    def processed(self) -> Path:
        return self.root / "data" / "processed"

    @property
    def embedded(self) -> Path:
        return self.root / "data" / "embedded"

    @property
    def curated(self) -> Path:
        return self.root / "data" / "curated"

    @property
    def models(self) -> Path:
        return self.root / "models"

    @property
    def reports(self) -> Path:
        return self.root / "reports"

    @property
    def state(self) -> Path:
        """What must outlive a stage's outputs, which DVC deletes before each run."""
        return self.root / ".stickgen"

    def metrics(self, stage: str) -> Path:
        return self.root / "metrics" / f"{stage.replace('@', '-')}.json"

    def curve(self, stage: str) -> Path:
        return self.metrics(stage).with_suffix(".csv")

    def resume(self, stage: str) -> Path:
        return self.state / "resume" / stage.replace("@", "-")
