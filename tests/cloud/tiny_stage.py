"""Every stage of the tiny graph: `tiny_stage.py NAME OUT DEP...`. It checkpoints as the training stages do.

Tests steer it through files in the folder $CONTROL, and read there what it did.
"""

import json
import os
import shutil
import signal
import sys
import time
from pathlib import Path

name, out, *deps = sys.argv[1:]
control, resume = Path(os.environ["CONTROL"]), Path(".stickgen/resume") / name
checkpoint, stopping = resume / "step", []
signal.signal(signal.SIGTERM, lambda *_: stopping.append(True))


def note(line):
    with (control / "journal").open("a") as journal:
        journal.write(f"{name} {line}\n")


def save(step):
    resume.mkdir(parents=True, exist_ok=True)
    (resume / ".partial-step").write_text(str(step))
    (resume / ".partial-step").replace(checkpoint)


step = int(checkpoint.read_text()) if checkpoint.exists() else 0
note(f"from {step}")
(control / f"{name}.environment").write_text(json.dumps(dict(os.environ)))
if (control / f"{name}.fail").exists():
    sys.exit("the loss is not finite")
if not step:
    save(step := 1)
note("checkpointed")
while (control / f"{name}.hold").exists() and not stopping:
    time.sleep(0.02)
if stopping:
    time.sleep(0.2)  # Longer than the shell around it takes to die.
    save(step + 1)
    sys.exit(143)

files = sorted(file for dep in map(Path, deps) for file in (dep, *dep.rglob("*")) if file.is_file())
text = "".join(line for file in files if file.suffix == ".txt" for line in file.open() if not line.startswith("#"))
(Path(out) / "more" / "__pycache__").mkdir(parents=True)
if name == "train":
    (Path(out) / "more" / "__pycache__" / "ignored").write_text("by DVC")
(Path(out) / "more" / "näme.bin").write_bytes(name.encode() * int(os.environ.get("BULK", 1)))
(Path(out) / "result.txt").write_text(f"{text}{name}\n")
Path("metrics").mkdir(exist_ok=True)
Path(f"metrics/{name}.json").write_text(json.dumps({"version": 1, "lines": text.count("\n")}))
shutil.rmtree(resume)
(logs := Path(".stickgen/logs") / name).mkdir(parents=True, exist_ok=True)
(logs / "metrics.csv").write_text("step\n")
if key := os.environ.get("WANDB_API_KEY"):
    print(f"logging with {key}")
print(f"{name} wrote {out}")
