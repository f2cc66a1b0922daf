"""Suites whose source is no longer where they include it from: it has moved, has been renamed, or is deleted."""

import os
import re
from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path

from ocelot_lsp.base.errors import OcelotError
from ocelot_lsp.base.files import decode, encode, remove_if_unchanged
from ocelot_lsp.base.workspace import Workspace
from ocelot_lsp.frontend.c_text import masked
from ocelot_lsp.output.block_options import api_headers_of
from ocelot_lsp.output.inline_guards import guarded
from ocelot_lsp.output.markers import is_own_suite, split_blocks
from ocelot_lsp.output.placement import findings_file_of, folders_of_tests, include_line, is_named_after
from ocelot_lsp.output.report import Report
from ocelot_lsp.project.project import Project
from ocelot_lsp.project.sources import ranges_file_of
from ocelot_lsp.request.request import Request

_INCLUDED_C = re.compile(r'#\s*include\s*"([^"\n]+\.c)"')
_DEFINITION = re.compile(r"\b(\w+)\s*\)?\s*\([^;{}]*\)\s*(?:\w[^;{}()]*;\s*)*\{")  # with the old style's parameters


@dataclass(frozen=True)
class Orphan:
    path: Path
    source: Path  # which does not exist
    functions: frozenset[str]  # that it tests


def orphans_of(project: Project, workspace: Workspace) -> Iterator[Orphan]:
    """Yield the suites in the project's folders of tests whose source does not exist."""
    return _orphans_in(folders_of_tests(project), workspace)


def _orphans_in(folders: Iterable[Path], workspace: Workspace) -> Iterator[Orphan]:
    for path in (path for folder in folders for path in sorted(folder.glob("test_*.c"))):
        with suppress(OcelotError):  # a file that cannot be read is reported when it is used
            data = workspace.read(path) or b""
            text = decode(data)
            if not is_own_suite(data) or all((path.parent / name).exists() for name in _INCLUDED_C.findall(text)):
                continue
            from ocelot_lsp.output.test_index import sources_tested_by, tests_in

            source = next(iter(sources_tested_by(path, text)), None)
            if source and not source.exists() and not guarded(text) and not api_headers_of(path, text):
                yield Orphan(path, source, frozenset(each.function for each in tests_in(path, text)))


def notes_on_orphans(reports: Iterable[Report]) -> list[str]:
    """Return a note for each suite beside those of the reports whose source does not exist."""
    folders = {report.test_file.parent: report.root for report in reports}
    return [
        f"{os.path.relpath(orphan.path, root)} tests {os.path.relpath(orphan.source, root)}, which is gone."
        " If that file has moved, generate tests for it in its new place. If it was deleted, remove its suite."
        for folder, root in folders.items()
        for orphan in _orphans_in([folder], Workspace())
    ]


def take_suite_along(request: Request, workspace: Workspace, orphans: Iterable[Orphan]) -> Request:
    """If the source has no suite yet and one of the `orphans` is its own, move that, with its findings and ranges.

    Return the request, with the place of the suite and a note.
    """
    source, new = request.project.source, request.output.test_file
    if workspace.read(new) or not (orphan := _former_suite(source, orphans, workspace)):
        return request
    if is_named_after(orphan.path, source):
        new = orphan.path
    if not _move_tests(orphan.path, new, orphan.source, source, workspace):
        return request
    _move_tests(findings_file_of(orphan.path), findings_file_of(new), orphan.source, source, workspace)
    if ranges := workspace.read(ranges_file_of(orphan.source)):
        _move(ranges_file_of(orphan.source), ranges_file_of(source), ranges, ranges, workspace)
    was, now, suite = (os.path.relpath(path, request.project.root) for path in (orphan.source, source, new))
    note = f"{was} has moved to {now}, and has taken its tests along. They are in {suite}."
    return replace(request, output=replace(request.output, test_file=new, notes=(note, *request.output.notes)))


def _former_suite(source: Path, orphans: Iterable[Orphan], workspace: Workspace) -> Orphan | None:
    """The source has to define most of a suite's functions, or one of them if it has kept its name."""
    if not (orphans := list(orphans)):
        return None
    defined = set(_DEFINITION.findall(masked(decode(workspace.read(source) or b""))))

    def fits(orphan: Orphan) -> bool:
        shared = orphan.functions & defined
        return bool(shared) if orphan.source.name == source.name else 2 * len(shared) > len(orphan.functions)

    return max(filter(fits, orphans), key=lambda orphan: len(orphan.functions & defined), default=None)


def _move_tests(old: Path, new: Path, old_source: Path, new_source: Path, workspace: Workspace) -> bool:
    """Have a file of tests include the new source. Each block stays as edited or unedited as it was."""
    data = workspace.read(old) or b""
    before, after = include_line(old_source, old), include_line(new_source, new)
    if before not in decode(data):
        return False
    file = split_blocks(decode(data), old)
    pieces = tuple(
        piece.replace(before, after) if isinstance(piece, str) else piece.with_body(piece.body.replace(before, after))
        for piece in file.pieces
    )
    return _move(old, new, data, encode(replace(file, pieces=pieces).text), workspace)


def _move(old: Path, new: Path, before: bytes, after: bytes, workspace: Workspace) -> bool:
    """The old file goes only once the new one is written, and a file that is in the way is never replaced."""
    if old == new:
        return workspace.write(old, before, after)
    if not workspace.write(new, None, after):
        return False
    remove_if_unchanged(old, before)
    return True
