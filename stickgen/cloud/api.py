"""RunPod's REST API, version 2: pods, volumes, the catalogue and billing."""

import json
import time
from collections import defaultdict
from contextlib import suppress
from datetime import UTC, datetime
from decimal import Decimal
from email.utils import parsedate_to_datetime
from typing import Any

import httpx

from stickgen.cloud.access import USER_AGENT, Unreachable, api_key, api_url
from stickgen.cloud.settings import Seconds
from stickgen.errors import StickgenError

TRIES = 6
CURES = {401: " Check RUNPOD_API_KEY.", 402: " Add credit to the account."}
Json = dict[str, Any]


class Refused(StickgenError):
    """RunPod said no, so nothing happened."""

    def __init__(self, status: int, detail: str) -> None:
        super().__init__(f"RunPod answered {status}: {detail.rstrip('.')}.{CURES.get(status, '')}")
        self.status = status


class Api:
    def __init__(self, seconds: Seconds) -> None:
        self.key = api_key() or ""
        if not self.key:
            raise StickgenError("There is no RunPod API key. Set RUNPOD_API_KEY, or run `runpod config`.")
        self.url, self.pause = api_url(), seconds.poll / 5
        self.clock_skew = 0.0  # This machine's clock less RunPod's, in seconds.
        headers = {"Authorization": f"Bearer {self.key}", "User-Agent": USER_AGENT}
        self.http = httpx.Client(base_url=f"{self.url}/v2", headers=headers, timeout=seconds.request)

    def call(self, method: str, path: str, body: Json | None = None, **query: Any) -> Json:
        """A POST is repeated only after a 429: after any other failure it may have worked."""
        for attempt in range(1, TRIES + 1):
            pause, failure = self.pause * 2**attempt, StickgenError()
            try:
                reply = self.http.request(method, path, json=body, params=query)
                with suppress(KeyError, ValueError):
                    self.clock_skew = time.time() - parsedate_to_datetime(reply.headers["Date"]).timestamp()
                if reply.is_success:
                    return reply.json(parse_float=Decimal) if reply.content else {}
            except (httpx.HTTPError, json.JSONDecodeError) as error:
                failure = Unreachable(f"RunPod did not answer {method} {path} ({type(error).__name__}).")
            else:
                failure = self._failure(reply)
                if reply.status_code == 429:
                    asked = reply.headers.get("Retry-After", "")
                    pause = min(int(asked), 120) if asked.isdigit() else pause
                elif reply.status_code < 500:
                    raise failure
            if attempt == TRIES or (method == "POST" and isinstance(failure, Unreachable)):
                break
            time.sleep(pause)
        raise failure if method == "POST" else Unreachable(str(failure))

    def _failure(self, reply: httpx.Response) -> StickgenError:
        detail = reply.text[:200] or reply.reason_phrase
        with suppress(ValueError, KeyError, TypeError):
            problem = reply.json()
            detail = "; ".join([problem["detail"], *(problem.get("errors") or [])])
        refusal = Refused(reply.status_code, detail.replace(self.key, "[key]"))
        return refusal if reply.status_code < 500 else Unreachable(str(refusal))

    def _all(self, path: str, key: str) -> list[Json]:
        page = self.call("GET", path)
        items = list(page[key])
        while (page.get("pagination") or {}).get("hasNextPage"):
            page = self.call("GET", path, cursor=page["pagination"]["nextCursor"])
            items += page[key]
        return items

    def pods(self) -> list[Json]:
        return [pod for pod in self._all("/pods", "pods") if pod["status"] != "TERMINATED"]

    def volumes(self) -> list[Json]:
        return self._all("/network-volumes", "networkVolumes")

    def delete_pod(self, pod_id: str) -> None:
        try:
            self.call("DELETE", f"/pods/{pod_id}")
        except Refused as refusal:
            if refusal.status != 404:
                raise

    def last_log(self, pod_id: str) -> list[str]:
        """RunPod's own log of a pod, which is all there is when the supervisor never ran. The stream has no end."""
        lines, until = [], time.monotonic() + 3
        with (
            suppress(httpx.HTTPError, ValueError, KeyError),
            self.http.stream("GET", f"/pods/{pod_id}/logs", params={"tail": 20}, timeout=3) as reply,
        ):
            for line in reply.iter_lines():
                if line.startswith("data:"):
                    lines.append(json.loads(line.removeprefix("data:"))["line"])
                if time.monotonic() > until:
                    break
        return lines[-20:]

    def bills(self, since: float) -> dict[str, Decimal]:
        """USD by pod id."""
        start, end = (f"{datetime.fromtimestamp(at, UTC):%Y-%m-%dT%H:%M:%SZ}" for at in (since, time.time() + 1))
        totals: dict[str, Decimal] = defaultdict(Decimal)
        for record in self.call("GET", "/billing/pods", startTime=start, endTime=end)["records"]:
            totals[record["podId"]] += record["totalAmount"]
        return dict(totals)


def is_running(pod: Json | None) -> bool:
    """Whether it costs money, which it does from the moment it is created."""
    return pod is not None and pod["status"] in ("PROVISIONING", "STARTING", "RUNNING")


def created_at(pod: Json) -> float:
    return datetime.fromisoformat(pod["createdAt"]).timestamp()
