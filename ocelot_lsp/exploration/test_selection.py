"""From a finished search to a function's tests: for its goals, for its paths, and against its mutants."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from itertools import islice
from typing import TYPE_CHECKING

from ocelot_lsp.base.log import log
from ocelot_lsp.frontend.mutants import Change, Mutant
from ocelot_lsp.harness.outcome import ExitKind, GoalSet, members
from ocelot_lsp.inputs.slots import Input
from ocelot_lsp.request.request import Request
from ocelot_lsp.search.engine import Context
from ocelot_lsp.suite.cases import Case, Chosen
from ocelot_lsp.suite.choose import choose, for_path
from ocelot_lsp.suite.observe import observe
from ocelot_lsp.suite.private_state import Asserted
from ocelot_lsp.suite.sequences import observe_sequence
from ocelot_lsp.suite.strengthen import killers
from ocelot_lsp.suite.success import with_success, without_failing_allocation

if TYPE_CHECKING:
    from ocelot_lsp.symbolic.paths import Paths

# The tests that mutants can always add. They add more only up to the number of branches, and one for every two helpers.
_ALWAYS_ALLOWED = 2


@dataclass
class TestSelection:
    context: Context
    request: Request
    cases: list[Case] = field(default_factory=list)
    inputs: list[Input] = field(default_factory=list)  # of the cases
    unstable: dict[int, ExitKind] = field(default_factory=dict)  # goals whose tests did not bear repeating
    asserted: Asserted = field(default_factory=Asserted)

    @property
    def mutants(self) -> tuple[Mutant, ...]:
        return self.context.plan.scope.function.mutants if self.context.runner.has_mutants else ()

    def cover(self, needed: GoalSet, *, needs_success: bool = False) -> None:
        """With `needs_success`, one of the tests is a successful call with ordinary data, if one can be found."""
        context = self.context
        goals, minimise = context.plan.scope.function.all_goals, self.request.search.tuning.minimise
        picked = choose(context.archive, needed, context.runner, goals, minimise=minimise)
        for chosen in with_success(picked, needed, context) if needs_success else picked:
            case = self._add(chosen)
            missed = chosen.purpose & context.plan.scope.function.own_goal_set & ~(case.outcome.hits if case else 0)
            self.unstable |= dict.fromkeys(members(missed), ExitKind.UNSTABLE)

    def follow(self, paths: "Paths") -> None:
        runner, goals = self.context.runner, self.context.plan.scope.function.all_goals
        for path in paths.found:
            if path.input and path.outcome and all(case.outcome.trail != path.outcome.trail for case in self.cases):
                self._add(for_path(path.input, path.outcome, runner, goals))

    def strengthen(self, others: Sequence[Case] = ()) -> None:
        """`others` are the function's tests from another search."""
        # A constant that changes in a helper is seldom worth the odd input that it takes.
        alive = sum(
            1 << at for at, each in enumerate(self.mutants) if not each.helper or each.change <= Change.BOUNDARY
        )
        for each in (*others, *self.cases):
            alive &= ~each.kills
        function = self.context.plan.scope.function
        branches = sum(goal.is_branch for goal in function.goals[1:])
        room = max(branches - len(self.cases) - len(others), _ALWAYS_ALLOWED) + (len(function.owned_helpers) + 1) // 2
        room *= self.request.search.effort
        if not (alive and self.cases and room > 0):
            return
        for chosen in islice(killers(self.context, self.inputs[:], alive, self.request.search.effort), room):
            if (case := self._observed(chosen)) and case.kills & alive:
                caught = (self.mutants[number] for number in members(case.kills & alive))
                self._keep(replace(case, catches=tuple(sorted(caught, key=lambda mutant: mutant.change))), chosen.input)
                alive &= ~case.kills

    def _observed(self, chosen: Chosen) -> Case | None:
        context, mutants = self.context, (1 << len(self.mutants)) - 1
        if context.runner.api_model:
            return observe_sequence(chosen, context.plan.scope, context.runner, mutants)
        scope, runner, source = context.plan.scope, context.runner, self.request.project.source
        case = observe(chosen, scope, runner, source, mutants, self.asserted)
        if case and (twin := without_failing_allocation(chosen.input)):
            return replace(
                case,
                if_allocated=observe(replace(chosen, input=twin), scope, runner, source, 0, Asserted(is_enough=True)),
            )
        return case

    def _keep(self, case: Case, given: Input) -> None:
        self.cases.append(case)
        self.inputs.append(given)
        self.asserted.add(case, given.layout)

    def _add(self, chosen: Chosen) -> Case | None:
        if case := self._observed(chosen):
            self._keep(case, chosen.input)
        else:
            log.info("%s: dropped an input whose replays do not agree", self.context.plan.scope.function.name)
        return case
