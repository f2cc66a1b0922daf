"""Keeps count of the static functions' branches that tests cover, whichever function those tests call."""

from collections import defaultdict
from collections.abc import Mapping

from ocelot_lsp.frontend.unit import Function
from ocelot_lsp.harness.outcome import GoalSet


class HelperCoverage:
    def __init__(self, covered: Mapping[str, GoalSet]) -> None:
        self._covered = defaultdict(int, covered)  # in each function's own numbering

    def add(self, function: Function, hits: GoalSet) -> None:
        """Note what a test of the function covers, in the function itself and in its helpers."""
        self._covered[function.name] |= hits & function.own_goal_set
        for helper in function.helpers:
            self._covered[helper.name] |= helper.own_numbering(hits)

    def of(self, name: str) -> GoalSet:
        return self._covered[name]

    def in_helpers_of(self, function: Function) -> GoalSet:
        """Return what is covered in a function's helpers, as that function numbers it."""
        return sum(helper.callers_numbering(self._covered[helper.name]) for helper in function.helpers)
