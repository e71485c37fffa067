"""The curate stage: drop faulty clips, split the rest by take, and write the training sets."""

from collections import Counter
from pathlib import Path
from typing import Any

import numpy as np
from tqdm import tqdm

from stickgen.curate.faults import Verdict, find_duplicates, judge, originals_first
from stickgen.curate.selection import Row, best_share, label_actions, sampling_weights
from stickgen.curate.settings import CurateSettings
from stickgen.curate.splits import assign_splits
from stickgen.data.shards import Shards, write_shards
from stickgen.errors import StickgenError, nearest
from stickgen.files import write_json
from stickgen.motion.features import encode
from stickgen.motion.skeleton import FPS, Array
from stickgen.project import Project
from stickgen.text.mirror import mirror_caption

_SPLITS = ("train", "val", "test")
_STILL_SPEED = 0.2  # m/s, averaged over the joints.


def curate(
    project: Project, settings: CurateSettings, selections: dict[str, list[str]] | None = None
) -> dict[str, Any]:
    """Write the training sets. `selections` names, for each LoRA stage, the adapter-only sources that it trains on."""
    clips, texts = Shards(project.processed), Shards(project.embedded)
    sources = clips.manifest["sources"]
    for name in set(settings.adapter_only) - set(sources):
        raise StickgenError(
            f"curate.adapter_only names {name!r}, which is no source. Did you mean `{nearest(name, sources)}`?"
        )
    splits = assign_splits(clips, settings.val_share, settings.test_share, settings.adapter_only)
    verdicts = _verdicts(clips, splits, settings)
    dropped = [
        {
            "clip": row["id"],
            "source": row["source"],
            "caption": row["captions"][0],
            "reason": v.reason,
            "detail": v.detail,
        }
        for row, v in zip(clips.rows, verdicts, strict=True)
        if v.reason
    ]
    write_json(project.curated / "dropped.json", {"version": 1, "dropped": dropped})
    kept = [_kept_row(clips.rows[i], i, v.score, splits, settings) for i, v in enumerate(verdicts) if not v.reason]
    trained = {row["take"] for row in kept if row["split"] == "train" and not row["joined"]}
    kept = [row for row in kept if trained.issuperset(row["joined"])]  # A join must not leak a held-out take.
    label_actions(kept)
    broad = [row for row in kept if row["source"] not in settings.adapter_only]
    if not any(row["split"] == "train" and sources[row["source"]]["weight"] for row in broad):
        raise StickgenError(
            f"Of {len(clips)} clips none is left to pretrain on: {len(dropped)} were dropped "
            f"(see {project.curated / 'dropped.json'}) and the rest are held out or have no weight. "
            "Add clips or loosen curate.limits."
        )
    separate = [row for row in kept if row["source"] in settings.adapter_only]
    sets = {
        "pretrain": (broad, settings.pretrain_balance, settings.pretrain_computed),
        "sft": (_sft_rows(broad, settings), settings.sft_balance, settings.sft_computed),
        "adapter_only": (separate, settings.pretrain_balance, settings.pretrain_computed),
    }
    for name, (rows, balance, computed) in sets.items():
        _write_set(project.curated / name, rows, balance, computed, clips, texts)
    for stage, names in (selections or {}).items():  # A set each, so that other sources do not retrain the stage.
        rows = [row for row in separate if row["source"] in names]
        _write_set(project.selected(stage), rows, *sets["adapter_only"][1:], clips, texts)
    reasons = Counter(entry["reason"] for entry in dropped)
    print(f"Kept {len(kept)} of {len(clips)} clips." + "".join(f" {n} {reason}." for reason, n in reasons.items()))
    return {
        "takes": len({row["take"] for row in clips.rows}),
        "takes_kept": len({row["take"] for row in kept}),
        "clips": len(clips),
        "clips_kept": len(kept),
        "dropped": dict(reasons),
        "sets": {name: _summary(rows) for name, (rows, *_) in sets.items()},
        "sources": {name: _summary([row for row in kept if row["source"] == name])["train"] for name in sources},
    }


def _verdicts(clips: Shards, splits: dict[str, str], settings: CurateSettings) -> list[Verdict]:
    indices = tqdm(range(len(clips)), "curate", unit=" clips", mininterval=2)
    verdicts = [judge(clips[index], settings.limits) for index in indices]
    sound = [index for index, verdict in enumerate(verdicts) if not verdict.reason]
    order = originals_first(clips, sound, splits, settings.adapter_only)
    for computed in (False, True):  # One span may well have both a written and a computed caption.
        alike = [index for index in order if clips.rows[index].get("computed", False) == computed]
        for repeat, original in find_duplicates(clips, alike, settings.limits.duplicate_distance).items():
            verdicts[repeat] = Verdict("duplicate", f"the same motion as {clips.rows[original]['id']}")
    return verdicts


def _kept_row(row: Row, index: int, score: float, splits: dict[str, str], settings: CurateSettings) -> Row:
    mirror = settings.mirror and row["mirrorable"]
    return {
        **{"computed": False, "events": [], "joined": []},  # Older shards lack these.
        **row,
        "index": index,
        "score": score,
        "split": row["split"] or splits[row["take"]],
        "mirrored_captions": [mirror_caption(caption) for caption in row["captions"]] if mirror else [],
    }


def _sft_rows(rows: list[Row], settings: CurateSettings) -> list[Row]:
    """The best clips that people described, and computed ones to rehearse. Only the former are validated on."""
    # Chosen across the splits, so that held-out SFT clips meet the same bar as the ones trained on.
    written = best_share([row for row in rows if not row["computed"]], settings.sft_share)
    if not any(row["split"] == "train" for row in written):
        return rows
    return written + [row for row in rows if row["computed"] and row["split"] == "train" and settings.sft_computed]


def _write_set(folder: Path, rows: list[Row], balance: float, computed: float, clips: Shards, texts: Shards) -> None:
    sources = {row["source"]: clips.manifest["sources"][row["source"]] for row in rows}
    weights = sampling_weights(rows, balance, {name: source["weight"] for name, source in sources.items()}, computed)
    columns = ("id", "take", "source", "action", "split", "score", "computed", "captions", "mirrored_captions")
    with write_shards(folder / "clips") as store:
        store.manifest["sources"] = sources
        for row, weight in zip(rows, weights, strict=True):
            clip = clips[row["index"]]
            still = {"starts_still": _is_still(clip[:4]), "ends_still": _is_still(clip[-4:])}
            store.add(encode(clip), weight=weight, **still, **{name: row[name] for name in columns})
    captions = {caption for row in rows for caption in row["captions"] + row["mirrored_captions"]}
    with write_shards(folder / "texts") as store:
        store.manifest["encoder"] = texts.manifest["encoder"]
        for index, row in enumerate(texts.rows):
            if row["caption"] in captions:
                store.add(texts[index], caption=row["caption"], text=row["text"])


def _is_still(frames: Array) -> bool:
    return bool(np.linalg.norm(np.diff(frames, axis=0), axis=-1).mean() * FPS < _STILL_SPEED)


def _summary(rows: list[Row]) -> dict[str, float]:
    counts = Counter(row["split"] for row in rows) + Counter(row["split"] for row in rows if row["mirrored_captions"])
    mean_frames = round(float(np.mean([row["length"] for row in rows])), 1) if rows else 0
    return {**{split: counts[split] for split in _SPLITS}, "mean_frames": mean_frames}
