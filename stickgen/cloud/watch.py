"""Following one pod from the launcher's side, and ending it."""

import time
from collections import deque
from contextlib import suppress
from decimal import Decimal

from stickgen.cloud.account import Account, dollars, say
from stickgen.cloud.api import Json, is_running
from stickgen.cloud.pod.listing import Listing
from stickgen.cost.catalogue import short_name
from stickgen.cost.ledger import Rental
from stickgen.errors import StickgenError

BUSY_PERCENT = 70
IDLE_SAMPLES = 24  # Two minutes, which is longer than a stage takes to load.
POLLS_A_LINE = 6


class Watch:
    def __init__(self, account: Account, name: str) -> None:
        self.account, self.name = account, name
        self.folder = f"pods/{name}"
        self.status: Json = {}
        self.reason = ""
        self._logged = self._polls = 0
        self._heard = time.monotonic()
        self._gone: float | None = None
        self._stop_asked: float | None = None
        self._use: deque[int] = deque(maxlen=IDLE_SAMPLES)
        self._warned: set[str] = set()

    @property
    def rental(self) -> Rental:
        return self.account.ledger.rentals()[self.name]

    def read(self, pod: Json | None) -> None:
        """Take in what the pod has written since the last call."""
        account, rental = self.account, self.rental
        if pod and not rental.id:
            account.note_created(rental, pod)
            self.tell_deadline()
        status = account.store.read_json(f"{self.folder}/status.json") or self.status
        if status.get("beat") != self.status.get("beat"):
            self._heard = time.monotonic()
        if status.get("stage") != self.status.get("stage"):
            self._use.clear()
        self.status = status
        if status and not (pod or rental.id):  # It came and went while no launcher was looking.
            account.ledger.record(self.name, id=status["id"], created=rental.asked)
        fresh = account.store.read(f"{self.folder}/log.txt", self._logged) if status else b""
        fresh = fresh[: fresh.rfind(b"\n") + 1]
        self._logged += len(fresh)
        for line in fresh.decode(errors="replace").splitlines():
            self.say(line)
        if (tries := self._tries("running")) != rental.tries:
            account.ledger.record(self.name, tries=tries)
        if pod and is_running(pod):
            self._progress(pod)

    def done(self) -> list[str]:
        return [one["stage"] for one in self.status.get("tries", []) if one["outcome"] == "done"]

    def result(self, stage: str) -> Listing | None:
        return self.account.store.read_json(f"{self.folder}/result-{self.rental.stages.index(stage)}.json")

    def verdict(self, pod: Json | None, pods: list[Json]) -> str | None:
        """The outcome, once the pod is to be ended."""
        rental, seconds, now = self.rental, self.account.seconds, time.time()
        if outcome := self.status.get("outcome"):
            return self._because(outcome, self.status.get("reason", ""))
        if not rental.id:
            return self._because("unanswered", "RunPod made no pod.") if now - rental.asked > seconds.lookup else None
        if not (pod and is_running(pod)):
            self._gone = self._gone or now
            if now - self._gone < seconds.lookup:
                return None
            return self._because("lost", f"It is {pod['status']}." if pod else "It vanished.")
        self._gone = None
        if pod["cost"] > rental.usd_per_hour:
            self.account.ledger.record(self.name, usd_per_hour=pod["cost"])
            self.tell_deadline()
        if self._over_price(pod, pods):
            return self._because("over price", f"It costs {dollars(pod['cost'])} an hour.")
        if (pod["dataCenterId"] or "").upper() not in ("", self.account.store.region.upper()):
            return self._because("never started", f"It is in {pod['dataCenterId']}, away from the volume.")
        if self._stop_asked and (not self.status or now - self._stop_asked > seconds.grace + 2 * seconds.poll):
            return "interrupted"
        if now > rental.deadline:
            return "capped"
        if not self.status and now - rental.asked > seconds.start:
            for line in self.account.api.last_log(rental.id):
                self.say(line)
            return self._because("never started", f"It gave no sign in {seconds.start:g} s (pod.seconds.start).")
        if self.status and time.monotonic() - self._heard > seconds.silence:
            return self._because("lost", f"It was silent for {seconds.silence:g} s.")
        return None

    def _over_price(self, pod: Json, pods: list[Json]) -> bool:
        """Someone else's new pod may also break the cap, but that is no reason to end a pod that kept its price."""
        cap = self.account.config.cost.max_cost_per_hour
        return pod["cost"] > self.rental.quoted_per_hour and self.account.hourly_usd(pods) > cap

    def _because(self, outcome: str, reason: str) -> str:
        self.reason = reason
        return outcome

    def tell_deadline(self) -> None:
        self.account.store.write(f"{self.folder}/deadline", repr(self.rental.deadline).encode())

    def ask_to_stop(self) -> None:
        """The stage checkpoints first. A pod that does not hear of it is ended after the grace."""
        if not self._stop_asked:
            self._stop_asked = time.time()
            with suppress(StickgenError):
                self.account.store.write(f"{self.folder}/stop", b"")

    def end(self, pod: Json | None, outcome: str, keep: bool = False) -> None:
        rental, now = self.rental, time.time()
        facts = {"outcome": outcome, "tries": self._tries(outcome), "reason": self.reason}
        if keep and is_running(pod):
            self.account.ledger.record(self.name, **facts)
            self.say(f"Left running at {dollars(rental.usd_per_hour)} an hour. `stickgen reap` ends it.")
            return
        if rental.id:
            self.account.api.delete_pod(rental.id)
        ended = now if is_running(pod) else self.status.get("beat") or min(self._gone or now, rental.deadline)
        self.account.ledger.record(self.name, ended=ended, **facts)
        self.say(f"Ended: {outcome}, {dollars(self.rental.usd)}. {self.reason}".rstrip())

    def say(self, line: str) -> None:
        say(f"[{self.name.rpartition('-')[2]}] {line}")

    def _tries(self, outcome: str) -> list[Json]:
        stage = self.status.get("stage")
        return self.status.get("tries", []) + ([{"stage": stage, "ended": None, "outcome": outcome}] if stage else [])

    def _progress(self, pod: Json) -> None:
        rental, stage = self.rental, self.status.get("set_up") and self.status.get("stage")
        use = [gpu["util"] for gpu in (pod["runtime"] or {}).get("gpus") or [] if "util" in gpu]
        if use and stage:
            self._use.append(sum(use) // len(use))
        if self._polls % POLLS_A_LINE == 0:
            spent = sum(one.usd for one in self.account.ledger.rentals().values() if one.run == rental.run)
            busy = f", GPU {self._use[-1]}%" if self._use else ""
            self.say(
                f"{stage or ('setting up' if self.status else 'starting')}: {dollars(Decimal(spent))} so far{busy}"
            )
        self._polls += 1
        if stage and len(self._use) == IDLE_SAMPLES and max(self._use) < BUSY_PERCENT and stage not in self._warned:
            self._warned.add(stage)
            self.say(
                f"warning: {stage} keeps its {short_name(rental.gpu)} under {BUSY_PERCENT}% busy. "
                "A larger batch or a cheaper tier would waste less."
            )
