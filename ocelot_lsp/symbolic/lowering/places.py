"""Objects, and reading and writing them."""

from typing import NamedTuple

from ocelot_lsp.frontend.ctype import CType, Kind
from ocelot_lsp.frontend.unit import Unit
from ocelot_lsp.symbolic.logic.arithmetic import mask
from ocelot_lsp.symbolic.logic.memory import MemoryObject
from ocelot_lsp.symbolic.logic.terms import MEMORY, WORD, Term
from ocelot_lsp.symbolic.lowering.code import Code
from ocelot_lsp.symbolic.lowering.members import has_volatile_part, steady_runs, zeroed_runs
from ocelot_lsp.symbolic.lowering.numbers import width_of
from ocelot_lsp.symbolic.program import Unsupported, address_of


class Lvalue(NamedTuple):
    type: CType
    register: Term  # the variable itself, or the memory that it is in
    address: Term | None = None
    bit: int = 0
    width: int = 0  # of a bit-field
    conditions: tuple[Term, ...] = ()  # without which an access is undefined
    hopes: tuple[Term, ...] = ()  # without which the sanitizers may object


class Places:
    def __init__(self, code: Code, unit: Unit) -> None:
        self._code = code
        self._terms = code.terms
        self._records = unit.records

    def local(self, name: str, ctype: CType, *, exposed: bool) -> Lvalue:
        """Make the place of a local.

        A local that no pointer reaches is a register: a number, or a small memory of its own.
        """
        t, code = self._terms, self._code
        if not ctype.size:
            code.go_beyond_model("has an array whose length is not fixed")
        if exposed:
            made = MemoryObject(name, t.const(ctype.size, WORD) if ctype.size else None, local=True)
            return Lvalue(ctype, code.memory, address_of(t, made, placed=not code.proving))
        if ctype.kind in (Kind.ARRAY, Kind.RECORD):
            return Lvalue(ctype, code.register(MEMORY, name), t.null)
        return Lvalue(ctype, code.register(width_of(ctype), name, is_float=ctype.kind is Kind.FLOAT))

    def part(self, whole: Lvalue, ctype: CType, bit_offset: int, width: int = 0) -> Lvalue:
        if whole.address is None:
            return whole
        if width and width != 64 and width >= 32 and ctype.size > 4:
            raise Unsupported("has a wide bit-field, on which compilers differ")
        address = self._terms.offset(whole.address, bit_offset // 8)
        return whole._replace(type=ctype, address=address, bit=bit_offset % 8, width=width)

    def address(self, place: Lvalue) -> Term:
        if place.register is not self._code.memory or place.address is None:
            raise Unsupported("takes the address of a temporary")
        return place.address

    def read(self, place: Lvalue) -> Term:
        t, code, ctype = self._terms, self._code, place.type
        self._check_plain(place)
        if ctype.volatile and code.proving:
            return self.any_value(ctype, "a volatile value")
        if place.address is None:
            return place.register
        self._check(place)
        if ctype.kind is Kind.RECORD:
            value = Lvalue(ctype, code.register(MEMORY), t.null)
            self.forget(value)
            self._copy(value, place.register, place.address)
            return value.register
        if place.width:
            unit = code.load(place.register, place.address, (place.bit + place.width + 7) // 8)
            return t.resize(t.extract(unit, place.bit, place.width), 8 * ctype.size, signed=ctype.signed)
        loaded = code.load(place.register, place.address, width_of(ctype) // 8)
        if ctype.kind is Kind.BOOL:
            code.check(t.at_most(loaded, 1))
        return loaded

    def write(self, place: Lvalue, value: Term) -> Term:
        """Write a value, and return what the place then holds."""
        t, code = self._terms, self._code
        self._check_plain(place)
        if place.address is None:
            code.assign(place.register, value)
            return self.read(place)
        value = code.hold(value)
        self._check(place)
        if place.type.kind is Kind.RECORD:
            self.forget(place)
            self._copy(place, value, t.null)
        elif place.width:
            unit = code.load(place.register, place.address, (place.bit + place.width + 7) // 8)
            bits = t.extract(value, 0, place.width)
            others = t.binary("and", unit, ~(mask(place.width) << place.bit))
            merged = t.binary("or", others, t.binary("shl", t.resize(bits, unit.width), place.bit))
            code.store(place.register, place.address, merged)
            value = t.resize(bits, value.width, signed=place.type.signed)
        else:
            code.store(place.register, place.address, value)
        return self.any_value(place.type) if place.type.volatile and code.proving else value

    def any_value(self, ctype: CType, words: str = "") -> Term:
        return self._code.unknown(width_of(ctype), words)

    def forget(self, place: Lvalue) -> None:
        """Make the value in a place indeterminate."""
        t, code = self._terms, self._code
        if place.address is None:
            code.assign(place.register, t.fresh("unknown", place.register.width))
        elif place.type.size:
            code.copy(place.register, place.address, t.const(place.type.size, WORD), code.unknown(MEMORY), t.null)
        else:
            code.forget_memory()

    def clear(self, place: Lvalue) -> None:
        """Zero a place, as an initialiser does before it sets anything."""
        t, code = self._terms, self._code
        assert place.address
        for run in zeroed_runs(self._records, place.type) if code.proving else [range(place.type.size)]:
            address = t.offset(place.address, run.start)
            code.copy(place.register, address, t.const(len(run), WORD), code.memories.zeros, t.null)

    def _copy(self, place: Lvalue, source: Term, start: Term) -> None:
        t = self._terms
        assert place.address
        for run in steady_runs(self._records, place.type) if self._code.proving else [range(place.type.size)]:
            to, length = t.offset(place.address, run.start), t.const(len(run), WORD)
            self._code.copy(place.register, to, length, source, t.offset(start, run.start))

    def _check_plain(self, place: Lvalue) -> None:
        if place.type.volatile:
            self._code.go_beyond_model("uses a volatile object")
        elif self._code.is_accountable and has_volatile_part(self._records, place.type):
            self._code.go_beyond_model("copies a struct that has a volatile field")

    def _check(self, place: Lvalue) -> None:
        for condition in place.conditions:
            self._code.check(condition, certain=not place.type.volatile)
        for hope in place.hopes:
            self._code.check(hope, certain=False)
