"""Which clips a caption table's row names. People write an id with or without its folders and extension."""

import re
import unicodedata
from collections import defaultdict
from pathlib import PurePosixPath

from stickgen.data.entry import Entry


def folded(name: object) -> str:
    """A name as Windows compares it, and with accents composed, which macOS stores apart."""
    return unicodedata.normalize("NFC", str(name)).casefold()


class ClipIndex:
    def __init__(self, entries: list[Entry]) -> None:
        self._by_stem = defaultdict(list)
        self._by_number = defaultdict(list)
        for entry in entries:
            self._by_stem[folded(entry.file.stem)].append(entry)
            if entry.file.stem.isdigit():
                self._by_number[entry.file.stem.lstrip("0")].append(entry)

    def find(self, written: str, beside: PurePosixPath) -> list[Entry]:
        """The clips that fit best, for a table in the folder `beside`."""
        text = folded(written).replace("\\", "/")
        named = PurePosixPath(text)
        stem, suffix = named.name, ""
        if stem not in self._by_stem and re.fullmatch(r"\.[a-z]\w*", named.suffix):
            stem, suffix = named.stem, named.suffix
        folders = tuple(part for part in named.parent.parts if part != "..")
        absolute = bool(re.match(r"/|[a-z]:/", text))
        fits = []
        for entry in self._by_stem.get(stem) or self._by_number.get(stem, []):  # Spreadsheets drop leading zeros.
            own = PurePosixPath(folded(entry.file.parent)).parts
            alike = [ours == theirs for ours, theirs in zip(own[::-1], folders[::-1], strict=False)]
            if all(alike) or absolute:
                exact = own == (*PurePosixPath(folded(beside)).parts, *folders)
                shared, near = [*alike, False].index(False), entry.file.is_relative_to(beside)
                same_kind, same_case = entry.file.suffix.lower() == suffix, entry.file.stem in written
                fits.append(((exact, shared, near, same_kind, same_case), entry))
        best = max((score for score, _ in fits), default=None)
        return [entry for score, entry in fits if score == best]
