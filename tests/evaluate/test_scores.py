import numpy as np
import pytest

from stickgen.curate.clipset import ClipSet
from stickgen.evaluate import scores
from stickgen.evaluate.card import model_card
from stickgen.evaluate.evaluator import load_evaluator, train_evaluator
from stickgen.evaluate.settings import EvaluateSettings, EvaluatorSettings
from stickgen.evaluate.table import Table
from stickgen.model.folder import load_network
from tests import small


def test_retrieval_is_whole_for_a_match_and_chance_for_noise():
    rng = np.random.default_rng(0)
    points, names = np.eye(64), [str(index) for index in range(64)]
    assert scores.retrieval(points, points, names, 1, rng) == 1
    assert scores.retrieval(points, np.ones((64, 64)), names, 3, rng) == 0
    noise = rng.normal(size=(2, 1500, 8))
    assert scores.retrieval(*noise, [str(index) for index in range(1500)], 3, rng) == pytest.approx(3 / 32, abs=0.025)


def test_equal_captions_count_as_matches():
    points = np.tile(np.eye(2), (16, 1))
    assert scores.retrieval(points, points, ["walk", "run"] * 16, 1, np.random.default_rng(0)) == 1


def test_fid_matches_the_closed_form():
    points = np.random.default_rng(0).normal(size=(200, 4))
    points -= points.mean(0)
    assert scores.frechet_distance(points, points) == pytest.approx(0, abs=1e-9)
    assert scores.frechet_distance(points, 3 * points + 2) == pytest.approx(4 * 2**2 + 4 * points.var(0, ddof=1).sum())


def test_diversity_and_variety_are_mean_distances():
    assert scores.diversity(np.eye(32)) == pytest.approx(2**0.5)
    assert scores.variety([np.array([[0.0], [1]]), np.array([[5.0], [8]]), np.array([[9.0]])]) == 2
    with pytest.raises(scores.TooFew, match="31 of 32"):
        scores.diversity(np.eye(31))


def test_a_trained_evaluator_puts_real_clips_far_above_shuffled_captions(tmp_path):
    windows = [(clip, {**row, "captions": [row["action"]]}) for clip, row in small.synthetic_windows(160)]
    project = small.curated_project(tmp_path, windows, test_share=0.25)
    train_evaluator(project, EvaluatorSettings(width=32, steps=120, batch_size=16, seed=0), "cpu")
    table = Table(
        ClipSet(project.curated / "pretrain"), load_evaluator(project.models / "evaluator"), EvaluateSettings(64, 2, 1)
    )
    assert table.real()["r_at_3"]["mean"] > 0.7
    assert table.shuffled()["r_at_3"]["mean"] < 0.3


def test_a_card_keeps_a_credit_as_text(small_project):
    network, record = load_network(small_project.root / "base")
    record["sources"]["one"]["credit"] = "A | B\n<script>"
    card = model_card("small", "pretrain", network, record, {"pretrain": {}, "real": {}, "shuffled": {}})
    assert r"| one | not stated | A \| B \<script\> |" in card
