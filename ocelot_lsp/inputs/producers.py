"""How a project makes, fills, reads and releases an object that no test should fill in by hand."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from enum import Enum, auto
from functools import cached_property

from ocelot_lsp.frontend.ctype import CHAR, INT, CType, Kind, Record, array_of, struct_of

MAX_STEPS = 4  # calls that put something into a new object
TEXT_ROOM = 8


class Passed(Enum):
    OBJECT = auto()
    OWNER = auto()
    NUMBER = auto()
    TEXT = auto()
    TEXT_LENGTH = auto()  # of the argument before it
    NULL = auto()  # for a callback or its context, which set-up can do without


@dataclass(frozen=True)
class Passing:
    name: str
    type: CType
    what: Passed

    @property
    def is_character(self) -> bool:
        return self.type.is_byte and self.name in ("c", "ch", "character")


@dataclass(frozen=True)
class Routine:
    """A function of the project, or a macro that only calls one."""

    name: str
    result: CType
    arguments: tuple[Passing, ...]
    symbol: str  # the function
    prototype: str = ""  # if the source does not see one
    expansion: str = ""  # of a macro, with ocelot_0, ocelot_1 and so on for its arguments
    part: "Routine | None" = None  # the constructor of its last argument, whose own arguments stand in its place

    @property
    def label(self) -> str:
        return f"{self.name}_{self.part.name}" if self.part else self.name


@dataclass(frozen=True)
class Inspector:
    """How a test looks at an object of one type without reading its fields."""

    readers: tuple[Routine, ...]  # one printer, or else some getters
    release: Routine | None
    printer: Routine | None

    @property
    def routines(self) -> list[Routine]:
        return [*self.readers, *filter(None, [self.release])]


Inspectors = Mapping[str, Inspector]  # by the key of their struct


@dataclass(frozen=True, eq=False)
class Producer:
    type: CType  # a struct
    constructor: Routine | None  # None if the object is the `part` of its owner
    owner: "Producer | None" = None
    part: str = ""
    modifiers: tuple[Routine, ...] = ()
    getters: tuple[Routine, ...] = ()
    release: Routine | None = None
    is_only_way: bool = False  # the type is too entangled to be filled in by hand at all
    initialised: frozenset[str] = frozenset()  # the fields that its constructor sets
    maintained: frozenset[str] = frozenset()  # those that any function of the constructor's file sets
    callback_setters: Mapping[str, str] = field(default_factory=dict)  # by the field that each of them sets

    @property
    def name(self) -> str:
        own = self.constructor.name if self.constructor else self.part
        return f"{own} of {self.owner.name}" if self.owner else own

    @property
    def is_stored(self) -> bool:
        """Whether the caller declares the struct and has it initialised. It may then set fields of its own."""
        return bool(self.constructor and any(each.what is Passed.OBJECT for each in self.constructor.arguments))

    @property
    def routines(self) -> list[Routine]:
        own = [*filter(None, (self.constructor, self.release)), *self.modifiers, *self.getters]
        own += (each.part for each in self.modifiers if each.part)
        return own + (self.owner.routines if self.owner else [])

    @property
    def steps(self) -> range:
        return range(1, 1 + MAX_STEPS) if self.modifiers else range(0)

    @cached_property
    def setup(self) -> tuple[CType, Record]:
        """A struct with the arguments of each call that can be made, and with what the getters last returned."""
        members = _fields(self.constructor, "") if self.constructor else []
        for step in self.steps:
            members.append((choice_field(step), INT))
            members += (pair for modifier in self.modifiers for pair in _fields(modifier, prefix_of(step, modifier)))
        members += ((getter.name, getter.result.qualified(const=False)) for getter in self.getters)
        return struct_of(f"the set-up of {self.name}", members or [("nothing", INT)])


def choice_field(step: int) -> str:
    """It holds 0, or one more than the index of a modifier."""
    return f"step{step}"


def prefix_of(step: int, modifier: Routine) -> str:
    return f"step{step}_{modifier.label}_"


def is_plain_result(ctype: CType) -> bool:
    return ctype.kind is Kind.VOID or (ctype.is_number and ctype.size <= 8)


def _fields(routine: Routine, prefix: str) -> list[tuple[str, CType]]:
    return [
        (
            prefix + each.name,
            array_of(CHAR, TEXT_ROOM) if each.what is Passed.TEXT else each.type.qualified(const=False),
        )
        for each in routine.arguments
        if each.what in (Passed.NUMBER, Passed.TEXT)
    ]
