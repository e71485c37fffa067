"""Choosing and naming the torch device, and timing work on it."""

import platform
import time
from collections.abc import Callable
from typing import Any

import torch

from stickgen.errors import StickgenError


def pick_device(name: str = "auto") -> torch.device:
    usable = {"cuda": torch.cuda.is_available(), "mps": torch.backends.mps.is_available(), "cpu": True}
    if name == "auto":
        name = next(kind for kind, present in usable.items() if present)
    if not usable.get(name.partition(":")[0]):
        choices = ", ".join(kind for kind, present in usable.items() if present)
        raise StickgenError(f"The device {name!r} is not usable here. Choose auto or {choices}.")
    return torch.device(name)


def describe(device: torch.device) -> dict[str, str]:
    on_cuda = device.type == "cuda"
    name = torch.cuda.get_device_name(device) if on_cuda else f"{platform.machine()} {device.type.upper()}"
    return {"device": device.type, "device_name": name}


def now(device: torch.device) -> float:
    """Read the clock once the device has finished its queued work."""
    if device.type != "cpu":
        torch.accelerator.synchronize()
    return time.perf_counter()


def best_seconds(work: Callable[..., Any], device: torch.device, repeats: int, *arguments: Any) -> float:
    """Time the quickest of several calls after a warm-up. Whatever else the machine does can only add time."""
    work(*arguments)
    seconds = []
    for _ in range(repeats):
        started = now(device)
        work(*arguments)
        seconds.append(now(device) - started)
    return min(seconds)
