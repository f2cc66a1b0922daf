"""The files that a compilation reads, and whether they still hold what they did. Checking that runs no compiler."""

import os
import re
import time
from collections.abc import Collection, Iterable
from contextlib import suppress
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path

from ocelot_lsp.base.cache import digest, fetch_object, store_object
from ocelot_lsp.base.observer import Observer
from ocelot_lsp.base.process import run
from ocelot_lsp.project.flags import Flags, is_file
from ocelot_lsp.project.toolchain import Compiler

_ENTERED = re.compile(rb'^# \d+ "([^<].*)" 1', re.MULTILINE)
_SEARCHED = ("-I", "-iquote", "-isystem", "-idirafter")
_SEARCH_VARIABLES = ("CPATH", "C_INCLUDE_PATH")
_SETTLED_NANOSECONDS = 2_000_000_000  # a younger file can change again and keep its time stamp


@dataclass(frozen=True)
class Snapshot:
    """Files, each with a digest of its content. One that is absent has an empty one."""

    files: tuple[tuple[str, str], ...] = ()

    @staticmethod
    def of(paths: Iterable[str | Path]) -> "Snapshot":
        return Snapshot(tuple((path, _content_digest(path)) for path in sorted({*map(str, paths)})))

    def __add__(self, other: "Snapshot") -> "Snapshot":
        return Snapshot(tuple(sorted({*self.files, *other.files})))

    @property
    def present(self) -> list[Path]:
        return [Path(path) for path, content in self.files if content]

    @property
    def digest(self) -> str:
        return digest(*(part for pair in self.files for part in pair))

    def is_older_than(self, nanoseconds: int) -> bool:
        with suppress(OSError):
            return all(path.stat().st_ctime_ns < nanoseconds for path in self.present)
        return False

    def is_current(self) -> bool:
        return all(_content_digest(path) == content for path, content in self.files)


def read_by_compiler(
    compiler: Compiler, flags: Flags, file: Path, *, observer: Observer | None = None
) -> Snapshot | None:
    """None if a header is missing."""
    command = [*compiler.command, "-E", "-w", *flags.compiling.where(_may_define).words(), "-x", "c", str(file)]
    key = ["headers", compiler.identity, *command, *(os.environ.get(name, "") for name in _SEARCH_VARIABLES)]
    known: Snapshot | None = fetch_object(key)
    if known and known.is_current():
        return known
    if (result := run(command, observer=observer, seconds=120)).status:
        return None
    headers = {unquoted(name) for name in _ENTERED.findall(result.output)}
    store_object(key, snapshot := Snapshot.of(headers_and_rivals(file, headers, flags)))
    return snapshot


def headers_and_rivals(file: Path, headers: Collection[str], flags: Flags) -> list[str]:
    """With the file itself, and the places where a new header would go before one of them."""
    folders = [str(file.parent), *(flag[1] for flag in flags.items if flag[0] in _SEARCHED)]
    names = {header.removeprefix(f"{folder}/") for folder in folders for header in headers}
    names |= {header.rpartition("/include/")[2] for header in headers}
    rivals = (f"{folder}/{name}" for folder in folders for name in names if not re.match(r"/|.*\bbits/", name))
    return [str(file), *headers, *rivals]


def libraries_of(flags: Flags) -> list[Path]:
    """The objects and libraries that the flags name by path, or that may be in one of their -L folders."""
    folders = [Path(flag[1]) for flag in flags.items if flag[0] == "-L"]
    names = [f"lib{flag[1]}.{suffix}" for flag in flags.items if flag[0] == "-l" for suffix in ("so", "a")]
    files = [Path(flag[0]) for flag in flags.items if is_file(flag) and not flag[0].endswith(".c")]
    return [*files, *(folder / name for folder in folders for name in names)]


@lru_cache(maxsize=4096)
def unquoted(name: bytes) -> str:
    """A file's name, from a line marker."""
    if b"\\" in name:
        name = name.decode("unicode_escape").encode("latin-1")
    return os.fsdecode(name)


def _may_define(flag: tuple[str, ...]) -> bool:
    """Warnings and debugging information change no macro, so builds that differ only in them share one answer."""
    return not re.match(r"-(W(?!p,)|w$|g)", flag[0])


def _content_digest(path: str) -> str:
    with suppress(OSError):
        status = os.stat(path)  # noqa: PTH116 - thousands of calls, and Path doubles their time
        is_settled = time.time_ns() - status.st_ctime_ns > _SETTLED_NANOSECONDS
        read = _digest_at if is_settled else _digest_at.__wrapped__
        return read(path, status.st_ino, status.st_ctime_ns, status.st_size)
    return ""


@lru_cache(maxsize=8192)
def _digest_at(path: str, *_: int) -> str:
    return digest(Path(path).read_bytes())
