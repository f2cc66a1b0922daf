"""The findings of one generation: once for each kind and place, without the dismissed, and with their failing tests."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path

from ocelot_lsp.base.errors import OcelotError
from ocelot_lsp.base.files import decode, encode, readable, remove_if_unchanged
from ocelot_lsp.base.observer import stop_if_cancelled
from ocelot_lsp.base.templates import Templates
from ocelot_lsp.exploration.result import SearchResult
from ocelot_lsp.frameworks.framework import Framework
from ocelot_lsp.frameworks.registry import framework_of
from ocelot_lsp.frontend.tokens import join, tokenize
from ocelot_lsp.harness.outcome import Fault
from ocelot_lsp.output.clashes import reserved_names_of
from ocelot_lsp.output.findings_file import FindingsForm
from ocelot_lsp.output.placement import default_test_file, findings_file_of
from ocelot_lsp.output.report import FindingReport
from ocelot_lsp.preparation.tools import Tools
from ocelot_lsp.preparation.unit_under_test import UnitUnderTest
from ocelot_lsp.request.request import Request
from ocelot_lsp.suite.findings import Finding
from ocelot_lsp.validation.destination import build_commands_for, validator_for
from ocelot_lsp.validation.new_tests import NewTests

# Each fault's kind in the report, and what the code does.
KINDS = {
    Fault.DIVISION: ("division-by-zero", "divides by zero"),
    Fault.INDEX: ("out-of-bounds", "indexes out of bounds"),
    Fault.MEMORY: ("out-of-bounds", "overruns a buffer"),
    Fault.OVERRUN: ("out-of-bounds", "overruns its input"),
    Fault.OVERFLOW: ("signed-overflow", "overflows a signed integer"),
    Fault.SHIFT: ("bad-shift", "shifts by a bad count"),
    Fault.SIGN_SHIFT: ("bad-shift", "shifts the sign bit"),
    Fault.CONVERSION: ("bad-conversion", "converts a number out of range"),
    Fault.WRAP: ("target-wrap", "wraps a result before widening it"),
    Fault.NULL: ("null-dereference", "dereferences NULL"),
    Fault.USE_AFTER_FREE: ("use-after-free", "uses freed memory"),
    Fault.DOUBLE_FREE: ("double-free", "frees twice"),
    Fault.DANGLING: ("dangling-pointer", "returns the address of a local variable"),
    Fault.LEAK: ("leak", "leaks memory"),
    Fault.ASSERTION: ("failed-assertion", "fails an assertion"),
    Fault.UNINITIALISED: ("uninitialised", "depends on uninitialised memory"),
    Fault.HANG: ("hang", "never returns"),
    Fault.INVARIANT: ("broken-invariant", "breaks an invariant"),
}


@dataclass(frozen=True)
class Findings:
    by_function: Mapping[str, list[FindingReport]]
    file: Path | None = None
    build: str = ""
    notes: tuple[str, ...] = ()


@dataclass(frozen=True)
class FindingsWriter:
    request: Request
    under_test: UnitUnderTest
    tools: Tools
    framework: Framework  # of the tests, and so of a new file of findings

    def write(self, explored: Mapping[str, SearchResult], *, beside_tests: bool) -> Findings:
        """Trouble with this file does not stop the tests: the findings then come without theirs."""
        request, workspace = self.request, self.tools.workspace
        found = self._distinct(explored)
        path = findings_file_of(
            request.output.test_file if beside_tests else default_test_file(request.project, workspace)
        )
        reports = self.without_tests(explored)
        old = workspace.read(path)
        if old is None and not any(each.case for own in found.values() for each in own):
            return Findings(reports)
        try:
            return self._with_tests(path, old, explored, found)
        except OcelotError as error:
            stop_if_cancelled(self.tools.observer)
            return Findings(reports, notes=(f"The findings have no tests: {error}",))

    def without_tests(self, explored: Mapping[str, SearchResult]) -> dict[str, list[FindingReport]]:
        return {name: [self._report(each) for each in own] for name, own in self._distinct(explored).items()}

    def _distinct(self, explored: Mapping[str, SearchResult]) -> dict[str, list[Finding]]:
        """Return each function's findings, with none twice.

        A fault goes to the function that it is in, if that found it too.
        """
        unit, file = self.under_test.unit, self.under_test.ranges_file
        dismissed = {"".join(mark.value.split()) for mark in file.marks("dismiss")}

        def rank(pair: tuple[str, Finding]) -> tuple[bool, bool]:
            definition, line_of = unit.definitions[pair[0]], unit.preprocessed.line_of
            return bool(pair[1].verdict.doubt), not line_of(definition.start) <= pair[1].line <= line_of(definition.end)

        chosen: dict[tuple[str, int, str], tuple[str, Finding]] = {}
        for name, finding in sorted(((own, f) for own in explored for f in explored[own].faults.findings), key=rank):
            if "".join(self._dismissal(finding).split()) not in dismissed:
                chosen.setdefault((KINDS[finding.fault][0], finding.line, finding.detail), (name, finding))
        kept = list(chosen.values())
        return {name: [f for f in each.faults.findings if (name, f) in kept] for name, each in explored.items()}

    def _dismissal(self, finding: Finding) -> str:
        """It names the code and not the line, which moves."""
        return f"{KINDS[finding.fault][0]}: {self._code_at(finding)}".strip()

    def _code_at(self, finding: Finding) -> str:
        return join(tokenize("".join(self._lines[finding.line - 1 : finding.line]) + "\n")).partition("#")[0]

    @cached_property
    def _lines(self) -> list[str]:
        return readable(self.under_test.text).replace("\r\n", "\n").split("\n")

    def _report(self, finding: Finding, test: str = "") -> FindingReport:
        (kind, action), verdict = KINDS[finding.fault], finding.verdict
        message = f"it {finding.detail or action}"
        if verdict.doubt:
            message += f", but {verdict.doubt}"
        dismissal, broken = (
            self._dismissal(finding),
            tuple(each.text for each in finding.case.pattern.broken) if finding.case and finding.case.pattern else (),
        )
        return FindingReport(
            kind, finding.line, message, finding.input, test, dismissal, finding.ranges, broken, bool(verdict.doubt)
        )

    def _with_tests(
        self, path: Path, old: bytes | None, explored: Mapping[str, SearchResult], found: Mapping[str, list[Finding]]
    ) -> Findings:
        tools = self.tools
        needs_fill = any(each.fault is Fault.UNINITIALISED for own in found.values() for each in own)
        framework = self.framework
        if (other := framework_of(text := decode(old or b""))) and not isinstance(framework, other):
            framework = other(framework.project, text)
        form = FindingsForm(framework, path, old, fills=needs_fill)
        build_commands, request = (
            build_commands_for(form, self.under_test),
            replace(self.request, output=replace(self.request.output, test_file=path, template=None)),
        )
        titled = {
            name: {f: replace(f.case, title=_title(f, own), remark=_remark(f, self._code_at(f))) for f in own if f.case}
            for name, own in found.items()
        }
        cases = {name: replace(explored[name], cases=tuple(own.values()), kept=0) for name, own in titled.items()}
        validator = validator_for(form, build_commands, self.under_test.file, tools)
        reserved = reserved_names_of(framework, tools.scratch)
        new_tests = NewTests(
            request, self.under_test, form, build_commands, reserved, replace(tools, templates=Templates())
        )
        draft = new_tests.draft(validator)
        draft.remove([test.name for _, test in draft.tests({*cases, *new_tests.gone})])
        added = new_tests.deliver(cases, draft)
        reports = {}
        for name, own in found.items():
            names = {test.description.title: test.name for test in added.tests[name]}
            tests = {each: names.get(case.title) for each, case in titled[name].items()}
            reports[name] = [
                self._report(each, tests.get(each) or "") for each in own if tests.get(each) or not each.case
            ]
        if form.is_spent(draft.file):
            remove_if_unchanged(path, old)
            return Findings(reports)
        if not tools.workspace.write(path, old, encode(draft.file.text)):
            raise OcelotError(f"{path} changed during the run, and was left alone.")
        return Findings(reports, path, build_commands.line(path))


def _title(finding: Finding, own: Iterable[Finding]) -> str:
    """It has no line number, so that moving the code changes no file. `own` are all of the function's findings."""
    words = KINDS[finding.fault][1].lower().replace(" ", "_")
    number = [each for each in own if each.fault is finding.fault and each.case].index(finding) + 1
    return words if number == 1 else f"{words}_{number}"


def _remark(finding: Finding, code: str) -> str:
    remark = f"It {finding.detail or KINDS[finding.fault][1]}, at: {code}"
    if finding.fault is Fault.UNINITIALISED:
        return f"{remark} (these are its results when that memory holds zeros)"
    return remark
