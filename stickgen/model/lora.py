"""Merge a PEFT LoRA folder into a network's weights. Importing PEFT for this would take longer than generating."""

import json
import math
import re
from pathlib import Path

import torch
from safetensors.torch import load_file
from torch import Tensor, nn

ADAPTER_CONFIG, ADAPTER_WEIGHTS = "adapter_config.json", "adapter_model.safetensors"
# PEFT's options that change the merged weights. Those that add tensors are refused by the tensors' names.
_UNSUPPORTED = ("use_dora", "rank_pattern", "alpha_pattern", "fan_in_fan_out")


@torch.no_grad()
def merge_lora(network: nn.Module, folder: Path, scale: float = 1.0) -> None:
    """Add `scale` x alpha / rank x B A to each adapted layer. A folder that does not fit raises RuntimeError."""
    try:
        config = json.loads((folder / ADAPTER_CONFIG).read_bytes())
        rank, targets = config["r"], config["target_modules"]
        factor = config["lora_alpha"] * scale / (math.sqrt(rank) if config.get("use_rslora") else rank)
        pattern = targets if isinstance(targets, str) else rf"(.*\.)?({'|'.join(map(re.escape, targets))})"
        layers = {
            name: layer
            for name, layer in network.named_modules()
            if isinstance(layer, nn.Linear) and re.fullmatch(pattern, name)
        }
    except (ValueError, KeyError, TypeError, ZeroDivisionError, re.error) as error:
        raise RuntimeError(f"{ADAPTER_CONFIG}: {type(error).__name__} {error}") from None
    for option in filter(config.get, _UNSUPPORTED):
        raise RuntimeError(f"{ADAPTER_CONFIG} sets {option}, and only plain LoRA can be merged")
    weights = load_file(folder / ADAPTER_WEIGHTS)
    for name, layer in layers.items():
        down = _take(weights, f"base_model.model.{name}.lora_A.weight", [rank, layer.in_features])
        up = _take(weights, f"base_model.model.{name}.lora_B.weight", [layer.out_features, rank])
        layer.weight += up @ down * factor
    if weights:
        raise RuntimeError(f"{min(weights)} is no part of the base")


def _take(weights: dict[str, Tensor], name: str, shape: list[int]) -> Tensor:
    if name not in weights:
        raise RuntimeError(f"{name} is missing")
    if list(weights[name].shape) != shape or not weights[name].isfinite().all():
        raise RuntimeError(f"{name} must be {shape} finite numbers")
    return weights.pop(name).float()
