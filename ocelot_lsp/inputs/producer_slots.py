"""Gives slots to an object that a producer makes: its calls' arguments, and the fields that the caller sets."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial
from typing import Protocol

from ocelot_lsp.frontend.ctype import CHAR, CType, Field, Kind, Record
from ocelot_lsp.inputs import scalars
from ocelot_lsp.inputs.access_paths import AccessPath
from ocelot_lsp.inputs.buffer_bounds import BufferBound
from ocelot_lsp.inputs.producers import Passed, Producer, Routine, choice_field, prefix_of
from ocelot_lsp.inputs.scope import FunctionScope
from ocelot_lsp.inputs.slots import NONE, Aim, Choice, Complexity, Home, Region, Role
from ocelot_lsp.inputs.table import Table
from ocelot_lsp.inputs.usage import NOWHERE, Facts, field_place


class RegionPlanner(Protocol):
    """What this module needs of `planner.RegionPlanner`, which uses it in turn."""

    scope: FunctionScope
    table: Table
    records: dict[str, Record]

    def region(self, region: Region, fill: Callable[[int], None]) -> int: ...
    def value(self, ctype: CType, access: AccessPath) -> None: ...
    def buffer_bounds(self, key: str, members: Sequence[Field]) -> dict[str, BufferBound]: ...
    def member(
        self, key: str, member: Field, access: AccessPath, buffer_bounds: dict[str, BufferBound]
    ) -> AccessPath: ...


_LARGEST = 100  # a constructor's numbers are mostly sizes
_LETTERS = 6
_NO_FACTS = Facts()


class ProducerSlots:
    """All pointers of a type share one object, as in a program, but for two arguments of one call."""

    def __init__(self, planner: RegionPlanner) -> None:
        self._planner = planner
        self._regions: dict[tuple[Producer, str], int] = {}
        self._first_argument: dict[Producer, str] = {}

    def region_for(self, producer: Producer, pointer: AccessPath) -> int:
        argument = str(pointer.steps[1]) if pointer.region == 0 and len(pointer.steps) == 2 else ""
        apart = argument if argument and self._first_argument.setdefault(producer, argument) != argument else ""
        if (producer, apart) not in self._regions:
            self._regions[producer, apart] = self._add(producer, pointer, f"{producer.name}#{apart}")
        return self._regions[producer, apart]

    def _add(self, producer: Producer, pointer: AccessPath, path: str) -> int:
        planner, (setup, record) = self._planner, producer.setup
        owner = NONE
        if producer.owner:
            passed = producer.owner.release or producer.owner.constructor
            name = next((each.name for each in (passed.arguments if passed else ()) if each.what is Passed.OBJECT), "")
            owner = self.region_for(producer.owner, AccessPath(NONE, "", name or "owner", NOWHERE))
        planner.records[setup.key] = record
        if pointer.path:
            planner.table.made[path] = f"{pointer.path}[0]"
        calls = planner.region(Region(f"{path}()", "", setup, stride=setup.size), partial(self._calls, producer))
        region = Region(
            path,
            pointer.name,
            producer.type,
            Home.MADE,
            stride=producer.type.size,
            place=pointer.place.deeper(),
            producer=producer,
            setup=calls,
            owner=owner,
            written=producer.is_stored,
        )
        fill: Callable[[int], None] = partial(self._fields, producer) if producer.is_stored else lambda _: None
        return planner.region(region, fill)

    def _calls(self, producer: Producer, index: int) -> None:
        table = self._planner.table
        base = AccessPath(index, table.regions[index].path, "", NOWHERE, (0,), element=0)
        members = {field.name: field for field in producer.setup[1].fields}

        def number(access: AccessPath, ctype: CType, least: int, most: int, role: Role, facts: Facts) -> int:
            slot = scalars.number_slots(ctype, access, facts, table.kin(access.path))[0]
            slot.low, slot.high = (type(slot.low)(bound) for bound in (max(slot.low, least), min(slot.high, most)))
            slot.options = tuple(option for option in slot.options if slot.low <= option <= slot.high)
            slot.bounded, slot.role = True, role
            return table.add(slot)

        def arguments(routine: Routine, prefix: str, at: AccessPath) -> None:
            for each in routine.arguments:
                if member := members.get(prefix + each.name):
                    access = at.step(member.name, member.bit_offset)
                    if each.what is Passed.NUMBER:
                        # An argument that is named like a field is likely to be stored there.
                        facts = self._planner.scope.usage[field_place(producer.type.key, each.name)]
                        if each.is_character:
                            number(access, each.type, ord("\t"), ord("~"), Role.TEXT, facts)
                        else:
                            number(access, each.type, -_LARGEST, _LARGEST, Role.VALUE, facts)
                    for letter in range(_LETTERS) if each.what is Passed.TEXT else ():
                        number(access.step(letter, 8 * letter), CHAR, 0, ord("~"), Role.TEXT, _NO_FACTS)

        if producer.constructor:
            arguments(producer.constructor, "", base)
        for step in producer.steps:
            member = members[choice_field(step)]
            choice = number(
                base.step(member.name, member.bit_offset),
                member.type,
                0,
                len(producer.modifiers),
                Role.SHAPE,
                _NO_FACTS,
            )
            table.slots[choice] = replace(
                table.slots[choice], weight=8, options=tuple(range(1, len(producer.modifiers) + 1))
            )
            for arm, modifier in enumerate(producer.modifiers, 1):
                arguments(modifier, prefix_of(step, modifier), base._replace(guard=choice, arm=arm))

    def _fields(self, producer: Producer, index: int) -> None:
        """Add slots for those fields of a made object that its caller is meant to set, or that a range names.

        Like a global's, each stays as the constructor left it unless its slot says otherwise.
        """
        planner, key = self._planner, producer.type.key
        region, fields = planner.table.regions[index], planner.records[key].fields
        base = AccessPath(index, region.path, region.name, region.place, (0,), element=0, depth=1, is_global=True)
        buffer_bounds, usage = planner.buffer_bounds(key, fields), planner.scope.usage
        pointers = (field for field in fields if field.type.kind is Kind.POINTER and field.type.inner.is_number)
        buffers = {field.name for field in pointers} - producer.initialised
        lengths = {bound.length for name, bound in buffer_bounds.items() if name in buffers}
        for field in fields:
            access = planner.member(key, field, base, buffer_bounds)
            is_read = field.type.is_number and usage.own(field_place(key, field.name)).loaded
            is_setting = is_read and field.name not in producer.maintained
            is_limited = field.type.is_number and planner.table.naming(access.path)
            if field.name in buffers | lengths or is_setting or is_limited or planner.table.below(access.path):
                planner.value(field.type, access)
            elif field.name in producer.callback_setters:
                self._callback(field, access)

    def _callback(self, field: Field, access: AccessPath) -> None:
        """A test sets this field through its setter, which may well ignore NULL."""
        slots = self._planner.table.slots
        first = len(slots)
        self._planner.value(field.type, access)
        for at in range(first, len(slots)):
            functions = (replace(each, odd=Complexity.SHARED) for each in slots[at].choices if each.symbol)
            slots[at] = replace(slots[at], choices=(Choice(Aim.KEEP), *functions))
