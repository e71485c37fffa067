"""Download a file over HTTP with a progress bar, and resume where an earlier attempt stopped."""

import re
import time
from pathlib import Path

import httpx
from tqdm import tqdm

from stickgen.errors import StickgenError

_ATTEMPTS = 4
_RETRY_SECONDS = 2.0


def download(url: str, target: Path) -> None:
    """Fetch `url` as `target`, unless that exists. Until it is whole, it is `target` with `.part` added."""
    if target.is_file():
        return
    target.parent.mkdir(parents=True, exist_ok=True)
    part, version = (target.with_name(target.name + ending) for ending in (".part", ".version"))
    for attempt in range(_ATTEMPTS):
        time.sleep(attempt * _RETRY_SECONDS)
        try:
            _fetch(url, part, version)
        except httpx.HTTPError as error:
            cause = str(error) or type(error).__name__
            continue
        part.replace(target)
        version.unlink()
        return
    raise StickgenError(
        f"{url} could not be downloaded ({cause}). Run the command again to resume, or save it yourself as {target}."
    )


def _fetch(url: str, part: Path, version: Path) -> None:
    have = part.stat().st_size if part.is_file() and version.is_file() else 0
    headers = {"Accept-Encoding": "identity"}
    if have and (validator := version.read_bytes()):
        # With If-Range, a server whose file has changed sends all of it (RFC 9110, section 13.1.5).
        headers |= {"Range": f"bytes={have}-", "If-Range": validator.decode("latin-1")}
    with httpx.stream("GET", url, headers=headers, follow_redirects=True, timeout=60) as response:
        resumed = response.status_code == httpx.codes.PARTIAL_CONTENT
        misplaced = resumed and not re.match(rf"bytes {have}-", response.headers.get("Content-Range", ""))
        if misplaced or response.status_code == httpx.codes.REQUESTED_RANGE_NOT_SATISFIABLE:
            part.unlink(missing_ok=True)
            raise httpx.HTTPError("the server would not resume it")
        if not response.is_success:
            raise httpx.HTTPError(f"the server answered {response.status_code} {response.reason_phrase}")
        have = have if resumed else 0
        total = have + int(length) if (length := response.headers.get("Content-Length")) else None
        with (
            part.open("ab" if resumed else "wb") as file,
            tqdm(desc=part.stem, initial=have, total=total, unit="B", unit_scale=True, mininterval=1) as progress,
        ):
            if not resumed:
                version.write_bytes(_validator(response).encode("latin-1", "replace"))
            for chunk in response.iter_bytes():
                progress.update(file.write(chunk))


def _validator(response: httpx.Response) -> str:
    """What identifies this version of the file, or "" if nothing does. A weak ETag is not allowed in If-Range."""
    etag = response.headers.get("ETag", "")
    return etag if etag and not etag.startswith("W/") else response.headers.get("Last-Modified", "")
