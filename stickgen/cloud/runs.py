"""A run's own record in .stickgen/runs/: its inputs as they were at the start, and its results so far.

The file exists while the run is unfinished, which is what `stickgen attach` goes by.
"""

from collections.abc import Iterable
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Any

from filelock import BaseFileLock, FileLock

from stickgen.cloud.pod.listing import Listing, under
from stickgen.files import read_json, write_json
from stickgen.project import Project

VERSION = 1


@dataclass
class Step:
    """A stage as dvc.yaml defined it when the run began."""

    name: str
    cmd: str | list[str]
    wdir: str
    deps: list[str]
    outs: list[str]
    params: dict[str, Any]  # The values that DVC tracks, by file.
    spelling: dict[str, str]  # Each dependency and output as dvc.lock writes it.
    upstream: list[str] = field(default_factory=list)  # Within this run.
    unchanged_if: str | None = None  # The fingerprint of inputs for which its last outputs still stand.


@dataclass
class Run:
    name: str
    steps: dict[str, Step]  # In an order that they can run in.
    files: Listing  # Every input that no step makes.
    common: list[str]  # The paths that every pod gets.
    package_root: str
    requirements: list[str]
    constraints: list[str]
    local: list[str]  # Stages to run here afterwards.
    force: bool
    jobs: int
    results: dict[str, Listing] = field(default_factory=dict)
    collected: list[str] = field(default_factory=list)

    @property
    def pending(self) -> list[str]:
        return [name for name in self.steps if name not in self.results]

    def is_ready(self, name: str, also_done: Iterable[str] = ()) -> bool:
        return {*self.results, *also_done}.issuperset(self.steps[name].upstream)

    def inputs(self, paths: Iterable[str]) -> Listing:
        """What is known so far of the files under these paths."""
        made = {path: entry for result in self.results.values() for path, entry in result.items()}
        return under(self.files | made, paths)


class RunFile:
    def __init__(self, project: Project, name: str) -> None:
        self.name = name
        self.path: Path = project.state / "runs" / f"{name}.json"
        self.stop = self.path.with_suffix(".stop")  # Asks the run's launcher to end it.
        self.lock: BaseFileLock = FileLock(self.path.with_suffix(".lock"))  # Held by its launcher.

    def load(self) -> Run:
        content = read_json(self.path, VERSION)
        del content["version"]
        content["steps"] = {name: Step(**step) for name, step in content["steps"].items()}
        return Run(**content)

    def save(self, run: Run) -> None:
        write_json(self.path, {"version": VERSION, **asdict(run)})

    def close(self) -> None:
        self.path.unlink(missing_ok=True)
        self.stop.unlink(missing_ok=True)


def unfinished(project: Project) -> list[RunFile]:
    return [RunFile(project, path.stem) for path in sorted((project.state / "runs").glob("[!.]*.json"))]
