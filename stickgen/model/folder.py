"""Model and adapter folders: safetensors and JSON, never a pickle.

A model is `stickgen.json` and `model.safetensors`. An adapter is a standard PEFT folder, plus a
`stickgen.json` with its base's path and sha256, because PEFT would accept any base of the same shape.
"""

import os
from dataclasses import asdict
from pathlib import Path
from typing import TYPE_CHECKING, Any, cast

from safetensors import SafetensorError
from safetensors.torch import load_file, save

from stickgen.errors import StickgenError
from stickgen.files import read_json, replacing, sha256, write_json
from stickgen.model.network import Network
from stickgen.model.network_v1 import NetworkV1
from stickgen.model.settings import Shape

if TYPE_CHECKING:
    from peft import PeftModel

NETWORKS = {network.version: network for network in (NetworkV1, Network)}
VERSION = max(NETWORKS)
RECORD, WEIGHTS, ADAPTER_WEIGHTS = "stickgen.json", "model.safetensors", "adapter_model.safetensors"
Record = dict[str, Any]
_MOST_SCALE = 100


def save_model(folder: Path, network: Network, record: Record) -> None:
    """`record` holds `encoder`, `sources` and `training`."""
    with replacing(folder) as scratch:
        scratch.mkdir()
        (scratch / WEIGHTS).write_bytes(save({name: value.cpu() for name, value in network.state_dict().items()}))
        layout = {"kind": "model", "shape": asdict(network.shape), "text_width": network.text_width}
        write_json(scratch / RECORD, {**record, "version": network.version, **layout})


def save_adapter(folder: Path, adapted: "PeftModel", base: Path, record: Record) -> None:
    from peft import get_peft_model_state_dict

    with replacing(folder) as scratch:
        adapted.peft_config["default"].save_pretrained(str(scratch))
        weights = {name: value.cpu() for name, value in get_peft_model_state_dict(adapted).items()}
        (scratch / ADAPTER_WEIGHTS).write_bytes(save(weights, {"format": "pt"}))
        origin = {"path": Path(os.path.relpath(base, folder)).as_posix(), "sha256": sha256(base / WEIGHTS)}
        write_json(scratch / RECORD, {**record, "version": adapted.version, "kind": "adapter", "base": origin})


def merge_adapter(adapter: Path, out: Path, base: Path | None, scale: float) -> None:
    if read_record(adapter)["kind"] != "adapter":
        raise StickgenError(f"{adapter} is a whole model already. Name an adapter, such as models/small/lora.")
    if out.exists():
        raise StickgenError(f"{out} exists. Name a new folder for the merged model.")
    network, record = load_network(adapter, base, scale)
    del record["base"]
    save_model(out, network, {**record, "merged_at_scale": scale})


def read_record(folder: Path) -> Record:
    if not (folder / RECORD).is_file():
        raise StickgenError(f"{folder} is not a model folder: it has no {RECORD}. `dvc repro` trains the models.")
    return read_json(folder / RECORD, VERSION)


def load_network(folder: Path, base: Path | None = None, scale: float = 1.0) -> tuple[Network, Record]:
    """The folder's network, with an adapter merged into its base at `scale`."""
    record = read_record(folder)
    if record["kind"] == "model" and (base is not None or scale != 1):
        raise StickgenError(f"{folder} is a whole model, and only an adapter takes a base or a scale.")
    if not abs(scale) <= _MOST_SCALE:
        raise StickgenError(
            f"The scale of the adapter {folder} is {scale:g}, but must be from -{_MOST_SCALE} to {_MOST_SCALE}. "
            "1 is as trained."
        )
    try:
        network = _adapted(folder, record, base, scale) if record["kind"] == "adapter" else _plain(folder, record)
    except (SafetensorError, FileNotFoundError, RuntimeError) as error:
        cause = str(error).splitlines()[0]
        raise StickgenError(
            f"The weights in {folder} are damaged ({cause}). `dvc checkout --force` restores them."
        ) from None
    return network.eval(), record


def _plain(folder: Path, record: Record) -> Network:
    network = NETWORKS[record["version"]](Shape(**record["shape"]), record["text_width"])
    network.load_state_dict(load_file(folder / WEIGHTS))
    return network


def _adapted(folder: Path, record: Record, base: Path | None, scale: float) -> Network:
    from peft import LoraConfig, get_peft_model, get_peft_model_state_dict, set_peft_model_state_dict

    base = base or Path(os.path.normpath(folder / record["base"]["path"]))
    cure = "Name the model that it was trained on with --base, or base= in Python."
    if not (base / WEIGHTS).is_file():
        raise StickgenError(f"The adapter {folder} needs its base model, which is not at {base}. {cure}")
    if sha256(base / WEIGHTS) != record["base"]["sha256"]:
        raise StickgenError(f"The adapter {folder} was trained on another base than {base}. {cure}")
    if not (folder / "adapter_config.json").is_file():  # PEFT would look for it on the hub.
        raise FileNotFoundError("adapter_config.json is missing")
    try:
        config = LoraConfig.from_pretrained(str(folder))
    except ValueError as error:
        raise RuntimeError(f"adapter_config.json: {error}") from None
    config.lora_alpha *= scale  # type: ignore[assignment]
    adapted = get_peft_model(_plain(base, read_record(base)), config)
    weights, expected = load_file(folder / ADAPTER_WEIGHTS), get_peft_model_state_dict(adapted)
    for name in sorted(weights.keys() | expected.keys()):  # PEFT would leave a missing tensor at its initial value.
        if name not in weights or name not in expected:
            raise RuntimeError(f"{name} is {'missing' if name in expected else 'no part of the base'}")
        if weights[name].shape != expected[name].shape or not weights[name].isfinite().all():
            raise RuntimeError(f"{name} must be {list(expected[name].shape)} finite numbers")
    set_peft_model_state_dict(adapted, weights)
    return cast(Network, adapted.merge_and_unload())
