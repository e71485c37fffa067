"""One motion file of a source."""

from dataclasses import dataclass, field
from pathlib import PurePosixPath

from stickgen.data.captions import Caption


@dataclass
class Entry:
    file: PurePosixPath  # From the source's folder.
    name: str  # Unique in the source.
    take: str  # Shared by the files that hold one performance.
    captions: list[Caption] = field(default_factory=list)
    split: str = ""
    mirrorable: bool = True
    problem: str = ""  # Why its own caption file could not be read.
