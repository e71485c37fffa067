"""Deciding what a run does, and showing it before anything is spent."""

import secrets
import time
from collections.abc import Collection
from decimal import Decimal
from posixpath import normpath

from stickgen.cloud import bundle
from stickgen.cloud.account import Account
from stickgen.cloud.console import dollars, say, show_table
from stickgen.cloud.provider import Offer, Store
from stickgen.cloud.remote.files import describe, fingerprint, is_under, under
from stickgen.cloud.state import Run
from stickgen.cloud.workspace import Workspace
from stickgen.cost import graph as graphs
from stickgen.cost.catalogue import CPU
from stickgen.cost.config import Tier
from stickgen.cost.prices import REFERENCE_NOTE, Book, exact
from stickgen.cost.projection import POD_START_HOURS, Forecast
from stickgen.cost.storage import projected_bytes, size_text
from stickgen.data.sources import list_files
from stickgen.errors import StickgenError, nearest
from stickgen.profiles import Params

REPORT = "report"  # Needs no GPU, and reads the ledger, which is here.
DISK_MARGIN = 1.5
RAW = "data/raw"
SPOT = "cost.spot_instances is true, but RunPod has withdrawn spot pods. These are on-demand prices."


def make_run(
    account: Account,
    workspace: Workspace,
    params: Params,
    targets: list[str],
    single_item: bool,
    force: bool,
    jobs: int,
) -> Run:
    """Fix the stages to run, and their inputs as they are now."""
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
        checkout = bundle.is_checkout(project)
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
                step.unchanged_if = fingerprint(bundle.without_secrets(under(present, step.deps)))
        files = {path: entry for path, entry in present.items() if not is_under(path, made)}
        logger = params.runtime.logger
        run = Run(
            f"{time.strftime('%Y%m%d-%H%M%S')}-{secrets.token_hex(2)}", steps,
            files if checkout else files | bundle.installed_package(),
            sorted({*common, bundle.INSTALLED}), "." if checkout else bundle.INSTALLED,
            *bundle.requirements(project, logger), local, force, 1 if account.host else jobs, account.host, logger,
        )  # fmt: skip
        for name in steps:
            workspace.reuse(run, name)
    if any(RAW in steps[name].deps for name in run.pending):
        unseen = [path for file in list_files(project.raw) if (path := f"{RAW}/{file}") not in present]
        run.linked = {path: describe(project.root / path) for path in unseen if (project.root / path).is_file()}
    forecast = Forecast(project, params)
    run.projected_gb = {name: projected_bytes(forecast, name) / 1e9 for name in run.pending}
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


def next_pod(account: Account, run: Run, free: list[str], done: Collection[str] = ()) -> list[str]:
    """Return the first free stage that is ready, and those that can follow it on its pod.

    With several jobs only a chain shares a pod, so that branches run side by side. An SSH host takes every tier.
    """

    def machine(name: str) -> object:
        return run.host or (account.config.tier(name).gpus, account.config.tier(name).count)

    stages = [name for name in free if run.is_ready(name, done)][:1]
    for name in free if stages else []:
        follows = run.jobs == 1 or stages[-1] in run.steps[name].upstream
        if name not in stages and follows and machine(name) == machine(stages[0]):
            stages += [name] if run.is_ready(name, [*done, *stages]) else []
    return stages


def container_gb(account: Account, run: Run, stages: list[str]) -> float:
    """Return the room that these stages' inputs and outputs take on a pod's own disk."""
    outputs = sum(DISK_MARGIN * run.projected_gb.get(name, 0) or account.config.budget_gb(name) for name in stages)
    return sum(entry[1] for entry in run.to_send(stages).values()) / 1e9 + outputs


def show_plan(account: Account, forecast: Forecast, run: Run, book: Book | None, store: Store | None) -> None:
    """Print each pod with its price and hours. Prices are the provider's own, unless a price book is given."""
    rows, done = [], list[str]()
    pods, first, projected, unknown = 0, Decimal(0), Decimal(0), False
    while stages := next_pod(account, run, [name for name in run.pending if name not in done], done):
        pods, done, tier = pods + 1, done + stages, account.config.tier(stages[0])
        offers = _listed(book, tier) if book else account.provider.offers(tier, container_gb(account, run, stages))
        offers = account.affordable(stages[0], offers) if offers or not book else []
        others = ", ".join(f"{offer.label} {offer.usd_per_hour:.2f}" for offer in offers[1:] if offer.gpu != CPU)
        for name in stages:
            start = POD_START_HOURS.high if name == stages[0] else 0
            estimates = [(offer, forecast.estimate(name, offer.gpu, offer.count)) for offer in offers]
            hours = [(offer, estimate.hours.high + start) for offer, estimate in estimates if estimate]
            costs = [(offer.usd_per_hour or 0) * exact(time) for offer, time in hours] or [Decimal(0)]
            first, projected = first + costs[0], projected + max(costs)
            unknown |= not hours
            gpu, price = (offers[0].label, offers[0].usd_per_hour) if offers else (tier.first, None)
            rate = "unknown" if price is None else f"{price:.2f}"
            rows.append((run.host or str(pods), name, gpu, rate, f"{hours[0][1]:.2f}" if hours else "unknown", others))
    rows += [("-", name, "from DVC's cache or an earlier pod", "", "", "") for name in run.results]
    rows += [("-", name, "this machine", "", "", "") for name in run.local]
    show_table(("Host" if run.host else "Pod", "Stage", "GPU", "USD/h", "Hours, up to", "Fallbacks"), rows)
    if run.pending:
        say(f"Prices: {book.label(book.market()) if book else account.provider.prices}.")
        if not run.host or offers[0].usd_per_hour:
            _show_costs(account, first, projected, unknown)
        _show_upload(run, store)


def _listed(book: Book, tier: Tier) -> list[Offer]:
    count = tier.count if tier.gpus else 1
    return [Offer(gpu, count, rate * count) for gpu in tier.gpus or [CPU] if (rate := book.rate(gpu)) is not None]


def _show_costs(account: Account, first: Decimal, projected: Decimal, partly: bool) -> None:
    """`first` is the cost on each tier's first choice, as `stickgen cost` gives it, and `projected` on its dearest."""
    cost = account.config.cost
    if cost.spot_instances and not account.host:
        say(SPOT)
    if projected:
        dearest = f", or {dollars(projected)} on each tier's dearest GPU" * (projected > first)
        say(f"Projected: up to {dollars(first)}{dearest}{', without the stages of unknown length' * partly}.")
        if not account.host:
            say(f"The volume is billed besides, until it is deleted. {REFERENCE_NOTE}")
    say(f"Worst case: {dollars(cost.max_usd_per_run)} (cost.max_usd_per_run), where a stage checkpoints and stops.")
    if projected > cost.max_usd_per_run:
        say("warning: the run may reach that cap before it is done.")
    if account.host:
        say(f"stickgen does not shut {account.host} down. If it is rented, it bills until you do.")
    elif not cost.auto_shutdown:
        say("warning: cost.auto_shutdown is false, so the last pod stays until `stickgen reap` or that cap.")


def _show_upload(run: Run, store: Store | None) -> None:
    files = bundle.unsent(store, run.to_send(run.pending))
    size = size_text(sum(entry[1] for entry in files.values()) / 1e9)
    say(f"To send: {'' if store else 'at most '}{size} in {len(files)} files.")
    if withheld := sorted(run.files.keys() - bundle.without_secrets(run.files).keys()):
        say(f"Not sent, since they may hold keys: {', '.join(withheld[:5])}.")
