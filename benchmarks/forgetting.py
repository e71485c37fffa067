"""Does an adapter keep the moves of its base, while it learns its own?

    python benchmarks/forgetting.py ACCAD_FOLDER [BASE] [TAKES] [SETTINGS]

Run it in an empty folder. It adapts BASE to a dozen of ACCAD's punches and kicks, and scores both models by
repertoire.py with TAKES takes of each kind. A kind passes if half of its takes do. SETTINGS is JSON, for the adapter's
settings, such as '{"prior_weight": 2}'.
"""

import json
import shutil
import sys
import time
import warnings
from pathlib import Path

import numpy as np
from repertoire import PROMPTS, score

import stickgen
from stickgen.pipeline.init import TEMPLATE
from stickgen.pipeline.profiles import load_params
from stickgen.project import Project
from stickgen.train.adapt.adapt import adapt
from stickgen.train.adapt.settings import AdaptSettings
from stickgen.train.settings import Launch, Runtime
from stickgen.train.training import Training

NAME = "hero"
TAUGHT = {
    "uppercut": ["E7_UppercutLeft", "E8_UppercutRight"],
    "hook": ["E5_HookLeft", "E6_HookRight"],
    "duck": ["E21_DuckLeft", "E22_DuckRight"],
    "roundhouse": ["G8_RoundhouseLeft", "G9_RoundhouseRight"],
    "side-kick": ["G1_SidekickLeadingLeft", "G3_SidekickLeadingRight"],
    "crescent": ["G12_CrescentLeft", "G13_CrescentRight"],
}


def train(accad: Path, base: str, changes: dict) -> Path:
    project, out = Project(Path.cwd()), Path.cwd() / "adapters" / NAME
    Path("takes").mkdir(exist_ok=True)
    for name in (name for names in TAUGHT.values() for name in names):
        shutil.copy(accad / "Male2" / f"Male2_{name}.bvh", "takes")
    limits = load_params(Project(TEMPLATE)).select().curate.limits
    started = time.process_time()
    training = Training(project, f"adapt@{NAME}", out, Launch(Runtime(), resume=False, quiet=True))
    figures = adapt(training, limits, AdaptSettings(folder="takes", base=base, **changes))
    learned = sum(move["verdict"] == "learned" for move in figures["moves"])
    print(f"{figures['steps']} steps in {time.process_time() - started:.0f} s of CPU")
    print(f"By its own verdicts, it learned {learned} of {len(figures['moves'])} clips")
    return out


def main(accad: str, base: str = "starter", takes: str = "12", settings: str = "{}") -> None:
    warnings.simplefilter("ignore", UserWarning)
    adapter = stickgen.load(train(Path(accad), base, json.loads(settings)))
    named = {kind: f"a {NAME} {PROMPTS[kind][0].split(' ', 2)[2]}" for kind in TAUGHT}
    before, after = score(stickgen.load(base), takes=int(takes)), score(adapter, named, int(takes))
    others = [kind for kind in PROMPTS if kind not in TAUGHT and before[kind] >= 0.5]
    for kind in (*TAUGHT, *others):
        print(f"{kind:14} {before[kind]:4.0%} {after[kind]:4.0%}" + "  taught" * (kind in TAUGHT))
    for title, kinds in (("Taught", list(TAUGHT)), ("The base's others", others)):
        shares = [np.mean([table[kind] for kind in kinds]) for table in (before, after)]
        passed = sum(after[kind] >= 0.5 for kind in kinds)
        print(f"{title}: {passed} of {len(kinds)} kinds pass; {shares[0]:.0%} of takes before, {shares[1]:.0%} after")


if __name__ == "__main__":
    main(*sys.argv[1:])
