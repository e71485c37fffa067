"""The report stage: reports/index.html, cost.md and cost.json, from the files of the other stages."""

from dataclasses import replace
from typing import Any

from stickgen.cost import views
from stickgen.cost.projection import Forecast
from stickgen.cost.quote import Quote, open_pricer, total_hours, total_usd
from stickgen.cost.storage import recommended_volume
from stickgen.files import replacing, write_json
from stickgen.profiles import Params
from stickgen.project import Project
from stickgen.report.page import render
from stickgen.report.paid import read_paid

VERSION = 1


def report(project: Project, params: Params) -> None:
    pricer = open_pricer(Forecast(project, params, live=False))
    stages = list(pricer.graph)
    volume_gb = pricer.config.volume_gb or recommended_volume(pricer.forecast, pricer.config, stages)
    quotes = {
        "projected": replace(pricer.projected(stages), volume_gb=volume_gb, months=1),
        "measured": pricer.measured([stage for stage in stages if stage != "report"]),
        "paid": pricer.paid(read_paid(project)),
        "reference": pricer.at_plan_prices().reference(stages),
    }
    tables = [views.quote_table(quote).markdown() for quote in quotes.values() if quote.lines]
    for name, text in {"index.html": render(pricer, quotes), "cost.md": "\n".join(["# Cost\n", *tables])}.items():
        with replacing(project.reports / name) as scratch:
            scratch.write_text(text, encoding="utf-8")
    write_json(
        project.reports / "cost.json", {"version": VERSION, **{kind: _metric(one) for kind, one in quotes.items()}}
    )


def _metric(quote: Quote) -> dict[str, Any]:
    """Few keys and no lists, so that `dvc metrics diff` stays readable."""
    return {
        **({} if quote.kind == "paid" else {"prices": quote.book.label(quote.market)}),
        **views.usd_json(quote.total, "total_usd"),
        **({"storage_usd": views.usd_json(quote.storage)["usd"]} if quote.months else {}),
        **{
            variant: {"hours": round(total_hours(lines).high, 4), "usd": views.usd_json(total_usd(lines))["usd"]}
            for variant, lines in quote.by_variant().items()
        },
    }
