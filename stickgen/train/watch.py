"""The callback that shows progress, validates, stops early, checkpoints, and answers SIGTERM and Ctrl-C."""

import math
import signal
import sys
import time
import warnings
from dataclasses import replace
from typing import Any

import psutil
from lightning import Callback, Trainer
from tqdm import tqdm

from stickgen.errors import StickgenError
from stickgen.model.loss import Batch
from stickgen.train.module import FlowModule, held_out_loss
from stickgen.train.progress import Progress, capture, restore
from stickgen.train.resume import ResumeStore
from stickgen.train.settings import Launch

_MOST_VALIDATIONS, _LEAST_STEPS_BETWEEN = 20, 25
_STEPS_BETWEEN_SYNCS = 20  # Reading a loss makes the host wait for a GPU, and processes for each other.


class Watch(Callback):
    def __init__(self, module: FlowModule, store: ResumeStore, launch: Launch) -> None:
        self.module, self.store, self.launch = module, store, launch
        self.progress = Progress()
        self.interrupted = self._signalled = False
        self._validate_every = max(_LEAST_STEPS_BETWEEN, math.ceil(module.total_steps / _MOST_VALIDATIONS))

    def on_fit_start(self, trainer: Trainer, *_: Any) -> None:
        checkpoint = None
        if trainer.is_global_zero:
            self.store.lock()
            if not self.launch.resume:
                self.store.clear()
            checkpoint = self.store.load()
        self.best = [weight.clone() for weight in self.module.average]
        if checkpoint := trainer.strategy.broadcast(checkpoint):  # Other nodes may not see the folder.
            self.best, self.progress = restore(self.module, checkpoint)
            self.module.print(f"Resuming {self.module.job.name} from step {self.progress.step}.", flush=True)

    def on_train_start(self, trainer: Trainer, *_: Any) -> None:
        # These replace Lightning's handlers, which exit with status 0; it puts the earlier ones back afterwards.
        for number in (signal.SIGTERM, signal.SIGINT):
            signal.signal(number, lambda *_: setattr(self, "_signalled", True))
        alone_on_cpu = self.module.device.type == "cpu" and trainer.world_size == 1
        self._sync_every = 1 if alone_on_cpu else _STEPS_BETWEEN_SYNCS
        self._synced_at = self._saved_at = time.monotonic()
        self._bar = tqdm(
            desc=self.module.job.name + (" (stand-in)" if self.module.network.shape.stand_in else ""),
            total=self.module.total_steps,
            initial=self.progress.step,
            unit=" steps",
            smoothing=0.05,
            mininterval=0.5 if sys.stderr.isatty() else 15,
            disable=self.launch.quiet or not trainer.is_global_zero,
        )

    def on_train_batch_end(self, trainer: Trainer, _module: Any, _loss: Any, batch: Batch, index: int) -> None:
        module = self.module
        if (index + 1) % module.passes:
            return
        module.finish_step()
        self.progress.frames += batch.rows[1] * batch.motion.shape[1]
        last = module.step == module.total_steps
        validating = last or module.step % self._validate_every == 0
        if not validating and module.step % self._sync_every:
            return
        self._read_losses(trainer)
        if validating:
            self._validate(trainer)
        now = time.monotonic()
        self.progress.train_seconds += now - self._synced_at
        self._synced_at = now
        if last or self.progress.validations_since_best >= (module.job.schedule.patience or math.inf):
            trainer.should_stop = True
            return
        self.interrupted = trainer.should_stop = trainer.strategy.reduce_boolean_decision(self._signalled, all=False)
        if trainer.is_global_zero and (self.interrupted or now - self._saved_at >= module.runtime.checkpoint_seconds):
            self._save()

    def on_train_end(self, *_: Any) -> None:
        self._bar.close()

    def _read_losses(self, trainer: Trainer) -> None:
        new = slice(self.progress.step, self.module.step)
        self.module.losses[new] = trainer.strategy.reduce(self.module.losses[new].clone(), reduce_op="mean")
        for step, loss in enumerate(self.module.losses[new].tolist(), new.start + 1):
            self._require_finite(loss, step)
        self._bar.update(new.stop - new.start)
        self.progress.step = self.module.step

    def _validate(self, trainer: Trainer) -> None:
        module, curve = self.module, self.progress.curve
        with module.averaged():
            held_out = trainer.strategy.broadcast(held_out_loss(module.network, module.job.val))
        self._require_finite(held_out, module.step)
        loss = float(module.losses[curve[-1][0] if curve else 0 : module.step].mean())
        curve.append((module.step, loss, held_out))
        if self.progress.best[0] == module.step:
            self.best = [weight.clone() for weight in module.average]
        self._bar.set_postfix_str(f"loss {loss:.4f}, held out {held_out:.4f}", refresh=False)

    def _require_finite(self, loss: float, step: int) -> None:
        if not math.isfinite(loss):
            raise StickgenError(
                f"{self.module.job.name}: the loss is {loss} at step {step}. Lower its lr in params.yaml."
            )

    def _save(self) -> None:
        seconds = self.progress.seconds + time.time() - psutil.Process().create_time()
        try:
            self.store.save(capture(self.module, self.best, replace(self.progress, seconds=seconds)))
        except OSError as error:  # Training is still sound, and space may be found before it ends.
            warnings.warn(f"No checkpoint could be saved at step {self.progress.step}: {error}", stacklevel=1)
        self._saved_at = time.monotonic()
