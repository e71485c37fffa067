"""The model that `stickgen.load` returns: prompts and controls in, clips out."""

import warnings
from collections.abc import Iterable, Iterator, Mapping, Sequence
from functools import cached_property
from os import PathLike

import numpy as np
from numpy.typing import ArrayLike

from stickgen.devices import pick_device
from stickgen.errors import StickgenError
from stickgen.generate.controls import MAX_TAKES, Controls, check_controls
from stickgen.generate.course import Course, find_course
from stickgen.generate.people import has_several_people
from stickgen.generate.sampler import DEFAULTS
from stickgen.generate.takes import TakeMaker
from stickgen.model.folder import Record, load_network
from stickgen.model.hub import locate
from stickgen.model.network import Network
from stickgen.model.vocabulary import read_vocabulary, unlearned_words
from stickgen.motion.skeleton import MAX_FRAMES, Array
from stickgen.motion.write.animation import Animation
from stickgen.text.encoders import TextEncoder
from stickgen.text.mirror import mirror_caption
from stickgen.text.prompt_encoder import open_prompt_encoder

_CLIPS_AT_ONCE = 32
StrPath = str | PathLike[str]
Keyframes = Mapping[float, ArrayLike | Mapping[str, ArrayLike]]


class MotionModel:
    """Clips are float32 [frames, 16, 3] at 25 fps. Clip i of a call depends only on its prompt, `seed` and i."""

    def __init__(self, network: Network, record: Record, weights: str) -> None:
        self.network = network  # A plain torch module, which PEFT can wrap.
        # What `in_place` took out of each clip of the latest call: m/s left, m/s ahead, and degrees/s left.
        self.removed_travel: Array = np.zeros((0, 3))
        self._record, self._encoder_weights = record, weights
        self._courses: dict[str, Course] = {}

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
        keep_after: bool = False,
        loop: bool = False,
        in_place: bool = False,
        path: ArrayLike | None = None,
        keyframes: Keyframes | None = None,
        like: Array | None = None,
        strength: float | None = None,
    ) -> Array:
        """Return one clip a prompt: [prompts, frames, 16, 3]. Positions are metres, in the result's coordinates.

        before, after: clips that the result begins and ends with, around `seconds` of new motion. `after` is moved
            to where that motion ends, unless `keep_after` is set.
        loop: frame 0 follows the last frame, once moved and turned by one cycle's travel.
        in_place: take out travel and turning. `removed_travel` then holds their rates.
        path: (x, z) waypoints that the pelvis follows from the first frame to the last.
        keyframes: seconds to a [16, 3] pose, or to positions by joint name.
        like, strength: vary this clip, from 0, which returns it, to 1, which ignores it. The result has its length.

        A control that cannot be met raises StickgenError, or warns with the size of the miss.
        """
        scripts = [[prompt] for prompt in ([prompts] if isinstance(prompts, str) else prompts)]
        controls = check_controls(
            [seconds], before=before, after=after, keep_after=keep_after, loop=loop, in_place=in_place, path=path,
            keyframes=keyframes, like=like, strength=strength,
        )  # fmt: skip
        return self._stacked(self._animations(scripts, controls, seed, guidance, steps, cleanup))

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
        keep_after: bool = False,
        loop: bool = False,
        in_place: bool = False,
        path: ArrayLike | None = None,
        keyframes: Keyframes | None = None,
        like: Array | None = None,
        strength: float | None = None,
    ) -> Array:
        """Return `count` takes of (prompt, seconds) parts played one after another: [count, frames, 16, 3].

        The controls are those of `generate`, and apply to the whole timeline.
        """
        if count > MAX_TAKES:
            raise StickgenError(f"count is {count:,}, but one call makes {MAX_TAKES:,} takes. Vary `seed` for more.")
        scripts, seconds = [[prompt for prompt, _ in parts]] * count, [seconds for _, seconds in parts]
        controls = check_controls(
            seconds, before=before, after=after, keep_after=keep_after, loop=loop, in_place=in_place, path=path,
            keyframes=keyframes, like=like, strength=strength,
        )  # fmt: skip
        return self._stacked(self._animations(scripts, controls, seed, guidance, steps, cleanup))

    def _animations(
        self,
        scripts: list[list[str]],
        controls: Controls,
        seed: int,
        guidance: float | None,
        steps: int | None,
        cleanup: bool,
    ) -> Iterator[Animation]:
        """Yield one take for each script (a prompt for each part), holding only one batch in memory."""
        guidance, steps = self._sampling(guidance, steps)
        prompts = list(dict.fromkeys(prompt for script in scripts for prompt in script))
        _check_request(prompts, seed, guidance, steps)
        embedded = dict(zip(prompts, self._encoder.encode(prompts), strict=True))
        self._warn_of_unfamiliar(prompts)
        # Version 1 models drift as they did when released, so that a stored seed still gives its clip.
        if controls.like is None:
            drifts = controls.loop or (controls.frames > MAX_FRAMES and self.network.version > 1)
        else:
            drifts = 0 < controls.strength < 1 and self.network.version > 1
        drifts = drifts and controls.path is None
        straight = {prompt: drifts and self._course(prompt).straight for prompt in prompts}
        joins = len(scripts[0]) > 1 and self.network.version > 1 and controls.like is None
        gaits = [self._course(prompt).gait for prompt in scripts[0]] if joins else []  # A timeline has one script.
        maker = TakeMaker(self.network, controls, guidance, steps, cleanup)
        for first in range(0, len(scripts), _CLIPS_AT_ONCE):
            batch = scripts[first : first + _CLIPS_AT_ONCE]
            texts = [[embedded[prompt] for prompt in script] for script in batch]
            seeds = [(seed, first + index) for index in range(len(batch))]
            yield from maker.make(
                texts, seeds, np.array([[straight[prompt] for prompt in row] for row in batch]), gaits
            )

    def _sampling(self, guidance: float | None, steps: int | None) -> tuple[float, int]:
        defaults = DEFAULTS[self.network.version]
        return defaults.guidance if guidance is None else guidance, defaults.steps if steps is None else steps

    def _warn_of_unfamiliar(self, prompts: list[str]) -> None:
        vocabulary = read_vocabulary(self._record)
        for prompt in prompts:
            if has_several_people(prompt):
                warnings.warn(
                    f"{prompt!r} seems to be about more than one person, and a take shows only one. "
                    "Describe how each body moves, in a prompt of its own.",
                    stacklevel=1,
                )
            elif vocabulary and (words := unlearned_words(vocabulary, prompt)):
                warnings.warn(
                    f"{prompt!r} is far from what this model has learned: its captions hardly use "
                    f"{', '.join(map(repr, words))}. Describe how one person's body moves, or teach it with "
                    "`stickgen adapt`.",
                    stacklevel=1,
                )

    def _course(self, prompt: str) -> Course:
        if prompt not in self._courses:
            self._courses[prompt] = find_course(self.network, *self._encoder.encode([prompt, mirror_caption(prompt)]))
        return self._courses[prompt]

    def _stacked(self, animations: Iterable[Animation]) -> Array:
        """Return the clips as one array, and record the travel that was taken out of them."""
        made = list(animations)
        self.removed_travel = np.array([animation.removed or (0, 0, 0) for animation in made]) * [1, 1, 180 / np.pi]
        return np.stack([animation.clip for animation in made])

    @cached_property
    def _encoder(self) -> TextEncoder:
        recorded = self._record["encoder"]
        encoder = open_prompt_encoder(recorded["kind"], self._encoder_weights)
        if not np.allclose(encoder.fingerprint(), recorded["fingerprint"], atol=0.1):
            raise StickgenError(
                f"{self._encoder_weights!r} is not the {recorded['kind']} text encoder that this model was trained "
                f"with ({recorded['weights']!r}). Name that one with --encoder, or encoder= in Python."
            )
        return encoder


def open_model(
    path: StrPath, base: StrPath | None, scale: float, device: str | None, encoder: StrPath | None
) -> MotionModel:
    folder = locate(path)
    network, record = load_network(folder, locate(base) if base else None, scale)
    recorded = record["encoder"]["weights"]
    # A folder named in params.yaml is relative to the project, which is some way above the model.
    beside = (str(parent / recorded) for parent in folder.resolve().parents if (parent / recorded).is_dir())
    return MotionModel(network.to(pick_device(device or "auto")), record, str(encoder or next(beside, recorded)))


def _check_request(prompts: list[str], seed: int, guidance: float, steps: int) -> None:
    if not prompts or not all(isinstance(prompt, str) and prompt.strip() for prompt in prompts):
        raise StickgenError('A prompt is empty. Describe the motion, as in "a person waves".')
    for name, value, low, high in (("seed", seed, 0, 2**64), ("guidance", guidance, 0, 20), ("steps", steps, 1, 1000)):
        if not low <= value <= high:
            raise StickgenError(f"{name} is {value}, but must be from {low} to {high}.")
