"""Unity builds, in which the compiler is given one C file that includes the others.

A build system that generates such a file takes sources that compile alone, so Ocelot treats them as separate. A file
that someone wrote may give its parts macros, types and static functions, so each part is read and tested within it.
"""

import os
import re
import stat
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from functools import lru_cache
from pathlib import Path

Includers = tuple[Path, ...]  # the C files through which a source is included, the outermost first

_COMMENT_OR_INCLUDE = re.compile(rb'/\*.*?\*/|//[^\n]*|#[ \t]*include[ \t]*(["<]([^">\n]+\.c)[">])', re.DOTALL)
_GENERATED = re.compile(r".*/CMakeFiles/.*/Unity/[^/]+|.*\.p/[^/]+-unity\d+\.c")  # by CMake, and by Meson
_TEST_WORD = re.compile(r"(?i)(^|[/_.-])(unit)?(tests?|checks?|specs?|findings|fuzz\w*|bench\w*)($|[/_.-])")


def is_generated(file: Path) -> bool:
    return bool(_GENERATED.fullmatch(str(file)))


def includes_c_files(file: Path) -> bool:
    return bool(_included_names(file))


def includes_in(file: Path, folders: Sequence[Path] = ()) -> Iterator[tuple[Path, slice]]:
    """Yield each C file that a file includes, and where its name stands in the text. `folders` are searched too."""
    for name, span in _included_names(file):
        places = (folder / name for folder in (file.parent, *folders))
        if found := next((place for place in places if place.is_file()), None):
            yield found.resolve(), span


def parts_of(file: Path, folders: Sequence[Path] = ()) -> dict[Path, Includers]:
    """Return the C files that a file includes, however indirectly."""
    parts: dict[Path, Includers] = {}
    pending: list[Includers] = [(file,)]
    for includers in pending:
        for part, _ in includes_in(includers[-1], folders):
            if part != file and part not in parts:
                parts[part] = includers
                pending.append((*includers, part))
    return parts


def is_test_of(includer: Path, source: Path) -> bool:
    """Say whether a file includes a source only to test it, as far as its name and its folder show."""
    common = os.path.commonpath([includer.parent, source.parent])
    return bool(_TEST_WORD.search(os.path.relpath(includer, common)))


def includers_nearby(source: Path, root: Path) -> Includers:
    """Look for the unity file of a project that has no compilation database, in the source's folder and above it."""
    folders = (folder for folder in source.parents if folder.is_relative_to(root))
    return outermost_includers(source, (parts_of(file) for folder in folders for file in sorted(folder.glob("*.c"))))


def outermost_includers(source: Path, candidates: Iterable[dict[Path, Includers]]) -> Includers:
    chains = (parts[source] for parts in candidates if source in parts)
    return max((chain for chain in chains if not is_test_of(chain[0], source)), key=len, default=())


def _included_names(file: Path) -> list[tuple[str, slice]]:
    with suppress(OSError):
        if stat.S_ISREG((status := file.stat()).st_mode):
            return _read_included_names(file, status.st_ctime_ns, status.st_size)
    return []


@lru_cache(maxsize=8192)
def _read_included_names(file: Path, *_: int) -> list[tuple[str, slice]]:
    text = file.read_bytes()
    if b'.c"' not in text and b".c>" not in text:
        return []
    return [(os.fsdecode(each[2]), slice(*each.span(1))) for each in _COMMENT_OR_INCLUDE.finditer(text) if each[1]]
