"""Does `stickgen adapt` teach the starter a style that it never saw, and only when the style is named?

    python benchmarks/held_out_style.py BANDAI_FOLDER [STYLE]

Run it in an empty folder. BANDAI_FOLDER's captions.csv has the columns file, caption, action and style. Each generated
clip takes the style and action of the nearest real take by posture and pace, among takes that the adapter never saw.
"""

import csv
import shutil
import subprocess
import sys
import time
from collections import Counter
from pathlib import Path

import numpy as np

import stickgen
from stickgen.motion.features import POSE, STEP, encode
from stickgen.motion.read.formats import read_motion
from stickgen.motion.skeleton import FPS

TAKES_OF_EACH_ACTION, GENERATED = 2, 8


def split_takes(folder, style):
    """Return the rows to adapt on, and all the others."""
    adapted, others, seen = [], [], Counter()
    for row in csv.DictReader((folder / "captions.csv").read_text(encoding="utf-8-sig").splitlines()):
        seen[row["style"], row["action"]] += 1
        chosen = row["style"] == style and seen[style, row["action"]] <= TAKES_OF_EACH_ACTION
        (adapted if chosen else others).append(row)
    return adapted, others


def adapt(folder, style, rows):
    (takes := Path("takes")).mkdir(exist_ok=True)
    with (takes / "captions.csv").open("w", newline="", encoding="utf-8") as file:
        csv.writer(file).writerows([("file", "caption"), *((row["file"], row["caption"]) for row in rows)])
    for row in rows:
        shutil.copy(folder / row["file"], takes)
    started = time.perf_counter()
    subprocess.run([sys.executable, "-m", "stickgen", "adapt", "takes", "--name", style], check=True)
    print(f"{len(rows)} takes: {time.perf_counter() - started:.0f} s")


def posture_and_pace(clip):
    features = encode(clip)
    speed = np.linalg.norm(features[:, STEP], axis=1).mean() * FPS
    return np.r_[features[:, POSE].mean(0), features[:, POSE].std(0), speed / 4]


def measure(folder, style, rows):
    clips = [read_motion(folder / row["file"]) for row in rows]
    real = np.array([posture_and_pace(clip) for clip in clips])
    for name, model in {"base": stickgen.load(), "adapter": stickgen.load(f"models/adapters/{style}")}.items():
        for asked in (style, "normal"):
            found = []
            for caption, action in {row["caption"]: row["action"] for row in rows if row["style"] == asked}.items():
                lengths = [len(clip) for clip, row in zip(clips, rows, strict=True) if row["caption"] == caption]
                for clip in model.generate([caption] * GENERATED, seconds=float(np.median(lengths) / FPS)):
                    nearest = rows[np.linalg.norm(real - posture_and_pace(clip), axis=1).argmin()]
                    found.append((nearest["style"] == style, nearest["action"] == action))
            styled, followed = np.mean(found, axis=0)
            print(f"{name:8} {asked:8} prompts: {styled:4.0%} look {style}, {followed:4.0%} show the action")


def main(folder, style="elderly"):
    adapted, others = split_takes(Path(folder), style)
    adapt(Path(folder), style, adapted)
    measure(Path(folder), style, others)


if __name__ == "__main__":
    main(*sys.argv[1:])
