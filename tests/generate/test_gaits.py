"""Gaits for a blend space, mirror images, and the moments that metadata gives."""

import numpy as np
import pytest

from stickgen.generate.move_set import MoveSet, Settings
from stickgen.generate.options import Options
from stickgen.generate.prompt_file import parse_lines
from stickgen.motion import measures
from stickgen.motion import skeleton as sk
from stickgen.motion.write.animation import Animation
from tests.generate.conftest import WALK

RUN, SIDESTEP = "a person runs forward", "a person sidesteps to the left"


@pytest.mark.parametrize(
    ("prompt", "velocity", "seconds"),
    [(WALK, (0, 1.3), 1.12), (RUN, (0, 4), 0.76), (SIDESTEP, (1, 0), 1.12), ("a person walks", (-0.6, -0.6), 1.2)],
)
def test_a_gait_has_its_velocity_faces_ahead_plants_its_feet_and_starts_on_the_left(starter, prompt, velocity, seconds):
    for gait in starter.animations([prompt] * 3, Options([seconds], loop=True, velocity=velocity)):
        assert np.divide(gait.cycle, seconds) == pytest.approx([*velocity, 0], abs=0.02)
        assert abs(np.degrees(sk.heading(gait.clip).mean())) < 5
        ankles = gait.keys()[:, sk.ANKLES]
        down = np.maximum(ankles[1:, :, 1], ankles[:-1, :, 1]) < sk.ANKLE_HEIGHT + 0.01
        assert down.any(axis=0).all() and measures.floor_speed(ankles)[down].mean() < 0.1
        assert all(gait.resampled(fps).footfalls()[0] == (0, "left") for fps in (25, 30, 60))
        assert gait.metadata()["strikes"] == []


@pytest.mark.parametrize("options", [{}, {"in_place": True}, {"mirror": True}, {"path": [(0, 1.4)]}])
def test_any_looped_gait_starts_on_the_left(starter, options):
    for clip in starter.generate([WALK] * 2, 1.12, loop=True, **options):
        assert Animation(clip, loop=True).footfalls()[0] == (0, "left")


def test_the_path_decides_where_a_loop_goes(starter):
    starter.generate([SIDESTEP] * 8, 1.12, loop=True, in_place=True, path=[(1.12, 0)])
    assert starter.removed_travel == pytest.approx(np.tile([1, 0, 0], (8, 1)), abs=0.01)
    for prompt, heading in ((SIDESTEP, 0), (WALK, 90)):
        (clip,) = starter.generate(prompt, 1.12, loop=True, path=[(1.12, 0)])
        assert np.degrees(sk.heading(clip).mean()) == pytest.approx(heading, abs=10)


def test_a_loop_covers_its_path_in_one_cycle(starter):
    (clip,) = starter.generate(RUN, 0.76, loop=True, path=[(0, 3.04)])
    assert Animation(clip, loop=True).cycle.z / 0.76 == pytest.approx(4, abs=0.02)


def test_velocity_keeps_a_roll_straight(starter):
    for clip in starter.generate(["a person does a forward roll"] * 4, 1.6, velocity=(0, 1.5)):
        assert abs(clip[:, sk.PELVIS, 0]).max() < 0.2 and clip[-1, sk.PELVIS, 2] == pytest.approx(2.34, abs=0.15)


def test_velocity_is_the_finished_clip_s_at_the_character_s_size(starter):
    lines = parse_lines(f"{WALK} | velocity=0,0.9 speed=1.5 seconds=1.2", "set.txt")
    moves = MoveSet(lines, lambda _: starter, Settings(loop=True, in_place=True, path=[(3, 0)], character_scale=0.5))
    assert next(moves.takes(lines[0])).metadata(np.diag([0.5, 0.5, 0.5, 1]))["velocity"] == pytest.approx([0, 0, 0.9])


def test_mirror_gives_the_mirror_image(starter):
    plain, mirrored = (starter.generate(SIDESTEP, 1, in_place=True, velocity=(1, 0), mirror=on) for on in (False, True))
    assert np.array_equal(mirrored, sk.mirrored(plain))
    assert starter.removed_travel[0] == pytest.approx([-1, 0, 0])


@pytest.mark.parametrize(("prompt", "limb"), [("a person kicks", "ankle"), ("a person throws a punch", "wrist")])
def test_a_strike_is_timed_at_its_full_reach(starter, prompt, limb):
    for take in starter.animations([prompt] * 4, Options([2])):
        reaches = np.linalg.norm(sk.over_floor(take.clip - take.clip[:, :1]), axis=-1)
        strikes = [(one["frame"], one["joint"]) for one in take.metadata()["strikes"] if one["joint"].endswith(limb)]
        shares = [reaches[frame, (at := sk.JOINTS.index(joint))] / reaches[:, at].max() for frame, joint in strikes]
        assert max(shares) > 0.85


def stance_speed(clip):
    """The median m/s of the ankles that are on the floor, or infinity if either never is."""
    ankles = clip[:, sk.ANKLES]
    down = np.maximum(ankles[1:, :, 1], ankles[:-1, :, 1]) < sk.ANKLE_HEIGHT + 0.02
    return np.median(measures.floor_speed(ankles)[down]) if (down.sum(axis=0) > 3).all() else np.inf


@pytest.mark.parametrize("control", ["none", "path", "sprint", "keyframes", "like", "before"])
def test_a_run_lands_on_the_floor_and_plants_its_feet_under_any_control(starter, control):
    (other,) = starter.generate("a woman is running", 3, seed=9)
    options = {
        "none": {},
        "path": {"path": [(0, 0), (0, 4), (3, 7)]},
        "sprint": {"path": [(0, 20)]},
        "keyframes": {"keyframes": {0: other[0], 1.6: other[40]}},
        "like": {"like": other},
        "before": {"before": other},
    }[control]
    for clip in starter.generate(["a woman is running"] * 3, 3, **options):
        assert stance_speed(clip[-75:]) < 0.05
        assert measures.depth(clip).max() < 0.02 and measures.stretch(clip) < 0.01
