"""One generation from the editor: run the engine on a thread, then show the tests and the result."""

import asyncio
import time
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path

from lsprotocol import types

from ocelot_lsp import api
from ocelot_lsp.base.errors import OcelotError, UsageError
from ocelot_lsp.output.report import Report, Tally, counted, require_tests
from ocelot_lsp.output.test_index import FoundTests, is_test_file
from ocelot_lsp.request.options import Options
from ocelot_lsp.server.failing_tests import FailingTest
from ocelot_lsp.server.forms import Given
from ocelot_lsp.server.function_lists import Listing
from ocelot_lsp.server.headers import digests_of
from ocelot_lsp.server.notices import Notice, failures_in, findings_in, problems_in
from ocelot_lsp.server.progress import showing_progress
from ocelot_lsp.server.ranges import remember
from ocelot_lsp.server.ranges_edits import unsaved_dismissals
from ocelot_lsp.server.runs import Job, Run
from ocelot_lsp.server.session import Session
from ocelot_lsp.server.uris import path_beside, real
from ocelot_lsp.server.workspace import EditorWorkspace


@dataclass(frozen=True)
class GenerateRequest:
    """The fields of `ocelot.generate`."""

    source: Path
    function: str | None
    given: Given
    remember: bool
    skeleton: bool
    inline: bool
    line: int | None  # counting from 1
    test_file: Path | None
    accept: bool
    replace: bool
    framework: str | None
    accepted: Sequence[str] | None = None  # the only tests that `accept` is for


async def generate_tests(
    session: Session, request: GenerateRequest, token: types.ProgressToken | None, *, is_quiet: bool = False
) -> dict[str, object]:
    """Generate tests, and return the answer to `ocelot.generate`. A quiet run shows neither its file nor a message."""
    request, options = await _placed(session, request), await session.settings.settled()
    source, function, given = request.source, request.function, request.given
    warnings: list[str] = []
    if request.remember and function and given:
        warnings = await remember(session, source, function, given)
        given = Given(None, None)  # the ranges file has them now
    run, workspace = Run(Job.GENERATING, real(source), function, token), EditorWorkspace(session, source)
    asked = Options(
        functions=[function] if function else [],
        output=request.test_file,
        ranges=given.texts,
        assume=given.preconditions or (),
        remembered=request.remember or not given,
        strategy=options.strategy,
        seed=options.seed,
        time=options.time,
        skeleton=request.skeleton,
        inline=request.inline,
        line=request.line,
        accept=request.accept,
        accepted=request.accepted,
        replace=request.replace,
        framework=request.framework,
        default_framework=options.framework,
    )
    started = time.time_ns()
    async with showing_progress(session.editor, run):
        report = await session.runs.carry_out(run, partial(api.generate_in, workspace, source, asked, run))
    with suppress(OcelotError):  # the tests are written, whatever has become of the source
        listing = await session.listings.of_version(workspace.source_as_used())
        session.results.record(report, listing, await asyncio.to_thread(digests_of, report, started))
        await _record_failures(session, source, report, listing)
    session.changed.set()
    require_tests(report)  # only now, since a function with no tests may have findings to show

    test_uri = session.documents.uri_of(report.test_file, source)
    first = min(
        (each.test_line for each in report.functions if each.test_line and function in (None, each.name)), default=1
    )
    is_shown = is_quiet or await session.editor.show(test_uri, first - 1)
    if not session.documents.holding(source):
        session.editor.results_changed([session.documents.spelled(source)])

    tests, summary = _summary(report, request, await session.results.tests(source))
    notice = Notice.of(f"{run.subject}: {summary.removesuffix('.')}.")
    notice.errors += failures_in([report])
    notice.warnings += (*findings_in([report]), *problems_in(report), *report.warnings, *warnings, *workspace.notes)
    notice.warnings += unsaved_dismissals(session, source)
    notes = list(dict.fromkeys([*notice.errors, *notice.warnings, *report.notes]))
    if not is_shown:
        notice.remarks.insert(0, f"Open {report.test_file} for the tests.")
    notice.remarks += report.notes
    if not is_quiet:
        session.editor.tell(notice)
    return {
        "testUri": test_uri,
        "tests": tests,
        "summary": summary,
        "notes": notes,
        "failures": [
            {"function": each.function, "name": each.test, "message": each.detail} for each in report.failures
        ],
        "build": report.build,
        "rootUri": session.documents.spelled(path_beside(report.root, source)),
    }


async def _record_failures(session: Session, source: Path, report: Report, listing: Listing) -> None:
    tests, functions = await session.results.tests(source), {each.name for each in report.functions}
    ran = (
        (found.file, test.name)
        for found in tests
        if found.function in functions and real(found.file) == real(report.test_file)
        for test in found.tests
    )
    failing = [FailingTest(each.function, report.test_file, each.test, each.detail) for each in report.failures]
    session.failing_tests.record(source, listing, tests, ran, failing)


async def _placed(session: Session, request: GenerateRequest) -> GenerateRequest:
    """Inline in a test file means into that file. A run that builds on a function's tests goes to their file."""
    if request.inline and is_test_file((document := session.documents.current(request.source)).text):
        for source in await session.results.sources_of(document):
            if request.function in (None, *(await session.listings.of(source)).by_name):
                return replace(request, source=source, inline=False, test_file=request.source)
        raise UsageError(
            f"No source that {request.source.name} tests defines {request.function or 'a function'}."
            " Include its header."
        )
    if (request.line or request.accept or request.replace) and not (request.inline or request.test_file):
        for found in await session.results.tests(request.source):
            if found.function == request.function:
                return (
                    replace(request, inline=True)
                    if found.file == request.source
                    else replace(request, test_file=found.file)
                )
    return request


def _summary(report: Report, request: GenerateRequest, found: Sequence[FoundTests]) -> tuple[int, str]:
    """Return how many tests the run wrote, and one line on its result. `found` are all the tests of the source."""
    own = next((each for each in report.functions if each.name == request.function), None)
    if not own:
        return sum(each.new_tests for each in report.functions), _summary_of_file(report)
    its_tests = [each for each in found if each.function == own.name]
    elsewhere = [each for each in its_tests if real(each.file) != real(report.test_file)]
    total = own.tests + sum(len(each.tests) for each in elsewhere)
    if request.line and own.new_tests:
        return own.new_tests, f"1 test for that line was added, which makes {total}"
    if elsewhere:
        others = ", ".join(f"{len(each.tests)} in {each.file.name}" for each in elsewhere)
        return own.new_tests, f"{counted(total, 'test')} in all: {others}, and in {report.test_file.name} {own.summary}"
    return own.new_tests, own.summary


def _summary_of_file(report: Report) -> str:
    tally = Tally.of(each for each in report.functions if not each.problem)
    parts = [
        f"{counted(tally.tests, 'test')} of {counted(tally.tested, 'function')}",
        f"{tally.covered} of {tally.covered + tally.dead + tally.open} branches",
    ]
    if findings := Tally.of(report.functions).findings:
        parts.append(counted(findings, "finding"))
    return ", ".join(parts)
