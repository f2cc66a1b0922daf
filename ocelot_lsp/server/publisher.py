"""Keeps the editor's diagnostics and lenses in step with the buffers and the results."""

import asyncio
import logging
import re
from collections.abc import Iterator, Mapping
from contextlib import suppress
from pathlib import Path

from lsprotocol import types

from ocelot_lsp.base.errors import OcelotError
from ocelot_lsp.inputs.ranges_file import source_of
from ocelot_lsp.output.test_index import is_test_file
from ocelot_lsp.server.differences import difference_diagnostics
from ocelot_lsp.server.documents import Document
from ocelot_lsp.server.failing_tests import failure_diagnostics
from ocelot_lsp.server.faults import fault_diagnostics
from ocelot_lsp.server.ranges_help import ranges_diagnostics
from ocelot_lsp.server.renames import rename_diagnostics, renames_in
from ocelot_lsp.server.results import FunctionCoverage
from ocelot_lsp.server.session import Session
from ocelot_lsp.server.text import Lines

_PAUSE_SECONDS = 0.1  # keystrokes that come faster than this are dealt with together
_NO_RESULTS: object = ([], {})

_Diagnostics = dict[str, list[types.Diagnostic]]  # by URI


async def keep_publishing(session: Session) -> None:
    """Runs until it is cancelled."""
    publisher = _Publisher(session)
    while True:
        await session.changed.wait()
        await asyncio.sleep(_PAUSE_SECONDS)
        session.changed.clear()
        try:
            await publisher.publish()
        except Exception:
            logging.getLogger(__name__).exception("Publishing diagnostics failed")


class _Publisher:
    def __init__(self, session: Session) -> None:
        self._session = session
        self._published: _Diagnostics = {}
        self._results: dict[str, object] = {}  # what each open source's tests and coverage last were
        self._checked: dict[str, tuple[object, list[types.Diagnostic]]] = {}  # ranges files, and for which texts

    async def publish(self) -> None:
        session, server = self._session, self._session.editor.server
        documents = list(session.documents)
        diagnostics: _Diagnostics = {}
        results: dict[str, object] = {}
        for document in documents:
            with suppress(OcelotError):  # whatever lists its functions tells the user
                if source := source_of(document.path):
                    diagnostics[document.uri] = await self._of_ranges(document, source)
                elif not is_test_file(document.text):
                    diagnostics[document.uri], results[document.uri] = await self._of_source(document)
                    diagnostics[document.uri] += await self._of_failing_tests(document.path)
                    diagnostics[document.uri] += await self._of_differences(document.path)
                    diagnostics[document.uri] += await self._of_renames(document)
        for file, line, failure in session.results.failures():
            uri, lines = (
                session.documents.uri_of(file, file),
                session.editor.lines(session.documents.current(file).text),
            )
            message, severity = f"{failure.name}: {failure.message}", types.DiagnosticSeverity.Error
            diagnostics.setdefault(uri, []).append(
                types.Diagnostic(lines.code(line - 1), message, severity, source="ocelot")
            )

        outdated = {document.uri for document in documents if session.documents.at(document.path) != document}
        for uri in (diagnostics.keys() | self._published.keys()) - outdated:
            if (own := diagnostics.get(uri, [])) != self._published.pop(uri, []):
                server.text_document_publish_diagnostics(types.PublishDiagnosticsParams(uri, own))
            self._published |= {uri: own} if own else {}
        if changed := [uri for uri, own in results.items() if own != self._results.get(uri, _NO_RESULTS)]:
            session.editor.results_changed(changed)
        self._results = results
        self._checked = {uri: checked for uri, checked in self._checked.items() if uri in diagnostics}

    async def _of_ranges(self, document: Document, source: Path) -> list[types.Diagnostic]:
        texts = document, self._session.documents.holding(source)
        if self._checked.get(document.uri, (None,))[0] != texts:
            self._checked[document.uri] = texts, await ranges_diagnostics(self._session, document, source)
        return list(self._checked[document.uri][1])

    async def _of_failing_tests(self, source: Path) -> list[types.Diagnostic]:
        session = self._session
        if not session.failing_tests.has_any(source):
            return []
        listing = await session.listings.of(source)
        failing = session.failing_tests.current(source, listing, await session.results.tests(source))
        return list(failure_diagnostics(failing, listing, session.editor.lines(listing.text)))

    async def _of_differences(self, source: Path) -> list[types.Diagnostic]:
        session = self._session
        if not session.differences.has_any(source):
            return []
        listing = await session.listings.of(source)
        return list(
            difference_diagnostics(session.differences.current(source, listing), session.editor.lines(listing.text))
        )

    async def _of_renames(self, document: Document) -> list[types.Diagnostic]:
        renames = await renames_in(self._session, document.path)
        return list(rename_diagnostics(renames, self._session.editor.lines(document.text))) if renames else []

    async def _of_source(self, document: Document) -> tuple[list[types.Diagnostic], object]:
        results, path = self._session.results, document.path
        tests = await results.tests(path)
        if not ((tests and results.has_records(path)) or results.with_findings(path)):
            return [], (tests, {})
        listing = await self._session.listings.of(path)
        coverage = results.coverage(path, listing, tests)
        lines = self._session.editor.lines(listing.text)
        return [*fault_diagnostics(coverage, lines), *_hints(coverage, lines)], (tests, coverage)


def _hints(coverage: Mapping[str, FunctionCoverage], lines: Lines) -> Iterator[types.Diagnostic]:
    for goal in (goal for each in coverage.values() if not each.stale for goal in each.goals):
        if goal.status != "covered":
            is_dead = goal.status == "unreachable"
            yield types.Diagnostic(
                lines.code(goal.line - 1, re.sub(r" (is|takes) .*", "", goal.text)),
                f"{'Unreachable' if is_dead else 'Not covered'}: {goal.text}: {goal.reason.removesuffix('.')}.",
                types.DiagnosticSeverity.Hint,
                source="ocelot",
                tags=[types.DiagnosticTag.Unnecessary] if is_dead else None,
            )
