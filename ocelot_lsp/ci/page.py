"""The HTML report: one file, with no script and nothing to fetch."""

import os
import re
from collections import defaultdict
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path

from ocelot_lsp.base.errors import OcelotError
from ocelot_lsp.base.files import readable
from ocelot_lsp.base.templates import Templates
from ocelot_lsp.base.text import printable
from ocelot_lsp.base.workspace import Workspace
from ocelot_lsp.output.markers import split_blocks
from ocelot_lsp.output.report import DecisionReport, FunctionReport, Report, Tally, common_root
from ocelot_lsp.output.written import tests_in

_ENDS_SOMETHING = re.compile(r"|(#|//).*|.*([;}]|\*/)")
_STATUSES = {"covered": "covered", "unreachable": "dead", "open": "open", "justified": "justified"}


@dataclass
class _Line:
    text: str
    marks: list[tuple[str, str]] = field(default_factory=list)  # for each branch, its status and its words
    remarks: list[tuple[str, str]] = field(default_factory=list)  # each one's kind, and its words
    survivors: list[str] = field(default_factory=list)
    decisions: list[DecisionReport] = field(default_factory=list)
    function: "_Function | None" = None  # that starts here

    @property
    def status(self) -> str:
        statuses = {status for status, _ in self.marks}
        return next((status for status in ("open", "dead", "covered") if status in statuses), "")


@dataclass(frozen=True)
class _Function:
    report: FunctionReport
    line: int
    tally: Tally
    tests: list[str]
    failing: list[str]


@dataclass(frozen=True)
class _File:
    name: str
    tally: Tally
    functions: list[_Function]
    lines: list[_Line]
    notes: Sequence[str]


def to_html(reports: Sequence[Report]) -> str:
    root = common_root(reports)
    functions = [function for report in reports for function in report.functions]
    mutations = [function.mutation for function in functions if function.mutation]
    files = [_file(report, root) for report in reports]
    listed = [(number, file, function) for number, file in enumerate(files, 1) for function in file.functions]
    text = Templates().render(
        "report.html.j2",
        project=root.name,
        files=files,
        ranking=sorted(listed, key=lambda entry: _rank(entry[2])),
        tally=Tally.of(functions),
        mutants=sum(each.mutants for each in mutations),
        killed=sum(each.killed for each in mutations),
    )
    return "\n".join(printable(line, "\t") for line in text.split("\n"))


def _rank(function: _Function) -> tuple[float, int]:
    """Sort by the covered share, and then by the number of open branches. A function without tests comes first."""
    tally = function.tally
    if function.report.problem:
        return -1, -tally.open
    return 100 if tally.percent is None else tally.percent, -tally.open


def _file(report: Report, root: Path) -> _File:
    lines = [_Line(text) for text in _lines_of(report.source)] or [_Line("")]
    tests, failing, functions = _tests_in(report.test_file), _tests_in(report.findings_file), []
    for path in {Path(each.test_file) for each in report.functions if each.test_file} - {report.test_file}:
        for name, texts in _tests_in(path).items():
            tests[name] += texts

    def at(number: int) -> _Line:
        return lines[min(max(number, 1), len(lines)) - 1]

    for each in report.functions:
        first = _head_above(lines, each.goals[0].line) if each.goals else 0
        functions.append(_Function(each, first, Tally.of([each]), tests[each.name], failing[each.name]))
        if first:
            at(first).function = at(first).function or functions[-1]
        for goal in each.branches:
            at(goal.line).marks.append((_STATUSES[goal.status], goal.text))
        for goal in each.goals if not each.problem else ():
            if goal.status != "covered":
                at(goal.line).remarks.append((_STATUSES[goal.status], f"{goal.text}: {goal.reason}"))
        for decision in each.decisions:
            at(decision.line).decisions.append(decision)
        for finding in (*each.findings, *each.cautions):
            words = f"In {each.name}, with {finding.input}, {finding.message}"
            at(finding.line).remarks.insert(0, ("caution" if finding.is_caution else "finding", words))
        for survivor in each.mutation.survivors if each.mutation else ():
            at(survivor.line).survivors.append(survivor.text)
    notes = [*(f"An existing test fails: {failure}" for failure in report.failures), *report.notes]
    return _File(os.path.relpath(report.source, root), Tally.of(report.functions), functions, lines, notes)


def _head_above(lines: Sequence[_Line], number: int) -> int:
    """Return the line on which the definition starts whose body starts on this one."""
    while 1 < number <= len(lines) and not _ENDS_SOMETHING.fullmatch(lines[number - 2].text.strip()):
        number -= 1
    return number


def _lines_of(path: Path) -> list[str]:
    return re.split(r"\r\n|\n|\r", readable(Workspace().read(path) or b"").rstrip("\r\n").replace("\f", ""))


def _tests_in(path: Path | None) -> dict[str, list[str]]:
    """Return the text of each function's tests, with the comments above them."""
    texts: dict[str, list[str]] = defaultdict(list)
    if not path:
        return texts
    with suppress(OcelotError):  # a file with damaged markers has none
        for block in split_blocks("\n".join(_lines_of(path)) + "\n", path).blocks:
            texts[block.function] += (block.body[test.start : test.end] for test in tests_in(block.body))
    return texts
