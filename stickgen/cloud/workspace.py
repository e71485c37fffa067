"""The local DVC project: what a stage's inputs are now, and what it made from such inputs before."""

import hashlib
import json
import os
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from dvc.dependency import ParamsDependency
from dvc.exceptions import DvcException
from dvc.lock import LockError
from dvc.repo import Repo, lock_repo
from dvc.stage.cache import _get_cache_hash
from dvc.utils.serialize import load_yaml
from dvc_data.hashfile.build import build

from stickgen.cloud.pod.listing import Listing, is_under, under
from stickgen.cloud.runs import Step
from stickgen.errors import StickgenError
from stickgen.project import Project

Entry = dict[str, Any]  # A stage's part of dvc.lock.


class Workspace:
    def __init__(self, project: Project, left: list[str], size_on_volume: Callable[[str], int | None]) -> None:
        """`left` names the outputs that may be on the volume alone."""
        self.root, self.left, self.size_on_volume = project.root, left, size_on_volume
        with _refusing():
            self.repo = Repo(str(project.root))

    @contextmanager
    def locked(self) -> Iterator[None]:
        """Other DVC commands wait, and dvc.yaml is read afresh."""
        with _refusing(), lock_repo(self.repo), self.repo.scm_context(quiet=True):
            yield

    def stage(self, name: str) -> Any:
        """None if dvc.yaml no longer has it."""
        return next((stage for stage in self.repo.index.stages if self._name(stage) == name), None)

    def _name(self, stage: Any) -> str | None:
        return getattr(stage, "name", None) if Path(stage.path) == self.root / "dvc.yaml" else None

    def path(self, item: Any) -> str:
        return Path(item.fs_path).relative_to(self.root).as_posix()

    def step(self, name: str) -> Step:
        stage = self.stage(name)
        for item in (*stage.deps, *stage.outs):
            if not item.is_in_repo or item.persist:
                raise StickgenError(f"{name} cannot run on a pod: {item} is outside the project, or has `persist`.")
        deps = [dep for dep in stage.deps if not isinstance(dep, ParamsDependency)]
        params = {dep.def_path: dep.get_hash().value for dep in stage.deps if isinstance(dep, ParamsDependency)}
        return Step(
            name, stage.cmd, Path(stage.wdir).relative_to(self.root).as_posix(),
            [self.path(dep) for dep in deps], [self.path(out) for out in stage.outs],
            json.loads(json.dumps(params, default=str)),
            {self.path(item): item.def_path for item in (*deps, *stage.outs)},
        )  # fmt: skip

    def cached(self, md5: str) -> Path:
        return Path(self.repo.cache.local.oid_to_path(md5))

    def listing(self, paths: Iterable[str]) -> Listing:
        """The files under these paths as DVC sees them, with those that were left on the volume."""
        files: Listing = {}
        paths = list(paths)
        for path in paths:
            if (full := self.root / path).exists():
                found: Any
                _, meta, found = build(
                    self.repo.cache.local, str(full), self.repo.fs, "md5", ignore=self.repo.dvcignore, dry_run=True
                )
                for parts, one, hashed in found if full.is_dir() else [((), meta, found.hash_info)]:
                    file = full.joinpath(*parts)
                    files["/".join((path, *parts))] = [hashed.value, one.size, os.access(file, os.X_OK)]
        for out in self.repo.index.outs if self.left else []:
            if out.is_in_repo and is_under(path := self.path(out), self.left) and out.hash_info and not out.exists:
                files |= under(self.stored(path, out.hash_info.value, out.meta.isexec) or {}, paths)
        return files

    def stored(self, path: str, md5: str, executable: bool = False) -> Listing | None:
        """The files of an output with this hash, if all of them can still be had."""
        hashes = {path: md5}
        if md5.endswith(".dir"):
            if not self.cached(md5).is_file():
                return None
            hashes = {f"{path}/{item['relpath']}": item["md5"] for item in json.loads(self.cached(md5).read_bytes())}
        files = {}
        for file, content in hashes.items():
            if self.cached(content).is_file():
                size: int | None = self.cached(content).stat().st_size
            else:
                size = self.size_on_volume(content) if is_under(file, self.left) else None
            if size is None:
                return None
            files[file] = [content, size, bool(executable)]
        return files

    def earlier_result(self, step: Step, inputs: Listing) -> Listing | None:
        """What DVC would keep, or restore from its run cache, instead of running the stage."""
        wanted = lock_entry(step, inputs, {})
        lock = self.root / "dvc.lock"
        current = load_yaml(str(lock)).get("stages", {}).get(step.name) if lock.exists() else None
        runs = sorted(self.run_cache(wanted).glob("*"), key=os.path.getmtime, reverse=True)
        entries = [load_yaml(str(file)) for file in runs]
        if current and self.run_cache(current) == self.run_cache(wanted):
            entries.insert(0, current)
        paths = {spelt: path for path, spelt in step.spelling.items()}
        if not (entries and step.deps) or getattr(self.stage(step.name), "always_changed", False):
            return None
        for entry in entries:
            outs = [self.stored(paths[out["path"]], out["md5"], out.get("isexec")) for out in entry.get("outs", [])]
            if None not in outs:
                return {path: file for out in outs for path, file in (out or {}).items()}
        return None

    def run_cache(self, entry: Entry) -> Path:
        """The folder where DVC looks for what these inputs made."""
        key = _get_cache_hash(dict(entry), key=True)
        return Path(self.repo.stage_cache.cache_dir) / key[:2] / key

    def without_ignored(self, files: Listing, outs: list[str]) -> Listing:
        """A pod lists all that a stage wrote, but DVC does not count what .dvcignore names."""
        ignore = self.repo.dvcignore
        return {
            path: entry
            for path, entry in under(files, outs).items()
            if not ignore.is_ignored_file(str(self.root / path))
            and not any(ignore.is_ignored_dir(str(self.root / folder)) for folder in Path(path).parents)
        }


def folder_object(files: Listing, folder: str) -> tuple[str, bytes]:
    """The hash and content of the file in which DVC lists a folder."""
    items = [{"md5": entry[0], "relpath": path[len(folder) + 1 :]} for path, entry in sorted(files.items())]
    content = json.dumps(items, sort_keys=True).encode()
    return hashlib.md5(content, usedforsecurity=False).hexdigest() + ".dir", content


def lock_entry(step: Step, inputs: Listing, outputs: Listing) -> Entry:
    def item(path: str, files: Listing) -> dict[str, Any]:
        start = {"path": step.spelling[path], "hash": "md5"}
        if path in files:
            md5, size, executable = files[path]
            return start | {"md5": md5, "size": size} | ({"isexec": True} if executable else {})
        inside = under(files, [path])
        size = sum(entry[1] for entry in inside.values())
        return start | {"md5": folder_object(inside, path)[0], "size": size, "nfiles": len(inside)}

    def items(paths: list[str], files: Listing) -> list[dict[str, Any]]:
        return [item(path, files) for path in sorted(paths, key=step.spelling.__getitem__)]

    entry = {
        "cmd": step.cmd,
        "deps": items(step.deps, inputs),
        "params": step.params,
        "outs": items(step.outs, outputs),
    }
    return {key: value for key, value in entry.items() if value}


@contextmanager
def _refusing() -> Iterator[None]:
    try:
        yield
    except LockError:
        raise StickgenError("Another DVC command is at work in this project. Try again when it has ended.") from None
    except DvcException as error:
        raise StickgenError(f"DVC refused: {error}") from None
