"""What each operation gives for known operands. Every value is its bits: a float too, and a truth is one bit."""

import math
import operator
import struct
from collections.abc import Callable, Sequence

FLOAT_RESULTS = frozenset({"fadd", "fsub", "fmul", "fdiv", "fsqrt", "fround", "fcast", "itof", "utof"})


def _round_half_away(value: float) -> int:
    whole = math.trunc(value)
    if abs(value) % 1 < 0.5:
        return whole
    return whole + 1 if value > 0 else whole - 1


ROUNDINGS: dict[str, Callable[[float], int]] = {
    "down": math.floor,
    "up": math.ceil,
    "zero": math.trunc,
    "even": round,
    "away": _round_half_away,
}
_FLOATS = {32: struct.Struct("<f"), 64: struct.Struct("<d")}
_PRECISION = {32: 24, 64: 53}


def mask(width: int) -> int:
    return (1 << width) - 1


def signed(bits: int, width: int) -> int:
    return bits - (bits >> width - 1 << width)


def to_float(bits: int, width: int) -> float:
    value: float = _FLOATS[width].unpack(bits.to_bytes(width // 8, "little"))[0]
    return value


def from_float(value: float, width: int) -> int:
    try:
        return int.from_bytes(_FLOATS[width].pack(value), "little")
    except OverflowError:
        return from_float(math.copysign(math.inf, value), width)


def rounded(value: float, width: int) -> float:
    """Rounding twice does no harm to a sum, product, quotient or root: a double has over twice a float's digits."""
    return value if width == 64 else to_float(from_float(value, width), width)


def whole_to_float(value: int, width: int) -> float:
    """Dropped bits leave a sticky one behind, so that a float is rounded only once."""
    if width == 32 and (extra := abs(value).bit_length() - _PRECISION[64]) > 0:
        kept = abs(value) >> extra | bool(abs(value) & mask(extra))
        value = (kept << extra) * (1 if value > 0 else -1)
    return rounded(float(value), width)


def divided(a: float, b: float) -> float:
    if b:
        return a / b
    return math.nan if not a or math.isnan(a) else math.copysign(math.inf, a) * math.copysign(1, b)


def quotient(a: int, b: int) -> int:
    """Divide as C does, towards zero."""
    return abs(a) // abs(b) * (1 if (a < 0) == (b < 0) else -1)


def _signed_division(a: int, b: int, width: int) -> int:
    a, b = signed(a, width), signed(b, width)
    if b == 0:
        return 1 if a < 0 else -1
    return quotient(a, b)


def _overflows(exact: Callable[[int, int], int]) -> Callable[[int, int, int], int]:
    return lambda a, b, w: not -(1 << w - 1) <= exact(signed(a, w), signed(b, w)) < 1 << w - 1


# Division by zero and long shifts give what SMT-LIB says. No defined run depends on that.
_BINARY: dict[str, Callable[[int, int, int], int]] = {
    "add": lambda a, b, _: a + b,
    "offset": lambda a, b, _: a + b,
    "sub": lambda a, b, _: a - b,
    "mul": lambda a, b, _: a * b,
    "udiv": lambda a, b, _: a // b if b else -1,
    "urem": lambda a, b, _: a % b if b else a,
    "sdiv": _signed_division,
    "srem": lambda a, b, w: a - _signed_division(a, b, w) * b,
    "and": lambda a, b, _: a & b,
    "or": lambda a, b, _: a | b,
    "xor": lambda a, b, _: a ^ b,
    "shl": lambda a, b, w: a << min(b, w),
    "lshr": lambda a, b, w: a >> min(b, w),
    "ashr": lambda a, b, w: signed(a, w) >> min(b, w),
    "eq": lambda a, b, _: a == b,
    "ult": lambda a, b, _: a < b,
    "slt": lambda a, b, w: signed(a, w) < signed(b, w),
    "addo": _overflows(operator.add),
    "subo": _overflows(operator.sub),
    "mulo": _overflows(operator.mul),
    "feq": lambda a, b, w: to_float(a, w) == to_float(b, w),
    "flt": lambda a, b, w: to_float(a, w) < to_float(b, w),
    "fle": lambda a, b, w: to_float(a, w) <= to_float(b, w),
}
FLOAT_BINARY: dict[str, Callable[[float, float], float]] = {
    "fadd": operator.add,
    "fsub": operator.sub,
    "fmul": operator.mul,
    "fdiv": divided,
}


def compute(op: str, width: int, data: object, values: Sequence[int], last_width: int) -> int | None:
    """`last_width` is that of the last operand. None if the operands do not settle the result."""
    a, w = values[0], last_width
    if op in _BINARY:
        return int(_BINARY[op](a, values[1], w)) & mask(width)
    if op in FLOAT_RESULTS:
        return from_float(_float_result(op, width, data, values, w), width)
    match op:
        case "not":
            return a ^ mask(width)
        case "zext":
            return a
        case "sext":
            return signed(a, w) & mask(width)
        case "extract" if isinstance(data, int):
            return a >> data & mask(width)
        case "concat":
            return a << w | values[1]
        case "ite":
            return values[1] if a else values[2]
        case "pick" if isinstance(data, range):
            return values[2 + data.index(a)] if a in data else values[1]
        case "fneg":
            return a ^ 1 << w - 1
        case "fabs":
            return a & mask(w - 1)
        case "ftoi" | "ftou" if math.isfinite(to_float(a, w)):
            whole, low = int(to_float(a, w)), -(1 << width - 1) if op == "ftoi" else 0
            return whole & mask(width) if low <= whole < low + (1 << width) else None
    return None


def _float_result(op: str, width: int, data: object, values: Sequence[int], operand_width: int) -> float:
    if op in ("itof", "utof"):
        return whole_to_float(signed(values[0], operand_width) if op == "itof" else values[0], width)
    a = to_float(values[0], operand_width)
    if op in FLOAT_BINARY:
        return FLOAT_BINARY[op](a, to_float(values[1], width))
    if op == "fsqrt":
        return math.sqrt(a) if a >= 0 else math.nan
    return math.copysign(ROUNDINGS[str(data)](a), a) if op == "fround" and math.isfinite(a) else a
