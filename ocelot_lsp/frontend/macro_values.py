"""The values of simple integer macros, worked out without a parse."""

import ast
import operator
import re
from collections.abc import Callable, Mapping, Sequence

_INTEGER = re.compile(r"(0[xX][\da-fA-F]+|0[bB][01]+|\d+)[uUlL]*")
_CAST = re.compile(r"\( (?:(?:unsigned|signed|const|char|short|int|long|\w+_t) )+\)")
_OPERATORS: dict[type, Callable[[int, int], int]] = {
    ast.Add: operator.add,
    ast.Sub: operator.sub,
    ast.Mult: operator.mul,
    ast.LShift: lambda value, count: value << min(count, 64),
    ast.RShift: operator.rshift,
    ast.BitOr: operator.or_,
    ast.BitAnd: operator.and_,
}


def value_of(tokens: Sequence[str], enumerators: Mapping[str, int]) -> int | None:
    """Return the value of expanded tokens, or None unless they are a sum, a product or a mask that is not negative."""

    def as_python(token: str) -> str:
        if integer := _INTEGER.fullmatch(token):
            return re.sub(r"^0(?=\d)", "0o", integer[1])
        return str(enumerators.get(token, token))

    try:
        value = _evaluated(ast.parse(_CAST.sub("", " ".join(map(as_python, tokens))).strip(), mode="eval").body)
    except (SyntaxError, ValueError, RecursionError):
        return None
    return value if value >= 0 else None


def _evaluated(node: ast.expr) -> int:
    if isinstance(node, ast.Constant) and type(node.value) is int:
        return node.value
    if isinstance(node, ast.BinOp) and type(node.op) in _OPERATORS:
        return _OPERATORS[type(node.op)](_evaluated(node.left), _evaluated(node.right))
    raise ValueError
