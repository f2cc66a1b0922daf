"""From slots back to C values: the objects that a test has to set up."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from fractions import Fraction

from ocelot_lsp.frontend.ctype import CType
from ocelot_lsp.frontend.tree import Node
from ocelot_lsp.inputs.scalars import EXTRA_BITS
from ocelot_lsp.inputs.slots import NONE, Aim, Choice, Home, Input, Region, Slot, Steps, Store

Value = int | float | Fraction  # a Fraction is a long double that a double cannot hold


@dataclass(frozen=True, eq=False)
class Leaf:
    steps: Steps
    type: CType
    value: Value | Choice
    constants: tuple[Node, ...] = ()  # which may give the value a name
    in_union: bool = False  # and not in its first member, which a zero initialiser would mean
    is_flags: bool = False
    position: int = 0  # the element that a pointer points to


@dataclass(frozen=True)
class Object:
    region: Region
    count: int
    extent: int  # with spare room and the terminator
    columns: int  # of a matrix
    leaves: tuple[Leaf, ...]  # what is not here is zero, or in a global is as it was


def objects_of(given: Input, initial: Input, matters: Callable[[Slot], bool]) -> dict[int, Object]:
    """Return the objects of an input, by region. `initial` holds the values that the globals start with."""
    layout, active = given.layout, given.active()
    order = [index for index in active if layout.regions[index].home.is_root]
    objects = {}
    for index in order:
        region, leaves = layout.regions[index], []
        order += [needed for needed in region.needs if needed not in order]
        for number in active[index]:
            slot = layout.slots[number]
            if slot.store is not Store.NOTHING and matters(slot) and not _is_kept(given, initial, number):
                value = _value(given, number)
                in_union, position = slot.guard != NONE and slot.arm > 0, _position(given, number)
                leaves.append(Leaf(slot.steps, slot.type, value, slot.constants, in_union, slot.is_flags, position))
                if isinstance(value, Choice) and value.region != NONE and value.region not in order:
                    order.append(value.region)
        columns = 1 if region.scale == NONE else int(given[region.scale])
        objects[index] = Object(region, given.count(region), given.extent(region), columns, tuple(leaves))
    return objects


def _is_kept(given: Input, initial: Input, number: int) -> bool:
    """Say whether the slot leaves a global, or a made object, as it starts."""
    slot = given.layout.slots[number]
    if slot.choices or given.layout.regions[slot.region].home not in (Home.GLOBAL, Home.MADE):
        return bool(slot.choices) and given.choice(number).aim is Aim.KEEP
    words = slice(number, number + {Store.EXTENDED: 3, Store.WIDE: 2}.get(slot.store, 1))
    return given.words[words] == initial.words[words]


def _position(given: Input, number: int) -> int:
    choice = given.choice(number) if given.layout.slots[number].choices else None
    if not choice or choice.aim not in (Aim.END, Aim.INSIDE):
        return 0
    count = given.count(given.layout.regions[choice.region])
    return count if choice.aim is Aim.END else min(int(given[number + 1]), count)


def _value(given: Input, number: int) -> Value | Choice:
    slot, value = given.layout.slots[number], given[number]
    if slot.store is Store.POINTER:
        return given.choice(number)
    if slot.store is Store.WIDE:
        return _wrapped(int(value) + (int(given[number + 1]) << 64), slot.type)
    if slot.store is Store.EXTENDED and value and math.isfinite(value) and (given[number + 1] or given[number + 2]):
        mantissa, exponent = math.frexp(abs(value))
        bits = (int(mantissa * 2**53) << EXTRA_BITS) + int(given[number + 1])
        return (bits if value > 0 else -bits) * Fraction(2) ** (exponent - 53 - EXTRA_BITS + int(given[number + 2]))
    return _wrapped(int(value), slot.type) if slot.type.is_byte and not slot.width else value


def _wrapped(value: int, ctype: CType) -> int:
    low, high = ctype.limits()
    return (value - low) % (high - low + 1) + low
