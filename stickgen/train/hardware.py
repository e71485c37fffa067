"""Fitting a training run to the machine. None of it changes what is being learned."""

import os
import sys
from collections.abc import Callable

import psutil
import torch
from lightning.pytorch.plugins import MixedPrecision, Precision

from stickgen.errors import StickgenError
from stickgen.model.network import Network
from stickgen.train.settings import Runtime

_STEPS_THAT_REPAY_COMPILING = 15_000  # A projection: 100 s of compiling, for a third off each step of 20 ms.
_LIGHTNING_PRECISIONS = {"bf16": "bf16-mixed", "fp16": "16-mixed", "fp32": "32-true"}


def lightning_precision(runtime: Runtime, device: torch.device) -> str:
    if runtime.precision != "auto":
        return _LIGHTNING_PRECISIONS[runtime.precision]
    if device.type != "cuda":
        return _LIGHTNING_PRECISIONS["fp32"]
    return _LIGHTNING_PRECISIONS["bf16" if torch.cuda.get_device_capability(device)[0] >= 8 else "fp16"]


def precision_plugin(runtime: Runtime, device: torch.device) -> Precision:
    """Given only the name, Lightning would turn fp16 into bf16 on a CPU."""
    name = lightning_precision(runtime, device)
    return Precision() if name == "32-true" else MixedPrecision(name, device.type)  # type: ignore[arg-type]


def loader_workers(device: torch.device, processes: int) -> int:
    """Processes that make batches ahead of a GPU. A CPU's cores are better spent on the step itself."""
    return min(8, (psutil.cpu_count() or 1) // processes) if device.type == "cuda" else 0


def compile_blocks(network: Network, runtime: Runtime, device: torch.device, steps: int) -> None:
    """The blocks are alike, so each batch length compiles one block once, not a whole network."""
    worthwhile = device.type == "cuda" and steps >= _STEPS_THAT_REPAY_COMPILING
    if runtime.compile == "always" or (runtime.compile == "auto" and worthwhile):
        torch._dynamo.config.recompile_limit = 64
        for block in network.blocks:
            block.compile(dynamic=False, fullgraph=True)


def process_layout(devices: int) -> tuple[int, int]:
    """Processes a node, and nodes. Under torchrun its own numbers hold."""
    if "LOCAL_WORLD_SIZE" not in os.environ:
        return devices, 1
    local = int(os.environ["LOCAL_WORLD_SIZE"])
    return local, int(os.environ["WORLD_SIZE"]) // local


def passes_needed(clips: int, limit: int | None, try_pass: Callable[[int], None] | None) -> int:
    """The fewest equal passes over `clips` that keep to `limit` and do not run `try_pass` out of memory."""
    for passes in range(1, clips + 1):
        if clips % passes or clips // passes > (limit or clips):
            continue
        try:
            if try_pass:
                try_pass(clips // passes)
        except torch.OutOfMemoryError:
            continue
        return passes
    raise StickgenError("Not even one clip fits this GPU. Set runtime.activation_checkpointing, or take a larger card.")


def leave_process_group(_worker: int) -> None:
    """Keeps Ctrl-C from killing a loader's worker under the trainer before it has saved a checkpoint."""
    if sys.platform != "win32":
        os.setpgrp()


def peak_memory_mb(device: torch.device) -> int:
    if device.type == "cuda":
        return torch.cuda.max_memory_allocated(device) // 2**20
    if sys.platform == "win32":
        return psutil.Process().memory_info().peak_wset // 2**20
    import resource

    return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss // (2**20 if sys.platform == "darwin" else 2**10)
