"""Read captions from a table as people save one, or from a text file beside the clip."""

import csv
import math
import re
import unicodedata
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path, PurePath

from stickgen.files import read_text
from stickgen.motion.read.capture import fault

NO_CAPTION = {"", "unknown", "n/a", "na", "none", "null", "nan", "-", "?", "#n/a"}
# What a column may be called, in lower case with nothing between the words. An earlier name wins.
COLUMNS = {
    "file": (
        "file", "filename", "filepath", "path", "motionfile", "bvhfile", "bvh", "clip", "clipname", "clipid",
        "motionid", "motionname", "take", "takename", "motion", "animation", "animationname", "name", "id",
    ),
    "caption": ("caption", "description", "text", "prompt", "sentence", "annotation", "desc", "label"),
    "action": ("action", "category", "class"),
    "start": ("start", "starttime", "begin", "from"),
    "end": ("end", "endtime", "stop", "to"),
}  # fmt: skip
HEADER_WITHIN = 200
QUOTING = 'Quote the whole cell, with "" for each ".'
TEXT_TABLE = re.compile(r"(captions|cmu-mocap-index.*)\.txt", re.I)  # CMU's lists a take a line, with no header.


@dataclass(frozen=True)
class Caption:
    text: str
    action: str = ""
    start: float = 0.0  # Seconds from the file's first frame.
    end: float | None = None


@dataclass(frozen=True)
class Row:
    line: int
    file: str
    captions: list[Caption]
    inner_ids: tuple[str, ...] = ()  # If a quoted cell spans lines: the ids that those lines would have as rows.


def tidy(text: str) -> str:
    """Return the text on one line in composed form, or "" for a word that stands for no caption."""
    text = " ".join(unicodedata.normalize("NFC", text).split())
    return "" if text.lower().rstrip(".") in NO_CAPTION else text


def read_sidecar(path: Path) -> list[Caption]:
    """Read a caption a line. HumanML3D's lines go on with #tagged words#start#end.

    There 0#0 means the whole clip, and so do the few published times that are NaN, equal or reversed.
    """
    captions = []
    for number, line in enumerate(read_text(path).split("\n"), 1):
        text, start, end = line, 0.0, None
        if timed := re.fullmatch(r"(.*)#[^#]*#([\d.]+|nan)#([\d.]+|nan)\s*", line):
            text = timed[1]
            first, last = (_seconds(path, number, time) for time in timed.groups()[1:])
            if first < last or not last:
                start, end = first, last or None
        if tidy(text):
            captions.append(Caption(tidy(text), "", start, end))
    return captions


def is_table(file: PurePath) -> bool:
    return file.suffix.lower() in (".csv", ".tsv") or bool(TEXT_TABLE.fullmatch(file.name))


def read_table(path: Path) -> list[Row]:
    """Read the rows under the first line that names both a file column and a caption column."""
    lines = read_text(path).split("\n")
    if path.name.startswith("cmu") and path.suffix == ".txt":
        found = ((number, re.fullmatch(r"(\d+_\d+)\s+(.*)", line.strip())) for number, line in enumerate(lines, 1))
        return [Row(number, row[1], [Caption(tidy(row[2]))]) for number, row in found if row and tidy(row[2])]
    for above, line in enumerate(lines[:HEADER_WITHIN]):
        for delimiter in ",;\t":
            header = next(csv.reader([line[:10_000]], delimiter=delimiter, skipinitialspace=True), [])
            columns = _columns(header)
            if columns["file"] and columns["caption"]:
                _check_header(path, above + 1, header, columns)
                return list(_rows(path, lines, above + 1, delimiter, header, columns))
    raise fault(path, None, "no line names a file column and a caption column. Make the first line `file,caption`.")


def _columns(header: list[str]) -> dict[str, list[int]]:
    """Map each role to its columns. `Caption 2`, `start (s)` and CMU's `DESCRIPTION from ...` go by the first word."""
    bare = [re.sub(r"\(.*\)|\[.*\]|\bfrom .*|[ _](s|secs?|seconds)$", "", cell.strip().lower()) for cell in header]
    names = [re.sub(r"[\W\d_]", "", cell) for cell in bare]
    columns = {}
    for role, accepted in COLUMNS.items():
        found = ([index for index, name in enumerate(names) if name in (word, f"{word}s")] for word in accepted)
        columns[role] = next(filter(None, found), [])
    return columns


def _check_header(path: Path, line: int, header: list[str], columns: dict[str, list[int]]) -> None:
    for cell in header:
        if re.search(r"start|end|begin|stop", cell, re.I) and re.search(r"frame|(\b|_)ms\b", cell, re.I):
            raise fault(path, line, f"the column {cell!r} is not in seconds. Give `start` and `end` in seconds.")
    for role, found in columns.items():
        if len(found) > 1 and role != "caption":
            raise fault(path, line, f"{len(found)} columns could be the `{role}` column. Rename all but one.")


def _rows(
    path: Path, lines: list[str], above: int, delimiter: str, header: list[str], columns: dict[str, list[int]]
) -> Iterator[Row]:
    width = max(index for index, cell in enumerate(header) if cell.strip()) + 1
    reader = csv.reader(
        (f"{line}\n" for line in lines[above:]), delimiter=delimiter, skipinitialspace=True, strict=True
    )
    while True:
        line = above + reader.line_num + 1
        try:
            cells = next(reader)
        except StopIteration:
            return
        except csv.Error:
            raise fault(path, line, f"a quotation mark is not closed, or text follows it. {QUOTING}") from None
        spanned = lines[line - 1 : above + reader.line_num]
        if any(cell.strip() for cell in cells[len(header) :]):
            if width - 1 not in columns["caption"]:
                raise fault(
                    path, line, f"the row has more cells than the header. Quote a caption that holds {delimiter!r}."
                )
            cells[width - 1 :] = [f"{delimiter} ".join(cell for cell in cells[width - 1 :] if cell.strip())]
        cells += [""] * (len(header) - len(cells))
        cell = {role: cells[found[0]].strip() if found else "" for role, found in columns.items()}
        texts = [text for index in columns["caption"] if (text := tidy(cells[index]))]
        if (cell["file"] or texts) and cells != header:
            start, end = _span(path, line, cell["start"], cell["end"])
            captions = [Caption(text, tidy(cell["action"]), start, end) for text in texts]
            yield Row(line, cell["file"], captions, _inner_ids(spanned, delimiter, columns, len(header), cell["file"]))


def _inner_ids(
    lines: list[str], delimiter: str, columns: dict[str, list[int]], width: int, own: str
) -> tuple[str, ...]:
    """Return what stands in the file column of each line of a row that spans several, apart from the row's own id.

    Two stray quotation marks are valid CSV, and only these ids tell the rows between them from a caption's lines.
    """
    if len(lines) < 2:
        return ()
    # A caption may hold the delimiter, so count columns from the side that has none.
    column = columns["file"][0] - (width if columns["file"][0] > columns["caption"][0] else 0)
    split = [line.split(delimiter) for line in lines]
    ids = [cells[column].strip(' "') for cells in split if len(cells) >= max(2, column + 1, -column)]
    if own in ids:
        ids.remove(own)
    return tuple(ids)


def _span(path: Path, line: int, start: str, end: str) -> tuple[float, float | None]:
    first, last = _seconds(path, line, start), _seconds(path, line, end)
    if last and last < first:
        raise fault(path, line, f"the caption ends at {last:g} s, before it starts at {first:g} s. Correct the times.")
    return first, last or None


def _seconds(path: Path, line: int, cell: str) -> float:
    """Parse 2.5, 2,5, 2.5s or 1:02.5; 0 for an empty cell."""
    time = unicodedata.normalize("NFKC", tidy(cell) or "0")
    try:
        parts = [float(part) for part in time.removesuffix("s").replace(",", ".").split(":")]
    except ValueError:
        parts = [math.nan]
    if len(parts) > 3 or not all(0 <= part < 1e9 for part in parts):
        raise fault(path, line, f"{cell[:40]!r} is not a time. Give seconds, such as 2.5 or 1:02.5.")
    return sum(part * 60**place for place, part in enumerate(reversed(parts)))
