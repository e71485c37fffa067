"""One project's dealings with RunPod: its settings, its clients, and keeping its ledger true."""

import secrets
import time
from decimal import Decimal
from functools import cached_property
from typing import Any

from stickgen.cloud.api import Api, Json, Refused, created_at, is_running
from stickgen.cloud.runs import RunFile
from stickgen.cloud.settings import pod_settings
from stickgen.cloud.store import Store
from stickgen.cost.config import load_config
from stickgen.cost.ledger import Ledger, Rental
from stickgen.errors import StickgenError
from stickgen.files import read_json, write_json
from stickgen.project import Project

BILLS_KEPT_SECONDS = 30 * 86400


def say(line: str) -> None:
    print(line, flush=True)


def dollars(usd: Decimal) -> str:
    return f"${usd:.3f}" if 0 < usd < Decimal("0.1") else f"${usd:.2f}"


class Account:
    def __init__(self, project: Project) -> None:
        self.project = project
        self.config = load_config(project)
        self.settings = pod_settings(self.config)
        self.seconds = self.settings.seconds
        self.ledger = Ledger(project)
        self._file = project.state / "cloud.json"

    @cached_property
    def api(self) -> Api:
        return Api(self.seconds)

    def remembered(self, **changes: Any) -> Json:
        """The project's random id, which names its pods and its folder on the volume, and the volume's id."""
        self._file.parent.mkdir(exist_ok=True)
        with self.ledger.lock:
            exists = self._file.exists()
            state = read_json(self._file, 1) if exists else {"version": 1, "id": secrets.token_hex(4), "volume": None}
            if changes or not exists:
                write_json(self._file, state | changes)
        return state | changes

    @property
    def volume_id(self) -> str | None:
        return self.settings.volume or self.remembered()["volume"]

    @cached_property
    def volume(self) -> Json:
        if not self.volume_id:
            raise StickgenError("This project has no network volume. `stickgen volume create` makes one.")
        try:
            return self.api.call("GET", f"/network-volumes/{self.volume_id}")
        except Refused as refusal:
            if refusal.status != 404:
                raise
            cure = "Correct pod.volume." if self.settings.volume else "`stickgen volume create` makes another."
            raise StickgenError(f"The account has no network volume {self.volume_id}. {cure}") from None

    @cached_property
    def store(self) -> Store:
        return Store(self.volume, f"stickgen/{self.remembered()['id']}", self.seconds)

    def hourly_usd(self, pods: list[Json]) -> Decimal:
        """Of every running pod on the account, and of those just asked for that the list does not show yet."""
        rentals, listed = self.ledger.rentals(), {pod["name"] for pod in pods}
        total = Decimal(0)
        for pod in filter(is_running, pods):
            rental = rentals.get(pod["name"], Rental(""))
            total += max(pod["cost"], rental.usd_per_hour) if rental.ended is None else 0
        for rental in rentals.values():
            if rental.ended is None and rental.name not in listed and time.time() - rental.asked < self.seconds.lookup:
                total += rental.usd_per_hour
        return total

    def note_created(self, rental: Rental, pod: Json) -> None:
        """`cost` drops to 0 when a pod stops, so it is recorded now."""
        rate = pod["cost"] or rental.usd_per_hour
        self.ledger.record(rental.name, id=pod["id"], created=created_at(pod), usd_per_hour=rate)

    def sweep(self, pods: list[Json], everything: bool = False) -> None:
        """End this project's pods that nothing is watching, such as one that showed long after its create failed."""
        rentals = self.ledger.rentals()
        for pod in pods:
            rental = rentals.get(pod["name"])
            if rental and (everything or rental.ended is not None or not (is_running(pod) or self._at_work(rental))):
                self.api.delete_pod(pod["id"])
                if not rental.id:
                    self.note_created(rental, pod)
                if rental.ended is None or not rental.id:
                    self._close(self.ledger.rentals()[rental.name], is_running(pod))
                    say(f"Ended pod {rental.name}.")
        listed = {pod["name"] for pod in pods}
        for rental in rentals.values():
            unseen = rental.name not in listed and time.time() - rental.asked > self.seconds.lookup
            if rental.ended is None and unseen and (everything or not self._at_work(rental)):
                self._close(rental, was_running=False)

    def _at_work(self, rental: Rental) -> bool:
        """Its run will account for it, now or on `stickgen attach`."""
        return rental.outcome == "running" and RunFile(self.project, rental.run).path.exists()

    def _close(self, rental: Rental, was_running: bool) -> None:
        outcome = "interrupted" if rental.outcome in ("running", "unanswered") else rental.outcome
        tries = [one | {"outcome": outcome} if one["outcome"] == "running" else one for one in rental.tries]
        ended = time.time() if was_running else min(time.time(), rental.deadline)
        self.ledger.record(rental.name, ended=ended, outcome=outcome, tries=tries)

    def square(self) -> None:
        """Replace the clock's figures by RunPod's bill. A fresh bill that is lower may just be incomplete."""
        now = time.time()
        due = [
            (rental, rental.ended)
            for rental in self.ledger.rentals().values()
            if rental.id and rental.ended and not rental.settled and now - rental.ended < BILLS_KEPT_SECONDS
        ]
        bills = self.api.bills(min(rental.asked for rental, _ in due)) if due else {}
        for rental, ended in due:
            settled, usd = now - ended >= self.seconds.billing, bills.get(rental.id)
            if usd is not None and (settled or usd > rental.usd):
                self.ledger.record(rental.name, billed_usd=usd, settled=settled)
