"""What `stickgen run`, `attach`, `pods` and `reap` do."""

import os
import subprocess
import sys
import sysconfig
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from decimal import Decimal

from filelock import Timeout

from stickgen.cloud.access import api_key, s3_keys
from stickgen.cloud.account import Account, dollars, say
from stickgen.cloud.launcher import Launcher, Stopped
from stickgen.cloud.luggage import send
from stickgen.cloud.offers import Prices
from stickgen.cloud.plan import REPORT, make_run, show_plan, show_table
from stickgen.cloud.runs import Run, RunFile, unfinished
from stickgen.cloud.workspace import Workspace
from stickgen.cost.catalogue import short_name
from stickgen.cost.graph import read_graph
from stickgen.errors import StickgenError
from stickgen.profiles import load_params
from stickgen.project import Project
from stickgen.scaffold import check_installed_version

CLOCK_TOLERANCE_SECONDS = 60


def open_workspace(account: Account, online: bool = True) -> Workspace:
    """Offline, what was left on the volume is taken to be there still."""
    left = account.settings.leave_on_volume
    return Workspace(account.project, left, lambda md5: account.store.object_size(md5) if online else 0)


def check_clock(account: Account) -> None:
    """Deadlines are set here and kept on the pod."""
    if abs(skew := account.api.clock_skew) > CLOCK_TOLERANCE_SECONDS:
        raise StickgenError(
            f"This machine's clock is {abs(skew):.0f} s off RunPod's, and caps go by it. Set the clock."
        )


def run(
    account: Account,
    targets: list[str],
    *,
    single_item: bool,
    force: bool,
    jobs: int,
    dry_run: bool,
    detach: bool,
    agreed: Callable[[], bool],
) -> bool:
    """Whether the run was seen to its end."""
    params = load_params(account.project)  # A mistake is refused here, rather than on a pod.
    check_installed_version(account.project)
    live = not dry_run or bool(api_key())
    with_volume = not dry_run or bool(live and s3_keys() and account.volume_id)
    workspace = open_workspace(account, with_volume)
    plan = make_run(account, workspace, targets, single_item, force, jobs)
    if not plan.steps and not plan.local:
        say("Everything is up to date.")
        return not dry_run
    if not dry_run:
        _refuse_overlap(account, plan)
    prices = Prices(account, None if live else account.config.book())
    show_plan(account, params, plan, prices, account.store if with_volume else None)
    if dry_run:
        return False
    check_clock(account)
    if plan.pending and not agreed():
        raise StickgenError("Nothing was rented. --yes skips the question.")
    # All of it goes now, so that later edits here cannot reach a later pod.
    needed = [*plan.common, *(dep for name in plan.pending for dep in plan.steps[name].deps)]
    send(account, workspace, plan.inputs(needed) if plan.pending else {})
    file = RunFile(account.project, plan.name)
    with _holding(file):
        with account.ledger.lock:
            _refuse_overlap(account, plan)
            file.save(plan)
        if not (over := Launcher(account, workspace, file).drive(detach)):
            say("Detached. Each pod ends itself. `stickgen attach` brings the results home and starts any later pods.")
    return over


def run_report(project: Project, force: bool = False) -> None:
    """Run the report stage here, if all that it shows has been made."""
    stage = read_graph(project).get(REPORT)
    if not stage or stage.frozen or not all((project.root / dep).exists() for dep in stage.deps):
        return
    # DVC finds `stickgen` on PATH, which lacks it when the virtual environment is not activated.
    path = os.pathsep.join([sysconfig.get_path("scripts"), os.environ.get("PATH", "")])
    command = [sys.executable, "-m", "dvc", "repro", "--single-item", *["--force"] * force, REPORT]
    if subprocess.run(command, cwd=project.root, env={**os.environ, "PATH": path}).returncode:
        raise StickgenError(f"{REPORT} failed on this machine. `dvc repro {REPORT}` tries it again.")


def _refuse_overlap(account: Account, plan: Run) -> None:
    """Two pods must never work on one stage: they would share its checkpoint."""
    for file in unfinished(account.project):
        if both := [name for name in file.load().steps if name in plan.pending]:
            raise StickgenError(
                f"Run {file.name} has yet to finish with {', '.join(both)}. "
                "`stickgen attach` follows it, and `stickgen reap` ends it."
            )


@contextmanager
def _holding(file: RunFile, wait: float = 0) -> Iterator[None]:
    file.path.parent.mkdir(parents=True, exist_ok=True)
    try:
        file.lock.acquire(wait)
    except Timeout:
        raise StickgenError(f"Another launcher is following run {file.name}.") from None
    try:
        yield
    finally:
        file.lock.release()


def attach(account: Account) -> None:
    """Take up each unfinished run in turn."""
    if not (files := unfinished(account.project)):
        say("There is no unfinished run.")
    problems = []
    for file in files:
        try:
            with _holding(file):
                say(f"Run {file.name}")
                Launcher(account, open_workspace(account), file).drive()
        except Stopped:
            raise
        except StickgenError as problem:
            problems.append(str(problem))
    if problems:
        raise StickgenError(" ".join(problems))


def show_pods(account: Account) -> None:
    pods = account.api.pods()
    account.sweep(pods)
    account.square()
    rentals, listed = account.ledger.rentals(), {pod["name"]: pod for pod in pods}
    rows = [("Pod", "State", "GPU", "USD/h", "So far", "Stages")]
    for rental in (rental for rental in rentals.values() if rental.ended is None):
        pod = listed.get(rental.name)
        state, usd = (pod["status"].lower(), dollars(rental.clock_usd)) if pod else ("ended", "")
        stages = ", ".join(rental.stages)
        rows.append((rental.name, state, short_name(rental.gpu), f"{rental.usd_per_hour:.2f}", usd, stages))
    if len(rows) > 1:
        show_table(rows)
    else:
        say("This project has no pods.")
    if others := [pod for pod in pods if pod["name"] not in rentals]:
        rate = Decimal(sum(pod["cost"] for pod in others))
        say(f"Other pods on the account: {len(others)}, at {dollars(rate)} an hour.")
    for file in unfinished(account.project):
        say(f"Run {file.name} is unfinished. `stickgen attach` takes it up.")


def reap(account: Account) -> None:
    """End this project's runs with a checkpoint, then any pod of its own that is left."""
    files = unfinished(account.project)
    for file in files:
        file.stop.touch()
    try:
        for file in files:
            try:
                with _holding(file, account.seconds.grace + account.seconds.lookup):
                    if file.path.exists():
                        Launcher(account, open_workspace(account), file).drive()
            except Stopped:
                pass
            except StickgenError as problem:
                say(f"warning: {problem}")
    finally:
        account.sweep(account.api.pods(), everything=True)
    for file in files:
        if file.path.exists():
            say(f"`stickgen attach` brings home what run {file.name} finished. To give that up, delete {file.path}.")
        else:
            file.close()
    account.square()
    say("This project has no pods.")
