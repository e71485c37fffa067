"""Everything that can be checked before any money is spent."""

import secrets
from collections.abc import Callable
from functools import partial

from stickgen.cloud.account import Account, dollars, say
from stickgen.cloud.api import Json
from stickgen.cloud.commands import check_clock
from stickgen.cloud.offers import Prices, affordable
from stickgen.cloud.plan import REPORT, SPOT
from stickgen.cloud.store import Store
from stickgen.cloud.volume import S3_CENTERS, data_centers, planned_gb, stock
from stickgen.cost.catalogue import CPU
from stickgen.cost.graph import read_graph
from stickgen.errors import StickgenError
from stickgen.profiles import load_params


def doctor(account: Account) -> None:
    problems = 0

    def check(label: str, test: Callable[[], str]) -> bool:
        nonlocal problems
        try:
            say(f"ok       {label}: {test()}")
        except StickgenError as error:
            problems += 1
            say(f"PROBLEM  {label}: {error}")
            return False
        return True

    graph = read_graph(account.project)
    settings = check("settings", partial(_settings, account, list(graph)))
    if check("API key", partial(_key, account)):
        check("clock", partial(_clock, account))
        center = None
        if check("volume", partial(_volume, account)) and check("data center", partial(_center, account)):
            check("S3 keys", lambda: _round_trip(account.store))
            center = data_centers(account).get(account.volume["dataCenter"])
        tiers: dict[object, list[str]] = {}
        for stage in (name for name in graph if settings and name != REPORT):
            tiers.setdefault((account.config.tier(stage).gpus, account.config.tier(stage).count), []).append(stage)
        prices = Prices(account)
        for stages in tiers.values():
            check(", ".join(stages), partial(_tier, account, prices, center, stages[0]))
    if account.config.cost.spot_instances:
        say(SPOT)
    if problems:
        raise StickgenError(f"{problems} of the checks above failed.")


def _settings(account: Account, stages: list[str]) -> str:
    profile, cost = load_params(account.project).profile, account.config.cost
    account.config.check(stages)
    return f"profile {profile}; caps {dollars(cost.max_cost_per_hour)} an hour, {dollars(cost.max_usd_per_run)} a run"


def _key(account: Account) -> str:
    pods = account.api.pods()
    return f"pods on the account: {len(pods)}, at {dollars(account.hourly_usd(pods))} an hour"


def _clock(account: Account) -> str:
    check_clock(account)
    return "agrees with RunPod's"


def _volume(account: Account) -> str:
    volume, planned = account.volume, planned_gb(account)
    if volume["size"] < planned:
        raise StickgenError(f"it has {volume['size']} GB, and the plan asks for {planned}. Use `stickgen volume grow`.")
    return f"{volume['id']}, {volume['size']} GB"


def _center(account: Account) -> str:
    if (center := account.volume["dataCenter"]) not in S3_CENTERS:
        raise StickgenError(
            f"{center} is not known to have the S3 API. Use a volume in one of {', '.join(S3_CENTERS)}."
        )
    return center


def _round_trip(store: Store) -> str:
    key, content = f"jobs/check-{secrets.token_hex(4)}", secrets.token_bytes(16)
    store.write(key, content)
    found = store.read(key)
    store.delete(key)
    if found != content:
        raise StickgenError("a test file did not come back as it was written. Is the volume full?")
    return "wrote, read and deleted a file"


def _tier(account: Account, prices: Prices, center: Json | None, stage: str) -> str:
    offers = affordable(account, stage, prices.offers(account.config.tier(stage)))
    if center:
        offers = [offer for offer in offers if stock(center, () if offer.gpu == CPU else (offer.gpu,))]
        if not offers:
            raise StickgenError(f"nothing in this tier is in stock in {center['id']} now. Add GPUs to it, or wait.")
    shown = offers[:1] if offers[0].gpu == CPU else offers
    return ", ".join(f"{offer.label} {dollars(offer.usd_per_hour)}" for offer in shown) + " an hour"
