"""Versioned JSON, whole-or-nothing writes and content hashes."""

import hashlib
import json
import os
import shutil
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from stickgen.errors import StickgenError


@contextmanager
def replacing(path: Path) -> Iterator[Path]:
    """Yield a scratch path, for a file or a folder, that becomes `path` only if the block ends well."""
    path.parent.mkdir(parents=True, exist_ok=True)
    scratch = path.with_name(f".partial-{os.getpid()}-{path.name}")
    try:
        yield scratch
        if scratch.is_dir() and path.is_dir():
            shutil.rmtree(path)
        scratch.replace(path)
    except OSError as error:
        if error.errno and not error.filename:  # As on a full disk.
            error.filename = str(path)
        raise
    finally:
        if scratch.is_dir():
            shutil.rmtree(scratch)
        scratch.unlink(missing_ok=True)


def write_json(path: Path, content: Mapping[str, Any]) -> None:
    with replacing(path) as scratch:
        scratch.write_text(json.dumps(content, indent=2, ensure_ascii=False) + "\n", encoding="utf-8")


def read_json(path: Path, version: int) -> dict[str, Any]:
    """Read one of the project's own files, refusing a format newer than `version`."""
    try:
        content = json.loads(path.read_bytes())
    except FileNotFoundError:
        raise StickgenError(f"{path} does not exist. `dvc repro` makes it.") from None
    except ValueError as error:
        raise StickgenError(f"{path} is damaged ({error}). `dvc checkout --force` restores it.") from None
    if not isinstance(content, dict) or not isinstance(content.get("version"), int):
        raise StickgenError(f"{path} has no format version, so stickgen did not write it.")
    if content["version"] > version:
        raise StickgenError(f"{path} has format {content['version']}, newer than {version}. Upgrade stickgen.")
    return content


def sha256(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def tree_sha256(path: Path) -> str:
    """One hash for a file, or for the names and contents of a folder's files."""
    if path.is_file():
        return sha256(path)
    files = sorted(file for file in path.rglob("*") if file.is_file() and "__pycache__" not in file.parts)
    listing = "".join(f"{file.relative_to(path).as_posix()} {sha256(file)}\n" for file in files)
    return hashlib.sha256(listing.encode()).hexdigest()
