"""What goes to a pod: the files that the graph names, the package, and nothing that looks like a key."""

import hashlib
import io
import json
import math
import re
import tomllib
import zipfile
from contextlib import suppress
from dataclasses import asdict
from fnmatch import translate
from importlib import metadata
from pathlib import Path
from typing import Any

import stickgen
from stickgen.cloud import pod
from stickgen.cloud.access import USER_AGENT
from stickgen.cloud.account import Account
from stickgen.cloud.pod.listing import Listing, describe, md5, object_key
from stickgen.cloud.pod.packages import FROM_THE_IMAGE
from stickgen.cloud.runs import Run
from stickgen.cloud.store import Store, in_parallel
from stickgen.cloud.workspace import Workspace
from stickgen.errors import StickgenError
from stickgen.project import Project

MOUNT = "/workspace"
INSTALLED = ".stickgen/package"  # Where a pod puts the package when the project has no source of its own.
PACKAGE = Path(stickgen.__file__).parent
SEARCHED_BYTES = 1 << 20
SECRETS = (
    ".env", ".env.*", "*.env", ".envrc", ".git", ".git-credentials", ".netrc", "_netrc", ".pypirc", "config.local",
    ".ssh", ".aws", ".runpod", "id_rsa*", "id_ecdsa*", "id_ed25519*", "*.pem", "*.key", "*.p12",
)  # fmt: skip
_SECRET = re.compile("|".join(map(translate, SECRETS)), re.IGNORECASE)


def without_secrets(files: Listing) -> Listing:
    return {path: entry for path, entry in files.items() if not any(map(_SECRET.match, path.split("/")))}


def is_checkout(project: Project) -> bool:
    return (project.root / "stickgen" / "__init__.py").is_file() and (project.root / "pyproject.toml").is_file()


def installed_package() -> Listing:
    files = (file for file in sorted(PACKAGE.rglob("*")) if file.is_file() and "__pycache__" not in file.parts)
    return {f"{INSTALLED}/{file.relative_to(PACKAGE.parent).as_posix()}": describe(file) for file in files}


def requirements(project: Project) -> tuple[list[str], list[str]]:
    """What a stage needs, and pins to the versions here, so that a pod computes as this machine would."""
    if is_checkout(project):
        lines = tomllib.loads((project.root / "pyproject.toml").read_text("utf-8-sig"))["project"]["dependencies"]
    else:
        lines = [line for line in metadata.requires("stickgen") or [] if "extra ==" not in line]
    names = {line: re.split(r"[^\w.-]", line)[0] for line in lines}
    # The SDK brings a hundred packages, and only the serverless worker imports it.
    needed = [line for line in lines if names[line] != "runpod"]
    pins = []
    for name in sorted({names[line] for line in needed} - set(FROM_THE_IMAGE)):
        with suppress(metadata.PackageNotFoundError):
            pins.append(f"{name}=={metadata.version(name)}")
    return needed, pins


def unsent(store: Store | None, files: Listing) -> Listing:
    """One path for each content that the volume lacks."""
    paths = list({entry[0]: path for path, entry in without_secrets(files).items()}.values())
    sizes = in_parallel(lambda path: store.object_size(files[path][0]) if store else None, paths)
    return {path: files[path] for path, size in zip(paths, sizes, strict=True) if size != files[path][1]}


def send(account: Account, workspace: Workspace, files: Listing) -> None:
    keys = [account.api.key.encode(), account.store.secret.encode()]

    def upload(path: str) -> None:
        expected, size, _ = files[path]
        own = (
            PACKAGE.parent / Path(path).relative_to(INSTALLED) if path.startswith(INSTALLED) else workspace.root / path
        )
        source = next(
            (one for one in (own, workspace.cached(expected)) if one.is_file() and md5(one) == expected), None
        )
        if source is None:
            raise StickgenError(f"{path} changed or vanished before it could be sent. Run again.")
        if size < SEARCHED_BYTES and any(key in source.read_bytes() for key in keys):
            raise StickgenError(f"{path} holds a RunPod key, and would go to the pod. Take the key out of it.")
        account.store.upload(source, object_key(expected))

    in_parallel(upload, unsent(account.store, files))


def pack_job(account: Account, workspace: Workspace, run: Run, stages: list[str], linger: bool) -> dict[str, Any]:
    """Put a job and its inputs on the volume. Returns the part of the create call that starts it."""
    steps, tier, store = [run.steps[name] for name in stages], account.config.tier(stages[0]), account.store
    files = without_secrets(run.inputs([*run.common, *(dep for step in steps for dep in step.deps)]))
    send(account, workspace, files)
    job = {
        "version": 1,
        "api": account.api.url,
        "user_agent": USER_AGENT,
        "poll_seconds": account.seconds.poll,
        "grace_seconds": account.seconds.grace,
        "linger": linger,
        "image": account.settings.image,
        "gpus": tier.count if tier.gpus else 0,
        "requirements": run.requirements,
        "constraints": run.constraints,
        "package_root": run.package_root,
        "files": files,
        "stages": [asdict(step) for step in steps],
    }
    archive = _archive(job)
    key = f"jobs/{hashlib.sha256(archive).hexdigest()[:16]}.pyz"
    if store.size(key) != len(archive):
        store.write(key, archive)
        if store.read(key) != archive:  # A pod without its supervisor could not end itself.
            raise StickgenError(f"Volume {store.bucket} did not keep the job that was sent to it. Is it full?")
    gb = sum(entry[1] for entry in files.values()) / 1e9 + sum(account.config.budget_gb(name) for name in stages)
    return {
        "image": account.settings.image,
        "args": f"python3 {MOUNT}/{store.prefix}/{key}",
        "cloud": "SECURE",
        "dataCenterIds": [store.region.upper()],
        "mounts": {"network": [{"volumeId": store.bucket, "path": MOUNT}]},
        "disk": account.settings.disk_gb + math.ceil(gb),
    }


def _archive(job: dict[str, Any]) -> bytes:
    """The supervisor and its job, as one file that Python runs."""
    members = {f"pod/{file.name}": file.read_bytes() for file in sorted(Path(pod.__file__).parent.glob("*.py"))}
    members |= {"__main__.py": b"from pod.supervisor import main\nmain()\n", "job.json": json.dumps(job).encode()}
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w") as archive:
        for name, content in members.items():
            archive.writestr(zipfile.ZipInfo(name), content, zipfile.ZIP_DEFLATED)  # Undated, so equal jobs match.
    return buffer.getvalue()
