"""Carries a plan's ranges over to the objects that constructors make, and to sequences of calls.

A filled-in input keeps to its ranges because its slots are narrowed. In a sequence, each number and string is mapped
into its range before it is passed. The fields of a made object are checked, and a call is not made if one is outside.
"""

from collections.abc import Iterator
from dataclasses import replace
from itertools import zip_longest

from ocelot_lsp.frontend.tree import Is
from ocelot_lsp.inputs.access_paths import LARGEST_BUFFER
from ocelot_lsp.inputs.allowed import Allowed, CallRanges, FieldRange, Hop, TextRange
from ocelot_lsp.inputs.api_model import Argument, ArgumentSource, Operation, OperationRole
from ocelot_lsp.inputs.plan import Plan
from ocelot_lsp.inputs.producers import Producer
from ocelot_lsp.inputs.ranges import root_in
from ocelot_lsp.inputs.slots import NONE, Home, Look, Number, Slot, Store

LONGEST_TEXT = 64  # that `struct oc_turn` can pass


def ranges_of_call(operation: Operation, plan: Plan, *, is_target: bool) -> CallRanges | None:
    """Return how a sequence keeps to the ranges of the operation's `plan`, or None if it cannot.

    No sequence can do without its constructor and destructor, so for those only the arguments are kept in range.
    """
    if any(limit.strings for limit in plan.used_ranges):
        return None
    limited = _Limited(plan)
    numbers, texts, unfitted = {}, {}, dict(limited.by_root)
    for argument, following in zip_longest(operation.arguments, operation.arguments[1:]):
        slots = unfitted.get(argument.name, [])
        if argument.source is ArgumentSource.TEXT:
            counter = following.name if following and following.source is ArgumentSource.TEXT_LENGTH else ""
            slots = slots + unfitted.get(counter, [])
            if slots and (text := limited.text_range(slots)):
                texts[argument.name] = text
                unfitted.pop(argument.name, None)
                unfitted.pop(counter, None)
        elif argument.source in (ArgumentSource.NUMBER, ArgumentSource.REAL):
            if slots and (allowed := _number_range(slots[0], argument, operation)):
                numbers[argument.name] = allowed
                del unfitted[argument.name]
        elif argument.source in (ArgumentSource.OUTPUT, ArgumentSource.BUFFER) and all(
            map(limited.allows_blank, slots)
        ):
            unfitted.pop(argument.name, None)
    if not is_target and operation.role in (OperationRole.MAKES, OperationRole.RELEASES):
        return CallRanges(numbers, texts)
    passed = {
        each.name for each in operation.arguments if each.source not in (ArgumentSource.OBJECT, ArgumentSource.STORAGE)
    }
    left = [slot for slots in unfitted.values() for slot in slots]
    fields = [limited.field_range(slot) for slot in left]
    if None in fields or not passed.isdisjoint(unfitted):
        return None
    settings = dict(limited.settings(left)) if is_target else {}
    return CallRanges(numbers, texts, settings, tuple(filter(None, fields)))


def ranges_of_made_objects(plan: Plan) -> list[FieldRange]:
    """List what has to be checked of the objects that the project's constructors make."""
    limited = _Limited(plan)
    return [field for slot, _ in limited.in_made_objects() if (field := limited.field_range(slot))]


def types_to_fill_in(plan: Plan) -> set[str]:
    """Return the keys of the types whose constructors must not be used, as a range on them cannot be checked."""
    limited, strings = _Limited(plan), {root_in(limit.path) for limit in plan.used_ranges if limit.strings}
    holders = (ctype.inner.key for name, ctype in plan.scope.parameters if name in strings and ctype.is_address)
    return ({*holders} & plan.scope.stub_set.producers.keys()) | {
        producer.type.key
        for slot, producer in limited.in_made_objects()
        if not limited.field_range(slot) and not limited.is_set_by_caller(slot, producer)
    }


def _number_range(slot: Slot, argument: Argument, operation: Operation) -> Allowed | None:
    allowed = Allowed.of(slot)
    if argument.type.enumerators and slot.options:
        allowed = replace(allowed, members=slot.options)
    at = operation.arguments.index(argument)
    if at and operation.arguments[at - 1].source is ArgumentSource.BUFFER:
        return allowed.within(0, LARGEST_BUFFER)
    return allowed


class _Limited:
    """The slots of a plan that its ranges have narrowed, under the parameters of its first call and its globals."""

    def __init__(self, plan: Plan) -> None:
        self._plan = plan
        self._regions = plan.layout.regions
        self._pointers = {slot.path: slot for slot in plan.layout.slots if slot.store is Store.POINTER}
        self._nulls = [limit for limit in plan.used_ranges if limit.null is not None]
        roots = {root_in(limit.path) for limit in plan.used_ranges} | {name for name, _ in plan.scope.parameters}
        self.by_root: dict[str, list[Slot]] = {}
        for slot in plan.layout.slots if plan.used_ranges else ():
            if root_in(slot.path) in roots and (slot.bounded or self._null(slot) is not None):
                self.by_root.setdefault(root_in(slot.path), []).append(slot)

    def _null(self, slot: Slot) -> bool | None:
        """Return True for a pointer that must be NULL, False for one that must not, and otherwise None."""
        return next((limit.null for limit in self._nulls if limit.names(slot.path)), None)

    def allows_blank(self, slot: Slot) -> bool:
        """Tell whether a pointer to zeros, which is what a sequence passes for an output, keeps to this slot."""
        if slot.store is Store.POINTER:
            return not self._null(slot)
        return slot.store is not Store.NOTHING and slot.allows(0)

    def text_range(self, slots: list[Slot]) -> TextRange | None:
        """Return the range of a string and of its length, or None if a sequence cannot pass such a string."""
        length: Allowed | None = Allowed(0, LONGEST_TEXT)
        characters, is_measured = {}, False
        for slot in slots:
            if slot.store is Store.POINTER:
                if self._null(slot):
                    return None
            elif slot.region == 0 or slot.store is Store.NOTHING:
                length = Allowed.of(slot).within(0, LONGEST_TEXT)
                if is_measured or not length:
                    return None
                is_measured = True
            elif slot.element < LONGEST_TEXT:
                allowed = Allowed.of(slot).within(1, 255) or Allowed.of(slot).within(-128, -1)  # a zero would end it
                if slot.type.size != 1 or not allowed:
                    return None
                characters[slot.element] = allowed
        return TextRange(length if is_measured else None, characters)

    def field_range(self, slot: Slot) -> FieldRange | None:
        """Return None for what cannot be read safely: a buffer, whose size is not known, or a member of a union."""
        if slot.store is Store.NOTHING:
            return None
        hops: list[Hop] = []
        at = slot
        while not (region := self._regions[at.region]).home.is_root:
            is_object = region.look is Look.OBJECT and region.capacity == 1
            if at.guard != NONE or not is_object or not region.type.nameable or region.path not in self._pointers:
                return None
            hops.insert(0, Hop(region.type.declare(), at.steps[1:]))
            at = self._pointers[region.path]
        if at.guard != NONE or region.home is Home.STDIN or region.tallied:
            return None
        is_global, is_pointer = region.home is Home.GLOBAL, slot.store is Store.POINTER
        allowed = Allowed.of(slot)
        if is_pointer:
            allowed = Allowed(0, 0) if self._null(slot) else Allowed(1, 1)
        steps = at.steps[1:] if is_global else at.steps[2:]
        return FieldRange(root_in(at.path), is_global, steps, tuple(hops), allowed, is_pointer)

    def settings(self, slots: list[Slot]) -> Iterator[tuple[str, Number]]:
        """Yield a value for each global number that starts outside its range."""
        for slot in slots:
            variable = self._plan.scope.unit.variables.get(slot.path)
            if variable and self._regions[slot.region].home is Home.GLOBAL and variable.type.is_number:
                start = variable.initialiser
                initial = start.value if start and start.kind is Is.CONSTANT else 0
                if not (isinstance(initial, int | float) and slot.allows(initial)):
                    yield slot.path, slot.simplest

    def in_made_objects(self) -> Iterator[tuple[Slot, Producer]]:
        """Yield each slot that lies behind a pointer which a constructor could supply, with that constructor."""
        for slots in self.by_root.values():
            for slot in slots:
                for pointer in self._pointers_to(slot):
                    made = (self._regions[choice.region] for choice in pointer.choices if choice.region != NONE)
                    if producer := next((region.producer for region in made if region.producer), None):
                        yield slot, producer

    def is_set_by_caller(self, slot: Slot, producer: Producer) -> bool:
        """Tell whether the slot is in a buffer that the test itself hangs into a struct, after initialising it."""
        pointer = next(self._pointers_to(slot))
        is_own_field = len(pointer.steps) == 2 and self._regions[pointer.region].type.key == producer.type.key
        return producer.is_stored and is_own_field and pointer.type.inner.is_number

    def _pointers_to(self, slot: Slot) -> Iterator[Slot]:
        """Yield the pointers that lead to the slot, from the last to the first."""
        while not self._regions[slot.region].home.is_root and self._regions[slot.region].path in self._pointers:
            slot = self._pointers[self._regions[slot.region].path]
            yield slot
