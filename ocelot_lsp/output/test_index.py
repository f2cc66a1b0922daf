"""Finds the tests of a source, and the sources of a test file, from the files alone. Nothing is run."""

import hashlib
import os
import re
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from functools import lru_cache
from itertools import islice
from pathlib import Path

from ocelot_lsp.base.errors import OcelotError
from ocelot_lsp.base.files import decode, encode
from ocelot_lsp.base.workspace import Workspace
from ocelot_lsp.frameworks.registry import framework_of, is_unconditional
from ocelot_lsp.frontend.c_text import masked
from ocelot_lsp.output import written
from ocelot_lsp.output.findings_file import holds_findings
from ocelot_lsp.output.handwritten import INCLUDE, is_handwritten
from ocelot_lsp.output.inline_guards import guarded
from ocelot_lsp.output.markers import PRELUDE, begin_marker, split_blocks
from ocelot_lsp.output.placement import default_test_file, folders_of_tests
from ocelot_lsp.project.project import Project, find_root

_AFFIX = re.compile(r"^(check|test)s?[_-]|[_-](check|test)s?$")
_MAX_FOLDERS = 2000  # searched for a source, in case the root is a home folder


@dataclass(frozen=True)
class FoundTest:
    name: str
    block: str
    line: int  # counting from 1


@dataclass(frozen=True)
class FoundTests:
    """The tests of one function in one file."""

    function: str
    file: Path
    tests: tuple[FoundTest, ...]
    last_line: int  # of their last block
    digest: str  # changes with their text


@lru_cache(maxsize=64)
def tests_in(path: Path, text: str) -> tuple[FoundTests, ...]:
    """Return the tests in Ocelot's blocks. A file with damaged markers has none."""
    tests: dict[str, list[FoundTest]] = {}
    texts: dict[str, str] = {}
    ends: dict[str, int] = {}
    line = 1
    with suppress(OcelotError):
        for piece in split_blocks(text, path).pieces if "ocelot:begin" in text else ():
            whole = piece if isinstance(piece, str) else piece.text
            if not isinstance(piece, str) and piece.holds_tests:
                texts[piece.function] = texts.get(piece.function, "") + whole.replace("\r\n", "\n")
                ends[piece.function] = line + whole.count("\n") - 1
                tests.setdefault(piece.function, []).extend(
                    FoundTest(test.name, piece.name, line + (piece.begin + piece.body[: test.head]).count("\n"))
                    for test in written.tests_in(piece.body)
                )
            line += whole.count("\n")
    return tuple(
        FoundTests(name, path, tuple(own), ends[name], digest(texts[name])) for name, own in tests.items() if own
    )


def digest(text: str) -> str:
    return hashlib.sha256(encode(text)).hexdigest()[:16]


@lru_cache(maxsize=64)
def is_test_file(text: str) -> bool:
    """Say whether a file holds only tests. A source whose tests stand under an `#ifdef` is none, whoever wrote them."""
    if begin_marker(PRELUDE) in text:
        return not guarded(text)
    if not (is_handwritten(text) and (framework := framework_of(text))):
        return False
    return is_unconditional(framework.syntax.marks.split(masked(text), maxsplit=1)[0])


def test_files_of(project: Project, workspace: Workspace) -> list[Path]:
    """Return the source's default test file, and the hand-written files of the tests' folder that hold tests of it."""
    found = [default_test_file(project, workspace)]
    for path in sorted(file for folder in folders_of_tests(project) for file in folder.glob("*.c")):
        text = decode(workspace.read(path) or b"") if path.is_file() else ""
        holds_tests = "ocelot:begin" in text and is_test_file(text) and not holds_findings(text)
        if holds_tests and project.source in sources_tested_by(path, text):
            found.append(path)
    return found


def sources_tested_by(path: Path, text: str) -> list[Path]:
    """Return the sources that a test file includes; else those that go with its headers, or with its own name."""
    path = path.resolve()
    named = [Path(found[2]) for found in INCLUDE.finditer(text) if found[1].endswith('"')]
    if not is_handwritten(text):
        return [(path.parent / name).resolve() for name in named[:1]]
    wanted = [name for name in named if name.suffix == ".c"]
    wanted = wanted or [
        *(name.with_suffix(".c") for name in named if name.name),
        Path(f"{_AFFIX.sub('', path.stem)}.c"),
    ]
    near = {name: (path.parent / name).resolve() for name in wanted if (path.parent / name).is_file()}
    lacking = {name.name for name in wanted if name not in near}
    others = [file for file in _sources_below(find_root(path)) if file.name in lacking] if lacking else []
    others.sort(key=lambda file: len(Path(os.path.relpath(file, path.parent)).parts))
    sources = (near.get(name) or next((f.resolve() for f in others if f.name == name.name), None) for name in wanted)
    return [source for source in dict.fromkeys(sources) if source and source != path]


def _sources_below(root: Path) -> Iterator[Path]:
    for folder, folders, files in islice(os.walk(root), _MAX_FOLDERS):
        folders[:] = sorted(name for name in folders if name[0] != "." and name != "CMakeFiles")
        yield from (Path(folder, name) for name in files if name.endswith(".c"))
