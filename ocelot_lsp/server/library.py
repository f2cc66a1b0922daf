"""Generates tests for a library from its header, and shows their coverage in its sources."""

import asyncio
import re
import time
from collections.abc import Iterator, Sequence
from contextlib import suppress
from pathlib import Path

from lsprotocol import types

from ocelot_lsp import api
from ocelot_lsp.base.errors import OcelotError
from ocelot_lsp.base.files import decode, read
from ocelot_lsp.batch.selection import Selector
from ocelot_lsp.frameworks.functions import bare_code
from ocelot_lsp.output.block_options import api_headers_of
from ocelot_lsp.output.placement import folders_of_tests
from ocelot_lsp.output.report import Report, library_summary
from ocelot_lsp.project.flags import Flags
from ocelot_lsp.project.project import open_project
from ocelot_lsp.request.library_request import LibraryRequest, library_request
from ocelot_lsp.request.options import LibraryOptions
from ocelot_lsp.server.headers import digests_of
from ocelot_lsp.server.notices import Notice, failures_in, findings_in
from ocelot_lsp.server.progress import showing_progress
from ocelot_lsp.server.runs import Job, Run
from ocelot_lsp.server.session import Session
from ocelot_lsp.server.uris import real
from ocelot_lsp.server.workspace import EditorWorkspace

_STATEMENT = re.compile(r"[^;{}#]+[;{}]")
# The name may stand in parentheses, or before a macro that wraps the parameters. A word in capitals is a macro.
_DECLARED_NAME = re.compile(
    r"(?<!\(\*)\b(?!__|(?:void|int|char|long|double)\b)(?=\w*[a-z])([A-Za-z_]\w*)\s*(?:\)\s*|[A-Z_]+\s*\(\s*)?\((?!\s*(?:\*|\w+\s*\)\s*\())"
)
_NOT_A_FUNCTION = re.compile(r"\b(typedef|static|return)\b|=")


def declared_functions(header: str) -> Iterator[tuple[str, tuple[int, int]]]:
    """Yield the functions that a header seems to declare, each with its first and last line, counting from 0.

    This only places the offers, so it reads the text and starts no compiler.
    """
    code, depth = bare_code(re.sub(r'extern\s*"C"\s*\{', lambda found: re.sub(r"\S", " ", found[0]), header)), 0
    for statement in _STATEMENT.finditer(code):
        text = statement[0]
        found = _DECLARED_NAME.search(text) if not depth and text.endswith(";") else None
        if found and not _NOT_A_FUNCTION.search(text):
            start = statement.end() - len(text.lstrip())
            yield found[1], (header.count("\n", 0, start), header.count("\n", 0, statement.end()))
        depth = max(depth + text.count("{") - text.count("}"), 0)


def _request(header: Path, options: LibraryOptions) -> LibraryRequest:
    """The library is all that the project builds. It keeps the headers that its tests already have."""
    project = open_project(header, Flags(), trusted=False)
    suites = (path for path in sorted(folders_of_tests(project)[0].glob("test_*.c*")) if path.is_file())
    known = (api_headers_of(path, decode(read(path))) for path in suites)
    headers = next((each for each in known if header in each), (header,))
    database = project.database.path if project.database and project.database.commands else None
    sources = Selector().sources([database or project.root])
    return library_request(headers, [source.path for source in sources], options, database)


async def generate_for_header(
    session: Session, header: Path, function: str | None, token: types.ProgressToken | None, *, accept: bool
) -> dict[str, object]:
    """Generate tests, and return the answer to `ocelot.generateForApi`."""
    settings = await session.settings.settled()
    options = LibraryOptions(functions=[function] if function else [], seed=settings.seed, accept=accept)
    request = await session.runs.aside(lambda: _request(real(header), options))
    if settings.framework and not request.project.settings.framework:
        request = request.with_framework(settings.framework)
    for path in (*request.headers, *request.sources):
        if (document := session.documents.holding(path)) and document.encoded().data != read(path):
            raise OcelotError(f"{path.name} is unsaved, and a library is built from its files. Save it, and try again.")
    run, workspace = Run(Job.GENERATING, real(header), function, token), EditorWorkspace(session, header)
    started = time.time_ns()
    async with showing_progress(session.editor, run):
        reports = await session.runs.carry_out(run, lambda: api.generate_for_api_in(workspace, request, run))
    await _record(session, reports, started)

    first, functions = reports[0], [each for report in reports for each in report.functions if not each.is_internal]
    shown = next((each for each in functions if each.test_file and function in (None, each.name)), None)
    test_file = Path(shown.test_file) if shown else first.test_file
    test_uri, summary = session.documents.uri_of(test_file, header), library_summary(reports)
    notice = Notice.of(f"{run.subject}: {summary}.", *first.notes)
    notice.errors += failures_in(reports)
    notice.warnings += findings_in(reports)
    untested = (each for each in functions if each.problem and each.name == function)
    notice.warnings += (*(f"No tests for {each.name}: {each.problem}." for each in untested), *workspace.notes)
    notes = [*notice.errors, *notice.warnings, *first.notes]
    if shown and not await session.editor.show(test_uri, (shown.test_line or 1) - 1):
        notice.remarks.insert(0, f"Open {test_file} for the tests.")
    session.editor.tell(notice)
    failures = [{"function": each.function, "name": each.test, "message": each.detail} for each in first.failures]
    tests = sum(each.new_tests for each in functions)
    return {"testUri": test_uri, "tests": tests, "summary": summary, "notes": notes, "failures": failures}


async def _record(session: Session, reports: Sequence[Report], started: int) -> None:
    suites = sorted({Path(each.test_file) for report in reports for each in report.functions if each.test_file})
    for report in reports:
        with suppress(OcelotError):  # the tests are written, whatever has become of the source
            headers = await asyncio.to_thread(digests_of, report, started)
            session.results.record_of_api(report, await session.listings.of(report.source), headers, suites)
    session.changed.set()
    closed = [report.source for report in reports if not session.documents.holding(report.source)]
    session.editor.results_changed([session.documents.spelled(source) for source in closed])
