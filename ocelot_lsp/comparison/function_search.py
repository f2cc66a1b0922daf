"""Searches one function for a difference: by sequences of calls if it has a model, and by single calls."""

from collections.abc import Collection
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from dataclasses import dataclass, field, replace

from ocelot_lsp.base.errors import Untestable
from ocelot_lsp.comparison.aims import ChangedCode
from ocelot_lsp.comparison.builds import Build
from ocelot_lsp.comparison.counterparts import parameter_order
from ocelot_lsp.comparison.pairing import Pairing, paired
from ocelot_lsp.comparison.rivalry import Rivalry
from ocelot_lsp.comparison.search import DifferenceSearch
from ocelot_lsp.comparison.versions import Difference
from ocelot_lsp.frontend.goals import GoalKind
from ocelot_lsp.frontend.unit import Function
from ocelot_lsp.harness.outcome import GoalSet
from ocelot_lsp.inputs.sequence_layout import sequence_layout
from ocelot_lsp.inputs.slots import Layout
from ocelot_lsp.output.comparison_report import BranchCoverage
from ocelot_lsp.symbolic.solver.child import Solver


@dataclass
class Searched:
    differences: list[Difference] = field(default_factory=list)  # those of other functions and mended ones too
    inputs: int = 0
    reached: tuple[GoalSet, GoalSet] = (0, 0)
    obstacle: str = ""  # why some inputs could not be tried


class FunctionSearch:
    def __init__(self, name: str, old: Build, new: Build, variables: Collection[str], solver: Solver) -> None:
        self._name = name
        self._builds = old, new
        self._plans = self._old, self._new = old.plans[name], new.plans[name]
        self._variables = variables
        self._solver = solver
        self._order = parameter_order(self._old.scope.function.signature, self._new.scope.function.signature)
        scopes = self._old.scope, self._new.scope
        self._aims = tuple(ChangedCode(a.function, a.unit, b.unit).goals for a, b in (scopes, scopes[::-1]))
        self._result = Searched()

    def run(self, *, has_changed: bool) -> Searched:
        """A function that has not changed can differ only after calls of others."""
        result = self._result
        if self._new.scope.api_model:
            self._search(in_sequence=True)
        if has_changed and not any(each.function == self._name and not each.is_mended for each in result.differences):
            self._search(in_sequence=False)
        return result

    def _search(self, *, in_sequence: bool) -> None:
        (old, new), result = self._builds, self._result
        marks = new.under_test.ranges_file
        with (
            old.version_of(self._name, marks, in_sequence=in_sequence) as before,
            new.version_of(self._name, marks, in_sequence=in_sequence) as after,
            ThreadPoolExecutor(1) as helper,
        ):
            rivalry = Rivalry(before, after, (self._aims[0], self._aims[1]), helper)
            search = DifferenceSearch(rivalry, new.request.search, self._solver, new.tools.observer)
            try:
                if in_sequence:
                    search.through_sequences(self._for_sequences())
                else:
                    search.through_calls(self._for_calls(), self._grown, self._aims[1])
            except Untestable as problem:
                result.obstacle = str(problem)
            result.differences += filter(None, (rivalry.found, *rivalry.others.values()))
            result.inputs += rivalry.tried
            result.reached = result.reached[0] | rivalry.reached[0], result.reached[1] | rivalry.reached[1]

    def _for_sequences(self) -> Pairing:
        assert self._new.scope.api_model
        numbers = tuple(dict.fromkeys(number for plan in self._plans for number in plan.layout.numbers))
        layout = sequence_layout(self._new.scope.api_model, replace(self._new.layout, numbers=numbers))
        return Pairing(layout, layout)

    def _for_calls(self) -> list[Pairing]:
        """The old version's own layout may have inputs that the new one ignores, or give them other shapes."""
        first = self._paired(self._new.layout)
        if first.hidden_types and not (self._new.scope.api_model or first.new.producers):
            self._result.obstacle = f"it takes a {first.hidden_types[0]}, whose fields are private or have changed"
        if self._new.used_ranges or _outline(self._old.layout) == _outline(self._new.layout):
            return [first]
        with suppress(Untestable):
            return [first, paired(self._old.layout, self._old, self._new, self._order, self._variables).swapped()]
        return [first]

    def _grown(self, elements: int) -> Pairing:
        return self._paired(self._new.with_room_for(elements))

    def _paired(self, layout: Layout) -> Pairing:
        order = [self._order.index(position) for position in range(len(self._order))]
        return paired(layout, self._new, self._old, order, self._variables)


def _outline(layout: Layout) -> list[object]:
    """Return what two layouts share if they allow the same inputs, whatever their names and their order."""
    slots = ((slot.role, slot.store, len(slot.choices), slot.low, slot.high) for slot in layout.slots)
    regions = ((r.home, r.capacity, r.terminated, r.name if r.home.is_root else "") for r in layout.regions)
    return [*sorted(slots), *sorted(regions)]


def coverage_of(function: Function, reached: GoalSet) -> BranchCoverage:
    """Count the branches of a function and of its helpers."""
    branches = [goal for goal in function.all_goals if goal.is_branch and goal.kind is not GoalKind.ENTRY]
    return BranchCoverage(sum(reached >> goal.id & 1 for goal in branches), len(branches))
