"""Evaluates the C constants that bound a range: `-5`, `0x7F`, `'a'`, `1e-3f`, `INT_MAX - 1`, an enumerator."""

import ast
import math
import operator
import re
import sys
from collections.abc import Callable
from typing import Any

from ocelot_lsp.frontend.macros import Macros
from ocelot_lsp.frontend.tokens import is_identifier, tokenize
from ocelot_lsp.frontend.unit import Unit
from ocelot_lsp.inputs.slots import Number

FLT_MAX = float.fromhex("0x1.fffffep127")
_WIDTHS = {"SCHAR": 8, "SHRT": 16, "INT": 32, "LONG": 64, "LLONG": 64, "INT8": 8, "INT16": 16, "INT32": 32, "INT64": 64}
# Known even if the source does not include their headers.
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


def _divide(left: Any, right: Any) -> Any:
    if isinstance(left, float) or isinstance(right, float):
        return left / right
    return abs(left) // abs(right) * (1 if (left < 0) == (right < 0) else -1)


_OPERATORS: dict[type, Callable[..., Any]] = {
    ast.Add: operator.add,
    ast.Sub: operator.sub,
    ast.Mult: operator.mul,
    ast.Div: _divide,
    ast.LShift: lambda left, right: left << min(right, 256),
    ast.RShift: operator.rshift,
    ast.BitOr: operator.or_,
    ast.BitAnd: operator.and_,
    ast.USub: operator.neg,
    ast.UAdd: operator.pos,
    ast.Invert: operator.invert,
}


def evaluate(text: str, unit: Unit) -> Number:
    """Raises ValueError, with the reason."""
    macros = Macros(unit.preprocessed.macros)
    tokens = macros.expand(tokenize(text), hidden=frozenset(_LIMITS))
    values: dict[str, Number] = {}
    for index, token in enumerate(tokens):
        if token[0].isalnum() or token[0] in "_'" or (token[0] == "." and len(token) > 1):
            tokens[index] = f"v{index}"
            values[tokens[index]] = _atom(token, unit)
    try:
        return _compute(ast.parse(" ".join(tokens), mode="eval").body, values)
    except (SyntaxError, KeyError, TypeError, ValueError, ArithmeticError, RecursionError, MemoryError):
        raise ValueError(f"'{text}' is not a C constant") from None


def _compute(node: ast.expr, values: dict[str, Number]) -> Number:
    result: Number
    if isinstance(node, ast.Name):
        result = values[node.id]
    elif isinstance(node, ast.UnaryOp):
        result = _OPERATORS[type(node.op)](_compute(node.operand, values))
    elif isinstance(node, ast.BinOp):
        result = _OPERATORS[type(node.op)](_compute(node.left, values), _compute(node.right, values))
    else:
        raise ValueError
    if math.isnan(result):
        raise ValueError
    return result


def _atom(token: str, unit: Unit) -> Number:
    if is_identifier(token):
        if (known := unit.enumerators.get(token, _LIMITS.get(token))) is None:
            raise ValueError(f"'{token}' is not a number, an enumerator or a macro of this file")
        return known
    try:
        if token[0] == "'":
            return ord(token[1:-1].encode("ascii").decode("unicode_escape"))
        if whole := re.fullmatch(r"(0[xX][\da-fA-F]+|0[bB][01]+|\d+)[uUlL]*", token):
            return int(whole[1], 8 if re.fullmatch(r"0\d+", whole[1]) else 0)
        return float.fromhex(token.rstrip("fFlL")) if token[:2] in ("0x", "0X") else float(token.rstrip("fFlL"))
    except (ValueError, TypeError, OverflowError):
        raise ValueError(f"{token} is not a C constant") from None
