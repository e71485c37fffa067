from dataclasses import replace

import pytest

from stickgen.cost.ledger import Ledger
from stickgen.files import write_json
from tests.cost.projects import A100_80, A4000, A5000, as_json, forecast, write_corpus, write_metrics, write_training
from tests.scratch import set_params

H100 = "NVIDIA H100 80GB HBM3"
ADAPTER = {"variant": "large", "sources": ["zombie"], "rank": 8, "alpha": 16, "lr": 1e-3, "batch_size": 32}
ADAPTER |= {"epochs": 20, "min_steps": 1, "max_steps": None, "patience": 4, "seed": 0}


def seconds(plan, stage, gpu, count=1):
    return tuple(plan.estimate(stage, gpu, count).hours.times(3600))


def test_a_large_network_is_bound_by_flops(project):
    plan = forecast(project, "full", 200_000)
    work = plan.work("pretrain@large")
    assert work.frames == work.steps * plan.profile.pretrain["large"].batch_size * 250
    at_peak = work.flops / 312e12
    assert seconds(plan, "pretrain@large", A100_80) == pytest.approx((at_peak / 0.25 + 30, at_peak / 0.10 + 120))
    assert seconds(plan, "pretrain@large", A100_80, 2) == pytest.approx((at_peak / 0.5 + 30, at_peak / 0.2 + 120))


def test_a_small_network_gains_nothing_from_a_big_card(project):
    plan = forecast(project)
    steps = plan.work("pretrain@small").steps
    assert seconds(plan, "pretrain@small", H100) == pytest.approx((steps * 0.010 + 30, steps * 0.030 + 120))
    assert plan.estimate("pretrain@small", A4000).hours == plan.estimate("pretrain@small", H100).hours


def test_the_corpus_is_stated_or_curated_or_assumed(project):
    assert "synthetic clips (assumed" in forecast(project).corpus.label
    assert forecast(project, "full").corpus.label.startswith("50,000 ten-second clips (assumed")
    (project.raw / "mine").mkdir(parents=True)
    (project.raw / "mine/walk.BVH").write_bytes(bytes(1_800_000))
    (project.raw / "mine/film.mp4").write_bytes(bytes(900_000))
    assert forecast(project).corpus.label.startswith("2 ten-second clips, by the size of data/raw (assumed")
    write_corpus(project, train=1234)
    assert forecast(project, "full").corpus.pretrain.clips == 1234
    assert forecast(project, "full", 777).corpus.pretrain.clips == 777


def test_the_curated_corpus_gives_way_when_the_next_run_will_have_another(project):
    def basis(profile, raw_clips):
        (project.raw / "mine").mkdir(parents=True, exist_ok=True)
        with (project.raw / "mine/takes.npz").open("wb") as file:
            file.truncate(raw_clips * 1_600_000)
        return forecast(project, profile).corpus.label

    write_corpus(project)
    write_metrics(project, "ingest", clips=640, raw_clips=0)
    assert "as last curated" in basis("quick", 0)
    assert basis("full", 0).startswith("50,000 ten-second clips (assumed")
    assert basis("quick", 30).startswith("30 ten-second clips, by the size of data/raw")
    write_metrics(project, "ingest", clips=640, raw_clips=30)
    assert ["as last curated" in basis("full", clips) for clips in (0, 20, 30, 32, 60)] == [1, 0, 1, 1, 0]
    write_metrics(project, "ingest", clips=1280, raw_clips=60)
    assert basis("full", 60).startswith("60 ten-second clips")


def test_an_adapter_is_priced_on_its_own_sources_under_its_variant(project):
    set_params(project.root, {"adapters": {"zombie": ADAPTER}})
    write_corpus(project)
    assert forecast(project).work("adapter@zombie").steps == 20 * 6400 / 32
    lines = as_json("cost --variants large --stages adapter")["stages"]
    assert [line["stage"] for line in lines] == ["ingest", "embed", "curate", "adapter@zombie"]
    assert lines[-1]["variant"] == "large" and lines[-1]["usd"] > 0


def test_a_run_on_a_card_replaces_the_assumption_for_that_card_alone(project):
    before = forecast(project, "full", 50_000)
    assumed = before.estimate("pretrain@medium", A4000)
    write_training(project, "pretrain@medium", before.work("pretrain@medium"), 9000, A5000, "cuda", load_seconds=40)
    after = forecast(project, "full", 50_000)
    assert seconds(after, "pretrain@medium", A5000) == pytest.approx((8100 + 40, 9900 + 40))
    assert after.estimate("sft@medium", A5000).basis == "rate of pretrain@medium"
    assert after.estimate("pretrain@medium", A4000) == assumed


def test_a_stand_in_idling_on_a_card_does_not_inflate_the_full_model(project):
    assumed = seconds(forecast(project, "full", 50_000), "pretrain@large", A100_80)
    work = forecast(project).work("pretrain@large")
    write_training(project, "pretrain@large", work, work.steps * 0.02, A100_80, "cuda")
    assert seconds(forecast(project, "full", 50_000), "pretrain@large", A100_80) == pytest.approx(assumed, rel=0.15)


def test_this_machine_goes_by_the_benchmark_until_a_stage_has_run(project):
    write_corpus(project)
    work = forecast(project).work("pretrain@small")
    assert forecast(project).local("pretrain@small") is None
    bench = {"device_name": "Test CPU", "train_frames_per_s": work.frames / 500, "flops_per_s": work.flops / 500}
    write_json(project.state / "bench/small.json", {"version": 1, **bench})
    assert forecast(project).local("pretrain@small").seconds == pytest.approx(500 + 12)

    write_training(project, "pretrain@small", work, 100, load_seconds=7)
    set_params(project.root, {"profiles.quick.pretrain.small.min_steps": 3 * work.steps})
    own = as_json("gpus pretrain@small")["rows"][0]
    assert (own["gpu"], own["device"], own["seconds"]) == ("this machine", "Test CPU", 307)


def test_this_machine_expects_an_early_stop_to_recur(project):
    work = forecast(project).work("sft@small")
    half = replace(work, steps=work.steps // 2, frames=work.frames // 2, flops=work.flops / 2)
    write_training(project, "sft@small", half, 50, planned_steps=work.steps)
    assert forecast(project).local("sft@small").seconds == pytest.approx(60, rel=0.02)


def test_a_pods_run_is_not_taken_for_this_machines(project):
    plan = forecast(project)
    write_training(project, "sft@small", plan.work("sft@small"), 100)
    write_training(project, "pretrain@small", plan.work("pretrain@small"), 5, A4000, "cuda")
    Ledger(project).record("pod", stages=["pretrain@small"], gpu=A4000, created=0, ended=60, outcome="done")
    assert forecast(project).local("pretrain@small").device == "Test CPU"
