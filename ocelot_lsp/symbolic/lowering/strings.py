"""Models of <string.h> and <ctype.h>, as loops over bytes."""

import string

from ocelot_lsp.symbolic.logic.memory import MemoryObject
from ocelot_lsp.symbolic.logic.terms import WORD, Term
from ocelot_lsp.symbolic.lowering.model import LibraryCall
from ocelot_lsp.symbolic.program import BasicBlock

_GRAPHIC = string.ascii_letters + string.digits + string.punctuation
# The characters of each class in the "C" locale, by the bit that glibc's table has for it.
_CLASSES = {
    8: string.ascii_uppercase,
    9: string.ascii_lowercase,
    10: string.ascii_letters,
    11: string.digits,
    12: string.hexdigits,
    13: string.whitespace,
    14: _GRAPHIC + " ",
    15: _GRAPHIC,
    0: " \t",
    1: "".join(map(chr, (*range(32), 127))),
    2: string.punctuation,
    3: string.ascii_letters + string.digits,
}


def _byte(call: LibraryCall, pointer: Term, index: Term) -> Term:
    return call.code.load(call.code.memory, call.terms.offset(pointer, index), 1)


def _length(call: LibraryCall, text: Term, most: Term | None = None) -> Term:
    def step(index: Term, done: BasicBlock) -> None:
        if most:
            call.code.jump_if(call.terms.test("eq", index, most), done)
        call.code.jump_if(call.terms.test("eq", _byte(call, text, index), 0), done)

    return call.code.count(step)


def _variable(call: LibraryCall, value: Term) -> Term:
    register = call.code.register(value.width)
    call.code.assign(register, value)
    return register


def length(call: LibraryCall) -> Term:
    return _length(call, *call.values)


def compare(call: LibraryCall, *, terminated: bool) -> Term:
    """Compare two strings or buffers. Only the sign of the result is fixed."""
    t, code, (one, other, *most) = call.terms, call.code, call.values
    a, b = _variable(call, t.const(0, 8)), _variable(call, t.const(0, 8))
    for pointer in () if terminated else (one, other):
        code.check_bounds(code.memory, pointer, most[0])

    def step(index: Term, done: BasicBlock) -> None:
        if most:
            code.jump_if(t.test("eq", index, most[0]), done)
        code.assign(a, _byte(call, one, index))
        code.assign(b, _byte(call, other, index))
        code.jump_if(t.negation(t.test("eq", a, b)), done)
        for byte in (a, b) if terminated else ():  # whichever is a constant ends the loop without a solver
            code.jump_if(t.test("eq", byte, 0), done)

    code.count(step)
    size = t.resize(code.unknown(31), 32)
    above = t.ite(t.nonzero(size), size, t.const(1, 32))
    return t.ite(t.test("eq", a, b), t.const(0, 32), t.ite(t.test("ult", a, b), t.negation(size), above))


def find(call: LibraryCall) -> Term:
    t, code, (text, wanted, *most) = call.terms, call.code, call.values
    result = _variable(call, t.null)

    def step(index: Term, done: BasicBlock) -> None:
        if most:
            code.jump_if(t.test("eq", index, most[0]), done)
        byte = _byte(call, text, index)
        code.assign(result, t.offset(text, index))
        code.jump_if(t.test("eq", byte, t.resize(wanted, 8)), done)
        code.assign(result, t.null)
        if not most:
            code.jump_if(t.test("eq", byte, 0), done)

    code.count(step)
    return result


def find_last(call: LibraryCall) -> Term:
    t, code, (text, wanted) = call.terms, call.code, call.values
    result = _variable(call, t.null)

    def step(index: Term, done: BasicBlock) -> None:
        byte = _byte(call, text, index)
        code.assign(result, t.ite(t.test("eq", byte, t.resize(wanted, 8)), t.offset(text, index), result))
        code.jump_if(t.test("eq", byte, 0), done)

    code.count(step)
    return result


def find_text(call: LibraryCall) -> Term:
    t, code, (text, wanted) = call.terms, call.code, call.values
    result = _variable(call, t.null)

    def attempt(start: Term, done: BasicBlock) -> None:
        def step(index: Term, differs: BasicBlock) -> None:
            byte = _byte(call, wanted, index)
            code.jump_if(t.test("eq", byte, 0), done)
            code.jump_if(t.negation(t.test("eq", byte, _byte(call, result, index))), differs)

        code.assign(result, t.offset(text, start))
        code.count(step)
        code.assign(result, t.null)
        code.jump_if(t.test("eq", _byte(call, text, start), 0), done)

    code.count(attempt)
    return result


def span(call: LibraryCall, *, inside: bool) -> Term:
    t, code, (text, members) = call.terms, call.code, call.values

    def attempt(position: Term, done: BasicBlock) -> None:
        def step(index: Term, onward: BasicBlock) -> None:
            member = _byte(call, members, index)
            code.jump_if(t.test("eq", member, 0), done if inside else onward)
            code.jump_if(t.test("eq", member, byte), onward if inside else done)

        byte = _byte(call, text, position)
        code.jump_if(t.test("eq", byte, 0), done)
        code.count(step)

    return code.count(attempt)


def move(call: LibraryCall) -> Term:
    to, source, size = call.values
    call.code.copy(call.code.memory, to, size, call.code.memory, source)
    return to


def fill(call: LibraryCall) -> Term:
    t, code, (to, byte, size) = call.terms, call.code, call.values
    code.copy(code.memory, to, size, code.memories.fill(t.resize(byte, 8)), t.null)
    return to


def copy(call: LibraryCall) -> Term:
    _copy(call, *call.values)
    return call.values[0]


def append(call: LibraryCall) -> Term:
    to, source = call.values
    _copy(call, call.terms.offset(to, _length(call, to)), source)
    return to


def _copy(call: LibraryCall, to: Term, source: Term) -> None:
    call.code.copy(call.code.memory, to, call.terms.binary("add", _length(call, source), 1), call.code.memory, source)


def copy_padded(call: LibraryCall) -> Term:
    t, code, (to, source, size) = call.terms, call.code, call.values
    copied = _length(call, source, size)
    code.copy(code.memory, to, copied, code.memory, source)
    code.copy(code.memory, t.offset(to, copied), t.binary("sub", size, copied), code.memories.zeros, t.null)
    return to


def change_case(name: str, call: LibraryCall) -> Term:
    """Change the case of a character. A proof allows for any locale."""
    t, value = call.terms, call.values[0]
    if call.code.proving:
        return call.any_result()
    first = ord("A" if name == "tolower" else "a")
    return t.ite(t.within(value, first, first + 25, signed=True), t.binary("xor", value, 0x20), value)


def classes(call: LibraryCall) -> Term:
    """Return a pointer to a pointer into the table behind `isalpha` and its kin, which starts at character -128."""
    t, memories, statics = call.terms, call.code.memories, call.whole.statics
    if call.code.proving:
        return call.any_result()

    def table() -> Term:
        bits = (sum(1 << bit for bit, members in _CLASSES.items() if chr(code) in members) for code in range(128))
        return memories.table({2 * (128 + code): t.const(value, 16) for code, value in enumerate(bits)}, 768)

    start = t.offset(statics.place(MemoryObject("classes", t.const(768, WORD), table, constant=True)), 256)
    return statics.place(MemoryObject("locale", t.const(8, WORD), lambda: memories.table({0: start}, 8), constant=True))
