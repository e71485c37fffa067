"""Measure the CPU time and peak memory of reading a large BVH, and one a tenth of its size.

    python benchmarks/large_bvh.py [MEGABYTES]

The files repeat a synthetic take at 25 fps. The rig is small and no frame is dropped, which is the costliest case.
"""

import os
import subprocess
import sys
import tempfile
from pathlib import Path

from stickgen.data.synthetic.corpus import synthetic_takes
from stickgen.motion.write.formats import write_motion

READ = "import sys; from stickgen.motion.read.formats import read_motion; read_motion(sys.argv[1])"


def repeat(take: Path, target: Path, megabytes: float) -> int:
    """Write the take's frames again and again up to the size, and return their count."""
    hierarchy, motion = take.read_text().split("Frames:")
    _, rate, rows = motion.split("\n", 2)
    copies = max(round(megabytes * 1e6 / len(rows)), 1)
    with target.open("w") as file:
        frames = copies * len(rows.splitlines())
        file.write(f"{hierarchy}Frames: {frames}\n{rate}\n")
        file.writelines(rows for _ in range(copies))
    return frames


def measure(path: Path) -> tuple[float, float]:
    """Return the CPU seconds and peak megabytes of a new process that reads the file, Python itself included."""
    _, status, usage = os.wait4(subprocess.Popen([sys.executable, "-c", READ, path]).pid, 0)
    if status:
        sys.exit(f"{path} could not be read.")
    return usage.ru_utime + usage.ru_stime, usage.ru_maxrss * (1 if sys.platform == "darwin" else 1024) / 1e6


if __name__ == "__main__":
    largest = float(sys.argv[1]) if len(sys.argv) > 1 else 126
    with tempfile.TemporaryDirectory() as scratch:
        take, large = Path(scratch, "take.bvh"), Path(scratch, "large.bvh")
        write_motion(next(iter(synthetic_takes(1, 0))).clip, take)
        for megabytes in (largest / 10, largest):
            frames = repeat(take, large, megabytes)
            size, (seconds, peak) = large.stat().st_size / 1e6, measure(large)
            print(f"{size:6.1f} MB {frames:8,} frames {seconds:5.1f} s of CPU {peak:5.0f} MB peak ({peak / size:.1f}x)")
