"""How one run of the code under test went."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from enum import IntEnum

GoalSet = int  # bit N stands for the target's goal N
EVERY_GOAL: GoalSet = -1


class ExitKind(IntEnum):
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
        return self <= ExitKind.ABORTED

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
            "would change files outside its scratch folder, use processes or the network, or read this machine's data",
            "depends on the clock, chance, an address or uninitialised memory",
        )[self]


class Fault(IntEnum):
    NONE = 0
    OTHER = 1
    DIVISION = 2
    INDEX = 3
    OVERFLOW = 4
    SHIFT = 5  # by a count that the type does not have
    SIGN_SHIFT = 6  # of a negative number, or into the sign
    CONVERSION = 7
    NULL = 8
    MEMORY = 9  # beyond an object of the code's own. The fast worker says this of any misuse of the heap too
    OVERRUN = 10  # beyond an object of the input
    USE_AFTER_FREE = 11
    DOUBLE_FREE = 12
    LEAK = 13
    ASSERTION = 14
    HANG = 15
    DANGLING = 16  # it returns the address of a local
    INVARIANT = 17
    WRAP = 18  # of a result that only the target cuts short
    UNINITIALISED = 19  # no worker reports it


@dataclass(frozen=True)
class Blame:
    """Two runs of one worker have the same fault if these are equal."""

    fault: Fault
    site: int
    file: str = field(default="", compare=False)  # the end of its name, if a check gave it
    line: int = field(default=0, compare=False)
    region: int = field(default=-1, compare=False)  # that was overrun


@dataclass(frozen=True)
class Outcome:
    ending: ExitKind
    status: int = 0  # of an exit
    hits: GoalSet = 0
    state: int = 0  # two hashes of the results: see `summarise` in runtime/fast/batch.c
    changes: int = 0
    trail: int = 0  # a hash of the target's branches, in the order that they were taken
    blame: Blame | None = None
    kills: int = 0  # bit N stands for the target's mutant N
    is_failure: bool = False  # see `Runner.seeking_success`

    def ends_like(self, other: "Outcome") -> bool:
        return (self.ending, self.status) == (other.ending, other.status)


def trail_of(goals: Iterable[int]) -> int:
    """Return the `trail` of a run that takes these branches, as `note_branch` in runtime/common/traces.h makes it."""
    trail = 0
    for goal in goals:
        trail = (trail ^ goal + 1) * 0x100000001B3 % (1 << 64)
    return trail


def members(goals: GoalSet) -> Iterator[int]:
    while goals:
        lowest = goals & -goals
        yield lowest.bit_length() - 1
        goals ^= lowest
