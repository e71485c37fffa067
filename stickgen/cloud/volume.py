"""Making, showing, growing and cleaning the network volume."""

from collections import Counter
from collections.abc import Callable

from stickgen.cloud.access import Unreachable
from stickgen.cloud.account import Account, dollars, say
from stickgen.cloud.api import Json
from stickgen.cloud.commands import open_workspace
from stickgen.cloud.plan import show_table
from stickgen.cloud.pod.listing import object_key
from stickgen.cloud.runs import unfinished
from stickgen.cloud.store import in_parallel
from stickgen.cost.graph import read_graph
from stickgen.cost.storage import recommended_volume_gb, size_text
from stickgen.errors import StickgenError, nearest

# From RunPod's documentation of 2026-08-20: the catalogue does not say which data centers have the S3 API.
S3_CENTERS = (
    "EU-CZ-1", "EU-RO-1", "EUR-IS-1", "EUR-NO-1", "US-CA-2", "US-GA-2", "US-IL-1", "US-KS-2",
    "US-MD-1", "US-MO-1", "US-MO-2", "US-NC-1", "US-NC-2", "US-NE-1", "US-WA-1",
)  # fmt: skip
STOCK = {"LOW": 1, "MEDIUM": 2, "HIGH": 3}
CONTENTS = {
    "dvc": "inputs and outputs",
    "resume": "checkpoints",
    "packages": "Python packages",
    "huggingface": "text encoder",
    "jobs": "jobs and logs",
    "pods": "jobs and logs",
}
Agreed = Callable[[], bool]


def data_centers(account: Account) -> dict[str, Json]:
    """Those with standard volumes and the S3 API."""
    found = account.api.call("GET", "/catalog/datacenters", include="GPU_AVAILABILITY,CPU_AVAILABILITY")["dataCenters"]
    return {one["id"]: one for one in found if one["id"] in S3_CENTERS and "STANDARD" in one["networkVolumeTypes"]}


def stock(center: Json, gpus: tuple[str, ...]) -> int:
    """The best stock of these GPUs, or of any CPU pod if there are none. 0 is none."""
    listed = center.get("gpuAvailability" if gpus else "cpuAvailability") or []
    return max((STOCK.get(one["availability"], 0) for one in listed if not gpus or one["id"] in gpus), default=0)


def planned_gb(account: Account) -> int:
    return account.config.volume_gb or recommended_volume_gb(account.project)


def monthly(account: Account, gb: int) -> str:
    book = account.config.book()
    usd = book.volume_usd(gb)
    return f"{'an unknown price' if usd is None else dollars(usd)} a month by {book.label()}"


def create(account: Account, gb: int | None, agreed: Agreed) -> None:
    api, name = account.api, f"stickgen-{account.remembered()['id']}"
    volumes = api.volumes()
    if account.settings.volume:
        raise StickgenError(f"pod.volume names a volume already. Remove it from {account.config.path} first.")
    # Found by name too, in case an earlier create worked and its answer was lost.
    volume = next((one for one in volumes if one["name"] == name or one["id"] == account.volume_id), None)
    if not volume:
        gb, center = gb or planned_gb(account), _choose_center(account)
        say(f"A volume of {gb} GB in {center} costs {monthly(account, gb)}, in use or not. It can grow but not shrink.")
        if not agreed():
            raise StickgenError("No volume was made. --yes skips the question.")
        try:
            body = {"name": name, "size": gb, "dataCenter": center, "type": "STANDARD"}
            volume = api.call("POST", "/network-volumes", body)
        except Unreachable:
            if not (volume := next((one for one in api.volumes() if one["name"] == name), None)):
                raise
    account.remembered(volume=volume["id"])
    say(f"This project uses volume {volume['id']}: {volume['size']} GB in {volume['dataCenter']}.")


def _choose_center(account: Account) -> str:
    centers, wanted = data_centers(account), (account.settings.data_center or "").upper()
    if wanted in centers:
        return wanted
    if wanted or not centers:
        raise StickgenError(
            f"{account.config.path}: pod.data_center {wanted or '(any)'} has no network volumes with the S3 API. "
            f"Did you mean `{nearest(wanted, centers or S3_CENTERS)}`?"
        )
    tiers = {account.config.tier(stage).gpus for stage in read_graph(account.project)}

    def merit(name: str) -> tuple[int, int]:
        center = centers[name]
        return sum(stock(center, gpus) > 0 for gpus in tiers), sum(stock(center, gpus[:1]) for gpus in tiers)

    return max(centers, key=merit)


def show(account: Account) -> None:
    volume, used = account.volume, Counter[str]()
    say(f"Volume {volume['id']}: {volume['size']} GB in {volume['dataCenter']}, {monthly(account, volume['size'])}.")
    for key, size in account.store.sizes().items():
        used[CONTENTS.get(key.partition("/")[0], "other")] += size
    rows = [*used.most_common(), ("all of this project", used.total())]
    show_table([(label, size_text(size / 1e9)) for label, size in rows])
    say(f"The storage plan asks for {planned_gb(account)} GB.")


def grow(account: Account, gb: int | None, agreed: Agreed) -> None:
    volume, gb = account.volume, gb or planned_gb(account)
    if gb <= volume["size"]:
        raise StickgenError(f"The volume has {volume['size']} GB, and cannot shrink. Give a size above that.")
    say(f"At {gb} GB the volume costs {monthly(account, gb)}. It cannot shrink again.")
    if not agreed():
        raise StickgenError("The volume is as it was. --yes skips the question.")
    account.api.call("PATCH", f"/network-volumes/{volume['id']}", {"size": gb})
    say(f"Volume {volume['id']} has {gb} GB.")


def clean(account: Account, everything: bool, agreed: Agreed) -> None:
    """Delete old versions and logs, in this project's folder only. The only copy of current data always stays."""
    _refuse_if_in_use(account)
    workspace, graph = open_workspace(account), read_graph(account.project)
    paths = {path for stage in graph.values() for path in (*stage.deps, *stage.outs)}
    with workspace.locked():
        current = workspace.listing(paths)
        outs = [out for out in workspace.repo.index.outs if not (everything and out.exists)]
        folders = {out.hash_info.value for out in outs if out.hash_info.isdir}
        if everything:
            current = {path: entry for path, entry in current.items() if not (workspace.root / path).exists()}
    keep = {object_key(md5) for md5 in (*folders, *(entry[0] for entry in current.values()))}
    caches = () if everything else ("resume/", "packages/", "huggingface/")
    doomed = {
        key: size
        for key, size in account.store.sizes().items()
        if key not in keep and (not key.startswith(caches) or "/.partial-" in key)
    }
    say(f"To delete: {size_text(sum(doomed.values()) / 1e9)} in {len(doomed)} files.")
    if doomed and not agreed():
        raise StickgenError("Nothing was deleted. --yes skips the question.")
    in_parallel(account.store.delete, doomed)


def delete(account: Account, agreed: Agreed) -> None:
    _refuse_if_in_use(account)
    volume = account.volume
    say(f"This deletes volume {volume['id']} ({volume['name']}) and everything on it, from any project, for good.")
    if left := account.settings.leave_on_volume:
        say(f"warning: it may hold the only copy of {', '.join(left)}. `dvc pull` fetches that.")
    if not agreed():
        raise StickgenError("Nothing was deleted. --yes skips the question.")
    account.api.call("DELETE", f"/network-volumes/{volume['id']}")
    account.remembered(volume=None)
    say("Deleted.")


def _refuse_if_in_use(account: Account) -> None:
    if files := unfinished(account.project):
        raise StickgenError(
            f"Run {files[0].name} still needs the volume. `stickgen attach` or `stickgen reap` ends it."
        )
