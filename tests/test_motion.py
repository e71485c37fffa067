import numpy as np
import pytest

from stickgen.data.synthetic.corpus import synthetic_takes
from stickgen.motion import features, measures
from stickgen.motion import skeleton as sk
from stickgen.motion.cleanup import clean_up, with_support
from stickgen.motion.footwork import plant_runs

TAKES = list(synthetic_takes(24, seed=3))
STANDING = np.repeat(sk.REST[None], 100, axis=0)


@pytest.mark.parametrize("take", TAKES, ids=lambda take: take.name)
def test_features_lose_nothing_and_mirror_like_the_clip(take):
    encoded = features.encode(take.clip)
    assert np.abs(features.decode(encoded) - take.clip).max() < 1e-4
    assert np.abs(features.mirror(encoded) - features.encode(sk.mirrored(take.clip))).max() < 1e-4
    assert np.abs(encoded - features.encode(sk.turned(take.clip, 2.0) + np.float32([3, 0, -1]))).max() < 1e-3


def test_measures_give_known_values():
    time = np.arange(100)[:, None, None] / sk.FPS
    assert measures.slide(STANDING + time * [0.3, 0, 0.4]) == pytest.approx(0.5)
    assert measures.jerk(STANDING + time**3 * [1, 0, 0]) == pytest.approx(6)
    assert measures.penetration(STANDING - [0, 0.02, 0]) == pytest.approx(2)
    assert measures.stretch(STANDING * np.resize([0.9, 1.1], 100)[:, None, None]) == pytest.approx(10)


def test_clean_up_repairs_a_shaking_sliding_sunken_figure():
    noise = np.random.default_rng(0).normal(0, 0.004, STANDING.shape)
    faulty = (STANDING + noise + np.arange(100)[:, None, None] * [0.004, 0, 0] - [0, 0.1, 0]).astype(np.float32)
    clip = clean_up(faulty, np.ones((100, 2), np.float32))
    assert clip.dtype == np.float32
    assert measures.stretch(clip) < 0.01
    assert measures.slide(clip) < 0.01
    assert measures.jerk(clip) < measures.jerk(faulty) / 4
    assert measures.penetration(clip) < 1e-4


@pytest.mark.parametrize("take", TAKES, ids=lambda take: take.name)
def test_clean_up_leaves_sound_motion_its_size(take):
    clip = clean_up(take.clip, features.encode(take.clip)[:, features.CONTACT])
    assert np.linalg.norm(clip - take.clip, axis=-1).mean() < 0.02
    assert np.ptp(clip[..., 1], axis=0) == pytest.approx(np.ptp(take.clip[..., 1], axis=0), rel=0.1, abs=0.015)


def test_clean_up_on_a_path_plants_the_feet_and_keeps_both_ends():
    """A walk is dragged 15% faster than its steps, and its contacts are unknown."""
    walk = computed("walk")
    dragged = walk + 0.15 * sk.over_floor(walk[:, :1])
    clip = clean_up(dragged, with_support(dragged, np.zeros((len(walk), 2), np.float32)), keep_path=True)
    assert measures.slide(clip) < measures.slide(dragged) / 2
    assert clip[[0, -1], 0, ::2] == pytest.approx(dragged[[0, -1], 0, ::2], abs=0.01)


def test_clean_up_leaves_a_jab_its_speed():
    jab = STANDING.copy()
    jab[50:, [sk.L_ELBOW, sk.L_WRIST]] = sk.REST[sk.L_SHOULDER] + np.outer(
        np.cumsum(sk.BONE_LENGTHS[sk.L_SHOULDER : sk.L_WRIST]), [0, -0.8, 0.6]
    )
    cleaned = clean_up(jab, np.ones((100, 2), np.float32))
    assert measures.limb_speed(cleaned) > 0.9 * measures.limb_speed(jab) > 5


def computed(action):
    return next(take.clip for take in synthetic_takes(60, seed=0) if take.action == action)


def test_a_skating_run_above_the_floor_is_planted_and_keeps_its_path_and_arms():
    run = computed("run")
    faulty = (run + 0.15 * sk.over_floor(run[:, :1]) + [0, 0.05, 0]).astype(np.float32)
    clip = plant_runs(faulty)
    running = measures.floor_speed(clip[:, sk.PELVIS]) > 2
    assert np.percentile(measures.slower_foot_speed(faulty)[running], 25) > 0.25
    assert np.percentile(measures.slower_foot_speed(clip)[running], 25) < 0.01
    assert clip[:, sk.ANKLES, 1].min() == pytest.approx(sk.ANKLE_HEIGHT, abs=0.005)
    assert clip[:, : sk.L_HIP, ::2] == pytest.approx(faulty[:, : sk.L_HIP, ::2], abs=1e-6)
    assert clip.dtype == np.float32 and measures.stretch(clip) < 0.01


def test_what_does_not_run_on_its_feet_is_not_planted():
    gliding = STANDING + np.arange(100)[:, None, None] * np.float32([0, 0, 0.12])
    run = computed("run")
    for clip in (computed("walk"), gliding, run * [1, 0.4, 1], run + np.float32([0, 1, 0])):
        assert np.array_equal(plant_runs(clip), clip)


def test_planting_fades_out_where_a_run_ends():
    run = computed("run")
    floating = np.concatenate([run, np.repeat(run[-1:], 50, axis=0)]) + np.float32([0, 0.05, 0])
    lowered = (floating - plant_runs(floating))[:, sk.PELVIS, 1]
    assert lowered.max() > 0.04 and abs(lowered[-1]) < 0.005 and abs(np.diff(lowered)).max() < 0.015
