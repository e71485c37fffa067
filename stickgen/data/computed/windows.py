"""Cut a take into windows with computed captions, and join windows of different takes to teach order."""

import random
import zlib
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field

import numpy as np
from scipy.ndimage import uniform_filter1d

from stickgen.data.computed.events import find_events
from stickgen.data.computed.labels import Labels, spans
from stickgen.data.lexicon.wording import Event, in_order, sentence, without_subject
from stickgen.data.moves import cross_faded
from stickgen.data.windows import Window
from stickgen.motion import skeleton as sk
from stickgen.motion.features import POSE, STEP, decode, encode
from stickgen.motion.measures import joint_speeds
from stickgen.motion.skeleton import FPS, MIN_FRAMES, Array

_SHORTEST = 2 * FPS
_MOST_EVENTS = 3  # A window with more is cut shorter: nobody would describe it step by step.
_BLEND = 10  # Frames over which one part of a join fades into the next.
_PARTS_PER_KIND, _CANDIDATES = 48, 10
_WIDEST_GAP = 0.5  # m, for any joint. Over a wider one the blend would fold a limb through itself.
_PART_WORDS = 10  # The longest written caption that is taken for one action.
_COUNTED_LABELS = ("jump", "crouching", "bent", "pivot left", "pivot right", "kick", "knee", "strike", "overhead")
_COUNTED_KINDS = ("jump", "hop", "become crouching", "become bent", "spin", "leg k", "strike", "arm overhead")
_RUN_UP = FPS  # The most frames before and after its label that belong to a movement.
_MOST_UNREST, _DELAY = 1.5, 0.012  # In m/s of the mean joint; the second is what each further frame counts for.


def computed_windows(clip: Array, per_minute: float, longest: int, seed: int) -> list[Window]:
    """Overlapping windows of a take: half spread over it, and half around single movements, which teach the most.

    They depend on its motion and the seed, and on no other file.
    """
    if not per_minute or len(clip) < MIN_FRAMES or not np.isfinite(clip).all():
        return []
    labels, rng = Labels(clip), random.Random(zlib.crc32(clip[[0, -1]].round(2).tobytes(), seed))
    tracks = (labels.body, *labels.leg.T, np.where((labels.arm != "").any(1), "arms", ""))
    runs = [run for track in tracks for run in spans(track)]
    changes = np.unique([0, *(end for _, end, _ in runs)])
    movements = defaultdict(list)
    for start, end, label in runs:
        if label not in ("", "standing") and end - start > 4:
            movements[label].append((start, end))
    count = max(2, round(per_minute * len(clip) / FPS / 60))
    windows: dict[tuple[int, int], Window] = {}
    for index in range(count):
        if index % 2 and movements:
            options = rng.choice(list(movements.values()))
            span = rng.choices(options, [end - start for start, end in options])[0]
            start, end = _around(*span, len(clip), longest, rng)
            events = find_events(labels, start, end)
        else:
            middle = (index + 2 * rng.random()) / (count + 1) * len(clip)
            frames = _SHORTEST * (longest / _SHORTEST) ** rng.random()
            while True:
                start, end = _bounds(changes, middle, frames, longest, rng)
                events = find_events(labels, start, end)
                if len(events) <= _MOST_EVENTS or frames < _SHORTEST:
                    break
                frames *= 0.7
        if len(events) <= _MOST_EVENTS:
            window = windows.setdefault((start, end), Window(sk.at_origin(clip[start:end]), [], "", events))
            # A caption of one event is short and often shared, so a second wording costs little to embed.
            wordings = [sentence(events, rng) for _ in range(2 if len(events) == 1 else 1)]
            window.captions = list(dict.fromkeys(window.captions + wordings))
    return list(windows.values())


def single_movements(clip: Array) -> Iterator[Window]:
    """Yield each movement that people count, such as a kick, from the calmest moment before it to that after."""
    if len(clip) < MIN_FRAMES or not np.isfinite(clip).all():
        return
    labels = Labels(clip)
    speeds = uniform_filter1d(np.pad(joint_speeds(clip).mean(1), (0, 1), "edge"), 3)
    unrest = speeds + 4 * abs(clip[:, sk.HEAD, 1] - sk.REST[sk.HEAD, 1]) + 2 * labels.ankles.max(1)
    for track in (labels.body, *labels.leg.T, *labels.arm.T):
        for start, end, label in (span for span in spans(track) if span[2] in _COUNTED_LABELS):
            before, after = np.arange(max(start - _RUN_UP, 0), start + 1), np.arange(end - 1, end + _RUN_UP)
            after = after[after < len(clip)]
            first = before[np.argmin(unrest[before] + _DELAY * (start - before))]
            last = after[np.argmin(unrest[after] + _DELAY * (after - end))]
            # An arm that is up before and after is part way through something longer, such as a wave.
            stays_up = label == "overhead" and (labels.arm[[first, last]] != "").any()
            if max(unrest[first], unrest[last]) < _MOST_UNREST and FPS / 2 < last - first < 4 * FPS and not stays_up:
                events = find_events(labels, first, last + 1)
                if len(events) == events[0].count == 1 and events[0].kind.startswith(_COUNTED_KINDS):
                    yield Window(sk.at_origin(clip[first : last + 1]), [], "", events)


def _around(start: int, end: int, total: int, longest: int, rng: random.Random) -> tuple[int, int]:
    """A movement with a moment before and after it, or a part of one that is too long."""
    margin = max((_SHORTEST - end + start) / 2, 0)
    first = max(round(start - margin - rng.uniform(0, 0.7 * FPS)), 0)
    last = min(round(end + margin + rng.uniform(0, 0.7 * FPS)), total)
    first += rng.randint(0, max(last - first - longest, 0))
    return min(first, max(last - MIN_FRAMES, 0)), min(max(last, MIN_FRAMES), first + longest)


def _bounds(changes: Array, middle: float, frames: float, longest: int, rng: random.Random) -> tuple[int, int]:
    """A span about `frames` long that starts a little before a change of label, and ends a little after one."""
    total = int(changes[-1])
    start = max(min(middle - frames / 2, total - frames), 0)
    edges = []
    for wanted, outward in ((start, -1), (start + frames, 1)):
        nearest = changes[abs(changes - wanted).argmin()]
        edges.append(round(nearest + outward * rng.uniform(2, 7) if abs(nearest - wanted) < 0.4 * frames else wanted))
    start = max(min(edges[0], total - MIN_FRAMES), 0)
    return int(start), int(min(max(edges[1], start + MIN_FRAMES), start + longest, total))


@dataclass
class _Part:
    take: str
    features: Array
    caption: str


@dataclass
class Joiner:
    """Keeps a bounded sample of one source's short windows of a single action, and joins pairs of them."""

    longest: int
    rng: random.Random
    _parts: dict[str, list[_Part]] = field(default_factory=dict)
    _seen: dict[str, int] = field(default_factory=dict)

    def offer(self, take: str, window: Window) -> None:
        caption = min(window.captions, key=len)
        single = len(window.events) == 1 if window.events else len(caption.split()) <= _PART_WORDS
        third_person = without_subject(caption) != caption and not without_subject(caption).startswith("is ")
        if not (single and third_person and len(window.clip) <= self.longest / 2 and np.isfinite(window.clip).all()):
            return
        # Written captions are spread over a few kinds, so that together they are drawn more often than one event.
        kind = window.events[0].kind if window.events else f"written {self.rng.randrange(8)}"
        parts, self._seen[kind] = self._parts.setdefault(kind, []), self._seen.get(kind, 0) + 1
        slot = len(parts) if len(parts) < _PARTS_PER_KIND else self.rng.randrange(self._seen[kind])
        if slot < _PARTS_PER_KIND:  # Reservoir sampling.
            parts[slot : slot + 1] = [_Part(take, encode(window.clip), caption)]

    def joins(self, count: int) -> Iterator[tuple[Window, list[str]]]:
        """Up to `count` joined windows, each with the takes of its two parts."""
        kinds = sorted(self._parts)
        weights = [self._seen[kind] ** 0.5 for kind in kinds]
        for _ in range(count if len(kinds) > 1 else 0):
            pair = self.rng.choices(kinds, weights, k=2)
            firsts, seconds = (self.rng.choices(self._parts[kind], k=_CANDIDATES) for kind in pair)
            ends = np.stack([part.features[-_BLEND // 2] for part in firsts])
            starts = np.stack([part.features[_BLEND // 2] for part in seconds])
            gaps = ends[:, None] - starts
            distances = abs(gaps[..., POSE]).max(-1) + 4 * np.linalg.norm(gaps[..., STEP], axis=-1)
            row, column = np.unravel_index(distances.argmin(), distances.shape)
            if pair[0] != pair[1] and distances.min() < _WIDEST_GAP:
                first, second = firsts[row], seconds[column]
                caption = in_order(first.caption.rstrip(". "), without_subject(second.caption), self.rng)
                yield (
                    Window(_blended(first.features, second.features), [caption], "", [Event("join")]),
                    [first.take, second.take],
                )


def _blended(first: Array, second: Array) -> Array:
    clip = decode(cross_faded(first, second, _BLEND))
    return sk.from_directions(clip[:, sk.PELVIS], sk.bones(clip))
