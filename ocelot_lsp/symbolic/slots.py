"""The program for finding inputs: the target as a test calls it, over a layout's slots (see runtime/common/input.c).

An object gets its terms only when the code first reads it, so a linked structure unfolds as far as it is followed.
"""

import math
from collections.abc import Iterable, Mapping
from functools import partial

from ocelot_lsp.frontend.ctype import Kind
from ocelot_lsp.inputs.slots import (
    NONE,
    OVERSIZED_COUNT,
    Aim,
    Choice,
    Complexity,
    Home,
    Input,
    Layout,
    Number,
    Region,
    Role,
    Slot,
    Store,
)
from ocelot_lsp.symbolic.logic.arithmetic import from_float, mask, signed, to_float
from ocelot_lsp.symbolic.logic.memory import MemoryObject
from ocelot_lsp.symbolic.logic.terms import MEMORY, WORD, Term, Terms, below
from ocelot_lsp.symbolic.lowering.frame import passed_as
from ocelot_lsp.symbolic.lowering.numbers import width_of
from ocelot_lsp.symbolic.lowering.target import LoweredTarget

_SHAPE_BITS = 16  # of a slot that is not stored as a number: a length, a choice or a position


def allowed(t: Terms, slot: Slot, value: Term) -> Term:
    if slot.is_float:
        options = [t.const(from_float(option, value.width), value.width) for option in slot.options]
        low, high = (t.const(from_float(bound, value.width), value.width) for bound in (slot.low, slot.high))
        if slot.closed:
            return t.some(*(t.test("feq", value, option) for option in options))
        return t.every(t.test("fle", low, value), t.test("fle", value, high)) if slot.bounded else t.true
    if slot.closed:
        return t.some(*(t.test("eq", value, int(option)) for option in slot.options))
    return t.within(value, int(slot.low), int(slot.high), signed=slot.low < 0)


class Slots:
    """A slot's symbol has the slot's index as its data."""

    def __init__(self, whole: LoweredTarget, layout: Layout, twin: "Slots | None" = None) -> None:
        """A `twin` has the same slots for another version of the function, and the two then share their symbols."""
        self.layout = layout
        self._terms = t = whole.code.terms
        self._memories = whole.code.memories
        self._statics = whole.statics
        self._symbols: dict[int, Term] = twin._symbols if twin else {}
        self._addresses: dict[int, Term] = {}
        self._fixed = {index: int(slot.high) for index, slot in enumerate(layout.slots) if slot.role is Role.ROOM}
        self._fixed |= {layout.regions[0].length: 1} if layout.regions[0].length != NONE else {}
        whole.statics.with_inputs = self._global
        scope, frame = whole.plan.scope, self._contents(0, self._memories.zeros)
        offsets = [field.bit_offset // 8 for field in layout.records[layout.regions[0].type.key].fields]
        arguments = []
        for number, parameter in enumerate(scope.function.signature.parameters):
            ctype, at = passed_as(parameter.type), t.const(offsets[min(number, len(offsets) - 1)], WORD)
            if number >= len(scope.declared):
                arguments.append(t.symbol(width_of(ctype)))
            elif ctype.kind is Kind.RECORD:
                arguments.append(self._memories.copy(frame, t.null, t.const(ctype.size, WORD), frame, at))
            else:
                arguments.append(self._memories.load(frame, at, ctype.size))
        self.program = whole.program(t.fresh("homes", MEMORY), arguments, assuming=True)

    def limits(self, terms: Iterable[Term], complexity: Complexity) -> list[Term]:
        """Return what the layout asks of the slots that the terms depend on."""
        t, limits = self._terms, []
        for symbol in (term for term in below(terms) if self.is_slot(term)):
            slot = self.layout.slots[symbol.data]
            limits.append(allowed(t, slot, symbol))
            odd = (index for index, choice in enumerate(slot.choices) if choice.odd > complexity)
            limits += (t.negation(t.test("eq", symbol, index)) for index in odd)
            capacity = self.layout.regions[slot.sizes].capacity if slot.sizes != NONE else math.inf
            if slot.low <= capacity < slot.high and complexity < Complexity.OVERSIZED:
                limits.append(t.at_most(symbol, int(capacity), signed=slot.low < 0))
        return limits

    def value_in(self, memory: Term, index: int) -> Term:
        """Return what a memory holds in the place of a slot."""
        slot = self.layout.slots[index]
        region = self.layout.regions[slot.region]
        is_global = region.home is Home.GLOBAL
        start = self._statics.variable(region.name, region.type) if is_global else self._address(slot.region)
        return self._memories.load(memory, self._terms.offset(start, slot.bit_offset // 8), slot.type.size)

    def is_slot(self, term: Term) -> bool:
        return term.op == "symbol" and isinstance(term.data, int)

    def bits(self, given: Input, symbol: Term) -> int | None:
        if not self.is_slot(symbol):
            return None
        value = given[symbol.data]
        return from_float(value, symbol.width) if isinstance(value, float) else value & mask(symbol.width)

    def input(self, base: Input, model: Mapping[Term, int]) -> Input:
        """Turn a solver's model into an input. What the model leaves open stays as it is in `base`."""
        values: dict[int, Number] = dict(self._fixed)
        for symbol, bits in model.items():
            if self.is_slot(symbol):
                slot = self.layout.slots[symbol.data]
                whole = signed(bits, symbol.width) if slot.low < 0 else bits
                values[symbol.data] = to_float(bits, symbol.width) if slot.is_float else whole
                values |= {symbol.data + 1: 0} if slot.store is Store.WIDE else {}
        return base.changed(values)

    def _symbol(self, index: int) -> Term:
        if index not in self._symbols:
            slot = self.layout.slots[index]
            is_stored = slot.store not in (Store.NOTHING, Store.POINTER)
            width = (slot.width or min(8 * slot.type.size, WORD)) if is_stored else _SHAPE_BITS
            is_fixed = index in self._fixed or len(slot.choices) == 1
            t = self._terms
            self._symbols[index] = t.const(self._fixed.get(index, 0), width) if is_fixed else t.symbol(width, index)
        return self._symbols[index]

    def _length(self, index: int) -> Term:
        t, value = self._terms, self._symbol(index)
        if self.layout.slots[index].low < 0:
            value = t.ite(t.test("slt", value, 0), t.const(0, value.width), value)
        return t.resize(value, WORD)

    def _count(self, region: Region) -> Term:
        t, capacity = self._terms, self._terms.const(region.capacity, WORD)
        if region.length == NONE:
            return capacity
        length = self._length(region.length)
        count = length if region.scale == NONE else t.binary("mul", length, self._length(region.scale))
        count = t.ite(t.test("ult", count, region.least), t.const(region.least, WORD), count)
        if self.layout.slots[region.length].high <= region.capacity and region.scale == NONE:
            return count
        count = t.ite(t.test("ult", capacity, count), capacity, count)
        return t.ite(t.test("ult", capacity, length), t.const(min(region.capacity, OVERSIZED_COUNT), WORD), count)

    def _address(self, index: int) -> Term:
        if index not in self._addresses:
            t, region = self._terms, self.layout.regions[index]
            extra = self._fixed.get(region.spare, 0) + region.terminator_length
            size = t.binary(
                "add", t.binary("mul", self._count(region), region.stride), region.header + extra * region.stride
            )
            fill = partial(self._contents, index, self._memories.zeros)
            made = (
                MemoryObject(region.path, size, fill) if region.home is Home.FRESH else MemoryObject(region.path, None)
            )
            self._addresses[index] = self._statics.place(made)
        return self._addresses[index]

    def _global(self, name: str, initial: Term) -> Term:
        regions = enumerate(self.layout.regions)
        index = next((index for index, region in regions if region.home is Home.GLOBAL and region.name == name), None)
        return initial if index is None else self._contents(index, initial)

    def _contents(self, index: int, initial: Term) -> Term:
        t, memories, region = self._terms, self._memories, self.layout.regions[index]
        count, cells, others = self._count(region), {}, []
        for number in region.slots:
            slot = self.layout.slots[number]
            if slot.store is Store.NOTHING or (index == 0 and slot.element > 0):
                continue
            t.spend(1)
            exists = t.true if slot.element < region.least else t.test("ult", t.const(slot.element, WORD), count)
            at, value = t.const(slot.bit_offset // 8, WORD), self._value(number, initial)
            if slot.guard == NONE and not slot.width and initial is memories.zeros:
                cells[at.data] = t.ite(exists, value, t.const(0, value.width))
            else:
                others.append((slot, t.every(exists, self._is_chosen(slot)), at, value))
        elements = region.capacity + region.terminator_length + self._fixed.get(region.spare, 0)
        size = region.header + elements * region.stride
        memory = memories.table(cells, size) if initial is memories.zeros else initial
        for slot, exists, at, value in others:
            bit = slot.bit_offset % 8
            old = memories.load(memory, at, (bit + value.width + 7) // 8)
            kept = t.binary("and", old, ~(mask(value.width) << bit))
            new = t.binary("or", kept, t.binary("shl", t.resize(value, old.width), bit))
            memory = memories.store(memory, at, t.ite(exists, new, old))
        return memory

    def _is_chosen(self, slot: Slot) -> Term:
        t = self._terms
        if slot.guard == NONE:
            return t.true
        return t.every(t.test("eq", self._symbol(slot.guard), slot.arm), self._is_chosen(self.layout.slots[slot.guard]))

    def _value(self, index: int, initial: Term) -> Term:
        t, slot = self._terms, self.layout.slots[index]
        if slot.store is Store.EXTENDED:
            return t.symbol(8 * slot.type.size)
        if slot.store is Store.WIDE:
            return t.resize(self._symbol(index), 8 * slot.type.size, signed=slot.type.signed)
        if slot.store is not Store.POINTER:
            return self._symbol(index)
        *others, value = (self._aim(index, choice, initial) for choice in slot.choices)
        for number, pointer in reversed(list(enumerate(others))):
            value = t.ite(t.test("eq", self._symbol(index), number), pointer, value)
        return value

    def _aim(self, index: int, choice: Choice, initial: Term) -> Term:
        t = self._terms
        if choice.aim is Aim.KEEP:
            return self._memories.load(initial, t.const(self.layout.slots[index].bit_offset // 8, WORD), 8)
        if choice.aim in (Aim.NULL, Aim.SYMBOL):
            return t.null if choice.aim is Aim.NULL else self._statics.function(choice.symbol)
        region = self.layout.regions[choice.region]
        position = t.null if choice.aim is Aim.REGION else self._count(region)
        if choice.aim is Aim.INSIDE:
            position = t.ite(t.test("ult", self._length(index + 1), position), self._length(index + 1), position)
        return t.offset(self._address(choice.region), t.binary("mul", position, region.stride))
