"""Deciding what a run does, and showing it before anything is spent."""

import secrets
import time
from collections.abc import Collection, Sequence
from decimal import Decimal
from posixpath import normpath

from stickgen.cloud import luggage
from stickgen.cloud.account import Account, dollars, say
from stickgen.cloud.offers import Prices, affordable
from stickgen.cloud.pod.listing import fingerprint, is_under, under
from stickgen.cloud.runs import Run
from stickgen.cloud.store import Store
from stickgen.cloud.workspace import Workspace
from stickgen.cost import graph as graphs
from stickgen.cost.catalogue import CPU
from stickgen.cost.config import Config
from stickgen.cost.prices import exact
from stickgen.cost.projection import POD_START_HOURS, Forecast
from stickgen.cost.storage import size_text
from stickgen.errors import StickgenError, nearest
from stickgen.profiles import Params

REPORT = "report"  # Needs no GPU, and reads the ledger, which is here.
SPOT = "cost.spot_instances is true, but RunPod has withdrawn spot pods. These are on-demand prices."


def make_run(
    account: Account, workspace: Workspace, targets: list[str], single_item: bool, force: bool, jobs: int
) -> Run:
    project, graph = account.project, graphs.read_graph(account.project)
    account.config.check(graph)
    _check_left(account, [out for stage in graph.values() for out in stage.outs])
    chosen = graphs.select(graph, targets) if targets else list(graph)
    chosen = chosen if single_item else graphs.with_upstream(graph, chosen)
    graph = {name: graph[name] for name in chosen if not graph[name].frozen}
    changed = graphs.changed(project) | set(graph if force else ())  # It also writes the fingerprints.
    stale = graphs.with_downstream(graph, changed)
    local = [REPORT] if REPORT in stale and not any(REPORT in graph[name].upstream for name in stale) else []

    with workspace.locked():
        steps = {name: workspace.step(name) for name in stale if name not in local}
        made = [out for step in steps.values() for out in step.outs]
        checkout = luggage.is_checkout(project)
        common = ["dvc.yaml", "params.yaml", "runpod/config.yaml", *account.settings.send, *["stickgen"] * checkout]
        common += [normpath(f"{step.wdir}/{file}") for step in steps.values() for file in step.params]
        needed = sorted({*common, *(dep for step in steps.values() for dep in step.deps)})
        present = workspace.listing(needed)
        for path in (*needed, *(dep for name in local for dep in graph[name].deps)):
            if not ((project.root / path).exists() or under(present, [path]) or _overlaps(path, made)):
                raise StickgenError(
                    f"{path} is needed, but does not exist. Restore it, or run the stage that makes it."
                )
        for name, step in steps.items():
            step.upstream = [other for other in graph[name].upstream if other in steps]
            if name not in changed:
                step.unchanged_if = fingerprint(luggage.without_secrets(under(present, step.deps)))
        files = {path: entry for path, entry in present.items() if not is_under(path, made)}
        run = Run(
            f"{time.strftime('%Y%m%d-%H%M%S')}-{secrets.token_hex(2)}", steps,
            files if checkout else files | luggage.installed_package(),
            sorted({*common, luggage.INSTALLED}), "." if checkout else luggage.INSTALLED,
            *luggage.requirements(project), local, force, jobs,
        )  # fmt: skip
        for name in steps:
            reuse(workspace, run, name)
    return run


def _overlaps(path: str, outs: list[str]) -> bool:
    return is_under(path, outs) or any(is_under(out, [path]) for out in outs)


def _check_left(account: Account, outs: list[str]) -> None:
    for path in account.settings.leave_on_volume:
        if not any(is_under(out, [path]) for out in outs):
            raise StickgenError(
                f"{account.config.path}: pod.leave_on_volume holds {path}, which is no stage's output. "
                f"Did you mean `{nearest(path, outs)}`?"
            )


def reuse(workspace: Workspace, run: Run, name: str) -> bool:
    """Take a stage's result from an earlier run on the same inputs, as `dvc repro` would."""
    if run.force or not run.is_ready(name):
        return False
    result = workspace.earlier_result(run.steps[name], run.inputs(run.steps[name].deps))
    if result is not None:
        run.results[name] = result
    return result is not None


def share_a_pod(config: Config, run: Run, first: str, free: Collection[str], done: Collection[str] = ()) -> list[str]:
    """`first`, and the free stages that can follow it on the same tier. With several jobs, only a chain."""

    def machine(name: str) -> object:
        return config.tier(name).gpus, config.tier(name).count

    stages = [first]
    for name in run.steps:
        follows = run.jobs == 1 or stages[-1] in run.steps[name].upstream
        if name in free and name != first and follows and machine(name) == machine(first):
            stages += [name] if run.is_ready(name, [*done, *stages]) else []
    return stages


def show_plan(account: Account, params: Params, run: Run, prices: Prices, store: Store | None) -> None:
    cost, forecast = account.config.cost, Forecast(account.project, params)
    rows, done = [("Pod", "Stage", "GPU", "USD/h", "Hours, up to", "Fallbacks")], list[str]()
    pods, projected, unknown = 0, Decimal(0), False
    while free := [name for name in run.pending if name not in done]:
        stages = share_a_pod(account.config, run, free[0], free, done)
        pods, done = pods + 1, done + stages
        offers = prices.offers(account.config.tier(stages[0]))
        offers = affordable(account, stages[0], offers) if offers or not prices.book else []
        others = ", ".join(f"{offer.label} {offer.usd_per_hour:.2f}" for offer in offers[1:] if offer.gpu != CPU)
        for name in stages:
            start = POD_START_HOURS.high if name == stages[0] else 0
            estimates = [(offer, forecast.estimate(name, offer.gpu, offer.count)) for offer in offers]
            hours = [(offer, estimate.hours.high + start) for offer, estimate in estimates if estimate]
            projected += max((offer.usd_per_hour * exact(time) for offer, time in hours), default=0)
            unknown |= not hours
            gpu = offers[0].label if offers else account.config.tier(name).first
            rate = f"{offers[0].usd_per_hour:.2f}" if offers else "unknown"
            rows.append((str(pods), name, gpu, rate, f"{hours[0][1]:.2f}" if hours else "unknown", others))
    rows += [("-", name, "from DVC's cache", "", "", "") for name in run.results]
    rows += [("-", name, "this machine", "", "", "") for name in run.local]
    show_table(rows)
    if not run.pending:
        return
    say(f"Prices: {prices.book.label(prices.book.market()) if prices.book else 'live, Secure Cloud'}.")
    if cost.spot_instances:
        say(SPOT)
    partly = ", without the stages of unknown length" if unknown else ""
    if projected:
        say(f"Projected: up to {dollars(projected)} on each tier's dearest GPU{partly}.")
    say(f"Worst case: {dollars(cost.max_usd_per_run)} (cost.max_usd_per_run), where a stage checkpoints and stops.")
    if projected > cost.max_usd_per_run:
        say("warning: the run may reach that cap before it is done.")
    if not cost.auto_shutdown:
        say("warning: cost.auto_shutdown is false, so the last pod stays until `stickgen reap` or that cap.")
    files = luggage.unsent(store, run.inputs([*run.common, *(d for name in run.pending for d in run.steps[name].deps)]))
    size = size_text(sum(entry[1] for entry in files.values()) / 1e9)
    say(f"To send: {'' if store else 'at most '}{size} in {len(files)} files.")
    if withheld := sorted(run.files.keys() - luggage.without_secrets(run.files).keys()):
        say(f"Not sent, since they may hold keys: {', '.join(withheld[:5])}.")


def show_table(rows: Sequence[Sequence[str]]) -> None:
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    for row in rows:
        say("  ".join(cell.ljust(width) for cell, width in zip(row, widths, strict=True)).rstrip())
