import re

import pytest

from stickgen.text.mirror import mirror_caption
from stickgen.text.wording import action_of, rewordings


@pytest.mark.parametrize(
    ("caption", "mirrored"),
    [
        ("Left hand up, then RIGHT", "Right hand up, then LEFT"),
        ("spins clockwise, then counterclockwise", "spins counterclockwise, then clockwise"),
        ("a left-handed step rightwards", "a right-handed step leftwards"),
        ("stands upright in bright leftovers", "stands upright in bright leftovers"),
        ("turn_left", "turn_right"),
    ],
)
def test_mirroring_swaps_sides_and_nothing_else(caption, mirrored):
    assert mirror_caption(caption) == mirrored
    assert mirror_caption(mirrored) == caption


@pytest.mark.parametrize("word", ["counter-clockwise", "counter clockwise", "anticlockwise", "anti-clockwise"])
def test_every_spelling_of_counterclockwise_is_mirrored(word):
    assert mirror_caption(f"circles {word}") == "circles clockwise"


@pytest.mark.parametrize(
    "caption", ["a person kicks with the left foot", "Run, veer left", "a tired person hops left."]
)
def test_rewordings_are_distinct_repeatable_and_keep_side_and_action(caption):
    found = rewordings(caption, 30)
    assert len({caption, *found}) == 31
    assert found == rewordings(caption, 30)
    assert all("left" in text and not re.search(r"\bright", text) for text in found)
    assert {action_of(text) for text in found} == {action_of(caption)}


def test_a_caption_in_another_script_comes_through_whole():
    assert all("手を振る" in text for text in rewordings("手を振る", 5))
    assert action_of("手を振る") == "other"
