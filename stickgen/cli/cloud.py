"""The commands that rent from RunPod: `run`, `attach`, `pods`, `reap`, `volume` and `doctor`."""

import signal
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING, Annotated

import typer

from stickgen.project import Project

if TYPE_CHECKING:
    from stickgen.cloud.account import Account

app = typer.Typer()
volume_app = typer.Typer(help="Create, show, grow, clean or delete the network volume.", no_args_is_help=True)
app.add_typer(volume_app, name="volume")

Yes = Annotated[bool, typer.Option("--yes", "-y", help="Do not ask first.")]
Size = Annotated[int | None, typer.Argument(min=10, max=4096, help="GB. Default: what the storage plan asks for.")]


def _account() -> "Account":
    from stickgen.cloud.account import Account

    return Account(Project.find())


def _asking(yes: bool) -> Callable[[], bool]:
    return lambda: yes or typer.confirm("Go ahead?")


@contextmanager
def _launching() -> Iterator["Account"]:
    """SIGTERM stops a run as Ctrl-C does."""
    before = signal.signal(signal.SIGTERM, signal.default_int_handler)
    try:
        yield _account()
    finally:
        signal.signal(signal.SIGTERM, before)


def _refresh_report(project: Project, force: bool = False) -> None:
    from stickgen.cloud.commands import run_report
    from stickgen.report.paid import save_paid

    save_paid(project)
    run_report(project, force)


@app.command()
def run(
    targets: Annotated[list[str] | None, typer.Argument(help="Stages, such as sft@medium. Default: all.")] = None,
    single_item: Annotated[bool, typer.Option("--single-item", "-s", help="Not the stages that they need.")] = False,
    force: Annotated[bool, typer.Option("--force", "-f", help="Even the stages that are up to date.")] = False,
    jobs: Annotated[int, typer.Option("--jobs", "-j", min=1, help="Pods at once.")] = 1,
    dry_run: Annotated[bool, typer.Option("--dry-run", help="Only show the plan. Needs no key.")] = False,
    detach: Annotated[bool, typer.Option("--detach", help="Return once the first pods are at work.")] = False,
    yes: Yes = False,
) -> None:
    """Bring stages up to date on RunPod, and their outputs home."""
    from stickgen.cloud import commands

    with _launching() as account:
        over = commands.run(
            account, targets or [], single_item=single_item, force=force, jobs=jobs,
            dry_run=dry_run, detach=detach, agreed=_asking(yes),
        )  # fmt: skip
    if over:
        _refresh_report(account.project, force)


@app.command()
def attach() -> None:
    """Take up a run that was detached or cut off."""
    from stickgen.cloud import commands

    with _launching() as account:
        commands.attach(account)
    _refresh_report(account.project)


@app.command()
def pods() -> None:
    """Show this project's pods, and square the ledger with RunPod's bill."""
    from stickgen.cloud import commands

    commands.show_pods(_account())


@app.command()
def reap() -> None:
    """End this project's pods, and no others. Each stage checkpoints first."""
    from stickgen.cloud import commands

    with _launching() as account:
        commands.reap(account)


@app.command()
def doctor() -> None:
    """Check keys, volume, data center, stock and prices. Spends nothing."""
    from stickgen.cloud.doctor import doctor

    doctor(_account())


@volume_app.command()
def create(size: Size = None, yes: Yes = False) -> None:
    """Make the project's volume, in pod.data_center or where the stock is best."""
    from stickgen.cloud import volume

    volume.create(_account(), size, _asking(yes))


@volume_app.command()
def show() -> None:
    """Its size, price and contents."""
    from stickgen.cloud import volume

    volume.show(_account())


@volume_app.command()
def grow(size: Size = None, yes: Yes = False) -> None:
    """Make it larger. It cannot shrink again."""
    from stickgen.cloud import volume

    volume.grow(_account(), size, _asking(yes))


@volume_app.command()
def clean(
    everything: Annotated[
        bool, typer.Option("--all", help="Also checkpoints, caches and copies of local files.")
    ] = False,
    yes: Yes = False,
) -> None:
    """Delete this project's old versions and logs from it."""
    from stickgen.cloud import volume

    volume.clean(_account(), everything, _asking(yes))


@volume_app.command()
def delete(yes: Yes = False) -> None:
    """Delete it, which ends its monthly charge."""
    from stickgen.cloud import volume

    volume.delete(_account(), _asking(yes))
