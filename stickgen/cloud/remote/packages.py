"""Installs the Python packages that the machine lacks, once for each volume. The machine's own torch is kept."""

import hashlib
import json
import sys
from collections.abc import Callable
from contextlib import suppress
from importlib import metadata
from pathlib import Path
from typing import Any

from .files import pack, put, unpack
from .status import Outcome, Stop

FROM_THE_IMAGE = ("torch", "torchvision")


def install(job: dict[str, Any], home: Path, scratch: Path, call: Callable[[list[str]], int]) -> None:
    """Fill scratch/packages. A pod keeps it as one archive, since a network volume is slow with many small files."""
    if not job["requirements"]:
        return
    image = [f"{name}=={one.version}" for name in FROM_THE_IMAGE for one in [*metadata.distributions(name=name)][:1]]
    constraints = [*job["constraints"], *image]
    key = hashlib.sha256(json.dumps([job["image"], sys.version, job["requirements"], constraints]).encode())
    kept, folder = home / "packages" / key.hexdigest()[:16], scratch / "packages"
    if kept.is_dir():
        folder.symlink_to(kept)
        return
    with suppress(OSError):
        if unpack(kept.with_suffix(".tar"), folder):
            return

    def pip(*arguments: str) -> None:
        # RunPod's image points pip's cache at the volume, where it would be paid for.
        quiet = ["--quiet", "--disable-pip-version-check", "--no-cache-dir"]
        if call([sys.executable, "-m", "pip", "install", *quiet, *arguments]):
            raise Stop(Outcome.FAILED, f"pip could not install the project's requirements for {sys.executable}.")

    # --target alone would ignore the image's packages, and fetch another torch.
    pins, report = scratch / "constraints.txt", scratch / "missing.json"
    pins.write_text("\n".join(constraints))
    pip("--dry-run", "--report", str(report), "--constraint", str(pins), *job["requirements"])
    missing = [item["metadata"] for item in json.loads(report.read_bytes())["install"]]
    if job["image"] and any(item["name"] == "torch" for item in missing):
        raise Stop(Outcome.FAILED, "pod.image has no torch. Use a PyTorch image.")
    folder.mkdir(exist_ok=True)
    if missing:
        pip("--no-deps", "--target", str(folder), *(f"{item['name']}=={item['version']}" for item in missing))
    with suppress(OSError):  # Only the next job's start is slower.
        if job["image"]:
            pack(folder, archive := scratch / "packages.tar")
            put(archive, kept.with_suffix(".tar"))
            archive.unlink()
        else:
            kept.parent.mkdir(exist_ok=True)
            folder.rename(kept)
            folder.symlink_to(kept)
