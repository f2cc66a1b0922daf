"""What a run wants of one function: which goals to search for, when that is enough, and which of them get tests."""

from dataclasses import dataclass, field
from functools import cached_property

from ocelot_lsp.base.errors import UsageError
from ocelot_lsp.frontend.goals import Decision, GoalKind
from ocelot_lsp.frontend.unit import Function, Unit
from ocelot_lsp.harness.outcome import GoalSet
from ocelot_lsp.inputs.plan import Plan
from ocelot_lsp.request.request import Request
from ocelot_lsp.suite.independence import independence_pairs


@dataclass(frozen=True)
class SearchGoals:
    goals: GoalSet
    kept: GoalSet  # covered by tests that exist already
    branches: GoalSet
    decisions: tuple[Decision, ...]  # each needs only enough of its vectors to make its pairs
    coverage: float
    ways_to_line: GoalSet  # if one test for one line is asked for: any of these will do
    _paired: dict[GoalSet, bool] = field(default_factory=dict)

    def are_met(self, covered: GoalSet) -> bool:
        if self.ways_to_line:
            return bool(covered & self.ways_to_line)
        if self.decisions and not self.goals & ~covered & ~self._vectors and self._have_pairs(covered):
            return True
        reached = ((covered | self.kept) & self.branches).bit_count()
        return self.coverage < 1 and bool(covered | self.kept) and reached >= self.coverage * self.branches.bit_count()

    def needing_tests(self, covered: GoalSet) -> GoalSet:
        if self.ways_to_line:
            ways = covered & self.ways_to_line
            return ways & -ways
        pairs = (
            kept or new
            for each in self.decisions
            for kept, new in zip(
                independence_pairs(each, self.kept), independence_pairs(each, covered | self.kept), strict=True
            )
        )
        paired = sum({1 << goal for pair in pairs for goal in pair or ()})
        return covered & self.goals & (paired | ~self._vectors)

    @cached_property
    def _vectors(self) -> GoalSet:
        return sum(1 << goal for decision in self.decisions for goal in decision.vectors) & ~self.branches

    def _have_pairs(self, covered: GoalSet) -> bool:
        if covered not in self._paired:
            self._paired[covered] = all(all(independence_pairs(each, covered | self.kept)) for each in self.decisions)
        return self._paired[covered]


def goals_for(request: Request, plan: Plan, kept: GoalSet, *, in_sequence: bool = False) -> SearchGoals:
    """Return the goals of a search.

    A call sequence aims at branches and boundary states. Other inputs aim at branches and the criteria.
    """
    function = plan.scope.function
    ways = _ways_to(request.selection.line, function, plan.scope.unit) if request.selection.line else 0
    branches = sum(1 << goal.id for goal in function.goals[1:] if goal.is_branch)
    own = (goal for goal in function.goals if goal.is_branch or (goal.kind is GoalKind.STATE) == in_sequence)
    goals = sum(1 << goal.id for goal in own) & ~kept | ways
    return SearchGoals(
        goals, kept, branches, () if in_sequence else function.flow.decisions, request.search.tuning.coverage, ways
    )


def _ways_to(line: int, function: Function, unit: Unit) -> GoalSet:
    """Return the goals after which the first code on or below `line` runs without a further decision."""
    blocks, line_of = function.flow.blocks, unit.preprocessed.line_of
    starts = [(step.start, step.end, index) for index, block in enumerate(blocks) for step in block.steps]
    starts += [
        (subject.start, subject.end, index)
        for index, block in enumerate(blocks[1:], 1)
        for subject in {function.goals[edge.goal].subject for edge in block.edges if edge.goal is not None}
    ]
    arms = [goal for goal in function.goals if goal.line == line and goal.kind.value in ("case", "default")]
    if arms and line_of(arms[0].subject.start) != line:
        return sum(1 << goal.id for goal in arms)
    later = [(start, index) for start, end, index in starts if line_of(end) >= line]
    if line <= function.goals[0].line:
        return 1
    if not later:
        raise UsageError(f"{function.name} has no code on line {line}. Choose a line with a statement.")
    leading = [min(later)[1]]
    for block in leading:
        leading += (
            index
            for index, other in enumerate(blocks)
            if index not in leading and any(edge.to == block and edge.goal is None for edge in other.edges)
        )
    edges = (edge for block in blocks for edge in block.edges if edge.goal is not None and edge.to in leading)
    return sum({1 << edge.goal for edge in edges if edge.goal is not None})
