"""The choice of SFT clips, and sampling weights. Each works on rows of the clip table."""

import math
from collections import Counter, defaultdict
from typing import Any

Row = dict[str, Any]
_FEW = 4  # A group of fewer clips than this is rare, and keeps them all.


def best_share(rows: list[Row], share: float) -> list[Row]:
    """The best-scoring share of each kind of clip, so that quality never crowds out an action or a style."""
    uses = Counter((row["source"], row["captions"][0]) for row in rows)
    groups: dict[tuple[str, str], list[Row]] = defaultdict(list)
    for row in rows:
        caption = (row["source"], row["captions"][0])
        groups[caption if uses[caption] >= _FEW else (row["source"], row["action"])].append(row)
    chosen: set[str] = set()
    for group in groups.values():
        count = max(_FEW - 1, math.ceil(share * len(group)))
        chosen.update(row["id"] for row in sorted(group, key=lambda row: -row["score"])[:count])
    return [row for row in rows if row["id"] in chosen]


def sampling_weights(rows: list[Row], balance: float, source_weights: dict[str, float]) -> list[float]:
    """At balance 1 every source is drawn equally often, and every action within it; at 0 every clip is."""
    clips = Counter((row["source"], row["action"]) for row in rows)
    actions = Counter(source for source, _ in clips)
    return [
        source_weights[row["source"]] / (actions[row["source"]] * clips[row["source"], row["action"]]) ** balance
        for row in rows
    ]
