"""Checkpoints of an unfinished stage: safetensors, named with their own hash, the last two kept."""

import hashlib
import json
import os
import shutil
import warnings
from pathlib import Path
from typing import Any, NamedTuple

from filelock import FileLock, Timeout
from safetensors import safe_open
from safetensors.torch import load_file, save
from torch import Tensor

from stickgen.errors import StickgenError
from stickgen.files import replacing, sha256

_VERSION = "1"


class Checkpoint(NamedTuple):
    tensors: dict[str, Tensor]
    progress: dict[str, Any]


class ResumeStore:
    """`key` stands for the stage's parameters, inputs and code; state saved under another key is never read."""

    def __init__(self, folder: Path, key: str) -> None:
        self._folder, self._own = folder, folder / key
        self._lock = FileLock(folder.with_name(f"{folder.name}.lock"), blocking=False)

    def lock(self) -> None:
        try:
            self._lock.acquire()
        except Timeout:
            raise StickgenError(f"Another process is training into {self._folder}. Wait for it, or stop it.") from None

    def unlock(self) -> None:
        self._lock.release()

    def load(self) -> Checkpoint | None:
        for file in self._files()[::-1]:
            if file.stem.partition("-")[2] == sha256(file):
                with safe_open(file, "pt") as opened:
                    return Checkpoint(load_file(file), json.loads(opened.metadata()["progress"]))
            warnings.warn(f"The checkpoint {file} is damaged, and is passed over.", stacklevel=1)
            file.unlink()
        return None

    def save(self, checkpoint: Checkpoint) -> None:
        tensors = {name: tensor.detach().cpu().clone() for name, tensor in checkpoint.tensors.items()}
        content = save(tensors, {"version": _VERSION, "progress": json.dumps(checkpoint.progress)})
        name = f"{checkpoint.progress['step']:09}-{hashlib.sha256(content).hexdigest()}.safetensors"
        with replacing(self._own / name) as scratch, scratch.open("wb") as file:
            file.write(content)
            file.flush()
            os.fsync(file.fileno())
        for stale in (*self._files()[:-2], *self._own.glob(".partial-*")):
            stale.unlink()

    def clear(self) -> None:
        for state in self._folder.glob("*/"):
            shutil.rmtree(state)

    def _files(self) -> list[Path]:
        return sorted(self._own.glob("[0-9]*.safetensors"))
