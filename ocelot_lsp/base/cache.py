"""Files that are slow to make and depend only on their key. Deleting the folder is always safe."""

import hashlib
import os
import tempfile
from collections.abc import Callable, Sequence
from contextlib import suppress
from pathlib import Path

from ocelot_lsp.base.files import encode

MOST_BYTES = 256 << 20
_STORES_BETWEEN_TRIMS = 64  # on average


def cache_folder() -> Path:
    return Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache") / "ocelot"


def cached(key: Sequence[str | bytes], make: Callable[[], bytes]) -> bytes:
    """The bytes stored under `key`, made first if they are missing or damaged."""
    digest = hashlib.sha256(b"\0".join(encode(part) if isinstance(part, str) else part for part in key)).digest()
    path = cache_folder() / digest[:16].hex()
    with suppress(OSError):
        stored = path.read_bytes()
        if stored[:32] == hashlib.sha256(stored[32:]).digest():
            with suppress(OSError):
                path.touch()
            return stored[32:]
    data = make()
    with suppress(OSError):  # a cache that cannot be written only costs time
        path.parent.mkdir(parents=True, exist_ok=True, mode=0o700)
        with tempfile.NamedTemporaryFile(dir=path.parent, delete=False) as draft:
            draft.write(hashlib.sha256(data).digest() + data)
        Path(draft.name).replace(path)
        if digest[-1] % _STORES_BETWEEN_TRIMS == 0:
            trim(MOST_BYTES)
    return data


def trim(most_bytes: int) -> None:
    """Remove what has gone unused the longest."""
    files = [(entry.stat(), entry.path) for entry in os.scandir(cache_folder()) if entry.is_file()]
    for status, path in sorted(files, key=lambda file: -file[0].st_mtime_ns):
        most_bytes -= status.st_size
        if most_bytes < 0:
            Path(path).unlink(missing_ok=True)
