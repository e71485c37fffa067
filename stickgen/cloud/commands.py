"""What `stickgen run`, `attach`, `pods` and `reap` do."""

from collections.abc import Callable
from contextlib import suppress
from decimal import Decimal

from stickgen.cloud import bundle, preflight
from stickgen.cloud.account import POD_NAME, Account
from stickgen.cloud.console import dollars, say, show_table
from stickgen.cloud.plan import REPORT, make_run, show_plan
from stickgen.cloud.provider import Pod, Unreachable
from stickgen.cloud.runpod import api_key
from stickgen.cloud.s3 import s3_keys
from stickgen.cloud.scheduler import Scheduler, Stopped
from stickgen.cloud.state import Identity, Run, RunFile, unfinished
from stickgen.cloud.workspace import Workspace
from stickgen.cost.catalogue import short_name
from stickgen.cost.graph import read_graph
from stickgen.cost.ledger import Ledger
from stickgen.cost.projection import Forecast
from stickgen.errors import StickgenError
from stickgen.profiles import load_params
from stickgen.project import Project
from stickgen.scaffold import check_installed_version
from stickgen.stages import FINGERPRINT

SEARCH_SECONDS = 15  # How long `reap` looks for a pod that is too new to be listed, when it has no ledger to go by.


def run(
    account: Account,
    targets: list[str],
    *,
    single_item: bool,
    force: bool,
    jobs: int,
    dry_run: bool,
    detach: bool,
    trial: bool,
    agreed: Callable[[], bool],
) -> bool:
    """Plan a run, check it, ask, upload its inputs and drive it. Return whether it was seen to its end."""
    project = account.project
    params = load_params(project)
    check_installed_version(project)
    live = not dry_run or bool(account.host or api_key())
    with_store = not dry_run or account.host or (live and s3_keys() and account.runpod.find_volume())
    store = account.provider.store if with_store else None
    workspace = Workspace(project, account.left_on_volume, store)
    plan = make_run(account, workspace, params, targets, single_item, force, jobs)
    if not plan.steps and not plan.local:
        say("Everything is up to date.")
        return not dry_run
    if not dry_run:
        _refuse_overlap(account, plan)
    preflight.check(account, params, plan, store)
    show_plan(account, Forecast(project, params), plan, None if live else account.config.book(), store)
    if dry_run or not store:
        return False
    if plan.pending:
        if not agreed():
            raise StickgenError("Nothing was rented. --yes skips the question.")
        if trial:
            preflight.try_locally(project, plan)
        # All of it goes now, so that later edits here cannot reach a later pod.
        bundle.upload_files(store, workspace, plan.to_send(plan.pending))
    file = RunFile(project, plan.name)
    with file.held():
        with account.ledger.lock:
            _refuse_overlap(account, plan)
            account.keep_config()
            file.save(plan)
        if not (over := Scheduler(account, workspace, file).drive(detach)):
            say("Detached. Each pod ends itself. `stickgen attach` brings the results home and starts any later pods.")
    return over


def run_report(project: Project, force: bool = False) -> None:
    """Record the fingerprints in dvc.lock, and run the report stage here if all that it shows has been made."""
    stages = [FINGERPRINT] if project.fingerprint(REPORT).exists() else []
    report = read_graph(project).get(REPORT)
    if report and not report.frozen and all((project.root / dep).exists() for dep in report.deps):
        stages.append(REPORT)
    command = ["-m", "dvc", "repro", "--single-item", *["--force"] * force, *stages]
    if stages and preflight.python(project.root, *command).returncode:
        raise StickgenError(f"{stages[-1]} failed on this machine. `dvc repro {stages[-1]}` tries it again.")


def _refuse_overlap(account: Account, plan: Run) -> None:
    """Refuse a stage that another pod is working on: the two would share its checkpoint."""
    for file in unfinished(account.project):
        if both := [name for name in file.load().steps if name in plan.pending]:
            raise StickgenError(
                f"Run {file.name} has yet to finish with {', '.join(both)}. "
                "`stickgen attach` follows it, and `stickgen reap` ends it."
            )
    if not account.ledger.path.exists():  # It may have been lost while a pod was at work.
        account.reconcile()
    for rental in account.open_rentals():
        if rental.found_by and set(rental.stages) & set(plan.pending):
            raise StickgenError(f"Pod {rental.name} is still at work on that. `stickgen reap` ends it.")


def _drive(account: Account, file: RunFile) -> None:
    Scheduler(account, Workspace(account.project, account.left_on_volume, account.provider.store), file).drive()


def attach(project: Project, take_over: bool = False) -> None:
    """Take up each unfinished run in turn."""
    identity = Identity(project)
    if take_over:
        identity.take_over()
    if not (files := unfinished(project)):
        copied = " This folder is a copy: `stickgen attach --take-over` takes the original's runs."
        say(f"There is no unfinished run.{copied if identity.original else ''}")
    problems = []
    for file in files:
        try:
            with file.held(), Account(project, file.load().host, lenient=True) as account:
                say(f"Run {file.name}")
                _drive(account, file)
        except Stopped:
            raise
        except StickgenError as problem:
            problems.append(str(problem))
    if problems:
        raise StickgenError(" ".join(problems))


def _on_each_provider(project: Project, action: Callable[[Account], None], only: str = "") -> None:
    """Do something on RunPod and on each SSH host with a job open. One that fails does not hold up the others."""
    rentals = Ledger(project).rentals().values()
    hosts = {rental.host for rental in rentals if rental.ended is None}
    for file in unfinished(project):
        with suppress(StickgenError):
            hosts.add(file.load().host)
    if not any(rental.host for rental in rentals) or api_key():
        hosts.add("")
    problems = []
    for host in [only] if only else sorted(hosts):
        try:
            with Account(project, host, lenient=True) as account:
                if account.config_error:
                    say(f"warning: {account.config_error}")
                action(account)
        except StickgenError as problem:
            problems.append(str(problem))
    if problems:
        raise StickgenError(" ".join(problems))


def show_pods(project: Project) -> None:
    _on_each_provider(project, _show_pods)
    for file in unfinished(project):
        say(f"Run {file.name} is unfinished. `stickgen attach` takes it up.")


def _show_pods(account: Account) -> None:
    pods = account.reconcile()
    rows, listed = [], {pod.name: pod for pod in pods}
    for rental in account.open_rentals():
        pod = listed.get(rental.name)
        state = pod.state.name.lower() if pod else "not listed" if account.is_new(rental) else "ended"
        price = f"{rental.usd_per_hour:.2f}" if rental.priced else "unknown"
        usd = dollars(rental.clock_usd) if pod and rental.priced else ""
        rows.append((rental.name, state, short_name(rental.gpu), price, usd, ", ".join(rental.stages)))
    if rows:
        show_table((f"On {account.host}" if account.host else "Pod", "State", "GPU", "USD/h", "So far", "Stages"), rows)
    else:
        say(f"This project has no pods{f' on {account.host}' if account.host else ''}.")
    _show_the_rest(account, pods)


def _show_the_rest(account: Account, pods: list[Pod]) -> None:
    """Print what else costs money on the RunPod account, and which bills are pending."""
    if account.host:
        return
    if others := [pod for pod in pods if not account.owns(pod)]:
        rate = sum((pod.usd_per_hour for pod in others), Decimal(0))
        say(f"Other pods on the account: {len(others)}, at {dollars(rate)} an hour.")
    for pod in (pod for pod in others if POD_NAME.fullmatch(pod.name)):
        price = dollars(pod.usd_per_hour)
        say(f"  {pod.name} of another project, {price} an hour. `stickgen reap --pod {pod.name}` ends it.")
    try:
        account.update_bills()
        volumes = account.runpod.volumes()
    except StickgenError as error:
        say(f"warning: {error}")
        volumes = []
    for volume in volumes:
        own = volume["id"] in (account.settings.volume, account.identity.volume)
        about = f"volume {volume['id']} ({volume['size']} GB in {volume['dataCenter']})"
        if own or volume["name"] == account.identity.name:
            say(f"This project's {about} bills until `stickgen volume delete`.")
        elif volume["name"].startswith("stickgen-"):
            say(f"Another stickgen project has {about}.")
    if pending := [rental.usd for rental in account.rentals() if rental.id and rental.ended and not rental.settled]:
        say(f"Bills pending: {len(pending)}, for {dollars(sum(pending, Decimal(0)))} by the clock.")


def reap(project: Project, host: str = "") -> None:
    """End this project's runs with a checkpoint, then any pod of its own that is left."""
    Identity(project)  # A copied folder first sets the original's runs aside.
    _on_each_provider(project, _reap, host)


def _reap(account: Account) -> None:
    seconds, files = account.seconds, []
    search = 0 if account.ledger.path.exists() else min(account.provider.lag, SEARCH_SECONDS)
    try:
        for file in unfinished(account.project):
            with suppress(StickgenError, OSError):
                if file.load().host == account.host:
                    file.stop.touch()
                    files.append(file)
        for file in files:
            try:
                with suppress(Stopped), file.held(seconds.grace + account.provider.lag):
                    if file.path.exists():
                        _drive(account, file)
            except StickgenError as problem:
                say(f"warning: {problem}")
    finally:
        try:
            others = account.end_all(search_seconds=search)
        except Unreachable:
            if account.host and not files:  # Its runs were given up, so it is not asked again.
                account.forget_open_rentals()
            raise
        finally:
            for file in files:
                if file.path.exists():
                    say(f"`stickgen attach` brings home what run {file.name} finished. To give up, delete {file.path}.")
                else:
                    file.close()
    say(f"This project has no pods{f' on {account.host}' if account.host else ''}.")
    _show_the_rest(account, others)


def delete_pod(project: Project, name: str) -> None:
    """End one stickgen pod by name, with no checkpoint."""
    runpod = Account(project, lenient=True).runpod
    if not (pods := [pod for pod in runpod.pods() if pod.name == name and POD_NAME.fullmatch(name)]):
        raise StickgenError(f"The account has no stickgen pod named {name}. `stickgen pods` lists them.")
    for pod in pods:
        runpod.delete(pod.id)
    say(f"Ended pod {name}.")
