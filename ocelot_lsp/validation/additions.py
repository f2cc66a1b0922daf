"""Which of a search's tests a function still needs, given the existing tests that pass."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import replace

from ocelot_lsp.exploration.goals import goals_for
from ocelot_lsp.exploration.helper_coverage import HelperCoverage
from ocelot_lsp.exploration.result import SearchResult
from ocelot_lsp.frontend.unit import Function
from ocelot_lsp.harness.outcome import EVERY_GOAL, GoalSet
from ocelot_lsp.preparation.helpers import in_order_of_preference
from ocelot_lsp.request.request import Request
from ocelot_lsp.suite.cases import Case
from ocelot_lsp.testcase.model import MeasuredTest


def additions_for(
    explored: Mapping[str, SearchResult],
    kept: Mapping[str, Sequence[MeasuredTest]],
    by_user: Mapping[str, GoalSet],
    frozen: Collection[str],
    spared: Collection[str],
    request: Request,
) -> dict[str, SearchResult]:
    """Return each function's result with only the cases that are to be added.

    A `frozen` function may have a bug that a test has caught, so no new test is for its branches. A `spared` one gets
    tests only for what the tests of its callers leave open.
    """
    functions = {name: each.plan.scope.function for name, each in explored.items()}
    coverage, additions = HelperCoverage({**by_user, **dict.fromkeys(frozen, EVERY_GOAL)}), {}
    for name, function in functions.items():
        for test in kept[name]:
            coverage.add(function, test.hits)
    for function in in_order_of_preference(functions.values(), spared):
        if (name := function.name) not in frozen:
            elsewhere = coverage.of(name) if name in spared else coverage.in_helpers_of(function)
            additions[name] = replace(
                explored[name], cases=_cases_to_add(explored[name], kept[name], elsewhere, request)
            )
            for case in additions[name].cases:
                coverage.add(function, case.outcome.hits)
    return {name: additions[name] for name in explored if name in additions}


def _cases_to_add(
    explored: SearchResult, kept: Sequence[MeasuredTest], elsewhere: GoalSet, request: Request
) -> tuple[Case, ...]:
    """Return the cases that reach a goal which the kept tests miss, and which no other function's tests cover.

    A mutant or a boundary state is no such goal.
    """
    function = explored.plan.scope.function
    if request.selection.line:
        return explored.cases
    if not (kept or elsewhere & function.own_goal_set & ~explored.elsewhere):
        return _without_repeats(explored.cases, function, elsewhere)
    covered, found = explored.kept | elsewhere, 0
    for test in kept:
        covered |= test.hits
    for case in explored.cases:
        found |= case.outcome.hits
    goals = goals_for(request, explored.plan, covered)
    missing = 0 if goals.are_met(0) else goals.needing_tests(found) | found & function.helper_goal_set & ~covered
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


def _without_repeats(cases: Sequence[Case], function: Function, elsewhere: GoalSet) -> tuple[Case, ...]:
    """Leave out the cases that are there only for branches of helpers which another function's tests have taken."""
    left = list(cases)
    for case in reversed(cases):
        if case.purpose and not case.purpose & (function.own_goal_set | ~elsewhere):
            others, hits, kills = [other for other in left if other is not case], elsewhere, 0
            for other in others:
                hits, kills = hits | other.outcome.hits, kills | other.kills
            if not (case.outcome.hits & ~hits or case.kills & ~kills):
                left = others
    return tuple(left)


def _most_useful(cases: Sequence[Case], missing: GoalSet) -> Case | None:
    useful = (case for case in cases if case.outcome.hits & missing)
    return max(useful, key=lambda case: (case.outcome.hits & missing).bit_count(), default=None)
