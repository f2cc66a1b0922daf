"""How one run of the code under test went."""

from collections.abc import Iterator
from dataclasses import dataclass
from enum import IntEnum

GoalSet = int  # bit N stands for the target's goal N


class Ending(IntEnum):
    RETURNED = 0
    EXITED = 1
    ABORTED = 2
    REJECTED = 3
    CRASHED = 4
    UNDEFINED = 5
    ENDLESS = 6
    MEMORY = 7
    HARMFUL = 8
    UNSTABLE = 9

    @property
    def is_clean(self) -> bool:
        """Whether a test can expect it."""
        return self <= Ending.ABORTED

    @property
    def words(self) -> str:
        """Completes "a run that …"."""
        return (
            "returns",
            "exits",
            "aborts",
            "breaks a precondition",
            "crashes",
            "has undefined behaviour",
            "does not end",
            "misuses memory or asks for too much",
            "would change files, processes or the network through a library or a linked file",
            "depends on the clock, chance, an address or uninitialised memory",
        )[self]


@dataclass(frozen=True)
class Outcome:
    ending: Ending
    status: int = 0  # of an exit
    hits: GoalSet = 0
    state: int = 0  # two hashes of the results: see `summarise` in runtime/batch.c
    changes: int = 0
    trail: int = 0  # a hash of the target's branches, in the order that they were taken

    def ends_like(self, other: "Outcome") -> bool:
        return (self.ending, self.status) == (other.ending, other.status)


def members(goals: GoalSet) -> Iterator[int]:
    while goals:
        lowest = goals & -goals
        yield lowest.bit_length() - 1
        goals ^= lowest
