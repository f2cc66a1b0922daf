"""A plan of the inputs for each target, or the reason why it can have none."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cache, partial

from ocelot_lsp.base.errors import Untestable, is_bug, working_on
from ocelot_lsp.base.observer import Observer, stop_if_cancelled
from ocelot_lsp.compilation.blame import advice_on_parse_error
from ocelot_lsp.frontend.tree import Is
from ocelot_lsp.harness.shared import check_room_for
from ocelot_lsp.inputs.invariants.model import ExampleModel
from ocelot_lsp.inputs.plan import Plan
from ocelot_lsp.inputs.scope import FunctionScope
from ocelot_lsp.inputs.stub_set import StubSet
from ocelot_lsp.inputs.usage import Scans, Usage
from ocelot_lsp.preparation.limits import Limits
from ocelot_lsp.preparation.unit_under_test import UnitUnderTest
from ocelot_lsp.preparation.user_ranges import UserRanges
from ocelot_lsp.request.request import Request
from ocelot_lsp.search.shares import Share


class FunctionScopes:
    """The scopes of a unit's targets, which share the analysis of each function that they reach."""

    def __init__(self, scans: Scans, targets: Sequence[str], stub_set: StubSet) -> None:
        self._unit = unit = scans.unit
        self._stub_set = stub_set
        self._scans = scans
        taken = (node.type for name in unit.reach(targets) for node in self._scans[name].nodes.get(Is.VA_ARG, ()))
        self._variadic_types = tuple({ctype.identity: ctype for ctype in taken}.values())

    def of(self, name: str, assumption: str) -> FunctionScope:
        unit = self._unit
        reach = unit.reach([name, assumption])
        usage, externals = Usage(self._scans, reach, is_near_only=True), tuple(unit.externals_of(reach))
        return FunctionScope(
            unit, unit.functions[name], usage, externals, self._stub_set, self._variadic_types, (), assumption
        )


@dataclass(frozen=True)
class Planned:
    plans: dict[str, Plan]
    problems: dict[str, str]  # why each other target has none
    notes: tuple[str, ...]  # on the remembered ranges and preconditions
    warnings: tuple[str, ...]  # those of the notes that name a stale entry


def plan_targets(
    request: Request, under_test: UnitUnderTest, observer: Observer, models: Mapping[str, ExampleModel] | None = None
) -> Planned:
    unit = under_test.unit
    scopes, limits = FunctionScopes(under_test.scans, under_test.targets, under_test.stub_set), Limits(unit)
    advice_on_errors = cache(partial(advice_on_parse_error, request.project, unit.preprocessed))
    ranges = UserRanges(request, under_test, partial(scopes.of, assumption=""))
    plans, problems, share = {}, {}, Share.among(len(under_test.targets))
    for name in under_test.targets:
        stop_if_cancelled(observer)
        try:
            if error := unit.functions[name].error:
                raise Untestable(error if is_bug(error) else f"{error}. {advice_on_errors()}")
            with working_on(name):
                if file := under_test.overridden.get(name):
                    raise Untestable(f"it is a weak default, which {file.name} overrides. Test that file.")
                limits.check(name)
                scope = scopes.of(name, under_test.assumptions.get(name, ""))
                scope = replace(scope, api_model=under_test.api_models.get(name), share_of_slots=share.of_slots)
                if models and name in models:
                    scope = replace(scope, examples=models[name])
                plan = ranges.plan(scope)
                check_room_for(plan.layout)
                plans[name] = plan
        except Untestable as problem:
            problems[name] = str(problem)
    ranges.check_given(list(plans.values()))
    warnings = ranges.warnings(plans)
    return Planned(plans, problems, (*ranges.notes(list(plans)), *warnings), warnings)
