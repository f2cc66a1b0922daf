"""C literals, as a person would write them. Text from the source or from an input always stays text."""

import math
import re
import sys
from decimal import Context, Decimal
from fractions import Fraction

from ocelot_lsp.frontend.ctype import CType
from ocelot_lsp.frontend.float32 import FLT_MAX, to_float32

_ESCAPES = {7: r"\a", 8: r"\b", 9: r"\t", 10: r"\n", 11: r"\v", 12: r"\f", 13: r"\r", 92: "\\\\"}
_LIMITS = {"int": "INT", "long": "LONG", "long long": "LLONG", "short": "SHRT"}
_SUFFIXES = {"unsigned int": "U", "long": "L", "unsigned long": "UL", "long long": "LL", "unsigned long long": "ULL"}
_DOUBLES = {sys.float_info.max: "DBL_MAX", sys.float_info.min: "DBL_MIN", sys.float_info.epsilon: "DBL_EPSILON"}
_FLOATS = {FLT_MAX: "FLT_MAX", 2.0**-126: "FLT_MIN", 2.0**-23: "FLT_EPSILON"}
_STRING_PIECE = 72  # characters on one line
_LONGEST_WORD = 16  # that is kept whole at the end of a line
_DIGITS = {4: 7, 8: 12, 16: 15}  # of an expected value that has a tolerance, by the size of its type


def integer(value: int, ctype: CType, *, typed: bool = False, in_hex: bool = False) -> str:
    """`typed` is for an argument that no prototype converts."""
    low, high = ctype.limits()
    if not -(1 << 63) <= value < 1 << 64:
        top, bottom = divmod(value % (1 << 128), 1 << 64)
        return f"({ctype.key})((unsigned __int128){top:#x}ULL << 64 | {bottom:#x}ULL)"
    if value and value in (low, high) and (name := _LIMITS.get(ctype.key.removeprefix("unsigned "))):
        if "size_t" in ctype.typedefs and not ctype.signed:
            return "SIZE_MAX"
        if f"{'' if ctype.signed else 'u'}int{8 * ctype.size}_t" in ctype.typedefs:  # a target's `int` may differ
            name = f"INT{8 * ctype.size}"
        return f"{'' if ctype.signed else 'U'}{name}_{'MAX' if value == high else 'MIN'}"
    if value == -(1 << 63):
        return "LLONG_MIN"
    is_pattern = value > 0xFFFFF and (value.bit_count() <= 2 or (value + 1).bit_count() == 1) and value % 1000
    digits = f"0x{value:X}" if value > 9 and (in_hex or is_pattern) else str(value)
    suffix = _SUFFIXES.get(ctype.key, "")
    if ctype.key not in _SUFFIXES and ctype.size > 4:
        suffix = "LL" if ctype.signed else "ULL"
    return digits + (suffix if typed or abs(value) >= 1 << 31 else "")


def real(value: float | Fraction, ctype: CType) -> str:
    """Exact: the compiler reads it back to the same bits."""
    if isinstance(value, Fraction):
        return _extended(value)
    sign = "-" if math.copysign(1, value) < 0 else ""
    single = ctype.size == 4
    if not math.isfinite(value):
        return sign + ("NAN" if math.isnan(value) else "INFINITY")
    if name := (_FLOATS if single else _DOUBLES).get(abs(value)):
        return sign + name
    if single:
        value = next(short for digits in range(9) if to_float32(short := float(f"{value:.{digits}e}")) == value)
    text = _tidy(f"{value:g}" if abs(value) >= 1e7 and float(f"{value:g}") == value else repr(value))
    if ctype.size > 8:
        return f"{text}L" if Fraction(text) == value else text
    return f"{text}f" if single else text


def is_negative_zero(value: float | Fraction) -> bool:
    return value == 0 and math.copysign(1, value) < 0


def is_round(value: float | Fraction, ctype: CType) -> bool:
    """Say whether it is short enough to be compared exactly: a value that rounding has touched hardly ever is."""
    digits = re.sub(r"e.*|\D", "", real(value, ctype)).strip("0")
    return isinstance(value, float) and len(digits) <= (4 if ctype.size == 4 else 6)


def approximately(value: float | Fraction, ctype: CType, drift: float) -> tuple[str, str] | None:
    """Return the value to fewer digits, and a tolerance that is well above `drift`.

    None near the ends of the type's range.
    """
    exact, digits = Fraction(value), _DIGITS[ctype.size]
    number = Context(prec=40).divide(Decimal(exact.numerator), Decimal(exact.denominator))
    places = [number.adjusted() - digits + 2] if number else []
    # A great drift is no rounding error: the code took another path, since it relies on rounding to nearest.
    if drift and (not number or drift < max(abs(exact), 1e-3) / 10 ** (digits // 2)):
        places.append(Decimal(drift).adjusted() + 3 if drift < 1e-3 or number else -digits)
    if not places or max(abs(max(places)), abs(number.adjusted())) > {4: 36, 8: 300, 16: 4900}[ctype.size]:
        return None
    place, suffix = max(places), {4: "f", 8: "", 16: "L"}[ctype.size]
    rounded = Context(prec=40).quantize(number, Decimal(f"1e{place - 1}")).normalize() + 0
    return _tidy(f"{rounded.normalize():{'f' if -5 < rounded.adjusted() < 7 else 'e'}}") + suffix, f"1e{place}{suffix}"


def _tidy(text: str) -> str:
    text = re.sub(r"e\+?(-?)0*(?=\d)", r"e\1", text)
    return text if re.search("[.e]", text) else text + ".0"


def _extended(value: Fraction) -> str:
    size = abs(value)
    exponent = size.numerator.bit_length() - size.denominator.bit_length()
    if size < Fraction(2) ** exponent:
        exponent -= 1
    fraction = int((size / Fraction(2) ** exponent - 1) * 2**112)
    sign, digits = "-" if value < 0 else "", f"{fraction:028x}".rstrip("0") or "0"
    return f"{sign}0x1.{digits}p{exponent}L"


def character(value: int) -> str:
    byte = value & 0xFF
    if byte in _ESCAPES:
        return f"'{_ESCAPES[byte]}'"
    if byte == ord("'"):
        return r"'\''"
    if 32 <= byte < 127:
        return f"'{chr(byte)}'"
    return f"'\\x{byte:02X}'" if byte else r"'\0'"


def is_text(data: bytes) -> bool:
    """Say whether a string would read better than a list of numbers."""
    return 2 * sum(32 <= byte < 127 or byte in b"\t\n\r" for byte in data) >= len(data)


def string(data: bytes) -> str:
    """Spell a string literal. A long one is split over lines, which the caller indents."""
    lines, line = [], ""
    for at, byte in enumerate(data):
        following = data[at + 1 : at + 2]
        if byte in _ESCAPES:
            line += _ESCAPES[byte]
        elif byte == ord('"') or (byte == ord("?") and data[at - 1 : at] == b"?"):  # `??` may start a trigraph
            line += "\\" + chr(byte)
        elif 32 <= byte < 127:
            line += chr(byte)
        elif byte == 0 and not following.isdigit():
            line += r"\0"
        else:  # a hex escape would swallow a hex digit after it
            line += f"\\{byte:03o}" if re.match(rb"[0-9a-fA-F]", following) else f"\\x{byte:02X}"
        is_at_gap = byte in b"\n ," and len(line) >= _STRING_PIECE - _LONGEST_WORD and len(data) - at > _LONGEST_WORD
        if following and (is_at_gap or len(line) >= _STRING_PIECE):
            lines.append(line)
            line = ""
    return "\n    ".join(f'"{piece}"' for piece in (*lines, line))


def comment(text: str) -> str:
    """Text that is safe between `/*` and `*/`, and cannot pass for a marker."""
    text = "".join(char if char.isprintable() else " " for char in text)
    return text.replace("*/", "* /").replace("/*", "/ *").replace("??", "? ?").replace("ocelot:", "ocelot :")
