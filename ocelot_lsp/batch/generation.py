"""Generates tests for many sources. Those whose last report still holds cost no process."""

from collections.abc import Generator, Sequence
from contextlib import closing
from dataclasses import dataclass, replace
from functools import cache
from pathlib import Path

from ocelot_lsp.base.errors import Cancelled, OcelotError, UsageError
from ocelot_lsp.base.files import encode
from ocelot_lsp.base.observer import Director, Observer
from ocelot_lsp.base.workspace import Workspace
from ocelot_lsp.batch.helper import Task
from ocelot_lsp.batch.pools import Pool
from ocelot_lsp.batch.selection import Source
from ocelot_lsp.caching.report_cache import Generated, recall, remember
from ocelot_lsp.output.markers import PRELUDE, begin_marker
from ocelot_lsp.output.placement import include_line
from ocelot_lsp.output.report import Report
from ocelot_lsp.project.database import load_database
from ocelot_lsp.request.moved_sources import Orphan, orphans_of, take_suite_along
from ocelot_lsp.request.options import Options
from ocelot_lsp.request.request import Request
from ocelot_lsp.request.resolver import request_for


@dataclass(frozen=True)
class FileOutcome:
    source: Path
    result: Report | OcelotError
    is_current: bool = False  # nothing had changed, and nothing was written


def generate_all(
    sources: Sequence[Source], options: Options, pool: Pool, observer: Observer
) -> Generator[FileOutcome, None, None]:
    """Yield each source's outcome, as soon as it is known. Bad usage is raised before any file is written."""
    workspace, pending = Workspace(), []
    requests = _requests(sources, options)
    if not options.get("output"):
        requests = _with_moved_suites(requests, workspace)
    for source, request in zip(sources, requests, strict=True):
        if isinstance(request, OcelotError):
            yield FileOutcome(source.path.resolve(), request)
        elif report := recall(request, workspace):
            yield FileOutcome(report.source, report, is_current=True)
        else:
            pending.append(request)
    if not pending:
        return
    pending.sort(key=lambda request: -request.project.source.stat().st_size)  # so that no long one starts last
    with closing(_results(pending, pool, observer)) as results:
        for index, result in results:
            if isinstance(result, Cancelled) and isinstance(observer, Director) and observer.wants_end:
                continue
            if isinstance(result, Cancelled):
                raise result
            if isinstance(result, Generated):
                remember(pending[index], result, workspace)
            yield FileOutcome(pending[index].project.source, result.report if isinstance(result, Generated) else result)


def _requests(sources: Sequence[Source], options: Options) -> list[Request | OcelotError]:
    claims, load = _Claims(), cache(load_database)
    requests: list[Request | OcelotError] = []
    for source in sources:
        try:
            own: Options = {**options, "functions": source.functions, "database": source.database}
            request = request_for(source.path, own, claims, load=load)
            if source.functions and not options.get("functions"):
                request = replace(request, selection=replace(request.selection, are_changed=True))
            claims.add(request)
            requests.append(request)
        except UsageError:
            raise
        except OcelotError as error:
            requests.append(error)
    return requests


def _with_moved_suites(requests: list[Request | OcelotError], workspace: Workspace) -> list[Request | OcelotError]:
    orphans: dict[Path, list[Orphan]] = {}  # by root, since looking for them reads every suite
    moved: list[Request | OcelotError] = []
    for request in requests:
        if isinstance(request, OcelotError) or request.output.test_file.exists():
            moved.append(request)
            continue
        if (root := request.project.root) not in orphans:
            orphans[root] = list(orphans_of(request.project, workspace))
        moved.append(take_suite_along(request, workspace, orphans[root]))
        if moved[-1] is not request:
            del orphans[root]
    return moved


class _Claims(Workspace):
    """Shows a test file as taken once a source has been given its name, so that a namesake gets another."""

    def __init__(self) -> None:
        self._claimed: dict[Path, bytes] = {}

    def add(self, request: Request) -> None:
        include = include_line(request.project.source, request.output.test_file)
        if request.output.test_file != request.project.source:
            self._claimed[request.output.test_file] = encode(begin_marker(PRELUDE) + include)

    def read(self, path: Path) -> bytes | None:
        return self._claimed.get(path) or super().read(path)


def _results(
    requests: Sequence[Request], pool: Pool, observer: Observer
) -> Generator[tuple[int, Generated | OcelotError], None, None]:
    if len(requests) == 1 and not pool.scheduler:
        try:
            yield 0, _generate(requests[0], observer)
        except OcelotError as error:
            yield 0, error
        return
    from ocelot_lsp.exploration.strategies import strategy_named

    for name in {request.search.strategy for request in requests}:
        strategy_named(name)
    yield from pool.run_here([Task(_generate, request) for request in requests], observer)


def _generate(request: Request, observer: Observer) -> Generated:
    from ocelot_lsp.pipeline.generation import run_generation

    return run_generation(request, observer, Workspace())
