"""What the methods that take one goal at a time share: running an optimiser, and OCELOT's two budget managers."""

from collections.abc import Callable, Iterator

from ocelot_lsp.search.classic.problem import Problem, Runs

# From some runs to start with, if there are any, to its population after each evaluation. It never ends by itself.
Optimiser = Callable[[Problem, int, Runs | None], Iterator[Runs]]

_MAX_FOR_ONE_GOAL = 100_000  # at a time; it matters when only the clock limits the search


class Pursuit:
    def __init__(self, problem: Problem, optimiser: Optimiser) -> None:
        self._problem = problem
        self._optimiser = optimiser
        self._fixed_share = problem.evaluations_left // max(len(problem.open), 1)
        self._tried: set[int] = set()

    def untried(self) -> list[int]:
        """Return the open goals that have yet to get their share.

        A dynamic budget goes round again with what is left.
        """
        if self._problem.tuning.budget == "dynamic" and self._tried.issuperset(self._problem.open):
            self._tried.clear()
        return [goal for goal in self._problem.open if goal not in self._tried]

    def pursue(self, goal: int, seeds: Runs | None = None) -> Runs:
        """Search until the goal is covered or its share is spent, and return the last population."""
        problem = self._problem
        dynamic_share = problem.evaluations_left // max(len(self.untried()), 1)
        share = dynamic_share if problem.tuning.budget == "dynamic" else self._fixed_share
        end = problem.evaluations_left - min(max(share, 1), _MAX_FOR_ONE_GOAL)
        self._tried.add(goal)
        populations = self._optimiser(problem, goal, seeds)
        return next(runs for runs in populations if problem.evaluations_left <= end or goal not in problem.open)


def goal_by_goal(problem: Problem, optimiser: Optimiser) -> None:
    """Aim at each open goal in the order of the source. What is hit on the way counts too."""
    pursuit = Pursuit(problem, optimiser)
    while goals := pursuit.untried():
        pursuit.pursue(goals[0])
