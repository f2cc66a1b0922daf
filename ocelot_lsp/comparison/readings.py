"""Reads the values that a replay has left, by their access paths. runtime/fast/views.c hashes the same."""

from typing import NamedTuple

from ocelot_lsp.comparison.spelling import spelled_number, spelled_text
from ocelot_lsp.frontend.ctype import CType, Kind
from ocelot_lsp.frontend.fields import path_to
from ocelot_lsp.harness.snapshot import MemorySnapshot, Span
from ocelot_lsp.inputs.scope import RESULT
from ocelot_lsp.inputs.slots import Home, Input, Look
from ocelot_lsp.inputs.views import View, ViewKind
from ocelot_lsp.suite.cases import THROUGH, Where
from ocelot_lsp.suite.decode import number_from

_DEEPEST = 48  # pointers from a variable
_LONGEST = 1 << 16  # bytes of one object
_LONGEST_FOREIGN_TEXT = 1024
_WORD = 8
_PROGRAM = range(0x400000, 1 << 26)  # the addresses of a worker's own code and variables
FREED, NEW_BLOCK, ADDRESS = "freed", "not NULL", "an address"
LIFE = "#life"  # the step to whether a region has been freed or closed


class Seen(NamedTuple):
    """A value. Two are the same if their `key` is."""

    key: object
    text: str | Where  # a `Where` is what a pointer points to
    is_spare: bool = False  # it may lie in a block's unused room, or in the unused bytes of a union


Reading = dict[Where, Seen]


class _At(NamedTuple):
    where: Where
    address: int
    end: int  # of its whole object
    depth: int = 0
    is_foreign: bool = False
    is_spare: bool = False

    def stepped(self, step: str | int, offset: int) -> "_At":
        return self._replace(where=self.where.then(step), address=self.address + offset)


class Reader:
    def __init__(self, given: Input, snapshot: MemorySnapshot) -> None:
        assert given.layout.views
        self._given = given
        self._layout = given.layout
        self._views = given.layout.views
        self._snapshot = snapshot
        self._spans = {index: span for index, span in snapshot.regions.items() if index and span.address}
        self._visited: dict[int, Where] = {}
        self._found: Reading = {}

    def after(self) -> Reading:
        self._found, self._visited = {}, {}
        frame = self._layout.regions[0]
        result = next(field for field in self._layout.records[frame.type.key].fields if field.name == RESULT)
        calls, view = self._given.count(frame), self._views.table[self._views.of_regions[0]]
        for call in range(calls - self._snapshot.was_left):
            address = self._snapshot.regions[0].address + call * frame.stride + result.bit_offset // 8
            if call == calls - 1 or view.kind is not ViewKind.POINTER:
                self._value(view, _At(Where(0, (call, RESULT)), address, address + result.type.size))
        for index, span in self._spans.items():
            home = self._layout.regions[index].home
            if home is Home.STREAM:
                self._found[Where(index)] = _text(self._snapshot.text_of(span))
            if home is not Home.GLOBAL:
                gone, there = ("closed", "open") if home is Home.STREAM else (FREED, "not freed")
                self._found[Where(index, (LIFE,))] = Seen(span.freed, gone if span.freed else there)
            if not span.freed:
                self._region(index, span, span.address)
        return self._found

    def before(self) -> Reading:
        """Return what the regions themselves held before the call."""
        self._found, self._visited = {}, {}
        for index, span in self._spans.items():
            self._region(index, span, span.before, depth=_DEEPEST)
        return self._found

    def _region(self, index: int, span: Span, address: int, depth: int = 0) -> None:
        region, view = self._layout.regions[index], self._views.table[self._views.of_regions[index]]
        size = region.header if region.look is Look.FLEXIBLE else span.size
        self._elements(view, _At(Where(index), address, address + span.size, depth), size)

    def _elements(self, view: View, first: _At, size: int) -> None:
        if view.kind is ViewKind.NOTHING or not view.type.size:
            return
        if view.kind is ViewKind.CHARACTER:
            text, terminator, _ = self._snapshot.read(first.address, min(size, _LONGEST)).partition(b"\0")
            self._found[first.where.then(THROUGH)] = _text(text)._replace(is_spare=not terminator)
            return
        for index in range(min(size, _LONGEST) // view.type.size):
            self._value(view, first.stepped(index, index * view.type.size))

    def _value(self, view: View, at: _At, bit: int = 0, width: int = 0) -> None:
        size = (bit + width + 7) // 8 if width else view.type.size
        if view.kind is ViewKind.ARRAY:
            inside = at._replace(is_spare=at.is_spare or at.depth > 0)
            self._elements(self._views.table[view.inner], inside, size or at.end - at.address)
        elif view.kind is ViewKind.RECORD:
            for part in view.parts:
                field = at.stepped(part.name, part.bit_offset // 8)
                self._value(self._views.table[part.view], field, part.bit_offset % 8, part.width)
        elif view.kind is ViewKind.NOTHING or len(data := self._snapshot.read(at.address, size)) < size:
            pass
        elif view.kind is ViewKind.WORDS:
            self._words(at, data)
        elif view.kind in (ViewKind.POINTER, ViewKind.FUNCTION):
            self._pointer(view, at, int.from_bytes(data, "little"))
        elif size == _WORD and view.kind is not ViewKind.REAL and self._is_address(int.from_bytes(data, "little")):
            self._found[at.where] = Seen(ADDRESS, ADDRESS, is_spare=True)
        else:
            number = number_from(data, view.type, bit, width)
            self._found[at.where] = Seen(repr(number), spelled_number(number, view.type), at.is_spare)

    def _words(self, at: _At, data: bytes) -> None:
        for start in range(0, len(data), _WORD):
            word = data[start : start + _WORD]
            if not self._is_address(int.from_bytes(word, "little")):
                for offset, byte in enumerate(word, start):
                    self._found[at.where.then(f"#byte {offset}")] = Seen(byte, f"0x{byte:02X}", is_spare=True)

    def _is_address(self, word: int) -> bool:
        is_static = word in _PROGRAM and bool(self._snapshot.read(word, 1))
        return is_static or any(span.holds(word) for span in (*self._spans.values(), *self._snapshot.blocks))

    def _pointer(self, view: View, at: _At, address: int) -> None:
        inner, spans = self._views.table[view.inner], self._spans
        holding = [index for index, span in spans.items() if span.holds(address)]
        block = next((each for each in self._snapshot.blocks if each.holds(address)), None)
        seen = Seen(NEW_BLOCK, NEW_BLOCK)
        if not address:
            seen = Seen(None, "NULL")
        elif view.kind is ViewKind.FUNCTION:
            name = self._snapshot.symbols.get(address, "")
            seen = Seen(name, name) if name else seen
        elif holding:
            index = min(holding, key=lambda index: spans[index].address != address)
            target = self._place_in(index, address - spans[index].address, view)
            seen, rest = Seen(target, target), spans[index].address + spans[index].size - address
            if inner.kind is ViewKind.CHARACTER and not spans[index].freed and at.depth < _DEEPEST:
                self._elements(inner, _At(at.where, address, address + rest), rest)
        elif block and block.freed:
            seen = Seen(FREED, "a freed block")
        elif address in self._visited:
            seen = Seen(self._visited[address], self._visited[address].then(THROUGH))
        elif at.depth < _DEEPEST and address not in self._snapshot.stack:
            self._follow(inner, at, address, block)
        self._found[at.where] = seen._replace(is_spare=at.is_spare)

    def _place_in(self, index: int, offset: int, view: View) -> Where:
        region, wanted = self._layout.regions[index], view.type.inner
        element, offset = divmod(offset, region.stride) if region.stride and not region.header else (0, offset)

        def is_wanted(part: CType) -> bool:
            return part.identity == wanted.identity or (wanted.kind is Kind.VOID and part.kind is not Kind.RECORD)

        is_whole = not offset and wanted.kind is Kind.VOID
        steps = () if is_whole else path_to(offset, region.type, self._layout.records, is_wanted)
        return Where(index, (element, *(steps if steps is not None else [f"#byte {offset}"] if offset else [])))

    def _follow(self, view: View, at: _At, address: int, block: Span | None) -> None:
        size = view.type.size
        if block:
            self._visited[address] = at.where
            size = block.address + block.size - address
        elif view.kind is ViewKind.CHARACTER:
            size = _LONGEST_FOREIGN_TEXT
        elif at.is_foreign:
            return
        inside = _At(at.where, address, address + size, at.depth + 1, not block, at.is_spare)
        if view.kind is ViewKind.RECORD and (size == view.type.size or size % view.type.size):
            if size >= view.type.size:
                self._value(view, inside.stepped(0, 0))
        else:
            self._elements(view, inside._replace(is_spare=at.is_spare or size > view.type.size), size)


def _text(data: bytes) -> Seen:
    return Seen(data, spelled_text(data))
