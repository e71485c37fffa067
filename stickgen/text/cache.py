"""Embeddings already computed, so that a new file costs only its own captions. Safe to delete."""

import io
import sqlite3
from collections.abc import Iterator, Sequence
from contextlib import closing
from pathlib import Path

import numpy as np

from stickgen.motion.skeleton import Array
from stickgen.text.encoders import TextEncoder

_CHUNK = 4096


class EmbeddingCache:
    def __init__(self, file: Path, encoder: TextEncoder) -> None:
        self._file, self._encoder = file, encoder
        self.computed = 0

    def embeddings(self, texts: Sequence[str]) -> Iterator[Array]:
        self._file.parent.mkdir(parents=True, exist_ok=True)
        with closing(sqlite3.connect(self._file, timeout=600)) as database:
            database.execute("CREATE TABLE IF NOT EXISTS embeddings (text TEXT PRIMARY KEY, array BLOB)")
            for start in range(0, len(texts), _CHUNK):
                chunk = texts[start : start + _CHUNK]
                marks = ",".join("?" * len(chunk))
                known = dict(database.execute(f"SELECT text, array FROM embeddings WHERE text IN ({marks})", chunk))
                missing = [text for text in dict.fromkeys(chunk) if text not in known]
                new = dict(zip(missing, map(_packed, self._encoder.encode(missing)), strict=True))
                with database:
                    database.executemany("INSERT OR REPLACE INTO embeddings VALUES (?, ?)", new.items())
                self.computed += len(new)
                known.update(new)
                yield from (np.load(io.BytesIO(known[text])) for text in chunk)


def _packed(array: Array) -> bytes:
    buffer = io.BytesIO()
    np.save(buffer, array)
    return buffer.getvalue()
