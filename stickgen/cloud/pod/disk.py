"""The network volume as a pod uses it: whole-or-nothing writes under names that no other pod shares."""

import errno
import shutil
import tarfile
import uuid
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from .listing import Listing, describe, md5, object_key


class Stop(Exception):
    """Ends the pod's work with an outcome for the ledger and a reason for the user."""

    def __init__(self, outcome: str, reason: str = "") -> None:
        super().__init__(reason)
        self.outcome = outcome


def is_full(error: BaseException) -> bool:
    return isinstance(error, OSError) and error.errno in (errno.ENOSPC, errno.EDQUOT)


@contextmanager
def writing(path: Path) -> Iterator[Path]:
    scratch = path.with_name(f".partial-{uuid.uuid4().hex}")
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        yield scratch
        scratch.replace(path)
    except OSError as error:
        if is_full(error):
            raise Stop("volume full") from error
        raise
    finally:
        scratch.unlink(missing_ok=True)


def pack(folder: Path, archive: Path) -> None:
    with tarfile.open(archive, "w") as tar:
        tar.add(folder, ".", filter=lambda member: None if ".partial-" in member.name else member)


def unpack(archive: Path, folder: Path) -> None:
    with tarfile.open(archive) as tar:
        tar.extraction_filter = getattr(tarfile, "data_filter", None)  # Python 3.11 has it from 3.11.4.
        tar.extractall(folder)


def fetch(home: Path, files: Listing, work: Path) -> None:
    for path, (expected, _, executable) in files.items():
        source, target = home / object_key(expected), work / path
        if not source.is_file():
            raise Stop("failed", f"{path} is not on the volume. Run again to send it.")
        target.parent.mkdir(parents=True, exist_ok=True)
        shutil.copyfile(source, target)
        if md5(target) != expected:
            source.unlink()
            raise Stop("failed", f"The volume's copy of {path} was damaged, and is removed. Run again to replace it.")
        target.chmod(0o755 if executable else 0o644)


def store(home: Path, outs: list[str], work: Path) -> Listing:
    files = {}
    for out in outs:
        if not (work / out).exists():
            raise Stop("failed", f"It did not write {out}, which dvc.yaml lists as its output.")
        for file in filter(Path.is_file, [work / out, *(work / out).rglob("*")]):
            files[file.relative_to(work).as_posix()] = entry = describe(file)
            target = home / object_key(entry[0])
            if not target.is_file() or md5(target) != entry[0]:
                with writing(target) as scratch:
                    shutil.copyfile(file, scratch)
    return files


class Checkpoint:
    """Mirrors a stage's resume folder to the volume.

    The stage deletes its own folder as it ends. The mirror lasts until the outputs are safe too.
    """

    def __init__(self, folder: Path, archive: Path) -> None:
        self.folder, self.archive = folder, archive
        if archive.is_file():
            unpack(archive, folder)
        self.saved = self._state()

    def save(self) -> None:
        try:
            state = self._state()
            if state <= self.saved:  # Nothing new, or the stage is clearing up.
                return
            with writing(self.archive) as scratch:
                pack(self.folder, scratch)
                if self._state() != state:
                    raise InterruptedError
            self.saved = state
        except (FileNotFoundError, InterruptedError):
            pass  # The stage was writing a newer one, which the next call takes.

    def _state(self) -> set[tuple[Path, int, int]]:
        files = (file for file in self.folder.rglob("*") if ".partial-" not in str(file) and file.is_file())
        return {(file, status.st_size, status.st_mtime_ns) for file in files if (status := file.stat()).st_size}
