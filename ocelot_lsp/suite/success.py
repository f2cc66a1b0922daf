"""Sees to it that one test of a function is a successful call with ordinary data."""

import time
from collections.abc import Sequence
from dataclasses import replace

from ocelot_lsp.harness.outcome import GoalSet
from ocelot_lsp.inputs.slots import Complexity, Input
from ocelot_lsp.inputs.stubs import FAILING_ALLOCATION
from ocelot_lsp.search.engine import Context
from ocelot_lsp.suite.cases import Chosen
from ocelot_lsp.suite.choose import simplified

_WORK = 3_000_000
_SECONDS = 15  # to simplify in


def with_success(picked: Sequence[Chosen], needed: GoalSet, context: Context) -> list[Chosen]:
    """Return the inputs with a successful one among them. It takes the place of those that it makes redundant."""
    runner = context.runner
    if not picked or context.budget.is_capped:
        return list(picked)
    with runner.seeking_success():
        if not all(runner.run([each.input])[0].is_failure for each in picked):
            return list(picked)
        success = _search(context, [each.input for each in picked])
    if not success:
        return list(picked)
    others, purpose = list(picked), 0
    for each in picked:
        rest, hits = [other for other in others if other is not each], success.outcome.hits
        for other in rest:
            hits |= other.outcome.hits
        if not each.outcome.hits & needed & ~hits:
            others, purpose = rest, purpose | each.purpose & success.outcome.hits
    return [replace(success, purpose=purpose | 1), *others]


def _search(context: Context, known: Sequence[Input]) -> Chosen | None:
    runner, budget, layout = context.runner, context.budget, context.plan.layout
    runner.restart([runner.start(layout), *(given for given in known if given.layout is layout)])
    limits = _WORK * context.effort, budget.evaluations_left, budget.seconds_left
    found = runner.climb(layout, *limits, plain=True, complexity=Complexity.ORDINARY)
    if not found or not (replayed := runner.strict.replay(found[0])).ends_like(found[1]):
        return None
    goals, deadline = context.plan.scope.function.all_goals, time.monotonic() + _SECONDS
    return Chosen(*simplified(found[0], replayed, runner, goals, deadline, keeps=lambda run: not run.is_failure), 0)


def without_failing_allocation(given: Input) -> Input | None:
    """Return the same input but that every allocation succeeds, or None if that is so already."""
    regions = (region for region in given.layout.regions if region.name == FAILING_ALLOCATION)
    failing = [slot for region in regions for slot in region.slots if given[slot]]
    return given.changed(dict.fromkeys(failing, 0)) if failing else None
