"""A launcher that dies or is interrupted, the cap on a run, and `reap`."""

import signal

import pytest

from stickgen.cost.ledger import Ledger, read_ledger
from tests.cloud.bench import wait_for
from tests.cloud.standin.service import A4000

WORKING_SECONDS = 10  # Before the cap stops a stage; a pod on an idle machine is at work within one.


def test_after_sigkill_the_pod_finishes_and_ends_itself(bench):
    bench.hold("train")
    launcher = bench.launch("run", "train", "--yes")
    pod = bench.wait_at_work("train")
    launcher.kill()
    bench.release("train")
    wait_for(lambda: pod.ended)
    bench.service.faults["late bill"] = 1
    bench.stickgen("attach")
    assert bench.starts("train") == [0]
    bench.assert_current("prepare", "train")
    rental = Ledger(bench.project).rentals()[pod.name]
    assert rental.billed_usd is None and rental.created == pytest.approx(pod.created) and rental.ended < pod.ended + 5
    bench.stickgen("pods")
    bench.assert_settled()


def test_sigkill_during_the_create_call_loses_neither_pod_nor_bill(bench):
    bench.service.on_create = lambda _: wait_for(lambda: bench.launchers)[0].kill()
    bench.launch("run", "prepare", "--yes")
    wait_for(lambda: bench.pods() and bench.pods()[0].ended)
    assert [rental.id for rental in Ledger(bench.project).rentals().values()] == [""]
    bench.stickgen("attach")
    assert bench.attempts() == [("prepare", "done")]
    bench.assert_current("prepare")
    bench.assert_settled()


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM], ids=["Ctrl-C", "SIGTERM"])
def test_ctrl_c_checkpoints_ends_the_pod_and_keeps_finished_stages(bench, number):
    bench.hold("train")
    launcher = bench.launch("run", "train", "--yes")
    bench.wait_at_work("train")
    launcher.send_signal(number)
    assert "The run was stopped" in bench.finish(launcher, fails=True)
    assert bench.attempts() == [("prepare", "done"), ("train", "interrupted")]
    bench.assert_current("prepare")
    bench.assert_settled()
    bench.release("train")
    bench.stickgen("run", "train", "--yes")
    assert bench.starts("train") == [0, 2]


def test_a_second_ctrl_c_does_not_wait_for_the_pod(bench):
    bench.configure({"pod.seconds.grace": 1000, "pod.seconds.silence": 1000})
    bench.hold("prepare")
    launcher = bench.launch("run", "prepare", "--yes")
    bench.wait_at_work("prepare").process.send_signal(signal.SIGSTOP)
    launcher.send_signal(signal.SIGINT)
    wait_for(lambda: list(bench.volume.folder.glob("stickgen/*/pods/*/stop")))
    launcher.send_signal(signal.SIGINT)
    assert "The pods are ended" in bench.finish(launcher, fails=True)
    assert bench.pods()[0].ended
    bench.stickgen("reap")
    bench.assert_settled()


def at_a_dollar_a_second(bench, cap, grace):
    bench.service.prices[A4000] = 3600.0
    changes = {"cost.max_cost_per_hour": 10**6, "cost.max_usd_per_run": cap, "tiers.small.gpus": [A4000]}
    bench.configure({**changes, "pod.seconds.grace": grace})


def test_at_the_cap_the_pod_checkpoints_and_ends_itself_with_no_launcher(bench):
    at_a_dollar_a_second(bench, cap=2 * WORKING_SECONDS - 1, grace=WORKING_SECONDS - 1)
    bench.hold("prepare")
    bench.stickgen("run", "prepare", "--yes", "--detach")
    wait_for(lambda: bench.pods()[0].ended)
    assert "leaves too little to go on with prepare" in bench.stickgen("attach", fails=True)
    assert bench.attempts() == [("prepare", "capped")]
    assert WORKING_SECONDS - 1 < sum(attempt.usd for attempt in read_ledger(bench.project)) < 2 * WORKING_SECONDS - 1
    bench.assert_settled()
    bench.release("prepare")
    bench.configure({"cost.max_usd_per_run": 1000})
    bench.stickgen("run", "prepare", "--yes")
    assert bench.starts("prepare") == [0, 2]


def test_the_launcher_ends_a_pod_at_the_cap_when_the_pod_does_not(bench):
    at_a_dollar_a_second(bench, cap=2.5, grace=1)
    bench.service.fates = ["never starts"]
    assert "cost.max_usd_per_run ($2.50)" in bench.stickgen("run", "prepare", "--yes", fails=True)
    assert bench.attempts() == [("prepare", "capped")]
    bench.assert_settled()


def test_a_dearer_pod_gets_an_earlier_deadline(bench):
    bench.service.charges[A4000] = 1.0
    bench.stickgen("run", "prepare", "--yes")
    (deadline,) = bench.volume.folder.glob("stickgen/*/pods/*/deadline")
    assert float(deadline.read_text()) - bench.pods()[0].created == pytest.approx(10 * 3600)


def test_parallel_pods_share_the_cap_and_one_that_needs_more_gets_what_is_free(bench):
    def release_once_topped_up():
        try:
            wait_for(lambda: list(bench.volume.folder.glob("stickgen/*/pods/*/deadline")))
        finally:
            bench.release("prepare")

    at_a_dollar_a_second(bench, cap=400, grace=99)
    bench.configure({"stages.train.tier": "medium"})
    bench.hold("prepare")
    bench.stickgen("run", "train", "--jobs", "2", "--yes", "--detach")
    ledger, pod = Ledger(bench.project), bench.pods()[0]
    assert ledger.rentals()[pod.name].allowance == 200
    bench.configure({"pod.seconds.grace": 140})  # The launcher now takes the pod to be near its end.
    with bench.meanwhile(release_once_topped_up):
        bench.stickgen("attach")
    assert ledger.rentals()[pod.name].allowance == 400
    bench.assert_current("prepare", "train")
    bench.assert_settled()


def test_reap_ends_this_projects_pods_and_no_others(bench):
    bench.service.page_size = 1
    others = [bench.service.add_other_pod(name) for name in ("notebook", "stickgen-0badf00d-abcdef")]
    bench.hold("train")
    launcher = bench.launch("run", "train", "--yes")
    bench.wait_at_work("train")
    assert "Other pods on the account: 2" in bench.stickgen("pods")
    bench.configure({"pod.seconds.lookup": 120})
    bench.stickgen("reap")
    bench.finish(launcher, fails=True)
    assert bench.service.listed() == others
    assert bench.attempts() == [("prepare", "done"), ("train", "interrupted")]
    bench.assert_current("prepare")
    bench.assert_settled()


def test_reap_needs_no_s3_keys_and_loses_no_finished_stage(bench, monkeypatch):
    bench.hold("train")
    bench.stickgen("run", "train", "--yes", "--detach")
    bench.wait_at_work("train")
    with monkeypatch.context() as patch:
        patch.delenv("RUNPOD_S3_ACCESS_KEY_ID")
        assert "Ended pod" in bench.stickgen("reap")
    bench.assert_settled()
    assert "The run was stopped" in bench.stickgen("attach", fails=True)
    bench.assert_current("prepare")


def test_a_launcher_that_loses_runpod_leaves_the_run_for_attach(bench):
    def cut_off():
        bench.wait_at_work("prepare")
        bench.service.faults["outage"] = 10**6

    bench.hold("prepare")
    with bench.meanwhile(cut_off):
        assert "`stickgen attach` takes the run up again" in bench.stickgen("run", "prepare", "--yes", fails=True)
    bench.service.faults.clear()
    bench.release("prepare")
    bench.stickgen("attach")
    assert bench.starts("prepare") == [0]
    bench.assert_current("prepare")
    bench.assert_settled()
