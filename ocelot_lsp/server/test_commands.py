"""The commands that list tests, run them, and tell what they cover."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import asdict, replace
from pathlib import Path

from lsprotocol import types

from ocelot_lsp.base.errors import OcelotError, UsageError, did_you_mean
from ocelot_lsp.ci.suite_builder import for_coverage
from ocelot_lsp.frameworks.results import Verdict
from ocelot_lsp.output.report import counted
from ocelot_lsp.output.test_index import FoundTest, FoundTests, is_test_file
from ocelot_lsp.pipeline.test_run import run_tests
from ocelot_lsp.project.flags import Flags
from ocelot_lsp.project.project import open_project
from ocelot_lsp.server.failing_tests import FailingTest
from ocelot_lsp.server.measured_coverage import MeasuredCoverage, require_saved
from ocelot_lsp.server.notices import Notice
from ocelot_lsp.server.progress import showing_progress
from ocelot_lsp.server.results import Failure
from ocelot_lsp.server.runs import Job, Run
from ocelot_lsp.server.session import Session
from ocelot_lsp.server.uris import real
from ocelot_lsp.server.workspace import EditorWorkspace

_Chosen = list[tuple[FoundTests, FoundTest]]


async def list_tests(session: Session, source: Path) -> list[dict[str, object]]:
    if is_test_file(session.documents.current(source).text):  # its tests are listed under their source
        return []
    return [
        {
            "function": found.function,
            "testUri": session.documents.uri_of(found.file, source),
            "tests": [{"name": test.name, "line": test.line - 1} for test in found.tests],
        }
        for found in await session.results.tests(source)
    ]


async def list_coverage(session: Session, source: Path) -> list[dict[str, object]]:
    listing, tests = await session.listings.of(source), await session.results.tests(source)
    return [
        {"function": name, "stale": each.stale, "goals": [asdict(g) | {"line": g.line - 1} for g in each.goals]}
        for name, each in session.results.coverage(source, listing, tests).items()
    ]


async def run_chosen_tests(
    session: Session,
    source: Path,
    function: str | None,
    names: Sequence[str] | None,
    token: types.ProgressToken | None,
    *,
    with_coverage: bool,
) -> dict[str, object]:
    """Run tests, and return the answer to `ocelot.runTests`."""
    chosen = _choose(await session.results.tests(source), function, names, source)
    if with_coverage and any(real(found.file) != real(source) for found, _ in chosen):
        require_saved(session.documents.current(source))
    run, workspace = Run(Job.TESTING, real(source), function, token), EditorWorkspace(session, source)

    def work() -> tuple[list[Verdict], MeasuredCoverage | None]:
        project, measured = open_project(run.file, Flags(), trusted=True), None
        if with_coverage:
            project = replace(project, flags=for_coverage(project.flags))
            measured = MeasuredCoverage(project, workspace)
        by_file: dict[Path, list[FoundTest]] = {}
        for found, test in chosen:
            by_file.setdefault(found.file, []).append(test)
        verdicts = []
        for file, tests in by_file.items():
            verdicts += run_tests(project, file, tests, run, workspace, measured.add if measured else None)
        return verdicts, measured

    async with showing_progress(session.editor, run):
        verdicts, measured = await session.runs.carry_out(run, work)

    results, failed = [], []
    for (found, test), verdict in zip(chosen, verdicts, strict=True):
        passed = verdict.status == "passed"
        line = test.line if passed or not verdict.line else verdict.line
        failure = None if passed else Failure(found.digest, test.name, line - test.line, verdict.message)
        session.results.ran(source, found, test.name, failure)
        if not passed:
            failed.append(f"{found.file.name}:{line}: {verdict.message.removesuffix('.')}.")
        place = {"testUri": session.documents.uri_of(found.file, source), "line": line - 1}
        outcome = {"status": verdict.status, "message": "" if passed else verdict.message}
        results.append({"function": found.function, "name": test.name, **outcome, **place})
    with suppress(OcelotError):  # the tests have run, whatever has become of the source
        await _record_failures(session, source, workspace, chosen, verdicts)
    session.changed.set()
    tests = counted(len(results), "test")
    summary = f"{len(failed)} of {tests} failed" if failed else f"{tests} passed"
    notice = Notice()
    if failed:
        notice.errors += f"{summary} for {run.subject}.", failed[0]
    else:
        notice.remarks.append(f"{run.subject}: {summary}.")
    answer: dict[str, object] = {"summary": summary, "results": results}
    if measured:
        notice.remarks.append(measured.summary)
        answer["coverage"] = measured.as_answer(lambda file: session.documents.uri_of(file, source))
    session.editor.tell(notice)
    return answer


async def _record_failures(
    session: Session, source: Path, workspace: EditorWorkspace, chosen: _Chosen, verdicts: Sequence[Verdict]
) -> None:
    failing = [
        FailingTest(found.function, found.file, test.name, verdict.message)
        for (found, test), verdict in zip(chosen, verdicts, strict=True)
        if verdict.status != "passed"
    ]
    if failing or session.failing_tests.has_any(source):
        listing = await session.listings.of_version(workspace.source_as_used())
        ran = ((found.file, test.name) for found, test in chosen)
        session.failing_tests.record(source, listing, [found for found, _ in chosen], ran, failing)


def _choose(found: Sequence[FoundTests], function: str | None, names: Sequence[str] | None, source: Path) -> _Chosen:
    """Choose the tests to run. Those of one file stay side by side."""
    tests = [(each, test) for each in found if function in (None, each.function) for test in each.tests]
    known = [test.name for _, test in tests]
    if not tests:
        raise OcelotError(f"{function or source.name} has no tests yet. Generate some first.")
    for name in names or ():
        if name not in known:
            raise UsageError(f"There is no test '{name}'.{did_you_mean(name, known) or ' List the tests again.'}")
    return [(each, test) for each, test in tests if not names or test.name in names]
