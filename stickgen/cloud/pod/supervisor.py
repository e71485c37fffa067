"""The pod's start command. Whatever becomes of the work, it ends the pod, because nothing on RunPod's side does.

The main thread only watches the clock. Everything that touches the volume, and so could hang, is in other threads.
"""

import json
import os
import signal
import sys
import threading
import time
import traceback
import urllib.request
import zipfile
from pathlib import Path
from typing import Any, NoReturn

from .board import Board
from .disk import Stop, is_full
from .worker import Worker

MAX_BOOTS = 3
RESTARTING = "restarting"
TICK = 0.05


def main() -> NoReturn:
    archive = Path(sys.argv[0]).resolve()
    job = json.loads(zipfile.ZipFile(archive).read("job.json"))
    try:
        _supervise(job, archive.parent.parent)
    except Exception:
        traceback.print_exc()
    _end_pod(job)


def _supervise(job: dict[str, Any], home: Path) -> None:
    board = Board(home / "pods" / os.environ["STICKGEN_POD"], float(os.environ["STICKGEN_DEADLINE"]))
    worker, grace = Worker(job, home, board), job["grace_seconds"]
    signal.signal(signal.SIGTERM, lambda *_: setattr(board, "halt", RESTARTING))

    def may_stay() -> bool:
        if time.time() >= board.deadline - grace:
            board.halt = board.halt or "capped"
        return not board.halt

    work = _in_background(_work, job, board, worker)
    while work.is_alive() and may_stay():
        work.join(TICK)
    work.join(0.8 * grace)  # Time to checkpoint.
    worker.signal(signal.SIGKILL)
    if board.halt != RESTARTING:
        board.finish(board.halt or "failed")
    _in_background(board.publish).join(0.1 * grace)
    while job["linger"] and board.status["outcome"] in ("done", "failed") and may_stay():
        time.sleep(TICK)
    if board.halt == RESTARTING:
        sys.exit(1)  # RunPod is taking the container down. If it comes back, it resumes.


def _work(job: dict[str, Any], board: Board, worker: Worker) -> None:
    try:
        board.boot(job["linger"])
        board.listen()
        _in_background(_beat, board, job["poll_seconds"])
        if board.status["outcome"]:
            return
        if board.status["boots"] > MAX_BOOTS:
            raise Stop("lost", f"Its container was restarted {MAX_BOOTS} times.")
        worker.run()
        board.finish("done")
    except Stop as stop:
        if stop.outcome != RESTARTING:
            board.finish(stop.outcome, str(stop))
    except Exception as error:
        board.say(traceback.format_exc())
        board.finish("failed", "The container's disk is full. Raise pod.disk_gb." if is_full(error) else repr(error))


def _beat(board: Board, seconds: float) -> None:
    while True:
        time.sleep(seconds)
        board.listen()
        board.publish()


def _in_background(function: Any, *arguments: Any) -> threading.Thread:
    thread = threading.Thread(target=function, args=arguments, daemon=True)
    thread.start()
    return thread


def _end_pod(job: dict[str, Any]) -> NoReturn:
    """Never returns: a container that exits is started again, and billed. The pod's key may lack either right."""
    signal.signal(signal.SIGTERM, lambda *_: sys.exit(0))
    url = f"{job['api']}/v2/pods/{os.environ.get('RUNPOD_POD_ID')}"
    while True:
        if not _ask(job, "DELETE", url):
            _ask(job, "POST", f"{url}/action", b'{"action": "stop"}')
        time.sleep(2 * job["poll_seconds"])


def _ask(job: dict[str, Any], method: str, url: str, body: bytes | None = None) -> bool:
    headers = {
        "Authorization": f"Bearer {os.environ.get('RUNPOD_API_KEY', '')}",
        "Content-Type": "application/json",
        "User-Agent": job["user_agent"],
    }
    try:
        urllib.request.urlopen(urllib.request.Request(url, body, headers, method=method), timeout=30).close()
    except Exception as error:
        print(f"{method} {url} failed: {getattr(error, 'code', type(error).__name__)}", flush=True)
        return False
    return True
