"""Makes a plain folder fail, for a pod's Python, as a network volume does: when full, and when a test says so."""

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


def _spoil_writes(event, arguments):
    """Each file in VOLUME.faults spoils one write. Its name begins with `empty` or `EIO`, and it holds a pattern."""
    if event == "os.rename" and Path(arguments[0]).is_relative_to(VOLUME):
        for fault in sorted(VOLUME.with_suffix(".faults").glob("*")):
            with suppress(FileNotFoundError):
                if Path(arguments[1]).match(fault.read_text()):
                    fault.unlink()
                    if fault.name.startswith("EIO"):
                        raise OSError(errno.EIO, os.strerror(errno.EIO))
                    return os.truncate(arguments[0], 0)


sys.addaudithook(_refuse_when_full)
sys.addaudithook(_spoil_writes)
