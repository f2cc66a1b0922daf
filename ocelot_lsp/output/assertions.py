"""Turns what a run observed into assertions."""

import math
from fractions import Fraction

from ocelot_lsp.frontend.ctype import Kind
from ocelot_lsp.output.arrange import Arrangement
from ocelot_lsp.output.initialisers import braces
from ocelot_lsp.output.speller import Speller
from ocelot_lsp.suite.cases import Answer, Expect, Observation, Where
from ocelot_lsp.testcase import literals
from ocelot_lsp.testcase.statements import Assert, AssertKind


def assertions(check: Observation, actual: str, arrangement: Arrangement, speller: Speller) -> list[Assert]:
    is_function = check.type.kind is Kind.POINTER and check.type.inner.kind is Kind.FUNCTION
    match check.expect, check.value:
        case Expect.NUMBER, _:
            return number_assertions(check, actual, speller)
        case Expect.ERRNO, int(value):
            return [Assert(AssertKind.SIGNED, actual, speller.error(value, check.constants))]
        case Expect.NULL, _:
            return [Assert(AssertKind.TRUE, f"{actual} == NULL") if is_function else Assert(AssertKind.NULL, actual)]
        case Expect.INTO, (int(region), int(offset)):
            return [Assert(AssertKind.POINTER, actual, arrangement.address(region, offset))]
        case Expect.SAME, Where() as other:
            return [Assert(AssertKind.POINTER, actual, arrangement.expression(other))]
        case Expect.FUNCTION, str(name):
            return [Assert(AssertKind.TRUE, f"{actual} == {name}")]
        case Expect.STRING | Expect.STREAM | Expect.PRINTED, bytes(text):
            if check.expect is Expect.STREAM:
                actual = f"contents_of({actual})"
            cast = "(const char *)" if check.expect is Expect.STRING and check.type.key != "char" else ""
            return [Assert(AssertKind.STRING, cast + actual, literals.string(text))]
        case Expect.BYTES, bytes(data):
            return [Assert(AssertKind.BYTES, actual, bytes_literal(data), str(len(data)))]
    return [Assert(AssertKind.TRUE, f"{actual} != NULL") if is_function else Assert(AssertKind.NOT_NULL, actual)]


def answer_assertions(answer: Answer, address: str, speller: Speller) -> list[Assert]:
    routine = answer.question.routine
    call = f"{routine.name}({address})"
    if isinstance(answer.value, int):
        return number_assertions(Observation(answer.where, Expect.NUMBER, answer.value, routine.result), call, speller)
    actual = call if routine.result.inner.const else f"freed_later({call})"
    return [Assert(AssertKind.STRING, actual, literals.string(answer.value))]


def bytes_literal(data: bytes) -> str:
    if literals.is_text(data) and data.isascii():
        return literals.string(data)
    listed = braces([f"0x{byte:02X}" for byte in data.rstrip(b"\0")] or ["0"])
    return f"((const unsigned char[{len(data)}]){listed})"


def number_assertions(check: Observation, actual: str, speller: Speller) -> list[Assert]:
    if isinstance(check.value, int):
        return [_integer(check, check.value, actual, speller)]
    assert isinstance(check.value, float | Fraction)
    return _real(check, check.value, actual)


def _integer(check: Observation, value: int, actual: str, speller: Speller) -> Assert:
    ctype = check.type
    if ctype.kind is Kind.BOOL:
        return Assert(AssertKind.TRUE if value else AssertKind.FALSE, actual)
    expected = speller.number(value, ctype, check.constants)
    if ctype.size > 8:
        return Assert(AssertKind.TRUE, f"{actual} == {expected}")
    is_signed = ctype.signed or (ctype.enumerators and ctype.size < 8)
    return Assert(AssertKind.SIGNED if is_signed else AssertKind.UNSIGNED, actual, expected)


def _real(check: Observation, value: float | Fraction, actual: str) -> list[Assert]:
    size = check.type.size
    if isinstance(value, float) and math.isnan(value):
        return [Assert(AssertKind.NAN, actual, size=size)]
    could_move = check.drift is not None and (check.drift or not literals.is_round(value, check.type))
    if could_move and (near := literals.approximately(value, check.type, check.drift or 0.0)):
        return [Assert(AssertKind.REAL, actual, *near, size=size)]
    if not literals.is_negative_zero(value):
        return [Assert(AssertKind.REAL, actual, literals.real(value, check.type), size=size)]
    if check.where.region:
        return [Assert(AssertKind.REAL, actual, "0.0", size=size)]
    return [Assert(AssertKind.REAL, actual, "-0.0", size=size), Assert(AssertKind.TRUE, f"signbit({actual})")]
