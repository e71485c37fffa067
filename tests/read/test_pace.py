import pytest

from stickgen.data.synthetic.corpus import synthetic_takes
from stickgen.motion.read.pace import doubt_rate
from tests.read.published import at_rate


@pytest.fixture(scope="module")
def clips():
    return {take.action: take.clip for take in synthetic_takes(20, 0)}


def test_motion_at_its_own_rate_is_not_doubted(clips):
    assert [action for action, clip in clips.items() if doubt_rate(clip, 25)] == []


@pytest.mark.parametrize(
    ("action", "true_fps", "words"),
    [("jump", 120, "About 120 fps would fit"), ("walk", 120, "two steps take"), ("walk", 7.5, "two steps take 0.2")],
)
def test_a_wrong_rate_is_noticed(clips, action, true_fps, words):
    assert words in doubt_rate(at_rate(clips[action], 25 * true_fps / 30), 30)
