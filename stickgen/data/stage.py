"""The ingest stage (`stickgen stage ingest`): the sources under data/raw become windows in data/processed."""

import sys
from collections import Counter
from pathlib import Path
from typing import Any

from tqdm import tqdm

from stickgen.data.captions import Caption
from stickgen.data.raw import source_folders
from stickgen.data.settings import IngestSettings
from stickgen.data.shards import ShardWriter, write_shards
from stickgen.data.signature import FOLDER as SIGNATURES
from stickgen.data.signature import signature
from stickgen.data.sources import Source, scan
from stickgen.data.synthetic.corpus import synthetic_takes
from stickgen.data.takes import local, read_takes
from stickgen.data.windows import Window, cut
from stickgen.errors import StickgenError
from stickgen.motion.read.formats import READERS
from stickgen.motion.read.pace import doubt_rate
from stickgen.motion.skeleton import FPS
from stickgen.project import Project

SYNTHETIC = "synthetic"
LISTS = ("skipped", "captions_without_clips", "doubtful_rates")
SHOWN = 3  # Of each list, on the terminal.


def ingest(project: Project, settings: IngestSettings) -> dict[str, Any]:
    folders = source_folders(project.raw)
    synthetic = _wants_synthetic(project, folders, settings)
    sources = [scan(folder) for folder in folders]  # Every table is checked before the slow part.
    longest = round(settings.window_seconds * FPS)
    with write_shards(project.processed) as writer, write_shards(writer.folder / SIGNATURES) as signatures:
        writer.manifest.update({"sources": {}, **{name: [] for name in LISTS}})
        for source in sources:
            _add_source(writer, signatures, source, longest, project.state / "cache" / "takes")
        if synthetic:
            _add_synthetic(writer, signatures, settings, longest)
    metrics = {
        "takes": len({row["take"] for row in writer.rows}),
        "clips": len(writer.rows),
        "minutes": round(sum(row["length"] for row in writer.rows) / FPS / 60, 1),
        **{name: len(writer.manifest[name]) for name in LISTS},
        "sources": dict(Counter(row["source"] for row in writer.rows)),
    }
    _tell(writer.manifest, metrics)
    return metrics


def _wants_synthetic(project: Project, folders: list[Path], settings: IngestSettings) -> bool:
    if not folders and settings.synthetic == "never":
        raise StickgenError(
            f"{project.raw} holds no source, and this profile does not train on synthetic motion unasked. Add a folder "
            "of motion there (docs/data.md), or set the profile's `ingest.synthetic` to `if_empty` in params.yaml."
        )
    if settings.synthetic == "always" and project.raw / SYNTHETIC in folders:
        raise StickgenError(f"{project.raw / SYNTHETIC} has the name of the built-in corpus. Rename the folder.")
    if not folders:
        print("data/raw holds no source, so this is a synthetic corpus. docs/data.md says how to add real motion.")
    return not folders or settings.synthetic == "always"


def _add_source(writer: ShardWriter, signatures: ShardWriter, source: Source, longest: int, cache: Path) -> None:
    name, settings, manifest = source.folder.name, source.settings, writer.manifest
    manifest["sources"][name] = {
        "weight": settings.weight,
        "licence": settings.licence,
        "credit": settings.credit,
        "synthetic": False,
    }
    skipped = [(file, local(reason, source, file)) for file, reason in source.unread.items()]
    before = len(writer.rows)
    for take in tqdm(read_takes(source, longest, cache), name, len(source.entries), unit="file", disable=None):
        entry = take.entry
        skipped += [(entry.file, problem) for problem in take.problems]
        if take.reading and (doubt := doubt_rate(take.reading.clip, take.reading.fps)):
            manifest["doubtful_rates"].append({"file": f"{name}/{entry.file}", "reason": doubt})
        if take.reading:
            signatures.add(signature(take.reading.clip), take=f"{name}/{entry.take}")
        _add_windows(writer, take.windows, name, entry.name, entry.take, entry.split, entry.mirrorable)
    if len(writer.rows) == before:
        reasons = "".join(f"\n  {file}: {reason}" for file, reason in skipped[: 2 * SHOWN])
        reasons += "".join(f"\n  {where}: there is no clip {clip!r}." for clip, where in source.orphans[:SHOWN])
        raise StickgenError(
            f"Nothing in {source.folder} can be trained on. Give it captioned motion files ({', '.join(READERS)}), "
            f"or move it out of data/raw.{reasons}"
        )
    manifest["skipped"] += [{"file": f"{name}/{file}", "reason": reason} for file, reason in skipped]
    manifest["captions_without_clips"] += [
        {"file": f"{name}/{where}", "reason": f"there is no clip {clip!r}."} for clip, where in source.orphans
    ]


def _add_synthetic(writer: ShardWriter, signatures: ShardWriter, settings: IngestSettings, longest: int) -> None:
    writer.manifest["sources"][SYNTHETIC] = {"weight": 1.0, "licence": "", "credit": "", "synthetic": True}
    takes = synthetic_takes(settings.synthetic_takes, settings.seed)
    for take in tqdm(takes, SYNTHETIC, settings.synthetic_takes, unit="take", disable=None):
        windows, _ = cut(take.clip, [Caption(text, take.action) for text in take.captions], longest)
        signatures.add(signature(take.clip), take=f"{SYNTHETIC}/{take.name}")
        _add_windows(writer, windows, SYNTHETIC, take.name, take.name, "", True)


def _add_windows(
    writer: ShardWriter, windows: list[Window], source: str, name: str, take: str, split: str, mirrorable: bool
) -> None:
    for number, window in enumerate(windows):
        writer.add(
            window.clip,
            id=f"{source}/{name}#{number}",
            source=source,
            take=f"{source}/{take}",
            captions=window.captions,
            action=window.action,
            split=split,
            mirrorable=mirrorable,
        )


def _tell(manifest: dict[str, Any], metrics: dict[str, Any]) -> None:
    counts = ", ".join(f"{name} {count:,}" for name, count in metrics["sources"].items())
    print(f"{metrics['clips']:,} clips ({counts}) from {metrics['takes']:,} takes, {metrics['minutes']:g} minutes.")
    for name in LISTS:
        if items := manifest[name]:
            title = f"{name.replace('_', ' ').capitalize()}: {len(items):,}, listed in data/processed/manifest.json"
            print(title, *(f"  {item['file']}: {item['reason']}" for item in items[:SHOWN]), sep="\n", file=sys.stderr)
