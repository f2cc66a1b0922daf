"""The expected values in a written test: finding them, learning what the code gives instead, and updating them."""

import math
import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from enum import Enum
from fractions import Fraction

from ocelot_lsp.frontend.ctype import CHAR, LONG, CType, Kind
from ocelot_lsp.frontend.tokens import Token, is_identifier
from ocelot_lsp.output import literals
from ocelot_lsp.output.assertions import bytes_literal
from ocelot_lsp.output.written import Call, Definition, Edit, calls_in, in_place_of, shown, split_at

_ASSERTION = re.compile(r"ck_assert\w*")
_VALUE_ASSERTION = re.compile(
    r"ck_assert_(int|uint|float|double|ldouble|str|pstr|mem|ptr)_(eq|eq_tol|nan|null|nonnull)"
)
_ARGUMENT_COUNTS = {"eq": 2, "eq_tol": 3, "nan": 1, "null": 1, "nonnull": 1}
_UNSIGNED_LONG = replace(LONG, name="unsigned long", key="unsigned long", signed=False)
_REALS = {
    "float": CType(Kind.FLOAT, "float", 4, key="float"),
    "double": CType(Kind.FLOAT, "double", 8, key="double"),
    "ldouble": CType(Kind.FLOAT, "long double", 16, key="long double"),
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
    "int": Compared.SIGNED,
    "uint": Compared.UNSIGNED,
    "str": Compared.STRING,
    "pstr": Compared.STRING,
    "mem": Compared.BYTES,
    "ptr": Compared.NULLNESS,
} | dict.fromkeys(_REALS, Compared.REAL)


@dataclass(frozen=True)
class Expectation:
    """An assertion that an expression has a constant value."""

    call: Call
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
    def family(self) -> str:
        """The type in the macro's name, as in "double"."""
        return self.call.name.text.removeprefix("ck_assert_").partition("_")[0]


@dataclass(frozen=True)
class Update:
    new: str  # the value as C, or in words
    edits: tuple[Edit, ...]


def expectations_of(test: Definition, is_constant: Callable[[str], bool]) -> list[Expectation]:
    """`is_constant` says which names are macros, enumerators or types, and so can be part of an expected value."""

    def is_value(tokens: Sequence[Token]) -> bool:
        return bool(tokens) and all(_is_part_of_constant(token.text, is_constant) for token in tokens)

    found = (_expectation(call, is_value) for call in calls_in(test.tokens, _ASSERTION))
    return [each for each in found if each]


def _is_part_of_constant(word: str, is_constant: Callable[[str], bool]) -> bool:
    if is_identifier(word):
        return is_constant(word)
    return word in _IN_CONSTANTS or word[-1] in "'\"" or word.lstrip(".")[:1].isdigit()


def _expectation(call: Call, is_value: Callable[[Sequence[Token]], bool]) -> Expectation | None:
    first, *rest = call.arguments
    if not all(call.arguments):
        return None
    if call.name.text in ("ck_assert", "ck_assert_msg"):
        return _of_condition(call, first, is_value)
    macro = _VALUE_ASSERTION.fullmatch(call.name.text)
    if not macro or len(call.arguments) != (3 if macro[1] == "mem" else _ARGUMENT_COUNTS[macro[2]]):
        return None
    compared = _COMPARED[macro[1]]
    if not rest:
        return Expectation(call, compared, first, (), {"nan": "NAN", "null": "NULL", "nonnull": "not NULL"}[macro[2]])
    sides = _actual_and_expected(first, rest[0], is_value)
    if not sides or compared is Compared.NULLNESS:
        return None
    return Expectation(call, compared, *sides, last=rest[1] if len(rest) > 1 else ())


def _of_condition(
    call: Call, condition: Sequence[Token], is_value: Callable[[Sequence[Token]], bool]
) -> Expectation | None:
    """Read `ck_assert(x == 4)`, `ck_assert(x)` and `ck_assert(!x)`. No other condition states one value."""
    if any(len(split_at(condition, sign)) > 1 for sign in (*_LOOSER_THAN_EQUALS, "<", ">", "<=", ">=")):
        return None
    sides = split_at(condition, "==")
    if len(sides) == 1:
        is_negated = condition[0].text == "!"
        return Expectation(
            call, Compared.TRUTH, condition[1:] if is_negated else condition, (), str(not is_negated).lower()
        )
    pair = _actual_and_expected(sides[0], sides[1], is_value) if len(sides) == 2 else None
    if pair and re.fullmatch(r"-?(\d+|0[xX][\da-fA-F]+)[uUlL]*|'.+'", shown(pair[1])):
        return Expectation(call, Compared.SIGNED, *pair)
    return None


def _actual_and_expected(
    one: Sequence[Token], other: Sequence[Token], is_value: Callable[[Sequence[Token]], bool]
) -> tuple[Sequence[Token], Sequence[Token]] | None:
    """Ocelot puts the expected value second, and some people put it first."""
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
            cast = f"({_REALS[expectation.family].name})"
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
            return _with_macro(expectation, "ck_assert_ptr_null", "NULL", [])
        case Compared.STRING:
            return _with_value(expectation, _on_one_line(literals.string(bytes.fromhex(recorded))))
        case Compared.BYTES:
            return _with_value(expectation, _on_one_line(bytes_literal(bytes.fromhex(recorded))))
        case Compared.NULLNESS if recorded == "0":
            return _with_macro(expectation, "ck_assert_ptr_null", "NULL", [])
        case Compared.NULLNESS:
            return _with_macro(expectation, "ck_assert_ptr_nonnull", "not NULL", [])
    start = expectation.call.arguments[0][0].start
    if recorded == "0":
        return Update("false", (Edit(start, start, "!"),))
    return Update("true", (Edit(start, start + 1, ""),))


def _integer(expectation: Expectation, value: int) -> str:
    """Spell it as the old value was spelled: as a character, in hexadecimal or in decimal."""
    if expectation.old.startswith("'") and CHAR.limits()[0] <= value <= 126:
        return literals.character(value) if value >= 0 else str(value)
    ctype = LONG if expectation.compared is Compared.SIGNED else _UNSIGNED_LONG
    return literals.integer(value, ctype, in_hex=expectation.old.lower().startswith("0x"))


def _with_real(expectation: Expectation, recorded: str) -> Update:
    """A value that rounding has touched gets a tolerance, as it would in a new test."""
    macro, ctype = f"ck_assert_{expectation.family}", _REALS[expectation.family]
    value = _real_value(recorded, ctype)
    if isinstance(value, float) and math.isnan(value):
        return _with_macro(expectation, f"{macro}_nan", "NAN", [])
    is_finite = isinstance(value, Fraction) or math.isfinite(value)
    near = literals.approximately(value, ctype, 0.0) if is_finite else None
    if expectation.last and is_finite:
        text, tolerance = near or (literals.real(value, ctype), "0")
        if _magnitude(tolerance) <= _magnitude(shown(expectation.last)):
            return _with_value(expectation, text)
        return _with_macro(expectation, f"{macro}_eq_tol", text, [text, tolerance])
    if near and not literals.is_round(value, ctype):
        return _with_macro(expectation, f"{macro}_eq_tol", near[0], list(near))
    text = literals.real(value, ctype)
    if expectation.call.name.text == f"{macro}_eq":
        return _with_value(expectation, text)
    return _with_macro(expectation, f"{macro}_eq", text, [text])


def _real_value(recorded: str, ctype: CType) -> float | Fraction:
    """Read what printf's %La wrote. Only a long double can have more bits than Python's float."""
    parts = re.fullmatch(r"(-?)0x(\w)\.?(\w*)p(\S+)", recorded)
    if not parts or ctype.size <= 8:
        return float.fromhex(recorded)
    exact = int(parts[1] + parts[2] + parts[3], 16) * Fraction(2) ** (int(parts[4]) - 4 * len(parts[3]))
    return float(exact) if abs(int(parts[4])) < 1000 and Fraction(float(exact)) == exact else exact


def _magnitude(tolerance: str) -> float:
    """A tolerance that is no plain number is the user's own, and is kept."""
    try:
        return float(tolerance.rstrip("fFlL"))
    except ValueError:
        return math.inf


def _with_value(expectation: Expectation, text: str) -> Update:
    return Update(text, (Edit(expectation.expected[0].start, expectation.expected[-1].end, text),))


def _with_macro(expectation: Expectation, macro: str, new: str, others: Sequence[str]) -> Update:
    """Write another assertion around the same expression."""
    call, actual = expectation.call, expectation.actual
    ending = "".join(f", {text}" for text in others) + ")"
    return Update(new, (Edit(call.name.start, actual[0].start, f"{macro}("), Edit(actual[-1].end, call.end, ending)))


def _on_one_line(literal: str) -> str:
    return re.sub(r"\n\s*", " ", literal)
