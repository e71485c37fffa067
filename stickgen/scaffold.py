"""A project outside the checkout: made from the checkout's own files, and tied to the installed code.

There dvc.yaml cannot depend on source files. It depends instead on one small file for each of them
under `stickgen-version/`, which holds its hash, so an upgrade reruns just the stages whose code changed.
"""

import re
import subprocess
from pathlib import Path

from stickgen.errors import StickgenError
from stickgen.files import tree_sha256
from stickgen.project import Project

_PACKAGE = Path(__file__).resolve().parent
VERSIONS = "stickgen-version"  # Every stage checks all of it against the package.
_SOURCE_DEPENDENCY = re.compile(r"(?<=- )stickgen/(\S+)$", re.MULTILINE)
_VERSION_DEPENDENCY = re.compile(rf"(?<=- ){VERSIONS}/(\S+)$", re.MULTILINE)
# The wheel carries these under stickgen/template/; pyproject.toml lists them for the build.
TEMPLATE_FILES = (
    "dvc.yaml", "params.yaml", ".gitignore", ".dvcignore", ".dvc/config", ".dvc/.gitignore", "data/raw/README.md",
    "runpod/config.yaml", "runpod/handler.py", "runpod/Dockerfile",
)  # fmt: skip


def init_project(folder: Path) -> tuple[list[str], list[str]]:
    """Write what is missing and refresh the version files. Returns the names written, and those left as they were."""
    template = _PACKAGE / "template" if (_PACKAGE / "template").is_dir() else _PACKAGE.parent
    written, kept = [], []
    for name in TEMPLATE_FILES:
        if (folder / name).exists():
            kept.append(name)
            continue
        text = (template / name).read_text(encoding="utf-8")
        if name == "dvc.yaml":
            text = _SOURCE_DEPENDENCY.sub(lambda found: f"{VERSIONS}/{found[1].replace('/', '-')}.txt", text)
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(text, encoding="utf-8")
        written.append(name)
    for file, content in _outdated(Project(folder)).items():
        file.parent.mkdir(exist_ok=True)
        file.write_text(content, encoding="utf-8", newline="\n")
        written.append(f"{VERSIONS}/{file.name}")
    if not (folder / ".git").exists():
        subprocess.run(["git", "init", "--quiet"], cwd=folder, check=True)
    return written, kept


def check_installed_version(project: Project) -> None:
    """Refuse to work in a project that records other code than is installed: DVC would credit the old code."""
    if outdated := _outdated(project):
        raise StickgenError(
            f"The installed stickgen is not the one that {next(iter(outdated))} records. "
            f"Run `stickgen init .` in {project.root}; `dvc repro` then reruns what the change affects."
        )


def _outdated(project: Project) -> dict[Path, str]:
    """The version files that dvc.yaml names and that do not match the installed code, with what they should hold."""
    names = set(_VERSION_DEPENDENCY.findall((project.root / "dvc.yaml").read_text(encoding="utf-8-sig")))
    outdated = {}
    for name in sorted(names):
        file, source = project.root / VERSIONS / name, _PACKAGE / name.removesuffix(".txt").replace("-", "/")
        content = f"version 1\n{tree_sha256(source)}\n"
        if not file.is_file() or file.read_text(encoding="utf-8") != content:
            outdated[file] = content
    return outdated
