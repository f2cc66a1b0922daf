"""Terms: shared, never changed, and simplified as they are made. Equal terms are the same object.

The operations are SMT-LIB's, and those of arithmetic.py. Beside them:

    symbol    an input, or something that is not known
    register  a variable of a program; `unknown` stands there for a new symbol each time that it is evaluated
    address   where an `Object` starts; `offset` adds to a pointer, and keeps it in its object
    pick      index, default, values: the value whose position in the range `data` is the index
    call      a library function of floats, which only has a value once its arguments have one
"""

import math
from collections.abc import Callable, Iterable, Iterator
from typing import Any

from ocelot_lsp.symbolic.logic.arithmetic import FLOAT_RESULTS, compute, mask, to_float

MEMORY = 0  # the width of a term that is a whole memory
WORD = 64
_COMMUTES = frozenset({"add", "mul", "and", "or", "xor", "eq", "addo", "mulo"})
_NEAR = 1 << 31  # offsets below this do not wrap around, wherever the object is


class TooLarge(Exception):
    """An analysis has used up its work."""


class Term:
    __slots__ = ("args", "data", "id", "op", "width")

    def __init__(self, op: str, width: int, args: tuple["Term", ...], data: Any, number: int) -> None:
        self.op = op
        self.width = width
        self.args = args
        self.data = data
        self.id = number  # a term is younger than its arguments

    def __repr__(self) -> str:
        inside = [*map(repr, self.args), *([] if self.data is None else [str(self.data)])]
        return str(self.data) if self.op in ("const", "symbol", "register") else f"{self.op}({', '.join(inside)})"


def below(roots: Iterable[Term], *, into_memory: bool = False) -> Iterator[Term]:
    """Yield the roots and all that they are made of, each after its arguments."""
    pending = list(roots)
    seen = set(pending)
    while pending:
        term = pending.pop()
        for part in term.args if term.width != MEMORY or into_memory else ():
            if part not in seen:
                seen.add(part)
                pending.append(part)
    return iter(sorted(seen, key=lambda term: term.id))


class Terms:
    """Makes terms, and counts that as work."""

    def __init__(self) -> None:
        self._known: dict[tuple[object, ...], Term] = {}
        self._count = 0
        self.work = 0
        self.limit = 1 << 60
        self.false, self.true = self.const(0, 1), self.const(1, 1)
        self.null = self.const(0, WORD)

    def spend(self, work: int) -> None:
        self.work += work
        if self.work > self.limit:
            raise TooLarge

    def fresh(self, op: str, width: int, data: object = None) -> Term:
        """Return a leaf that is unlike any other."""
        self._count += 1
        return Term(op, width, (), data, self._count)

    def symbol(self, width: int, data: object = None) -> Term:
        return self.fresh("symbol", width, data)

    def const(self, value: int, width: int) -> Term:
        return self.plain("const", width, (), value & (1 << width) - 1)

    def plain(self, op: str, width: int, args: tuple[Term, ...], data: object = None) -> Term:
        """Return the term as it is given."""
        key = op, width, args, data, False
        if (term := self._known.get(key)) is None:
            self._count += 1
            term = self._known[key] = Term(op, width, args, data, self._count)
        return term

    def make(self, op: str, width: int, args: tuple[Term, ...], data: object = None) -> Term:
        """Return the simplest known term that equals the given one."""
        self.spend(1)
        key = op, width, args, data
        if (term := self._known.get(key)) is None:
            term = self._known[key] = self._simplified(op, width, args, data)
        return term

    def _simplified(self, op: str, width: int, args: tuple[Term, ...], data: object) -> Term:
        if width != MEMORY and all(part.op == "const" for part in args):
            value = compute(op, width, data, [part.data for part in args], args[-1].width)
            # Which NaN an operation gives is up to the processor and the compiler.
            if value is not None and not (op in FLOAT_RESULTS and math.isnan(to_float(value, width))):
                return self.const(value, width)
        if op in _COMMUTES and (args[0].op == "const" or (args[1].op != "const" and args[0].id > args[1].id)):
            args = args[1], args[0]
        rule = _RULES.get(op)
        return (rule and rule(self, op, width, args, data)) or self.plain(op, width, args, data)

    def binary(self, op: str, a: Term, b: Term | int) -> Term:
        return self.make(op, a.width, (a, self.const(b, a.width) if isinstance(b, int) else b))

    def test(self, op: str, a: Term, b: Term | int) -> Term:
        return self.make(op, 1, (a, self.const(b, a.width) if isinstance(b, int) else b))

    def at_most(self, a: Term, b: Term | int, *, signed: bool = False) -> Term:
        b = self.const(b, a.width) if isinstance(b, int) else b
        return self.negation(self.test("slt" if signed else "ult", b, a))

    def within(self, value: Term, low: int, high: int, *, signed: bool) -> Term:
        if low == high:
            return self.test("eq", value, low)
        least = self.at_most(self.const(low, value.width), value, signed=signed)
        return self.every(least, self.at_most(value, high, signed=signed))

    def nonzero(self, value: Term) -> Term:
        return self.negation(self.test("eq", value, 0))

    def negation(self, a: Term) -> Term:
        return self.make("not", a.width, (a,))

    def every(self, *truths: Term) -> Term:
        result = self.true
        for truth in truths:
            result = self.make("and", 1, (result, truth))
        return result

    def some(self, *truths: Term) -> Term:
        result = self.false
        for truth in truths:
            result = self.make("or", 1, (result, truth))
        return result

    def ite(self, condition: Term, then: Term, otherwise: Term) -> Term:
        return self.make("ite", then.width, (condition, then, otherwise))

    def extract(self, value: Term, low: int, width: int) -> Term:
        return self.make("extract", width, (value,), low)

    def concat(self, high: Term, low: Term) -> Term:
        return self.make("concat", high.width + low.width, (high, low))

    def resize(self, value: Term, width: int, *, signed: bool = False) -> Term:
        if width <= value.width:
            return self.extract(value, 0, width)
        return self.make("sext" if signed else "zext", width, (value,))

    def offset(self, pointer: Term, distance: Term | int) -> Term:
        return self.binary("offset", pointer, distance)

    def split(self, pointer: Term) -> tuple[Term, Term]:
        """Return what a pointer starts from, and how far from there it is."""
        return (pointer.args[0], pointer.args[1]) if pointer.op == "offset" else (pointer, self.null)


Args = tuple[Term, ...]


def _is(term: Term, value: int) -> bool:
    return term.op == "const" and term.data == value & mask(term.width)


def _are_opposite(a: Term, b: Term) -> bool:
    return (a.op == "not" and a.args[0] is b) or (b.op == "not" and b.args[0] is a)


def _add(t: Terms, op: str, _width: int, args: Args, _data: object) -> Term | None:
    a, b = args
    if _is(b, 0):
        return a
    if a.op == op and (op == "offset" or (b.op == "const" and a.args[1].op == "const")):
        return t.binary(op, a.args[0], t.binary("add", a.args[1], b))
    return None


def _sub(t: Terms, _op: str, width: int, args: Args, _data: object) -> Term | None:
    a, b = args
    if a is b:
        return t.const(0, width)
    if b.op == "const":
        return t.binary("add", a, -b.data)
    if a.op == "add" and a.args[0] is b:
        return a.args[1]
    (start, near), (other, far) = t.split(a), t.split(b)
    return t.binary("sub", near, far) if start is other else None


def _scale(_t: Terms, op: str, _width: int, args: Args, _data: object) -> Term | None:
    a, b = args
    if _is(b, 1):
        return a
    return b if op == "mul" and _is(b, 0) else None


def _shift(_t: Terms, _op: str, _width: int, args: Args, _data: object) -> Term | None:
    return args[0] if _is(args[1], 0) else None


def _lattice(t: Terms, op: str, width: int, args: Args, _data: object) -> Term | None:
    a, b = args
    neutral = -1 if op == "and" else 0
    if a is b or _is(b, neutral):
        return a
    return t.const(~neutral, width) if _is(b, ~neutral) or _are_opposite(a, b) else None


def _xor(t: Terms, _op: str, width: int, args: Args, _data: object) -> Term | None:
    a, b = args
    if a is b:
        return t.const(0, width)
    if _is(b, 0):
        return a
    return t.negation(a) if _is(b, -1) else None


def _involution(_t: Terms, op: str, _width: int, args: Args, _data: object) -> Term | None:
    return args[0].args[0] if args[0].op == op else None


def _is_fixed(term: Term) -> bool:
    return term.op in ("const", "address")


def _is_near(distance: Term) -> bool:
    return distance.op == "const" and distance.data < _NEAR


def _eq(t: Terms, _op: str, _width: int, args: Args, _data: object) -> Term | None:
    a, b = args
    if a is b:
        return t.true
    for choice, other in (a, b), (b, a):
        if choice.op == "ite" and _is_fixed(other) and any(map(_is_fixed, choice.args[1:])):
            return t.ite(choice.args[0], t.test("eq", choice.args[1], other), t.test("eq", choice.args[2], other))
    (start, near), (other, far) = t.split(a), t.split(b)
    if start is other:
        return t.test("eq", near, far)
    if a.op == b.op == "address" and a.data.is_apart_from(b.data):
        return t.false
    if b.op != "const":
        return None
    if a.width == 1:
        return a if b.data else t.negation(a)
    if a.op in ("zext", "sext"):
        narrow = t.extract(b, 0, a.args[0].width)
        return t.test("eq", a.args[0], narrow) if t.make(a.op, a.width, (narrow,)) is b else t.false
    if a.op == "sub" and not b.data:
        return t.test("eq", *a.args)
    return t.false if start.op == "address" and _is_near(near) and not b.data else None


def _less(t: Terms, op: str, _width: int, args: Args, _data: object) -> Term | None:
    a, b = args
    least = 0 if op == "ult" else 1 << a.width - 1
    if a is b or _is(b, least) or _is(a, least - 1):
        return t.false
    (start, near), (other, far) = t.split(a), t.split(b)
    if op == "ult" and start is other and start.op == "address" and _is_near(near) and _is_near(far):
        return t.test(op, near, far)
    return None


def _overflow(t: Terms, op: str, _width: int, args: Args, _data: object) -> Term | None:
    """Simplify a test for overflow. Most arithmetic on small types has room to spare."""
    a, b = map(_signed_bits, args)
    bits_needed = a + b if op == "mulo" else max(a, b) + 1
    return t.false if bits_needed <= args[0].width else None


def _signed_bits(term: Term) -> int:
    if term.op == "const":
        return int(min(term.data, term.data ^ mask(term.width)).bit_length()) + 1
    if term.op == "zext":
        return term.args[0].width + 1
    return term.args[0].width if term.op == "sext" else term.width


def _ite(t: Terms, _op: str, width: int, args: Args, _data: object) -> Term | None:
    condition, then, otherwise = args
    if then is otherwise or condition is t.true:
        return then
    if condition is t.false:
        return otherwise
    if condition.op == "not":
        return t.ite(condition.args[0], otherwise, then)
    if width == 1 and then.op == "const":
        return t.some(condition, otherwise) if then.data else t.every(t.negation(condition), otherwise)
    if width == 1 and otherwise.op == "const":
        return t.some(t.negation(condition), then) if otherwise.data else t.every(condition, then)
    return None


def _extract(t: Terms, _op: str, width: int, args: Args, low: object) -> Term | None:
    assert isinstance(low, int)
    value = args[0]
    if width == value.width:
        return value
    if value.op == "extract":
        return t.extract(value.args[0], value.data + low, width)
    if value.op in ("zext", "sext", "concat"):
        inner = value.args[-1]
        if low + width <= inner.width:
            return t.extract(inner, low, width)
        if value.op == "concat":
            return t.extract(value.args[0], low - inner.width, width) if low >= inner.width else None
        return t.make(value.op, width, (inner,)) if not low else None
    return None


def _extend(t: Terms, op: str, width: int, args: Args, _data: object) -> Term | None:
    return t.make(args[0].op, width, args[0].args) if args[0].op in ("zext", op) else None


def _concat(t: Terms, _op: str, width: int, args: Args, _data: object) -> Term | None:
    high, low = args
    if high.op == low.op == "extract" and high.args == low.args and high.data == low.data + low.width:
        return t.extract(low.args[0], low.data, width)
    return t.resize(low, width) if _is(high, 0) else None


def _pick(_t: Terms, _op: str, _width: int, args: Args, keys: object) -> Term | None:
    assert isinstance(keys, range)
    if args[0].op != "const":
        return None
    return args[2 + keys.index(args[0].data)] if args[0].data in keys else args[1]


_RULES: dict[str, Callable[[Terms, str, int, Args, object], Term | None]] = {
    op: rule
    for ops, rule in (
        ("add offset", _add),
        ("sub", _sub),
        ("mul udiv sdiv", _scale),
        ("shl lshr ashr", _shift),
        ("and or", _lattice),
        ("xor", _xor),
        ("not fneg", _involution),
        ("eq", _eq),
        ("ult slt", _less),
        ("addo subo mulo", _overflow),
        ("ite", _ite),
        ("extract", _extract),
        ("zext sext", _extend),
        ("concat", _concat),
        ("pick", _pick),
    )
    for op in ops.split()
}
