import re

import pytest

from stickgen.text import thesaurus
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


@pytest.mark.parametrize("caption", ["a person twists the left foot", "Run, veer left", "a tired person hops left."])
def test_rewordings_are_distinct_repeatable_and_keep_side_and_action(caption):
    found = rewordings(caption, 30)
    assert len({caption, *found}) == 31
    assert found == rewordings(caption, 30)
    assert all("left" in text and not re.search(r"\bright", text) for text in found)
    assert {action_of(text) for text in found} == {action_of(caption)}


def test_a_limbs_action_is_put_in_other_shapes_that_keep_its_side_and_style():
    found = rewordings("an elderly person kicks with the left foot", 200)
    assert all(re.search(r"left (foot|leg)", text) and re.search(r"elderly|old|aged", text) for text in found)
    assert any("lashes out with" in text for text in found) and any(text.startswith("using") for text in found)
    assert not any(re.search(r"[{}]|with with|  ", text) for text in found)


@pytest.mark.parametrize(
    ("caption", "noun"),
    [("a person runs at a steady pace", "steady pace"), ("a man walks at normal speed", "normal speed")],
)
def test_a_noun_that_could_be_a_verb_stays(caption, noun):
    assert all(re.search(rf"{noun}\b", text) for text in rewordings(caption, 30))


def test_a_captions_details_are_sometimes_left_out():
    assert {"pirouette" in text for text in rewordings("dance - small steps, pirouette", 20)} == {True, False}


def test_scenery_and_subjects_name_no_movement_or_side():
    for text in (*thesaurus.SCENES, *thesaurus.OPENINGS, *thesaurus.SUBJECTS):
        assert action_of(text) == "other" and mirror_caption(text) == text


def test_a_caption_in_another_script_comes_through_whole():
    assert all("手を振る" in text for text in rewordings("手を振る", 5))
    assert action_of("手を振る") == "other"
