"""Gives slots to an input that has to be one of a few strings."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial

from ocelot_lsp.frontend.ctype import CHAR, CType
from ocelot_lsp.inputs import scalars
from ocelot_lsp.inputs.access_paths import AccessPath
from ocelot_lsp.inputs.producer_slots import RegionPlanner
from ocelot_lsp.inputs.ranges import Range
from ocelot_lsp.inputs.slots import Aim, Choice, Look, Region, Role, Slot
from ocelot_lsp.inputs.usage import Facts


class FixedStrings:
    def __init__(self, planner: RegionPlanner) -> None:
        self._planner = planner

    def choices(self, texts: Sequence[bytes], pointer: CType, access: AccessPath) -> list[Choice]:
        """Return a choice for each string, the shortest first. If the pointer has a length, that has to match."""
        element, table = pointer.inner, self._planner.table
        if not element.is_byte:
            element = CHAR.qualified(const=element.const)
        choices, length = [], access.buffer_bound.length
        for number, text in enumerate(sorted(texts, key=len)):
            region = Region(
                f"{access.path}#text{number}",
                access.name,
                element,
                look=Look.TEXT,
                stride=1,
                least=len(text),
                capacity=max(len(text), 1),
                terminated=True,
                place=access.place.deeper(),
                written=self._planner.scope.usage[access.place].written,
            )
            index = self._planner.region(region, partial(self._fill, text))
            choices.append(Choice(Aim.REGION, index))
            if length:
                table.stated_lengths[index] = access.siblings + length
        return choices

    def _fill(self, text: bytes, index: int) -> None:
        table = self._planner.table
        region = table.regions[index]
        access = AccessPath(index, region.path, region.name, region.place)
        table.regions[index] = replace(region, length=len(table.slots))
        table.slots.append(_fixed(scalars.slot_at(access, 0, 0, Role.LENGTH, "#length"), len(text)))
        for at, byte in enumerate(text):
            table.slots.append(_character(region.type, access.step(at, 8 * at)._replace(element=at), byte))

    def in_array(self, limit: Range, array: CType, access: AccessPath) -> None:
        """Add slots for an array of characters. As in a union, one slot says which string's slots count."""
        table, room = self._planner.table, array.count or 0
        if not array.inner.is_byte:
            raise limit.error("only an array of characters can hold a string. Limit its elements.")
        if (longest := max(map(len, limit.strings))) >= room:
            raise limit.error(f"the array holds at most {room - 1} characters, and not {longest}. Use shorter strings.")
        selector = table.add(scalars.slot_at(access, 0, len(limit.strings) - 1, Role.SHAPE, "#text"))
        for arm, text in enumerate(limit.strings):
            own = access._replace(path=f"{access.path}#text{arm}", guard=selector, arm=arm)
            table.slots += (_character(array.inner, own.step(at, 8 * at), byte) for at, byte in enumerate(text + b"\0"))


def _character(ctype: CType, access: AccessPath, byte: int) -> Slot:
    slot = scalars.number_slots(ctype, access, Facts(), 0)[0]
    scalars.make_character(slot, (0, 255))
    return _fixed(slot, byte)


def _fixed(slot: Slot, value: int) -> Slot:
    return replace(slot, low=value, high=value, options=(value,), closed=True, bounded=True)
