"""Trouble in getting a pod. Each case ends with no pod left and a ledger that matches the bill."""

import pytest

from stickgen.cost.ledger import Ledger
from tests.cloud.bench import wait_for
from tests.cloud.standin.service import A4000, A5000, NO_CAPACITY, RTX3090


def creates(bench):
    return bench.service.calls.count(("account", "POST", "/v2/pods"))


def test_no_capacity_takes_the_next_gpu_and_then_waits(bench):
    bench.service.sold_out = {A4000}
    bench.service.faults["no capacity"] = 2
    assert "prepare waits for a pod" in bench.stickgen("run", "prepare", "--yes")
    assert bench.gpus() == [RTX3090] and creates(bench) == 6
    bench.assert_current("prepare")
    bench.assert_settled()


def test_the_wait_for_capacity_is_bounded_and_keeps_what_was_done(bench):
    bench.configure({"pod.seconds.capacity": 0.5, "stages.train.tier": "medium"})
    bench.service.sold_out = {A5000}
    said = bench.stickgen("run", "train", "--yes", fails=True)
    assert "train got no pod in 0.5 s" in said and NO_CAPACITY in said
    bench.assert_current("prepare")
    bench.assert_settled()


def test_429_and_a_short_outage_are_waited_out(bench):
    bench.service.faults.update({"429 POST /v2/pods": 1, "429 GET /v2/pods": 1, "outage": 2})
    bench.stickgen("run", "prepare", "--yes")
    assert bench.gpus() == [A4000] and creates(bench) == 2
    bench.assert_current("prepare")
    bench.assert_settled()


@pytest.mark.parametrize("fault", ["500 after create", "no answer to create"])
def test_a_create_that_failed_but_worked_is_found_by_name(bench, fault):
    bench.configure({"pod.seconds.lookup": 60, "pod.seconds.request": 3})
    bench.service.faults.update({fault: 1, "hidden for lists": 3})
    assert "looked for by name" in bench.stickgen("run", "prepare", "--yes")
    assert creates(bench) == 1
    bench.assert_current("prepare")
    bench.assert_settled()


def test_a_create_that_truly_failed_is_tried_again_a_bounded_number_of_times(bench):
    bench.configure({"pod.seconds.lookup": 0.2})
    bench.service.faults["500, no pod"] = 4
    assert "more than pod.retries allows" in bench.stickgen("run", "prepare", "--yes", fails=True)
    assert creates(bench) == 3
    bench.stickgen("run", "prepare", "--yes")
    bench.assert_current("prepare")
    bench.assert_settled()


def test_a_pod_that_shows_only_after_it_was_given_up_is_ended(bench):
    bench.configure({"pod.seconds.lookup": 0.2, "pod.retries": 0})
    bench.service.fates = ["never starts"]
    bench.service.faults.update({"500 after create": 1, "hidden for lists": 10**6})
    bench.stickgen("run", "prepare", "--yes", fails=True)
    bench.pods()[0].hidden_for = 0
    assert "Ended pod" in bench.stickgen("pods")
    bench.assert_settled()


def test_the_ledger_has_the_name_before_runpod_does(bench):
    known = []
    bench.service.on_create = lambda request: known.append(request["name"] in Ledger(bench.project).rentals())
    bench.service.faults["no credit"] = 1
    assert "Add credit" in bench.stickgen("run", "prepare", "--yes", fails=True)
    assert known == [True]
    bench.assert_settled()


def test_pods_on_later_pages_are_followed_and_counted(bench):
    bench.service.page_size = 1
    others = [bench.service.add_other_pod(f"notebook {index}", cost=0.9) for index in range(2)]
    bench.configure({"pod.seconds.capacity": 0})
    assert "already cost $1.80 an hour" in bench.stickgen("run", "prepare", "--yes", fails=True)
    others[1].cost = 0.1
    bench.service.faults["500 after create"] = 1
    bench.stickgen("run", "prepare", "--yes")
    assert creates(bench) == 1 and bench.service.listed() == others
    bench.assert_current("prepare")
    bench.assert_settled()


def test_a_listed_price_above_the_cap_rents_nothing(bench):
    bench.service.prices |= {A4000: 2.5, RTX3090: 2.01}
    said = bench.stickgen("run", "--yes", fails=True)
    assert "(RTX 3090) costs $2.01 an hour, over cost.max_cost_per_hour ($2.00)" in said
    assert not creates(bench) and not bench.service.uploads


def test_a_pod_that_costs_more_than_listed_and_than_the_cap_is_ended(bench):
    bench.service.charges[A4000] = 2.5
    bench.service.fates = ["never starts"]
    bench.stickgen("run", "prepare", "--yes")
    assert bench.gpus() == [A4000, RTX3090]
    assert bench.attempts() == [("prepare", "over price"), ("prepare", "done")]
    bench.assert_current("prepare")
    bench.assert_settled()


def test_two_launchers_at_once_share_the_ledger_and_the_hourly_cap(bench):
    bench.stickgen("run", "train", "--yes")
    bench.configure({"cost.max_cost_per_hour": 0.4})
    bench.hold("left")
    first = bench.launch("run", "left", "--yes")
    bench.wait_at_work("left")
    second = bench.launch("run", "right", "--yes")
    wait_for(lambda: "right waits for a pod" in second.log.read_text() or second.poll() is not None)
    assert "Another launcher is following" in bench.stickgen("attach", fails=True)
    bench.release("left")
    bench.finish(first), bench.finish(second)
    assert bench.service.peak_usd_per_hour == 0.25
    bench.assert_current("left", "right")
    bench.assert_settled()


def test_a_wrong_clock_is_refused_since_deadlines_go_by_it(bench):
    bench.service.clock_skew = 600
    assert "Set the clock" in bench.stickgen("run", "--yes", fails=True)
    assert not creates(bench)
