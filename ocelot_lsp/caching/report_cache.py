"""The report of a file's last run, which holds for as long as nothing that the run read or wrote has changed.

Asking for it runs no compiler, and imports nothing of the search.
"""

from dataclasses import dataclass, replace
from pathlib import Path

from ocelot_lsp.base.cache import fetch_object, store_object
from ocelot_lsp.base.machine import has_solver
from ocelot_lsp.base.workspace import Workspace
from ocelot_lsp.output.placement import default_test_file, findings_file_of
from ocelot_lsp.output.report import Report
from ocelot_lsp.project.dependencies import Snapshot
from ocelot_lsp.project.environment import build_environment, resource_limits
from ocelot_lsp.project.sources import ranges_file_of
from ocelot_lsp.request.request import Request


@dataclass(frozen=True)
class Generated:
    report: Report
    read: Snapshot | None = None  # None if another run would not come to the same


def recall(request: Request, workspace: Workspace) -> Report | None:
    known: Generated | None = fetch_object(_key(request, workspace)) if request.search.reuse else None
    if not (known and known.read and known.read.is_current()):
        return None
    return replace(
        known.report, functions=tuple(replace(each, reused=True, new_tests=0) for each in known.report.functions)
    )


def remember(request: Request, generated: Generated, workspace: Workspace) -> None:
    """Store the report. Call this after the files are written, since their contents are part of the key."""
    if generated.read:
        store_object(_key(request, workspace), generated)


def _key(request: Request, workspace: Workspace) -> list[str | bytes]:
    texts = (workspace.read(file) or b"" for file in files_of(request, workspace))
    machine = request.project.compiler.identity, build_environment(), resource_limits(), repr(has_solver())
    return ["report", repr(request), *machine, *texts]


def files_of(request: Request, workspace: Workspace) -> list[Path]:
    """Return the source, its ranges, and each file that the run may write."""
    project = request.project
    findings = map(findings_file_of, (request.output.test_file, default_test_file(project, workspace)))
    return list(dict.fromkeys((project.source, ranges_file_of(project.source), request.output.test_file, *findings)))
