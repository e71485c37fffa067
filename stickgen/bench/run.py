"""`stickgen bench`: the figures for one variant on this machine."""

import tempfile
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
import torch

from stickgen.bench.baseline import Baseline
from stickgen.bench.timing import Timing, time_steps
from stickgen.curate.clipset import ClipSet, Example
from stickgen.data.shards import write_shards
from stickgen.devices import best_seconds, describe, pick_device
from stickgen.generate.sampler import sample
from stickgen.generate.timeline import lay_out
from stickgen.model.network import Network
from stickgen.model.settings import Shape
from stickgen.motion.cleanup import clean_up
from stickgen.motion.features import CONTACT, FEATURES, decode
from stickgen.motion.skeleton import MAX_FRAMES
from stickgen.sizing import train_flops_per_frame
from stickgen.train.hardware import lightning_precision, peak_memory_mb
from stickgen.train.loop import Loop
from stickgen.train.settings import Launch, Runtime, Schedule
from stickgen.train.trainer import Job

_CLIPS, _CAPTION_TOKENS = 256, 14
_LONG_RUN = 100_000  # Steps planned, so that the loop behaves as early in a real run: compiled, and not validating.
_DTYPES = {"bf16-mixed": torch.bfloat16, "16-mixed": torch.float16, "32-true": torch.float32}


def benchmark(shape: Shape, text_width: int, runtime: Runtime, batch_size: int, steps: int) -> dict[str, Any]:
    device = pick_device(runtime.device)
    torch.manual_seed(0)
    network = Network(shape, text_width)
    baseline = Baseline(shape, text_width, _count(network))
    schedule = Schedule(0, _LONG_RUN, None, batch_size, 1e-4, None, 0)
    plain = replace(runtime, precision="fp32", compile="never", activation_checkpointing=False)
    with tempfile.TemporaryDirectory() as scratch:
        examples = _ten_second_clips(Path(scratch), text_width)
        ours = _timed_training(Job("stickgen", network, schedule, examples, examples), runtime, steps)
        memory = peak_memory_mb(device)
        theirs = _timed_training(Job("baseline", baseline, schedule, examples, examples), plain, max(2, steps // 4))
        text = np.array(examples[0].text())

    def finished_clip() -> None:
        (features,) = sample(network, [[text]], lay_out([MAX_FRAMES]), [(0, 0)])[:, :MAX_FRAMES]
        clean_up(decode(features), features[:, CONTACT])

    network.to(device).eval(), baseline.to(device).eval()
    with torch.compiler.set_stance("force_eager"):  # As `stickgen generate` runs it.
        sampling = best_seconds(finished_clip, device, 9)
    baseline_text = torch.tensor(text, device=device).float()[None]
    baseline_sampling = best_seconds(lambda: baseline.sample(baseline_text), device, 3)
    precision, rate = lightning_precision(runtime, device), ours.frames / ours.seconds
    flops, matmul = (
        rate * train_flops_per_frame(shape, ours.frames / steps / batch_size),
        _matmul_rate(device, precision),
    )
    return {
        **describe(device),
        "precision": precision,
        "threads": torch.get_num_threads(),
        "batch_size": batch_size,
        "parameters": _count(network),
        "baseline_parameters": _count(baseline),
        "train_frames_per_s": round(rate),
        "baseline_train_frames_per_s": round(theirs.frames / theirs.seconds),
        "train_speedup": round(rate * theirs.seconds / theirs.frames, 2),
        "sample_seconds": round(sampling, 4),
        "baseline_sample_seconds": round(baseline_sampling, 4),
        "sample_speedup": round(baseline_sampling / sampling, 2),
        "data_wait_share": round(ours.waiting / ours.seconds, 4),
        "flops_per_s": round(flops),
        "matmul_flops_per_s": round(matmul),
        "matmul_share": round(flops / matmul, 3),
        "peak_memory_mb": memory,
    }


def _timed_training(job: Job, runtime: Runtime, steps: int) -> Timing:
    loop = Loop(job, Launch(runtime))
    running = loop.steps()
    time_steps(loop, running, max(1, steps // 8))
    return time_steps(loop, running, steps)


def _ten_second_clips(folder: Path, text_width: int) -> Sequence[Example]:
    """Random values in real shards: speed does not depend on what the clips show."""
    rng = np.random.default_rng(0)
    with write_shards(folder / "clips") as clips, write_shards(folder / "texts") as texts:
        for caption in map(str, range(_CLIPS)):
            texts.add(rng.normal(size=(1 + _CAPTION_TOKENS, text_width)).astype(np.float16), caption=caption)
            columns = {"captions": [caption], "mirrored_captions": [caption], "source": "bench", "split": "train"}
            clips.add(
                rng.normal(0, 0.1, (MAX_FRAMES, FEATURES)).astype(np.float32),
                weight=1.0,
                starts_still=False,
                ends_still=False,
                **columns,
            )
    return ClipSet(folder).examples("train")


def _matmul_rate(device: torch.device, precision: str) -> float:
    side = 8192 if device.type == "cuda" else 2048
    matrix = torch.randn(side, side, device=device, dtype=_DTYPES[precision])
    return 2 * side**3 / best_seconds(lambda: matrix @ matrix, device, 20)


def _count(network: Network) -> int:
    return sum(weight.numel() for weight in network.parameters())
