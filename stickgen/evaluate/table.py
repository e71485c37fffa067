"""The rows of a variant's quality table: real clips, shuffled captions, and each model."""

from collections import defaultdict
from collections.abc import Callable, Sequence
from functools import partial
from typing import Any

import numpy as np

from stickgen.curate.clipset import ClipSet, Example
from stickgen.evaluate import scores
from stickgen.evaluate.evaluator import Evaluator
from stickgen.evaluate.settings import EvaluateSettings
from stickgen.generate.sampler import sample
from stickgen.generate.timeline import lay_out
from stickgen.model.network import Network
from stickgen.motion import measures
from stickgen.motion.cleanup import clean_up
from stickgen.motion.features import CONTACT, decode, encode
from stickgen.motion.skeleton import Array

Row = dict[str, dict[str, Any]]
Measurements = dict[str, Callable[[], float]]

PHYSICAL = {
    "slide": measures.slide,
    "stretch": measures.stretch,
    "jerk": measures.jerk,
    "penetration": measures.penetration,
}
LEARNED = ("r_at_1", "r_at_3", "fid", "diversity", "variety")
_LEAST_CLIPS = 4
_VARIETY_PROMPTS, _VARIETY_TAKES = 6, 3
_LENGTH_STEP = 20  # Lengths are rounded to this many frames, so that clips can be generated together.


def generated(network: Network, examples: Sequence[Example], seed: int) -> list[Array]:
    """Features for each example's caption, about as long as its clip."""
    by_length = defaultdict(list)
    for index, example in enumerate(examples):
        by_length[max(1, round(example.length / _LENGTH_STEP)) * _LENGTH_STEP].append(index)
    results: dict[int, Array] = {}
    for frames, indices in by_length.items():
        texts, seeds = [[examples[index].text()] for index in indices], [(seed, index) for index in indices]
        results.update(zip(indices, sample(network, texts, lay_out([frames]), seeds), strict=True))
    return [results[index] for index in range(len(examples))]


def cleaned(features: Array) -> Array:
    return clean_up(decode(features), features[:, CONTACT])


class Table:
    """Every row uses the same draws of test clips, one draw a seed."""

    def __init__(self, clipset: ClipSet, evaluator: Evaluator, settings: EvaluateSettings) -> None:
        self._evaluator, self._settings = evaluator, settings
        self._test, self._train = clipset.examples("test"), clipset.examples("train")
        self.clips = min(len(self._test), settings.max_clips)
        self._reference = self._real_points(self._test) if self._test else np.empty(0)

    def real(self) -> Row:
        def measure(examples: list[Example], seed: int) -> Measurements:
            by_caption = defaultdict(list)
            for example, point in zip(self._test, self._reference, strict=True):
                by_caption[example.captions[0]].append(point)
            return {
                **self._learned(self._real_points(examples), examples, seed),
                # Test clips against themselves would score 0, so as many training clips stand in.
                "fid": partial(
                    scores.frechet_distance, self._real_points(self._draw(self._train, seed)), self._reference
                ),
                "variety": partial(scores.variety, [np.array(points) for points in by_caption.values()]),
                **_physical([decode(example.features()) for example in examples]),
            }

        return self._row(measure)

    def shuffled(self) -> Row:
        def measure(examples: list[Example], seed: int) -> Measurements:
            points = np.random.default_rng([seed, 1]).permutation(self._real_points(examples))
            return {
                name: score for name, score in self._learned(points, examples, seed).items() if name.startswith("r_at")
            }

        return self._row(measure)

    def model(self, network: Network) -> Row:
        def measure(examples: list[Example], seed: int) -> Measurements:
            repeats = [example for example in examples[:_VARIETY_PROMPTS] for _ in range(_VARIETY_TAKES)]
            features = generated(network, examples + repeats, seed)
            clips = [cleaned(one) for one in features]
            points, again = np.split(self._evaluator.motion_points([encode(clip) for clip in clips]), [len(examples)])
            return {
                **self._learned(points, examples, seed),
                "variety": partial(scores.variety, np.split(again, len(again) // _VARIETY_TAKES)),
                **_physical(clips[: len(examples)]),
                **_physical([decode(one) for one in features[: len(examples)]], "raw_"),
            }

        return self._row(measure)

    def _row(self, measure: Callable[[list[Example], int], Measurements]) -> Row:
        try:
            scores.require(self.clips, _LEAST_CLIPS)
        except scores.TooFew as shortage:
            return {name: {"note": str(shortage)} for name in (*LEARNED, *PHYSICAL)}
        runs = [measure(self._draw(self._test, seed), seed) for seed in range(self._settings.seeds)]
        row: Row = {}
        for name in runs[0]:
            try:
                values = [run[name]() for run in runs]
                row[name] = {
                    "mean": round(float(np.mean(values)), 4),
                    "spread": round(float(np.std(values, ddof=1)), 4),
                }
            except scores.TooFew as shortage:
                row[name] = {"note": str(shortage)}
        return row

    def _draw(self, examples: list[Example], seed: int) -> list[Example]:
        return [examples[index] for index in np.random.default_rng(seed).permutation(len(examples))[: self.clips]]

    def _real_points(self, examples: Sequence[Example]) -> Array:
        return self._evaluator.motion_points([example.features() for example in examples])

    def _learned(self, points: Array, examples: Sequence[Example], seed: int) -> Measurements:
        texts = self._evaluator.text_points([example.text() for example in examples])
        retrieval = partial(scores.retrieval, points, texts, [example.captions[0].casefold() for example in examples])
        return {
            "r_at_1": partial(retrieval, 1, np.random.default_rng(seed)),
            "r_at_3": partial(retrieval, 3, np.random.default_rng(seed)),
            "fid": partial(scores.frechet_distance, points, self._reference),
            "diversity": partial(scores.diversity, points),
        }


def _physical(clips: Sequence[Array], prefix: str = "") -> Measurements:
    return {prefix + name: partial(_mean_of, measure, clips) for name, measure in PHYSICAL.items()}


def _mean_of(measure: Callable[[Array], float], clips: Sequence[Array]) -> float:
    return float(np.mean([measure(clip) for clip in clips]))
