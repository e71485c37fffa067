"""The choice of SFT clips, and sampling weights. Each function works on rows of the clip table."""

import math
import re
from collections import Counter, defaultdict
from typing import Any

Row = dict[str, Any]
_FEW = 4  # A group of fewer clips than this is rare, and keeps them all.
_RARE = 0.005  # Words in a smaller share of the clips than this are about equally rare.
_WORD = re.compile(r"[^\W\d_]{3,}")
_ENDING = re.compile(r"(?<=...)(?:(\w)\1(?=ing$|ed$))?(?:ing|e[sd]?|s)$")


def label_actions(rows: list[Row]) -> None:
    """Give each row without an action the rarest thing that its captions say, among its source's clips.

    For a computed caption that is an event. For written ones it is the word with the highest tf-idf, so one that
    several of a clip's captions agree on beats a word that one writer happened to use.
    """
    terms = [Counter(row["events"] if row["computed"] else _stems(row["captions"])) for row in rows]
    clips = Counter((row["source"], row["computed"]) for row in rows)
    uses = Counter((row["source"], row["computed"], term) for row, own in zip(rows, terms, strict=True) for term in own)
    for row, own in zip(rows, terms, strict=True):
        group = row["source"], row["computed"]
        scores = {
            term: (1 if row["computed"] else count**2)
            * math.log(clips[group] / (uses[*group, term] + _RARE * clips[group]))
            for term, count in sorted(own.items())
        }
        row["action"] = row["action"] or max(scores, key=scores.__getitem__, default="other")


def _stems(captions: list[str]) -> list[str]:
    words = (set(_WORD.findall(caption.lower())) for caption in captions)
    return [stem for caption in words for stem in {_ENDING.sub(r"\1", word) for word in caption}]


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


def sampling_weights(rows: list[Row], balance: float, source_weights: dict[str, float], computed: float) -> list[float]:
    """At balance 1 every source is drawn equally often, and every action within it; at 0 every clip is.

    Where both kinds of caption occur, those computed from geometry get the share `computed` of the training draws.
    """
    clips = Counter(_group(row) for row in rows)
    actions = Counter(group[:2] for group in clips)
    weights = [
        source_weights[row["source"]]
        / (actions[_group(row)[:2]] * clips[_group(row)]) ** balance
        / max(len(row["events"]), 1)  # One event alone shows most clearly what its words mean.
        for row in rows
    ]
    totals = [0.0, 0.0]
    for row, weight in zip(rows, weights, strict=True):
        totals[row["computed"]] += weight * (row["split"] == "train")
    if not all(totals):
        return weights
    scales = ((1 - computed) / totals[0], computed / totals[1])
    return [weight * scales[row["computed"]] for row, weight in zip(rows, weights, strict=True)]


def _group(row: Row) -> tuple[str, bool, str]:
    # Each join is a sequence of its own, so joins are drawn evenly and not as one common action.
    return row["source"], row["computed"], row["action"] + (str(row["length"] % 10) if row["joined"] else "")
