"""Gives one version's layout to the other, so that the same words are the same input for both.

Each slot and each region keeps its number, and gets the other version's type and offset.
"""

from collections.abc import Collection, Iterator
from dataclasses import dataclass, replace

from ocelot_lsp.base.errors import Untestable
from ocelot_lsp.comparison.counterparts import Counterparts, fits
from ocelot_lsp.comparison.viewing import ViewMaker
from ocelot_lsp.frontend.ctype import CType, Field, Kind
from ocelot_lsp.frontend.unit import Unit
from ocelot_lsp.inputs.plan import Plan
from ocelot_lsp.inputs.producers import Producer
from ocelot_lsp.inputs.slots import NONE, Aim, Choice, Home, Input, Layout, Look, Region, Slot, Steps, Store
from ocelot_lsp.inputs.stubs import FAILING_ALLOCATION, Stub
from ocelot_lsp.inputs.views import HIDDEN


@dataclass(frozen=True)
class Pairing:
    old: Layout
    new: Layout
    hidden_types: tuple[str, ...] = ()  # those whose objects it cannot make for both versions

    @property
    def has_inputs_of_old_alone(self) -> bool:
        pairs = zip(self.old.regions, self.new.regions, strict=True)
        return any(old.home.is_root and not new.home.is_root for old, new in pairs)

    def for_old(self, given: Input) -> Input:
        return Input(self.old, given.words)

    def swapped(self) -> "Pairing":
        return replace(self, old=self.new, new=self.old)


def paired(layout: Layout, own: Plan, other: Plan, order: list[int], variables: Collection[str]) -> Pairing:
    """Return the layout as `new`, and its form for the `other` plan as `old`.

    `order` has the other position of each parameter. Only the `variables` are set and compared.
    """
    return _Translation(layout, own, other, order, variables).pairing()


class _Translation:
    def __init__(self, layout: Layout, own: Plan, other: Plan, order: list[int], variables: Collection[str]) -> None:
        self._layout = layout
        self._own = own
        self._other = other
        self._variables = variables
        self._records = {**layout.records, **other.layout.records}
        for producer in (each for own in other.scope.stub_set.producers.values() for each in own):
            self._records[producer.setup[0].key] = producer.setup[1]
        self._types = Counterparts((own.scope.unit, other.scope.unit), (layout.records, self._records))
        self._types.pair(own.scope.frame[0], other.scope.frame[0], order)
        self._globals = {region.name: region for region in other.layout.regions if region.home is Home.GLOBAL}
        self._callbacks = dict(_callback_pairs(own.callbacks.stubs, other.callbacks.stubs))
        self._hidden_types: list[str] = []
        self._regions = [self._region(index, region) for index, region in enumerate(layout.regions)]
        for index, region in enumerate(layout.regions):
            if any(self._regions[needed] is None for needed in region.needs):
                self._regions[index] = None

    def pairing(self) -> Pairing:
        layout, maker = self._layout, ViewMaker(self._own, self._other, self._types, self._is_private)
        pairs = [self._slots(slot) for slot in layout.slots]
        own_regions, other_regions, views = [], [], []
        for index, (region, other) in enumerate(zip(layout.regions, self._regions, strict=True)):
            is_own_input = not other and self._is_own_global(region)
            own_regions.append(region if other or is_own_input else _unused(region))
            other_regions.append(other or _unused(region))
            if other or (is_own_input and region.name in self._variables):
                views.append(maker.of_region(region, other or region, is_frame=index == 0))
            else:
                views.append(HIDDEN)
        own_views, other_views = maker.tables(views)
        both = replace(
            layout,
            numbers=tuple(dict.fromkeys((*layout.numbers, *self._other.layout.numbers))),
            words=tuple(dict.fromkeys((*layout.words, *self._other.layout.words))),
        )
        own_slots, other_slots = (tuple(pair[side] for pair in pairs) for side in range(2))
        return Pairing(
            replace(both, slots=other_slots, regions=tuple(other_regions), records=self._records, views=other_views),
            replace(both, slots=own_slots, regions=tuple(own_regions), views=own_views),
            tuple(dict.fromkeys(self._hidden_types)),
        )

    def _is_private(self, own: CType, other: CType) -> bool:
        """Say whether the inside of a struct is neither an input nor a result."""
        scope = self._own.scope
        if self._types.is_reshaped(own, other):
            return True
        record = self._layout.records.get(own.key) if own.kind is Kind.RECORD else None
        is_made = own.key in scope.stub_set.producers or (scope.api_model and scope.api_model.type.key == own.key)
        is_public = scope.function.name in scope.unit.exported
        return bool(record and record.in_source and is_made and is_public and _is_passed_around(own, scope.unit))

    def _is_own_global(self, region: Region) -> bool:
        """Say whether it is an input that only this version uses."""
        is_input = region.tallied or region.name in self._variables
        return region.home is Home.STDIN or (
            region.home is Home.GLOBAL and is_input and region.name not in self._globals
        )

    def _region(self, index: int, region: Region) -> Region | None:
        """Return the other version's region, or None if it cannot have one."""
        if index == 0:
            frame = self._other.layout.regions[0]
            if self._types.is_reshaped(region.type, frame.type):
                raise Untestable("its variable arguments have other types now")
            return replace(region, type=frame.type, stride=frame.stride)
        if region.home is Home.GLOBAL:
            return self._global(region)
        if index in self._layout.setups:
            maker = self._layout.regions[self._layout.setups[index]].producer
            if not (maker and (producer := self._producer(maker))):
                return None
            self._types.pair(region.type, producer.setup[0])
            return replace(region, type=producer.setup[0], stride=producer.setup[0].size)
        if region.producer:
            if not (producer := self._producer(region.producer)):
                return None
            self._types.pair(region.type, producer.type)
            return replace(region, type=producer.type, stride=producer.type.size, producer=producer)
        other = self._types.of(region.type)
        if self._is_private(region.type, other):
            self._hidden_types.append(region.type.qualified(const=False).declare())
            return None
        if region.look is Look.FLEXIBLE:
            tail = self._records[other.key].fields[-1].type
            return replace(region, type=other, header=other.size, stride=tail.inner.size) if tail.is_address else None
        return replace(region, type=other, stride=other.size)

    def _global(self, region: Region) -> Region | None:
        states = {own.state: other.state for own, other in self._callbacks.items()}
        other = self._globals.get(states.get(region.name, region.name))
        if not (other and (region.tallied or region.name in (*self._variables, FAILING_ALLOCATION))):
            return None
        self._types.pair(region.type, other.type)
        if self._is_private(region.type, other.type):
            return None
        return replace(region, name=other.name, type=other.type, stride=other.stride)

    def _producer(self, own: Producer) -> Producer | None:
        others = (each for listed in self._other.scope.stub_set.producers.values() for each in listed)
        return next((each for each in others if each.name == own.name and _are_made_alike(own, each)), None)

    def _slots(self, slot: Slot) -> tuple[Slot, Slot]:
        region, other = self._layout.regions[slot.region], self._regions[slot.region]
        if not other:
            if not self._is_own_global(region):
                return _pinned(slot), _pinned(slot)
            own = self._with_choices(slot, slot)[0] if slot.choices else slot
            return own, replace(own, choices=_nulls(own))
        if region.producer and self._is_private(region.type, other.type):
            return _pinned(slot), _pinned(slot)
        if slot.store is Store.NOTHING:
            return slot, slot
        if not (place := self._place(slot, region, other)) or not fits(slot.type, place[0].type.decayed()):
            if slot.region == 0:
                raise Untestable(f"{slot.path} has another form now")
            return _pinned(slot), _pinned(slot)
        field, steps = place
        moved = replace(slot, type=field.type.decayed(), steps=steps, bit_offset=field.bit_offset, width=field.width)
        if slot.choices:
            return self._with_choices(slot, moved)
        if slot.type.is_integer and slot.type.limits(slot.width) != (limits := moved.type.limits(moved.width)):
            is_bits = slot.type.is_byte and moved.type.is_byte and slot.type.key == "char"
            return (slot, moved) if is_bits else (_within(slot, *limits), _within(moved, *limits))
        return slot, moved

    def _place(self, slot: Slot, region: Region, other: Region) -> tuple[Field, Steps] | None:
        """Follow the slot's steps through the other version's types."""
        element, *steps = slot.steps
        assert isinstance(element, int)
        own, found, taken = region.type, Field("", other.type, 8 * element * other.stride), list[str | int]([element])
        for step in steps:
            if isinstance(step, int):
                if found.type.kind is not Kind.ARRAY:
                    return None
                own, found = own.inner, Field("", found.type.inner, found.bit_offset + 8 * step * found.type.inner.size)
            elif pair := self._field(own, found.type, step):
                own, found = pair[0].type, replace(pair[1], bit_offset=found.bit_offset + pair[1].bit_offset)
            else:
                return None
            taken.append(found.name or step)
        return found, tuple(taken)

    def _field(self, own: CType, other: CType, name: str) -> tuple[Field, Field] | None:
        for mine, theirs in self._types.fields(own, other):
            if mine.name == name:
                return mine, theirs
            if not mine.name and (inner := self._field(mine.type, theirs.type, name)):
                return inner[0], replace(inner[1], bit_offset=theirs.bit_offset + inner[1].bit_offset)
        return None

    def _with_choices(self, slot: Slot, moved: Slot) -> tuple[Slot, Slot]:
        """Keep what both can point to."""
        pairs = [(choice, other) for choice in slot.choices if (other := self._choice(choice))]
        if not pairs:
            pairs = [(Choice(Aim.NULL), Choice(Aim.NULL))]
        own, others = (tuple(pair[side] for pair in pairs) for side in range(2))
        return replace(slot, choices=own, high=len(own) - 1), replace(moved, choices=others, high=len(own) - 1)

    def _choice(self, choice: Choice) -> Choice | None:
        if choice.region != NONE:
            return choice if self._regions[choice.region] else None
        if not choice.symbol:
            return choice
        for stub in (stub for stub in self._own.callbacks.stubs if stub.function == choice.symbol):
            other = self._callbacks.get(stub)  # a version that has no such stub never loads the pointer
            return replace(choice, symbol=other.function) if other else Choice(Aim.NULL)
        return choice if choice.symbol in self._other.layout.symbols else None


def _is_passed_around(record: CType, unit: Unit) -> bool:
    """Say whether a public function takes the struct, and so could show what it holds."""
    public = (signature for name, signature in unit.signatures.items() if name in unit.exported)
    return any(each.type.is_address and each.type.inner.key == record.key for own in public for each in own.parameters)


def _callback_pairs(own: list[Stub], others: list[Stub]) -> Iterator[tuple[Stub, Stub]]:
    """Match the stubs for function pointers by name, and the rest by type."""
    left = [each for each in others if all(each.name != stub.name for stub in own)]
    for stub in own:
        fitting = (each for each in left if fits(each.signature.type, stub.signature.type))
        if other := next((each for each in others if each.name == stub.name), None) or next(fitting, None):
            left = [each for each in left if each is not other]
            yield stub, other


def _are_made_alike(own: Producer, other: Producer) -> bool:
    fields = own.setup[1].fields, other.setup[1].fields
    calls = [[routine.label for routine in each.routines] for each in (own, other)]
    is_alike = calls[0] == calls[1] and own.is_stored == other.is_stored and len(fields[0]) == len(fields[1])
    return is_alike and all(fits(a.type, b.type, exactly=True) for a, b in zip(*fields, strict=True))


def _unused(region: Region) -> Region:
    """Return a region that exists in no run, since no pointer chooses it."""
    return replace(region, home=Home.FRESH, producer=None, setup=NONE, owner=NONE)


def _nulls(slot: Slot) -> tuple[Choice, ...]:
    return tuple(Choice(Aim.NULL) for _ in slot.choices)


def _pinned(slot: Slot) -> Slot:
    """Return a slot that has one value, and stores nothing."""
    return replace(slot, store=Store.NOTHING, low=slot.simplest, high=slot.simplest, choices=(), closed=False)


def _within(slot: Slot, low: int, high: int) -> Slot:
    low, high = int(max(slot.low, low)), int(min(slot.high, high))
    if low > high:
        raise Untestable(f"the range of {slot.path} lies outside its old type")
    return replace(slot, low=low, high=high, options=tuple(each for each in slot.options if low <= each <= high))
