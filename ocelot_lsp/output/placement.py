"""Where a source's tests go when the user names no file."""

import os
import re
from itertools import count
from pathlib import Path

from ocelot_lsp.base.errors import OcelotError
from ocelot_lsp.base.files import decode
from ocelot_lsp.base.workspace import Workspace
from ocelot_lsp.frameworks.registry import FRAMEWORKS, framework_for
from ocelot_lsp.output.block_options import api_headers_of
from ocelot_lsp.output.markers import PRELUDE, begin_marker
from ocelot_lsp.project.project import Project
from ocelot_lsp.project.settings import Settings


def folders_of_tests(project: Project) -> list[Path]:
    """Return the folders that may hold the project's tests. The first is the one for a new file."""
    settings, chosen = project.settings, framework_for(project)
    usual = project.root / settings.tests
    others = (each(project).folder_of_tests for each in FRAMEWORKS.values())
    first = usual if settings.tests != Settings().tests else chosen.folder_of_tests or usual
    return list(dict.fromkeys([first, usual, *filter(None, others)]))


def default_test_file(project: Project, workspace: Workspace) -> Path:
    """`tests/test_STEM.c`. If that belongs to another source or to the user, the source's folders join the name."""
    source, places = project.source, folders_of_tests(project)
    folders = [part for part in Path(os.path.relpath(source.parent, project.root)).parts if part != ".."]
    stems = ["_".join([*folders[start:], _stem_of(source)]) for start in range(len(folders), -1, -1)]
    named = [places[0] / f"test_{name}.c" for name in stems]
    numbered = (places[0] / f"test_{stems[-1]}_{number}.c" for number in count(2))
    files = (path for place in places for path in sorted(place.glob("test_*.c")))
    existing = (path for path in files if is_named_after(path, source))
    own = next((path for path in (*named, *existing) if belongs_to(source, path, workspace)), None)
    return own or next(
        path for paths in (named, numbered) for path in paths if not (workspace.read(path) or b"").strip()
    )


def is_named_after(test_file: Path, source: Path) -> bool:
    """Say whether `default_test_file` looks at this file for the source's tests."""
    return bool(re.search(rf"_{re.escape(_stem_of(source))}(_\d+)?$", test_file.stem))


def _stem_of(source: Path) -> str:
    return source.stem if source.suffix == ".c" else source.name.replace(".", "_")


def include_line(source: Path, test_file: Path) -> str:
    relative = os.path.relpath(source, test_file.resolve().parent)
    if re.search(r'["\n\r]|\?\?', relative):
        raise OcelotError(f"C cannot #include a file called {relative!r}. Rename it, or write the tests beside it.")
    return f'#include "{relative}"'


def findings_file_of(test_file: Path) -> Path:
    """Return the path for the findings' tests. A build that takes every test_*.c leaves it out."""
    return test_file.with_name(f"findings_{test_file.stem.removeprefix('test_')}.c")


def belongs_to(source: Path, test_file: Path, workspace: Workspace) -> bool:
    text = decode(workspace.read(test_file) or b"")
    return (
        begin_marker(PRELUDE) in text
        and include_line(source, test_file) in text
        and not api_headers_of(test_file, text)
    )
