"""Where a run reads the source and the test file, and where its result goes: the disk, or an editor's buffers."""

import fcntl
import os
from contextlib import suppress
from pathlib import Path

from ocelot_lsp.base.files import read, write_atomically


class Workspace:
    def read(self, path: Path) -> bytes | None:
        """Return the file's bytes, or None if there is no such file."""
        return read(path) if path.exists() else None

    def write(self, path: Path, old: bytes | None, new: bytes) -> bool:
        """Replace `old` with `new`. Returns False, and changes nothing, if the file no longer holds `old`."""
        with suppress(OSError):  # writing will say what is wrong
            path.parent.mkdir(parents=True, exist_ok=True)  # or two runs might lock different folders
        lock = os.open(next(folder for folder in path.resolve().parents if folder.is_dir()), os.O_RDONLY)
        try:
            with suppress(OSError):  # not every file system has locks
                fcntl.flock(lock, fcntl.LOCK_EX)
            if Workspace.read(self, path) != old:
                return False
            if new != old:
                write_atomically(path, new)
            return True
        finally:
            os.close(lock)
