"""The slot table: an input is a flat vector of typed slots, and a layout says what memory they become."""

import math
import re
import struct
from array import array
from collections.abc import Mapping
from dataclasses import dataclass, fields
from enum import Enum, IntEnum, auto
from functools import cached_property
from operator import attrgetter

from ocelot_lsp.frontend.ctype import VOID, CType, Record
from ocelot_lsp.frontend.float32 import to_float32
from ocelot_lsp.frontend.tree import Node
from ocelot_lsp.inputs.producers import Producer
from ocelot_lsp.inputs.usage import NOWHERE, Place
from ocelot_lsp.inputs.views import Views

Number = int | float
Steps = tuple[str | int, ...]  # field names and indexes, from a region's element number down to a leaf
NONE = -1
OVERSIZED_COUNT = 8  # the elements of a buffer whose length is beyond its capacity; as in runtime/common/input.c

_WORD, _DOUBLE = struct.Struct("<Q"), struct.Struct("<d")


class Domain(IntEnum):
    SIGNED = 0
    UNSIGNED = 1
    FLOAT = 2  # held as the bits of a double, as DOUBLE is
    DOUBLE = 3


_SIGNED, _FLOAT = Domain.SIGNED, Domain.FLOAT  # looking them up is slow before Python 3.12


class Role(IntEnum):
    """What a slot decides. Strategies may ignore this; it only makes some moves more useful than others."""

    VALUE = 0
    TEXT = 1  # a character of a string
    LENGTH = 2  # how many elements the region `sizes` has
    ROOM = 3  # how large a buffer is beyond that; more never harms, so only simplifying changes it
    POINTER = 4  # an index into `choices`
    SHAPE = 5  # a union's arm, a position in a buffer, or the extra bits of a number wider than 64


class Store(IntEnum):
    """How the worker writes a slot into its region."""

    NOTHING = 0
    INTEGER = 1
    FLOAT = 2
    DOUBLE = 3
    EXTENDED = 4  # a long double: the next two slots add low bits and an exponent
    WIDE = 5  # a 128-bit integer: the next slot is added to its high half
    POINTER = 6


class Aim(IntEnum):
    NULL = 0
    KEEP = 1  # a global's own initial value
    REGION = 2
    END = 3  # just past the region's elements
    SYMBOL = 4  # a function
    INSIDE = 5  # at the element that the next slot gives, or at the end


class Home(IntEnum):
    FRESH = 0  # memory of its own, made when a pointer chooses it
    FRAME = 1  # the arguments: one element for each call
    GLOBAL = 2
    MADE = 3  # by the project's own functions
    STREAM = 4  # the bytes behind a `FILE *`
    STDIN = 5

    @property
    def is_root(self) -> bool:
        """Whether it is there without a pointer choosing it."""
        return self in (Home.FRAME, Home.GLOBAL, Home.STDIN)


class Complexity(IntEnum):
    """How far an input strays from what a person would write. Each degree is tried once the earlier have run out."""

    ORDINARY = 0
    SHARED = 1  # two pointers to one object, or a global that has an initialiser is changed
    TANGLED = 2  # two arguments are one object, or a node points to itself
    OVERSIZED = 3  # a length is far beyond its buffer, for code that rejects it


class Look(Enum):
    """How a test declares a region."""

    OBJECT = auto()
    ARRAY = auto()
    TEXT = auto()
    MATRIX = auto()  # `length` rows of `scale` columns
    FLEXIBLE = auto()  # a struct that ends in a flexible array
    OPAQUE = auto()  # stands in for a type that has no definition


@dataclass(frozen=True)
class Choice:
    aim: Aim
    region: int = NONE
    symbol: str = ""
    odd: Complexity = Complexity.ORDINARY
    alias: bool = False  # the region is there for another pointer


@dataclass(slots=True, eq=False)
class Slot:
    """Only the planner changes one. A layout has thousands, and frozen ones take five times as long to make."""

    path: str  # the same in every layout of a function
    region: int
    domain: Domain
    low: Number
    high: Number
    role: Role = Role.VALUE
    bounded: bool = False  # the user or a stub's contract set the bounds, so a float is never NaN
    options: tuple[Number, ...] = ()  # values worth trying first
    closed: bool = False  # only the options are allowed
    choices: tuple[Choice, ...] = ()
    sizes: int = NONE
    weight: int = 4  # how often it is mutated, next to the others
    kin: int = 0  # shared by the same field of different objects

    store: Store = Store.NOTHING
    type: CType = VOID
    steps: Steps = ()
    bit_offset: int = 0
    width: int = 0  # of a bit-field
    element: int = NONE  # it exists only if the region is longer than this
    guard: int = NONE  # it exists only if the slot `guard` holds `arm`
    arm: int = 0
    call: int = NONE  # it matters only if its stub is called more often than this
    computed: bool = False  # the code does arithmetic on it, where a zero would hide faults
    is_base: bool = False  # it is likely the address of a block of registers
    is_flags: bool = False
    constants: tuple[Node, ...] = ()  # what the code compares it with, which may give its values names

    def copy(self) -> "Slot":
        return Slot(*_values_of_slot(self))

    @property
    def is_float(self) -> bool:
        return self.domain >= _FLOAT

    @property
    def simplest(self) -> Number:
        """The allowed value that is nearest to zero. An enum that has no zero starts at an enumerator."""
        if self.closed or (self.type.enumerators and self.options):
            return min(self.options, key=abs)
        if self.low <= 0 <= self.high:
            return 0.0 if self.is_float else 0
        if self.role is Role.TEXT and self.allows(ord("a")):
            return ord("a")
        return min(max(0.0 if self.is_float else 0, self.low), self.high)

    def allows(self, value: Number) -> bool:
        if self.closed:
            return value in self.options
        return not self.bounded if math.isnan(value) else self.low <= value <= self.high

    def encode(self, value: Number) -> int:
        if not self.is_float:
            return int(value) & 0xFFFF_FFFF_FFFF_FFFF
        word: int = _WORD.unpack(_DOUBLE.pack(to_float32(value) if self.domain is Domain.FLOAT else value))[0]
        return word

    def decode(self, word: int) -> Number:
        if self.is_float:
            value: float = _DOUBLE.unpack(_WORD.pack(word))[0]
            return value
        return word - (word >> 63 << 64) if self.domain is _SIGNED else word


_values_of_slot = attrgetter(*(each.name for each in fields(Slot)))


@dataclass(frozen=True, eq=False)
class Region:
    """One object in memory: `header` bytes, then elements, then zeros for spare room and a terminator."""

    path: str
    name: str  # for the variable that a test declares
    type: CType  # of an element; of the whole struct if it is flexible
    home: Home = Home.FRESH
    look: Look = Look.OBJECT
    header: int = 0
    stride: int = 0
    least: int = 1
    capacity: int = 1
    length: int = NONE  # the slot that holds its number of elements; without one it has `capacity`
    scale: int = NONE  # a slot that multiplies the length
    spare: int = NONE  # a slot that adds zeroed elements
    stated_length: int = NONE  # a slot that has to equal its number of elements
    terminated: bool = False
    slots: range = range(0)
    run: range = range(0)  # those that belong to elements, if each element has as many
    place: Place = NOWHERE  # of an element, in the analysis of the code
    written: bool = False  # the code may write to it
    tallied: bool = False  # a stub's state, which starts with its number of calls
    preset: bool = False  # a global with an initialiser
    producer: Producer | None = None
    setup: int = NONE  # of a made object: the region with its calls' arguments,
    owner: int = NONE  # and the made object that it needs

    @property
    def terminator_length(self) -> int:
        return 1 if self.terminated else 0

    @property
    def needs(self) -> list[int]:
        return [region for region in (self.owner, self.setup) if region != NONE]

    @property
    def per_element(self) -> int:
        """How many slots each element has, or 0 if they differ."""
        return 0 if len(self.run) % self.capacity else len(self.run) // self.capacity


@dataclass(frozen=True, eq=False)
class Layout:
    """Region 0 is the frame."""

    slots: tuple[Slot, ...]
    regions: tuple[Region, ...]
    records: Mapping[str, Record]
    step_limit: int  # probes, loops and calls after which a run counts as endless
    numbers: tuple[Number, ...]  # the constants of the code
    words: tuple[bytes, ...]  # and its strings
    call_limit: int = 0  # a function that loops for ever is left at this call of a stub
    views: Views | None = None  # only in a comparison of two versions
    has_gaps: bool = False  # it leaves pointers NULL that the code may follow

    @cached_property
    def blank(self) -> "Input":
        """The simplest input, but with all the room that buffers can have."""
        simplest = Input(self, array("Q", [slot.encode(slot.simplest) for slot in self.slots]))
        return simplest.changed({index: self.slots[index].high for index in self.rooms})

    @cached_property
    def rooms(self) -> list[int]:
        room = Role.ROOM
        return [index for index, slot in enumerate(self.slots) if slot.role is room]

    @cached_property
    def guarded(self) -> dict[int, list[int]]:
        """For each slot that chooses an arm, the slots of all its arms."""
        found: dict[int, list[int]] = {}
        for index, slot in enumerate(self.slots):
            if slot.guard != NONE:
                found.setdefault(slot.guard, []).append(index)
        return found

    @cached_property
    def by_path(self) -> dict[str, int]:
        return {slot.path: index for index, slot in enumerate(self.slots)}

    @cached_property
    def roots(self) -> list[int]:
        return [index for index, region in enumerate(self.regions) if region.home.is_root]

    @cached_property
    def oddities(self) -> set[Complexity]:
        """The degrees that make a difference here."""
        found = {choice.odd for slot in self.slots for choice in slot.choices}
        if any(region.preset and region.slots for region in self.regions):
            found.add(Complexity.SHARED)
        if any(region.length != NONE and self.slots[region.length].high > region.capacity for region in self.regions):
            found.add(Complexity.OVERSIZED)
        return found

    @cached_property
    def can_grow(self) -> bool:
        """Whether it has anything of which there could be more: elements, nodes or calls."""
        return any(region.length != NONE or re.search(r"#\d", region.path) for region in self.regions)

    @cached_property
    def producers(self) -> tuple[Producer, ...]:
        return tuple(dict.fromkeys(region.producer for region in self.regions if region.producer))

    @cached_property
    def setups(self) -> dict[int, int]:
        """The object's region for each region that holds a producer's arguments."""
        return {region.setup: index for index, region in enumerate(self.regions) if region.producer}

    @cached_property
    def symbols(self) -> tuple[str, ...]:
        """The variables and functions whose addresses it needs."""
        variables = [region.name for region in self.regions if region.home is Home.GLOBAL]
        functions = [choice.symbol for slot in self.slots for choice in slot.choices if choice.symbol]
        return tuple(dict.fromkeys(variables + functions))


@dataclass(frozen=True, eq=False)
class Input:
    layout: Layout
    words: "array[int]"  # one for each slot; never changed once it is here

    def __getitem__(self, slot: int) -> Number:
        return self.layout.slots[slot].decode(self.words[slot])

    def changed(self, values: Mapping[int, Number]) -> "Input":
        words = self.words[:]
        for slot, value in values.items():
            words[slot] = self.layout.slots[slot].encode(value)
        return Input(self.layout, words)

    def carried_to(self, start: "Input") -> "Input":
        """Return the same values in the layout of `start`, which supplies those of any new slots."""
        if start.layout is self.layout:
            return self
        values: dict[int, Number] = {}
        for was, old in enumerate(self.layout.slots):
            index = start.layout.by_path.get(old.path)
            if index is None or (self.words[was] == start.words[index] and not old.choices):
                continue
            slot = start.layout.slots[index]
            if slot.choices:
                aim = _aim(self.layout, self.choice(was))
                same = (at for at, choice in enumerate(slot.choices) if _aim(start.layout, choice) == aim)
                values[index] = next(same, 0)
            elif slot.role is not Role.ROOM and slot.allows(self[was]):
                values[index] = self[was]
        return start.changed(values)

    def choice(self, slot: int) -> Choice:
        return self.layout.slots[slot].choices[self.words[slot]]

    def count(self, region: Region) -> int:
        """Return how many elements the region has, without spare room and terminator."""
        if region.length == NONE:
            return region.capacity
        if self[region.length] > region.capacity:
            return min(region.capacity, OVERSIZED_COUNT)
        count = max(int(self[region.length]), 0) * (1 if region.scale == NONE else max(int(self[region.scale]), 0))
        return min(max(count, region.least), region.capacity)

    def extent(self, region: Region) -> int:
        """Return how many elements its memory holds."""
        spare = 0 if region.spare == NONE else int(self[region.spare])
        return self.count(region) + spare + region.terminator_length

    @property
    def has_made_objects(self) -> bool:
        return bool(self.layout.producers) and any(self.layout.regions[index].producer for index in self.active())

    @property
    def fills_in_by_hand(self) -> bool:
        """Whether it fills in a struct that the project's own functions could have made."""
        layout = self.layout

        def is_made(choice: Choice) -> bool:
            return choice.region != NONE and bool(layout.regions[choice.region].producer)

        slots = (slot for listed in self.active().values() for slot in listed) if layout.producers else ()
        pointers = (slot for slot in slots if any(map(is_made, layout.slots[slot].choices)))
        return any(self.choice(slot).region != NONE and not is_made(self.choice(slot)) for slot in pointers)

    def active(self) -> dict[int, list[int]]:
        """Return the regions that exist for this input, each with its slots that do."""
        return self._active

    @cached_property
    def _active(self) -> dict[int, list[int]]:
        layout, order = self.layout, self.layout.roots[:]
        found: dict[int, list[int]] = {index: [] for index in order}
        for index in order:
            count, present = self.count(layout.regions[index]), found[index]
            for needed in (each for each in layout.regions[index].needs if each not in found):
                found[needed] = []
                order.append(needed)
            for number in layout.regions[index].slots:
                slot = layout.slots[number]
                if slot.element >= count:
                    break
                if slot.guard == NONE or (self.words[slot.guard] == slot.arm and slot.guard in present):
                    present.append(number)
                    if slot.choices and (target := self.choice(number).region) != NONE and target not in found:
                        found[target] = []
                        order.append(target)
        return found


def _aim(layout: Layout, choice: Choice) -> tuple[Aim, str]:
    return choice.aim, choice.symbol or ("" if choice.region == NONE else layout.regions[choice.region].path)
