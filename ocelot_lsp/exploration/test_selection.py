"""From a finished search to a function's tests: for its goals, for its paths, and against its mutants."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from itertools import islice
from typing import TYPE_CHECKING

from ocelot_lsp.base.log import log
from ocelot_lsp.frontend.mutants import Mutant
from ocelot_lsp.harness.outcome import ExitKind, GoalSet, members
from ocelot_lsp.inputs.slots import Input
from ocelot_lsp.request.request import Request
from ocelot_lsp.search.engine import Context
from ocelot_lsp.suite.cases import Case, Chosen
from ocelot_lsp.suite.choose import choose, for_path
from ocelot_lsp.suite.observe import observe
from ocelot_lsp.suite.sequences import observe_sequence
from ocelot_lsp.suite.strengthen import killers

if TYPE_CHECKING:
    from ocelot_lsp.symbolic.paths import Paths

_ALWAYS_ALLOWED = 2  # tests that mutants can add; they add more only up to the number of branches and helpers


@dataclass
class TestSelection:
    context: Context
    request: Request
    cases: list[Case] = field(default_factory=list)
    inputs: list[Input] = field(default_factory=list)  # of the cases
    unstable: dict[int, ExitKind] = field(default_factory=dict)  # goals whose tests did not bear repeating

    @property
    def mutants(self) -> tuple[Mutant, ...]:
        return self.context.plan.scope.function.mutants if self.context.runner.has_mutants else ()

    def cover(self, needed: GoalSet) -> None:
        context = self.context
        goals, minimise = context.plan.scope.function.all_goals, self.request.search.tuning.minimise
        for chosen in choose(context.archive, needed, context.runner, goals, minimise=minimise):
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
        alive = (1 << len(self.mutants)) - 1
        for each in (*others, *self.cases):
            alive &= ~each.kills
        function = self.context.plan.scope.function
        branches = sum(goal.is_branch for goal in function.goals[1:])
        room = max(branches - len(self.cases) - len(others), _ALWAYS_ALLOWED) + len(function.owned_helpers)
        room *= self.request.search.effort
        if not (alive and self.cases and room > 0):
            return
        for chosen in islice(killers(self.context, self.inputs[:], alive, self.request.search.effort), room):
            if (case := self._observed(chosen)) and case.kills & alive:
                caught = (self.mutants[number] for number in members(case.kills & alive))
                self.cases.append(replace(case, catches=tuple(sorted(caught, key=lambda mutant: mutant.change))))
                self.inputs.append(chosen.input)
                alive &= ~case.kills

    def _observed(self, chosen: Chosen) -> Case | None:
        context, mutants = self.context, (1 << len(self.mutants)) - 1
        if context.runner.plays_sequences:
            return observe_sequence(chosen, context.plan.scope, context.runner, mutants)
        return observe(chosen, context.plan.scope, context.runner, self.request.project.source, mutants)

    def _add(self, chosen: Chosen) -> Case | None:
        if case := self._observed(chosen):
            self.cases.append(case)
            self.inputs.append(chosen.input)
        else:
            log.info("%s: dropped an input whose replays do not agree", self.context.plan.scope.function.name)
        return case
