"""A run has one budget, so each of many functions gets only a share of the work that one alone would.

A share depends only on the number of functions, and changes only where that doubles. So it is the same with any number
of jobs, and a cached search still holds after most edits.
"""

from dataclasses import dataclass

_FUNCTIONS_WITH_ALL = 4
_LEAST_FOR_CLIMBING = 1 / 16
_LEAST_FOR_CHECKING = 1 / 8
_LEAST_FOR_SMALL_CODE = 1 / 2
_LEAST_FOR_ALL_SLOTS, _LEAST_OF_SLOTS = 1 / 128, 1 / 4
_GOALS_FOR_A_SHARE = 3
_LEAST_COUNTED_GOALS, _GOALS_FOR_ALL_WORK = 20, 200
_SMALL_CODE = 100  # nodes of the tree; about ten lines
_NODES_FOR_A_WHOLE_SHARE = 8000  # the work of a share would not even translate more


@dataclass(frozen=True)
class Share:
    fraction: float = 1

    @staticmethod
    def among(functions: int) -> "Share":
        return Share(min(_FUNCTIONS_WITH_ALL / (1 << max(functions - 1, 0).bit_length()), 1))

    @property
    def is_whole(self) -> bool:
        return self.fraction == 1

    def for_climbing(self, open_goals: int = 0) -> float:
        """The more goals are open, the more is to be won by waiting for progress."""
        return min(max(self.fraction, _LEAST_FOR_CLIMBING) * max(open_goals / _GOALS_FOR_A_SHARE, 1), 1)

    def of_all_work(self, goals: int) -> float:
        """Small progress in the code that a function calls must not keep its search going for long."""
        return 1 if self.is_whole else min(max(goals, _LEAST_COUNTED_GOALS) / _GOALS_FOR_ALL_WORK, 1)

    @property
    def of_slots(self) -> float:
        """All layouts of a file are in memory at once, so beyond 512 functions they are smaller, and never grow."""
        return min(max(self.fraction / _LEAST_FOR_ALL_SLOTS, _LEAST_OF_SLOTS), 1)

    @property
    def for_checking(self) -> float:
        """For the searches for mutants and for faults."""
        return max(self.fraction, _LEAST_FOR_CHECKING)

    def for_reasoning(self, nodes: int) -> float:
        """The analyses cost the most, and seldom settle a goal unless the code is small. `nodes` is its size."""
        if self.is_whole:
            return 1
        if nodes <= _SMALL_CODE:
            return max(self.fraction, _LEAST_FOR_SMALL_CODE)
        return self.fraction / 2 if nodes <= self.fraction * _NODES_FOR_A_WHOLE_SHARE else 0
