"""Make takes that meet a request's controls.

1. Sample features. If a path or keys must be met, or two gaits joined, that is a draft: plan the root from it, and
   sample again with the root and the keys as known values.
2. Decode and clean up. A loop is cleaned with its other cycles at both ends, so that its seam is like any other frame.
3. Join the given clips, take out the travel, and correct what is left of each key's miss.
"""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import pairwise

import numpy as np

from stickgen.generate import misses, pace, splice, trajectory
from stickgen.generate.conditions import Conditions
from stickgen.generate.controls import Controls, check_controls
from stickgen.generate.course import Course
from stickgen.generate.in_place import remove_travel
from stickgen.generate.keyframes import meet_keys, still_feet
from stickgen.generate.options import Options
from stickgen.generate.sampler import sample
from stickgen.generate.timeline import lay_out
from stickgen.generate.trajectory import ORIGIN, Root
from stickgen.model.network import Network
from stickgen.motion import skeleton as sk
from stickgen.motion.aim import aimed
from stickgen.motion.cleanup import clean_up, rigid, with_support
from stickgen.motion.features import CONTACT, POSE, RATES, decode, encode
from stickgen.motion.footwork import plant_gait, plant_runs
from stickgen.motion.skeleton import FPS, JOINTS, Array
from stickgen.motion.write.animation import Animation, Travel

_SHORTEST_DRAFT = 16  # Frames. Training stretches a shorter clip to this length.
_AIRBORNE, _REDRAWS = 0.08, 3  # m above the floor, and tries.
_LOOP_MARGIN = 100  # Frames. No correction reaches this far.
_FREE_SIGMA = 6  # Frames around a seam or a key in which `like` gives way.
Texts = Sequence[Sequence[Array]]
Seeds = Sequence[Sequence[int]]


class TakeMaker:
    """Holds what the takes of one request share. T is the number of new frames."""

    def __init__(
        self,
        network: Network,
        controls: Controls,
        guidance: float | None = None,
        steps: int | None = None,
        cleanup: bool = True,
    ) -> None:
        self._network, self._controls = network, controls
        self._guidance, self._steps, self._cleanup = guidance, steps, cleanup
        self._before, self._after = controls.before, controls.after
        self._joined = self._before is not None or self._after is not None
        self._cyclic = controls.loop and not self._joined
        if controls.loop and self._joined:  # The new motion leads from the given clip's end back to its start.
            self._before = self._after = self._after if self._before is None else self._before
        lead, trail = splice.context_frames(self._before), splice.context_frames(self._after)
        self._lengths = list(controls.lengths)
        self._lengths[0] += lead
        self._lengths[-1] += trail
        self._new = slice(lead, lead + controls.frames)
        self._windows = lay_out(self._lengths, self._cyclic)
        ends = (window.start + window.frames for window in self._windows)
        self._sampled_frames = controls.frames if self._cyclic else max(ends)
        self._context = splice.known_features(sum(self._lengths), self._before, self._after)
        no_keys = np.full((controls.frames, len(JOINTS), 3), np.nan, dtype=np.float32)
        self._keys = no_keys if controls.keys is None else controls.keys
        # In place, keys are already relative to the root.
        self._world_keys = no_keys if controls.in_place else self._keys
        steered = controls.path is not None or controls.velocity is not None or np.isfinite(self._world_keys).any()
        self._planned = steered or (controls.keep_after and controls.before is not None)

    def make(self, texts: Texts, seeds: Seeds, courses: Sequence[Sequence[Course]]) -> Iterator[Animation]:
        """Yield one take for each row of `texts`. `courses` says how each part of each take travels."""
        controls = self._controls
        if controls.like is not None and controls.strength == 0 and not (self._cyclic or self._planned):
            yield from (self._finish(controls.like.copy()) for _ in texts)
            return
        steady = [self._steady_plan(first.gait) for first, *_ in courses]
        if all(steady):  # Then no draft is needed.
            drafts = [np.empty(0)] * len(texts)
        else:
            drafts = self.drafts(texts, seeds, np.array([[part.straight for part in row] for row in courses]))
        gaits = [part.gait for part in courses[0]] if len(controls.lengths) > 1 else []  # A timeline has one script.
        parts = [*gaits, *gaits[:1]] if self._cyclic else gaits
        bridged = any(one is not None and other is not None for one, other in pairwise(parts))
        if bridged:
            drafts = [pace.bridged(draft, controls.lengths, gaits, self._cyclic) for draft in drafts]
        if self._planned or bridged:
            plans = [plan or self._plan(draft) for plan, draft in zip(steady, drafts, strict=True)]
            yield from map(self._finish, self._along(texts, seeds, plans), steady)
        elif controls.like is None or self._joined:
            yield from (self._finish(self._decode(features)) for features in drafts)
        else:
            yield from (self._finish(self._decode_along(features, self._like_start())) for features in drafts)

    def drafts(self, texts: Texts, seeds: Seeds, straight: Array) -> list[Array]:
        """The features [T, F] of each take, before any root is planned."""
        controls = self._controls
        free = not (self._planned or controls.loop or controls.after is not None or controls.like is not None)
        if free and controls.keys is None and self._new.stop < _SHORTEST_DRAFT:
            clock = np.linspace(0, _SHORTEST_DRAFT, controls.frames + 1)
            return [_speed_up(draft, clock) for draft in self._slowed(clock).drafts(texts, seeds, straight)]
        course = np.repeat(straight, self._lengths, axis=1)
        course[:, : self._new.start] = course[:, self._new.stop :] = False
        poses = self._known_poses(trajectory.roots_of_keys(self._keys))
        drafts = self._sample(texts, seeds, self._context, poses, course)
        if free:
            self._redraw_airborne(drafts, texts, seeds, poses, course)
        return list(drafts)

    def _along(self, texts: Texts, seeds: Seeds, plans: list[Root], sprints: bool = True) -> Iterator[Array]:
        """Yield the clip of each take, sampled with its planned root."""
        clocks = [pace.sprint_clock(plan.rates()) if sprints else None for plan in plans]
        held = np.tile(self._context, (len(plans), 1, 1))
        held[:, self._new, RATES] = [plan.rates() for plan in plans]
        # The network has seen a path given only whole, so it goes on through the frames that fill the last token.
        held = np.pad(held, ((0, 0), (0, self._sampled_frames - held.shape[1]), (0, 0)), mode="edge")
        keys = np.stack([self._known_poses(plan.at(slice(-1))) for plan in plans])
        sampled = self._sample(texts, seeds, held, keys, None) if any(clock is None for clock in clocks) else held
        for text, seed, features, plan, clock in zip(texts, seeds, sampled, plans, clocks, strict=True):
            if clock is None:
                yield self._decode_along(features, plan.at(0))
                continue
            slow_plan = Root(*(pace.at_frames(part, _inverse(clock)) for part in plan))
            (clip,) = self._slowed(clock)._along([text], [seed], [slow_plan], sprints=False)
            clip = pace.at_frames(clip, clock[:-1]).astype(np.float32)
            yield plant_runs(rigid(clip)) if self._cleanup else clip

    def _slowed(self, clock: Array) -> "TakeMaker":
        """The maker of the same request in slow motion: its frame `clock[t]` is frame t of this one."""
        controls, frames, keys = self._controls, clock.round().astype(int), None
        if controls.keys is not None:
            keys = np.full((frames[-1], len(JOINTS), 3), np.nan, dtype=np.float32)
            keys[frames[:-1]] = controls.keys
        like = None if controls.like is None else pace.at_frames(controls.like, _inverse(clock)[:-1])
        lengths = np.diff(frames[np.cumsum([0, *controls.lengths])]).tolist()
        slow = replace(controls, lengths=lengths, keys=keys, like=like)
        return TakeMaker(self._network, slow, self._guidance, self._steps, self._cleanup)

    def _sample(self, texts: Texts, seeds: Seeds, held: Array, keys: Array, straight: Array | None) -> Array:
        """The new frames' features [B, T, F]."""
        frames = self._sampled_frames
        period = frames if self._cyclic else None
        like, release = self._reference()
        conditions = Conditions(
            self._network, len(texts), frames, loop=self._cyclic, held=held, keys=keys, like=like, release=release,
            straight=straight,
        )  # fmt: skip
        features = sample(self._network, texts, self._windows, seeds, self._guidance, self._steps, conditions, period)
        return features[:, self._new]

    def _redraw_airborne(self, drafts: Array, texts: Texts, seeds: Seeds, keys: Array, straight: Array) -> None:
        """Replace each take that ends in mid-air by one from other noise that lands, if a few tries give one."""
        for attempt in range(1, _REDRAWS + 1):
            rows = [row for row, features in enumerate(drafts) if _ends_in_mid_air(features)]
            if not rows:
                return
            again = [texts[row] for row in rows], [(*seeds[row], attempt) for row in rows]
            for row, features in zip(rows, self._sample(*again, self._context, keys, straight[rows]), strict=True):
                if not _ends_in_mid_air(features):
                    drafts[row] = features

    def _known_poses(self, roots: Root) -> Array:
        """The keys as features, relative to these roots [T]."""
        known = np.full_like(self._context, np.nan)
        local = self._keys if self._controls.in_place else roots.to_local(self._keys)
        local = np.where(np.isnan(local).any(axis=-1, keepdims=True), np.nan, local)
        known[self._new, POSE] = local.reshape(len(local), -1)
        return known

    def _reference(self) -> tuple[Array | None, Array | None]:
        """The features of `like`, and for each frame the share of sampling for which it is held to them."""
        controls = self._controls
        if controls.like is None:
            return None, None
        like, release = np.full_like(self._context, np.nan), np.zeros(len(self._context))
        like[self._new] = encode(controls.like)
        free = np.flatnonzero(np.isfinite(self._keys).any(axis=(1, 2))).tolist()
        free += [0] * (self._cyclic or self._before is not None)
        free += [controls.frames - 1] * (self._cyclic or self._after is not None)
        distance = abs(np.arange(controls.frames)[:, None] - np.array(free)).min(axis=1, initial=10 * _FREE_SIGMA)
        release[self._new] = (1 - controls.strength) * (1 - np.exp(-0.5 * (distance / _FREE_SIGMA) ** 2))
        return like, release

    def _steady_plan(self, gait: Array | None) -> Root | None:
        """Plan the root of a take that keeps facing ahead at one velocity. Return None for any other.

        A loop on a straight path is such a take, unless it is a forward gait that is to be seen going that way.
        """
        controls, start = self._controls, self._start(trajectory.roots_of_keys(self._world_keys).at(0))
        if controls.velocity is not None:
            step = controls.velocity / FPS
        elif controls.path is not None and controls.is_straight_loop:
            step = (controls.path[1] - controls.path[0]) / controls.frames
            start = Root(controls.path[0], start.facing)
            if not controls.in_place and gait is not None and gait[1] > abs(gait[0]):
                start = Root(start.position, np.arctan2(step[0], step[2]))
                step = sk.turned(step, -start.facing)
        else:
            return None
        rates = np.tile([step[0], step[2], 0], (controls.frames, 1))
        if np.isfinite(self._world_keys).any():
            rates = trajectory.steer(rates, start, self._world_keys, None, None, self._cyclic)
        return trajectory.integrate(rates, start)

    def _plan(self, draft: Array) -> Root:
        """Plan the root's position and heading for every frame, through the path, the keys and a kept `after`."""
        controls, keyed = self._controls, trajectory.roots_of_keys(self._world_keys)
        start, rates, along, end = self._start(keyed.at(0)), draft[:, RATES], None, None
        if controls.path is not None:
            # A loop that turned on to its path would turn again in every cycle.
            facing = None if self._cyclic and np.isnan(keyed.facing[0]) else float(start.facing)
            along = trajectory.follow_path(controls.path, draft, controls.lengths, facing, keyed.position, self._cyclic)
            start, rates = along.at(0), along.rates()
        if self._planned and controls.keep_after and controls.after is not None:
            end = trajectory.root_of_frame(controls.after[0], encode(controls.after)[0])
        if end is not None or np.isfinite(self._world_keys).any():
            rates = trajectory.steer(rates, start, self._world_keys, end, along, self._cyclic)
        return trajectory.integrate(rates, start)

    def _start(self, keyed: Root) -> Root:
        """The first new frame's root: after `before`, under a key, where `like` starts, or at the origin."""
        controls = self._controls
        if controls.before is not None:
            last = encode(controls.before)[-1:]
            return trajectory.integrate(last, trajectory.root_of_frame(controls.before[-1], last[0])).at(1)
        start = ORIGIN if controls.like is None else self._like_start()
        return Root(*(np.where(np.isnan(key), default, key) for key, default in zip(keyed, start, strict=True)))

    def _like_start(self) -> Root:
        like = self._controls.like
        assert like is not None
        return trajectory.root_of_frame(like[0], encode(like)[0])

    def _padded(self, features: Array) -> tuple[Array, slice]:
        """A loop's features with its other cycles at both ends, and where its own frames are."""
        margin = _LOOP_MARGIN if self._cyclic else 0
        return np.pad(features, ((margin, margin), (0, 0)), mode="wrap"), slice(margin, margin + len(features))

    def _decode(self, features: Array) -> Array:
        """The clip at the origin."""
        controls = self._controls
        if self._cyclic and len(controls.lengths) == 1 and controls.like is None and controls.keys is None:
            # Begin where the hips face the way the body goes. Frame 0 faces +Z, so a walk then travels along it.
            hips = sk.heading(features[:, POSE].reshape(len(features), -1, 3))
            features = np.roll(features, -int(abs(hips - hips.mean()).argmin()), axis=0)
        padded, own = self._padded(features)
        clip, contacts = decode(padded), padded[:, CONTACT]
        if self._cleanup:
            clip = clean_up(clip, with_support(clip, contacts) if self._cyclic else contacts)
        return (sk.at_origin if controls.keys is not None else aimed)(clip[own])

    def _decode_along(self, features: Array, start: Root) -> Array:
        """The clip on its planned root."""
        padded, own = self._padded(features)
        roots = trajectory.integrate(padded, start, own.start).at(slice(-1))
        clip = roots.to_world(padded[:, POSE].reshape(len(padded), -1, 3))
        clip = (clean_up(clip, with_support(clip, padded[:, CONTACT]), keep_path=True) if self._cleanup else clip)[own]
        if self._controls.before is not None or np.isfinite(self._world_keys[0]).any():
            return clip
        # Frame 0 stands exactly at the start, as in any other clip. Turning the whole clip would leave the path.
        keys = np.full_like(clip, np.nan)
        like = self._controls.like
        stance = start.to_world(sk.REST) if like is None or self._controls.path is not None else like[0]
        keys[0] = splice.moved(clip[0], clip[0], stance)
        return self._met(clip, keys, still_feet(clip)) if self._cleanup else clip

    def _finish(self, clip: Array, steady: Root | None = None) -> Animation:
        """Join, take out the travel and meet the keys."""
        controls, first = self._controls, 0 if self._controls.before is None else len(self._controls.before)
        new = slice(first, first + controls.frames)
        if self._joined:
            clip = self._join(clip)
        elif self._cleanup and (steady or controls.may_start_anywhere):
            clip = plant_gait(clip, controls.loop, float(steady.facing.mean()) if steady else None)
        travelling, removed = clip, None
        if controls.in_place and steady and not self._joined:
            clip, removed = steady.at(slice(-1)).to_local(clip), Travel(*(steady.rates()[0] * FPS).tolist())
        elif controls.in_place:
            clip, removed = remove_travel(clip, controls.loop)
        if controls.keys is not None:
            clip[new] = self._with_keys(clip, new, still_feet(travelling))
            misses.check_keys(clip[new], controls.keys, first)
        if controls.path is not None:
            misses.check_path(Animation(travelling[new], loop=self._cyclic).keys(), controls.path)
        if self._planned and self._cleanup:
            misses.check_slide(travelling[new])
        return Animation(clip, loop=controls.loop, removed=removed)

    def _join(self, clip: Array) -> Array:
        controls, before, after, placed = self._controls, self._before, self._after, self._planned
        if controls.loop and controls.before is None:  # The copy of `after` that leads in goes to the new motion.
            assert before is not None
            before = splice.moved(before, 2 * before[-1] - before[-2], clip[0])
        clip = splice.splice(
            clip, before, after, move_middle=not placed, move_after=not (controls.keep_after and placed)
        )
        if controls.loop:
            assert before is not None
            clip = clip[len(before) :] if controls.before is None else clip[: -len(before)]
        if placed:
            return clip
        if controls.keep_after and controls.after is not None:
            return splice.moved(clip, clip[-len(controls.after)], controls.after[0])
        return clip if controls.before is not None else aimed(clip)

    def _with_keys(self, clip: Array, new: slice, still: Array) -> Array:
        """The new frames of the whole clip, bent through the keys. Frames next to a given clip, and frame 0, stay."""
        keys = clip.copy()
        keys[new] = self._keys
        if new.start == 0 and np.isnan(keys[0]).all():
            keys[0, [sk.PELVIS, sk.L_HIP, sk.R_HIP]] = clip[0, [sk.PELVIS, sk.L_HIP, sk.R_HIP]]
        near = slice(max(new.start - 2, 0), new.stop + 2)
        met = self._met(clip[near], keys[near], still[near])
        return met[new.start - near.start :][: len(self._keys)]

    def _met(self, clip: Array, keys: Array, still: Array) -> Array:
        """The clip bent through the keys, which in a loop recur in every cycle."""
        still, own = self._padded(still)
        if self._cyclic:
            loop = Animation(clip, loop=True)
            index = np.arange(-own.start, own.stop) % len(clip)
            padded = loop.padded(own.start)
            # Each cycle's keys stand to its poses as this cycle's do.
            turn = np.round((np.arange(-own.start, own.stop) - index) / len(clip)) * loop.cycle.turn
            clip, keys = padded, padded + sk.turned((keys - clip)[index], turn[:, None])
        return meet_keys(clip, keys, still)[own]


def plain_features(network: Network, texts: Sequence[Array], frames: int, seeds: Seeds) -> list[Array]:
    """The features [T, F] of the takes that `generate` makes with no controls."""
    maker = TakeMaker(network, check_controls(Options([frames / FPS])))
    return maker.drafts([[text] for text in texts], seeds, np.zeros((len(texts), 1), dtype=bool))


def _inverse(clock: Array) -> Array:
    """For each frame of the slow take, and the one after it, the frame of the fast one."""
    return np.interp(np.arange(round(clock[-1]) + 1), clock, np.arange(len(clock)))


def _speed_up(features: Array, clock: Array) -> Array:
    """Resample a take that was generated slowly to its real length."""
    features = pace.at_frames(features, clock[:-1]).astype(np.float32)
    features[:, RATES] *= np.diff(clock)[:, None]
    return features


def _ends_in_mid_air(features: Array) -> bool:
    """Whether the body left the floor in the last second and has not landed, on it or on a step."""
    lowest = features[-FPS:, POSE][:, 1::3].min(axis=1) - sk.ANKLE_HEIGHT
    at_rest = np.ptp(lowest[-5:]) < 0.015 and features[-1, CONTACT].max() > 0.5
    return bool(lowest.min() < _AIRBORNE < lowest[-1] and not at_rest)
