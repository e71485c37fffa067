"""Choosing and naming the torch device."""

import platform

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
