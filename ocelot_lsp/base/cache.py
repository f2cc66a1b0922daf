"""Bytes that are slow to make and depend only on their key. Deleting or damaging the folder is always safe."""

import fcntl
import hashlib
import os
import pickle
import time
import zlib
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from functools import cache
from pathlib import Path
from typing import Any

from ocelot_lsp.base.errors import UsageError
from ocelot_lsp.base.files import encode

Key = Sequence[str | bytes]

LIMIT_VARIABLE, _DEFAULT_MEGABYTES = "OCELOT_CACHE_MB", 1024
_TRIMS = 32  # on average, while as many bytes are stored as the limit
_BLOCK = 4096  # the least that a file takes on a disk
_MAX_WAITING = 60  # seconds, for another run that is making the same
_PACKAGE = Path(__file__).parents[1]
_OWN_SUFFIXES = (".py", ".c", ".h", ".j2")


def cache_folder() -> Path:
    return Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache") / "ocelot"


def digest(*parts: str | bytes) -> str:
    data = b"\0".join(encode(part) if isinstance(part, str) else part for part in parts)
    return hashlib.sha256(data).hexdigest()[:32]


@cache
def own_version() -> str:
    """Return a digest of Ocelot's code and templates, which is the same wherever and however they are installed."""
    folders = (_PACKAGE, *(() if (_PACKAGE / "templates").is_dir() else (_PACKAGE.parent / "templates",)))
    contents = []
    for root, _, names in (each for folder in folders for each in os.walk(folder)):
        for name in (name for name in names if name.endswith(_OWN_SUFFIXES)):
            with open(f"{root}/{name}", "rb", buffering=0) as file:  # noqa: PTH123 - pathlib doubles the time
                contents.append(file.read())
    return digest(*sorted(contents))


def cached(key: Key, make: Callable[[], bytes], *, still_holds: Callable[[], bool] = lambda: True) -> bytes:
    """Return the bytes stored under `key`, made first if they are missing. `still_holds` sees a change meanwhile."""
    if (data := fetch(key)) is not None:
        return data
    with _alone(key):
        if (data := fetch(key)) is None:
            data = make()
            if still_holds():
                store(key, data)
    return data


def fetch(key: Key) -> bytes | None:
    path = cache_folder() / digest(*key)
    with suppress(OSError):
        stored = path.read_bytes()
        if stored[:32] == _seal(path, stored[32:]):
            with suppress(OSError):
                os.utime(path)
            return stored[32:]
    return None


def store(key: Key, data: bytes) -> None:
    path, limit = cache_folder() / digest(*key), _limit()
    draft = path.with_name(f"{path.name}.{os.urandom(4).hex()}")
    try:
        path.parent.mkdir(parents=True, exist_ok=True, mode=0o700)
        draft.write_bytes(_seal(path, data) + data)
        draft.replace(path)
        if int(path.name[:8], 16) / 16**8 * limit <= _TRIMS * max(len(data), _BLOCK):
            trim(limit)
    except OSError:  # a cache that cannot be written only costs time
        with suppress(OSError):
            draft.unlink()


def fetch_object(key: Key) -> Any:
    """Return the object stored under `key`, or None.

    Objects are kept apart for each version of Ocelot, whose classes they are of.
    """
    data = fetch([own_version(), *key])
    return None if data is None else pickle.loads(zlib.decompress(data))


def store_object(key: Key, value: object) -> None:
    store([own_version(), *key], zlib.compress(pickle.dumps(value), 1))


def trim(most_bytes: int) -> None:
    """Remove what has gone unused the longest."""
    files = []
    for entry in os.scandir(cache_folder()):
        with suppress(OSError):  # another run may be trimming too
            files += [(entry.stat(), entry.path)] if entry.is_file() else []
    for status, path in sorted(files, key=lambda file: -file[0].st_mtime_ns):
        most_bytes -= max(status.st_size, _BLOCK)
        if most_bytes < 0:
            Path(path).unlink(missing_ok=True)


def _seal(path: Path, data: bytes) -> bytes:
    return hashlib.sha256(path.name.encode() + data).digest()


def _limit() -> int:
    text = os.environ.get(LIMIT_VARIABLE) or str(_DEFAULT_MEGABYTES)
    if not text.isdecimal():
        raise UsageError(f"{LIMIT_VARIABLE} is '{text}'. Make it a whole number of megabytes.")
    return int(text) << 20


@contextmanager
def _alone(key: Key) -> Iterator[None]:
    """Hold a lock for the key.

    The files of a project need the same objects at the same time, and only one of them should compile each.
    """
    path, lock = cache_folder() / f"{digest(*key)}.lock", None
    with suppress(OSError):
        path.parent.mkdir(parents=True, exist_ok=True, mode=0o700)
        lock, deadline = os.open(path, os.O_CREAT | os.O_WRONLY, 0o600), time.monotonic() + _MAX_WAITING
        while time.monotonic() < deadline:
            with suppress(BlockingIOError):
                fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
                break
            time.sleep(0.01)
    try:
        yield
    finally:
        if lock is not None:
            with suppress(OSError):
                path.unlink()
            os.close(lock)
