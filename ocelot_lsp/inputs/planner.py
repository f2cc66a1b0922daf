"""Walks the types of a function's inputs, breadth first, and gives each leaf a slot."""

from collections import deque
from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial

from ocelot_lsp.frontend.ctype import CType, Field, Kind, Record
from ocelot_lsp.frontend.tokens import words_in
from ocelot_lsp.inputs import scalars
from ocelot_lsp.inputs.access_paths import LARGEST_BUFFER, AccessPath, Sizes
from ocelot_lsp.inputs.buffer_bounds import BufferBound, Sibling, find_buffer_bounds
from ocelot_lsp.inputs.callbacks import Callbacks
from ocelot_lsp.inputs.command_line import options_of, program_name
from ocelot_lsp.inputs.fixed_strings import FixedStrings
from ocelot_lsp.inputs.producer_slots import ProducerSlots
from ocelot_lsp.inputs.ranges import BadRange, Range, sides_of
from ocelot_lsp.inputs.scope import FunctionScope
from ocelot_lsp.inputs.shapes import Length, Shape, pointee_shape
from ocelot_lsp.inputs.slots import NONE, Aim, Choice, Complexity, Home, Look, Region, Role, Store
from ocelot_lsp.inputs.table import Link, Table
from ocelot_lsp.inputs.usage import field_place

_NULL = Choice(Aim.NULL)
_NO_BOUND = BufferBound()
_UNFOLDED = 2  # objects further down than this come from a pool, as those of a recursive type do


class Planner:
    def __init__(self, scope: FunctionScope, sizes: Sizes, callbacks: Callbacks) -> None:
        self.scope = scope
        self.sizes = sizes
        self.callbacks = callbacks
        self.table = Table(scope.ranges)
        self.records: dict[str, Record] = scope.unit.records | scope.frame[1]
        self.has_gaps = False
        self._stubbed = set(scope.stubs)
        self._pending: deque[tuple[int, Callable[[], None]]] = deque()
        self._pools: dict[str, list[int]] = {}
        self._buffer_bounds: dict[str, tuple[Sequence[Field], int, dict[str, BufferBound]]] = {}  # by record
        self._making = ProducerSlots(self)
        self._strings = FixedStrings(self)

    @property
    def _full(self) -> bool:
        return not self._has_room_for(0)

    def _has_room_for(self, slots: int) -> bool:
        return len(self.table.slots) + slots + self.sizes.inner * len(self._pending) <= self.sizes.slots

    def region(self, region: Region, fill: Callable[[int], None]) -> int:
        """Add a region. `fill` gives it its slots when its turn comes, since they must be side by side."""
        self.table.regions.append(region)
        index = len(self.table.regions) - 1
        self._pending.append((index, partial(fill, index)))
        return index

    def update(self, index: int, **changes: object) -> None:
        self.table.regions[index] = replace(self.table.regions[index], **changes)  # type: ignore[arg-type]

    def drain(self) -> None:
        while self._pending:
            index, fill = self._pending.popleft()
            first = len(self.table.slots)
            fill()
            self.update(index, slots=range(first, len(self.table.slots)))

    def value(self, ctype: CType, access: AccessPath) -> None:
        if access.is_global and ctype.const:
            return
        if ctype.is_number:
            self.number(ctype, access)
        elif ctype.kind is Kind.POINTER:
            self.pointer(ctype, access)
        elif ctype.kind is Kind.ARRAY and not ctype.is_va_list:
            self._array(ctype, access)
        elif ctype.kind is Kind.RECORD and ctype.key in self.records:
            self._record(ctype.key, access)

    def number(
        self, ctype: CType, access: AccessPath, *, text: bool = False, string: tuple[int, int] | None = None
    ) -> int:
        facts = self.scope.usage[access.place]
        slot, *extensions = scalars.number_slots(ctype, access, facts, self.table.kin(access.place))
        if text or ctype.is_wide_character or (ctype.is_byte and (ctype.key == "char" or facts.is_character)):
            scalars.make_character(slot, None if self.table.naming(access.path) else string)
        if ctype.is_truth and {*slot.options} <= {0, 1} and not self.table.naming(access.path):
            slot.low, slot.high = 0, 1
        if access.place.base[0] == "field" and not (access.exposed or facts.loaded or access.place.depth):
            slot.weight = 1
        if self.scope.uses_registers and ctype.is_integer and ctype.size >= 4:
            slot.is_base = "uintptr_t" in ctype.typedefs or "base" in words_in(access.name)
        return self.table.add(slot, *extensions)

    def _array(self, ctype: CType, access: AccessPath) -> None:
        if limit := self._string_range(access):
            self._strings.in_array(limit, ctype, access)
            return

        element, count = ctype.inner, ctype.count or 0
        if not self.table.below(access.path):
            if element.is_byte:
                most = self.sizes.text
            else:
                most = self.sizes.numbers if element.is_number else 2 * self.sizes.objects
            count = min(count, max(most, self.scope.usage[access.place].reach))
        first, pattern = len(self.table.slots), range(0)
        for index in range(min(count, LARGEST_BUFFER)):
            if self._full and not self.table.below(access.path):
                return
            if index == 1:
                pattern = self.table.numbers_since(first)
            if pattern and self._has_room_for(len(pattern)):
                self.table.repeat(pattern, access, index, 8 * element.size)
                continue
            self.value(
                element,
                access.step(index, 8 * index * element.size)._replace(
                    place=access.place.deeper(), buffer_bound=BufferBound()
                ),
            )

    def _string_range(self, access: AccessPath) -> Range | None:
        """Return the range that makes this a string. No other can hold for it, but that it is not NULL."""
        limits = self.table.string_ranges(access.path)
        if not limits:
            return None
        others = (
            *limits[1:],
            *self.table.below(access.path),
            *(each for each in self.table.naming(access.path) if each.null),
        )
        if others:
            raise others[0].error(f"'{limits[0].text}' already says what it holds. Leave one of the two out.")
        return limits[0]

    def _record(self, key: str, access: AccessPath) -> None:
        record = self.records[key]
        buffer_bounds = {} if record.is_union else self.buffer_bounds(key, record.fields)
        if all(self.scope.usage.is_private(key, record, member.name) for member in record.fields):
            return
        selector = NONE
        if record.is_union and len(record.fields) > 1:
            suffix = f"#arm{access.bit_offset}.{access.guard != NONE:d}"
            selector = self.table.add(scalars.slot_at(access, 0, len(record.fields) - 1, Role.SHAPE, suffix))
        for arm, member in enumerate(record.fields):
            inner = self.member(key, member, access, buffer_bounds)
            if not self.scope.usage.is_private(key, record, member.name):
                self.value(member.type, inner if selector == NONE else inner._replace(guard=selector, arm=arm))

    def buffer_bounds(self, key: str, members: Sequence[Field]) -> dict[str, BufferBound]:
        usage = self.scope.usage
        known = self._buffer_bounds.get(key)
        if known and known[0] is members and known[1] == usage.version:
            return known[2]
        version = usage.version
        named = [member for member in members if member.name and not member.width]
        buffer_bounds = find_buffer_bounds(
            [Sibling(m.name, m.type, usage[field_place(key, m.name)]) for m in named], fields=True
        )
        for name, buffer_bound in buffer_bounds.items():
            if buffer_bound.inside:
                usage.add_flow(field_place(key, buffer_bound.inside), field_place(key, name))
        self._buffer_bounds[key] = members, version, buffer_bounds
        return buffer_bounds

    def member(self, key: str, member: Field, access: AccessPath, buffer_bounds: dict[str, BufferBound]) -> AccessPath:
        name = member.name
        return access._replace(
            path=f"{access.path}.{name}" if name else access.path,
            steps=(*access.steps, name) if name else access.steps,
            bit_offset=access.bit_offset + member.bit_offset,
            name=name or access.name,
            place=field_place(key, name),
            width=member.width,
            buffer_bound=buffer_bounds.get(name, _NO_BOUND),
            siblings=f"{access.path}.",
        )

    def pointer(self, ctype: CType, access: AccessPath) -> None:
        """`ctype` may be an array, for a parameter that is declared as one."""
        limits = self.table.naming(access.path)
        if wrong := next((limit for limit in limits if limit.null is None and not limit.strings), None):
            name = sides_of(wrong.text)[0]
            raise BadRange(
                wrong.text,
                f"{name} is a pointer. Limit *{name}, {name}[], length({name}) or a field, or write {name}=nonnull.",
                f"{name} is a pointer. Type nonnull or NULL here, and numbers in the rows of what it points to.",
            )
        named = bool(limits or self.table.below(access.path))
        is_field = access.place.base[0] == "field" and not access.place.depth
        if not named and is_field and not access.exposed and not self.scope.usage.own(access.place).loaded:
            self.has_gaps |= self.scope.usage.is_partial or self.scope.usage.reinterprets
            return
        if not named and self._full and not self.scope.producers_of(ctype.inner):
            self.has_gaps = True
            return
        index = len(self.table.slots)
        if strings := self._string_range(access):
            if not (ctype.inner.is_byte or ctype.inner.kind is Kind.VOID):
                raise strings.error(
                    f"it points to {ctype.inner.declare()}, and not to characters. Limit what it points to."
                )
            choices, limits = self._strings.choices(strings.strings, ctype, access), []
        else:
            choices = self._made_first(ctype, access, index, named=named)
        if access.is_global and not (
            strings or self.table.below(access.path)
        ):  # what it points to at first may be outside a range
            choices.insert(0, Choice(Aim.KEEP))
        for limit in limits:
            choices = [
                choice for choice in choices if (choice.aim is Aim.NULL) == limit.null and choice.aim is not Aim.KEEP
            ]
            if not choices and index not in self.table.positions:
                raise limit.error("Ocelot cannot make such a value for it. Leave this range out.")
        self._add_pointer(ctype, access, choices)
        if access.buffer_bound.inside and index in self.table.positions:
            self.table.add(scalars.slot_at(access, 0, self.sizes.text, Role.SHAPE, "#position"))

    def _add_pointer(self, ctype: CType, access: AccessPath, choices: Sequence[Choice]) -> None:
        slot = scalars.slot_at(access, 0, 0, Role.POINTER)
        slot.store, slot.type, slot.steps = Store.POINTER, ctype.decayed(), access.steps
        slot.bit_offset, slot.choices = access.bit_offset, tuple(choices)
        slot.kin, slot.weight = self.table.kin(access.place), 3
        self.table.slots.append(slot)

    def _made_first(self, ctype: CType, access: AccessPath, slot: int, *, named: bool) -> list[Choice]:
        """Return a pointer's choices. What the project's constructors make goes before what is filled in by hand."""
        producers = () if access.is_global else self.scope.producers_of(ctype.inner)
        made = [Choice(Aim.REGION, self._making.region_for(producer, access)) for producer in producers]
        if not made:
            return self._choices(ctype, access, slot, named=named)
        if (producers[0].is_only_way or self._full) and not self.table.below(access.path):
            others = [_NULL]
        else:  # no constructor may be able to meet a range on a field
            others = self._choices(ctype, access, slot, named=named)
        # A struct whose calls can bring it into most states is filled in only as a last resort.
        odd = Complexity.TANGLED if producers[0].is_stored and producers[0].modifiers else Complexity.SHARED
        others = [replace(each, odd=odd) if each.aim is Aim.REGION else each for each in others]
        is_optional = access.region and not producers[0].is_only_way
        return [_NULL, *made, *(each for each in others if each != _NULL)] if is_optional else made + others

    def _choices(self, ctype: CType, access: AccessPath, slot: int, *, named: bool) -> list[Choice]:
        """Return what a pointer can point to, the simplest first."""
        usage, table = self.scope.usage, self.table
        if ctype.inner.kind is Kind.FUNCTION:
            functions = [Choice(Aim.SYMBOL, symbol=name) for name in self.callbacks.candidates(ctype.inner, access)]
            return (
                [_NULL, *functions]
                if access.depth and not self.callbacks.allocates(ctype.inner, access)
                else [*functions, _NULL]
            )
        if (buffer := access.buffer_bound.end_of or access.buffer_bound.inside) and not table.below(access.path):
            table.positions[slot] = Aim.END if access.buffer_bound.end_of else Aim.INSIDE, access.siblings + buffer
            return [_NULL]
        facts = usage[access.place]
        shape = pointee_shape(ctype, access, facts, usage[access.place.deeper()], self.sizes, self._stubbed)
        if not shape or (access.exposed and access.depth > _UNFOLDED and not named):
            return [_NULL]

        element = shape.element
        is_object = shape.look is Look.OPAQUE or (element.kind is Kind.RECORD and shape.look is Look.OBJECT)
        identity = ctype.inner.identity if shape.look is Look.OPAQUE else element.identity
        is_argument = access.region == 0 and not (
            access.buffer_bound.length or access.buffer_bound.has_end or ctype.restrict
        )
        is_argument = is_argument and not (shape.blank and shape.capacity > 1)
        shareable = (is_object or is_argument) and not named and shape.home is Home.FRESH
        if shareable:
            table.aliasing[slot] = identity
        inner = access._replace(exposed=access.exposed or bool(facts.escapes - self._stubbed - {""}))
        if (
            is_object
            and element.kind is Kind.RECORD
            and not named
            and (element.key in access.within or access.depth >= _UNFOLDED)
        ):
            return [_NULL, *(Choice(Aim.REGION, region) for region in self._pool(shape, inner))]
        if access.steps[1:] == () and access.region:  # the object behind a pointer that itself has the name
            inner = inner._replace(name=_name_behind(access, shape))
        region = self.shaped(shape, inner, written=facts.written)
        if shareable:
            table.shareable[region] = identity
        is_output = access.place.base[0] == "reply" and access.is_global
        own = Choice(Aim.REGION, region, odd=Complexity(is_output and element.kind is Kind.RECORD))
        is_listed = len(access.steps) == 1 and table.regions[access.region].capacity > 1
        return (
            [own, _NULL]
            if access.region == 0 or is_listed or access.buffer_bound.length or access.buffer_bound.has_end
            else [_NULL, own]
        )

    def _pool(self, shape: Shape, access: AccessPath) -> list[int]:
        """Return the regions of a recursive type.

        Any pointer to this type may choose any of these objects, which makes lists, trees and graphs.
        """
        key = shape.element.key
        if key not in self._pools:
            recursive = any(m.type.kind is Kind.POINTER and m.type.inner.key == key for m in self.records[key].fields)
            name = "node" if recursive else access.name
            accesses = (
                access._replace(path=f"{key}#{number}", name=name, depth=max(access.depth, _UNFOLDED), call=NONE)
                for number in range(self.sizes.pool if recursive or key in access.within else 2)
            )
            self._pools[key] = [self.shaped(replace(shape, blank=False), each, written=False) for each in accesses]
        return self._pools[key]

    def shaped(self, shape: Shape, access: AccessPath, *, written: bool) -> int:
        """Return a region for the pointer at `access`."""
        table, buffer_bound = self.table, access.buffer_bound
        if limits := table.below(access.path):
            shape = self._stretched(shape, access)
        region = Region(
            access.path,
            access.name,
            shape.element,
            shape.home,
            shape.look,
            stride=shape.element.size,
            least=shape.least,
            capacity=shape.capacity,
            terminated=shape.terminated,
            place=access.place.deeper(),
            written=written,
        )
        index = self.region(region, partial(self._fill, shape, access, constrained=bool(limits)))
        tied = shape.length is Length.TIED
        length, scale = (
            access.siblings + name if name and tied else "" for name in (buffer_bound.length, buffer_bound.scale)
        )
        table.links[index] = Link(access.path, length, scale, buffer_bound.positive)
        return index

    def _stretched(self, shape: Shape, access: AccessPath) -> Shape:
        """Make room for what the ranges ask, and leave no element that they do not govern."""
        path, limits = self.table.as_named(access.path), self.table.below(access.path)
        lengths = [limit for limit in limits if limit.of_length and limit.names(path)]
        lengths += self.table.naming(access.siblings + access.buffer_bound.length) if access.buffer_bound.length else []
        wanted = [int(min(max(limit.values), LARGEST_BUFFER)) for limit in lengths if limit.values]
        named = max(limit.index_below(path) for limit in limits) + 1
        if too_long := next(
            (limit for limit in lengths if limit.of_length and min(limit.values) > LARGEST_BUFFER), None
        ):
            raise too_long.error(f"a buffer can have at most {LARGEST_BUFFER} elements. Ask for fewer.")
        if all(limit in lengths for limit in limits):
            return shape if shape.length is Length.FIXED else replace(shape, capacity=max(shape.capacity, *wanted, 1))
        capacity = min(shape.capacity, self.sizes.text) if shape.blank else shape.capacity
        if shape.length is not Length.FIXED:
            capacity = min(max(capacity, named, *wanted), LARGEST_BUFFER)
        least = shape.least if shape.terminated else max(shape.least, 1)
        return replace(shape, capacity=capacity, least=least, blank=shape.look is Look.OPAQUE, spare=0)

    def _fill(self, shape: Shape, pointer: AccessPath, index: int, *, constrained: bool) -> None:
        element = shape.element
        if self._full and not (constrained or shape.blank) and shape.length is not Length.FIXED:
            shape = replace(shape, capacity=max(min(shape.capacity, self.sizes.inner), shape.least))
            self.update(index, capacity=shape.capacity)
        within = pointer.within | {element.key}
        access = AccessPath(
            index, pointer.path, pointer.name, pointer.place.deeper(), depth=pointer.depth + 1, within=within
        )
        access = access._replace(exposed=pointer.exposed, call=pointer.call)
        if shape.length in (Length.FREE, Length.AMPLE):
            role = Role.LENGTH if shape.length is Length.FREE else Role.ROOM
            self.update(
                index, length=self.table.add(scalars.slot_at(access, shape.least, shape.capacity, role, "#length"))
            )
        if shape.spare:
            self.update(index, spare=self.table.add(scalars.slot_at(access, 0, shape.spare, Role.ROOM, "#spare")))
        if shape.blank:
            return
        record = self.records.get(element.key) if element.kind is Kind.RECORD else None
        if record and record.fields and shape.capacity == 1 and _is_flexible(record.fields[-1].type):
            self._flexible(element, record, access.step(0, 0))
            return
        first, pattern = len(self.table.slots), range(0)
        for number in range(shape.capacity):
            is_whole = constrained or (element.is_number and shape.length is not Length.FIXED)
            if self._full and not is_whole and number >= (self.sizes.inner if element.is_number else 1):
                return  # the rest stays zero
            if number == 1:
                pattern = self.table.numbers_since(first)
            if pattern and (element.is_number or self._has_room_for(len(pattern))):
                self.table.repeat(pattern, access, number, 8 * element.size, element=number)
                continue
            at = access.step(number, 8 * number * element.size)._replace(element=number)
            if element.is_number:
                self.number(element, at, text=shape.look is Look.TEXT, string=shape.characters)
            elif pointer.buffer_bound.is_command_line and not self.table.below(pointer.path):
                self._word_of_command_line(element, at)
            else:
                self.value(element, at)
        self.update(index, run=range(first, len(self.table.slots)))

    def _word_of_command_line(self, ctype: CType, access: AccessPath) -> None:
        """The first is the program's name, and each of the others is any text or one of the options."""
        if access.element:
            shape = Shape(
                ctype.inner, Look.TEXT, Length.FREE, self.sizes.inner, 0, terminated=True, characters=(1, 255)
            )
            text = self.shaped(shape, access._replace(name="argument"), written=self.scope.usage[access.place].written)
            choices = [Choice(Aim.REGION, text), *self._strings.choices(options_of(self.scope), ctype, access)]
        else:
            choices = self._strings.choices([program_name(self.scope)], ctype, access._replace(name="program"))
        self._add_pointer(ctype, access, choices)

    def _flexible(self, ctype: CType, record: Record, access: AccessPath) -> None:
        *fixed, tail = record.fields
        element = tail.type.inner
        buffer_bounds = self.buffer_bounds(ctype.key, [*fixed, replace(tail, type=replace(tail.type, count=None))])
        capacity = self.sizes.inner if element.is_number else self.sizes.objects
        self.update(
            access.region, look=Look.FLEXIBLE, header=ctype.size, stride=element.size, least=0, capacity=capacity
        )
        if tail.name in buffer_bounds and not self.sizes.slack:
            self.table.links[access.region] = Link(access.path, f"{access.path}.{buffer_bounds[tail.name].length}")
        else:
            self.update(
                access.region, length=self.table.add(scalars.slot_at(access, 0, capacity, Role.LENGTH, "#length"))
            )
        for member in fixed:
            self.value(member.type, self.member(ctype.key, member, access, buffer_bounds))
        array, first = self.member(ctype.key, tail, access, {}), len(self.table.slots)
        for number in range(capacity):
            self.value(
                element,
                array.step(number, 8 * number * element.size)._replace(element=number, place=array.place.deeper()),
            )
        self.update(access.region, run=range(first, len(self.table.slots)) if element.is_number else range(0))


def _is_flexible(ctype: CType) -> bool:
    return ctype.kind is Kind.ARRAY and not ctype.count and ctype.inner.size > 0


def _name_behind(pointer: AccessPath, shape: Shape) -> str:
    if shape.element.kind is Kind.RECORD and "(" not in shape.element.name:
        return shape.element.name.rpartition(" ")[2].lower().removesuffix("_t") or pointer.name
    if shape.look is Look.TEXT and not shape.blank:
        return "text"
    return "value" if shape.look is Look.OBJECT else "buffer"
