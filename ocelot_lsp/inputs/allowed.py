"""What ranges allow, in a form that holds for objects which constructors and sequences of calls have made."""

from collections.abc import Mapping
from dataclasses import dataclass, field

from ocelot_lsp.inputs.slots import Number, Slot, Steps


@dataclass(frozen=True)
class Allowed:
    """The values of one number. For a pointer, 0 is NULL and 1 is any other address."""

    low: Number
    high: Number
    members: tuple[Number, ...] = ()  # if not all between the bounds

    @staticmethod
    def of(slot: Slot) -> "Allowed":
        return Allowed(slot.low, slot.high, slot.options if slot.closed else ())

    @property
    def landmarks(self) -> tuple[Number, ...]:
        return self.members or (self.low, self.high)

    def within(self, low: Number, high: Number) -> "Allowed | None":
        """Return the part that lies between these bounds, or None if there is none."""
        if self.members:
            members = tuple(member for member in self.members if low <= member <= high)
            return Allowed(min(members), max(members), members) if members else None
        low, high = max(low, self.low), min(high, self.high)
        return Allowed(low, high) if low <= high else None


@dataclass(frozen=True)
class Hop:
    """A step from a pointer to a field of the object behind it."""

    type: str  # of that object, as C spells it
    steps: Steps  # field names and indexes


@dataclass(frozen=True)
class FieldRange:
    """A range that is checked just before a call, since other calls have decided the value."""

    root: str  # a parameter or a global
    is_global: bool
    steps: Steps  # within the root
    hops: tuple[Hop, ...]
    allowed: Allowed
    is_pointer: bool


@dataclass(frozen=True)
class TextRange:
    length: Allowed | None
    characters: Mapping[int, Allowed]  # by index


@dataclass(frozen=True)
class CallRanges:
    """How a sequence of calls keeps to the ranges of one of its functions."""

    numbers: Mapping[str, Allowed] = field(default_factory=dict, hash=False)  # by parameter
    texts: Mapping[str, TextRange] = field(default_factory=dict, hash=False)
    settings: Mapping[str, Number] = field(default_factory=dict, hash=False)  # globals to assign before any call
    fields: tuple[FieldRange, ...] = ()
