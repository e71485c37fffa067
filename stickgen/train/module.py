"""The Lightning module: one optimiser step, the averaged weights, and the held-out loss."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass

import torch
from lightning import LightningModule
from lightning.pytorch.utilities import move_data_to_device
from torch import Tensor
from torch.utils.data import DataLoader

from stickgen.curate.clipset import Example
from stickgen.model.loss import Batch, draw_noise, flow_loss
from stickgen.model.network import Network
from stickgen.train import hardware
from stickgen.train.batches import LENGTH_BUCKETS, NONE, Batches
from stickgen.train.settings import Runtime, Schedule

_WARM_UP_SHARE, _DECAY_SHARE = 0.04, 0.6
_AVERAGE_POWER = 16  # The average spans about the last sixteenth of the steps so far, however long the run.
_HELD_OUT_BATCHES, _HELD_OUT_CLIPS = 16, 16


@dataclass
class Job:
    name: str
    network: Network  # Whatever in it requires a gradient is trained.
    schedule: Schedule
    train: Sequence[Example]
    val: Sequence[Example]

    @property
    def steps(self) -> int:
        return self.schedule.steps(len(self.train))


class FlowModule(LightningModule):
    def __init__(self, job: Job, runtime: Runtime) -> None:
        super().__init__()
        self.job, self.runtime, self.network = job, runtime, job.network
        self.total_steps = job.steps
        self.step = 0  # Optimiser steps done, earlier attempts included.
        self.passes = 1
        self.network.recompute_activations = runtime.activation_checkpointing

    def setup(self, stage: str) -> None:
        device = self.trainer.strategy.root_device
        self.to(device)
        self.weights = [weight for weight in self.network.parameters() if weight.requires_grad]
        self.average = [weight.detach().clone() for weight in self.weights]
        self.losses = torch.zeros(self.total_steps, device=device)  # Read back in bulk, so a step never waits.
        clips = self.job.schedule.batch_size // self.trainer.world_size
        passes = hardware.passes_needed(
            clips, self.runtime.micro_batch, self._try_pass if device.type == "cuda" else None
        )
        self.passes = int(self.trainer.strategy.reduce(torch.tensor(passes, device=device), reduce_op="max"))
        self.trainer.accumulate_grad_batches = self.passes
        hardware.compile_blocks(self.network, self.runtime, device, self.total_steps)

    def _try_pass(self, clips: int) -> None:
        """A pass at the longest length, with room held for the optimiser and the best weights."""
        batch = Batches(self.job.train, clips, 0, range(1))[0]
        batch = move_data_to_device(
            batch._replace(
                **{name: getattr(batch, name)[:, :1].repeat(1, LENGTH_BUCKETS[-1], 1) for name in ("motion", "known")}
            ),
            self.device,
        )
        ballast = torch.empty(5 * sum(weight.numel() for weight in self.weights), device=self.device)
        try:
            with self.trainer.precision_plugin.forward_context():
                flow_loss(self.network, batch, *draw_noise(batch)).backward()
        finally:
            del ballast
            self.network.zero_grad()

    def configure_optimizers(self) -> torch.optim.Optimizer:
        # With fp16 a fused optimiser unscales the gradients itself, after they should have been clipped.
        fused = self.trainer.precision != "16-mixed"
        self.optimizer = torch.optim.AdamW(
            self.weights, self.job.schedule.lr, (0.9, 0.98), weight_decay=0.01, fused=fused
        )
        return self.optimizer

    def train_dataloader(self) -> DataLoader[Batch]:
        schedule, trainer = self.job.schedule, self.trainer
        steps = range(self.step, self.total_steps)
        rank, world = trainer.global_rank, trainer.world_size
        return DataLoader(
            Batches(
                self.job.train, schedule.batch_size, schedule.seed, steps, passes=self.passes, rank=rank, world=world
            ),
            batch_size=None,
            num_workers=hardware.loader_workers(self.device, trainer.num_devices),
            pin_memory=self.device.type == "cuda",
            worker_init_fn=hardware.leave_process_group,
        )

    def training_step(self, batch: Batch) -> Tensor:
        loss = flow_loss(self.network, batch, *draw_noise(batch))
        self.losses[self.step] += loss.detach() / self.passes
        return loss

    def on_before_optimizer_step(self, optimizer: torch.optim.Optimizer) -> None:
        torch.nn.utils.clip_grad_norm_(self.weights, 1.0, foreach=self.device.type != "mps")
        done = (self.step + 0.5) / self.total_steps
        optimizer.param_groups[0]["lr"] = self.job.schedule.lr * min(
            1, done / _WARM_UP_SHARE, (1 - done) / _DECAY_SHARE
        )

    @torch.no_grad()
    def finish_step(self) -> None:
        self.step += 1
        torch._foreach_lerp_(self.average, list(self.weights), 1 - (1 - 1 / self.step) ** _AVERAGE_POWER)

    @torch.no_grad()
    def set_weights(self, values: Sequence[Tensor]) -> None:
        for weight, value in zip(self.weights, values, strict=True):
            weight.copy_(value)

    @contextmanager
    def averaged(self) -> Iterator[None]:
        current = [weight.detach().clone() for weight in self.weights]
        self.set_weights(self.average)
        yield
        self.set_weights(current)


@torch.no_grad()
def held_out_loss(network: Network, examples: Sequence[Example]) -> float:
    """On the same clips, noise and levels every time, so that two sets of weights can be compared."""
    batches = Batches(examples, _HELD_OUT_CLIPS, 0, range(min(_HELD_OUT_BATCHES, len(examples))), augment=NONE)
    losses = []
    with torch.compiler.set_stance("force_eager"):
        for index in range(len(batches)):
            batch = move_data_to_device(batches[index], network.feature_mean.device)
            losses.append(flow_loss(network, batch, *draw_noise(batch)))
    return float(torch.stack(losses).mean())
