import re
from collections import defaultdict

import numpy as np
import pytest
from scipy.spatial.distance import pdist
from scipy.stats import kruskal

from stickgen.data.synthetic.corpus import synthetic_take, synthetic_takes
from stickgen.motion import skeleton as sk
from stickgen.text.mirror import mirror_caption

pytestmark = pytest.mark.xdist_group("synthetic")


@pytest.fixture(scope="module")
def takes():
    return list(synthetic_takes(560, seed=0))


@pytest.fixture(scope="module")
def actions(takes):
    grouped = defaultdict(list)
    for take in takes:
        grouped[take.action].append(take)
    return grouped


def turn(clip):
    return np.degrees(np.unwrap(sk.heading(clip))[-1])


def higher(clip, left, right):
    return clip[:, left, 1].max() - clip[:, right, 1].max()


def test_a_take_depends_on_its_seed_and_index_alone(takes):
    again, other = synthetic_take(47, seed=0), synthetic_take(47, seed=1)
    assert (again.name, again.captions) == (takes[47].name, takes[47].captions)
    assert np.array_equal(again.clip, takes[47].clip)
    assert not np.array_equal(other.clip[:50], again.clip[:50])
    assert len({take.name for take in takes}) == len(takes)


def test_clips_have_the_projects_form(takes):
    for take in takes:
        assert take.clip.dtype == np.float32 and 2 * sk.FPS <= len(take.clip) <= 6 * sk.FPS
        assert np.abs(np.linalg.norm(sk.bones(take.clip), axis=-1) - sk.BONE_LENGTHS).max() < 1e-4
        assert np.abs(sk.at_origin(take.clip) - take.clip).max() < 1e-4


def test_a_planted_ankle_does_not_move_and_nothing_sinks(takes):
    for take in takes:
        ankles = take.clip[:, sk.ANKLES]
        down = ankles[..., 1] < sk.ANKLE_HEIGHT + 1e-7
        assert down.mean() > 0.2, take.name
        assert np.linalg.norm(np.diff(ankles, axis=0), axis=-1)[down[1:] & down[:-1]].max() < 1e-5, take.name
        assert take.clip[..., 1].min() > sk.ANKLE_HEIGHT - 1e-5, take.name


def test_motion_is_smooth(actions):
    for action, group in actions.items():
        jerks = [np.linalg.norm(np.diff(take.clip, 3, axis=0), axis=-1).mean() * sk.FPS**3 for take in group]
        assert np.mean(jerks) < (250 if action in ("run", "jumping jacks") else 100), action


def test_length_does_not_give_the_action_away(takes, actions):
    assert kruskal(*([len(take.clip) for take in group] for group in actions.values())).pvalue > 0.01
    assert np.mean([3 <= len(take.clip) / sk.FPS <= 5 for take in takes]) > 0.75


def test_takes_differ_and_each_is_most_like_its_own_action(takes, actions):
    assert len(actions) == 20
    openings = np.array([take.clip[:64:4].ravel() for take in takes])
    assert pdist(openings).min() / np.sqrt(openings.shape[1] / 3) > 0.01
    squares = (openings**2).sum(axis=1)
    distances = squares[:, None] + squares - 2 * openings @ openings.T + np.diag(np.full(len(takes), np.inf))
    assert [takes[nearest].action for nearest in distances.argmin(axis=1)] == [take.action for take in takes]


def test_captions_are_few_and_each_names_one_action(takes):
    named = defaultdict(set)
    for take in takes:
        assert 1 <= len(set(take.captions)) == len(take.captions) <= 3
        for caption in take.captions:
            named[caption].add(take.action)
            named[mirror_caption(caption)].add(take.action)
    assert len(named) < 500
    assert all(len(found) == 1 for found in named.values())
    assert {f"a person {verb}" for verb in ("walks", "runs", "waves", "jumps")} <= set(named)


LEFTWARDS = {
    "wave": lambda clip: higher(clip, sk.L_WRIST, sk.R_WRIST) > 0.5,
    "raise hand": lambda clip: higher(clip, sk.L_WRIST, sk.R_WRIST) > 0.8,
    "kick": lambda clip: higher(clip, sk.L_ANKLE, sk.R_ANKLE) > 0.4,
    "punch": lambda clip: clip[:, sk.L_WRIST, 2].max() > clip[:, sk.R_WRIST, 2].max() + 0.2,
    "side step": lambda clip: clip[-1, sk.PELVIS, 0] > 0.6,
    "walk and turn": lambda clip: 60 < turn(clip) < 130 and clip[-1, sk.PELVIS, 0] > 0.3,
    "spin": lambda clip: turn(clip) > 200,
}


def test_sides_are_true_as_written_and_in_the_mirror(takes):
    checked = set()
    for take in takes:
        for caption in take.captions:
            if side := re.search(r"\b(left|counterclockwise)\b|\b(right|clockwise)\b", caption):
                assert LEFTWARDS[take.action](take.clip if side[1] else sk.mirrored(take.clip)), caption
                assert mirror_caption(caption) != caption
                checked.add((take.action, bool(side[1])))
    assert len(checked) == 2 * len(LEFTWARDS)


def test_every_quick_take_is_quicker_than_every_slow_one(actions):
    for action, group in actions.items():
        speeds = defaultdict(list)
        for take in group:
            speed = np.linalg.norm(np.diff(take.clip[:64], axis=0), axis=-1).mean(axis=1)
            for word in re.findall("slowly|quickly", " ".join(take.captions)):
                # Gravity sets the speed of a jump. Its pace is how soon it gets off the ground.
                take_off = (take.clip[:, sk.L_ANKLE, 1] > 0.1).argmax()
                speeds[word].append(-take_off if action == "jump" else (speed**2).mean())
        assert min(speeds["quickly"]) > max(speeds["slowly"]), action


@pytest.mark.parametrize(
    ("action", "shows"),
    [
        ("walk", lambda clip: clip[-1, sk.PELVIS, 2] > 1.2 and np.ptp(clip[:, sk.PELVIS, 1]) < 0.1),
        ("walk backwards", lambda clip: clip[-1, sk.PELVIS, 2] < -0.9),
        ("run", lambda clip: (clip[:, sk.ANKLES, 1].min(axis=1) > 0.08).mean() > 0.2),
        ("jump", lambda clip: clip[:, sk.ANKLES, 1].min(axis=1).max() > 0.25),
        ("squat", lambda clip: clip[:, sk.PELVIS, 1].min() < 0.58),
        ("sit down", lambda clip: clip[-1, sk.PELVIS, 1] < 0.55),
        ("bow", lambda clip: clip[:, sk.HEAD, 1].min() < 1.4),
        ("clap", lambda clip: 0 < (clip[:, sk.L_WRIST, 0] - clip[:, sk.R_WRIST, 0]).min() < 0.1),
        ("raise both hands", lambda clip: clip[-1, [sk.L_WRIST, sk.R_WRIST], 1].min() > clip[-1, sk.HEAD, 1] + 0.1),
    ],
)
def test_actions_show_what_they_are_called(actions, action, shows):
    assert all(shows(take.clip) for take in actions[action])
