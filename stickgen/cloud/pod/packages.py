"""Adds what the image lacks, once for each volume, and never replaces the image's torch."""

import hashlib
import json
import sys
from collections.abc import Callable
from importlib import metadata
from pathlib import Path
from typing import Any

from .disk import Stop, pack, unpack, writing

FROM_THE_IMAGE = ("torch", "torchvision")


def install(job: dict[str, Any], home: Path, scratch: Path, call: Callable[[list[str]], int]) -> None:
    """Fill scratch/packages. It is kept as one archive: a network volume is slow with many small files."""
    if not job["requirements"]:
        return
    image = [f"{name}=={one.version}" for name in FROM_THE_IMAGE for one in [*metadata.distributions(name=name)][:1]]
    constraints = [*job["constraints"], *image]
    key = hashlib.sha256(json.dumps([job["image"], sys.version, job["requirements"], constraints]).encode())
    archive, folder = home / "packages" / f"{key.hexdigest()[:16]}.tar", scratch / "packages"
    if archive.is_file():
        unpack(archive, folder)
        return

    def pip(*arguments: str) -> None:
        if call([sys.executable, "-m", "pip", "install", "--quiet", "--disable-pip-version-check", *arguments]):
            raise Stop("failed", "pip could not install the project's requirements on pod.image.")

    # --target alone would ignore the image's packages, and fetch another torch.
    pins, report = scratch / "constraints.txt", scratch / "missing.json"
    pins.write_text("\n".join(constraints))
    pip("--dry-run", "--report", str(report), "--constraint", str(pins), *job["requirements"])
    missing = [item["metadata"] for item in json.loads(report.read_bytes())["install"]]
    if any(item["name"] == "torch" for item in missing):
        raise Stop("failed", "pod.image has no torch. Use a PyTorch image.")
    folder.mkdir()
    if missing:
        pip("--no-deps", "--target", str(folder), *(f"{item['name']}=={item['version']}" for item in missing))
    with writing(archive) as partial:
        pack(folder, partial)
