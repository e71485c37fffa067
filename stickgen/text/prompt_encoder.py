"""Open a model's text encoder for generating: quickly, and with no request to the hub once its files are cached."""

import logging
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

import torch
from huggingface_hub import constants
from safetensors import SafetensorError

from stickgen.errors import StickgenError
from stickgen.text import bert
from stickgen.text.encoders import TextEncoder, open_encoder

_CPU = torch.device("cpu")


def open_prompt_encoder(kind: str, weights: str) -> TextEncoder:
    """Return an encoder with the results of `open_encoder`. `weights` is a hub name, an open_clip tag or a folder."""
    if kind == "clip" or not (folder := _fetch(weights, [bert.CONFIG])):
        return open_encoder(kind, weights, _CPU)
    try:
        whole = bert.is_plain_bert(folder) and _fetch(weights, bert.FILES)
        if whole and bert.has_plain_tokenizer(whole):
            return bert.Bert(whole)
    except StickgenError:
        raise
    except (ValueError, SafetensorError) as error:
        raise StickgenError(
            f"The text encoder in {folder} is damaged ({error}). Delete that folder, and fetch it again."
        ) from None
    if folder != Path(weights):
        with suppress(StickgenError):  # The cache may hold only some of its files.
            return open_encoder(kind, str(folder), _CPU)
    return open_encoder(kind, weights, _CPU)


def _fetch(weights: str, names: Sequence[str]) -> Path | None:
    """Return a folder that holds these files, which are downloaded if need be, or None if the model lacks one."""
    is_local = Path(weights).is_dir()
    folder = Path(weights) if is_local else _cached_snapshot(weights)
    if folder and all((folder / name).is_file() for name in names):
        return folder
    return None if is_local else _download(weights, names)


def _cached_snapshot(repository: str) -> Path | None:
    """Read the hub cache's documented layout. The library's own look-up imports its whole HTTP client."""
    cache = Path(constants.HF_HUB_CACHE) / "--".join(["models", *repository.split("/")])
    reference = cache / "refs" / "main"
    return cache / "snapshots" / reference.read_text().strip() if reference.is_file() else None


def _download(repository: str, names: Sequence[str]) -> Path | None:
    from huggingface_hub import _CACHED_NO_EXIST, errors, hf_hub_download, try_to_load_from_cache

    logging.getLogger("huggingface_hub").setLevel(logging.ERROR)
    try:
        if any(try_to_load_from_cache(repository, name) is _CACHED_NO_EXIST for name in names):
            return None
        files = [hf_hub_download(repository, name) for name in names]
    except errors.LocalEntryNotFoundError:
        raise StickgenError(
            f"The text encoder {repository!r} is not on this machine, and the Hugging Face Hub cannot be reached. "
            "Connect once to download it, or name a folder that holds it with --encoder, or encoder= in Python."
        ) from None
    except (errors.EntryNotFoundError, errors.HfHubHTTPError, errors.HFValidationError):
        return None  # `open_encoder` knows other layouts, and says what is wrong with a name.
    return Path(files[0]).parent
