"""Numbers from the bytes of C objects."""

import math
import platform
import struct
from fractions import Fraction

from ocelot_lsp.frontend.ctype import CType, Kind
from ocelot_lsp.inputs.values import Value


def number_from(data: bytes, ctype: CType, bit: int = 0, width: int = 0) -> Value:
    """Every NaN is `math.nan` itself, so that equal readings compare equal."""
    if ctype.kind is not Kind.FLOAT:
        width = width or 8 * ctype.size
        value = int.from_bytes(data, "little") >> bit & (1 << width) - 1
        return value - (value >> width - 1 << width) if ctype.signed else value
    if ctype.size > 8:
        return _long_double(int.from_bytes(data, "little"))
    real: float = struct.unpack("<f" if ctype.size == 4 else "<d", data)[0]
    return math.nan if math.isnan(real) else real


def _long_double(bits: int) -> float | Fraction:
    x87 = platform.machine() == "x86_64"  # or else IEEE binary128, whose leading bit is implied
    stored, point = (64, 63) if x87 else (112, 112)
    significand, exponent = bits & (1 << stored) - 1, bits >> stored & 0x7FFF
    sign = -1 if bits >> stored + 15 & 1 else 1
    if exponent == 0x7FFF:
        return math.nan if significand & (1 << point) - 1 else sign * math.inf
    if exponent:
        significand |= 1 << point
    exact = sign * significand * Fraction(2) ** (max(exponent, 1) - 16383 - point)
    if abs(exact) < 2**1023 and float(exact) == exact:
        return math.copysign(float(exact), sign)
    return exact
