"""The bounds of an operation's result, from the bounds of its operands."""

import math
from collections.abc import Callable, Sequence
from functools import reduce

from ocelot_lsp.symbolic.logic.arithmetic import (
    FLOAT_BINARY,
    ROUNDINGS,
    compute,
    mask,
    quotient,
    rounded,
    whole_to_float,
)
from ocelot_lsp.symbolic.logic.terms import Term
from ocelot_lsp.symbolic.values.bounds import ONLY_NAN, Floats, Ints, Span, exactly, ints, wrapped

NO, YES, EITHER = exactly(0, 1), exactly(1, 1), ints(1)


def _truth(*, always: bool, never: bool) -> Ints:
    if always:
        return YES
    return NO if never else EITHER


def exact_span(op: str, a: Span, b: Span) -> Span:
    """Return the span of a sum, difference or product that does not wrap around."""
    if op == "mul":
        corners = [x * y for x in a for y in b]
        return min(corners), max(corners)
    return (a[0] - b[1], a[1] - b[0]) if op == "sub" else (a[0] + b[0], a[1] + b[1])


def _low_known(value: Ints) -> int:
    known = value.zeros | value.ones
    return (known + 1 & ~known).bit_length() - 1


def _low_zeros(value: Ints) -> int:
    return (value.zeros + 1 & ~value.zeros).bit_length() - 1


def _arithmetic(op: str, a: Ints, b: Ints) -> Ints:
    op = "add" if op == "offset" else op
    known = mask(min(_low_known(a), _low_known(b)))
    value = exact_span(op, (a.ones, a.ones), (b.ones, b.ones))[0]
    zeros = ~value & known | (mask(_low_zeros(a) + _low_zeros(b)) if op == "mul" else 0)
    spans = exact_span(op, (a.low, a.high), (b.low, b.high)), exact_span(op, (a.least, a.most), (b.least, b.most))
    return wrapped(a.width, *spans, zeros=zeros, ones=value & known)


def _division(op: str, a: Ints, b: Ints) -> Ints:
    if op == "udiv" and b.low:
        return ints(a.width, (a.low // b.high, a.high // b.low))
    if op == "urem":
        if a.high < b.low:
            return a
        return ints(a.width, (0, min(a.high, b.high - 1) if b.low else a.high))
    if op == "sdiv" and (b.least > 0 or b.most < 0):
        corners = [quotient(x, y) for x in (a.least, a.most) for y in (b.least, b.most)]
        return wrapped(a.width, (min(corners), max(corners)))
    if op == "srem":
        largest = max(-b.least, b.most) - 1 if b.low else 1 << a.width
        return ints(a.width, None, (max(min(a.least, 0), -largest), min(max(a.most, 0), largest)))
    return ints(a.width)


def _bitwise(op: str, a: Ints, b: Ints) -> Ints:
    if op == "and":
        return ints(a.width, (0, min(a.high, b.high)), None, a.zeros | b.zeros, a.ones & b.ones)
    if op == "or":
        return ints(a.width, (max(a.low, b.low), mask(a.width)), None, a.zeros & b.zeros, a.ones | b.ones)
    return ints(a.width, None, None, a.zeros & b.zeros | a.ones & b.ones, a.zeros & b.ones | a.ones & b.zeros)


def _shift(op: str, a: Ints, b: Ints) -> Ints:
    width = a.width
    few, many = min(b.low, width), min(b.high, width)
    is_fixed = few == many
    if op == "shl":
        zeros = mask(few) | (a.zeros << few if is_fixed else 0)
        spans = (a.low << few, a.high << many), exact_span("mul", (a.least, a.most), (1 << few, 1 << many))
        return wrapped(width, *spans, zeros=zeros, ones=a.ones << few if is_fixed else 0)
    bits = (a.zeros >> few, a.ones >> few) if is_fixed else (0, 0)
    if op == "lshr":
        return ints(width, (a.low >> many, a.high >> few), None, *bits)
    return ints(width, None, (min(a.least >> few, a.least >> many), max(a.most >> few, a.most >> many)), *bits)


def _comparison(op: str, a: Ints, b: Ints) -> Ints:
    if op == "ult":
        return _truth(always=a.high < b.low, never=a.low >= b.high)
    if op == "slt":
        return _truth(always=a.most < b.least, never=a.least >= b.most)
    apart = a.high < b.low or b.high < a.low or a.most < b.least or b.most < a.least
    return _truth(always=False, never=apart or bool(a.zeros & b.ones or a.ones & b.zeros))


def _overflow(op: str, a: Ints, b: Ints) -> Ints:
    (least, most), half = exact_span(op[:-1], (a.least, a.most), (b.least, b.most)), 1 << a.width - 1
    return _truth(always=least >= half or most < -half, never=-half <= least and most < half)


_BINARY: dict[str, Callable[[str, Ints, Ints], Ints]] = {
    op: function
    for ops, function in (
        ("add sub mul offset", _arithmetic),
        ("udiv urem sdiv srem", _division),
        ("and or xor", _bitwise),
        ("shl lshr ashr", _shift),
        ("eq ult slt", _comparison),
        ("addo subo mulo", _overflow),
    )
    for op in ops.split()
}
ON_INTS = frozenset({*_BINARY, "not", "zext", "sext", "extract", "concat"})


def of_ints(term: Term, operands: Sequence[Ints]) -> Ints:
    op, width, a = term.op, term.width, operands[0]
    if all(each.low == each.high for each in operands):
        value = compute(op, width, term.data, [each.low for each in operands], operands[-1].width)
        return ints(width) if value is None else exactly(value, width)
    if op in _BINARY:
        return _BINARY[op](op, a, operands[1])
    if op == "not":
        return Ints(width, mask(width) - a.high, mask(width) - a.low, ~a.most, ~a.least, a.ones, a.zeros)
    if op in ("zext", "sext"):
        spans = ((a.low, a.high), None) if op == "zext" else (None, (a.least, a.most))
        return ints(width, spans[0], spans[1], a.zeros, a.ones)
    if op == "extract":
        shifted = (a.low >> term.data, a.high >> term.data), (a.least >> term.data, a.most >> term.data)
        return wrapped(width, *shifted, zeros=a.zeros >> term.data, ones=a.ones >> term.data)
    b = operands[1]
    span = a.low << b.width | b.low, a.high << b.width | b.high
    return ints(width, span, None, a.zeros << b.width | b.zeros, a.ones << b.width | b.ones)


def picked(term: Term, index: Ints) -> list[Term]:
    """Return the arguments of a `pick` that the index allows."""
    keys: range = term.data
    chosen = [value for key, value in zip(keys, term.args[2:], strict=True) if index.allows(key)]
    is_aligned = keys.step & keys.step - 1 == 0 and index.zeros & keys.step - 1 == keys.step - 1
    return chosen if chosen and is_aligned and index.high <= keys[-1] else [*chosen, term.args[1]]


def float_test(op: str, a: Floats, b: Floats, *, same: bool) -> Ints:
    are_numbers = not (a.nan or b.nan)
    if not (a.has_numbers and b.has_numbers) or (same and op == "flt"):
        return NO
    if same:
        return _truth(always=are_numbers, never=False)
    if op == "feq":
        return _truth(always=are_numbers and a.low == a.high == b.low == b.high, never=a.high < b.low or b.high < a.low)
    if op == "flt":
        return _truth(always=are_numbers and a.high < b.low, never=a.low >= b.high)
    return _truth(always=are_numbers and a.high <= b.low, never=a.low > b.high)


def truncated(term: Term, value: Floats) -> Ints:
    low = -(1 << term.width - 1) if term.op == "ftoi" else 0
    if value.nan or value.has_infinity or not low <= int(value.low) <= int(value.high) < low + (1 << term.width):
        return ints(term.width)
    return wrapped(term.width, (int(value.low), int(value.high)))


def converted(term: Term, value: Ints) -> Floats:
    low, high = (value.least, value.most) if term.op == "itof" else (value.low, value.high)
    return Floats(whole_to_float(low, term.width), whole_to_float(high, term.width), nan=False)


def of_floats(term: Term, operands: Sequence[Floats]) -> Floats:
    """Rounding never reverses an order, so the rounded ends bound the rounded results."""
    op, a, nan = term.op, operands[0], any(each.nan for each in operands)
    if not all(each.has_numbers for each in operands):
        return ONLY_NAN
    if op in FLOAT_BINARY:
        low, high, may_be_nan = _float_arithmetic(op, a, operands[1], same=term.args[0] is term.args[1])
        return Floats(rounded(low, term.width), rounded(high, term.width), nan or may_be_nan)
    if op == "fsqrt":
        if a.high < 0:
            return ONLY_NAN
        return Floats(
            rounded(math.sqrt(max(a.low, 0)), term.width), rounded(math.sqrt(a.high), term.width), nan or a.low < 0
        )
    if op == "fneg":
        return Floats(-a.high, -a.low, nan)
    if op == "fabs":
        return Floats(max(a.low, -a.high, 0), max(a.high, -a.low), nan)
    if op == "fround":
        low, high = (float(ROUNDINGS[term.data](end)) if math.isfinite(end) else end for end in (a.low, a.high))
        return Floats(low, high, nan)
    return Floats(rounded(a.low, term.width), rounded(a.high, term.width), nan)


def _float_arithmetic(op: str, a: Floats, b: Floats, *, same: bool) -> Floats:
    if op == "fmul" and same:
        near, far = max(a.low, -a.high, 0), max(a.high, -a.low)
        return Floats(near * near, far * far, nan=False)
    if op == "fdiv" and b.has_zero:
        return Floats(nan=a.has_zero or (a.has_infinity and b.has_infinity))
    corners = [FLOAT_BINARY[op](x, y) for x in (a.low, a.high) for y in (b.low, b.high)]
    nan = op == "fmul" and ((a.has_zero and b.has_infinity) or (b.has_zero and a.has_infinity))
    if not any(map(math.isnan, corners)):
        return Floats(min(corners), max(corners), nan)
    are_positive = op != "fsub" and min(a.low, b.low) >= 0
    return Floats(0 if are_positive else -math.inf)


def hull(values: Sequence[Ints]) -> Ints:
    return reduce(Ints.join, values)
