"""Run stickgen, and kill it just after it opens a project file for writing, once at each place in the code.

    python killed_at_write.py FOLDER ARGUMENTS...

FOLDER gets a file for each place so far, which holds the path that was being written.
"""

import hashlib
import os
import signal
import sys
import threading
import traceback
from contextlib import suppress
from pathlib import Path

from stickgen.cli.main import main

PLACES, ROOT = Path(sys.argv.pop(1)), Path.cwd()
KILLING = threading.Lock()  # Keeps the hook from seeing its own writes.


def kill_at_new_write(event, arguments):
    if event != "open" or KILLING.locked():
        return
    name, _, flags = arguments
    if isinstance(name, int) or not flags & (os.O_WRONLY | os.O_RDWR):
        return
    path = Path(os.fsdecode(name)).resolve()
    if not path.is_relative_to(ROOT) or not path.parent.is_dir():
        return
    stack = [(frame.f_code.co_filename, line) for frame, line in traceback.walk_stack(sys._getframe(1))]
    place = PLACES / hashlib.sha256(repr(stack).encode()).hexdigest()
    if not place.exists() and KILLING.acquire():
        place.write_text(str(path.relative_to(ROOT)))
        with suppress(FileExistsError):
            os.open(path, flags, 0o666)  # The hook runs before the file is made or emptied.
        os.kill(os.getpid(), signal.SIGKILL)


sys.addaudithook(kill_at_new_write)
main()
