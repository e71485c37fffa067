"""Holds a pod's Python to its volume's size, which a plain folder does not."""

import errno
import os
import sys
from contextlib import suppress
from pathlib import Path

VOLUME = Path(os.environ["VOLUME"])


def _used():
    total = 0
    for file in VOLUME.rglob("*"):
        with suppress(OSError):
            total += file.stat().st_size if file.is_file() else 0
    return total


def _refuse_when_full(event, arguments):
    if event == "os.rename" and Path(arguments[0]).is_relative_to(VOLUME):
        with suppress(FileNotFoundError, ValueError):
            if _used() > int(VOLUME.with_suffix(".quota").read_text()):
                raise OSError(errno.EDQUOT, os.strerror(errno.EDQUOT))


sys.addaudithook(_refuse_when_full)
