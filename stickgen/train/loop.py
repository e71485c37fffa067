"""Running a job under Lightning's Trainer."""

import logging
import warnings
from collections.abc import Sequence

from lightning import Callback, Trainer
from lightning.pytorch.strategies import DDPStrategy
from lightning.pytorch.utilities.exceptions import SIGTERMException

from stickgen.devices import pick_device
from stickgen.errors import StickgenError
from stickgen.train import hardware
from stickgen.train.module import FlowModule, Job
from stickgen.train.resume import ResumeStore
from stickgen.train.settings import Launch
from stickgen.train.watch import Watch


def fit(job: Job, launch: Launch, store: ResumeStore, callbacks: Sequence[Callback] = ()) -> Watch:
    """Train to the end or to an early stop. The returned watch holds the best weights and the figures."""
    for library in ("lightning.pytorch", "lightning.fabric"):
        logging.getLogger(library).setLevel(logging.WARNING)
    warnings.filterwarnings(
        "ignore", module=r"lightning\."
    )  # Advice on workers and devices that were chosen on purpose.
    device = pick_device(launch.runtime.device)
    devices, nodes = hardware.process_layout(launch.devices)
    if job.schedule.batch_size % (devices * nodes):
        raise StickgenError(
            f"{job.name}: batch_size {job.schedule.batch_size} must divide among {devices * nodes} devices."
        )
    module = FlowModule(job, launch.runtime)
    watch = Watch(module, store, launch)
    trainer = Trainer(
        accelerator=device.type,
        devices=devices,
        num_nodes=nodes,
        strategy=DDPStrategy(gradient_as_bucket_view=True, broadcast_buffers=False) if devices * nodes > 1 else "auto",
        plugins=hardware.precision_plugin(launch.runtime, device),
        max_epochs=1,
        callbacks=[watch, *callbacks],
        use_distributed_sampler=False,
        logger=False,
        enable_checkpointing=False,
        enable_progress_bar=False,
        enable_model_summary=False,
    )
    # Lightning polls for SIGTERM with a broadcast and a host sync in every step; Watch does it less often.
    trainer.fit_loop.epoch_loop._broadcast_sigterm_tensor = lambda: None  # type: ignore[method-assign]
    try:
        trainer.fit(module)
    except SIGTERMException:  # It arrived before Watch took over. Left alone, this exits with status 0.
        watch.interrupted = True
    if watch.interrupted:
        raise StickgenError(f"{job.name} was interrupted at step {watch.progress.step}. Run it again to resume.")
    return watch
