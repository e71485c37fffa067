"""Files by content hash, as the launcher and the pod both describe them."""

import hashlib
import json
import os
from collections.abc import Iterable
from pathlib import Path
from typing import Any

Listing = dict[str, list[Any]]  # Path from the project's root: [md5, bytes, executable]. MD5 is DVC's hash.


def md5(path: Path) -> str:
    digest = hashlib.md5(usedforsecurity=False)
    with path.open("rb") as file:
        while block := file.read(1 << 20):
            digest.update(block)
    return digest.hexdigest()


def describe(path: Path) -> list[Any]:
    return [md5(path), path.stat().st_size, os.access(path, os.X_OK)]


def is_under(path: str, folders: Iterable[str]) -> bool:
    return any(path == folder or path.startswith(f"{folder}/") for folder in folders)


def under(files: Listing, folders: Iterable[str]) -> Listing:
    folders = list(folders)
    return {path: entry for path, entry in files.items() if is_under(path, folders)}


def fingerprint(files: Listing) -> str:
    return hashlib.sha256(json.dumps(sorted((path, entry[0]) for path, entry in files.items())).encode()).hexdigest()


def object_key(md5: str) -> str:
    """The layout of a DVC remote, so that the volume is one."""
    return f"dvc/files/md5/{md5[:2]}/{md5[2:]}"
