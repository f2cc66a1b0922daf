"""Evaluates the C constants that a user types: `-5`, `'a'`, `INT_MAX - 1`, `(uint8_t)~0u`, `sizeof p->name`.

Plain numbers are read here. Anything else is appended to the preprocessed source, and libclang gives its value.
"""

import math
import re
import sys
from collections.abc import Iterable, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from difflib import get_close_matches

from ocelot_lsp.base.files import encode
from ocelot_lsp.base.observer import Observer
from ocelot_lsp.frontend.float32 import FLT_MAX
from ocelot_lsp.frontend.macros import Macros
from ocelot_lsp.frontend.parse import parse
from ocelot_lsp.frontend.tokens import identifiers, is_identifier, tokenize, unwrapped
from ocelot_lsp.frontend.tree import Is
from ocelot_lsp.frontend.unit import Function, Parameter, Unit
from ocelot_lsp.inputs.slots import Number
from ocelot_lsp.project.flags import Flags

_WIDTHS = {"SCHAR": 8, "SHRT": 16, "INT": 32, "LONG": 64, "LLONG": 64, "INT8": 8, "INT16": 16, "INT32": 32, "INT64": 64}
# These are known even if the source does not include their headers.
_LIMITS: dict[str, Number] = {
    **{f"{name}_MIN": -(1 << bits - 1) for name, bits in _WIDTHS.items()},
    **{f"{name}_MAX": (1 << bits - 1) - 1 for name, bits in _WIDTHS.items()},
    **{f"U{name}_MAX": (1 << bits) - 1 for name, bits in (_WIDTHS | {"CHAR": 8}).items()},
    "SIZE_MAX": (1 << 64) - 1,
    "FLT_MAX": FLT_MAX,
    "FLT_MIN": 2.0**-126,
    "FLT_EPSILON": 2.0**-23,
    "DBL_MAX": sys.float_info.max,
    "DBL_MIN": sys.float_info.min,
    "DBL_EPSILON": sys.float_info.epsilon,
    "INFINITY": math.inf,
    "HUGE_VAL": math.inf,
    "true": 1,
    "false": 0,
}

_INTEGER = re.compile(r"(0[xX][\da-fA-F]+|0[bB][01]+|0[0-7]*|[1-9][\d_]{0,60})([uUlL]*)", re.ASCII)
_REAL = re.compile(r"(\d+\.\d*|\.\d+|\d+(?=[eE]))([eE][-+]?\d+)?", re.ASCII)
_POWER = re.compile(r"(?<![\w.])(2|10)\s*\^\s*[1-9]")
_NOT_IN_A_CONSTANT = frozenset({";", "{", "}", "#", "##", '"', "'", "<%", "%>"})
_CLOSERS = {"(": ")", "[": "]"}
# libclang gives a value even to what C leaves undefined, and only warns.
_UNDEFINED = ("integer-overflow", "shift-overflow", "shift-count-overflow", "shift-count-negative", "division-by-zero")
_PRAGMAS = "".join(f'\n_Pragma("clang diagnostic error \\"-W{warning}\\"")\n' for warning in _UNDEFINED)


_MAX_SUGGESTED = 3
_UNKNOWN = re.compile(r"'(.*?)' is not a number, an enumerator")


class UnknownName(ValueError):
    """An expression names something that the file does not have, and the message suggests what was meant."""


@dataclass(frozen=True)
class Constant:
    value: Number  # as C computes it; where C leaves an overflow undefined, this is `exact`
    exact: Number  # as it is if no integer wraps around: `-10u` is -10, and `1 << 31` is positive


@dataclass(frozen=True)
class _Expression:
    text: str
    parameters: tuple[str, ...]  # the declarations of the parameters that it names, as it may under `sizeof`


class Constants:
    """The values of constants in one unit. Each is computed only once."""

    def __init__(self, unit: Unit, flags: Flags, observer: Observer | None = None) -> None:
        self._unit = unit
        self._flags = flags
        self._observer = observer
        macros = unit.preprocessed.macros
        self._limits = {
            name: value
            for name, value in _LIMITS.items()
            if name not in unit.names and name not in unit.preprocessed.own_macros
        }
        self._macros = Macros({name: _definition(name, value) for name, value in self._limits.items()} | macros)
        self._known: dict[_Expression, Constant | str] = {}  # a string says why there is no value

    def evaluate(self, text: str, parameters: Sequence[Parameter] = ()) -> Constant:
        """Return the value, or raise ValueError with the reason. `parameters` are in scope."""
        self.prepare([(text, parameters)])
        found = self._known[_expression(text, parameters)]
        if isinstance(found, str):
            if (unknown := _UNKNOWN.match(found)) and (meant := self._names_like(unknown[1], parameters)):
                raise UnknownName(f"{found}. Did you mean {' or '.join(meant)}?")
            raise ValueError(found)
        return found

    def _names_like(self, name: str, parameters: Sequence[Parameter]) -> list[str]:
        """Return the constants that have the name among their words, or else one that is spelled much like it.

        The enumerators of the parameters' types come first, and shut the others out.
        """
        own = [each for parameter in parameters for each, _ in parameter.type.enumerators or ()]
        macros = (
            each for each in self._unit.preprocessed.own_macros if self._unit.preprocessed.macros[each][:1] == " "
        )
        known = [*self._unit.enumerators, *sorted(macros)]
        for names in own, known:
            if found := [each for each in dict.fromkeys(names) if f"_{name.upper()}_" in f"_{each.upper()}_"]:
                return found[:_MAX_SUGGESTED]
        by_capitals = {each.upper(): each for each in (*self._limits, *known)}
        return [by_capitals[each] for each in get_close_matches(name.upper(), by_capitals, n=1, cutoff=0.7)]

    def prepare(self, wanted: Iterable[tuple[str, Sequence[Parameter]]]) -> None:
        """Evaluate many texts, each with its parameters, at the cost of at most one parse."""
        pending: dict[_Expression, list[str]] = {}
        for expression in (_expression(text, parameters) for text, parameters in wanted):
            if expression in self._known:
                continue
            tokens = self._macros.expand(tokenize(expression.text))
            if _POWER.search(expression.text):
                self._known[expression] = f"in '{expression.text}', ^ is C's exclusive or, and not a power"
            elif not _is_self_contained(tokens):
                self._known[expression] = f"'{expression.text}' is not a C constant"
            elif (value := self._plain_value(expression.text, tokens)) is not None:
                self._known[expression] = Constant(value, value)
            else:
                pending[expression] = tokens
        if pending:
            self._ask_libclang(pending)

    def _plain_value(self, text: str, tokens: Sequence[str]) -> Number | None:
        """Return the value of a limit, an enumerator or a number with no suffix. These need no parse."""
        if text in self._limits:
            return self._limits[text]
        match unwrapped(tokens):
            case [name] if self._unit.enumerators.get(name, -1) >= 0:  # a negative one may really be unsigned
                return self._unit.enumerators[name]
            case [literal] | ["+", literal]:
                return _number(literal)
            case ["-", literal] if (value := _number(literal)) is not None:
                return -value
        return None

    def _ask_libclang(self, pending: dict[_Expression, list[str]]) -> None:
        probes: dict[str, str] = {}
        for number, (expression, tokens) in enumerate(pending.items()):
            for name, version in (f"ocelot_constant_{number}", tokens), (f"ocelot_wide_{number}", _widened(tokens)):
                probes[name] = _probe(name, expression.parameters, " ".join(version))
        source = self._unit.preprocessed
        extended = replace(source, text=source.text + encode(_PRAGMAS + "".join(probes.values())))
        functions = parse(lambda: extended, self._flags, list(probes), self._observer).functions
        for number, expression in enumerate(pending):
            probe = functions.get(f"ocelot_constant_{number}")
            value, wide = _value_of(probe), _value_of(functions.get(f"ocelot_wide_{number}"))
            if value is not None:
                self._known[expression] = Constant(value, value if wide is None else wide)
            elif wide is not None:
                self._known[expression] = Constant(wide, wide)
            else:
                self._known[expression] = _complaint(expression, probe.error if probe else "")


def _expression(text: str, parameters: Sequence[Parameter]) -> _Expression:
    names = {token for token in tokenize(text) if is_identifier(token)}
    return _Expression(text, tuple(each.type.decayed().declare(each.name) for each in parameters if each.name in names))


def _definition(name: str, value: Number) -> str:
    """Write what a standard header would have after `#define name`."""
    if isinstance(value, float):
        return " __builtin_inf()" if math.isinf(value) else f" {value.hex()}"
    if value < 0:
        return f" ({value + 1} - 1)"
    is_unsigned = name.startswith(("U", "SIZE")) and value > _LIMITS["INT_MAX"]
    return f" {value}u" if is_unsigned else f" {value}"


def _number(literal: str) -> Number | None:
    integer = _INTEGER.fullmatch(literal)
    if integer and not integer[2]:
        with suppress(ValueError):
            return int(literal, 8 if re.fullmatch(r"0\d+", literal) else 0)
    return float(literal) if _REAL.fullmatch(literal) else None


def _is_self_contained(tokens: Sequence[str]) -> bool:
    """Tell whether an error in these tokens stays within them, so that the other expressions of a parse are safe."""
    expected = []
    for token in tokens:
        if token in _CLOSERS:
            expected.append(_CLOSERS[token])
        elif token in _CLOSERS.values() and (not expected or expected.pop() != token):
            return False
    return bool(tokens) and not expected and _NOT_IN_A_CONSTANT.isdisjoint(tokens)


def _widened(tokens: Sequence[str]) -> list[str]:
    """Make every integer literal a signed one of 128 bits, and every character its unsigned code."""
    widened = []
    for token in tokens:
        if _INTEGER.fullmatch(token):
            widened.append(f"((__int128){token})")
        elif re.fullmatch(r"'(\\[^']+|.)'", token):
            widened.append(f"((unsigned char){token})")
        else:
            widened.append(token)
    return widened


def _probe(name: str, parameters: Sequence[str], code: str) -> str:
    """Write a function whose last two statements are the value as a double, and its low 64 bits."""
    return (
        f"static void {name}({', '.join(parameters) or 'void'}) {{"
        f" static const __typeof__(({code})) ocelot_value = ({code});"
        " (double)ocelot_value; (unsigned long long)ocelot_value; }\n"
    )


def _value_of(probe: Function | None) -> Number | None:
    if not probe or probe.error:
        return None
    *_, real, bits = probe.body.children
    if real.kind is not Is.CONSTANT or not isinstance(real.value, float) or math.isnan(real.value):
        return None
    declared = next(node for node in probe.body.walk() if node.kind is Is.STATIC)
    if not declared.type.is_integer or not isinstance(bits.value, int):
        return real.value
    # The double says how large the integer is, and the low bits supply the digits that a double lacks.
    return bits.value + (round((real.value - bits.value) / 2**64) << 64)


def _complaint(expression: _Expression, error: str) -> str:
    if unknown := re.search(r"undeclared identifier '(.*?)'", error):
        return f"'{unknown[1]}' is not a number, an enumerator or a macro of this file"
    if expression.parameters and "sizeof" not in identifiers(expression.text):
        return f"'{expression.text}' depends on a parameter, which only a precondition can"
    return f"'{expression.text}' is not a C constant"
