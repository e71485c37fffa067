"""Bringing a finished stage home: into DVC's cache, the workspace and dvc.lock."""

import shutil
from copy import deepcopy
from dataclasses import replace
from pathlib import Path

from dvc.dependency import ParamsDependency
from dvc.stage.cache import _get_cache_hash
from dvc.stage.loader import StageLoader
from dvc.utils.serialize import dump_yaml

from stickgen.cloud.account import Account, say
from stickgen.cloud.pod.listing import Listing, fingerprint, is_under, object_key, under
from stickgen.cloud.runs import Run, Step
from stickgen.cloud.store import in_parallel
from stickgen.cloud.workspace import Entry, Workspace, folder_object, lock_entry
from stickgen.files import replacing

REMOTE = "runpod"


def collect(account: Account, workspace: Workspace, run: Run, name: str) -> None:
    step, outputs = run.steps[name], run.results[name]
    inputs = run.inputs(step.deps)
    entry = lock_entry(step, inputs, outputs)
    _fill_cache(account, workspace, step, outputs)
    with replacing(workspace.run_cache(entry) / _get_cache_hash(entry)) as scratch:
        dump_yaml(str(scratch), entry)
    with workspace.locked():
        if _is_current(workspace, step, inputs):
            _record(workspace, step, entry, outputs)
            say(f"{name} is up to date.")
        else:
            folder = account.project.state / "kept" / run.name
            _copy_out(workspace, outputs, folder)
            say(
                f"warning: the inputs of {name} changed here while it ran, so dvc.lock does not record it. Its outputs "
                f"are in {folder}, and `dvc repro` restores them if the change is undone."
            )
    run.collected.append(name)


def _fill_cache(account: Account, workspace: Workspace, step: Step, outputs: Listing) -> None:
    left = [out for out in step.outs if is_under(out, workspace.left)]
    wanted = {entry[0]: path for path, entry in outputs.items() if not is_under(path, left)}
    missing = [md5 for md5 in wanted if not workspace.cached(md5).is_file()]
    in_parallel(lambda md5: account.store.download(md5, workspace.cached(md5), wanted[md5]), missing)
    for folder in (out for out in step.outs if out not in outputs):
        md5, content = folder_object(under(outputs, [folder]), folder)
        with replacing(workspace.cached(md5)) as scratch:
            scratch.write_bytes(content)
        if folder in left and any(not workspace.cached(one[0]).exists() for one in under(outputs, [folder]).values()):
            account.store.write(object_key(md5), content)  # Tells DVC that the remote has the whole folder.
    if left:
        store = account.store
        with workspace.repo.config.edit("local") as config:
            remote = {
                "url": f"s3://{store.bucket}/{store.prefix}/dvc",
                "endpointurl": store.url,
                "region": store.region,
            }
            config["remote"][REMOTE] = {**config["remote"].get(REMOTE, {}), **remote}
            if not workspace.repo.config["core"].get("remote"):
                config["core"]["remote"] = REMOTE


def _is_current(workspace: Workspace, step: Step, inputs: Listing) -> bool:
    if workspace.stage(step.name) is None or workspace.step(step.name) != replace(step, upstream=[], unchanged_if=None):
        return False
    return fingerprint(workspace.listing(step.deps)) == fingerprint(inputs)


def _record(workspace: Workspace, step: Step, entry: Entry, outputs: Listing) -> None:
    stage = workspace.stage(step.name)
    StageLoader.fill_from_lock(stage, deepcopy(entry))
    for dep in stage.deps:
        if isinstance(dep, ParamsDependency):
            dep.save()  # The same values, in the types that YAML gave them.
    for out in stage.outs:
        files = under(outputs, [workspace.path(out)])
        out.obj = None  # DVC remembers the old folder's listing.
        out.ignore()
        if not all(workspace.cached(md5).is_file() for md5, *_ in files.values()):
            out.remove()  # The new version stays on the volume.
        elif out.use_cache and files:
            out.checkout(force=True)
        else:
            out.remove()
            _copy_out(workspace, files, workspace.root)
            if not files:
                Path(out.fs_path).mkdir(parents=True)
    stage.dump(update_pipeline=False)


def _copy_out(workspace: Workspace, files: Listing, root: Path) -> None:
    for path, (md5, _, executable) in files.items():
        if workspace.cached(md5).is_file():
            with replacing(root / path) as scratch:
                shutil.copyfile(workspace.cached(md5), scratch)
                scratch.chmod(0o755 if executable else 0o644)
