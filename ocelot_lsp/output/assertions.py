"""Check's assertion for each kind of expectation."""

import errno
import math
from fractions import Fraction

from ocelot_lsp.frontend.ctype import Kind
from ocelot_lsp.output import literals
from ocelot_lsp.output.arrange import Arrangement
from ocelot_lsp.output.initialisers import braces
from ocelot_lsp.output.speller import Speller
from ocelot_lsp.suite.cases import Expect, Observation, Where

_FLOAT_MACROS = {4: "float", 8: "double", 16: "ldouble"}


def assertions(check: Observation, actual: str, arrangement: Arrangement, speller: Speller) -> list[str]:
    is_function = check.type.kind is Kind.POINTER and check.type.inner.kind is Kind.FUNCTION
    match check.expect, check.value:
        case Expect.NUMBER, _:
            return number_assertions(check, actual, speller)
        case Expect.ERRNO, int(value):
            name = speller.name_of(value, check.constants) or errno.errorcode.get(value, "")
            return [f"ck_assert_int_eq({actual}, {name if name in speller.unit.preprocessed.live_macros else value});"]
        case Expect.NULL, _:
            return [f"ck_assert({actual} == NULL);" if is_function else f"ck_assert_ptr_null({actual});"]
        case Expect.INTO, (int(region), int(offset)):
            return [f"ck_assert_ptr_eq({actual}, {arrangement.address(region, offset)});"]
        case Expect.SAME, Where() as other:
            return [f"ck_assert_ptr_eq({actual}, {arrangement.expression(other)});"]
        case Expect.FUNCTION, str(name):
            return [f"ck_assert({actual} == {name});"]
        case Expect.STRING | Expect.STREAM | Expect.PRINTED, bytes(text):
            if check.expect is Expect.STREAM:
                actual = f"contents_of({actual})"
            cast = "(const char *)" if check.expect is Expect.STRING and check.type.key != "char" else ""
            return [f"ck_assert_str_eq({cast}{actual}, {literals.string(text)});"]
        case Expect.BYTES, bytes(data):
            return [f"ck_assert_mem_eq({actual}, {bytes_literal(data)}, {len(data)});"]
    return [f"ck_assert({actual} != NULL);" if is_function else f"ck_assert_ptr_nonnull({actual});"]


def bytes_literal(data: bytes) -> str:
    if literals.is_text(data) and data.isascii():
        return literals.string(data)
    listed = braces([f"0x{byte:02X}" for byte in data.rstrip(b"\0")] or ["0"])
    return f"((const unsigned char[{len(data)}]){listed})"


def number_assertions(check: Observation, actual: str, speller: Speller) -> list[str]:
    if isinstance(check.value, int):
        return [_integer(check, check.value, actual, speller)]
    assert isinstance(check.value, float | Fraction)
    return _real(check, check.value, actual)


def _integer(check: Observation, value: int, actual: str, speller: Speller) -> str:
    ctype = check.type
    if ctype.kind is Kind.BOOL:
        return f"ck_assert({'' if value else '!'}{actual});"
    expected = speller.number(value, ctype, check.constants)
    if ctype.size > 8:
        return f"ck_assert({actual} == {expected});"
    is_signed = ctype.signed or (ctype.enumerators and ctype.size < 8)
    return f"ck_assert_{'int' if is_signed else 'uint'}_eq({actual}, {expected});"


def _real(check: Observation, value: float | Fraction, actual: str) -> list[str]:
    macro = f"ck_assert_{_FLOAT_MACROS[check.type.size]}"
    if isinstance(value, float) and math.isnan(value):
        return [f"{macro}_nan({actual});"]
    could_move = check.drift is not None and (check.drift or not literals.is_round(value, check.type))
    if could_move and (near := literals.approximately(value, check.type, check.drift or 0.0)):
        return [f"{macro}_eq_tol({actual}, {near[0]}, {near[1]});"]
    if not literals.is_negative_zero(value):
        return [f"{macro}_eq({actual}, {literals.real(value, check.type)});"]
    if check.where.region:
        return [f"{macro}_eq({actual}, 0.0);"]
    return [f"{macro}_eq({actual}, -0.0);", f"ck_assert(signbit({actual}));"]
