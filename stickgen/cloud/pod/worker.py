"""Sets a pod up and runs its stages, on the container's own disk."""

import json
import os
import shlex
import shutil
import signal
import subprocess
import sys
import tempfile
import threading
import time
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import IO, Any

from .board import Board
from .disk import Checkpoint, Stop, fetch, store, writing
from .listing import Listing, fingerprint, under
from .packages import install

CUDA_PROBE = "import torch; [torch.ones(1, device=f'cuda:{index}').sum().item() for index in range(%d)]"


class Worker:
    def __init__(self, job: dict[str, Any], home: Path, board: Board) -> None:
        self.job, self.home, self.board = job, home, board
        self.scratch = Path(tempfile.gettempdir()) / "stickgen"
        self.work = self.scratch / "project"
        self.process: subprocess.Popen[str] | None = None
        packages = self.scratch / "packages"
        libraries = [str(self.work / job["package_root"]), str(packages), os.environ.get("PYTHONPATH")]
        self.environment = {
            **{name: value for name, value in os.environ.items() if name != "RUNPOD_API_KEY"},
            "PATH": os.pathsep.join([str(self.scratch / "bin"), str(packages / "bin"), os.environ["PATH"]]),
            "PYTHONPATH": os.pathsep.join(filter(None, libraries)),
            "PYTHONUNBUFFERED": "1",
            "TQDM_MININTERVAL": "10",
            "HF_HOME": str(home / "huggingface"),
            "STICKGEN_DEVICE": "cuda" if job["gpus"] else "cpu",
            "STICKGEN_DEVICES": str(job["gpus"] or 1),
        }
        if cores := os.environ.get("RUNPOD_CPU_COUNT"):
            self.environment.setdefault("OMP_NUM_THREADS", cores)  # A container sees all of its host's cores.

    def run(self) -> None:
        files: Listing = dict(self.job["files"])
        done = {one["stage"] for one in self.board.status["tries"] if one["outcome"] == "done"}
        waiting = []
        for index, stage in enumerate(self.job["stages"]):
            if stage["name"] in done:
                files |= json.loads(self._result(index).read_bytes())
            else:
                waiting.append((index, stage))
        if not waiting:
            return
        self.board.status["stage"] = waiting[0][1]["name"]
        self._set_up(files)
        self.board.status["set_up"] = True
        passed: set[str] = set()
        for index, stage in waiting:
            same = index > 0 and stage["unchanged_if"] == fingerprint(under(files, stage["deps"]))
            if same or passed.intersection(stage["upstream"]):
                passed.add(stage["name"])  # The launcher still has its last outputs.
            else:
                files |= self._run_stage(index, stage)
        self.board.status["stage"] = None

    def signal(self, number: int) -> None:
        if process := self.process:
            with suppress(ProcessLookupError, PermissionError):
                os.killpg(process.pid, number)

    def _set_up(self, files: Listing) -> None:
        shutil.rmtree(self.scratch, ignore_errors=True)
        self.work.mkdir(parents=True)
        if self.job["gpus"] and self._call([sys.executable, "-c", CUDA_PROBE % self.job["gpus"]]):
            raise Stop("failed", "CUDA is not usable on this pod. Check pod.image and pod.min_cuda.")
        install(self.job, self.home, self.scratch, self._call)
        command = self.scratch / "bin" / "stickgen"
        command.parent.mkdir()
        command.write_text(f'#!/bin/sh\nexec {shlex.quote(sys.executable)} -m stickgen "$@"\n')
        command.chmod(0o755)
        fetch(self.home, files, self.work)

    def _run_stage(self, index: int, stage: dict[str, Any]) -> Listing:
        self.board.status["stage"] = stage["name"]
        self.board.say(f"Running {stage['name']}")
        self.board.publish()
        folders = [stage["wdir"], *(dep for dep in stage["deps"] if not (self.work / dep).exists())]
        for folder in (*folders, *(Path(out).parent for out in stage["outs"])):
            (self.work / folder).mkdir(parents=True, exist_ok=True)
        name = stage["name"].replace("@", "-")
        checkpoint = Checkpoint(self.work / ".stickgen" / "resume" / name, self.home / "resume" / f"{name}.tar")
        for line in [stage["cmd"]] if isinstance(stage["cmd"], str) else stage["cmd"]:
            if code := self._call(["/bin/sh", "-c", line], stage["wdir"], checkpoint.save):
                raise Stop("failed", f"It exited with status {code}.")
        files = store(self.home, stage["outs"], self.work)
        with writing(self._result(index)) as scratch:
            scratch.write_text(json.dumps(files))
        self.board.end_try("done")
        self.board.publish()
        checkpoint.archive.unlink(missing_ok=True)
        return files

    def _result(self, index: int) -> Path:
        return self.board.folder / f"result-{index}.json"

    def _call(self, command: list[str], folder: str = ".", meanwhile: Callable[[], None] = lambda: None) -> int:
        """Run a command to its end, with its output in the log. On a halt it gets SIGTERM and time to checkpoint."""
        if self.board.halt:
            raise Stop(self.board.halt)
        self.process = process = subprocess.Popen(
            command, cwd=self.work / folder, env=self.environment, start_new_session=True,
            stdin=subprocess.DEVNULL, stdout=subprocess.PIPE, stderr=subprocess.STDOUT,
            encoding="utf-8", errors="replace",
        )  # fmt: skip
        output = threading.Thread(target=self._copy_output, args=(process.stdout,), daemon=True)
        output.start()
        try:
            while process.poll() is None and not self.board.halt:
                time.sleep(min(0.2, self.job["poll_seconds"]))
                meanwhile()
            if self.board.halt:
                self.signal(signal.SIGTERM)
            # The shell dies at once, but the pipe stays open until its children have checkpointed.
            output.join(None if self.board.halt else 5)
            if process.wait():
                meanwhile()
        finally:
            self.signal(signal.SIGKILL)
            self.process = None
        if process.returncode and self.board.halt:
            raise Stop(self.board.halt)
        return process.returncode

    def _copy_output(self, pipe: IO[str]) -> None:
        for line in pipe:
            if line.strip():
                self.board.say(line.rstrip())
