"""What a run of a program has shown."""

from collections.abc import Mapping
from dataclasses import dataclass
from enum import IntEnum
from functools import cached_property
from typing import NamedTuple

from ocelot_lsp.library.model.api import RESULT, SLOTS, Operation
from ocelot_lsp.library.program import Value

_FIRST_PLACE, _PLACE_BITS = 2, 16  # as in runtime/observe.c


class Ending(IntEnum):
    """As `enum ending` of runtime/guard.h."""

    RETURNED = 0
    ILLEGAL = 1
    FORBIDDEN = 2
    TOO_COSTLY = 3
    GAVE_UP = 4
    CRASHED = 5
    BAD_FREE = 6
    OVERRUN = 7
    SANITIZED = 8
    LEAKED = 9

    @property
    def is_fault(self) -> bool:
        return self >= Ending.CRASHED


class Check(IntEnum):
    """How a test checks a slot. A slot that it ignores has none."""

    EXACT = 1
    NOT_ZERO = 2  # only whether it is 0 or NULL
    AT_MOST = 3


class Sight(NamedTuple):
    """What a call has left in one slot."""

    number: int  # of a pointer: 0 for NULL, and else a code for where it points
    size: int  # of its bytes, or -1
    digest: int
    data: bytes  # the first few thousand of them

    @property
    def has_bytes(self) -> bool:
        return self.size >= 0

    @property
    def item(self) -> int | None:
        """Of a pointer: the number of the test's item that it points to."""
        return -1 - self.number if self.number < 0 else None

    @property
    def target(self) -> tuple[Value, int] | None:
        """Of a pointer: the value that it points into, and the offset."""
        if self.number < _FIRST_PLACE:
            return None
        return Value(*divmod(self.number % (1 << _PLACE_BITS) - _FIRST_PLACE, SLOTS)), self.number >> _PLACE_BITS


class StepResult(NamedTuple):
    has_allocation_failed: bool
    allocated: int  # blocks, after it
    goals: int  # a bit for each
    sights: Mapping[int, Sight]  # by slot

    def has_failed(self, operation: Operation) -> bool:
        result = self.sights.get(RESULT)
        if not result or (result.item is not None and operation.success[0] == 1):
            return False
        return not operation.success[0] <= result.number <= operation.success[1]


class Fault(NamedTuple):
    description: str
    is_in_test_variable: bool
    step_of_block: int  # during which the block in question was made, or -1
    frames: tuple[int, ...]


@dataclass(frozen=True)
class Run:
    ending: Ending
    steps: tuple[StepResult, ...] = ()  # those that returned
    work: int = 0
    has_changed_statics: bool = False
    fault: Fault | None = None
    reached_mutants: bytes = b""  # a byte for each
    has_met_chance: bool = False  # it has asked for the time or for a random number

    @property
    def is_sound(self) -> bool:
        return self.ending is Ending.RETURNED

    @cached_property
    def goals(self) -> int:
        goals = 0
        for step in self.steps:
            goals |= step.goals
        return goals


def members_of(bits: int) -> list[int]:
    """Return the numbers in a set that has a bit for each."""
    digits, found, at = bin(bits)[:1:-1], [], -1
    while (at := digits.find("1", at + 1)) >= 0:
        found.append(at)
    return found
