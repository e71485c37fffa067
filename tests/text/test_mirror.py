import pytest

from stickgen.text.mirror import mirror_caption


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
