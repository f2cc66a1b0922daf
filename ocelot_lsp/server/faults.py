"""Findings and invariants in the editor: diagnostics, hover, and the answers that a user can give to them."""

from collections.abc import Iterator, Mapping
from pathlib import Path

from lsprotocol import types

from ocelot_lsp.base.errors import OcelotError
from ocelot_lsp.inputs.ranges import sides_of
from ocelot_lsp.inputs.ranges_file import ASSUME, RangesFile, source_of
from ocelot_lsp.server.function_lists import span_of
from ocelot_lsp.server.notices import Notice
from ocelot_lsp.server.ranges_edits import change_ranges_file, unsaved_ranges
from ocelot_lsp.server.ranges_help import hover as hover_in_ranges_file
from ocelot_lsp.server.results import FunctionCoverage
from ocelot_lsp.server.session import Session
from ocelot_lsp.server.text import Lines
from ocelot_lsp.server.uris import path_of

Answer = tuple[int, str, dict[str, object]]  # on a line from 0: a title, and the fields of `ocelot.annotate`


def fault_diagnostics(coverage: Mapping[str, FunctionCoverage], lines: Lines) -> Iterator[types.Diagnostic]:
    for finding in (finding for each in coverage.values() if not each.stale for finding in each.findings):
        severity = types.DiagnosticSeverity.Hint if finding.is_caution else types.DiagnosticSeverity.Warning
        message = f"With {finding.input}, {finding.message}."
        yield types.Diagnostic(lines.code(finding.line - 1), message, severity, code=finding.kind, source="ocelot")


def answers(coverage: FunctionCoverage | None) -> Iterator[Answer]:
    for finding in coverage.findings if coverage and not coverage.stale else ():
        if finding.ranges:
            ranges = dict(map(sides_of, finding.ranges))
            yield finding.line - 1, f"Limit the inputs to {', '.join(finding.ranges)}", {"ranges": ranges}
        for text in finding.invariants:
            yield finding.line - 1, f"Reject the invariant {text}", {"reject": text}
        what = "caution" if finding.is_caution else "finding"
        yield finding.line - 1, f"Dismiss this {what} ({finding.kind})", {"dismiss": finding.dismissal}


async def annotate(
    session: Session, source: Path, name: str, ranges: Mapping[str, str], texts: Mapping[str, str | None]
) -> None:
    """`texts` are by their word in the ranges file."""
    function = await session.dialogs.function(source, name)
    lines = [f"{word}: {' '.join(text.split())}" for word, text in texts.items() if text]

    def changed(file: RangesFile) -> RangesFile:
        file = file.with_headings({name: function.signature})
        file = file.with_values(name, ranges, [entry.value for entry in file.preconditions(name)])
        for line in lines:
            file = file.with_line(name, line)
        return file

    file, warnings = await change_ranges_file(session, source, changed)
    session.changed.set()
    warnings += unsaved_ranges(session, source, "the dismissal" if texts.get("dismiss") else "this change")
    applies = " Generate again to apply it." if ranges or texts.get(ASSUME.rstrip(":")) else ""
    session.editor.tell(Notice.of(f"Noted in {file.path.name}.{applies}", warnings=warnings))


async def hover(session: Session, params: types.HoverParams) -> types.Hover | None:
    """Show a function's invariants on its first lines, as the last generation inferred them."""
    path, line = path_of(params.text_document.uri), params.position.line
    if not path or source_of(path):
        return await hover_in_ranges_file(session, params)
    if not session.results.has_records(path):
        return None
    try:
        listing, tests = await session.listings.of(path), await session.results.tests(path)
    except OcelotError:
        return None
    name = next((each.name for each in listing.functions if span_of(each)[0] <= line < each.line), "")
    coverage = session.results.coverage(path, listing, [each for each in tests if each.function == name]).get(name)
    if not coverage or coverage.stale or not coverage.invariants:
        return None
    rows = (
        f"{'on entry' if each.at == 'entry' else f'at line {each.line}'}: {each.text} ({each.confidence:.1%})"
        for each in coverage.invariants
    )
    text = "\n".join(["Likely invariants, from the examples:", *rows])
    return types.Hover(types.MarkupContent(types.MarkupKind.PlainText, text))
