"""C's conversions and operators, with their undefined cases."""

import math

from ocelot_lsp.frontend.ctype import INT, CType, Kind
from ocelot_lsp.symbolic.logic.arithmetic import from_float, mask, rounded
from ocelot_lsp.symbolic.logic.terms import MEMORY, WORD, Term
from ocelot_lsp.symbolic.lowering.code import Code
from ocelot_lsp.symbolic.program import Unsupported

_ARITHMETIC = {"+": "add", "-": "sub", "*": "mul", "/": "div", "%": "rem"}
_VAGUE = "the result of long double arithmetic, or of arithmetic that the flags loosen"
_BITWISE = {"&": "and", "|": "or", "^": "xor"}


def width_of(ctype: CType) -> int:
    """Return the width of a value in bits.

    An array or a function stands for its address, and a struct is a memory of its own.
    """
    if ctype.kind is Kind.OTHER:
        raise Unsupported(f"computes with {ctype.name}")
    if ctype.kind in (Kind.ARRAY, Kind.FUNCTION):
        return WORD
    return MEMORY if ctype.kind is Kind.RECORD else 8 * ctype.size or 1


def promoted(ctype: CType, bits: int = 0) -> CType:
    """`bits` is the width of a bit-field."""
    return INT if ctype.is_integer and (bits or 8 * ctype.size) < 8 * INT.size else ctype


def element_size(pointer: CType) -> int:
    if pointer.kind is Kind.FUNCTION or pointer.inner.kind in (Kind.VOID, Kind.FUNCTION):
        return 1
    if not pointer.inner.size:
        raise Unsupported("steps through elements whose size is not fixed")
    return pointer.inner.size


class Numbers:
    def __init__(self, code: Code) -> None:
        self._code = code
        self._terms = code.terms

    def is_vague(self, ctype: CType) -> bool:
        """Say whether it is a float whose arithmetic is not modelled."""
        loose = self._code.proving and self._code.dialect.loose_floats
        return ctype.kind is Kind.FLOAT and (loose or ctype.size > 8)

    def constant(self, value: float, ctype: CType) -> Term:
        width = width_of(ctype)
        if self.is_vague(ctype):
            return self._code.unknown(width)
        if ctype.kind is not Kind.FLOAT:
            return self._terms.const(int(value), width)
        bits = self._terms.const(from_float(value, width), width)
        if math.isnan(value) and self._code.proving:  # the parser does not keep its payload
            return self._terms.binary("fadd", bits, self._code.unknown(width))
        return bits

    def truth(self, value: Term, ctype: CType) -> Term:
        if self.is_vague(ctype):
            return self._code.unknown(1, _VAGUE)
        return self._terms.negation(self._terms.test("feq" if ctype.kind is Kind.FLOAT else "eq", value, 0))

    def convert(self, value: Term, source: CType, target: CType) -> Term:
        t, width = self._terms, width_of(target)
        if target.kind is Kind.VOID:
            return t.false
        if (source.kind is Kind.RECORD) != (target.kind is Kind.RECORD) or source.kind is Kind.VOID:
            raise Unsupported("casts to a union")
        if target.kind is Kind.RECORD or (source.kind is target.kind and value.width == width):
            return value
        if target.kind is Kind.BOOL:
            return t.resize(self.truth(value, source), width)
        if self.is_vague(source) or self.is_vague(target):
            self._code.go_beyond_model("converts a real whose value is not known")
            return self._code.unknown(width)
        if target.kind is Kind.FLOAT:
            if source.kind is Kind.FLOAT:
                return t.make("fcast", width, (value,))
            return t.make("itof" if source.signed else "utof", width, (value,))
        if source.kind is Kind.FLOAT:
            return self._truncated(self._code.hold(value), target)
        if not source.is_integer and width > WORD:  # compilers differ on how a pointer is widened
            return self._code.unknown(width)
        return t.resize(value, width, signed=source.signed)

    def _truncated(self, value: Term, target: CType) -> Term:
        t, (low, high), width = self._terms, target.limits(), value.width
        is_exact = rounded(float(low - 1), width) == low - 1
        least = t.const(from_float(float(low - 1 if is_exact else low), width), width)
        above = t.test("flt" if is_exact else "fle", least, value)
        self._code.check(t.every(above, t.test("flt", value, from_float(float(high + 1), width))))
        return t.make("ftoi" if target.signed else "ftou", 8 * target.size, (value,))

    def compare(self, operator: str, a: Term, b: Term, ctype: CType) -> Term:
        t = self._terms
        if a.width != b.width:
            raise Unsupported("compares values of different sizes")
        if self.is_vague(ctype):
            return self._code.unknown(1, _VAGUE)
        if operator in (">", ">="):
            a, b = b, a
        if operator in ("==", "!="):
            equal = t.test("feq" if ctype.kind is Kind.FLOAT else "eq", a, b)
            return equal if operator == "==" else t.negation(equal)
        if ctype.kind is Kind.FLOAT:
            return t.test("fle" if "=" in operator else "flt", a, b)
        if "=" in operator:
            return t.at_most(a, b, signed=ctype.signed)
        return t.test("slt" if ctype.signed else "ult", a, b)

    def negated(self, value: Term, ctype: CType) -> Term:
        if ctype.kind is not Kind.FLOAT:
            return self.operate("-", self._terms.const(0, value.width), value, ctype, ctype)
        return (
            self._code.unknown(value.width) if self.is_vague(ctype) else self._terms.make("fneg", value.width, (value,))
        )

    def operate(self, operator: str, a: Term, b: Term, left: CType, right: CType) -> Term:
        """Apply a binary operator to operands that have been through the usual conversions."""
        if not (left.is_number and right.is_number):
            return self._on_pointers(operator, a, b, left, right)
        if operator in ("<<", ">>"):
            return self._shifted(operator, a, b, left)
        if a.width != b.width or left.kind is not right.kind:
            raise Unsupported("mixes types in a way that is not understood")
        if operator in _BITWISE:
            return self._terms.binary(_BITWISE[operator], a, b)
        op = _ARITHMETIC[operator]
        if left.kind is not Kind.FLOAT:
            return self._on_integers(op, a, b, left)
        may_fuse = self._code.proving and self._code.dialect.fused_floats and op in ("add", "sub")
        return self._code.unknown(a.width) if may_fuse or self.is_vague(left) else self._terms.binary(f"f{op}", a, b)

    def _on_integers(self, op: str, a: Term, b: Term, ctype: CType) -> Term:
        t, code = self._terms, self._code
        if op in ("div", "rem"):
            code.check(t.nonzero(b))
            if ctype.signed:
                overflows = t.every(t.test("eq", a, 1 << a.width - 1), t.test("eq", b, -1))
                code.check(t.negation(overflows), certain=not code.dialect.wraps)
            return code.hold(t.binary(("s" if ctype.signed else "u") + op, a, b))
        if not ctype.signed or code.dialect.wraps:
            return t.binary(op, a, b)
        code.check(t.negation(t.test(f"{op}o", a, b)))
        return code.hold(t.binary(op, a, b))

    def _shifted(self, operator: str, a: Term, count: Term, ctype: CType) -> Term:
        t, code = self._terms, self._code
        code.check(t.test("ult", count, a.width))
        count = t.resize(count, a.width)
        if operator == "<<" and ctype.signed and not code.dialect.wraps:
            # gcc defines this, so no proof rests on it. The sanitizer still objects.
            code.check(t.at_most(a, t.binary("lshr", t.const(mask(a.width - 1), a.width), count)), certain=False)
        right_shift = "ashr" if ctype.signed else "lshr"
        return t.binary("shl" if operator == "<<" else right_shift, a, count)

    def _on_pointers(self, operator: str, a: Term, b: Term, left: CType, right: CType) -> Term:
        t = self._terms
        if left.is_number:
            a, b, left, right = b, a, right, left
        size = element_size(left)
        if not right.is_number:
            return t.binary("sdiv", t.binary("sub", a, b), size)
        steps = t.resize(b, WORD, signed=right.signed)
        return t.offset(a, t.binary("mul", steps, size if operator == "+" else -size))
