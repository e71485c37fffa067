"""Trouble on a pod or its volume. Each case ends with no pod left and a ledger that matches the bill."""

import signal

import pytest

from stickgen.cloud.remote.files import md5, object_key
from tests.cloud.fake.server import A4000, RTX3090
from tests.cloud.harness import SECONDS, wait_for


@pytest.mark.parametrize(("fate", "log"), [("never starts", "pulling the image"), ("crashes", "python3: not found")])
def test_pods_that_never_start_are_ended_and_replaced_a_bounded_number_of_times(cloud, fate, log):
    cloud.configure({"pod.seconds.start": 1, "pod.retries": 1})
    cloud.server.fates = [fate] * 3
    said = cloud.stickgen("run", "prepare", "--yes", fails=True)
    assert log in said and "pod.seconds.start" in said
    assert cloud.attempts() == [("prepare", "never started")] * 2
    cloud.assert_settled()


def test_a_pod_in_another_data_center_is_ended(cloud):
    cloud.configure({"pod.retries": 0})
    cloud.server.fates, cloud.server.lands_in = ["crashes"], "US-KS-2"
    assert "It is in US-KS-2" in cloud.stickgen("run", "prepare", "--yes", fails=True)
    cloud.assert_settled()


@pytest.mark.parametrize("status", ["TERMINATED", "ERROR"])
def test_a_lost_pod_is_replaced_by_one_that_resumes(cloud, status):
    def lose_it():
        cloud.wait_at_work("train").end(status)
        cloud.release("train")

    cloud.hold("train")
    with cloud.meanwhile(lose_it):
        cloud.stickgen("run", "train", "--yes")
    assert cloud.starts("prepare") == [0] and cloud.starts("train") == [0, 1]
    assert [attempt for attempt in cloud.attempts() if attempt[1] == "done"] == [("prepare", "done"), ("train", "done")]
    cloud.assert_current("prepare", "train")
    cloud.assert_settled()


def test_a_pod_that_falls_silent_is_ended(cloud):
    cloud.hold("prepare")
    cloud.stickgen("run", "prepare", "--yes", "--detach")
    cloud.wait_at_work("prepare").process.send_signal(signal.SIGSTOP)
    cloud.configure({"pod.seconds.silence": 1, "pod.retries": 0})
    assert "It was silent" in cloud.stickgen("attach", fails=True)
    cloud.assert_settled()


def test_a_restarted_container_resumes_and_one_in_a_loop_ends_itself(cloud):
    cloud.hold("train")
    cloud.stickgen("run", "train", "--yes", "--detach")
    cloud.wait_at_work("train").process.terminate()
    for attempt in (2, 3):
        cloud.wait_at_work("train", attempt).crash()
    wait_for(lambda: cloud.pods()[0].ended)
    cloud.release("train")
    assert "restarted 3 times" in cloud.stickgen("attach")
    assert cloud.starts("prepare") == [0] and cloud.starts("train") == [0, 2, 2, 2]
    assert cloud.attempts() == [("prepare", "done"), *[("train", "lost")] * 3, ("train", "done")]
    cloud.assert_current("prepare", "train")
    cloud.assert_settled()


@pytest.mark.parametrize("rights", [{"POST"}, set()], ids=["may stop", "may do nothing"])
def test_a_pod_that_may_not_delete_itself_stops_or_keeps_trying(cloud, rights):
    cloud.server.pod_key_may = rights
    cloud.hold("prepare")
    cloud.stickgen("run", "prepare", "--yes", "--detach")
    cloud.release("prepare")
    (pod,) = cloud.pods()
    wait_for(lambda: pod.ended or cloud.server.calls.count(("pod", "DELETE", f"/v2/pods/{pod.id}")) >= 3)
    assert (pod.status, pod.boots) == ("EXITED" if rights else "RUNNING", 1)
    cloud.stickgen("attach")
    cloud.assert_current("prepare")
    cloud.assert_settled()


def test_a_failing_stage_shows_its_log_and_is_not_tried_again(cloud):
    (cloud.control / "train.fail").touch()
    said = cloud.stickgen("run", "--yes", fails=True)
    assert "the loss is not finite" in said and "train failed on its pod" in said
    assert cloud.attempts() == [("prepare", "done"), ("train", "failed")] and cloud.starts("train") == [0]
    cloud.assert_current("prepare")
    cloud.assert_settled()


@pytest.mark.parametrize(("fate", "outcome"), [("no cuda", "bad host"), ("never starts", "never started")])
def test_a_bad_host_is_replaced_even_before_detaching(cloud, fate, outcome):
    cloud.server.fates = [fate]
    if fate == "never starts":  # Only the first pod is overdue.
        cloud.server.on_create = lambda _: cloud.pods() or cloud.backdate(SECONDS["start"])
    cloud.hold("prepare")
    cloud.stickgen("run", "prepare", "--yes", "--detach")
    cloud.release("prepare")
    cloud.stickgen("attach")
    assert cloud.attempts() == [("prepare", outcome), ("prepare", "done")] and cloud.gpus() == [A4000, RTX3090]
    cloud.assert_settled()


def test_hosts_without_cuda_are_replaced_a_bounded_number_of_times(cloud):
    cloud.server.fates = ["no cuda"] * 9
    assert "CUDA is not usable" in cloud.stickgen("run", "--yes", fails=True)
    assert cloud.attempts() == [("prepare", "bad host")] * 3 and not cloud.starts("prepare")
    cloud.assert_settled()


@pytest.mark.parametrize("how", ["empty", "EIO"])
def test_a_pod_reads_back_what_it_writes_and_writes_it_again(cloud, how):
    for pattern in ("md5/*/*", "result-*.json", "status.json", "resume/*"):
        cloud.volume.spoil(pattern, how, times=2)
    cloud.hold("prepare")
    with cloud.meanwhile(lambda: (cloud.wait_at_work("prepare"), cloud.release("prepare"))):
        cloud.stickgen("run", "prepare", "--yes")
    assert cloud.attempts() == [("prepare", "done")] and not list(cloud.volume.folder.with_suffix(".faults").iterdir())
    cloud.assert_current("prepare")


def test_a_result_is_found_although_no_status_announced_it(cloud):
    cloud.hold("prepare")
    cloud.stickgen("run", "prepare", "--yes", "--detach")
    cloud.release("prepare")
    wait_for(lambda: cloud.pods()[0].ended)
    next(cloud.volume.folder.glob("stickgen/*/pods/*/status.json")).write_text("")
    cloud.stickgen("attach")
    assert cloud.attempts() == [("prepare", "done")]
    cloud.assert_current("prepare")
    cloud.assert_settled()


def test_a_stage_is_not_done_until_its_outputs_show_on_the_volume(cloud):
    cloud.configure({"pod.leave_on_volume": ["data/prepared"]})
    cloud.hold("prepare")
    cloud.stickgen("run", "prepare", "--yes", "--detach")
    cloud.release("prepare")
    wait_for(lambda: cloud.pods()[0].ended)
    (output,) = [file for file in cloud.volume.files() if file.read_bytes() == b"raw\nprepare\n"]
    output.write_text("")
    assert "Its results are not on the volume" in cloud.stickgen("attach")
    assert output.read_text() == "raw\nprepare\n" and len(cloud.pods()) == 2


@pytest.mark.parametrize("file", ["status.json", "result-0.json"])
def test_a_failed_read_neither_ends_a_pod_nor_loses_its_work(cloud, file):
    def wait_for_polls(count):
        seen = len(cloud.server.calls)
        wait_for(lambda: len(cloud.server.calls) > seen + count)

    def outlast_every_limit():
        wait_for_polls(20)
        assert not pod.ended
        cloud.release("prepare")
        wait_for(lambda: pod.ended)
        wait_for_polls(20)
        cloud.server.unreadable.clear()

    cloud.hold("prepare")
    cloud.stickgen("run", "prepare", "--yes", "--detach")
    (pod,) = cloud.pods()
    cloud.configure({"pod.seconds.start": 1})
    cloud.server.unreadable.add(file)
    with cloud.meanwhile(outlast_every_limit):
        cloud.stickgen("attach")
    assert cloud.attempts() == [("prepare", "done")]
    cloud.assert_current("prepare")
    cloud.assert_settled()


def test_requirements_that_cannot_be_installed_end_the_pod(cloud):
    (cloud.root / "pyproject.toml").write_text('[project]\ndependencies = ["torch>=999"]\n')
    assert "pip could not install" in cloud.stickgen("run", "--yes", fails=True)
    assert [pod.boots for pod in cloud.pods()] == [1]
    cloud.assert_settled()


def test_a_full_volume_keeps_the_checkpoint_even_of_a_stage_that_had_finished(cloud):
    cloud.volume.hold(100)
    assert "volume is full" in cloud.stickgen("run", "prepare", "--yes", fails=True)
    assert not cloud.pods()
    cloud.volume.hold(1_000_000)
    cloud.server.image_environment["BULK"] = "200000"
    cloud.hold("prepare")
    with cloud.meanwhile(lambda: (cloud.wait_at_work("prepare"), cloud.release("prepare"))):
        assert "stickgen volume grow" in cloud.stickgen("run", "prepare", "--yes", fails=True)
    assert cloud.attempts() == [("prepare", "volume full")]
    cloud.assert_settled()
    cloud.stickgen("volume", "grow", "20", "--yes")
    cloud.stickgen("run", "prepare", "--yes")
    assert cloud.starts("prepare") == [0, 1]
    cloud.assert_current("prepare")
    cloud.assert_settled()


def test_a_pod_gives_up_its_reserve_to_be_heard_on_a_full_volume(cloud):
    cloud.hold("prepare")
    cloud.stickgen("run", "prepare", "--yes", "--detach")
    pod = cloud.wait_at_work("prepare")
    cloud.volume.hold(100_000)
    wait_for(lambda: not list(cloud.volume.folder.glob("stickgen/*/pods/*/reserve")))
    cloud.volume.hold(10**9)
    cloud.release("prepare")
    wait_for(lambda: pod.ended)
    cloud.stickgen("attach")
    cloud.assert_current("prepare")


def test_a_corrupt_download_is_fetched_again_and_never_recorded(cloud):
    cloud.server.faults["corrupt download"] = 10**6
    assert "damaged" in cloud.stickgen("run", "prepare", "--yes", fails=True)
    assert not (cloud.root / "data/prepared").exists() and not (cloud.root / "dvc.lock").exists()
    cloud.assert_settled()
    cloud.server.faults["corrupt download"] = 2
    cloud.stickgen("attach")
    assert len(cloud.pods()) == 1
    cloud.assert_current("prepare")


def test_an_upload_that_was_dropped_or_damaged_is_sent_again(cloud):
    def damage(_):
        (copy,) = cloud.volume.folder.glob(f"stickgen/*/{object_key(md5(cloud.root / 'data/raw/takes.txt'))}")
        copy.write_text("rot\n")

    cloud.server.faults["dropped upload"] = 2
    cloud.server.on_create = damage
    assert "copy of data/raw/takes.txt was damaged" in cloud.stickgen("run", "prepare", "--yes", fails=True)
    cloud.server.on_create = lambda _: None
    cloud.stickgen("run", "prepare", "--yes")
    assert (cloud.root / "data/prepared/result.txt").read_text() == "raw\nprepare\n"
    cloud.assert_settled()
