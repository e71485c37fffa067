"""Resuming inside one process. tests/pipeline/test_interruptions.py kills real ones."""

import signal

import pytest

from stickgen.errors import StickgenError
from stickgen.files import tree_sha256
from stickgen.train.module import FlowModule
from stickgen.train.resume import ResumeStore
from tests.small import SHAPE, schedule, training

NAME = "pretrain@resumed"


@pytest.fixture
def precision():
    return "fp32"


@pytest.fixture
def interrupted(small_project, tmp_path, monkeypatch, precision):
    """Checkpoints of steps 29 and 30 of 40, where Ctrl-C arrived, and an unbroken run's hash."""
    training(small_project, tmp_path / "unbroken", NAME, precision=precision).pretrain(SHAPE, schedule(40))
    finish_step = FlowModule.finish_step

    def finish_then_interrupt(module):
        finish_step(module)
        if module.step == 30:
            signal.raise_signal(signal.SIGINT)

    with monkeypatch.context() as patch, pytest.raises(StickgenError, match="interrupted at step 30"):
        patch.setattr(FlowModule, "finish_step", finish_then_interrupt)
        run = training(small_project, tmp_path / "model", NAME, checkpoint_seconds=0, precision=precision)
        run.pretrain(SHAPE, schedule(40))
    assert not (tmp_path / "model").exists()
    return sorted(small_project.resume(NAME).glob("*/*")), tree_sha256(tmp_path / "unbroken")


@pytest.mark.parametrize(("damaged", "step"), [(0, 30), (1, 29), (2, None)])
@pytest.mark.filterwarnings("ignore:The checkpoint .* is damaged")
def test_the_newest_whole_checkpoint_resumes_to_the_same_bits(
    small_project, tmp_path, interrupted, capsys, damaged, step
):
    files, unbroken = interrupted
    assert [int(file.name[:9]) for file in files] == [29, 30]
    for file in files[2 - damaged :]:
        file.write_bytes(file.read_bytes()[:-4] + b"flip")
    figures = training(small_project, tmp_path / "model", NAME).pretrain(SHAPE, schedule(40))
    assert capsys.readouterr().out.split()[-1:] == ([f"{step}."] if step else [])
    assert (figures["earlier_seconds"] > 0) == bool(step)
    assert tree_sha256(tmp_path / "model") == unbroken
    assert not list(small_project.resume(NAME).iterdir())


@pytest.mark.parametrize("precision", ["fp16"])
def test_half_precision_resumes_with_its_loss_scale(small_project, tmp_path, interrupted):
    files, unbroken = interrupted
    assert ResumeStore(small_project.resume(NAME), files[-1].parent.name).load().progress["scaler"]["scale"] > 1
    training(small_project, tmp_path / "model", NAME, precision="fp16").pretrain(SHAPE, schedule(40))
    assert tree_sha256(tmp_path / "model") == unbroken


@pytest.mark.parametrize("change", ["no resume", "parameters", "data", "code"])
def test_old_state_is_not_resumed_after_a_change(small_project, tmp_path, interrupted, monkeypatch, change):
    extra = small_project.curated / "pretrain" / "extra"
    if change == "data":
        extra.touch()
    if change == "code":
        monkeypatch.setattr("stickgen.train.stage._CODE", ("model",))
    run = training(small_project, tmp_path / "model", NAME, resume=change != "no resume")
    figures = run.pretrain(SHAPE, schedule(40, lr=1e-3 if change == "parameters" else 2e-3))
    extra.unlink(missing_ok=True)
    assert figures["earlier_seconds"] == 0


def test_two_runs_of_one_stage_cannot_share_its_state(small_project, tmp_path):
    other = ResumeStore(small_project.resume(NAME), "any")
    other.lock()
    with pytest.raises(StickgenError, match="Another process"):
        training(small_project, tmp_path / "model", NAME).pretrain(SHAPE, schedule())
    other.unlock()
