"""Trouble on a pod or its volume. Each case ends with no pod left and a ledger that matches the bill."""

import signal

import pytest

from stickgen.cloud.pod.listing import md5, object_key
from tests.cloud.bench import wait_for


@pytest.mark.parametrize(("fate", "log"), [("never starts", "pulling the image"), ("crashes", "python3: not found")])
def test_pods_that_never_start_are_ended_and_replaced_a_bounded_number_of_times(bench, fate, log):
    bench.configure({"pod.seconds.start": 1, "pod.retries": 1})
    bench.service.fates = [fate] * 3
    said = bench.stickgen("run", "prepare", "--yes", fails=True)
    assert log in said and "pod.seconds.start" in said
    assert bench.attempts() == [("prepare", "never started")] * 2
    bench.assert_settled()


def test_a_pod_in_another_data_center_is_ended(bench):
    bench.configure({"pod.retries": 0})
    bench.service.fates, bench.service.lands_in = ["crashes"], "US-KS-2"
    assert "It is in US-KS-2" in bench.stickgen("run", "prepare", "--yes", fails=True)
    bench.assert_settled()


@pytest.mark.parametrize("status", ["TERMINATED", "ERROR"])
def test_a_lost_pod_is_replaced_by_one_that_resumes(bench, status):
    def lose_it():
        bench.wait_at_work("train").end(status)
        bench.release("train")

    bench.hold("train")
    with bench.meanwhile(lose_it):
        bench.stickgen("run", "train", "--yes")
    assert bench.starts("prepare") == [0] and bench.starts("train") == [0, 1]
    assert [attempt for attempt in bench.attempts() if attempt[1] == "done"] == [("prepare", "done"), ("train", "done")]
    bench.assert_current("prepare", "train")
    bench.assert_settled()


def test_a_pod_that_falls_silent_is_ended(bench):
    bench.hold("prepare")
    bench.stickgen("run", "prepare", "--yes", "--detach")
    bench.wait_at_work("prepare").process.send_signal(signal.SIGSTOP)
    bench.configure({"pod.seconds.silence": 1, "pod.retries": 0})
    assert "It was silent" in bench.stickgen("attach", fails=True)
    bench.assert_settled()


def test_a_restarted_container_resumes_and_one_in_a_loop_ends_itself(bench):
    bench.hold("train")
    bench.stickgen("run", "train", "--yes", "--detach")
    bench.wait_at_work("train").process.terminate()
    for attempt in (2, 3):
        bench.wait_at_work("train", attempt).crash()
    wait_for(lambda: bench.pods()[0].ended)
    bench.release("train")
    assert "restarted 3 times" in bench.stickgen("attach")
    assert bench.starts("prepare") == [0] and bench.starts("train") == [0, 2, 2, 2]
    assert bench.attempts() == [("prepare", "done"), *[("train", "lost")] * 3, ("train", "done")]
    bench.assert_current("prepare", "train")
    bench.assert_settled()


@pytest.mark.parametrize("rights", [{"POST"}, set()], ids=["may stop", "may do nothing"])
def test_a_pod_that_may_not_delete_itself_stops_or_keeps_trying(bench, rights):
    bench.service.pod_key_may = rights
    bench.hold("prepare")
    bench.stickgen("run", "prepare", "--yes", "--detach")
    bench.release("prepare")
    (pod,) = bench.pods()
    wait_for(lambda: pod.ended or bench.service.calls.count(("pod", "DELETE", f"/v2/pods/{pod.id}")) >= 3)
    assert (pod.status, pod.boots) == ("EXITED" if rights else "RUNNING", 1)
    bench.stickgen("attach")
    bench.assert_current("prepare")
    bench.assert_settled()


def test_a_failing_stage_shows_its_log_and_is_not_tried_again(bench):
    (bench.control / "train.fail").touch()
    said = bench.stickgen("run", "--yes", fails=True)
    assert "the loss is not finite" in said and "train failed on its pod" in said
    assert bench.attempts() == [("prepare", "done"), ("train", "failed")] and bench.starts("train") == [0]
    bench.assert_current("prepare")
    bench.assert_settled()


def test_a_gpu_pod_without_cuda_stops_before_any_set_up(bench):
    bench.service.image_layers.remove("cuda")  # Leaves the real torch.
    bench.service.image_environment["CUDA_VISIBLE_DEVICES"] = ""
    assert "CUDA is not usable" in bench.stickgen("run", "--yes", fails=True)
    assert bench.attempts() == [("prepare", "failed")] and not bench.starts("prepare")
    bench.assert_settled()


def test_requirements_that_cannot_be_installed_end_the_pod(bench):
    (bench.root / "pyproject.toml").write_text('[project]\ndependencies = ["torch>=999"]\n')
    assert "pip could not install" in bench.stickgen("run", "--yes", fails=True)
    assert [pod.boots for pod in bench.pods()] == [1]
    bench.assert_settled()


def test_a_full_volume_keeps_the_checkpoint_even_of_a_stage_that_had_finished(bench):
    bench.volume.hold(100)
    assert "volume is full" in bench.stickgen("run", "prepare", "--yes", fails=True)
    assert not bench.pods()
    bench.volume.hold(1_000_000)
    bench.service.image_environment["BULK"] = "200000"
    bench.hold("prepare")
    with bench.meanwhile(lambda: (bench.wait_at_work("prepare"), bench.release("prepare"))):
        assert "stickgen volume grow" in bench.stickgen("run", "prepare", "--yes", fails=True)
    assert bench.attempts() == [("prepare", "volume full")]
    bench.assert_settled()
    bench.stickgen("volume", "grow", "20", "--yes")
    bench.stickgen("run", "prepare", "--yes")
    assert bench.starts("prepare") == [0, 1]
    bench.assert_current("prepare")
    bench.assert_settled()


def test_a_pod_gives_up_its_reserve_to_be_heard_on_a_full_volume(bench):
    bench.hold("prepare")
    bench.stickgen("run", "prepare", "--yes", "--detach")
    pod = bench.wait_at_work("prepare")
    bench.volume.hold(100_000)
    wait_for(lambda: not list(bench.volume.folder.glob("stickgen/*/pods/*/reserve")))
    bench.volume.hold(10**9)
    bench.release("prepare")
    wait_for(lambda: pod.ended)
    bench.stickgen("attach")
    bench.assert_current("prepare")


def test_a_corrupt_download_is_fetched_again_and_never_recorded(bench):
    bench.service.faults["corrupt download"] = 10**6
    assert "damaged" in bench.stickgen("run", "prepare", "--yes", fails=True)
    assert not (bench.root / "data/prepared").exists() and not (bench.root / "dvc.lock").exists()
    bench.assert_settled()
    bench.service.faults["corrupt download"] = 2
    bench.stickgen("attach")
    assert len(bench.pods()) == 1
    bench.assert_current("prepare")


def test_an_upload_that_was_dropped_or_damaged_is_sent_again(bench):
    def damage(_):
        (copy,) = bench.volume.folder.glob(f"stickgen/*/{object_key(md5(bench.root / 'data/raw/takes.txt'))}")
        copy.write_text("rot\n")

    bench.service.faults["dropped upload"] = 2
    bench.service.on_create = damage
    assert "copy of data/raw/takes.txt was damaged" in bench.stickgen("run", "prepare", "--yes", fails=True)
    bench.service.on_create = lambda _: None
    bench.stickgen("run", "prepare", "--yes")
    assert (bench.root / "data/prepared/result.txt").read_text() == "raw\nprepare\n"
    bench.assert_settled()
