"""A copy of the ledger under metrics/, where DVC sees it change and so knows that the report is stale."""

from dataclasses import asdict
from decimal import Decimal

from stickgen.cost.corpus import read_metrics
from stickgen.cost.ledger import Attempt, read_ledger
from stickgen.files import write_json
from stickgen.project import METRICS_VERSION, Project


def save_paid(project: Project) -> None:
    attempts = [{**asdict(attempt), "usd": str(attempt.usd)} for attempt in read_ledger(project)]
    if attempts:
        write_json(project.metrics("paid"), {"version": METRICS_VERSION, "attempts": attempts})


def read_paid(project: Project) -> list[Attempt]:
    return [Attempt(**{**one, "usd": Decimal(one["usd"])}) for one in read_metrics(project, "paid").get("attempts", [])]
