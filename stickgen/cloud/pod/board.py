"""What the pod and its launcher tell each other, through files in the pod's own folder on the volume."""

import json
import os
import threading
import time
from collections import deque
from contextlib import suppress
from pathlib import Path
from typing import Any

from .disk import Stop, writing

RESERVE_BYTES = 1 << 18


class Board:
    def __init__(self, folder: Path, deadline: float) -> None:
        self.folder = folder
        self.deadline = deadline
        self.status: dict[str, Any] = {"version": 1, "boots": 0, "tries": [], "stage": None, "outcome": None}
        self.halt: str | None = None  # Why the work must stop now.
        self._lines: deque[str] = deque(maxlen=10_000)
        self._publishing = threading.Lock()

    def boot(self, linger: bool) -> None:
        """Carry on from the last start of this container, if there was one."""
        with suppress(FileNotFoundError):
            self.status = json.loads((self.folder / "status.json").read_bytes())
        self.end_try("lost")
        self.status["set_up"] = False
        self.status |= {"boots": self.status["boots"] + 1, "id": os.environ.get("RUNPOD_POD_ID", ""), "linger": linger}
        # Given up when the volume fills, which leaves room to say so.
        with suppress(Stop), writing(self.folder / "reserve") as scratch:
            scratch.write_bytes(bytes(RESERVE_BYTES))
        self.publish()

    def say(self, line: str) -> None:
        print(line, flush=True)
        self._lines.append(line)

    def end_try(self, outcome: str) -> None:
        if stage := self.status["stage"]:
            tries = [*self.status["tries"], {"stage": stage, "ended": time.time(), "outcome": outcome}]
            self.status |= {"tries": tries, "stage": None}

    def finish(self, outcome: str, reason: str = "") -> None:
        if not self.status["outcome"]:
            self.end_try(outcome)
            self.status |= {"outcome": outcome, "reason": reason}

    def listen(self) -> None:
        with suppress(OSError, ValueError):
            self.deadline = float((self.folder / "deadline").read_text())
        with suppress(OSError):
            if (self.folder / "stop").exists():
                self.halt = self.halt or "interrupted"

    def publish(self) -> None:
        with self._publishing:
            try:
                self._write()
            except (OSError, Stop):
                with suppress(OSError, Stop):
                    (self.folder / "reserve").unlink()
                    self._write()

    def _write(self) -> None:
        status = {**self.status, "beat": time.time()}  # Taken first, so that the log is never behind it.
        with suppress(OSError), (self.folder / "log.txt").open("a", encoding="utf-8") as log:
            while self._lines:
                log.write(self._lines.popleft() + "\n")
        with writing(self.folder / "status.json") as scratch:
            scratch.write_text(json.dumps(status))
