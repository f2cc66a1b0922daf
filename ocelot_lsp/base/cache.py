"""Files that are slow to make and depend only on their key. Deleting the folder is always safe."""

import hashlib
import os
from collections.abc import Callable, Sequence
from contextlib import suppress
from pathlib import Path

from ocelot_lsp.base.errors import OcelotError
from ocelot_lsp.base.files import encode, write_atomically


def cache_folder() -> Path:
    return Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache") / "ocelot"


def cached(key: Sequence[str], make: Callable[[], bytes]) -> bytes:
    """The bytes stored under `key`, made first if they are missing or damaged."""
    path = cache_folder() / hashlib.sha256(encode("\0".join(key))).hexdigest()[:32]
    with suppress(OSError):
        stored = path.read_bytes()
        if stored[:32] == hashlib.sha256(stored[32:]).digest():
            return stored[32:]
    data = make()
    with suppress(OcelotError):  # a cache that cannot be written only costs time
        write_atomically(path, hashlib.sha256(data).digest() + data)
    return data
