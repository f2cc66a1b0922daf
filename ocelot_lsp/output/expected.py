"""The expected values in a written test: finding them, learning what the code gives instead, and updating them."""

import math
import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from enum import Enum
from fractions import Fraction

from ocelot_lsp.frameworks.syntax import Macro, Syntax
from ocelot_lsp.frontend.ctype import CHAR, LONG, CType, Kind
from ocelot_lsp.frontend.snippets import CallText, Edit, calls_in, in_place_of, shown, split_at
from ocelot_lsp.frontend.tokens import Token, is_identifier
from ocelot_lsp.output.assertions import bytes_literal
from ocelot_lsp.output.written import WrittenDefinition
from ocelot_lsp.testcase import literals
from ocelot_lsp.testcase.statements import Assert, AssertKind

_NAME = re.compile(r"\w+")
_ACTUAL = "\0"  # stands for the expression, whose text is left as it is
_IMPLIED = {AssertKind.NAN: "NAN", AssertKind.NULL: "NULL", AssertKind.NOT_NULL: "not NULL"}
_UNSIGNED_LONG = replace(LONG, name="unsigned long", key="unsigned long", signed=False)
_REALS = {
    4: CType(Kind.FLOAT, "float", 4, key="float"),
    8: CType(Kind.FLOAT, "double", 8, key="double"),
    16: CType(Kind.FLOAT, "long double", 16, key="long double"),
}
_IN_CONSTANTS = frozenset({"(", ")", "[", "]", "{", "}", ",", "-", "+", "~", "|", "<<", "*", "/"})
_LOOSER_THAN_EQUALS = ("&&", "||", "?", "&", "|", "^", "!=", "=")


class Compared(Enum):
    """What an assertion compares. Each value names a function of templates/reporting.c.j2."""

    SIGNED = "signed"
    UNSIGNED = "unsigned"
    REAL = "real"
    STRING = "string"
    BYTES = "bytes"
    NULLNESS = "nullness"
    TRUTH = "truth"


_COMPARED = {
    AssertKind.SIGNED: Compared.SIGNED,
    AssertKind.UNSIGNED: Compared.UNSIGNED,
    AssertKind.STRING: Compared.STRING,
    AssertKind.BYTES: Compared.BYTES,
    AssertKind.NULL: Compared.NULLNESS,
    AssertKind.NOT_NULL: Compared.NULLNESS,
    AssertKind.REAL: Compared.REAL,
    AssertKind.NAN: Compared.REAL,
}


@dataclass(frozen=True)
class Expectation:
    """An assertion that an expression has a constant value."""

    syntax: Syntax
    call: CallText
    compared: Compared
    actual: Sequence[Token]
    expected: Sequence[Token]  # empty if the macro's name or a `!` gives the value
    implied: str = ""  # that value, as C
    last: Sequence[Token] = ()  # a tolerance or a length

    @property
    def expression(self) -> str:
        return shown(self.actual)

    @property
    def old(self) -> str:
        return shown(self.expected) or self.implied

    @property
    def macro(self) -> Macro:
        return self.syntax.macros[self.call.name.text]


@dataclass(frozen=True)
class Update:
    new: str  # the value as C, or in words
    edits: tuple[Edit, ...]


def expectations_of(test: WrittenDefinition, is_constant: Callable[[str], bool]) -> list[Expectation]:
    """`is_constant` says which names are macros, enumerators or types, and so can be part of an expected value."""

    def is_value(tokens: Sequence[Token]) -> bool:
        return bool(tokens) and all(_is_part_of_constant(token.text, is_constant) for token in tokens)

    assert test.syntax
    calls = (call for call in calls_in(test.tokens, _NAME) if call.name.text in test.syntax.macros)
    found = (_expectation(test.syntax, call, is_value) for call in calls)
    return [each for each in found if each]


def _is_part_of_constant(word: str, is_constant: Callable[[str], bool]) -> bool:
    if is_identifier(word):
        return is_constant(word)
    return word in _IN_CONSTANTS or word[-1] in "'\"" or word.lstrip(".")[:1].isdigit()


def _expectation(syntax: Syntax, call: CallText, is_value: Callable[[Sequence[Token]], bool]) -> Expectation | None:
    macro, arguments = syntax.macros[call.name.text], call.arguments
    if not all(arguments):
        return None
    if macro.kind in (AssertKind.TRUE, AssertKind.FALSE):
        return _of_condition(syntax, call, is_value)
    positions = macro.values if macro.bound is None else (*macro.values, macro.bound)
    if macro.kind not in _COMPARED or len(arguments) != len(positions):
        return None
    compared, values = _COMPARED[macro.kind], [arguments[at] for at in macro.values]
    if macro.kind in _IMPLIED:
        return Expectation(syntax, call, compared, values[0], (), _IMPLIED[macro.kind])
    if not (sides := _actual_and_expected(values[0], values[1], is_value)):
        return None
    return Expectation(syntax, call, compared, *sides, last=() if macro.bound is None else arguments[macro.bound])


def _of_condition(syntax: Syntax, call: CallText, is_value: Callable[[Sequence[Token]], bool]) -> Expectation | None:
    """Read the conditions `x == 4`, `x` and `!x`. No other states one value."""
    condition, holds = call.arguments[0], syntax.macros[call.name.text].kind is AssertKind.TRUE
    if any(len(split_at(condition, sign)) > 1 for sign in (*_LOOSER_THAN_EQUALS, "<", ">", "<=", ">=")):
        return None
    sides = split_at(condition, "==")
    if len(sides) == 1:
        if condition[0].text == "!":
            condition, holds = condition[1:], not holds
        return Expectation(syntax, call, Compared.TRUTH, condition, (), str(holds).lower())
    pair = _actual_and_expected(sides[0], sides[1], is_value) if len(sides) == 2 and holds else None
    if pair and re.fullmatch(r"-?(\d+|0[xX][\da-fA-F]+)[uUlL]*|'.+'", shown(pair[1])):
        return Expectation(syntax, call, Compared.SIGNED, *pair)
    return None


def _actual_and_expected(
    one: Sequence[Token], other: Sequence[Token], is_value: Callable[[Sequence[Token]], bool]
) -> tuple[Sequence[Token], Sequence[Token]] | None:
    """Some people give the two in the other order than their framework means."""
    if is_value(other):
        return one, other
    return (other, one) if is_value(one) else None


def reporting(body: str, expectation: Expectation, number: int) -> Edit:
    """Return the edit that makes an assertion record a wrong value under `number`, and go on."""
    actual, expected, last = (
        f"({shown(part)})" for part in (expectation.actual, expectation.expected, expectation.last)
    )
    match expectation.compared:
        case Compared.REAL:
            cast = f"({_REALS[expectation.macro.size].name})"
            wanted = expected if expectation.expected else '__builtin_nan("")'
            arguments = [cast + actual, cast + wanted, last if expectation.last else "0"]
        case Compared.BYTES:
            arguments = [actual, expected, last]
        case Compared.NULLNESS | Compared.TRUTH:
            arguments = [f"!!{actual}", "0" if expectation.implied in ("NULL", "false") else "1"]
        case _:
            arguments = [actual, expected]
    text = f"ocelot_report_{expectation.compared.value}({number}, {', '.join(arguments)})"
    return in_place_of(body, expectation.call.name.start, expectation.call.end, text)


def update_for(expectation: Expectation, recorded: str, name_of: Callable[[int], str | None]) -> Update:
    """`recorded` is what the reporting assertion wrote. `name_of` gives the source's name for an integer, if any."""
    match expectation.compared:
        case Compared.SIGNED | Compared.UNSIGNED:
            return _with_value(expectation, name_of(int(recorded)) or _integer(expectation, int(recorded)))
        case Compared.REAL:
            return _with_real(expectation, recorded)
        case Compared.STRING | Compared.BYTES if recorded == "NULL":
            return _with_assertion(expectation, Assert(AssertKind.NULL, _ACTUAL), "NULL")
        case Compared.STRING:
            return _with_value(expectation, _on_one_line(literals.string(bytes.fromhex(recorded))))
        case Compared.BYTES:
            return _with_value(expectation, _on_one_line(bytes_literal(bytes.fromhex(recorded))))
        case Compared.NULLNESS if recorded == "0":
            return _with_assertion(expectation, Assert(AssertKind.NULL, _ACTUAL), "NULL")
        case Compared.NULLNESS:
            return _with_assertion(expectation, Assert(AssertKind.NOT_NULL, _ACTUAL), "not NULL")
    return _with_truth(expectation, holds=recorded != "0")


def _with_truth(expectation: Expectation, *, holds: bool) -> Update:
    first, new = expectation.call.arguments[0][0], str(holds).lower()
    if first.text == "!":
        return Update(new, (Edit(first.start, first.end, ""),))
    if len(expectation.call.arguments) > 1:  # the user's message stays
        return Update(new, (Edit(first.start, first.start, "!"),))
    return _with_assertion(expectation, Assert(AssertKind.TRUE if holds else AssertKind.FALSE, _ACTUAL), new)


def _integer(expectation: Expectation, value: int) -> str:
    """Spell it as the old value was spelled: as a character, in hexadecimal or in decimal."""
    if expectation.old.startswith("'") and CHAR.limits()[0] <= value <= 126:
        return literals.character(value) if value >= 0 else str(value)
    ctype = LONG if expectation.compared is Compared.SIGNED else _UNSIGNED_LONG
    return literals.integer(value, ctype, in_hex=expectation.old.lower().startswith("0x"))


def _with_real(expectation: Expectation, recorded: str) -> Update:
    """Return the update of an expected real.

    A value that rounding has touched gets a tolerance, as it would in a new test.
    """
    ctype = _REALS[expectation.macro.size]
    value = _real_value(recorded, ctype)
    if isinstance(value, float) and math.isnan(value):
        return _with_assertion(expectation, Assert(AssertKind.NAN, _ACTUAL, size=ctype.size), "NAN")
    is_finite = isinstance(value, Fraction) or math.isfinite(value)
    near = literals.approximately(value, ctype, 0.0) if is_finite else None
    text, tolerance, old_tolerance = literals.real(value, ctype), "", _magnitude(shown(expectation.last) or "0")
    if near and (old_tolerance or not literals.is_round(value, ctype)):
        text, tolerance = near
    if old_tolerance and is_finite and _magnitude(tolerance or "0") <= old_tolerance:
        return _with_value(expectation, text)
    new = Assert(AssertKind.REAL, _ACTUAL, text, tolerance, ctype.size)
    is_same_macro = expectation.syntax.assertion(new).startswith(f"{expectation.call.name.text}(")
    if is_same_macro and not (tolerance or old_tolerance):
        return _with_value(expectation, text)
    return _with_assertion(expectation, new, text)


def _real_value(recorded: str, ctype: CType) -> float | Fraction:
    """Read what printf's %La wrote. Only a long double can have more bits than Python's float."""
    parts = re.fullmatch(r"(-?)0x(\w)\.?(\w*)p(\S+)", recorded)
    if not parts or ctype.size <= 8:
        return float.fromhex(recorded)
    exact = int(parts[1] + parts[2] + parts[3], 16) * Fraction(2) ** (int(parts[4]) - 4 * len(parts[3]))
    return float(exact) if abs(int(parts[4])) < 1000 and Fraction(float(exact)) == exact else exact


def _magnitude(tolerance: str) -> float:
    """Return the size of a tolerance. A tolerance that is no plain number is the user's own, and is kept."""
    try:
        return float(tolerance.rstrip("fFlL"))
    except ValueError:
        return math.inf


def _with_value(expectation: Expectation, text: str) -> Update:
    return Update(text, (Edit(expectation.expected[0].start, expectation.expected[-1].end, text),))


def _with_assertion(expectation: Expectation, assertion: Assert, new: str) -> Update:
    """Write another assertion around the same expression."""
    call, actual = expectation.call, expectation.actual
    before, _, after = expectation.syntax.assertion(assertion).partition(_ACTUAL)
    return Update(new, (Edit(call.name.start, actual[0].start, before), Edit(actual[-1].end, call.end, after)))


def _on_one_line(literal: str) -> str:
    return re.sub(r"\n\s*", " ", literal)
