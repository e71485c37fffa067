"""The whole graph under the real DVC, at toy size."""

import json

import numpy as np
import pytest
from PIL import Image

import stickgen
from stickgen.data.synthetic.corpus import synthetic_takes
from stickgen.project import PHASES, VARIANTS
from tests.scratch import run, set_params

pytestmark = pytest.mark.xdist_group("toy")


def changed_stages(folder):
    return set(json.loads(run(folder, "dvc", "status", "--json").stdout))


@pytest.mark.parametrize("variant", VARIANTS)
@pytest.mark.parametrize("phase", PHASES)
def test_every_model_generates_and_has_its_figures_card_and_samples(toy_run, variant, phase):
    clips = stickgen.load(toy_run / "models" / variant / phase).generate(
        ["a person waves", "a person runs"], seconds=4.0
    )
    assert (clips.shape, clips.dtype) == ((2, 100, 16, 3), "float32")
    assert {file.suffix for file in (toy_run / "models" / variant / phase).iterdir()} == {".json", ".safetensors"}
    figures = json.loads((toy_run / "metrics" / f"{phase}-{variant}.json").read_text())
    assert figures["steps"] == 8
    assert min(figures["seconds"], figures["frames_per_s"], figures["peak_memory_mb"]) > 0
    rows = json.loads((toy_run / "metrics" / f"evaluate-{variant}.json").read_text())["rows"]
    assert rows[phase]["fid"] == {"note": "too few clips: 4 of 64"}
    assert rows[phase]["stretch"]["mean"] < 0.01 < rows[phase]["raw_stretch"]["mean"]
    assert f"# Stick-Gen {variant} stand-in, {phase}" in (toy_run / "reports" / variant / f"{phase}.md").read_text()
    with Image.open(toy_run / "reports" / variant / f"{phase}-0.gif") as sample:
        assert sample.n_frames > 1


def test_a_second_repro_does_nothing_and_git_sees_no_results(toy_copy):
    assert "Running stage" not in run(toy_copy, "dvc", "repro").stdout
    assert "pretrain-small.csv" in run(toy_copy, "dvc", "plots", "show", "--json").stdout
    untracked = run(toy_copy, "git", "ls-files", "--others", "--exclude-standard").stdout.split()
    assert "dvc.lock" in untracked
    assert not [name for name in untracked if name.startswith(("models", "reports", "metrics", "data/c", ".stickgen"))]


def test_only_what_a_change_affects_is_stale(toy_copy):
    def edit(name):
        with (toy_copy / name).open("a") as file:
            file.write("# An edit.\n")

    for name in ("stickgen/cli/generate.py", "stickgen/cli/stage.py", "stickgen/cloud/__init__.py"):
        edit(name)
    set_params(toy_copy, {"runtime.checkpoint_seconds": 5, "profiles.full.pretrain.small.epochs": 1})
    assert changed_stages(toy_copy) == set()
    edit("runpod/config.yaml")
    set_params(toy_copy, {"profiles.quick.lora.small.rank": 2})
    assert changed_stages(toy_copy) == {"lora@small", "report"}
    edit("stickgen/model/network.py")
    assert "pretrain@small" in changed_stages(toy_copy)


def test_a_named_adapter_on_a_new_source_retrains_nothing_else(toy_copy):
    (source := toy_copy / "data" / "raw" / "my style").mkdir()
    for index, take in enumerate(synthetic_takes(8, seed=5)):
        np.save(source / f"{index}.npy", take.clip)
        (source / f"{index}.txt").write_text(f"a zombie, take {index}")
    schedule = {
        "epochs": 0,
        "min_steps": 4,
        "max_steps": None,
        "batch_size": 4,
        "lr": 1e-3,
        "patience": None,
        "seed": 0,
    }
    changes = {
        "adapters": {"zombie": {"variant": "small", "sources": ["my style"], "rank": 2, "alpha": 4, **schedule}},
        "profiles.quick.ingest.synthetic": "always",
        "profiles.quick.curate.adapter_only": ["my style"],
    }
    set_params(toy_copy, changes)
    log = run(toy_copy, "dvc", "repro", "adapter@zombie").stdout
    assert "Stage 'pretrain@small' didn't change" in log
    assert stickgen.load(toy_copy / "models/adapters/zombie").generate("a zombie", 1).shape == (1, 25, 16, 3)


def test_a_bad_parameter_stops_the_first_stage_with_one_message(toy_copy):
    set_params(toy_copy, {"profiles.quick.lora.large.rank": -1})
    done = run(toy_copy, "stickgen", "stage", "ingest", check=False)
    assert done.returncode == 1
    assert done.stderr.startswith("error: ") and done.stderr.count("\n") == 1
    assert "profiles.quick.lora.large.rank is -1" in done.stderr
