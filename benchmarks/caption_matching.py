"""Time the matching of captions to files at two sizes, to show that it grows linearly.

    python benchmarks/caption_matching.py [FILES]

Every file is called take.bvh, in a folder of its own, which is the hardest case. No motion is read.
"""

import sys
import tempfile
import time
from pathlib import Path

from stickgen.data.sources import scan


def cpu_seconds(count: int) -> float:
    with tempfile.TemporaryDirectory() as scratch:
        source = Path(scratch)
        for number in range(count):
            (source / str(number)).mkdir()
            (source / str(number) / "take.bvh").touch()
        rows = "".join(f"{number}/take.bvh,a person takes {number} steps\n" for number in range(count))
        (source / "captions.csv").write_text(f"file,caption\n{rows}")
        start = time.process_time()
        entries = scan(source).entries
        seconds = time.process_time() - start
    assert sum(len(entry.captions) == 1 for entry in entries) == count
    return seconds


if __name__ == "__main__":
    files = int(sys.argv[1]) if len(sys.argv) > 1 else 2000
    small, large = cpu_seconds(files), cpu_seconds(10 * files)
    print(
        f"{files:,} files: {small:.2f} s of CPU. {10 * files:,} files: {large:.2f} s, {large / small:.1f} times that."
    )
