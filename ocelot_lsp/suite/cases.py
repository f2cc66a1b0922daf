"""A test as plain data: what to set up, and what to check afterwards."""

from dataclasses import dataclass, field
from enum import Enum, auto

from ocelot_lsp.frontend.ctype import VOID, CType
from ocelot_lsp.frontend.mutants import Mutant
from ocelot_lsp.frontend.tree import Node
from ocelot_lsp.harness.outcome import GoalSet, Outcome
from ocelot_lsp.harness.questions import Question
from ocelot_lsp.harness.sequence_code import PlayedCall
from ocelot_lsp.inputs.invariants.model import Pattern
from ocelot_lsp.inputs.slots import NONE, Input, Steps
from ocelot_lsp.inputs.values import Object, Value

THROUGH = "*"  # the step from a pointer to the one object that it points to


@dataclass(frozen=True)
class Chosen:
    input: Input
    outcome: Outcome
    purpose: GoalSet  # what no other chosen input covers


@dataclass(frozen=True)
class Where:
    """A region, and the way from it to a value. The result of call N is `Where(0, (N, RESULT))`."""

    region: int
    steps: Steps = ()

    def then(self, step: str | int) -> "Where":
        return Where(self.region, (*self.steps, step)) if step != "" else self

    def holds(self, other: "Where") -> bool:
        """Say whether the other is this value, or a part of it."""
        return self.region == other.region and self.steps == other.steps[: len(self.steps)]

    @property
    def wholes(self) -> list["Where"]:
        """The values that this one is a part of."""
        return [Where(self.region, self.steps[:length]) for length in range(len(self.steps))]


class Expect(Enum):
    NUMBER = auto()
    NULL = auto()
    NOT_NULL = auto()
    INTO = auto()  # a region and a byte offset
    SAME = auto()  # as the pointer at another Where
    FUNCTION = auto()  # by name
    STRING = auto()
    BYTES = auto()
    STREAM = auto()  # what a FILE holds
    ERRNO = auto()
    PRINTED = auto()  # the Where's one step is "stdout" or "stderr"


@dataclass(frozen=True)
class Observation:
    where: Where
    expect: Expect
    value: Value | bytes | str | Where | tuple[int, int] | None = None
    type: CType = field(default=VOID, compare=False)
    constants: tuple[Node, ...] = field(default=(), compare=False)  # which may give the value a name
    unchanged: bool = field(default=False, compare=False)
    drift: float | None = field(default=None, compare=False)  # how far other rounding moved it; None if none can
    span: tuple[int, int] | None = field(default=None, compare=False)  # its offset and size, if it is in the region
    is_behind_result: bool = field(default=False, compare=False)  # `span` is in the struct that the result points to


@dataclass(frozen=True)
class Answer:
    """What a printer or a getter says of an object after the call."""

    where: Where
    question: Question
    value: int | bytes
    is_unchanged: bool


@dataclass(frozen=True)
class Pointer:
    """A logged pointer that is not NULL: into a region, to a function, or else one that the test has no name for."""

    region: int = NONE
    offset: int = 0
    symbol: str = ""
    address: int = field(default=0, repr=False, compare=False)


LoggedValue = int | float | bytes | Pointer | None


@dataclass(frozen=True)
class LoggedCall:
    function: str
    values: dict[str, LoggedValue]  # by their labels. An integer is given by its 64 bits.


@dataclass(frozen=True)
class CallLog:
    calls: tuple[LoggedCall, ...]  # the first ones
    count: int
    unsteady: frozenset[tuple[str, str]]  # the function and the label of each argument that no test can assert


@dataclass(frozen=True)
class Case:
    objects: dict[int, Object]
    outcome: Outcome
    purpose: GoalSet
    checks: tuple[Observation, ...]
    unstable: tuple[Where, ...]  # left out, since it differs between runs
    freed: frozenset[int]  # the regions that the call frees or closes
    changed: frozenset[int]
    owned: tuple[tuple[Where, CType], ...]  # the pointers that the test has to release, in that order
    kills: int = 0  # bit N stands for the function's mutant N
    catches: tuple[Mutant, ...] = ()  # those that it is there for, if it is there for no goal
    title: str = ""  # the end of its name and its comment, where neither goals nor mutants give them
    remark: str = ""
    calls: tuple[PlayedCall, ...] = ()  # if it is a call sequence, which has no objects
    pattern: Pattern | None = None  # the invariants that it breaks, and so asserts
    is_intricate: bool = False  # it has objects that point to others, or more blocks than it releases
    log: CallLog | None = None  # the calls of stubs, if the replays agree on them
    reads: tuple[LoggedCall, ...] = ()  # of registers, without the repeats of a value that stays
    call_limit: int = 0  # the function loops for ever, and is left at this call of a stub
    jump_buffer: Where | None = None  # it leaves by a `longjmp` to this, whose value is the outcome's status
    answers: tuple[Answer, ...] = ()
    releaser: str = ""  # the library's function that releases the result
    if_allocated: "Case | None" = None  # the same call if its failing allocation succeeds, or is not made
