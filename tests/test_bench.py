"""The benchmark at toy size. Its figures must agree with each other; none is compared with a speed."""

import json
import math
import shutil

import psutil
import pytest
import yaml
from typer.testing import CliRunner

from stickgen.bench.quality import Run, search
from stickgen.cli.main import app
from stickgen.cost.projection import bench_rates
from stickgen.errors import StickgenError
from stickgen.project import Project
from tests.scratch import CHECKOUT

RELEASED_KEYS = {
    "version", "variant", "device", "device_name", "precision", "threads", "batch_size", "parameters",
    "baseline_parameters", "train_frames_per_s", "baseline_train_frames_per_s", "train_speedup", "sample_seconds",
    "baseline_sample_seconds", "sample_speedup", "data_wait_share", "flops_per_s", "matmul_flops_per_s",
    "matmul_share", "peak_memory_mb",
}  # fmt: skip


@pytest.fixture
def project(tmp_path, monkeypatch):
    params = yaml.safe_load((CHECKOUT / "params.yaml").read_text())
    params["runtime"] |= {"device": "cpu", "precision": "fp32"}
    for profile in params["profiles"].values():
        for layers, shape in enumerate(profile["model"].values(), 1):
            shape |= {"width": 64, "heads": 2, "layers": layers}
        profile["pretrain"]["small"]["batch_size"] = 4
    (tmp_path / "params.yaml").write_text(yaml.safe_dump(params, sort_keys=False))
    (tmp_path / "dvc.yaml").touch()
    monkeypatch.chdir(tmp_path)
    return Project(tmp_path)


def bench(*options):
    arguments = ["bench", "--batch-size", "2", "--steps", "2", *options]
    return CliRunner().invoke(app, arguments, catch_exceptions=False).stdout


@pytest.mark.slow
def test_the_benchmark_compares_networks_of_one_size_and_recipes_on_one_loss(project, small_project):
    shutil.copytree(small_project.curated, project.curated)
    children = psutil.Process().children()
    figures = json.loads(bench("--json", "--quality", "--quality-steps", "6"))
    assert set(psutil.Process().children()) <= set(children)
    assert figures.keys() >= RELEASED_KEYS
    assert figures["baseline_parameters"] == pytest.approx(figures["parameters"], rel=0.02)
    for ratio, above, below in (
        ("train_speedup", "train_frames_per_s", "baseline_train_frames_per_s"),
        ("adamw_train_speedup", "adamw_train_frames_per_s", "baseline_train_frames_per_s"),
        ("contended_share", "contended_train_frames_per_s", "train_frames_per_s"),
    ):
        assert figures[ratio] == pytest.approx(figures[above] / figures[below], rel=0.02, abs=0.01)
    assert figures["sample_steps"] < figures["baseline_sample_steps"] == 50
    assert 0 < figures["data_wait_share"] < 1
    assert figures["checkpoint_mb"] > 4 * 4 * figures["parameters"] / 1e6  # Weights, EMA, best and momentum.
    reached = [one["steps"] for one in figures["quality_tries"] if one["val_loss"] <= figures["baseline_val_loss"]]
    assert figures["quality_steps"] == min(reached, default=None)
    assert figures["baseline_quality_steps"] == 6


def test_one_command_measures_every_variant_for_the_quotes(project):
    table = bench("--all")
    assert table.splitlines()[1].split() == ["variant", "small", "medium", "large"]
    rates = {rate.source: rate for rate in bench_rates(project)}
    assert rates["bench small"].size < rates["bench medium"].size < rates["bench large"].size


@pytest.mark.parametrize(
    ("options", "complaint"),
    [(["--variant", "huge"], "small, medium, large"), (["--quality"], "dvc repro"), (["--quality", "--all"], "--all")],
)
def test_a_benchmark_that_cannot_run_is_refused(project, options, complaint):
    with pytest.raises(StickgenError, match=complaint):
        bench(*options)


@pytest.mark.parametrize("needed", [400, 750, 980, 1050, 1500, 2600])
def test_the_search_finds_about_the_shortest_run_that_reaches_the_loss(needed):
    def loss(steps):
        return 0.3 + 1.5 * steps**-0.3

    tries = search(lambda steps: Run(steps, steps, loss(steps)), loss(needed), 1000)
    assert needed <= min(one.steps for one in tries if one.steps >= needed) <= 1.15 * needed


def test_the_search_gives_up_on_a_loss_that_is_out_of_reach():
    tries = search(lambda steps: Run(steps, steps, 1 + 1 / math.log(steps)), 0.5, 1000)
    assert len(tries) == 4
