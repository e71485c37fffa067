import random
import re

import pytest

from stickgen.data.lexicon.entries import lexicon
from stickgen.data.lexicon.parsing import of_caption, of_name, rewordings
from stickgen.data.lexicon.wording import Event, inflected, sentence
from stickgen.text.mirror import mirror_caption


def test_every_action_makes_a_sentence_whose_mirror_is_the_other_sides():
    details = list(lexicon().details)
    for kind in lexicon().actions:
        for seed in range(12):
            left, right = (
                sentence([Event(kind, 0, 9, side, details[seed % 5 :][:1], 2)], random.Random(seed))
                for side in ("left", "right")
            )
            assert not re.search(r"[{}|~]|  |^a person", left)
            assert "clockwise" in left or mirror_caption(left) == right


def test_clips_of_one_action_share_its_sentences():
    made = {sentence([Event("walk forward", start)], random.Random(start)) for start in range(2000)}
    assert 150 < len(made) <= 200


def test_both_limbs_are_named_in_several_ways():
    said = " | ".join(sentence([Event("arm raised", side="both")], random.Random(seed)) for seed in range(200))
    assert all(re.search(f"{words} (arms|hands)", said) for words in ("both", "(?<!of) her", "two", "both of their"))


def test_a_sentence_keeps_the_order_and_count():
    found = [Event("leg kick", 0, 9, "left", count=2), Event("become kneeling", 9, 20)]
    for seed in range(20):
        assert re.search(r"(twice|two|2).*knee", sentence(found, random.Random(seed)))


@pytest.mark.parametrize(
    ("phrase", "third", "gerund"),
    [
        ("die", "dies", "dying"),
        ("carry a box and ~drop it", "carries a box and drops it", "carrying a box and dropping it"),
        ("be up and down", "is up and down", "being up and down"),
        ("box", "boxes", "boxing"),
        ("flee", "flees", "fleeing"),
    ],
)
def test_verbs_are_inflected(phrase, third, gerund):
    assert (inflected(phrase, "third"), inflected(phrase, "gerund")) == (third, gerund)


@pytest.mark.parametrize(
    ("name", "kind", "side"),
    [
        ("Armature|Death02", "death", ""),
        ("AS_DodgeL_RM", "dodge sideways", "left"),
        ("Lie_StandUp", "get up from lying", ""),
        ("jump_land.001", "land", ""),
        ("Walking Backwards", "walk back", ""),
    ],
)
def test_a_name_gives_its_action(name, kind, side):
    (event,) = of_name(name).events
    assert (event.kind, event.side) == (kind, side)


def test_a_rewording_keeps_the_side_and_the_style_and_adds_no_count():
    wordings = rewordings(["an elderly person waves the left hand"], 40, random.Random(0))
    assert len(wordings) > 30
    assert all(re.search(r"(elderly|old|aged|senior) .*left", text) for text in wordings)
    assert not any(re.search("right|once|single", text) for text in wordings)


@pytest.mark.parametrize(
    "caption", ["a man walks over a narrow plank", "drinking something while standing up", "zorble"]
)
def test_a_caption_that_the_lexicon_explains_only_in_part_is_left_alone(caption):
    assert of_caption(caption) is None
