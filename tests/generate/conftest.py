import numpy as np
import pytest

from stickgen.generate.motion_model import MotionModel
from stickgen.model.folder import load_network
from stickgen.model.settings import Shape
from stickgen.motion import skeleton as sk
from tests import small
from tests.write.clips import walk_cycle

WALK, CIRCLE, STAND = "walks", "goes round and round", "just stands"


class TextFeatures:
    """The text encoder that `tests.small` trains with."""

    def encode(self, texts):
        return [small.text_features(text) for text in texts]


def with_text_features(network):
    model = MotionModel(network, {}, "")
    model._encoder = TextFeatures()
    return model


def training_clip(caption, rng):
    times = rng.random() + np.arange(rng.integers(60, 160)) / sk.FPS
    if caption == STAND:
        return walk_cycle(0.25 * rng.integers(2) + 0.02 * np.sin(times * rng.uniform(1, 3)))
    pace = rng.uniform(0.7, 1.1)
    # Walks wander a little, as captured ones do.
    turn_rate = rng.normal(0, 0.06) if caption == WALK else rng.choice([-1, 1]) * rng.uniform(0.6, 0.9)
    return walk_cycle(times * pace, 1.3, turn_rate)


@pytest.fixture(scope="session")
def walker(tmp_path_factory):
    """A model that has learned to walk, to circle and to stand, in a few seconds of real training."""
    rng, captions = np.random.default_rng(0), [WALK, CIRCLE, STAND] * 30
    clips = [sk.at_origin(training_clip(caption, rng)) for caption in captions]
    windows = [small.window(str(index), *pair) for index, pair in enumerate(zip(clips, captions, strict=True))]
    project = small.curated_project(tmp_path_factory.mktemp("walker"), windows)
    shape = Shape(stand_in=True, width=32, layers=2, heads=2)
    small.training(project, project.root / "model").pretrain(shape, small.schedule(700, batch_size=12, lr=6e-3))
    return with_text_features(load_network(project.root / "model")[0])
