"""A stand-in for RunPod on loopback: REST v2 under /v2, and S3 everywhere else."""

import json
import threading
import time
import traceback
from collections import Counter
from contextlib import suppress
from http import HTTPStatus
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qsl, unquote, urlsplit

from tests.cloud.standin import s3, spec
from tests.cloud.standin.machines import Pod, stamp

API_KEY = "rpa_standin_key_83d2a7"
A4000, A5000, RTX3090 = "NVIDIA RTX A4000", "NVIDIA RTX A5000", "NVIDIA GeForce RTX 3090"
CENTER = "EU-RO-1"
NO_CAPACITY = "There are no longer any instances available with the requested specifications."


class Problem(Exception):
    pass


class StandIn:
    def __init__(self, folder):
        self.folder, self.pods, self.volumes = folder, [], {}
        self.prices = {A4000: 0.25, A5000: 0.27, RTX3090: 0.50}
        self.charges = {}  # By GPU, where a pod costs more than the catalogue says.
        self.sold_out = set()
        self.fates = []  # Of the next pods.
        self.faults = Counter()  # By name: how many more times.
        self.pod_key_may = {"DELETE", "POST"}
        self.page_size, self.utilisation, self.lands_in, self.clock_skew = 1000, 95, CENTER, 0
        self.image_layers, self.image_environment = ["quota", "cuda"], {}
        self.on_create = lambda request: None
        self.calls, self.uploads, self.violations = [], [], []
        self.peak_usd_per_hour = 0
        self._lock, self.closed = threading.RLock(), threading.Event()
        self.server = ThreadingHTTPServer(("127.0.0.1", 0), _Handler)
        self.server.service = self
        self.server.handle_error = lambda *_: None  # A client that was killed.
        self.url = f"http://127.0.0.1:{self.server.server_port}"
        threading.Thread(target=self.server.serve_forever, args=(0.02,), daemon=True).start()

    def close(self):
        self.closed.set()
        self.server.shutdown()
        self.server.server_close()
        for pod in self.pods:
            pod.end()

    def takes(self, fault):
        with self._lock:
            due = self.faults[fault] > 0
            self.faults[fault] -= due
            return due

    def add_volume(self, name="volume", size=10, center=CENTER):
        volume = s3.Volume(self.folder / "volumes", name, size, center)
        self.volumes[volume.id] = volume
        return volume

    def add_other_pod(self, name, cost=0.01):
        """One that the project did not start."""
        self.pods.append(pod := Pod(self, {"name": name, "image": "other", "gpu": {"id": A4000}}, cost))
        return pod

    def listed(self):
        return [pod for pod in self.pods if pod.status != "TERMINATED"]

    def rest(self, method, path, query, headers, body):
        key = headers.get("Authorization", "").removeprefix("Bearer ")
        own = next((pod for pod in self.pods if pod.key == key), None)
        self.calls.append(("pod" if own else "account", method, path))
        if key != API_KEY and not own:
            raise Problem(401, "Invalid API key")
        if not headers.get("User-Agent", "").startswith("stickgen/"):
            raise Problem(403, "error code: 1010")
        if own and (method not in self.pod_key_may or own.id not in path):
            raise Problem(403, "This key may not do that")
        if errors := spec.request_errors(method, path, query, body):
            self.violations += errors
            raise Problem(422, "; ".join(errors))
        if self.takes(f"429 {method} {path}"):
            raise Problem(429, "Rate limit exceeded")
        if not own and self.takes("outage"):
            raise Problem(503, "Service unavailable")
        return self._route(method, path.split("/")[2:], query, body)

    def _route(self, method, parts, query, body):
        match method, *parts:
            case "POST", "pods":
                return self._create(body)
            case "GET", "pods":
                shown = [pod.view() for pod in self.listed() if pod.hidden_for <= 0]
                for pod in self.pods:
                    pod.hidden_for -= 1
                return 200, self._page("pods", shown, query)
            case _, "pods", pod_id, *rest:
                return self._pod(method, pod_id, rest)
            case "GET", "catalog", kind:
                return 200, self._catalogue(kind)
            case "GET", "billing", "pods":
                return 200, self._billing(query)
            case "POST", "network-volumes":
                return 201, self.add_volume(body["name"], body["size"], body["dataCenter"]).view()
            case "GET", "network-volumes":
                return 200, self._page("networkVolumes", [volume.view() for volume in self.volumes.values()], query)
            case _, "network-volumes", volume_id if volume_id in self.volumes:
                return self._volume(method, self.volumes[volume_id], body)
        raise Problem(404, "Not found")

    def _page(self, name, items, query):
        start = int(query.get("cursor", 0))
        end = start + self.page_size
        more = end < len(items)
        return {name: items[start:end], "pagination": {"hasNextPage": more, "nextCursor": str(end) if more else None}}

    def _create(self, request):
        self.on_create(request)
        volume = self.volumes.get(request["mounts"]["network"][0]["volumeId"])
        if ("gpu" in request) == ("cpu" in request) or request.get("cloud") == "COMMUNITY":
            raise Problem(400, "Give one of gpu and cpu, on Secure Cloud")
        if not volume or request["dataCenterIds"] != [volume.center]:
            raise Problem(400, "The volume is in another data center")
        if self.takes("no credit"):
            raise Problem(402, "Insufficient balance")
        gpu = request.get("gpu", {}).get("id", "cpu")
        if gpu in self.sold_out or self.takes("no capacity"):
            raise Problem(400, NO_CAPACITY)
        if self.takes("500, no pod"):
            raise Problem(500, "Internal error")
        if "gpu" in request:
            cost = {**self.prices, **self.charges}[gpu] * request["gpu"]["count"]
        else:
            cost = 0.03 * request["cpu"]["vcpuCount"]
        with self._lock:
            pod = Pod(self, request, cost, self.fates.pop(0) if self.fates else "normal")
            pod.hidden_for = self.faults.pop("hidden for lists", 0)
            self.pods.append(pod)
            self.peak_usd_per_hour = max(self.peak_usd_per_hour, sum(one.cost for one in self.pods if not one.ended))
        view = pod.view()
        pod.start()
        if self.takes("500 after create"):
            raise Problem(500, "Internal error")
        if self.takes("no answer to create"):
            self.closed.wait()
        return 201, view

    def _pod(self, method, pod_id, rest):
        if not (pod := next((pod for pod in self.listed() if pod.id == pod_id), None)):
            raise Problem(404, "No such pod")
        if rest == ["logs"]:
            lines = pod.console.read_text().splitlines()
            events = ({"ts": stamp(time.time()), "source": "system", "line": line} for line in lines)
            return 200, "".join(f"id: {event['ts']}\ndata: {json.dumps(event)}\n\n" for event in events)
        if method != "GET":
            pod.end("TERMINATED" if method == "DELETE" else "EXITED")
        return (204, None) if method == "DELETE" else (200, pod.view())

    def _volume(self, method, volume, body):
        if method == "DELETE":
            del self.volumes[volume.id]
            return 204, None
        if method == "PATCH":
            if body["size"] < volume.size:
                raise Problem(400, "A volume cannot shrink")
            volume.size = body["size"]
            volume.hold(volume.size * 10**9)
        return 200, volume.view()

    def _catalogue(self, kind):
        if kind == "gpus":
            same = {"pool": None, "manufacturer": "NVIDIA", "memory": 24, "secure": True, "community": True}
            same["maxCount"] = {"secure": 8, "community": 8}
            prices = {gpu: {"secure": price, "community": price / 2} for gpu, price in self.prices.items()}
            return {"gpus": [{"id": gpu, "name": gpu, "price": price, **same} for gpu, price in prices.items()]}
        if kind == "cpus":
            cpu = {"id": "cpu3c", "name": "Compute", "group": "CPU3", "vcpu": {"min": 2, "max": 32}, "ramGbPerVcpu": 2}
            return {"cpus": [{**cpu, "price": {"securePerVcpu": 0.03, "serverlessPerVcpu": 0.03}}]}

        def center(name, gpus):
            stock = [
                {"id": one, "name": one, "availability": "NONE" if one in self.sold_out else "HIGH"} for one in gpus
            ]
            return {
                "id": name, "name": name, "region": "EUROPE", "globalNetwork": False, "compliance": [],
                "networkVolumeTypes": ["STANDARD"], "gpuAvailability": stock,
                "cpuAvailability": [{"id": "cpu3c", "name": "Compute", "availability": "HIGH"}],
            }  # fmt: skip

        return {"dataCenters": [center("EU-SE-1", self.prices), center("EU-CZ-1", []), center(CENTER, self.prices)]}

    def _billing(self, query):
        span = {"startTime": query["startTime"], "endTime": query["endTime"]}

        def amounts(usd):
            return {"totalAmount": float(usd), "gpuAmount": float(usd), "cpuAmount": 0, "diskAmount": 0}

        billed = [] if self.takes("late bill") else self.pods
        records = [{**span, "podId": pod.id, **amounts(pod.bill)} for pod in billed]
        counts = {"recordCount": len(records), "uniquePodCount": len(records)}
        totals = amounts(sum(pod.bill for pod in billed))
        return {"records": records, "metadata": {"query": {**span, "bucketSize": "day"}, **counts, "totals": totals}}


class _Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def _serve(self):
        service, url = self.server.service, urlsplit(self.path)
        path, query = unquote(url.path), dict(parse_qsl(url.query, keep_blank_values=True))
        body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        try:
            if path.startswith("/v2/"):
                status, headers, content = self._rest(service, path, query, json.loads(body or "null"))
            else:
                status, headers, content = s3.answer(service, self.command, path, query, self.headers, body)
        except Exception:
            service.violations.append(traceback.format_exc())
            status, headers, content = 500, {}, b""
        with suppress(OSError):
            self.send_response(status)
            for name, value in {**headers, "Content-Length": len(content)}.items():
                self.send_header(name, value)
            self.end_headers()
            if self.command == "GET" and "/dvc/" in path and service.takes("reply cut short"):
                content, self.close_connection = content[:-1], True
            self.wfile.write(b"" if self.command == "HEAD" else content)

    def _rest(self, service, path, query, body):
        try:
            status, reply = service.rest(self.command, path, query, self.headers, body)
            kind = "text/event-stream" if isinstance(reply, str) else "application/json"
        except Problem as problem:
            status, kind = problem.args[0], "application/problem+json"
            reply = {"title": HTTPStatus(status).phrase, "status": status, "detail": problem.args[1]}
        service.violations += spec.reply_errors(self.command, path, status, kind, reply)
        content = "" if reply is None else reply if isinstance(reply, str) else json.dumps(reply)
        return status, {"Content-Type": kind, **({"Retry-After": 1} if status == 429 else {})}, content.encode()

    do_GET = do_HEAD = do_POST = do_PUT = do_PATCH = do_DELETE = _serve

    def date_time_string(self, timestamp=None):
        return super().date_time_string(time.time() + self.server.service.clock_skew)

    def log_message(self, *_):
        pass
