"""The C files of a folder, and what kind each is, by a glance at it."""

import os
import re
from pathlib import Path

from ocelot_lsp.base.files import read
from ocelot_lsp.project.unity_builds import parts_of

RANGES_SUFFIX = ".ocelot"
INLINE_GUARD = "OCELOT_TEST_"  # how the macro starts that switches a source's inline tests on

_MAIN = re.compile(rb"main(?<!\wmain)\s*\([^;{]*\)(\s*\w[^;{}()]*;){0,3}[^;{]*\{")


def c_files_in(folder: Path, suffixes: tuple[str, ...] = (".c",)) -> list[Path]:
    """Return the C files in and below a folder, apart from those in hidden folders and CMake's own."""
    found: list[Path] = []
    for root, folders, files in os.walk(folder):
        folders[:] = [name for name in folders if name[0] != "." and name != "CMakeFiles"]
        found += (Path(root, name) for name in files if name.endswith(suffixes) and name[0] != ".")
    return sorted(file for file in found if file.is_file())


def ranges_file_of(source: Path) -> Path:
    return source.with_name(source.name + RANGES_SUFFIX)


def text_with_parts(file: Path) -> bytes:
    """Return the text of a file, followed by that of the C files which it includes."""
    return b"\n".join(map(read, (file, *parts_of(file))))


def has_main(text: bytes) -> bool:
    return bool(_MAIN.search(text))
