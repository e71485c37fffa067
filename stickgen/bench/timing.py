"""Clocks that wait for the device."""

import time
from collections.abc import Callable
from typing import Any

import torch
from lightning import Callback, Trainer

from stickgen.model.loss import Batch
from stickgen.train.module import FlowModule


def now(device: torch.device) -> float:
    if device.type != "cpu":
        torch.accelerator.synchronize()
    return time.perf_counter()


def best_seconds(work: Callable[[], Any], device: torch.device, repeats: int) -> float:
    """The quickest of several runs after a warm-up: whatever else the machine does can only add time."""
    work()
    seconds = []
    for _ in range(repeats):
        started = now(device)
        work()
        seconds.append(now(device) - started)
    return min(seconds)


class LoopTimer(Callback):
    """Times whole steps after a warm-up, and how long the loop waits between one batch and the next."""

    def __init__(self, warm_up: int, steps: int) -> None:
        self._first, self._last = warm_up, warm_up + steps
        self.frames, self.seconds, self.waiting = 0, 0.0, 0.0

    def on_train_batch_start(self, _trainer: Trainer, module: Any, batch: Batch, _index: int) -> None:
        if self._first <= module.step < self._last:
            self.waiting += time.perf_counter() - self._ended
            self.frames += batch.motion.shape[0] * batch.motion.shape[1]

    def on_train_batch_end(self, trainer: Trainer, module: Any, _loss: Any, _batch: Batch, index: int) -> None:
        assert isinstance(module, FlowModule)
        if (index + 1) % module.passes == 0:
            if module.step == self._first:
                self._started = now(module.device)
            elif module.step == self._last:
                self.seconds = now(module.device) - self._started
                trainer.should_stop = True
        self._ended = time.perf_counter()
