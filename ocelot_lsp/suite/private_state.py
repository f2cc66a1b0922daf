"""Leaves out assertions on private state that catch nothing more than the public ones do."""

from collections.abc import Sequence
from dataclasses import dataclass, field

from ocelot_lsp.inputs.scope import RESULT, FunctionScope
from ocelot_lsp.inputs.slots import Home, Layout
from ocelot_lsp.suite.cases import Answer, Case, Observation, Where
from ocelot_lsp.suite.mutant_score import Score


@dataclass
class Asserted:
    """What a function's tests so far have asserted."""

    kills: int = 0
    places: set[tuple[str, Where]] = field(default_factory=set)
    is_enough: bool = False  # they have done all that private state is needed for

    def add(self, case: Case, layout: Layout) -> None:
        self.kills |= case.kills
        self.places.update(_place_of(check, layout) for check in case.checks)


def without_needless_private(
    checks: Sequence[Observation],
    answers: Sequence[Answer],
    scored: Score | None,
    earlier: Asserted,
    scope: FunctionScope,
    layout: Layout,
) -> list[bool]:
    """Say which observations to keep.

    A private one stays if it kills a mutant that nothing else has. One that no printer or getter stands in for also
    stays in a test that would otherwise assert nothing, and once if it may come from code that has no mutants.
    """
    inspected = {each.where.region for each in answers}

    def is_inspected(check: Observation) -> bool:
        steps = check.where.steps
        is_part = len(steps) > 2 and steps[1] == RESULT if check.where.region == 0 else True
        return is_part and check.where.region in inspected

    kept = [not (is_inspected(check) or _is_private(check, scope, layout)) for check in checks]
    has_public = bool(answers) or any(
        is_kept and not check.unchanged for is_kept, check in zip(kept, checks, strict=True)
    )
    for at, check in enumerate(checks):
        if not (kept[at] or is_inspected(check)):
            is_new = _place_of(check, layout) not in earlier.places
            may_tell_more = not scored or (is_new and _calls_code_without_mutants(scope))
            kept[at] = not has_public or (may_tell_more and not earlier.is_enough)
    if not scored:
        return kept
    for at, check in enumerate(checks):
        if check.span and scored.by_check[at] & ~(scored.of(kept) | earlier.kills):
            kept[at] = True
    return kept


def _calls_code_without_mutants(scope: FunctionScope) -> bool:
    unit, function = scope.unit, scope.function
    others = {*unit.reach([function.name])} & unit.functions.keys() - {function.name, *function.owned_helpers}
    return bool(others) or not all(unit.externals[name].system or name in scope.stubs for name in scope.externals)


def _is_private(check: Observation, scope: FunctionScope, layout: Layout) -> bool:
    """Say whether a public function's test would read a static variable, or a field of a constructed object."""
    unit, region = scope.unit, layout.regions[check.where.region]
    is_static = region.home is Home.GLOBAL and region.name in unit.variables and region.name not in unit.exported
    return scope.function.name in unit.exported and (is_static or region.home is Home.MADE)


def _place_of(check: Observation, layout: Layout) -> tuple[str, Where]:
    """Return what an observation looks at, in a form that holds in every layout."""
    return layout.regions[check.where.region].path, Where(0, check.where.steps)
