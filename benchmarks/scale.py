"""How ingest, embed and curate grow with the corpus. Run it in a scratch project with an empty data/raw:

    python benchmarks/scale.py COPIES SOURCE_FOLDER...

Each copy plays at a slightly different rate and has its own captions, so no cache or duplicate check shortens the work.
"""

import csv
import os
import shutil
import subprocess
import sys
from pathlib import Path


def add_copy(source: Path, number: int) -> None:
    copy = Path("data/raw") / f"{source.name}-{number}"
    shutil.copytree(source, copy, copy_function=os.link, ignore=shutil.ignore_patterns("captions.csv", "source.yaml"))
    rate = 120 if any(source.rglob("*.amc")) else 30  # CMU's, or Bandai Namco's.
    (copy / "source.yaml").write_text(f"fps: {rate * (1 + number / 100)}\n")
    rows = csv.DictReader((source / "captions.csv").read_text(encoding="utf-8-sig").splitlines())
    with (copy / "captions.csv").open("w", newline="", encoding="utf-8") as file:
        csv.writer(file).writerows(
            [("file", "caption"), *((row["file"], f"{row['caption']} {number}") for row in rows)]
        )


def measure(stage: str) -> None:
    process = subprocess.Popen(["stickgen", "stage", stage], stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
    _, status, usage = os.wait4(process.pid, 0)
    if status:
        sys.exit(f"`stickgen stage {stage}` failed.")
    print(f"{stage:8} {usage.ru_utime + usage.ru_stime:6.0f} s of CPU {usage.ru_maxrss / 1024:6.0f} MB", flush=True)


if __name__ == "__main__":
    for folder in sys.argv[2:]:
        for index in range(int(sys.argv[1])):
            add_copy(Path(folder), index)
    for name in ("ingest", "embed", "curate"):
        measure(name)
