"""Caption CMU and AMASS files from HumanML3D's `index.csv` and `texts/` (Guo et al. 2022), without its notebooks.

A row of the index names an AMASS file, a span of it in frames at 20 fps, and the text file that describes the span.
"""

import csv
import re
import zipfile
from collections import defaultdict
from collections.abc import Hashable, Iterator
from dataclasses import dataclass
from pathlib import Path, PurePosixPath

import numpy as np

from stickgen.data import cmu
from stickgen.data.captions import Caption, read_sidecar
from stickgen.data.entry import Entry, folded
from stickgen.errors import StickgenError
from stickgen.files import read_text
from stickgen.motion.read.capture import fault

INDEX = "index.csv"
_COLUMNS = {"source_path", "start_frame", "end_frame", "new_name"}
_FPS = 20
# Seconds that HumanML3D drops from the start of every file of these sets before it counts frames.
_SKIPPED_SECONDS = {
    "Eyes_Japan_Dataset": 3,
    "MPI_HDM05": 3,
    "TotalCapture": 1,
    "MPI_Limits": 1,
    "Transitions_mocap": 0.5,
}


@dataclass(frozen=True)
class IndexRow:
    line: int
    file: PurePosixPath  # From AMASS's top folder, such as CMU/80/80_63_poses.npy.
    start: float  # Seconds, after the skipped ones.
    end: float | None
    text_name: str  # Of the file in texts/.

    @property
    def collection(self) -> str:
        return self.file.parts[0]


def is_index(path: Path) -> bool:
    """Whether a table's header is that of HumanML3D's index."""
    with path.open("rb") as file:
        header = file.readline(1000)
    return all(column.encode() in header for column in _COLUMNS)


def read_index(path: Path) -> Iterator[IndexRow]:
    lines = read_text(path).split("\n")
    reader = csv.DictReader(lines, delimiter=max(",;\t", key=lines[0].count), skipinitialspace=True, restval="")
    try:
        for row in reader:
            if any(row[column].strip() for column in _COLUMNS):
                file = PurePosixPath(row["source_path"].replace("\\", "/").rpartition("pose_data/")[2].strip())
                start, end = int(float(row["start_frame"])), int(float(row["end_frame"]))
                if not file.parts or start < 0:
                    raise ValueError
                name = PurePosixPath(row["new_name"].strip()).with_suffix(".txt").name
                yield IndexRow(reader.line_num, file, start / _FPS, end / _FPS if end > 0 else None, name)
    except (ValueError, OverflowError, KeyError, csv.Error):
        cure = "Download HumanML3D's index.csv again."
        raise fault(path, reader.line_num, f"a path, two frame numbers and a name are needed. {cure}") from None


def apply_index(path: Path, folder: Path, entries: list[Entry]) -> tuple[set[Path], list[IndexRow]]:
    """Add the sentences to the entries of the source in `folder`.

    Return the text files that the index names, and its rows that have no motion file although their collection has.
    """
    by_key: dict[Hashable, list[Entry]] = defaultdict(list)
    for entry in entries:
        for key in {cmu.take_number(entry.file.stem), _amass_key(PurePosixPath(folder.name) / entry.file)} - {None}:
            by_key[key].append(entry)
    captioned = {entry.name: {caption.text for caption in entry.captions} for entry in entries}
    rows, texts = list(read_index(path)), path.parent / "texts"
    if not texts.is_dir() and (path.parent / "HumanML3D" / "texts").is_dir():  # As in its repository.
        texts = path.parent / "HumanML3D" / "texts"
    collections, unmatched = set(), []
    for row in rows:
        key = cmu.take_number(row.file.stem) if row.collection == "CMU" else _amass_key(row.file)
        if key not in by_key:
            unmatched.append(row)
            continue
        if not texts.is_dir():
            raise fault(path, None, f"its sentences are missing. Unpack HumanML3D's texts.zip as {texts}.")
        collections.add(row.collection)
        for entry in by_key[key]:
            _add_captions(entry, row, texts / row.text_name, _time_scale(folder / entry.file), captioned[entry.name])
    named = {texts / f"{mirror}{row.text_name}" for row in rows for mirror in ("", "M")}
    return named, [row for row in unmatched if row.collection in collections]


def rate_problem(entry: Entry, seconds: float, fps: float) -> str:
    """Say so if a take is much shorter than the index has it, which means that its captions would be misplaced."""
    if seconds + 0.5 > 0.8 * entry.min_seconds:
        return ""
    return (
        f"HumanML3D describes it up to {entry.min_seconds:.1f} s, but at {fps:g} fps it lasts {seconds:.1f} s. "
        "Give its true rate under `fps_for` in source.yaml; some CMU takes are 60 fps."
    )


def _add_captions(entry: Entry, row: IndexRow, text_file: Path, scale: float, known: set[str]) -> None:
    try:
        captions = read_sidecar(text_file)
    except FileNotFoundError:
        entry.problem = f"{text_file} is missing. Unpack HumanML3D's texts.zip again."
        return
    except StickgenError as error:
        entry.problem = str(error)
        return
    skipped = _SKIPPED_SECONDS.get(row.collection, 0)
    for caption in captions:
        ends = [end for end in (row.end, caption.end and row.start + caption.end) if end]
        start, end = row.start + caption.start, min(ends, default=None)
        if end is not None and start >= end:
            start, end = row.start, row.end
        if caption.text not in known:
            entry.captions.append(Caption(caption.text, "", (skipped + start) * scale, end and (skipped + end) * scale))
    entry.min_seconds = max(entry.min_seconds, (row.end or 0) * scale)


def _amass_key(file: PurePosixPath) -> tuple[str, str]:
    """The subject's folder and the take. AMASS's releases differ in the top folder, the ending and the punctuation."""
    stem = re.sub(r"_(poses|stageii)$", "", file.stem)
    return re.sub(r"[\W_]", "_", folded(file.parent.name)), re.sub(r"[\W_]", "_", folded(stem))


def _time_scale(path: Path) -> float:
    """True seconds in one of HumanML3D's. It keeps every n-th frame, which from 250 fps is not quite 20 fps."""
    if path.suffix.lower() != ".npz":
        return 1.0
    try:
        with np.load(path) as arrays:
            rate = next(float(arrays[key].item()) for key in ("mocap_framerate", "mocap_frame_rate") if key in arrays)
        return int(rate / _FPS) * _FPS / rate or 1.0
    except (StopIteration, ValueError, TypeError, ArithmeticError, EOFError, OSError, zipfile.BadZipFile):
        return 1.0  # Reading the motion will report the fault.
