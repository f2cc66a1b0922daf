"""One generation from the editor: run the engine on a thread, then show the tests and the result."""

from collections.abc import Mapping
from functools import partial
from pathlib import Path

from lsprotocol import types

from ocelot_lsp import api
from ocelot_lsp.server.progress import showing_progress
from ocelot_lsp.server.runs import Run
from ocelot_lsp.server.session import Session
from ocelot_lsp.server.uris import real, uri_beside
from ocelot_lsp.server.workspace import EditorWorkspace


async def generate_tests(
    session: Session,
    source: Path,
    function: str,
    *,
    ranges: Mapping[str, str],
    skeleton: bool,
    token: types.ProgressToken | None,
) -> dict[str, object]:
    """Returns the answer to `ocelot.generate`."""
    run, workspace = Run(real(source), function, token), EditorWorkspace(session, source)
    work = partial(
        api.generate,
        source,
        [function],
        ranges=[f"{path}={values}" for path, values in ranges.items()],
        skeleton=skeleton,
        observer=run,
        workspace=workspace,
    )
    async with showing_progress(session.editor, run):
        report = await session.runs.carry_out(run, work)

    result = next(each for each in report.functions if each.name == function)
    buffer = session.documents.holding(report.test_file)
    test_uri = buffer.uri if buffer else uri_beside(report.test_file, source)
    notes = [*report.notes, *workspace.notes]
    shown = session.editor.show(test_uri, (result.test_line or 1) - 1)
    place = [] if shown else [f"See {report.test_file}."]
    session.editor.tell(" ".join([f"{function}: {result.summary.removesuffix('.')}.", *place, *notes]))
    return {
        "testUri": test_uri,
        "tests": result.tests,
        "summary": result.summary,
        "notes": notes,
        "build": report.build,
        "rootUri": uri_beside(report.root, source),
    }
