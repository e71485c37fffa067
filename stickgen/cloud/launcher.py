"""Driving a run: start pods for the stages that are ready, follow them, and bring their results home.

All that matters is in the ledger and the run's file, so another launcher can take over at any moment.
"""

import time
from contextlib import suppress
from decimal import Decimal

from stickgen.cloud.access import Unreachable
from stickgen.cloud.account import Account, dollars, say
from stickgen.cloud.api import Json
from stickgen.cloud.collect import collect
from stickgen.cloud.plan import reuse, share_a_pod
from stickgen.cloud.renting import Renter
from stickgen.cloud.runs import RunFile
from stickgen.cloud.store import VOLUME_FULL
from stickgen.cloud.watch import Watch
from stickgen.cloud.workspace import Workspace
from stickgen.cost.ledger import Rental
from stickgen.errors import StickgenError

LOSSES = ("lost", "never started", "unanswered")
CRUMBS = Decimal("0.1")  # After a pod was capped, this share of the cap is not worth another start-up.


class Stopped(StickgenError):
    def __init__(self, message: str = "The run was stopped. Run again to resume from the last checkpoint.") -> None:
        super().__init__(message)


class Launcher:
    """The caller holds the run's lock."""

    def __init__(self, account: Account, workspace: Workspace, file: RunFile) -> None:
        self.account, self.workspace, self.file, self.run = account, workspace, file, file.load()
        self.renter = Renter(account, workspace, self.run)
        self.watches: list[Watch] = []
        self.problem: StickgenError | None = None  # Once there is one, no pod is started.
        self.uncollected: StickgenError | None = None
        self._not_reusable: set[str] = set()

    def drive(self, detach: bool = False) -> bool:
        """Whether the run is over. If not, its pods work on alone."""
        try:
            self._salvage()
            if not self._follow(detach):
                return False
        except Unreachable as error:
            raise Unreachable(f"{error} Its pods end themselves. `stickgen attach` takes the run up again.") from None
        except KeyboardInterrupt:
            say("Stopping: each stage checkpoints first. Press Ctrl-C again not to wait for that.")
            self._wind_down()
        except Exception:
            with suppress(StickgenError):
                self._wind_down()
            raise
        self._finish()
        return True

    def _salvage(self) -> None:
        """Take the results of pods that were ended in haste, by `reap` or a second Ctrl-C."""
        for rental in self.renter.rentals():
            if rental.id and rental.outcome == "interrupted":
                watch = Watch(self.account, rental.name)
                watch.status = self.account.store.read_json(f"{watch.folder}/status.json") or {}
                self._take_results(watch)

    def _wind_down(self) -> None:
        self.file.stop.touch()
        try:
            self._follow(detach=False)
        except KeyboardInterrupt:
            pods = {pod["name"]: pod for pod in self.account.api.pods()}
            for watch in self.watches:
                if watch.name in pods and not watch.rental.id:
                    self.account.note_created(watch.rental, pods[watch.name])
                watch.end(pods.get(watch.name), "interrupted")
            raise Stopped("The pods are ended. `stickgen attach` brings home the stages that had finished.") from None

    def _follow(self, detach: bool) -> bool:
        self._watch_all()
        while True:
            stopping = self.file.stop.exists()
            self._look(stopping)
            if stopping and self.run.pending:
                self.problem = self.problem or Stopped()
            self.problem = self.problem or self._failure()
            if not self.problem:
                self._start_pods()
            if not (stopping and self.watches):
                self._collect()
            if not self.watches and (self.problem or not self.run.pending):
                return True
            if detach and self.watches and all(watch.status for watch in self.watches):
                return False
            time.sleep(self.account.seconds.poll)

    def _look(self, stopping: bool) -> None:
        pods = self.account.api.pods()
        self.account.sweep(pods)
        for watch in list(self.watches):
            pod = next((pod for pod in pods if pod["name"] == watch.name), None)
            if stopping:
                watch.ask_to_stop()
            watch.read(pod)
            if self._take_results(watch) and (outcome := watch.verdict(pod, pods)):
                self._end(watch, pod, outcome, stopping)
        self.renter.top_up(self.watches)

    def _take_results(self, watch: Watch) -> bool:
        """False while the volume has yet to show a result that the pod has announced."""
        for name in watch.done():
            if name not in self.run.results:
                if (result := watch.result(name)) is None:
                    return time.time() - watch.status["beat"] > self.account.seconds.lookup
                self.run.results[name] = self.workspace.without_ignored(result, self.run.steps[name].outs)
                self.file.save(self.run)
        return True

    def _end(self, watch: Watch, pod: Json | None, outcome: str, stopping: bool) -> None:
        if outcome == "done" and not self.run.results.keys() >= {*watch.done()}:
            outcome, watch.reason = "lost", "Its results are not on the volume."
        last = outcome == "failed" or (outcome == "done" and not self.run.pending)
        watch.end(pod, outcome, keep=last and not stopping and bool(watch.status.get("linger")))
        self.watches.remove(watch)
        self.renter.retry_now()

    def _failure(self) -> StickgenError | None:
        losses: dict[str, int] = {}
        for rental in self.renter.rentals():
            stage = _stage_at_end(rental)
            if rental.outcome == "failed":
                return StickgenError(f"{stage} failed on its pod, whose log is above. {rental.reason}")
            if rental.outcome == "volume full":
                return StickgenError(f"{VOLUME_FULL} Then run again: {stage} resumes from its last checkpoint.")
            if rental.outcome == "interrupted":
                return Stopped()
            if rental.outcome == "capped" and not self.watches and stage in self.run.pending:
                if self.renter.unpromised_usd() < CRUMBS * self.account.config.cost.max_usd_per_run:
                    return self.renter.cap_reached(stage)
            elif rental.outcome in LOSSES and stage in self.run.pending:
                losses[stage] = losses.get(stage, 0) + 1
                if losses[stage] > self.account.settings.retries:
                    return StickgenError(
                        f"{stage} lost {losses[stage]} pods, more than pod.retries allows. The last: {rental.reason} "
                        "Run again to resume from its last checkpoint."
                    )
        return None

    def _free(self) -> list[str]:
        taken = {stage for watch in self.watches for stage in watch.rental.stages}
        return [name for name in self.run.pending if name not in taken]

    def _start_pods(self) -> None:
        run = self.run
        for name in self._free():
            if run.is_ready(name) and name not in self._not_reusable and not reuse(self.workspace, run, name):
                self._not_reusable.add(name)
        tried: set[str] = set()
        while (slots := run.jobs - len(self.watches)) > 0:
            free = [name for name in self._free() if name not in tried]
            if not (first := next(filter(run.is_ready, free), None)):
                return
            stages = share_a_pod(self.account.config, run, first, free)
            tried.update(stages)
            later = len(self._free()) - len(stages)
            linger = not later and not self.watches and not self.account.config.cost.auto_shutdown
            try:
                watch = self.renter.rent(stages, min(slots, 1 + later), linger, bool(self.watches))
            except Unreachable:
                raise
            except StickgenError as problem:
                self.problem = problem
                self._watch_all()  # It may have come after RunPod made the pod.
                return
            self.watches += [watch] if watch else []

    def _watch_all(self) -> None:
        known = {watch.name: watch for watch in self.watches}
        at_work = [rental.name for rental in self.renter.rentals() if rental.outcome == "running"]
        self.watches = [known.get(name) or Watch(self.account, name) for name in at_work]

    def _collect(self, again: bool = False) -> None:
        """A failure here stops no pod: the results are safe on the volume."""
        if self.uncollected and not again:
            return
        self.uncollected = None
        try:
            for name in self.run.steps:
                if name in self.run.results and name not in self.run.collected:
                    collect(self.account, self.workspace, self.run, name)
                    self.file.save(self.run)
        except StickgenError as error:
            self.uncollected = error

    def _finish(self) -> None:
        self._collect(again=True)
        with suppress(StickgenError):  # The next command squares the ledger if this cannot.
            self.account.sweep(self.account.api.pods())
            self.account.square()
        if paid := [rental.usd for rental in self.renter.rentals() if rental.id]:
            say(f"This run has cost {dollars(sum(paid, Decimal(0)))} on {len(paid)} pod{'s' * (len(paid) > 1)}.")
        if self.uncollected:
            raise StickgenError(f"{self.uncollected} The result stays on the volume: `stickgen attach` tries again.")
        self.file.close()
        if self.problem:
            raise self.problem


def _stage_at_end(rental: Rental) -> str:
    if rental.tries and rental.tries[-1]["outcome"] != "done":
        return rental.tries[-1]["stage"]
    done = {one["stage"] for one in rental.tries}
    return next((stage for stage in rental.stages if stage not in done), rental.stages[-1])
