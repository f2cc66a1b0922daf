"""Reads what one replay returned and changed, by type, into checks."""

from dataclasses import dataclass, replace

from ocelot_lsp.frontend.ctype import INT, POINTER_SIZE, CType, Field, Kind, Record, array_of
from ocelot_lsp.frontend.fields import path_to
from ocelot_lsp.harness.snapshot import PAGE, MemorySnapshot, Span
from ocelot_lsp.inputs.capacities import is_growing_capacity
from ocelot_lsp.inputs.command_line import command_line_parameters
from ocelot_lsp.inputs.libc import JUMP_BUFFER_ELEMENT
from ocelot_lsp.inputs.scope import RESULT, FunctionScope
from ocelot_lsp.inputs.slots import Home, Input, Look, Region
from ocelot_lsp.inputs.usage import Place, field_place, result_place
from ocelot_lsp.inputs.values import Value
from ocelot_lsp.suite.cases import THROUGH, Expect, Observation, Where
from ocelot_lsp.suite.decode import number_from

_MAX_ELEMENTS = 16  # of one array
_FEW_BYTES = 4  # these are checked one by one
_LONGEST_BYTES = 64
_LONGEST_STRING = 1024
_WATCHED_RESULT_BYTES = 256
_DEEPEST = 48  # steps from a variable
_HEAP_BITS = 42  # all addresses of the strict worker's heap agree above these
_LOWEST_ADDRESS = 0x400000


@dataclass(frozen=True)
class _At:
    where: Where
    place: Place
    address: int
    before: int = 0  # where its bytes before the call are; 0 for what the call made
    watched: bool = False  # the code may write here, so a value that stayed is worth a check too
    foreign: bool = False  # it is in memory that neither the test nor the call made

    def moved(self, step: str | int, offset: int, place: Place) -> "_At":
        before = self.before and self.before + offset
        return replace(self, where=self.where.then(step), place=place, address=self.address + offset, before=before)


class ResultReader:
    def __init__(
        self,
        scope: FunctionScope,
        given: Input,
        snapshot: MemorySnapshot,
        regions: list[int],
        source_name: bytes,
        unreleased: list[int] | None = None,
    ) -> None:
        """`unreleased` are the sizes of the blocks that the input's made objects, if it has any, do not take along."""
        self._unreleased = unreleased
        self._scope = scope
        self._given = given
        self._snapshot = snapshot
        self._source_name = source_name
        self._regions = regions
        self._records = given.layout.records
        self._visited: dict[int, Where] = {}
        self._blocks = {block.address: block for block in snapshot.blocks}
        self.checks: list[Observation] = []
        self.unstable: list[Where] = []
        self.owned: list[tuple[Where, CType]] = []
        self.changed: set[int] = set()
        self.was_left = snapshot.was_left
        self.jump_buffer = self._jump_buffer() if snapshot.jump_buffer else None

        self._result_address = 0
        self._returned()
        for at, check in enumerate(self.checks):
            self.checks[at] = replace(check, is_behind_result=bool(check.span) and THROUGH in check.where.steps)
        command_line = command_line_parameters(scope) or ()  # getopt may put its words in another order
        for index in (index for index in regions[1:] if given.layout.regions[index].path not in command_line):
            self._region(index, given.layout.regions[index], snapshot.regions[index])
        if scope.uses_errno and snapshot.error:
            self.checks.append(Observation(Where(0, ("errno",)), Expect.ERRNO, snapshot.error, INT))
        for name, span in zip(("stdout", "stderr"), snapshot.printed, strict=True):
            if name in scope.prints_to or (scope.prints_to and span.text_size):
                self._text(Where(0, (name,)), Expect.PRINTED, snapshot.text_of(span), unchanged=not span.text_size)

    def _jump_buffer(self) -> Where | None:
        """Return the variable or the field that `longjmp` was given, if the test can name it."""
        index = self._region_at(self._snapshot.jump_buffer)
        if index is None:
            return None
        ctype = self._given.layout.regions[index].type
        if ctype.name == JUMP_BUFFER_ELEMENT:
            return Where(index)
        offset = self._snapshot.jump_buffer - self._snapshot.regions[index].address
        steps = path_to(offset, ctype, self._records, lambda part: "jmp_buf" in part.typedefs)
        return None if steps is None or offset >= ctype.size else Where(index, (0, *steps))

    def _returned(self) -> None:
        frame = self._given.layout.regions[0]
        result = next(member for member in self._records[frame.type.key].fields if member.name == RESULT)
        calls = self._given.count(frame)
        for call in range(calls - 1 if self.was_left else calls):
            address = self._snapshot.regions[0].address + call * frame.stride + result.bit_offset // 8
            if result.type.is_number or call == calls - 1:  # a later call may have changed what a pointer leads to
                self._value(
                    result.type, _At(Where(0, (call, RESULT)), result_place(self._scope.function.name), address)
                )

    def _region(self, index: int, region: Region, span: Span) -> None:
        if (span.freed and region.home is not Home.STREAM) or region.home is Home.STDIN or region.look is Look.OPAQUE:
            return
        if region.producer and not 0 < span.size == region.stride:
            return
        if region.home is Home.STREAM:
            if (text := self._snapshot.text_of(span)) != bytes(
                int(self._given[s]) for s in region.run[: self._given.count(region)]
            ):
                self._text(Where(index), Expect.STREAM, text)
            return
        if self._snapshot.read(span.address, span.size) != self._snapshot.read(span.before, span.size):
            self.changed.add(index)
        watched = region.written and not region.type.const
        if region.home is Home.GLOBAL and region.type.kind is Kind.ARRAY and index in self.changed:
            watched = False  # the elements that changed say enough
        if index not in self.changed and not watched:
            return
        at = _At(Where(index), region.place, span.address, span.before, watched)
        if region.look is Look.FLEXIBLE:
            self._record(region.type.key, at.moved(0, 0, region.place), tail=self._given.extent(region))
        elif region.home is Home.GLOBAL or (region.look is Look.OBJECT and span.size == region.stride):
            self._value(region.type, at.moved(0, 0, region.place))
        else:
            self._elements(region.type, span.size // region.stride, at, region.place, text=region.look is Look.TEXT)

    def _value(self, ctype: CType, at: _At, bit: int = 0, width: int = 0) -> None:
        size = (bit + width + 7) // 8 if width else ctype.size
        if ctype.kind is Kind.ARRAY:
            self._elements(ctype.inner, ctype.count or 0, at, at.place.deeper(), text=ctype.inner.key == "char")
        elif ctype.kind is Kind.RECORD and ctype.key in self._records:
            self._record(ctype.key, at)
        elif (ctype.is_number or ctype.kind is Kind.POINTER) and len(
            data := self._snapshot.read(at.address, size)
        ) == size:
            old = self._snapshot.read(at.before, size) if at.before else None
            unchanged = old == data or (
                bool(width and old)
                and number_from(old or b"", ctype, bit, width) == number_from(data, ctype, bit, width)
            )
            if unchanged and not at.watched:
                return
            if ctype.kind is Kind.POINTER:
                self._pointer(ctype, at, int.from_bytes(data, "little"), unchanged=unchanged)
            elif self._is_address(value := number_from(data, ctype, bit, width), ctype):
                self.unstable.append(at.where)
            elif not self._is_grown_capacity(at.where, value, number_from(old, ctype, bit, width) if old else value):
                constants = self._scope.usage.constants_into(at.place)
                self.checks.append(
                    Observation(at.where, Expect.NUMBER, value, ctype, constants, unchanged, span=self._span(at, size))
                )

    def _is_grown_capacity(self, where: Where, value: Value, old: Value) -> bool:
        """Say whether this is a capacity that the call, or the set-up's calls, may have grown."""
        has_grown = value > old or bool(value and self._given.layout.regions[where.region].producer)
        return has_grown and is_growing_capacity(str(where.steps[-1]), self._scope.unit, self._scope.function.name)

    def _is_address(self, value: object, ctype: CType) -> bool:
        """Say whether a number is an address.

        A global or a function is at the same address in every replay, but not in the test's program.
        """
        plausible = isinstance(value, int) and ctype.size == POINTER_SIZE and _LOWEST_ADDRESS < value < 1 << 26
        return plausible and isinstance(value, int) and value % PAGE > 0 and bool(self._snapshot.read(value, 1))

    def _record(self, key: str, at: _At, tail: int = 0) -> None:
        record = self._records[key]
        members = [self._arm(key, record, at)] if record.is_union and record.fields else record.fields
        for member in (member for member in members if not self._scope.usage.is_private(key, record, member.name)):
            place = field_place(key, member.name)
            inner = at.moved(member.name, member.bit_offset // 8, place)
            inner = replace(inner, watched=at.watched and not record.is_union and self._scope.usage.own(place).assigned)
            ctype = (
                array_of(member.type.inner, tail)
                if member.type.kind is Kind.ARRAY and not member.type.count
                else member.type
            )
            self._value(ctype, inner, member.bit_offset % 8, member.width)

    def _arm(self, key: str, record: Record, at: _At) -> Field:
        """Guess the member of a union.

        Nothing says which member is in use. Take one that the code stores to, and a pointer only if this is one.
        """
        address = int.from_bytes(self._snapshot.read(at.address, POINTER_SIZE), "little")
        is_pointer = address in self._blocks or self._region_at(address) is not None

        def doubt(member: Field) -> tuple[bool, bool, int]:
            assigned = self._scope.usage.own(field_place(key, member.name)).assigned
            return (member.type.kind is Kind.POINTER) != is_pointer, not assigned, -member.type.size

        return min(record.fields, key=doubt)

    def _region_at(self, address: int) -> int | None:
        spans = self._snapshot.regions
        return next(
            (index for index in self._regions[1:] if spans[index].address and spans[index].holds(address)), None
        )

    def _elements(self, element: CType, count: int, at: _At, place: Place, *, text: bool) -> None:
        if not element.size:
            return
        data = self._snapshot.read(at.address, min(count * element.size, 16 * PAGE))
        old = self._snapshot.read(at.before, len(data)) if at.before else b""
        if data == old and not (at.watched and count <= _MAX_ELEMENTS):
            return
        differing = sum(new != was for new, was in zip(data, old, strict=False))
        is_sparse = count > _MAX_ELEMENTS and 0 < differing <= _FEW_BYTES
        if element.is_byte and (text or (count > _FEW_BYTES and not is_sparse)):
            self._bytes(element, data, old, at, text=text)
            return
        first = len(self.checks)
        for index in range(len(data) // element.size):
            span = slice(index * element.size, (index + 1) * element.size)
            if data[span] != old[span] or (at.watched and count <= _MAX_ELEMENTS):
                self._value(element, at.moved(index, span.start, place))
            if element.is_number and len(self.checks) - first >= _MAX_ELEMENTS:
                return

    def _bytes(self, element: CType, data: bytes, old: bytes, at: _At, *, text: bool) -> None:
        string, terminated, _ = data.partition(b"\0")
        if (
            terminated
            and (text or (not old and len(string) > 1 and string.isascii()))
            and len(string) <= _LONGEST_STRING
        ):
            span = self._span(at, len(string) + 1)
            self._text(at.where, Expect.STRING, string, element, unchanged=data == old, span=span)
        elif data:
            first, span = data[:_LONGEST_BYTES], self._span(at, min(len(data), _LONGEST_BYTES))
            self.checks.append(Observation(at.where, Expect.BYTES, first, element, unchanged=data == old, span=span))

    def _is_behind_result(self, at: _At) -> bool:
        """Say whether this is a field of the struct that the call has allocated and returned."""
        steps, offset = at.where.steps, at.address - self._result_address
        is_field = at.where.region == 0 and steps[1:3] == (RESULT, THROUGH) and THROUGH not in steps[3:]
        block = self._blocks.get(self._result_address)
        return is_field and block is not None and 0 <= offset < min(block.size, _WATCHED_RESULT_BYTES)

    def _span(self, at: _At, size: int) -> tuple[int, int] | None:
        if self._is_behind_result(at):
            return at.address - self._result_address, size
        region = self._snapshot.regions[at.where.region]
        return (at.address - region.address, size) if 0 <= at.address - region.address <= region.size - size else None

    def _text(
        self,
        where: Where,
        expect: Expect,
        text: bytes,
        ctype: CType = INT,
        *,
        unchanged: bool = False,
        span: tuple[int, int] | None = None,
    ) -> None:
        if self._source_name in text or b"\0" in text or len(text) > _LONGEST_STRING:
            self.unstable.append(where)  # __FILE__ depends on where the test is built
        else:
            self.checks.append(Observation(where, expect, text, ctype, unchanged=unchanged, span=span))

    def _pointer(self, ctype: CType, at: _At, address: int, *, unchanged: bool) -> None:
        def expect(kind: Expect, value: str | Where | tuple[int, int] | None = None) -> None:
            self.checks.append(
                Observation(at.where, kind, value, ctype, unchanged=unchanged, span=self._span(at, POINTER_SIZE))
            )

        spans = self._snapshot.regions
        region = self._region_at(address)
        block = self._blocks.get(address)
        if not address:
            expect(Expect.NULL)
        elif region is not None:
            is_inside_made = self._given.layout.regions[region].producer and address != spans[region].address
            if not (spans[region].freed or is_inside_made):
                expect(Expect.INTO, (region, address - spans[region].address))
        elif ctype.inner.kind is Kind.FUNCTION and address in self._snapshot.symbols:
            expect(Expect.FUNCTION, self._snapshot.symbols[address])
        elif unchanged or (block and block.freed):
            pass
        elif address in self._visited:
            expect(Expect.SAME, self._visited[address])
        else:
            expect(Expect.NOT_NULL)
            if self._has_releaser(ctype, at, address):
                self.owned.append((at.where, ctype))
            elif at.where.region and self._given.layout.regions[at.where.region].producer:
                pass  # how it keeps its parts is its own affair
            elif address not in self._snapshot.stack and len(at.where.steps) < _DEEPEST:
                self._follow(ctype, at, address, block)

    def _has_releaser(self, ctype: CType, at: _At, address: int) -> bool:
        """Say whether this is a new object of a type that the project has a destructor for."""
        is_new = self._unreleased is None and any(block.holds(address) for block in self._snapshot.blocks)
        return is_new and at.where.steps[1:] == (RESULT,) and bool(self._scope.releaser_of(ctype.inner))

    def _follow(self, ctype: CType, at: _At, address: int, block: Span | None) -> None:
        """Follow a pointer into what the call made, or one step into memory that is nobody's, such as a literal."""
        element, inside = ctype.inner, _At(at.where, at.place, address, foreign=not block)
        if not block and address >> _HEAP_BITS == self._snapshot.regions[0].address >> _HEAP_BITS:
            return  # it is on the heap, but at the start of no block: who knows what lies there
        if at.where.region == 0 and at.where.steps[1:] == (RESULT,):
            self._result_address = address
        if block:
            self._visited[address] = at.where
        record = self._records.get(element.key) if element.kind is Kind.RECORD else None
        is_open_ended = bool(record and record.fields and record.fields[-1].type.kind is Kind.ARRAY)
        if element.is_byte and (block or element.key == "char"):
            size = min(block.size, _LONGEST_STRING) if block else _LONGEST_STRING + 1
            data = self._snapshot.read(address, size)
            if block or b"\0" in data:
                self._bytes(element, data, b"", inside, text=element.key == "char")
        elif block and not is_open_ended and self._is_array(block, element, at.place):
            self._elements(element, block.size // element.size, inside, at.place.deeper(), text=False)
        elif element.size and not element.is_stream and (block.size >= element.size if block else not at.foreign):
            self._value(element, inside.moved(THROUGH, 0, at.place.deeper()))
        is_the_tests = block and (self._unreleased is None or block.size in self._unreleased)
        if is_the_tests and self._given.layout.regions[at.where.region].home is not Home.GLOBAL:
            self.owned.append((at.where, ctype))

    def _is_array(self, block: Span, element: CType, pointer: Place) -> bool:
        """Say whether a block holds several elements, and not a larger struct that starts like one."""
        if not element.size or block.size < 2 * element.size:
            return False
        if element.kind is not Kind.RECORD:
            return True
        casts = self._scope.usage[pointer].casts
        is_header = any(cast.kind is Kind.RECORD and cast.size > element.size for cast in casts)
        is_first_part = block.size in self._scope.sizes_of_wholes.get(element.key, ())
        return not (is_header or is_first_part or block.size % element.size)
