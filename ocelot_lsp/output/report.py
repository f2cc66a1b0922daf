"""What a generation tells its caller: as objects, as one line, and as JSON."""

import json
import os
from collections.abc import Iterable, Sequence
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Any, Literal, Protocol

from ocelot_lsp.base.errors import OcelotError

VERSION = 1
_MAX_LINES = 6
_CRITERIA = {"mcdc": "MC/DC pairs", "boundary": "boundaries", "result": "wanted results", "path": "paths"}
_NOT_BRANCHES = ("entry", "state", *_CRITERIA)


@dataclass(frozen=True)
class Evaluation:
    """One way through a decision: a row of its truth table, and perhaps one half of an MC/DC pair."""

    test: str  # the first that takes it, if any does
    conditions: tuple[bool | None, ...]  # None for one that is skipped
    outcome: bool
    is_impossible: bool = False  # by proof


@dataclass(frozen=True)
class GoalReport:
    line: int
    kind: str  # "entry", "true", "false", "case", "default", "state", or one of _CRITERIA
    text: str
    status: Literal["covered", "unreachable", "open", "justified"]  # only an "mcdc" goal can be justified
    reason: str = ""  # why it is not covered
    pair: tuple[Evaluation, ...] = ()  # of an "mcdc" goal
    nearest: str = ""  # of an open goal: the input that came nearest
    justify: str = ""  # of an "mcdc" goal: its name after `justify:` in the ranges file


@dataclass(frozen=True)
class DecisionReport:
    line: int
    text: str
    conditions: tuple[str, ...]
    rows: tuple[Evaluation, ...]  # its truth table
    pairs: tuple[GoalReport, ...]  # one for each condition


@dataclass(frozen=True)
class FindingReport:
    kind: str
    line: int
    message: str
    input: str  # the smallest that shows it
    test: str  # in the file of findings; a caution has none
    dismissal: str  # what dismisses it, after `dismiss:` in the ranges file
    ranges: tuple[str, ...]  # that would rule its input out
    invariants: tuple[str, ...]  # that it breaks
    is_caution: bool
    called: str = ""  # in a report for an API: the public function whose call leads there


@dataclass(frozen=True)
class InvariantReport:
    at: Literal["entry", "exit"]
    line: int
    text: str
    confidence: float
    precondition: str  # the same as `assume:` takes it, if it can


@dataclass(frozen=True)
class PatternReport:
    kind: str  # "fault-revealing", "illegal" or "new"
    confidence: float
    input: str
    explanation: str


@dataclass(frozen=True)
class Model:
    """What the user's examples show of a function, and how generated inputs fare against that."""

    invariants: tuple[InvariantReport, ...]
    classes: dict[str, int]  # calls, by "normal" and the kinds of pattern
    patterns: tuple[PatternReport, ...]


@dataclass(frozen=True)
class Survivor:
    line: int
    text: str


@dataclass(frozen=True)
class Mutation:
    mutants: int
    killed: int
    survivors: tuple[Survivor, ...]


@dataclass(frozen=True)
class ChangeReport:
    """A value that a test expects and no longer gets."""

    expression: str
    old: str
    new: str


@dataclass(frozen=True)
class FailureReport:
    """An existing test that fails, or no longer compiles."""

    function: str
    test: str
    line: int | None  # in the test file; None for a program of the user's, which `test` then names
    call: str
    changes: tuple[ChangeReport, ...]
    message: str  # the changes in words, or else what Check or the compiler said
    test_file: str = ""  # if it is one of the several that an API has

    @property
    def detail(self) -> str:
        """The call and the message, as in "fee(0): was 4711, now 9350"."""
        return f"{self.call}: {self.message}" if self.call else self.message

    def __str__(self) -> str:
        return f"{self.test}: {self.detail}"


@dataclass(frozen=True)
class FunctionReport:
    name: str
    tests: int = 0  # all that it has in the test file
    goals: tuple[GoalReport, ...] = ()
    evaluations: int = 0
    search_seconds: float = 0.0
    stop: str = ""  # why the search ended
    problem: str = ""  # why it has no tests
    test_line: int | None = None  # where its tests start in the test file
    mutation: Mutation | None = None  # None if no mutant was tried
    findings: tuple[FindingReport, ...] = ()
    cautions: tuple[FindingReport, ...] = ()
    model: Model | None = None  # None if no example calls it
    reused: bool = False  # nothing that it depends on had changed, so it was not searched again
    new_tests: int = 0  # written by this run
    failing_tests: int = 0
    covered_by: tuple[str, ...] = ()  # the public functions whose tests reach this static one
    test_file: str = ""  # if it is one of the several that an API has
    is_internal: bool = False  # in a report for an API: no public header declares it
    decisions: tuple[DecisionReport, ...] = ()  # only if MC/DC is asked for

    @property
    def branches(self) -> list[GoalReport]:
        return [goal for goal in self.goals if goal.kind not in _NOT_BRANCHES]

    @property
    def _fate_of_tests(self) -> str:
        if self.failing_tests:
            return f" ({self.failing_tests} failing)"
        if self.new_tests == self.tests:
            return ""
        return f" ({self.new_tests} new)" if self.new_tests else " kept"

    @property
    def _tested_by(self) -> str:
        own = f"{counted(self.tests, 'test')}{self._fate_of_tests}"
        if not self.covered_by:
            return own
        first, *rest = self.covered_by
        callers = f"{first} and {len(rest)} more" if rest else first
        return f"{own}, also tested through {callers}" if self.tests else f"tested through {callers}"

    @property
    def summary(self) -> str:
        """One line, as in "7 tests, 13 of 14 branches; line 88 is open", or "…: 13 covered, 1 proved unreachable"."""
        if self.problem:
            return f"no tests: {self.problem}"
        branches = self.branches
        covered = sum(goal.status == "covered" for goal in branches)
        text = f"{self._tested_by}, "
        if dead := sum(goal.status == "unreachable" for goal in branches):
            text += f"{len(branches)} branches: {covered} covered, {dead} proved unreachable"
        else:
            text += f"{covered} of {len(branches)} branches" if branches else "no branches"
        for kind, words in _CRITERIA.items():
            if statuses := [g.status for g in self.goals if g.kind == kind and g.status in ("covered", "open")]:
                text += f", {statuses.count('covered')} of {len(statuses)} {words}"
        text += f", {self.mutation.killed} of {self.mutation.mutants} mutants killed" if self.mutation else ""
        if self.findings:
            text += f", {counted(len(self.findings), 'finding')}"
        lines = [str(line) for line in sorted({goal.line for goal in self.goals if goal.status == "open"})]
        if len(lines) > _MAX_LINES:
            lines[_MAX_LINES - 1 :] = [f"{len(lines) - _MAX_LINES + 1} more"]
        if len(lines) > 1:
            return f"{text}; lines {', '.join(lines[:-1])} and {lines[-1]} are open"
        return f"{text}; line {lines[0]} is open" if lines else text


@dataclass(frozen=True)
class Report:
    source: Path
    test_file: Path
    build: str  # a shell line that builds the tests, from `root`
    root: Path
    functions: tuple[FunctionReport, ...]
    notes: tuple[str, ...] = ()
    findings_file: Path | None = None
    findings_build: str = ""
    warnings: tuple[str, ...] = ()  # those of the notes that ask the user to act
    failures: tuple[FailureReport, ...] = ()
    headers: frozenset[str] = field(default=frozenset(), repr=False)  # that the source includes, less the system's


@dataclass(frozen=True)
class Tally:
    functions: int
    tested: int
    tests: int
    covered: int  # branches
    dead: int
    open: int
    findings: int
    pairs: int  # of MC/DC, that are neither proved impossible nor justified
    covered_pairs: int
    impossible_pairs: int
    justified_pairs: int

    @staticmethod
    def of(functions: Iterable[FunctionReport]) -> "Tally":
        functions = list(functions)
        statuses = [goal.status for each in functions for goal in each.branches]
        pairs = [goal.status for each in functions for goal in each.goals if goal.kind == "mcdc"]
        if pairs:  # a function without tests lists only its branches, and each condition of it lacks a pair
            untested = (goal for each in functions if each.problem and not each.decisions for goal in each.goals)
            pairs += ("open" for goal in untested if goal.kind == "true")
        return Tally(
            len(functions),
            sum(not each.problem for each in functions),
            sum(each.tests for each in functions),
            statuses.count("covered"),
            statuses.count("unreachable"),
            statuses.count("open"),
            sum(len(each.findings) for each in functions),
            pairs.count("covered") + pairs.count("open"),
            pairs.count("covered"),
            pairs.count("unreachable"),
            pairs.count("justified"),
        )

    @property
    def percent(self) -> float | None:
        """The covered share of the branches that are not proved dead, or None if there are no such branches."""
        return percent_of(self.covered, self.covered + self.open)

    @property
    def percent_of_pairs(self) -> float | None:
        return percent_of(self.covered_pairs, self.pairs)

    def __str__(self) -> str:
        parts = [f"{self.tested} of {self.functions} functions", counted(self.tests, "test")]
        if self.percent is not None:
            parts.append(f"{self.percent:g}% of branches")
        elif self.tested:
            parts.append("no branches")
        if self.percent_of_pairs is not None:
            parts.append(f"{self.percent_of_pairs:g}% of MC/DC pairs")
        if self.findings:
            parts.append(counted(self.findings, "finding"))
        return ", ".join(parts)


def library_summary(reports: Sequence[Report]) -> str:
    """Return one line on the reports of an API."""
    functions = [function for report in reports for function in report.functions]
    public = [function for function in functions if not function.is_internal]
    tally, new = Tally.of(functions), sum(function.new_tests for function in public)
    mutations = [function.mutation for function in functions if function.mutation]
    parts = [
        f"{sum(not function.problem for function in public)} of {len(public)} public functions",
        counted(tally.tests, "test") + ("" if new == tally.tests else f" ({new} new)"),
        f"{tally.percent:g}% of branches" if tally.percent is not None else "no branches",
    ]
    if mutations:
        parts.append(
            f"{sum(each.killed for each in mutations)} of {sum(each.mutants for each in mutations)} mutants killed"
        )
    if tally.findings:
        parts.append(counted(tally.findings, "finding"))
    return f"{', '.join(parts)}. The tests are in {os.path.relpath(reports[0].test_file.parent, reports[0].root)}"


class _Rooted(Protocol):
    @property
    def root(self) -> Path: ...


def common_root(reports: Iterable[_Rooted]) -> Path:
    return Path(os.path.commonpath([report.root for report in reports] or [Path.cwd()]))


def percent_of(part: int, whole: int) -> float | None:
    """Round down, so that 100 means all. A share of nothing is None."""
    return 1000 * part // whole / 10 if whole else None


def counted(count: int, noun: str) -> str:
    return f"1 {noun}" if count == 1 else f"{count} {noun}s"


def require_tests(report: Report) -> None:
    if all(each.problem for each in report.functions) and not report.failures:
        first, *rest = report.functions
        others = f" The other {len(rest)} have no tests either." if rest else ""
        notes = "".join(f" {note}" for note in report.notes)
        raise OcelotError(f"No tests for {first.name}: {first.problem}{others}{notes}")


def to_json(reports: Iterable[Report]) -> str:
    files, functions, internal = [], list[dict[str, Any]](), list[dict[str, Any]]()
    for report in reports:
        paths = {name: str(getattr(report, name)) for name in ("source", "test_file", "root")}
        findings = {"findings_file": report.findings_file and str(report.findings_file)}
        findings["findings_build"] = report.findings_build
        remarks = {"notes": list(report.notes), "warnings": list(report.warnings)}
        failures = [asdict(failure) for failure in report.failures]
        files.append({**paths, "build": report.build, **findings, **remarks, "failures": failures})
        for function in report.functions:
            entry = {**asdict(function), "source": paths["source"]}
            (internal if function.is_internal else functions).append(entry)
    for entry in internal:  # a caller knows a fault by the public function that it has called
        for finding in entry.pop("findings"):
            owner = next(each for each in functions if each["name"] == finding["called"])
            owner["findings"] = (*owner["findings"], {**finding, "source": entry["source"]})
    document = {"version": VERSION, "files": files, "functions": functions}
    return json.dumps(document | {"internal_functions": internal} if internal else document, indent=2) + "\n"
