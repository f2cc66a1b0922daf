"""The regions and slots of an object that a maker makes: its calls' arguments, and the fields that the caller sets."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial
from typing import TYPE_CHECKING

from ocelot_lsp.frontend.ctype import CHAR, CType, Kind
from ocelot_lsp.inputs import scalars
from ocelot_lsp.inputs.access_paths import Spot
from ocelot_lsp.inputs.producers import Maker, Passed, Routine, choice_field, prefix_of
from ocelot_lsp.inputs.slots import NONE, Home, Region, Role
from ocelot_lsp.inputs.usage import NOWHERE, Facts, field_place

if TYPE_CHECKING:
    from ocelot_lsp.inputs.planner import Planner

_LARGEST = 100  # a constructor's numbers are mostly sizes
_LETTERS = 4


class Making:
    """All pointers of a type share one object, as in a program, but for two arguments of one call."""

    def __init__(self, planner: "Planner") -> None:
        self._planner = planner
        self._regions: dict[tuple[Maker, str], int] = {}
        self._first_argument: dict[Maker, str] = {}

    def region_for(self, maker: Maker, pointer: Spot) -> int:
        argument = str(pointer.steps[1]) if pointer.region == 0 and len(pointer.steps) == 2 else ""
        apart = argument if argument and self._first_argument.setdefault(maker, argument) != argument else ""
        if (maker, apart) not in self._regions:
            self._regions[maker, apart] = self._add(maker, pointer, f"{maker.name}#{apart}")
        return self._regions[maker, apart]

    def _add(self, maker: Maker, pointer: Spot, path: str) -> int:
        planner, (setup, record) = self._planner, maker.setup
        owner = NONE
        if maker.owner:
            passed = maker.owner.release or maker.owner.constructor
            name = next((each.name for each in (passed.arguments if passed else ()) if each.what is Passed.OBJECT), "")
            owner = self.region_for(maker.owner, Spot(NONE, "", name or "owner", NOWHERE))
        planner.records[setup.key] = record
        if pointer.path:
            planner.table.made[path] = f"{pointer.path}[0]"
        calls = planner.region(Region(f"{path}()", "", setup, stride=setup.size), partial(self._calls, maker))
        region = Region(
            path,
            pointer.name,
            maker.type,
            Home.MADE,
            stride=maker.type.size,
            place=pointer.place.deeper(),
            maker=maker,
            setup=calls,
            owner=owner,
        )
        fill: Callable[[int], None] = partial(self._fields, maker) if maker.is_stored else lambda _: None
        return planner.region(region, fill)

    def _calls(self, maker: Maker, index: int) -> None:
        table = self._planner.table
        base = Spot(index, table.regions[index].path, "", NOWHERE, (0,), element=0)
        members = {field.name: field for field in maker.setup[1].fields}

        def number(spot: Spot, ctype: CType, least: int, most: int, role: Role = Role.VALUE) -> int:
            slot = scalars.number_slots(ctype, spot, Facts(), table.kin(spot.path))[0]
            low, high = (type(slot.low)(bound) for bound in (max(slot.low, least), min(slot.high, most)))
            options = tuple(option for option in slot.options if low <= option <= high)
            return table.add(replace(slot, low=low, high=high, options=options, bounded=True, role=role))

        def arguments(routine: Routine, prefix: str, at: Spot) -> None:
            for each in routine.arguments:
                if member := members.get(prefix + each.name):
                    spot = at.step(member.name, member.bit_offset)
                    if each.what is Passed.NUMBER:
                        number(spot, each.type, -_LARGEST, _LARGEST)
                    for letter in range(_LETTERS) if each.what is Passed.TEXT else ():
                        number(spot.step(letter, 8 * letter), CHAR, 0, ord("~"), Role.TEXT)

        if maker.constructor:
            arguments(maker.constructor, "", base)
        for step in maker.steps:
            member = members[choice_field(step)]
            choice = number(base.step(member.name, member.bit_offset), member.type, 0, len(maker.feeders), Role.SHAPE)
            table.slots[choice] = replace(
                table.slots[choice], weight=8, options=tuple(range(1, len(maker.feeders) + 1))
            )
            for arm, feeder in enumerate(maker.feeders, 1):
                arguments(feeder, prefix_of(step, feeder), replace(base, guard=choice, arm=arm))

    def _fields(self, maker: Maker, index: int) -> None:
        """Like a global's, each stays as the constructor left it unless its slot says otherwise."""
        planner, key = self._planner, maker.type.key
        region, fields = planner.table.regions[index], planner.records[key].fields
        base = Spot(index, region.path, region.name, region.place, (0,), element=0, depth=1, is_global=True)
        ties, usage = planner.ties(key, fields), planner.scene.usage
        for field in fields:
            spot = planner.member(key, field, base, ties)
            is_data = field.type.kind is Kind.POINTER and (field.type.inner.is_number)
            is_length = any(tie.length == field.name for tie in ties.values())
            if is_data or (field.type.is_number and (is_length or usage.own(field_place(key, field.name)).loaded)):
                planner.value(field.type, spot)
