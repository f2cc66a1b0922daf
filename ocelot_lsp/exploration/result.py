"""What the search for one function came to."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING

from ocelot_lsp.frontend.goals import Flow
from ocelot_lsp.frontend.mutants import Mutant
from ocelot_lsp.frontend.wording import Wording
from ocelot_lsp.harness.outcome import ExitKind, GoalSet, members
from ocelot_lsp.inputs.plan import Plan
from ocelot_lsp.search.archive import GoalRemark, Proof
from ocelot_lsp.search.budget import Stop
from ocelot_lsp.suite.cases import Case
from ocelot_lsp.suite.findings import Faults

if TYPE_CHECKING:
    from ocelot_lsp.symbolic.paths import Path


@dataclass(frozen=True)
class Covered:
    """The goals of a function that need no test from its search."""

    by_user: GoalSet = 0  # the user's own tests cover them
    elsewhere: GoalSet = 0  # tests of other functions do: a public function's of a helper, or of a shared helper


@dataclass(frozen=True)
class SearchResult:
    plan: Plan
    cases: tuple[Case, ...]
    kept: GoalSet  # covered by the user's own tests
    elsewhere: GoalSet  # covered by what the searches of other functions found
    spoiled: Mapping[int, ExitKind]  # goals that only bad runs reached
    stop: Stop
    evaluations: int
    seconds: float
    proofs: Mapping[int, Proof]
    remarks: Mapping[int, GoalRemark]
    refuted: tuple[int, ...]  # goals that were proved dead and then reached, which is a fault of Ocelot's
    notes: tuple[str, ...]
    paths: Sequence["Path"]
    mutants: tuple[Mutant, ...]  # those that the cases were tried on
    faults: Faults
    cut_short: Stop | None = None  # by a cap that differs from run to run
    reused: bool = False  # from an earlier run

    @property
    def can_be_tested(self) -> bool:
        """Whether an input was found for it, or for a function that calls it."""
        return bool(self.cases or self.elsewhere & self.plan.scope.function.own_goal_set)

    def is_dead(self, goal: int) -> bool:
        return goal in self.proofs and not self.proofs[goal].limited

    def reasons(self, covered: GoalSet, wording: Wording) -> dict[int, str]:
        """Return why each goal outside `covered` is open or unreachable."""
        scope = self.plan.scope
        flow: Flow = scope.function.flow
        found = self.elsewhere
        for case in self.cases:
            found |= case.outcome.hits
        blockers = flow.frontier({*members((covered | found) & scope.function.own_goal_set), *self.spoiled})
        given = {"the ranges": self.plan.used_ranges, "the preconditions": scope.assumption}
        limits = " and ".join(words for words, limit in given.items() if limit)
        reasons = {}
        for goal in (goal.id for goal in flow.goals if not covered >> goal.id & 1):
            if found >> goal & 1:
                reasons[goal] = "its test did not build or pass outside Ocelot, and was left out"
            elif proof := self.proofs.get(goal):
                opening = f"no input within {limits} reaches it: " if proof.limited else ""
                reasons[goal] = opening + wording.say(proof.reason)
            elif goal in self.spoiled:
                reasons[goal] = f"every run that reached it {self.spoiled[goal].words}"
            elif (blocker := blockers.get(goal, goal)) != goal and blocker not in self.proofs:
                reasons[goal] = f"it lies behind the open branch on line {flow.goals[blocker].line}"
            else:
                reasons[goal] = f"no input {f'within {limits} ' if limits else ''}reached it before {self.stop.value}"
                obstacle = wording.say(self.remarks.get(goal, GoalRemark()).obstacle)
                reasons[goal] += f"; {obstacle}" if obstacle else ""
        return reasons
