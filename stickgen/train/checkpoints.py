"""Checkpoints of an unfinished stage: safetensors files named by step and hash, written in the background."""

import hashlib
import json
import os
import shutil
import warnings
from concurrent.futures import Future, ThreadPoolExecutor
from pathlib import Path
from typing import Any, NamedTuple

import torch
from filelock import FileLock, Timeout
from safetensors import safe_open
from safetensors.torch import load_file
from torch import Tensor

from stickgen.errors import StickgenError
from stickgen.files import replacing, sha256

_VERSION = "2"
_KEPT = 2  # The older one serves if the newest is damaged.


class Checkpoint(NamedTuple):
    tensors: dict[str, Tensor]  # All float32.
    progress: dict[str, Any]  # JSON values, with at least `step`.


class CheckpointStore:
    """One stage's checkpoints, locked against other processes from `open` to `close`.

    `key` stands for the stage's parameters, inputs and code. A checkpoint saved under another key is never read.
    """

    def __init__(self, folder: Path, key: str) -> None:
        self._folder, self._own = folder, folder / key
        self._lock = FileLock(folder.with_name(f"{folder.name}.lock"), blocking=False)
        self._writer = ThreadPoolExecutor(1, "checkpoint")
        self._pending: Future[None] | None = None

    def open(self) -> None:
        try:
            self._lock.acquire()
        except Timeout:
            raise StickgenError(f"Another process is training into {self._folder}. Wait for it, or stop it.") from None

    def close(self) -> None:
        try:
            self.wait()
        finally:
            self._lock.release()

    def load(self) -> Checkpoint | None:
        """Return the newest checkpoint that is whole."""
        for file in self._files()[::-1]:
            if file.stem.partition("-")[2] == sha256(file):
                with safe_open(file, "pt") as opened:
                    return Checkpoint(load_file(file), json.loads(opened.metadata()["progress"]))
            warnings.warn(f"The checkpoint {file} is damaged, and is passed over.", stacklevel=1)
            file.unlink()
        return None

    def save(self, checkpoint: Checkpoint) -> None:
        """Copy the checkpoint to host memory, and return while a thread writes it."""
        self.wait()
        self._pending = self._writer.submit(self._save, checkpoint.progress["step"], _serialise(checkpoint))

    @property
    def writing(self) -> bool:
        return self._pending is not None and not self._pending.done()

    def wait(self) -> None:
        pending, self._pending = self._pending, None
        if pending:
            pending.result()

    def clear(self) -> None:
        self.wait()
        for state in self._folder.glob("*/"):
            shutil.rmtree(state)

    def write(self, path: Path, chunks: list[memoryview]) -> None:
        with replacing(path) as scratch, scratch.open("wb") as file:
            file.writelines(chunks)
            file.flush()
            os.fsync(file.fileno())

    def _save(self, step: int, chunks: list[memoryview]) -> None:
        digest = hashlib.sha256()
        for chunk in chunks:
            digest.update(chunk)
        try:
            self.write(self._own / f"{step:09}-{digest.hexdigest()}.safetensors", chunks)
            for stale in (*self._files()[:-_KEPT], *self._own.glob(".partial-*")):
                stale.unlink()
        except OSError as error:  # Training is still sound, and space may be found before it ends.
            warnings.warn(f"No checkpoint could be saved at step {step}: {error}", stacklevel=1)

    def _files(self) -> list[Path]:
        return sorted(self._own.glob("[0-9]*.safetensors"))


def _serialise(checkpoint: Checkpoint) -> list[memoryview]:
    """Return the pieces of a safetensors file: the header, then a copy of each tensor.

    safetensors' own `save` copies everything again to join them, which takes a second for a large model.
    Pieces can be hashed and written as they are, and both release the GIL.
    """
    header: dict[str, Any] = {"__metadata__": {"version": _VERSION, "progress": json.dumps(checkpoint.progress)}}
    chunks, offset = [], 0
    for name, tensor in checkpoint.tensors.items():
        copy = torch.empty(tensor.shape, dtype=torch.float32).copy_(tensor.detach())
        header[name] = {"dtype": "F32", "shape": list(copy.shape), "data_offsets": [offset, offset + copy.nbytes]}
        chunks.append(copy.view(-1).numpy().data)
        offset += copy.nbytes
    text = json.dumps(header).encode()
    text += b" " * (-len(text) % 8)  # Keeps the tensors aligned.
    return [memoryview(len(text).to_bytes(8, "little") + text), *chunks]
