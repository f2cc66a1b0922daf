"""Walks the types of a function's inputs, breadth first, and gives each leaf a slot."""

from collections import deque
from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial

from ocelot_lsp.frontend.ctype import CType, Field, Kind, Record
from ocelot_lsp.inputs import scalars
from ocelot_lsp.inputs.access_paths import LARGEST_BUFFER, Sizes, Spot
from ocelot_lsp.inputs.buffer_bounds import Sibling, Tie, find_ties
from ocelot_lsp.inputs.callbacks import Callbacks
from ocelot_lsp.inputs.producer_slots import Making
from ocelot_lsp.inputs.scope import Scene
from ocelot_lsp.inputs.shapes import Length, Shape, pointee_shape
from ocelot_lsp.inputs.slots import NONE, Aim, Choice, Home, Look, Oddness, Region, Role, Store
from ocelot_lsp.inputs.table import Link, Table
from ocelot_lsp.inputs.usage import field_place

_NULL = Choice(Aim.NULL)
_UNFOLDED = 2  # objects further down than this come from a pool, as those of a recursive type do


class Planner:
    def __init__(self, scene: Scene, sizes: Sizes, callbacks: Callbacks) -> None:
        self.scene = scene
        self.sizes = sizes
        self.callbacks = callbacks
        self.table = Table(scene.ranges)
        self.records: dict[str, Record] = scene.unit.records | scene.frame[1]
        self._stubbed = set(scene.stubs)
        self._pending: deque[tuple[int, Callable[[], None]]] = deque()
        self._pools: dict[str, list[int]] = {}
        self._making = Making(self)

    @property
    def _full(self) -> bool:
        return len(self.table.slots) + self.sizes.inner * len(self._pending) > self.sizes.slots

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

    def value(self, ctype: CType, spot: Spot) -> None:
        if spot.is_global and ctype.const:
            return
        if ctype.is_number:
            self.number(ctype, spot)
        elif ctype.kind is Kind.POINTER:
            self.pointer(ctype, spot)
        elif ctype.kind is Kind.ARRAY and not ctype.is_va_list:
            self._array(ctype, spot)
        elif ctype.kind is Kind.RECORD and ctype.key in self.records:
            self._record(ctype.key, spot)

    def number(self, ctype: CType, spot: Spot, *, text: bool = False, string: tuple[int, int] | None = None) -> int:
        facts = self.scene.usage[spot.place]
        slot, *extensions = scalars.number_slots(ctype, spot, facts, self.table.kin(spot.place))
        if text or ctype.is_wide_character or (ctype.is_byte and (ctype.key == "char" or facts.character)):
            slot = scalars.as_character(slot, None if self.table.naming(spot.path) else string)
        if spot.place.base[0] == "field" and not (spot.exposed or facts.loaded or spot.place.depth):
            slot = replace(slot, weight=1)
        return self.table.add(slot, *extensions)

    def _array(self, ctype: CType, spot: Spot) -> None:
        element, count = ctype.inner, ctype.count or 0
        if not self.table.below(spot.path):
            most = (
                self.sizes.text
                if element.is_byte
                else self.sizes.numbers
                if element.is_number
                else 2 * self.sizes.objects
            )
            count = min(count, max(most, self.scene.usage[spot.place].reach))
        for index in range(min(count, LARGEST_BUFFER)):
            if self._full and not self.table.below(spot.path):
                return
            self.value(
                element, replace(spot.step(index, 8 * index * element.size), place=spot.place.deeper(), tie=Tie())
            )

    def _record(self, key: str, spot: Spot) -> None:
        record = self.records[key]
        ties = {} if record.is_union else self.ties(key, record.fields)
        if all(self.scene.usage.is_private(key, record, member.name) for member in record.fields):
            return
        selector = NONE
        if record.is_union and len(record.fields) > 1:
            suffix = f"#arm{spot.bit_offset}.{spot.guard != NONE:d}"
            selector = self.table.add(scalars.slot_at(spot, 0, len(record.fields) - 1, Role.SHAPE, suffix))
        for arm, member in enumerate(record.fields):
            inner = self.member(key, member, spot, ties)
            if not self.scene.usage.is_private(key, record, member.name):
                self.value(member.type, inner if selector == NONE else replace(inner, guard=selector, arm=arm))

    def ties(self, key: str, members: Sequence[Field]) -> dict[str, Tie]:
        usage = self.scene.usage
        named = [member for member in members if member.name and not member.width]
        ties = find_ties([Sibling(m.name, m.type, usage[field_place(key, m.name)]) for m in named], fields=True)
        for name, tie in ties.items():
            if tie.inside:
                usage.add_flow(field_place(key, tie.inside), field_place(key, name))
        return ties

    def member(self, key: str, member: Field, spot: Spot, ties: dict[str, Tie]) -> Spot:
        return replace(
            spot.step(member.name, member.bit_offset),
            name=member.name or spot.name,
            place=field_place(key, member.name),
            width=member.width,
            tie=ties.get(member.name, Tie()),
            siblings=f"{spot.path}.",
        )

    def pointer(self, ctype: CType, spot: Spot) -> None:
        """`ctype` may be an array, for a parameter that is declared as one."""
        limits = self.table.naming(spot.path)
        if wrong := next((limit for limit in limits if limit.null is None), None):
            name = wrong.text.partition("=")[0].strip()
            raise wrong.error(
                f"{name} is a pointer. Limit *{name}, {name}[], length({name}) or a field, or write {name}=nonnull."
            )
        named = bool(limits or self.table.below(spot.path))
        is_field = spot.place.base[0] == "field" and not spot.place.depth
        if not named and (
            (self._full and not self.scene.makers_of(ctype.inner))
            or (is_field and not spot.exposed and not self.scene.usage.own(spot.place).loaded)
        ):
            return
        index = len(self.table.slots)
        choices = self._made_first(ctype, spot, index, named=named)
        if spot.is_global and not self.table.below(spot.path):  # what it points to at first may be outside a range
            choices.insert(0, Choice(Aim.KEEP))
        for limit in limits:
            choices = [
                choice for choice in choices if (choice.aim is Aim.NULL) == limit.null and choice.aim is not Aim.KEEP
            ]
            if not choices and index not in self.table.positions:
                raise limit.error("Ocelot cannot make such a value for it. Leave this range out.")
        slot = scalars.slot_at(spot, 0, 0, Role.POINTER)
        stored = replace(slot, store=Store.POINTER, type=ctype.decayed(), steps=spot.steps, bit_offset=spot.bit_offset)
        self.table.slots.append(replace(stored, choices=tuple(choices), kin=self.table.kin(spot.place), weight=3))
        if spot.tie.inside and index in self.table.positions:
            self.table.add(scalars.slot_at(spot, 0, self.sizes.text, Role.SHAPE, "#position"))

    def _made_first(self, ctype: CType, spot: Spot, slot: int, *, named: bool) -> list[Choice]:
        """What the project's constructors make goes before what is filled in by hand."""
        makers = () if spot.is_global else self.scene.makers_of(ctype.inner)
        made = [Choice(Aim.REGION, self._making.region_for(maker, spot)) for maker in makers]
        if not made:
            return self._choices(ctype, spot, slot, named=named)
        if (makers[0].is_only_way or self._full) and not self.table.below(spot.path):
            others = [_NULL]
        else:  # no constructor may be able to meet a range on a field
            others = self._choices(ctype, spot, slot, named=named)
        others = [replace(each, odd=Oddness.SHARED) if each.aim is Aim.REGION else each for each in others]
        is_optional = spot.region and not makers[0].is_only_way
        return [_NULL, *made, *(each for each in others if each != _NULL)] if is_optional else made + others

    def _choices(self, ctype: CType, spot: Spot, slot: int, *, named: bool) -> list[Choice]:
        """The simplest comes first."""
        usage, table = self.scene.usage, self.table
        if ctype.inner.kind is Kind.FUNCTION:
            functions = [Choice(Aim.SYMBOL, symbol=name) for name in self.callbacks.candidates(ctype.inner, spot)]
            return (
                [_NULL, *functions]
                if spot.depth and not self.callbacks.allocates(ctype.inner, spot)
                else [*functions, _NULL]
            )
        if (buffer := spot.tie.end_of or spot.tie.inside) and not table.below(spot.path):
            table.positions[slot] = Aim.END if spot.tie.end_of else Aim.INSIDE, spot.siblings + buffer
            return [_NULL]
        facts = usage[spot.place]
        shape = pointee_shape(ctype, spot, facts, usage[spot.place.deeper()], self.sizes, self._stubbed)
        if not shape or (spot.exposed and spot.depth > _UNFOLDED and not named):
            return [_NULL]

        element = shape.element
        is_object = shape.look is Look.OPAQUE or (element.kind is Kind.RECORD and shape.look is Look.OBJECT)
        identity = ctype.inner.identity if shape.look is Look.OPAQUE else element.identity
        is_argument = spot.region == 0 and not (spot.tie.length or spot.tie.has_end or ctype.restrict)
        is_argument = is_argument and not (shape.blank and shape.capacity > 1)
        shareable = (is_object or is_argument) and not named and shape.home is Home.FRESH
        if shareable:
            table.aliasing[slot] = identity
        inner = replace(spot, exposed=spot.exposed or bool(facts.escapes - self._stubbed - {""}))
        if (
            is_object
            and element.kind is Kind.RECORD
            and not named
            and (element.key in spot.within or spot.depth >= _UNFOLDED)
        ):
            return [_NULL, *(Choice(Aim.REGION, region) for region in self._pool(shape, inner))]
        if spot.steps[1:] == () and spot.region:  # the object behind a pointer that itself has the name
            inner = replace(inner, name=_name_behind(spot, shape))
        region = self.shaped(shape, inner, written=facts.written)
        if shareable:
            table.shareable[region] = identity
        is_output = spot.place.base[0] == "reply" and spot.is_global
        own = Choice(Aim.REGION, region, odd=Oddness(is_output and element.kind is Kind.RECORD))
        is_listed = len(spot.steps) == 1 and table.regions[spot.region].capacity > 1
        return [own, _NULL] if spot.region == 0 or is_listed or spot.tie.length or spot.tie.has_end else [_NULL, own]

    def _pool(self, shape: Shape, spot: Spot) -> list[int]:
        """Any pointer to this type may choose any of these objects, which makes lists, trees and graphs."""
        key = shape.element.key
        if key not in self._pools:
            recursive = any(m.type.kind is Kind.POINTER and m.type.inner.key == key for m in self.records[key].fields)
            name = "node" if recursive else spot.name
            spots = (
                replace(spot, path=f"{key}#{number}", name=name, depth=max(spot.depth, _UNFOLDED), call=NONE)
                for number in range(self.sizes.pool if recursive or key in spot.within else 2)
            )
            self._pools[key] = [self.shaped(replace(shape, blank=False), each, written=False) for each in spots]
        return self._pools[key]

    def shaped(self, shape: Shape, spot: Spot, *, written: bool) -> int:
        """A region for the pointer at `spot`."""
        table, tie = self.table, spot.tie
        if limits := table.below(spot.path):
            shape = self._stretched(shape, spot)
        region = Region(
            spot.path,
            spot.name,
            shape.element,
            shape.home,
            shape.look,
            stride=shape.element.size,
            least=shape.least,
            capacity=shape.capacity,
            terminated=shape.terminated,
            place=spot.place.deeper(),
            written=written,
        )
        index = self.region(region, partial(self._fill, shape, spot, constrained=bool(limits)))
        tied = shape.length is Length.TIED
        length, scale = (spot.siblings + name if name and tied else "" for name in (tie.length, tie.scale))
        table.links[index] = Link(spot.path, length, scale, tie.positive)
        return index

    def _stretched(self, shape: Shape, spot: Spot) -> Shape:
        """Make room for what the ranges ask, and leave no element that they do not govern."""
        path, limits = self.table.as_named(spot.path), self.table.below(spot.path)
        lengths = [limit for limit in limits if limit.of_length and limit.names(path)]
        lengths += self.table.naming(spot.siblings + spot.tie.length) if spot.tie.length else []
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

    def _fill(self, shape: Shape, pointer: Spot, index: int, *, constrained: bool) -> None:
        element = shape.element
        if self._full and not (constrained or shape.blank) and shape.length is not Length.FIXED:
            shape = replace(shape, capacity=max(min(shape.capacity, self.sizes.inner), shape.least))
            self.update(index, capacity=shape.capacity)
        within = pointer.within | {element.key}
        spot = Spot(index, pointer.path, pointer.name, pointer.place.deeper(), depth=pointer.depth + 1, within=within)
        spot = replace(spot, exposed=pointer.exposed, call=pointer.call)
        if shape.length in (Length.FREE, Length.AMPLE):
            role = Role.LENGTH if shape.length is Length.FREE else Role.ROOM
            self.update(
                index, length=self.table.add(scalars.slot_at(spot, shape.least, shape.capacity, role, "#length"))
            )
        if shape.spare:
            self.update(index, spare=self.table.add(scalars.slot_at(spot, 0, shape.spare, Role.ROOM, "#spare")))
        if shape.blank:
            return
        record = self.records.get(element.key) if element.kind is Kind.RECORD else None
        if record and record.fields and shape.capacity == 1 and _is_flexible(record.fields[-1].type):
            self._flexible(element, record, spot.step(0, 0))
            return
        first = len(self.table.slots)
        for number in range(shape.capacity):
            at = replace(spot.step(number, 8 * number * element.size), element=number)
            is_whole = constrained or (element.is_number and shape.length is not Length.FIXED)
            if self._full and not is_whole and number >= (self.sizes.inner if element.is_number else 1):
                return  # the rest stays zero
            if element.is_number:
                self.number(element, at, text=shape.look is Look.TEXT, string=shape.characters)
            else:
                self.value(element, at)
        self.update(index, run=range(first, len(self.table.slots)))

    def _flexible(self, ctype: CType, record: Record, spot: Spot) -> None:
        *fixed, tail = record.fields
        element = tail.type.inner
        ties = self.ties(ctype.key, [*fixed, replace(tail, type=replace(tail.type, count=None))])
        capacity = self.sizes.inner if element.is_number else self.sizes.objects
        self.update(spot.region, look=Look.FLEXIBLE, header=ctype.size, stride=element.size, least=0, capacity=capacity)
        if tail.name in ties and not self.sizes.slack:
            self.table.links[spot.region] = Link(spot.path, f"{spot.path}.{ties[tail.name].length}")
        else:
            self.update(spot.region, length=self.table.add(scalars.slot_at(spot, 0, capacity, Role.LENGTH, "#length")))
        for member in fixed:
            self.value(member.type, self.member(ctype.key, member, spot, ties))
        array, first = self.member(ctype.key, tail, spot, {}), len(self.table.slots)
        for number in range(capacity):
            self.value(
                element,
                replace(array.step(number, 8 * number * element.size), element=number, place=array.place.deeper()),
            )
        self.update(spot.region, run=range(first, len(self.table.slots)) if element.is_number else range(0))


def _is_flexible(ctype: CType) -> bool:
    return ctype.kind is Kind.ARRAY and not ctype.count and ctype.inner.size > 0


def _name_behind(pointer: Spot, shape: Shape) -> str:
    if shape.element.kind is Kind.RECORD and "(" not in shape.element.name:
        return shape.element.name.rpartition(" ")[2].lower().removesuffix("_t") or pointer.name
    return "text" if shape.look is Look.TEXT and not shape.blank else "value" if shape.look is Look.OBJECT else "buffer"
