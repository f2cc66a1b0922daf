"""The actions and lenses of sources, ranges files and test files. Every lens has an action that does the same."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

from lsprotocol import types

from ocelot_lsp.base.errors import OcelotError
from ocelot_lsp.inputs.ranges_file import RangesFile, source_of
from ocelot_lsp.output.handwritten import is_handwritten
from ocelot_lsp.output.report import counted
from ocelot_lsp.output.test_index import FoundTests, is_test_file
from ocelot_lsp.server.commands import (
    ANNOTATE,
    CANCEL,
    CARRY_RANGES,
    CHOOSE,
    COMPARE,
    EDIT_RANGES,
    GENERATE,
    GENERATE_FOR_API,
    PICK_FUNCTION,
    REVIEW_FAILURES,
    RUN_TESTS,
)
from ocelot_lsp.server.differences import edited_functions
from ocelot_lsp.server.documents import Document
from ocelot_lsp.server.faults import answers
from ocelot_lsp.server.function_lists import Listing, span_of
from ocelot_lsp.server.library import declared_functions
from ocelot_lsp.server.renames import Rename, renames_in
from ocelot_lsp.server.results import BRANCHES, FunctionCoverage
from ocelot_lsp.server.runs import Job
from ocelot_lsp.server.session import Session
from ocelot_lsp.server.uris import path_of, real

_FIX = types.CodeActionKind.QuickFix
ACTION_KINDS = (types.CodeActionKind.Refactor, _FIX)  # VS Code hides `source` actions from its quick menu
_EVERYWHERE = (0, math.inf)
_CANCELLED = {Job.GENERATING: "TC generation for", Job.TESTING: "the tests of", Job.COMPARING: "the comparison of"}


@dataclass(frozen=True)
class _Offer:
    span: tuple[int, float]  # the lines on which it is an action
    title: str
    command: str
    argument: dict[str, object]
    lens: str = ""  # the title of its lens, on the first of those lines, if it has one
    kind: types.CodeActionKind = ACTION_KINDS[0]

    def as_command(self, title: str) -> types.Command:
        return types.Command(title=title, command=self.command, arguments=[self.argument])

    def as_action(self, shown: Sequence[types.Diagnostic]) -> types.CodeAction:
        """Return the offer as a code action.

        LSP4IJ asks for quick fixes only where there is a diagnostic, so an offer without one must be of the other kind.
        """
        on_its_line = [each for each in shown if each.source == "ocelot" and each.range.start.line == self.span[0]]
        answered = on_its_line if self.kind is _FIX and on_its_line else None
        return types.CodeAction(self.title, self.kind, answered, command=self.as_command(self.title))


async def code_lenses(session: Session, params: types.CodeLensParams) -> list[types.CodeLens]:
    offers = await _offers(session, params.text_document.uri, None) if session.settings.options.code_lenses else []
    starts = ((offer, types.Position(offer.span[0], 0)) for offer in offers if offer.lens)
    return [types.CodeLens(types.Range(start, start), offer.as_command(offer.lens)) for offer, start in starts]


async def code_actions(session: Session, params: types.CodeActionParams) -> list[types.Command | types.CodeAction]:
    uri, line = params.text_document.uri, params.range.start.line
    kinds = set(ACTION_KINDS).intersection(params.context.only or ACTION_KINDS)
    offers = await _offers(session, uri, line) if kinds else []
    offers = [offer for offer in offers if offer.span[0] <= line <= offer.span[1] and offer.kind in kinds]
    if slots := session.editor.action_slots:
        offers = [each for kind in ACTION_KINDS for each in _within(slots, [o for o in offers if o.kind is kind], uri)]
    if session.editor.has("text_document.code_action.code_action_literal_support"):
        return [offer.as_action(params.context.diagnostics) for offer in offers]
    return [offer.as_command(offer.title) for offer in offers]


def _within(slots: int, offers: list[_Offer], uri: str) -> list[_Offer]:
    """Fit offers of one kind into an editor's menu. If they are too many, the last slot leads to the rest."""
    if len(offers) <= slots:
        return offers
    shown, rest = offers[: slots - 1], offers[slots - 1 :]
    actions = [{"title": each.title, "command": each.command, "argument": each.argument} for each in rest]
    more = f"{len(rest)} more of Ocelot's actions…"
    return [*shown, _Offer(rest[0].span, more, CHOOSE, {"uri": uri, "actions": actions}, kind=rest[0].kind)]


async def _offers(session: Session, uri: str, line: int | None) -> list[_Offer]:
    """Return the offers for the cursor's line, or else for the whole file.

    Editors ask unprompted, so a failure is no error.
    """
    if not (path := path_of(uri)):
        return []
    try:
        document = session.documents.current(path)
        if source := source_of(path):
            return await _in_ranges_file(session, document, source)
        if is_test_file(document.text):
            return await _in_test_file(session, document, uri)
        return await _in_source(session, path, uri, line)
    except OcelotError as error:
        session.complain(error)
        return []


async def _in_source(session: Session, path: Path, uri: str, line: int | None) -> list[_Offer]:
    source, offers = await _Source.of(session, path, uri, line), _cancels(session, path, uri)
    for function in source.listing.functions:
        name, span = function.name, span_of(function)
        for at, title, fields in answers(source.coverage.get(name)):  # they may lie in a callee
            offers.append(_Offer((at, at), title, ANNOTATE, {"uri": uri, "function": name, **fields}, kind=_FIX))
        if line is None or span[0] <= line <= span[1]:
            offers += source.for_function(name, span)
            offers += source.insertions(name, span, inline=True) if path.suffix != ".h" else ()
            if line is not None and line >= function.line:
                argument = {"uri": uri, "function": name, "line": line}
                offers.append(_Offer(span, f"Generate TC that reaches line {line + 1}", GENERATE, argument))
    offers += await _comparisons(session, source, for_lenses=line is None)
    if line is not None:
        offers += (*source.runs_in(path, line), *_acceptances(session, source))
        if any(function.line - 1 == line for function in source.listing.functions):
            offers += (_carrying(each, uri, each.function.line - 1) for each in await renames_in(session, path))
    offers += source.for_file()
    return [*offers, *(_for_api(source) if path.suffix == ".h" else ()), *_adoptions(source)]


def _carrying(rename: Rename, uri: str, line: int) -> _Offer:
    return _Offer((line, line), rename.title, CARRY_RANGES, {"uri": uri, **rename.fields}, kind=_FIX)


def _adoptions(source: "_Source") -> Iterator[_Offer]:
    """Yield the offers to make a likely invariant a precondition, which stand on the function's name."""
    for name, coverage in source.coverage.items():
        line = source.listing.by_name[name].line - 1
        for each in () if coverage.stale else coverage.invariants:
            if each.precondition:
                argument = dict[str, object](uri=source.uri, function=name, assume=each.precondition)
                yield _Offer((line, line), f"Adopt {each.text} as a precondition", ANNOTATE, argument)


async def _comparisons(session: Session, source: "_Source", *, for_lenses: bool) -> list[_Offer]:
    """Any function can be compared, since a constant or a callee may have changed. Only an edited one has a lens."""
    committed, offers = await session.committed.of(source.path), []
    edited = edited_functions(source.listing, committed) if for_lenses and committed is not None else set()
    for function in source.listing.functions if committed is not None else ():
        name, lens = function.name, "Compare with HEAD" if function.name in edited else ""
        argument = dict[str, object](uri=source.uri, function=name)
        offers.append(_Offer(span_of(function), f"Compare {name} with HEAD", COMPARE, argument, lens))
    for name, difference in session.differences.current(source.path, source.listing):
        for side, result in ("old", difference.old), ("new", difference.new):
            title, line = f"Add a test of {name} that expects the {side} result ({result})", difference.line - 1
            argument = {"uri": source.uri, "function": name, "write": side}
            offers.append(_Offer((line, line), title, COMPARE, argument, kind=_FIX))
    return offers


def _for_api(header: "_Source") -> list[_Offer]:
    declared, title = list(declared_functions(header.listing.text)), "Generate tests for this API"
    offers = [
        _Offer(span, f"Generate API tests for {name}", GENERATE_FOR_API, {"uri": header.uri, "function": name})
        for name, span in declared
    ]
    return [*offers, _Offer(_EVERYWHERE, title, GENERATE_FOR_API, {"uri": header.uri}, title)] if declared else []


def _acceptances(session: Session, source: "_Source") -> list[_Offer]:
    """Return the quick fixes for each function that has failing tests."""
    offers = {}
    for test in session.failing_tests.current(source.path, source.listing, source.tests):
        line, argument = test.line_in(source.listing), dict[str, object](uri=source.uri, accept=True)
        if source.path.suffix == ".h" and test.function not in source.listing.by_name:  # so it is a test of an API
            title = f"Accept all changes of behaviour in the API of {source.path.name}"
            offers[title, source.path] = _Offer((line, line), title, GENERATE_FOR_API, argument, kind=_FIX)
            continue
        if real(test.test_file) == real(source.path):
            argument["inline"] = True
        else:
            argument["testUri"] = session.documents.uri_of(test.test_file, source.path)
        if test.function in source.listing.by_name:
            title, argument["function"] = f"Accept the new behaviour of {test.function}", test.function
        else:
            title = f"Accept all changes of behaviour in {source.path.name}"
        offers[title, test.test_file] = _Offer((line, line), title, GENERATE, argument, kind=_FIX)
        if "function" in argument:
            title = f"Accept or keep the failing tests of {test.function}, one by one"
            reviewed = {name: value for name, value in argument.items() if name != "accept"}
            offers[title, test.test_file] = _Offer((line, line), title, REVIEW_FAILURES, reviewed, kind=_FIX)
    return list(offers.values())


async def _in_ranges_file(session: Session, document: Document, path: Path) -> list[_Offer]:
    if not (session.documents.holding(path) or path.exists()):
        return []  # its diagnostics say so
    uri = session.documents.uri_of(path, path)
    source, offers = await _Source.of(session, path, uri), _cancels(session, path, uri)
    headings = RangesFile(document.path, document.text).headings
    for (name, first), end in zip(headings, [*(line for _, line in headings[1:]), math.inf], strict=False):
        offers += source.for_function(name, (first, end - 1)) if name in source.listing.by_name else ()
    offers += (_carrying(each, uri, line) for each in await renames_in(session, path) for line in each.lines)
    return offers + source.for_file()


async def _in_test_file(session: Session, document: Document, uri: str) -> list[_Offer]:
    """Return the offers in a file of tests.

    A file that a person wrote can be given tests of each function of its sources, from any of its lines.
    """
    offers: list[_Offer] = []
    for path in await session.results.sources_of(document):
        if path.is_file():
            source = await _Source.of(session, path, session.documents.uri_of(path, document.path))
            offers += (*_cancels(session, path, source.uri), *source.runs_in(document.path, None))
            for name in source.listing.by_name if is_handwritten(document.text) else ():
                offers += source.insertions(name, _EVERYWHERE, testUri=uri) if name != "main" else ()
    return offers


@dataclass(frozen=True)
class _Source:
    path: Path
    uri: str
    listing: Listing
    tests: Sequence[FoundTests]
    coverage: dict[str, FunctionCoverage]

    @staticmethod
    async def of(session: Session, path: Path, uri: str, line: int | None = None) -> "_Source":
        """Gather what is known of a source.

        With a line, the coverage is known only of the function that holds it, and of those with findings.
        """
        tests, listing = await session.results.tests(path), await session.listings.of(path)
        near = {f.name for f in listing.functions if line is None or span_of(f)[0] <= line <= span_of(f)[1]}
        near |= session.results.with_findings(path)
        coverage = session.results.coverage(path, listing, [found for found in tests if found.function in near])
        return _Source(path, uri, listing, tests, coverage)

    def for_file(self) -> list[_Offer]:
        pick, whole = "Generate TC for…", f"Generate TC for all functions of {self.path.name}"
        offers = [
            _Offer(_EVERYWHERE, pick, PICK_FUNCTION, {"uri": self.uri}, pick),
            _Offer(_EVERYWHERE, whole, GENERATE, {"uri": self.uri}, "Generate TC for all functions"),
        ]
        return offers if self.listing.functions else []

    def for_function(self, name: str, span: tuple[int, float]) -> Iterator[_Offer]:
        title, argument = f"Generate TC for {name}", self._naming(name)
        yield _Offer(span, title, GENERATE, argument, title)
        yield _Offer(span, f"{title} with ranges…", EDIT_RANGES, argument, "With ranges…")
        if any(found.function == name for found in self.tests):
            yield self._run(name, span)

    def insertions(self, name: str, span: tuple[int, float], **where: object) -> Iterator[_Offer]:
        yield _Offer(span, f"Insert TC for {name} here", GENERATE, self._naming(name) | where)
        yield _Offer(
            span, f"Insert TC skeleton for {name} here", GENERATE, self._naming(name) | where | {"skeleton": True}
        )

    def runs_in(self, file: Path, line: int | None) -> Iterator[_Offer]:
        """Yield the offers to run tests, which stand on the tests themselves."""
        for found in self.tests:
            if real(found.file) == real(file) and (line is None or found.tests[0].line - 1 <= line < found.last_line):
                yield self._run(found.function, (found.tests[0].line - 1, found.last_line - 1))

    def _run(self, name: str, span: tuple[int, float]) -> _Offer:
        count = sum(len(found.tests) for found in self.tests if found.function == name)
        tests, covered = counted(count, "test"), _covered(self.coverage.get(name))
        title = f"Run {tests} of {name}{covered}"
        return _Offer(span, title, RUN_TESTS, self._naming(name), f"Run {tests}{covered}")

    def _naming(self, function: str) -> dict[str, object]:
        return {"uri": self.uri, "function": function}


def _covered(coverage: FunctionCoverage | None) -> str:
    statuses = [goal.status for goal in coverage.goals if goal.kind in BRANCHES] if coverage else []
    parts = []
    if statuses:
        parts.append(f"{statuses.count('covered')} of {len(statuses)} branches")
    if "unreachable" in statuses:
        parts.append(f"{statuses.count('unreachable')} unreachable")
    if coverage and coverage.stale:
        parts.append("stale")
    return f" ({', '.join(parts)})" if parts else ""


def _cancels(session: Session, source: Path, uri: str) -> list[_Offer]:
    """Offered anywhere in the file, since not every editor shows a progress bar to cancel from."""
    runs = (run for run in session.runs if run.file == real(source))
    titles = {f"Cancel {_CANCELLED[run.job]} {run.subject}": run.function for run in runs}
    return [_Offer(_EVERYWHERE, title, CANCEL, {"uri": uri, "function": name}) for title, name in titles.items()]
