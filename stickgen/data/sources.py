"""What a source's folder holds: its motion files, each with its captions, found without reading any motion."""

import os
import re
import unicodedata
from collections import defaultdict
from dataclasses import dataclass, field
from pathlib import Path, PurePosixPath

from stickgen.data.captions import Caption, Row, read_sidecar, read_table
from stickgen.data.source_settings import SourceSettings, read_settings
from stickgen.errors import StickgenError
from stickgen.motion.read.capture import fault
from stickgen.motion.read.formats import READERS

TABLES = (".csv", ".tsv")


@dataclass
class Entry:
    file: PurePosixPath  # From the source's folder.
    name: str  # Unique in the source.
    take: str  # Shared by the files that hold one performance.
    captions: list[Caption] = field(default_factory=list)
    split: str = ""
    mirrorable: bool = True
    problem: str = ""  # Why its own caption file could not be read.


@dataclass
class Source:
    folder: Path
    settings: SourceSettings
    entries: list[Entry]
    orphans: list[dict[str, str]]  # Captions without clips: the `file` they name, and `where` they stand.


def is_hidden(name: str) -> bool:
    return name.startswith((".", "~$")) or name == "__MACOSX"


def list_files(folder: Path) -> list[PurePosixPath]:
    """Every visible file, through links too, in an order that no file system decides."""
    files = []
    visited = set()
    for parent, folders, names in os.walk(folder, followlinks=True):
        here = Path(parent)
        if here.resolve() in visited:
            folders.clear()
            continue
        visited.add(here.resolve())
        folders[:] = sorted(name for name in folders if not is_hidden(name))
        inside = PurePosixPath(here.relative_to(folder).as_posix())
        files += [inside / name for name in names if not is_hidden(name)]
    return sorted(files)


def scan(folder: Path) -> Source:
    files = list_files(folder)
    source = Source(folder, read_settings(folder), [], [])
    texts = {_folded(str(file.with_suffix(""))): file for file in files if file.suffix.lower() == ".txt"}
    taken = set()
    for file in files:
        if file.suffix.lower() in READERS:
            take = unicodedata.normalize("NFC", str(file.with_suffix("")))
            entry = Entry(file, take + file.suffix if take in taken else take, take)
            taken.add(take)
            source.entries.append(entry)
            if text := texts.get(_folded(take)):
                try:
                    entry.captions = read_sidecar(folder / text)
                except StickgenError as error:
                    entry.problem = str(error)
    _apply_tables(source, [file for file in files if file.suffix.lower() in TABLES])
    return source


def _folded(text: str) -> str:
    return unicodedata.normalize("NFC", text).casefold()


def _apply_tables(source: Source, tables: list[PurePosixPath]) -> None:
    by_stem = defaultdict(list)
    for entry in source.entries:
        by_stem[_folded(entry.file.stem)].append(entry)
    for table in tables:
        path = source.folder / table
        rows = read_table(path)
        if rows is None and table.stem.lower() == "captions":
            raise fault(path, None, "no line names its columns. Make the first line `file,caption`.")
        for row in rows or []:
            entries = _named(row, path, table.parent, by_stem)
            for entry in entries:
                entry.captions += row.captions
            if row.captions and not entries:
                source.orphans.append({"file": row.file, "where": f"{table}, line {row.line}"})


def _named(row: Row, table: Path, beside: PurePosixPath, by_stem: dict[str, list[Entry]]) -> list[Entry]:
    """The clips that a row names, with or without their folders and extension."""
    written = _folded(row.file).replace("\\", "/")
    named = PurePosixPath(written)
    if not named.name:
        return []
    stem, suffix = (named.stem, named.suffix) if named.name not in by_stem else (named.name, "")
    if suffix and not re.fullmatch(r"\.[a-z]\w*", suffix):
        return []
    found = by_stem.get(stem, [])
    folders = tuple(part for part in named.parent.parts if part != "..")
    absolute = bool(re.match(r"/|[a-z]:/", written))

    def fit(entry: Entry) -> tuple[bool, int, bool, bool, bool] | None:
        own = PurePosixPath(_folded(str(entry.file.parent))).parts
        shared = len(os.path.commonprefix([own[::-1], folders[::-1]]))
        if shared < min(len(own), len(folders)) and not absolute:
            return None
        exact = own == (*PurePosixPath(_folded(str(beside))).parts, *folders)
        near = entry.file.is_relative_to(beside)
        return exact, shared, near, entry.file.suffix.lower() == suffix, entry.file.stem in row.file

    fits = [(score, entry) for entry in found if (score := fit(entry))]
    best = [entry for score, entry in fits if score == max(score for score, _ in fits)]
    if len({entry.take for entry in best}) > 1:
        choices = " or ".join(str(entry.file) for entry in best[:3])
        raise fault(table, row.line, f"{row.file!r} could be {choices}. Give its folder too.")
    return best
