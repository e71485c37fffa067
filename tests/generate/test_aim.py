"""Ahead is where a move aims."""

import numpy as np
import pytest

import stickgen
from stickgen.generate.in_place import remove_travel
from stickgen.motion import skeleton as sk
from stickgen.motion.aim import aimed
from stickgen.motion.events import strikes
from tests.libraries import posed

THRUST = [0, 0, 0.1, 0.6, 1, 1, 0.7, 0.4, 0.2, 0.1, 0, 0]


def jab(degrees):
    """A left jab that goes this far to the left of where the hips face."""
    direction = np.sin(np.radians(degrees)), 0, np.cos(np.radians(degrees))
    return posed(THRUST, {sk.L_ELBOW: direction, sk.L_WRIST: direction})


def degrees_off(clip, joints=(sk.L_WRIST, sk.R_WRIST)):
    """Of the farthest reach over the floor."""
    reach = (clip[:, joints] - clip[:, [sk.PELVIS]])[..., ::2].reshape(-1, 2)
    return abs(np.degrees(np.arctan2(*reach[np.linalg.norm(reach, axis=1).argmax()])))


@pytest.mark.parametrize("degrees", [-45, 30])
def test_a_strike_goes_ahead_also_in_place_and_when_read_back(degrees, tmp_path):
    assert degrees_off(jab(degrees)) > 20
    clip = aimed(sk.turned(jab(degrees), 2.0))
    assert degrees_off(clip) < 15
    assert degrees_off(remove_travel(clip, loop=False)[0]) < 15
    stickgen.save(clip, tmp_path / "jab.bvh")
    assert stickgen.read(tmp_path / "jab.bvh") == pytest.approx(clip, abs=0.002)


def test_a_wave_a_blow_to_the_side_and_a_blow_on_the_run_are_not_turned():
    rises = posed([0, 0.5, 1, 1], {sk.L_ELBOW: (0.6, 0, 0.8), sk.L_WRIST: (0.6, 0, 0.8)})
    wave = np.concatenate([rises, posed([1] * 25, {sk.L_ELBOW: (0.5, 1, 0), sk.L_WRIST: (0, 1, 0)})])
    running = jab(40) + np.linspace([0, 0, 0], [0, 0, 2], len(THRUST), dtype=np.float32)[:, None]
    for clip in (wave, jab(110), running):
        assert aimed(clip) == pytest.approx(clip, abs=1e-6)


def test_arms_that_swing_together_aim_at_nothing():
    left, right = (0.6, 0, 0.8), (0.1, 0, 1)
    clip = posed(THRUST, {sk.L_ELBOW: left, sk.L_WRIST: left, sk.R_ELBOW: right, sk.R_WRIST: right})
    assert strikes(clip, sk.FPS)
    assert aimed(clip) == pytest.approx(clip, abs=1e-6)


def test_the_starters_jumps_flips_and_claps_start_facing_ahead(starter):
    clips = starter.generate(["a person jumps", "a person does a backflip", "a person claps"] * 4, 2)
    assert np.degrees(abs(sk.heading(clips[:, 0]))).max() < 1


@pytest.mark.parametrize("options", [{}, {"in_place": True}, {"mirror": True}])
def test_the_starter_punches_straight_ahead(starter, options):
    clips = starter.generate(["someone throws a right cross", "someone jabs with the left hand"] * 4, 1.5, **options)
    assert np.median([degrees_off(clip) for clip in clips]) < 15


def test_a_hook_is_aimed_though_the_other_fist_is_held_out_on_guard():
    swing = posed(THRUST, {sk.L_ELBOW: (0.8, 0, 0.6), sk.L_WRIST: (0.5, 0, 0.85)})
    guard = posed([1] * len(THRUST), {sk.R_ELBOW: (0.2, -0.3, 0.9), sk.R_WRIST: (0.3, 0.3, 0.9)})
    swing[:, [sk.R_ELBOW, sk.R_WRIST]] = guard[:, [sk.R_ELBOW, sk.R_WRIST]]
    assert degrees_off(swing, [sk.L_WRIST]) > 40
    assert degrees_off(aimed(swing), [sk.L_WRIST]) < 5


@pytest.mark.parametrize("in_place", [False, True])
def test_the_starter_kicks_straight_ahead_however_far_its_hips_swing(starter, in_place):
    clips = starter.generate(["a fighter lands a roundhouse", "a man kicks sideways"] * 4, 2.5, in_place=in_place)
    assert np.median([degrees_off(clip, sk.ANKLES) for clip in clips]) < 15
