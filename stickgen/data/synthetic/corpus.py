"""The takes of the synthetic corpus."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from stickgen.data.synthetic import exercises, gaits, gestures
from stickgen.data.synthetic.body import Body, Pace
from stickgen.motion.skeleton import FPS, Array, at_origin, mirrored

# Each moves a Body and says how to caption the result. The function's name is the action's.
ACTIONS = (
    gaits.walk, gestures.wave, exercises.jump, gaits.run, exercises.kick, exercises.squat, exercises.dance,
    gestures.punch, gaits.walk_backwards, gestures.clap, exercises.jumping_jacks, gestures.bow, gaits.walk_and_turn,
    gestures.raise_hand, exercises.sit_down, gaits.spin, gestures.stretch, gaits.side_step,
    gestures.raise_both_hands, gaits.march,
)  # fmt: skip
# Odd in length, so that each pace meets each side.
PACES: tuple[Pace, ...] = ("normal", "fast", "normal", "slow", "normal", "fast", "slow")


@dataclass(frozen=True)
class SyntheticTake:
    name: str
    clip: Array
    captions: list[str]
    action: str


def synthetic_take(index: int, seed: int) -> SyntheticTake:
    rng = np.random.default_rng([seed % 2**64, index])
    lap, place = divmod(index, len(ACTIONS))
    action, left, pace = ACTIONS[place], lap % 2 == 1, PACES[lap % len(PACES)]
    # Drawn alike for all actions, or a model could tell the action from the length and ignore the words.
    body = Body(round(FPS * rng.triangular(2.6, 3.8, 5.8)), pace, rng)
    captions = action(body).captions(left, pace, rng)
    clip = at_origin(body.solve()).astype(np.float32)
    name = action.__name__
    return SyntheticTake(f"{name}-{index:05}", clip if left else mirrored(clip), captions, name.replace("_", " "))


def synthetic_takes(count: int, seed: int) -> Iterator[SyntheticTake]:
    """Asking for more takes changes none of the earlier ones."""
    return (synthetic_take(index, seed) for index in range(count))
