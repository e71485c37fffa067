"""Does an adapter learn a style that its base never saw? docs/quality.md has the commands and the figures.

python benchmarks/held_out_style.py prepare BANDAI_FOLDER    splits the takes into sources under data/raw
python benchmarks/held_out_style.py measure BANDAI_FOLDER    compares the base with the adapter
"""

import csv
import shutil
import sys
from collections import Counter
from pathlib import Path

import numpy as np

import stickgen
from stickgen.motion.features import POSE, STEP, encode
from stickgen.motion.read.formats import read_motion
from stickgen.motion.skeleton import FPS, Array

STYLE, TAKES_OF_EACH_ACTION, GENERATED = "elderly", 5, 8
Row = dict[str, str]


def split_takes(folder: Path) -> tuple[list[Row], list[Row], list[Row]]:
    """The other styles' takes, the takes to adapt on, and the style's takes that nothing is trained on."""
    others, adapted, unseen = [], [], []
    seen: Counter[str] = Counter()
    for row in csv.DictReader((folder / "captions.csv").read_text(encoding="utf-8-sig").splitlines()):
        if row["style"] != STYLE:
            others.append(row)
        else:
            seen[row["action"]] += 1
            (adapted if seen[row["action"]] <= TAKES_OF_EACH_ACTION else unseen).append(row)
    return others, adapted, unseen


def prepare(folder: Path) -> None:
    others, adapted, _ = split_takes(folder)
    for name, rows in (("bandai", others), (STYLE, adapted)):
        (source := Path("data/raw") / name).mkdir()
        with (source / "captions.csv").open("w", newline="", encoding="utf-8") as file:
            table = csv.DictWriter(file, list(rows[0]))
            table.writeheader()
            table.writerows(rows)
        for row in rows:
            shutil.copy(folder / row["file"], source)


def posture_and_pace(clip: Array) -> Array:
    features = encode(clip)
    speed = np.linalg.norm(features[:, STEP], axis=1).mean() * FPS
    return np.r_[features[:, POSE].mean(0), features[:, POSE].std(0), speed / 4]


def measure(folder: Path) -> None:
    """Each generated clip takes the style and action of the nearest real take; the adapter saw none of those."""
    others, _, unseen = split_takes(folder)
    rows = others + unseen
    clips = [read_motion(folder / row["file"]) for row in rows]
    real = np.array([posture_and_pace(clip) for clip in clips])
    models = {"base": stickgen.load("models/medium/pretrain"), "adapter": stickgen.load(f"models/adapters/{STYLE}")}
    for name, model in models.items():
        for style in (STYLE, "normal"):
            found = []
            for caption, action in {row["caption"]: row["action"] for row in rows if row["style"] == style}.items():
                frames = np.median(
                    [len(clip) for clip, row in zip(clips, rows, strict=True) if row["caption"] == caption]
                )
                for clip in model.generate([caption] * GENERATED, seconds=float(frames / FPS)):
                    nearest = rows[np.linalg.norm(real - posture_and_pace(clip), axis=1).argmin()]
                    found.append((nearest["style"] == STYLE, nearest["action"] == action))
            styled, followed = np.mean(found, axis=0)
            print(f"{name:8} {style:8} prompts: {styled:4.0%} look {STYLE}, {followed:4.0%} show the action")


if __name__ == "__main__":
    {"prepare": prepare, "measure": measure}[sys.argv[1]](Path(sys.argv[2]))
