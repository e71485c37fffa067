"""dvc.yaml against the code's real imports."""

import subprocess
import sys

import grimp
import pytest
import yaml

from stickgen.train.stage import _CODE
from tests.scratch import CHECKOUT

STAGES = yaml.safe_load((CHECKOUT / "dvc.yaml").read_text())["stages"]
ENTRY_POINTS = {
    "ingest": "data.stage", "embed": "text.stage", "curate": "curate.stage",
    "pretrain": "train.stage", "sft": "train.stage", "lora": "train.stage", "adapter": "train.stage",
    "evaluator": "evaluate.evaluator", "evaluate": "evaluate.stage", "report": "report.stage",
}  # fmt: skip
# These decide where and whether a stage runs, not what it computes. DVC tracks settings by their values.
PLUMBING = {"stickgen", "errors", "files", "project", "params", "profiles", "devices", "settings"}


@pytest.fixture(scope="module")
def imports():
    return grimp.build_graph("stickgen", exclude_type_checking_imports=True, cache_dir=None)


@pytest.mark.parametrize("stage", STAGES)
def test_a_stage_depends_on_all_the_code_that_computes_it(imports, stage):
    used, waiting = set(), [f"stickgen.{ENTRY_POINTS[stage]}"]
    while waiting:
        if (module := waiting.pop()) not in used and module.rpartition(".")[2] not in PLUMBING:
            used.add(module)
            waiting += imports.find_modules_directly_imported_by(module)
    listed = [dep.removesuffix(".py").replace("/", ".") + "." for dep in STAGES[stage].get("do", STAGES[stage])["deps"]]
    unlisted = [name for name in used if not f"{name}.".startswith(tuple(listed)) and not imports.find_children(name)]
    assert unlisted == []
    assert not any(dep.startswith("stickgen.cli") for dep in listed)


@pytest.mark.parametrize("stage", ["pretrain", "sft", "lora", "adapter"])
def test_the_code_that_makes_a_stage_stale_also_voids_its_checkpoints(stage):
    listed = {dep for dep in STAGES[stage]["do"]["deps"] if dep.startswith("stickgen/")}
    assert listed == {f"stickgen/{name}" for name in _CODE}


def test_the_command_line_starts_without_torch():
    code = "import sys, stickgen, stickgen.cli.main; sys.exit('torch' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", code], check=False).returncode == 0
