"""The corpus that a projection is made for: the curated one, a stated one, or an assumed one."""

import math
import os
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from stickgen.files import read_json
from stickgen.motion.skeleton import FPS, JOINTS, MAX_FRAMES
from stickgen.profiles import Profile
from stickgen.project import METRICS_VERSION, Project

FRAME_BYTES = len(JOINTS) * 3 * 4
ASSUMED_CLIPS = 50_000
SYNTHETIC_FRAMES = 4 * FPS
# Ten seconds of motion in each format. BVH, AMC and AMASS are taken at 120 fps.
RAW_CLIP_BYTES = {".bvh": 900e3, ".amc": 900e3, ".npy": 100e3, ".npz": 1600e3, ".skeleton": 800e3}
SAME_RAW_WITHIN = 0.1  # After a change this small, the curated corpus is still a better guide than file sizes.


@dataclass(frozen=True)
class ClipSet:
    clips: int  # In the training split, mirrors included.
    mean_frames: float


@dataclass(frozen=True)
class Corpus:
    label: str
    clips: int  # As ingested: no mirrors, every split.
    texts: int
    raw_bytes: float
    pretrain: ClipSet
    sft: ClipSet
    sources: dict[str, int] = field(default_factory=dict)

    @property
    def frames(self) -> float:
        return self.clips * self.pretrain.mean_frames

    def drawn_from(self, sources: list[str]) -> ClipSet:
        """What a LoRA trains on. A source that has not been curated yet is taken to be the size of the SFT set."""
        if sources and self.sources.keys() >= set(sources):
            return ClipSet(sum(self.sources[name] for name in sources), self.pretrain.mean_frames)
        return self.sft


def read_metrics(project: Project, stage: str) -> dict[str, Any]:
    """Empty for a stage that has not run."""
    path = project.metrics(stage)
    return read_json(path, METRICS_VERSION) if path.is_file() else {}


def files_under(path: Path) -> Iterator[tuple[str, os.stat_result]]:
    """Follows links, since a source is often a link to another disk, and gives each file once."""
    seen, waiting = set(), [str(path)]
    while waiting:
        name = waiting.pop()
        try:
            status = os.stat(name)  # noqa: PTH116 (Path objects triple the time for a large corpus)
            if (status.st_dev, status.st_ino) in seen:
                continue
            seen.add((status.st_dev, status.st_ino))
            if os.path.isdir(name):  # noqa: PTH112
                waiting += [entry.path for entry in os.scandir(name)]
            else:
                yield name, status
        except OSError:
            continue  # Not made yet, a broken link, or removed by a running stage.


def size_of(path: Path) -> int:
    return sum(status.st_size for _, status in files_under(path))


def _even(label: str, profile: Profile, clips: int, mean_frames: float, raw_bytes: float, copies: int) -> Corpus:
    """Clips of one length, each with a caption of its own. `copies` is 2 where curation will add mirrors."""
    pretrain = ClipSet(clips * copies, mean_frames)
    sft = ClipSet(round(pretrain.clips * profile.curate.sft_share), mean_frames)
    return Corpus(label, clips, clips, raw_bytes, pretrain, sft)


def stated(profile: Profile, clips: int, kind: str = "stated") -> Corpus:
    return _even(f"{clips:,} ten-second clips ({kind})", profile, clips, MAX_FRAMES, clips * RAW_CLIP_BYTES[".bvh"], 1)


@dataclass(frozen=True)
class RawSize:
    bytes: int
    clips: int  # Of ten seconds, going by the sizes of the motion files.


def raw_size(project: Project) -> RawSize:
    sizes = [(name[name.rfind(".") :].lower(), status.st_size) for name, status in files_under(project.raw)]
    clips = sum(size / RAW_CLIP_BYTES.get(suffix, math.inf) for suffix, size in sizes)
    return RawSize(sum(size for _, size in sizes), math.ceil(clips))


def from_raw(project: Project, profile: Profile, raw: RawSize | None = None) -> Corpus:
    """A guess at what ingest will find, from the sizes of the files. It has no clips if there is no motion."""
    raw = raw or raw_size(project)
    own = raw.clips
    mode = profile.ingest.synthetic
    synthetic = profile.ingest.synthetic_takes if mode == "always" or (mode == "if_empty" and not own) else 0
    parts = [f"{own:,} ten-second clips, by the size of data/raw"] * bool(own)
    parts += [f"{synthetic:,} synthetic clips"] * bool(synthetic)
    mean_frames = (own * MAX_FRAMES + synthetic * SYNTHETIC_FRAMES) / max(1, own + synthetic)
    label = f"{' and '.join(parts)} (assumed, until curate has run)"
    return _even(label, profile, own + synthetic, mean_frames, raw.bytes, 1 + profile.curate.mirror)


def from_processed(project: Project, profile: Profile) -> Corpus:
    """What ingest has just written. Takes share their captions, so only embed knows how many texts there are."""
    clips = -(-size_of(project.processed) // (MAX_FRAMES * FRAME_BYTES))
    return _even("the ingested clips", profile, clips, MAX_FRAMES, 0, 1 + profile.curate.mirror)


def find_corpus(project: Project, profile: Profile, clips: int | None = None) -> Corpus:
    if clips is not None:
        return stated(profile, clips)
    raw, curated = raw_size(project), read_metrics(project, "curate")
    if not curated or _outdated(curated, read_metrics(project, "ingest"), raw, profile):
        corpus = from_raw(project, profile, raw)
        return corpus if corpus.clips else stated(profile, ASSUMED_CLIPS, "assumed, since data/raw has no motion")
    pretrain, sft = (
        ClipSet(found["train"], found["mean_frames"]) for found in map(curated["sets"].get, ("pretrain", "sft"))
    )
    return Corpus(
        f"{pretrain.clips:,} training clips of {pretrain.mean_frames / FPS:.1f} s on average (as last curated)",
        curated["clips"],
        read_metrics(project, "embed").get("texts", curated["clips"]),
        raw.bytes,
        pretrain,
        sft,
        curated["sources"],
    )


def _outdated(curated: dict[str, Any], ingested: dict[str, Any], raw: RawSize, profile: Profile) -> bool:
    """Whether the next run will train on another corpus than was last curated."""
    if ingested.get("clips", curated["clips"]) != curated["clips"]:
        return True
    if not raw.clips:  # The motion may be elsewhere, and not pulled.
        return profile.ingest.synthetic == "never" and ingested.get("raw_clips") == 0
    return not math.isclose(raw.clips, ingested.get("raw_clips", raw.clips), rel_tol=SAME_RAW_WITHIN)
