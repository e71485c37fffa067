"""Asking for pods, within the caps on USD an hour and USD a run."""

import secrets
import time
from dataclasses import replace
from decimal import Decimal

from stickgen.cloud.access import Unreachable
from stickgen.cloud.account import Account, dollars, say
from stickgen.cloud.api import Json, Refused
from stickgen.cloud.luggage import pack_job
from stickgen.cloud.offers import Offer, Prices, affordable
from stickgen.cloud.runs import Run
from stickgen.cloud.watch import Watch
from stickgen.cloud.workspace import Workspace
from stickgen.cost.ledger import Rental
from stickgen.cost.prices import exact
from stickgen.errors import StickgenError

TRY_NEXT = (400, 403, 429)  # No capacity, no access to that pool, or still rate-limited.
POLLS_A_TRY = 6


class Renter:
    def __init__(self, account: Account, workspace: Workspace, run: Run) -> None:
        self.account, self.workspace, self.run = account, workspace, run
        self._waiting_since: dict[str, float] = {}
        self._next_try: dict[str, float] = {}

    def rentals(self) -> list[Rental]:
        return [rental for rental in self.account.ledger.rentals().values() if rental.run == self.run.name]

    def unpromised_usd(self) -> Decimal:
        """Each pod holds its allowance until it ends, so the cap stands even if the launcher dies."""
        promised = sum(rental.usd if rental.ended else rental.allowance for rental in self.rentals())
        return self.account.config.cost.max_usd_per_run - promised

    def cap_reached(self, stage: str) -> StickgenError:
        return StickgenError(
            f"cost.max_usd_per_run ({dollars(self.account.config.cost.max_usd_per_run)}) leaves too little to go on "
            f"with {stage}. Run again to resume from its last checkpoint, or raise the cap first."
        )

    def retry_now(self) -> None:
        self._next_try.clear()

    def rent(self, stages: list[str], shares: int, linger: bool, others_running: bool) -> Watch | None:
        """A pod for these stages, with one of `shares` parts of the money left. None means try again later."""
        account, stage = self.account, stages[0]
        if time.monotonic() < self._next_try.get(stage, 0):
            return None
        free, offers = self.unpromised_usd(), self._offers(stage)
        # A pod must be able to pay for more than its own shutdown.
        least = {offer.gpu: offer.usd_per_hour * exact(2 * account.seconds.grace) / 3600 for offer in reversed(offers)}
        offers = [offer for offer in offers if free > least[offer.gpu]]
        if not offers and not others_running:
            raise self.cap_reached(stage)
        request = pack_job(account, self.workspace, self.run, stages, linger) if offers else {}
        pods, why, queued = account.api.pods(), "The other pods hold the rest of cost.max_usd_per_run.", True
        for offer in offers:
            allowance = free / shares if free / shares > least[offer.gpu] else free
            if not (rental := self._reserve(stages, offer, allowance, pods)):
                if queued:
                    why = f"Pods on the account already cost {dollars(account.hourly_usd(pods))} an hour, "
                    why += "and another would pass cost.max_cost_per_hour."
            elif refusal := self._create(rental, request | offer.request):
                why, queued = f"{offer.label}: {refusal}", False
            else:
                self._waiting_since.pop(stage, None)
                watch = Watch(account, rental.name)
                watch.say(f"{offer.label} at {dollars(watch.rental.usd_per_hour)} an hour, for {', '.join(stages)}")
                return watch
        self._wait(stage, why, bounded=not (queued and others_running))
        return None

    def _offers(self, stage: str) -> list[Offer]:
        """At live prices, or at what a pod turned out to cost if that was more."""
        offers = Prices(self.account).offers(self.account.config.tier(stage))
        for rental in self.rentals():
            if rental.outcome == "over price":
                quoted = (rental.gpu, rental.count, rental.quoted_per_hour)
                offers = [
                    replace(offer, usd_per_hour=rental.usd_per_hour)
                    if (offer.gpu, offer.count, offer.usd_per_hour) == quoted
                    else offer
                    for offer in offers
                ]
        return affordable(self.account, stage, offers)

    def _reserve(self, stages: list[str], offer: Offer, allowance: Decimal, pods: list[Json]) -> Rental | None:
        """The ledger has the pod's name before RunPod does, so that no crash can lose the pod."""
        account = self.account
        name = f"stickgen-{account.remembered()['id']}-{secrets.token_hex(3)}"
        with account.ledger.lock:
            if account.hourly_usd(pods) + offer.usd_per_hour > account.config.cost.max_cost_per_hour:
                return None
            account.ledger.record(
                name, run=self.run.name, stages=stages, gpu=offer.gpu, count=offer.count, asked=time.time(),
                quoted_per_hour=offer.usd_per_hour, usd_per_hour=offer.usd_per_hour, allowance=round(allowance, 6),
            )  # fmt: skip
            return account.ledger.rentals()[name]

    def _create(self, rental: Rental, request: Json) -> Refused | None:
        account = self.account
        environment = {"STICKGEN_POD": rental.name, "STICKGEN_DEADLINE": repr(rental.deadline)}
        try:
            pod = account.api.call("POST", "/pods", {"name": rental.name, "env": environment, **request})
        except Unreachable as error:
            say(f"{error} The pod may exist all the same, so it is looked for by name.")
        except Refused as refusal:
            account.ledger.record(rental.name, ended=time.time(), outcome="refused")
            if refusal.status not in TRY_NEXT:
                raise
            return refusal
        else:
            account.note_created(rental, pod)
            if pod["cost"] > rental.usd_per_hour:
                Watch(account, rental.name).tell_deadline()
        return None

    def _wait(self, stage: str, why: str, bounded: bool) -> None:
        now, seconds = time.monotonic(), self.account.seconds
        if stage not in self._waiting_since:
            say(f"{stage} waits for a pod. {why}")
        if stage not in self._waiting_since or not bounded:
            self._waiting_since[stage] = now
        elif now - self._waiting_since[stage] >= seconds.capacity:
            raise StickgenError(f"{stage} got no pod in {seconds.capacity:g} s (pod.seconds.capacity). {why}")
        self._next_try[stage] = now + POLLS_A_TRY * seconds.poll

    def top_up(self, watches: list[Watch]) -> None:
        """Give a pod that is near the end of its share some of what no other pod holds."""
        seconds = self.account.seconds
        for watch in watches:
            rental = watch.rental
            if rental.id and time.time() > rental.deadline - 1.5 * seconds.grace - 4 * seconds.poll:
                extra = round(self.unpromised_usd() / len(watches), 6)
                if extra > rental.usd_per_hour * exact(seconds.poll) / 3600:
                    self.account.ledger.record(rental.name, allowance=rental.allowance + extra)
                    watch.tell_deadline()
