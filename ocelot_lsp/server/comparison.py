"""One comparison with git's HEAD from the editor, of the buffer as it stands."""

from contextlib import suppress
from dataclasses import asdict
from pathlib import Path

from lsprotocol import types

from ocelot_lsp import api
from ocelot_lsp.base.errors import OcelotError
from ocelot_lsp.output.comparison_report import Comparison, Side, totals
from ocelot_lsp.request.options import Options
from ocelot_lsp.server.notices import Notice
from ocelot_lsp.server.progress import showing_progress
from ocelot_lsp.server.runs import Job, Run
from ocelot_lsp.server.session import Session
from ocelot_lsp.server.uris import real
from ocelot_lsp.server.workspace import EditorWorkspace


async def compare_with_head(
    session: Session,
    source: Path,
    function: str | None,
    write: Side | None,
    token: types.ProgressToken | None,
) -> dict[str, object]:
    """Return the answer to `ocelot.compare`. A test goes to the file that has the function's others, if one has."""
    settings, tests = await session.settings.settled(), await session.results.tests(source)
    files = (each.file for each in tests if each.function == function and real(each.file) != real(source))
    asked = Options(
        functions=[function] if function else [],
        output=next(files, None),
        seed=settings.seed,
        time=settings.time,
        default_framework=settings.framework,
    )
    run, workspace = Run(Job.COMPARING, real(source), function, token), EditorWorkspace(session, source)

    def work() -> Comparison:
        with api.baseline_of(None, "HEAD") as baseline:
            return api.compare_in(workspace, source, baseline, write, asked, run)

    async with showing_progress(session.editor, run):
        comparison = await session.runs.carry_out(run, work)
    with suppress(OcelotError):  # a test is written, whatever has become of the source
        session.differences.record(comparison, await session.listings.of_version(workspace.source_as_used()))
    session.changed.set()
    test_uri = comparison.test_file and session.documents.uri_of(comparison.test_file, source)
    summary = _summary(comparison, function)
    notice = Notice.of(*comparison.notes)
    if test_uri:
        names = [each.test for _, each in comparison.differences if each.test]
        written = (test for found in await session.results.tests(source) for test in found.tests)
        line = next((test.line for test in written if test.name in names), 1)
        summary += f" Added {', '.join(names)}{', which fails until the code is mended' if write == 'old' else ''}."
        if not await session.editor.show(test_uri, line - 1):
            notice.remarks.append(f"Open {comparison.test_file} for the test.")
    if comparison.differences and write != "new":
        notice.warnings.append(summary)
    else:
        notice.remarks.insert(0, summary)
    notice.warnings += workspace.notes
    session.editor.tell(notice)
    functions = [
        {"name": each.name, "verdict": each.verdict, "summary": each.summary}
        | {"difference": each.difference and asdict(each.difference) | {"line": each.difference.line - 1}}
        for each in comparison.functions
    ]
    return {"summary": summary, "functions": functions, "testUri": test_uri}


def _summary(comparison: Comparison, function: str | None) -> str:
    if not function:
        return f"{totals([comparison])}."
    said = [f"{each.name}: {each.summary}." for each in comparison.functions]
    return " ".join([*said, *(f"Mended: {each.mended}." for each in comparison.functions if each.mended)])
