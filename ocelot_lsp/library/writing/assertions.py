"""Turns what a call has left in a slot into assertions."""

import math

from ocelot_lsp.frontend.ctype import CType, Kind
from ocelot_lsp.library.execution.observations import Check, Sight
from ocelot_lsp.library.model import vocabulary
from ocelot_lsp.library.model.api import Operation, Parameter, Role
from ocelot_lsp.library.writing import values
from ocelot_lsp.output.assertions import bytes_literal
from ocelot_lsp.suite.decode import number_from
from ocelot_lsp.testcase import literals
from ocelot_lsp.testcase.statements import Assert, AssertKind

LONGEST_TEXT = 400  # bytes that an assertion spells out
_LONGEST_BINARY = 24
_START = 32  # bytes that are checked of a longer one
_MAX_ELEMENTS = 4
_NAMES_A_CODE = ("error", "err", "status", "code", "type", "kind", "mode", "state", "opts", "options", "flags")


def of_number(
    actual: str, sight: Sight, check: Check, operation: Operation, parameter: Parameter, ctype: CType
) -> Assert:
    value = sight.number
    if ctype.kind is Kind.FLOAT:
        return _of_real(actual, values.as_real(value, ctype), ctype)
    if check is Check.AT_MOST:
        return Assert(AssertKind.TRUE, f"{actual} <= {value}")
    if parameter.role is Role.OBJECT:
        return Assert(AssertKind.TRUE, f"{actual} {'>=' if value >= 0 else '<'} 0")
    if check is Check.NOT_ZERO:
        return Assert(AssertKind.TRUE, f"{actual} {'!=' if value else '=='} 0")
    if ctype.is_truth and value in (0, 1) and not ctype.enumerators:
        return Assert(AssertKind.TRUE if value else AssertKind.FALSE, actual)
    is_code = (
        operation.is_status or value < 0 or bool(ctype.enumerators) or operation.name.lower().endswith(_NAMES_A_CODE)
    )
    is_code = is_code and not (vocabulary.starts_a_word(operation.name, vocabulary.ASKS) and not ctype.enumerators)
    kind = AssertKind.SIGNED if ctype.signed or ctype.enumerators else AssertKind.UNSIGNED
    return Assert(kind, actual, values.number(value, parameter, ctype, is_named=is_code))


def _of_real(actual: str, value: float, ctype: CType) -> Assert:
    if math.isnan(value):
        return Assert(AssertKind.NAN, actual, size=ctype.size)
    is_exact = math.isinf(value) or literals.is_round(value, ctype)
    near = None if is_exact else literals.approximately(value, ctype, 0.0)
    expected, tolerance = near or (literals.real(value, ctype), "")
    return Assert(AssertKind.REAL, actual, expected, tolerance, ctype.size)


def is_whole_string(sight: Sight) -> bool:
    return sight.has_bytes and sight.size <= LONGEST_TEXT and b"\0" not in sight.data


def of_string(actual: str, sight: Sight) -> list[Assert]:
    """Check a string. If it is long, `actual` is evaluated twice."""
    if is_whole_string(sight):
        return [Assert(AssertKind.STRING, actual, literals.string(sight.data))]
    length = Assert(
        AssertKind.UNSIGNED,
        f"strlen({actual})",
        str(len(sight.data.partition(b"\0")[0]) if b"\0" in sight.data else sight.size),
    )
    return [length, *of_bytes(actual, sight)]


def of_lines(actual: str, sight: Sight) -> Assert:
    """Check a log, with each of its lines on one of its own."""
    lines = [literals.string(line) for line in sight.data.splitlines(keepends=True)]
    return Assert(AssertKind.STRING, actual, "\n    ".join(lines) or '""')


def of_bytes(actual: str, sight: Sight) -> list[Assert]:
    data = sight.data
    if sight.size > (LONGEST_TEXT // 2 if values.is_readable(data) else _LONGEST_BINARY):
        data = data[: _START if values.is_readable(data) else _START // 2]
    return [Assert(AssertKind.BYTES, actual, bytes_literal(data), str(len(data)))] if data else []


def of_elements(name: str, sight: Sight, operation: Operation, parameter: Parameter) -> list[Assert]:
    element, found = parameter.element, []
    for at in range(min(len(sight.data) // element.size, _MAX_ELEMENTS)):
        value = number_from(sight.data[at * element.size : (at + 1) * element.size], element, 0, 0)
        if isinstance(value, int):
            found.append(
                of_number(f"{name}[{at}]", Sight(value, -1, 0, b""), Check.EXACT, operation, parameter, element)
            )
        elif isinstance(value, float):
            found.append(_of_real(f"{name}[{at}]", value, element))
    return found
