"""Which of a search's tests a function still needs, given the existing tests that pass."""

from collections.abc import Sequence
from dataclasses import replace

from ocelot_lsp.exploration.goals import goals_for
from ocelot_lsp.exploration.result import SearchResult
from ocelot_lsp.harness.outcome import GoalSet
from ocelot_lsp.request.request import Request
from ocelot_lsp.suite.cases import Case
from ocelot_lsp.testcase.model import MeasuredTest


def cases_to_add(explored: SearchResult, kept: Sequence[MeasuredTest], request: Request) -> tuple[Case, ...]:
    """Return the cases that reach a goal which the kept tests miss. A mutant or a boundary state is no such goal."""
    if request.selection.line or not kept:
        return explored.cases
    covered, found = explored.kept, 0
    for test in kept:
        covered |= test.hits
    for case in explored.cases:
        found |= case.outcome.hits
    goals = goals_for(request, explored.plan, covered)
    missing = 0 if goals.are_met(0) else goals.needing_tests(found)
    trails = {test.trail for test in kept}
    for_goals = [case for case in explored.cases if not case.catches]
    chosen = []
    while best := _most_useful(for_goals, missing) or _most_useful(explored.cases, missing):
        gained = best.outcome.hits & missing
        chosen.append(replace(best, purpose=best.purpose & gained or gained, catches=()))
        missing &= ~gained
        trails.add(best.outcome.trail)
    if explored.paths and None not in trails:
        chosen += {case.outcome.trail: case for case in for_goals if case.outcome.trail not in trails}.values()
    return tuple(chosen)


def _most_useful(cases: Sequence[Case], missing: GoalSet) -> Case | None:
    useful = (case for case in cases if case.outcome.hits & missing)
    return max(useful, key=lambda case: (case.outcome.hits & missing).bit_count(), default=None)
