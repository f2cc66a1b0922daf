"""The objects that outlive a call: globals, static locals, strings and functions."""

from collections.abc import Callable
from functools import cached_property, partial

from ocelot_lsp.base.files import decode
from ocelot_lsp.frontend.ctype import INT, CType, Kind
from ocelot_lsp.frontend.tree import Is, Node
from ocelot_lsp.frontend.unit import Unit
from ocelot_lsp.symbolic.logic.arithmetic import from_float
from ocelot_lsp.symbolic.logic.memory import MemoryObject
from ocelot_lsp.symbolic.logic.terms import MEMORY, WORD, Term
from ocelot_lsp.symbolic.lowering.code import Code
from ocelot_lsp.symbolic.lowering.members import parts_of
from ocelot_lsp.symbolic.program import Unsupported, address_of

_MAX_ITEMS = 5000  # of an initialiser whose values are worth knowing


class Statics:
    def __init__(self, code: Code, unit: Unit) -> None:
        self._code = code
        self._terms = code.terms
        self._unit = unit
        self._known: dict[object, Term] = {}
        self.with_inputs: Callable[[str, Term], Term] = lambda _, contents: contents  # what a test sets in a global
        self.types: dict[Term, CType] = {}  # of the variable at each address

    def variable(self, name: str, ctype: CType) -> Term:
        """Return the address of a variable. A variable of another file might be a second name for any other."""
        if name not in self._known:
            defined = self._unit.variables.get(name)
            if self._code.proving and (not defined or name in self._code.dialect.replaceable):
                self._known[name] = self._anywhere(name)
            elif defined:
                self._known[name] = self._object(name, defined.type, defined.initialiser, is_global=True)
            else:
                self._known[name] = self._object(name, ctype, None, is_global=True)
            self.types[self._known[name]] = ctype
        return self._known[name]

    def share(self, name: str, address: Term) -> None:
        """Let a variable be the one that another version of the code has at this address."""
        self._known[name] = address

    def static_local(self, declaration: Node) -> Term:
        if declaration not in self._known:
            value = next(iter(declaration.children), None)
            self._known[declaration] = self._object(declaration.name, declaration.type, value, is_global=False)
            self.types[self._known[declaration]] = declaration.type
        return self._known[declaration]

    def function(self, name: str) -> Term:
        if (key := (name, Kind.FUNCTION)) not in self._known:
            is_certain = name in self._unit.functions and name not in self._code.dialect.replaceable
            is_placed = is_certain or not self._code.proving
            self._known[key] = self.place(MemoryObject(name, None)) if is_placed else self._anywhere(name)
        return self._known[key]

    def string(self, literal: Node) -> Term:
        if literal not in self._known:
            size = self._terms.const(literal.type.size, WORD)
            name = decode(self._unit.preprocessed.text[literal.start : literal.end])
            self._known[literal] = self.place(
                MemoryObject(name, size, partial(self.characters, literal), constant=True)
            )
        return self._known[literal]

    def characters(self, literal: Node) -> Term:
        """Return a memory that holds the string, and then zeros."""
        if literal.type.inner.size != 1 or not isinstance(literal.value, bytes):
            return self._terms.symbol(MEMORY)
        cells = {at: self._terms.const(byte, 8) for at, byte in enumerate(literal.value)}
        return self._code.memories.table(cells, max(literal.type.size, len(cells)))

    @cached_property
    def errno(self) -> Term:
        address = self._object("errno", INT, None, is_global=False)
        self.types[address] = INT
        return address

    def place(self, made: MemoryObject) -> Term:
        return address_of(self._terms, made, placed=not self._code.proving)

    def _anywhere(self, name: str) -> Term:
        address = self._terms.symbol(WORD, name)
        self._code.memories.old.add(address)
        return address

    def _object(self, name: str, ctype: CType, value: Node | None, *, is_global: bool) -> Term:
        def fill() -> Term:
            contents = self._initial(ctype, value) if value else self._code.memories.zeros
            return self.with_inputs(name, contents) if is_global else contents

        record = self._unit.records.get(ctype.key) if ctype.kind is Kind.RECORD else None
        is_fixed = ctype.size and not (record and record.fields and not record.fields[-1].type.size)
        size = self._terms.const(ctype.size, WORD) if is_fixed else None
        return self.place(
            MemoryObject(name, size, fill, constant=ctype.const and not ctype.volatile and value is not None)
        )

    def _initial(self, ctype: CType, value: Node) -> Term:
        t = self._terms
        cells: dict[int, Term] = {}
        if len(value.children) > _MAX_ITEMS:
            return t.symbol(MEMORY)
        try:
            for part in parts_of(self._unit, ctype, value):
                at, text = part.bit_offset // 8, part.value.value
                if part.type.kind is Kind.ARRAY and part.type.inner.size == 1 and isinstance(text, bytes):
                    cells |= {at + index: t.const(byte, 8) for index, byte in enumerate(text[: part.type.size])}
                elif part.width or part.type.kind in (Kind.ARRAY, Kind.RECORD, Kind.OTHER):
                    return t.symbol(MEMORY)
                else:
                    cells[at] = self._constant(part.value, part.type) or t.symbol(8 * part.type.size)
        except Unsupported:
            return t.symbol(MEMORY)
        return self._code.memories.table(cells, ctype.size)

    def _constant(self, node: Node, ctype: CType) -> Term | None:
        value, width = node.value, 8 * ctype.size
        if node.kind is Is.CONSTANT and node.type.identity == ctype.identity and width <= WORD:
            if isinstance(value, float):
                return self._terms.const(from_float(value, width), width) if value == value else None
            return self._terms.const(value, width) if isinstance(value, int) else None
        if ctype.kind is not Kind.POINTER:
            return None
        while node.kind is Is.PARENS or (node.kind is Is.CAST and node.type.kind is Kind.POINTER):
            node = node.children[0]
        is_address = node.kind is Is.UNARY and node.name == "&"
        node = node.children[0].without(Is.PARENS) if is_address else node
        if node.kind is Is.GLOBAL and (is_address or node.type.kind is Kind.ARRAY):
            return self.variable(node.name, node.type)
        if node.kind is Is.CONSTANT and node.value == 0:
            return self._terms.null
        if node.kind is Is.STRING:
            return self.string(node)
        return self.function(node.name) if node.kind is Is.FUNCTION else None
