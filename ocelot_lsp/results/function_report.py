"""The report of one generation: each function's goals, and what else the user should know."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import reduce
from operator import or_
from typing import Literal

from ocelot_lsp.base.machine import has_solver, without_solver
from ocelot_lsp.exploration.result import SearchResult
from ocelot_lsp.frontend.goals import GoalKind
from ocelot_lsp.frontend.unit import Function, Unit
from ocelot_lsp.frontend.wording import Wording
from ocelot_lsp.harness.outcome import GoalSet, members
from ocelot_lsp.inputs.invariants.model import NO_EXAMPLES
from ocelot_lsp.output.markers import TestFile
from ocelot_lsp.output.report import FunctionReport, GoalReport
from ocelot_lsp.output.written import tests_in
from ocelot_lsp.preparation.mutants import mutation_report
from ocelot_lsp.request.request import Request
from ocelot_lsp.results.decisions import Evidence
from ocelot_lsp.results.findings import KINDS
from ocelot_lsp.results.invariant_report import model_report
from ocelot_lsp.testcase.model import MeasuredTest, Returns, TestCase
from ocelot_lsp.validation.new_tests import AddedTests

_WITHHELD = "no passing test reaches it, and none is added while a test of the function or of a caller fails"


def coverage_by_callers(tests: Mapping[str, Sequence[MeasuredTest]], unit: Unit) -> dict[str, dict[str, GoalSet]]:
    """For each helper, return the functions whose passing tests reach it, each with the goals that those cover."""
    found: dict[str, dict[str, GoalSet]] = defaultdict(dict)
    for name, own in tests.items():
        hits = reduce(or_, (test.hits for test in own), 0)
        for helper in unit.functions[name].helpers:
            if covered := helper.own_numbering(hits):
                found[helper.name][name] = covered
    return found


def untested_report(
    function: Function, problem: str, callers: Mapping[str, GoalSet], wording: Wording
) -> FunctionReport:
    """Report on a function that cannot have tests of its own."""
    covered, reports = reduce(or_, callers.values(), 0), []
    for goal in (goal for goal in function.goals if goal.is_branch and not function.error):
        report = GoalReport(goal.line, goal.kind.value, wording.goal(goal), "covered")
        reports.append(report if covered >> goal.id & 1 else replace(report, status="open", reason=problem))
    return FunctionReport(
        function.name, goals=tuple(reports), problem="" if callers else problem, covered_by=tuple(callers)
    )


def function_report(
    explored: SearchResult,
    file: TestFile,
    kept: Sequence[MeasuredTest],
    new: Sequence[TestCase],
    callers: Mapping[str, GoalSet],
    wording: Wording,
    *,
    has_failures: bool,
) -> FunctionReport:
    """`kept` are the existing tests that pass. A function that `has_failures` was given no new ones."""
    name = explored.plan.scope.function.name
    tests = [*kept, *new]
    covered = _covered(explored, tests, callers)
    reasons, examples = explored.reasons(covered, wording), explored.plan.scope.examples
    if has_failures:
        found = reduce(or_, (case.outcome.hits for case in explored.cases), explored.elsewhere)
        reasons |= dict.fromkeys(reasons.keys() & members(found), _WITHHELD)
    goals = tuple(
        GoalReport(
            goal.line,
            goal.kind.value,
            wording.goal(goal),
            _status_of(goal.id, explored) if goal.id in reasons else "covered",
            reasons.get(goal.id, ""),
            nearest=explored.remarks[goal.id].nearest if goal.id in reasons and goal.id in explored.remarks else "",
        )
        for goal in explored.plan.scope.function.goals
        if goal.kind is not GoalKind.VECTOR and (goal.kind is not GoalKind.STATE or goal.id not in reasons)
    )
    if explored.paths:
        from ocelot_lsp.results.path_report import path_goal

        trails = {test.trail for test in tests if test.trail is not None}
        goals += tuple(path_goal(path, explored.plan.scope.function, trails, wording) for path in explored.paths)
    blocks = [block for block in file.blocks if block.function == name]
    newest = next((block for block in blocks if not block.edited), blocks[0] if blocks else None)
    return FunctionReport(
        name,
        sum(len(tests_in(block.body)) for block in blocks),
        goals,
        explored.evaluations,
        round(explored.seconds, 3),
        explored.stop.value,
        problem="" if covered or has_failures else _why_none(explored, reasons[0]),
        test_line=file.line_of(newest) if newest else None,
        mutation=None if has_failures else mutation_report(explored.mutants, tests, wording),
        model=None if examples is NO_EXAMPLES else model_report(examples.invariants, explored.faults),
        reused=explored.reused,
        new_tests=len(new),
        covered_by=tuple(callers),
    )


def mcdc_evidence(
    explored: SearchResult, tests: Sequence[MeasuredTest], callers: Mapping[str, GoalSet], wording: Wording
) -> Evidence:
    covered = _covered(explored, tests, callers)
    dead = sum(1 << goal for goal in explored.proofs if explored.is_dead(goal))
    return Evidence(tests, covered, dead, explored.reasons(covered, wording))


def _covered(explored: SearchResult, tests: Sequence[MeasuredTest], callers: Mapping[str, GoalSet]) -> GoalSet:
    return reduce(or_, (*callers.values(), *(test.hits for test in tests)), explored.kept)


def _why_none(explored: SearchResult, reason: str) -> str:
    if 0 in explored.proofs:
        return "no input satisfies the ranges and preconditions. Check that they can all hold."
    if explored.plan.scope.assumption and 0 not in explored.spoiled and not explored.cases:
        return f"none of {explored.evaluations:,} inputs satisfied the preconditions. Check that they can all hold."
    if finding := next((each for each in explored.faults.findings if not each.verdict.doubt), None):
        return f"it {KINDS[finding.fault][1]} on line {finding.line}, as with {finding.input}. Fix that first."
    return f"{reason.replace('that reached it ', '')}. Ranges, preconditions or stubs may help."


def _ends_program(test: TestCase) -> bool:
    return test.outcome != Returns()


def left_out_notes(added: AddedTests) -> list[str]:
    return [f"{name} was left out: {why.removesuffix('.')}." for name, why in added.left_out.items()]


def solver_notes(functions: Sequence[FunctionReport]) -> list[str]:
    """Return a note if the solver is missing and might have settled a goal."""
    if has_solver() or not any(goal.status == "open" for function in functions for goal in function.goals):
        return []
    return [without_solver("goals that it might reach or prove dead stay open")]


def notes_for(request: Request, explored: Mapping[str, SearchResult], added: AddedTests) -> tuple[str, ...]:
    notes = list(request.project.notes)
    if request.environment.allow:
        notes.append(f"These calls were allowed to really happen: {', '.join(sorted({*request.environment.allow}))}.")
    if fatal := [name for name, tests in added.tests.items() if tests and all(map(_ends_program, tests))]:
        notes.append(
            f"No input was found on which {', '.join(fatal)} {'return' if fatal[1:] else 'returns'}:"
            " each test expects an abort or an exit. Ranges, preconditions or stubs may help."
        )
    notes += left_out_notes(added)
    notes += (
        f"{name}: {each.cut_short.value}, so the same seed may give other tests."
        for name, each in explored.items()
        if each.cut_short
    )
    for name, each in explored.items():
        notes += (f"{name}: {note[0].lower()}{note[1:]}" for note in each.notes)
        if each.refuted:
            line = each.plan.scope.function.goals[each.refuted[0]].line
            notes.append(
                f"{name}: internal error: a test reaches a branch on line {line} that was proved dead."
                " The function's proofs were dropped. Please report this."
            )
    return tuple(notes)


def _status_of(missed_goal: int, explored: SearchResult) -> Literal["unreachable", "open"]:
    return "unreachable" if explored.is_dead(missed_goal) else "open"
