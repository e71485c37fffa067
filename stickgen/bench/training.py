"""Timing the real training loop: on an idle machine, beside a busy process, and while a checkpoint is written."""

import gc
import math
import subprocess
import sys
import time
from collections.abc import Callable, Sequence
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple, Self

import numpy as np
import torch

from stickgen.curate.clipset import ClipSet, Example
from stickgen.data.shards import write_shards
from stickgen.devices import now
from stickgen.model.network import Network
from stickgen.motion.features import FEATURES
from stickgen.motion.skeleton import MAX_FRAMES
from stickgen.train.checkpoints import CheckpointStore
from stickgen.train.loop import Loop
from stickgen.train.settings import Launch, Runtime, Schedule
from stickgen.train.trainer import Job

CAPTION_TOKENS = 14
_CLIPS = 256
_LONG_RUN = 200_000  # Steps planned, so that the loop behaves as early in a real run: compiled, and not validating.
_SLOW_DISK_BYTES_PER_S = 80e6  # An estimate for a network volume.
# Keeps a core busy until it is killed, or its parent is.
_BUSY = "import os; parent = os.getppid(); print(flush=True)\nwhile os.getppid() == parent: sum(range(10**6))"


class Timing(NamedTuple):
    steps: int
    frames: int
    seconds: float
    data_seconds: float  # The part spent waiting for batches.

    @property
    def frames_per_s(self) -> float:
        return self.frames / self.seconds


class _SlowStore(CheckpointStore):
    size = 0

    def write(self, path: Path, chunks: list[memoryview]) -> None:
        self.size = sum(chunk.nbytes for chunk in chunks)
        time.sleep(self.size / _SLOW_DISK_BYTES_PER_S)
        super().write(path, chunks)


class TimedLoop:
    """A training loop that is warmed up, and then advanced a stretch at a time."""

    def __init__(
        self, network: Network, schedule: Schedule, examples: Sequence[Example], runtime: Runtime, warm_up: int
    ) -> None:
        long_run = replace(schedule, epochs=0, min_steps=_LONG_RUN, max_steps=None)
        self._checkpoint_seconds = runtime.checkpoint_seconds
        launch = Launch(replace(runtime, checkpoint_seconds=math.inf, logger="csv"))
        self.loop = Loop(Job("bench", network, long_run, examples, examples), launch)
        self._steps = self.loop.steps()
        if self.loop.fabric.device.type == "cuda":
            torch.cuda.reset_peak_memory_stats()  # Forgets the search for a batch that fits.
        self.time(warm_up)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        """Free the loader's workers, the device's memory and the compiled code for the next loop."""
        self.loop.trainer.uncompile()
        del self.loop, self._steps
        torch.compiler.reset()
        gc.collect()

    def time(self, steps: float, until: Callable[[], bool] = lambda: False) -> Timing:
        """Time this many steps, or fewer if `until` comes true."""
        loop, taken = self.loop, 0
        frames, waited, started = loop.progress.frames, loop.data_seconds, now(loop.fabric.device)
        for taken, _ in enumerate(self._steps, 1):
            if taken >= steps or until():
                break
        seconds = now(loop.fabric.device) - started
        return Timing(taken, loop.progress.frames - frames, seconds, loop.data_seconds - waited)

    def time_contended(self, steps: int) -> Timing:
        """Time steps while another process keeps one core busy."""
        with subprocess.Popen([sys.executable, "-c", _BUSY], stdout=subprocess.PIPE) as busy:
            try:
                assert busy.stdout
                busy.stdout.readline()
                return self.time(steps)
            finally:
                busy.kill()

    def checkpoint_cost(self, folder: Path, idle: Timing) -> dict[str, float]:
        """Measure the share of training time that checkpoints to a slow disk take, at the configured interval."""
        store = self.loop.store = _SlowStore(folder, "bench")
        started = now(self.loop.fabric.device)
        self.loop.save_checkpoint()
        during = self.time(math.inf, until=lambda: not store.writing)
        seconds = now(self.loop.fabric.device) - started
        store.clear()
        lost = max(0, seconds - during.frames / idle.frames_per_s)
        return {
            "checkpoint_mb": round(store.size / 1e6, 1),
            "checkpoint_write_seconds": round(seconds, 2),
            "checkpoint_lost_share": round(lost / max(self._checkpoint_seconds, seconds), 4),
        }


def ten_second_clips(folder: Path, text_width: int) -> Sequence[Example]:
    """Write random values to real shards. Speed does not depend on what the clips show."""
    rng = np.random.default_rng(0)
    with write_shards(folder / "clips") as clips, write_shards(folder / "texts") as texts:
        for caption in map(str, range(_CLIPS)):
            texts.add(rng.normal(size=(1 + CAPTION_TOKENS, text_width)).astype(np.float16), caption=caption)
            columns = {"captions": [caption], "mirrored_captions": [caption], "source": "bench", "split": "train"}
            clips.add(
                rng.normal(0, 0.1, (MAX_FRAMES, FEATURES)).astype(np.float32),
                weight=1.0,
                starts_still=False,
                ends_still=False,
                **columns,
            )
    return ClipSet(folder).examples("train")
