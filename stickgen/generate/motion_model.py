"""What `stickgen.load` returns."""

from collections.abc import Iterator, Sequence
from functools import cached_property
from os import PathLike
from pathlib import Path

import numpy as np
import torch

from stickgen.devices import pick_device
from stickgen.errors import StickgenError
from stickgen.generate import sampler, splice
from stickgen.generate.conditions import Conditions
from stickgen.generate.timeline import lay_out
from stickgen.model.folder import Record, load_network
from stickgen.model.network import Network
from stickgen.motion.cleanup import clean_up
from stickgen.motion.features import CONTACT, decode
from stickgen.motion.skeleton import FPS, JOINTS, Array
from stickgen.text.encoders import TextEncoder, open_encoder

MIN_SECONDS, MAX_SECONDS = 1, 120
_CLIPS_AT_ONCE = 32
StrPath = str | PathLike[str]


class MotionModel:
    """Clips are float32 [frames, 16, 3] at 25 fps. Clip i of a call depends only on its prompt, `seed` and i."""

    def __init__(self, network: Network, record: Record, weights: str) -> None:
        self.network = network  # A plain torch module, which PEFT can wrap.
        self._record, self._encoder_weights = record, weights

    def generate(
        self,
        prompts: str | Sequence[str],
        seconds: float = 4.0,
        seed: int = 0,
        *,
        guidance: float | None = None,
        steps: int | None = None,
        cleanup: bool = True,
        before: Array | None = None,
        after: Array | None = None,
    ) -> Array:
        """One clip a prompt: [prompts, frames, 16, 3].

        With `before`, each result is that clip and then `seconds` of new motion; with `after`, it ends in that clip.
        """
        scripts = [[prompt] for prompt in ([prompts] if isinstance(prompts, str) else prompts)]
        return np.stack(list(self._clips(scripts, [seconds], seed, guidance, steps, cleanup, before, after)))

    def timeline(
        self,
        parts: Sequence[tuple[str, float]],
        count: int = 1,
        seed: int = 0,
        *,
        guidance: float | None = None,
        steps: int | None = None,
        cleanup: bool = True,
        before: Array | None = None,
        after: Array | None = None,
    ) -> Array:
        """`count` takes of (prompt, seconds) parts played one after another: [count, frames, 16, 3]."""
        scripts, seconds = [[prompt for prompt, _ in parts]] * count, [seconds for _, seconds in parts]
        return np.stack(list(self._clips(scripts, seconds, seed, guidance, steps, cleanup, before, after)))

    def _clips(
        self,
        scripts: list[list[str]],
        seconds: list[float],
        seed: int,
        guidance: float | None,
        steps: int | None,
        cleanup: bool,
        before: Array | None,
        after: Array | None,
    ) -> Iterator[Array]:
        """Yield one clip for each script (a prompt for each part), holding only one batch in memory."""
        defaults = sampler.DEFAULTS[self.network.version]
        guidance, steps = (
            defaults.guidance if guidance is None else guidance,
            defaults.steps if steps is None else steps,
        )
        prompts = list(dict.fromkeys(prompt for script in scripts for prompt in script))
        _check_request(prompts, seconds, seed, guidance, steps)
        before, after = _checked_clip(before, "before"), _checked_clip(after, "after")
        lengths = [round(part * FPS) for part in seconds]
        new = slice(splice.context_frames(before), splice.context_frames(before) + sum(lengths))
        lengths[0] += splice.context_frames(before)
        lengths[-1] += splice.context_frames(after)
        windows, known = lay_out(lengths), splice.known_features(sum(lengths), before, after)
        embedded = dict(zip(prompts, self._encoder.encode(prompts), strict=True))
        for first in range(0, len(scripts), _CLIPS_AT_ONCE):
            texts = [[embedded[prompt] for prompt in script] for script in scripts[first : first + _CLIPS_AT_ONCE]]
            seeds = [(seed, first + index) for index in range(len(texts))]
            held = Conditions(self.network, len(texts), windows[-1].start + windows[-1].frames, held=known)
            for features in sampler.sample(self.network, texts, windows, seeds, guidance, steps, held)[:, new]:
                clip = clean_up(decode(features), features[:, CONTACT]) if cleanup else decode(features)
                yield clip if before is None and after is None else splice.splice(clip, before, after)

    @cached_property
    def _encoder(self) -> TextEncoder:
        recorded = self._record["encoder"]
        encoder = open_encoder(recorded["kind"], self._encoder_weights, torch.device("cpu"))
        if not np.allclose(encoder.fingerprint(), recorded["fingerprint"], atol=0.1):
            raise StickgenError(
                f"{self._encoder_weights!r} is not the {recorded['kind']} text encoder that this model was trained "
                f"with ({recorded['weights']!r}). Name that one with --encoder, or encoder= in Python."
            )
        return encoder


def open_model(
    path: StrPath, base: StrPath | None, scale: float, device: str | None, encoder: StrPath | None
) -> MotionModel:
    folder = Path(path)
    network, record = load_network(folder, Path(base) if base else None, scale)
    recorded = record["encoder"]["weights"]
    # A folder named in params.yaml is relative to the project, which is some way above the model.
    beside = (str(parent / recorded) for parent in folder.resolve().parents if (parent / recorded).is_dir())
    return MotionModel(network.to(pick_device(device or "auto")), record, str(encoder or next(beside, recorded)))


def _check_request(prompts: list[str], seconds: list[float], seed: int, guidance: float, steps: int) -> None:
    if not prompts or not all(isinstance(prompt, str) and prompt.strip() for prompt in prompts):
        raise StickgenError('A prompt is empty. Describe the motion, as in "a person waves".')
    for value in (*seconds, sum(seconds)):
        if not MIN_SECONDS <= value <= MAX_SECONDS:
            raise StickgenError(
                f"A duration of {value:g} s is out of range: ask for {MIN_SECONDS} to {MAX_SECONDS} seconds."
            )
    for name, value, low, high in (("seed", seed, 0, 2**64), ("guidance", guidance, 0, 20), ("steps", steps, 1, 1000)):
        if not low <= value <= high:
            raise StickgenError(f"{name} is {value}, but must be from {low} to {high}.")


def _checked_clip(clip: Array | None, name: str) -> Array | None:
    if clip is None:
        return None
    clip = np.asarray(clip, dtype=np.float32)
    if clip.shape[1:] != (len(JOINTS), 3) or len(clip) < 2 or not np.isfinite(clip).all():
        raise StickgenError(
            f"`{name}` has shape {clip.shape}, but must be finite [frames, 16, 3] with two frames or more."
        )
    return clip
