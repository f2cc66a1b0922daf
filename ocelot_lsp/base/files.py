"""Reading and writing the user's files without losing a byte."""

import os
import shutil
from pathlib import Path

import webencodings

from ocelot_lsp.base.errors import OcelotError
from ocelot_lsp.base.scratch import removed_if_killed


def decode(data: bytes) -> str:
    """Text that `encode` turns back into the same bytes, whatever their encoding."""
    return data.decode("utf-8", "surrogateescape")


def encode(text: str) -> bytes:
    return text.encode("utf-8", "surrogateescape")


def readable(data: bytes) -> str:
    """Return text to show. A byte that is not UTF-8 becomes a replacement character."""
    return data.decode("utf-8-sig", "replace")


def read_text(path: Path) -> str:
    """Read a file of settings. It is UTF-8 unless a byte order mark says otherwise, and no other byte is lost."""
    text: str = webencodings.decode(read(path), "utf-8", "surrogateescape")[0]
    return text


def read(path: Path) -> bytes:
    try:
        return path.read_bytes()
    except OSError as error:
        raise OcelotError(f"Cannot read {path}: {error.strerror}. Check the path.") from None


def check_writable(path: Path) -> None:
    """Fail now, and not after the search, if `path` cannot be written."""
    folder = next(parent for parent in path.parents if os.path.lexists(parent))
    if path.is_dir():
        raise _unwritable(path, "it is a folder")
    if not folder.is_dir():
        raise _unwritable(path, f"{folder} is not a folder")
    if path.exists() and not path.is_file():
        raise _unwritable(path, "it is not a regular file")
    if not os.access(folder, os.W_OK) or (path.exists() and not os.access(path, os.W_OK)):
        raise _unwritable(path, "permission denied")


def write_atomically(path: Path, data: bytes) -> None:
    """Leave either the old file or the whole new one. A symbolic link is followed, and the mode is kept."""
    path = path.resolve()
    draft = path.with_name(f".ocelot-{os.urandom(16).hex()}")
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        with removed_if_killed(draft):
            try:
                with draft.open("xb") as stream:
                    stream.write(data)
                    stream.flush()
                    os.fsync(stream.fileno())
                if path.exists():
                    shutil.copymode(path, draft)
                draft.replace(path)
            finally:
                draft.unlink(missing_ok=True)
    except OSError as error:
        raise _unwritable(path, error.strerror or str(error)) from None


def remove_if_unchanged(path: Path, old: bytes | None) -> bool:
    if not (path.is_file() and read(path) == old):
        return False
    try:
        path.unlink()
    except OSError as error:
        raise _unwritable(path, error.strerror or str(error)) from None
    return True


def _unwritable(path: Path, why: str) -> OcelotError:
    return OcelotError(f"Cannot write {path}: {why}. Choose another place, or fix that one.")
