"""The files that a compilation reads, and whether they still hold what they did. Checking that runs no compiler."""

import os
import re
import stat
import time
from collections.abc import Collection, Iterable
from contextlib import suppress
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path

from ocelot_lsp.base.cache import digest, fetch_object, store_object
from ocelot_lsp.base.observer import Observer
from ocelot_lsp.base.process import run
from ocelot_lsp.project.environment import build_environment, include_flags, library_folders
from ocelot_lsp.project.flags import Flags, is_c_file, is_file
from ocelot_lsp.project.preprocessor import run_preprocessor
from ocelot_lsp.project.toolchain import Compiler

_ENTERED = re.compile(rb'^# \d+ "([^<].*)" 1', re.MULTILINE)
_SEARCHED = ("-I", "-iquote", "-isystem", "-idirafter")
_QUOTED_INCLUDE = re.compile(rb'include[ \t]*"([^"\n]+)"')
# The group is empty if a macro gives the header's name. A definition of the operator, for old compilers, is skipped.
_HAS_INCLUDE = re.compile(rb'__has_include(?<!define __has_include)(?:_next)?\s*\(\s*(?:[<"]([^">\n]+))?')
_SEARCH_FOLDER = re.compile(r'^ (/.*)$|^ignoring nonexistent directory "(.*)"$', re.MULTILINE)
_SETTLED_NANOSECONDS = 2_000_000_000  # a younger file can change again and keep its time stamp


@dataclass(frozen=True)
class Snapshot:
    """Files, each with a digest of its content. One that is absent has an empty one."""

    files: tuple[tuple[str, str], ...] = ()

    @staticmethod
    def of(paths: Iterable[str | Path]) -> "Snapshot":
        return Snapshot(tuple((path, _content_digest(path)) for path in sorted({*map(str, paths)})))

    @staticmethod
    def unknown() -> "Snapshot":
        """Stand for files that cannot be listed. A snapshot that includes this one is never current."""
        return Snapshot((("", os.urandom(16).hex()),))

    def __add__(self, other: "Snapshot") -> "Snapshot":
        return Snapshot(tuple(sorted({*self.files, *other.files})))

    @property
    def present(self) -> list[Path]:
        return [Path(path) for path, content in self.files if path and content]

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
    """Return a snapshot of all that the compiler reads for a file, or None if a header is missing."""
    options = flags.compiling.where(_may_define).words()
    key = ["headers", compiler.identity, *options, str(file), build_environment()]
    known: Snapshot | None = fetch_object(key)
    if known and known.is_current():
        return known
    if (result := run_preprocessor(compiler, options, file, observer)).status:
        return None
    headers = {unquoted(name) for name in _ENTERED.findall(result.output)}
    store_object(key, snapshot := snapshot_of_source(compiler, flags, file, headers))
    return snapshot


def snapshot_of_source(compiler: Compiler, flags: Flags, file: Path, headers: Collection[str]) -> Snapshot:
    """Take the file, the headers that it read, and the places where a new header would change what it reads."""
    texts = {path: _content(path) for path in (str(file), *headers)}
    own = {path: text for path, text in texts.items() if path == str(file) or not path.startswith("/usr/")}
    folders = [str(file.parent), *(flag[1] for flag in (flags + include_flags()).items if flag[0] in _SEARCHED)]
    names = {header.removeprefix(f"{folder}/") for folder in folders for header in headers}
    names |= {header.rpartition("/include/")[2] for header in headers}
    places = _places_in(folders, [name for name in names if not re.match(r"/|.*\bbits/", name)])
    for path, text in own.items():
        places += (str(Path(path).parent / os.fsdecode(name)) for name in _QUOTED_INCLUDE.findall(text))

    probes = [(path, os.fsdecode(name)) for path, text in texts.items() for name in _HAS_INCLUDE.findall(text)]
    searched = _search_folders(compiler, flags) if probes else []
    for path, name in probes:
        if name:
            places += (str(folder / name) for folder in (Path(path).parent, *searched))
    snapshot = Snapshot.of([*texts, *places])
    if any(path in own and not name for path, name in probes):
        return snapshot + Snapshot.unknown()
    return snapshot


def _places_in(folders: Iterable[str], names: Iterable[str]) -> list[str]:
    """Return where each header would be in each folder. An absent subfolder stands for all that it would hold."""
    by_first_part: dict[str, list[str]] = {}
    for name in names:
        by_first_part.setdefault(name.partition("/")[0], []).append(name)
    return [
        f"{folder}/{name}"
        for folder in folders
        for first, own in by_first_part.items()
        for name in (own if own == [first] or os.path.isdir(f"{folder}/{first}") else [first])  # noqa: PTH112
    ]


def _search_folders(compiler: Compiler, flags: Flags) -> list[Path]:
    """Ask the compiler where it looks for headers, including the folders that do not exist yet."""
    listing = run([*compiler.command, "-E", "-v", "-w", *flags.compiling.words(), "-x", "c", os.devnull]).errors
    commands_removed = "\n".join(line for line in listing.splitlines() if os.devnull not in line)
    return [Path(present or absent) for present, absent in _SEARCH_FOLDER.findall(commands_removed)]


def libraries_of(flags: Flags) -> list[Path]:
    """Return the objects, libraries and linker scripts that the flags name, in each place where they may be."""
    folders = [*(Path(flag[1]) for flag in flags.items if flag[0] == "-L"), *library_folders()]
    files: list[Path] = []
    for flag in flags.linking.items:
        if flag[0] == "-l":
            names = [flag[1][1:]] if flag[1].startswith(":") else [f"lib{flag[1]}.so", f"lib{flag[1]}.a"]
            files += (folder / name for folder in folders for name in names)
        elif is_file(flag):
            files += [] if is_c_file(flag) else [Path(flag[0])]
        elif flag[0] != "-L":
            files += map(Path, re.findall(r"(?:^|[,=]|-T)(/[^,]+)", flag[-1]))
    return files


@lru_cache(maxsize=4096)
def unquoted(name: bytes) -> str:
    """Return a file's name, from a line marker."""
    if b"\\" in name:
        name = name.decode("unicode_escape").encode("latin-1")
    return os.fsdecode(name)


def _may_define(flag: tuple[str, ...]) -> bool:
    """Warnings and debugging information change no macro, so builds that differ only in them share one answer."""
    return not re.match(r"-(W(?!p,|no-)|w$|g)", flag[0])


def _content(path: str) -> bytes:
    with suppress(OSError):
        return Path(path).read_bytes()
    return b""


def _content_digest(path: str) -> str:
    with suppress(OSError):
        status = os.stat(path)  # noqa: PTH116 - thousands of calls, and Path doubles their time
        if stat.S_ISDIR(status.st_mode):
            return "a folder"
        is_settled = time.time_ns() - status.st_ctime_ns > _SETTLED_NANOSECONDS
        read = _digest_at if is_settled else _digest_at.__wrapped__
        return read(path, status.st_ino, status.st_ctime_ns, status.st_size)
    return ""


@lru_cache(maxsize=8192)
def _digest_at(path: str, *_: int) -> str:
    return digest(Path(path).read_bytes())
