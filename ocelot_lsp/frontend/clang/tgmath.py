"""gcc's `<tgmath.h>` makes `fabs(x)` into `__builtin_tgmath(fabsf, fabs, fabsl, ..., x)`, which libclang lacks.

Without the builtin's name that is a comma expression, whose parse gives all the types. Ocelot then chooses the function
as gcc would, and shows libclang a plain call of it.
"""

import re
from collections.abc import Callable, Sequence

from ocelot_lsp.frontend.clang.bindings import Cursor, Parsed, Type, children, lib, name_of, text_of

TGMATH = b"__builtin_tgmath"

_USE = re.compile(rb"%b[^(]*\(" % TGMATH)
_LIST_ITEM = re.compile(rb"(?m)(^#.*)|[\w,]")
_PARENTHESES, _BINARY, _FUNCTION_TYPE = 111, 114, 111
_REALS = ("_Float16", "float", "double", "long double")  # from the narrowest


def with_chosen_functions(text: bytes, parse: Callable[[bytes], Parsed]) -> bytes:
    """Return the text with a call in place of each use. An inner use goes first, since the outer needs its type."""
    uses = {found.start(): found.end() - 1 for found in _USE.finditer(text)}
    masked = bytearray(text.replace(TGMATH, b" " * len(TGMATH)))
    while uses:
        parsed, waiting = parse(bytes(masked)), {}
        for start, opening in uses.items():
            cursor = parsed.cursor_at(opening)
            if cursor.kind != _PARENTHESES:
                continue
            end = parsed.extent(cursor)[1]
            if any(opening < other < end for other in uses):
                waiting[start] = opening
                continue
            operands = _operands(children(cursor)[0])
            functions = [each for each in operands if _function_type(each).kind == _FUNCTION_TYPE]
            if functions and (arguments := operands[len(functions) :]):
                listed = slice(opening + 1, parsed.extent(arguments[0])[0])
                masked[listed] = _LIST_ITEM.sub(lambda item: item[1] or b" ", masked[listed])
                name = name_of(_chosen(functions, arguments)).encode()
                masked[start : start + len(name)] = name
        parsed.dispose()
        uses = waiting
    return bytes(masked)


def _operands(commas: Cursor) -> list[Cursor]:
    if commas.kind != _BINARY:
        return [commas]
    left, right = children(commas)
    return [*_operands(left), right]


def _function_type(operand: Cursor) -> Type:
    ctype: Type = lib.getCanonicalType(lib.getCursorType(operand))
    return ctype if ctype.kind == _FUNCTION_TYPE else lib.getPointeeType(ctype)


def _chosen(functions: Sequence[Cursor], arguments: Sequence[Cursor]) -> Cursor:
    """Return the narrowest function that takes the arguments. Only the parameters whose types vary have a say."""
    parameters = [
        [_rank(lib.getArgType(_function_type(each), at)) for at in range(len(arguments))] for each in functions
    ]
    generic = [at for at in range(len(arguments)) if len({each[at] for each in parameters}) > 1]
    given = [_rank(lib.getCursorType(arguments[at])) for at in generic]
    fitting = [
        (own[generic[0]], number)
        for number, own in enumerate(parameters)
        if generic and all(own[generic[0]][0] >= domain and own[generic[0]][1] >= width for domain, width in given)
    ]
    return functions[min(fitting)[1]] if fitting else functions[0]


def _rank(ctype: Type) -> tuple[bool, int]:
    """Return whether a type is complex, and how wide it is. An integer counts as a double."""
    words = text_of(lib.getTypeSpelling(lib.getCanonicalType(ctype))).split()
    real = " ".join(word for word in words if word not in ("_Complex", "const", "volatile"))
    return "_Complex" in words, _REALS.index(real if real in _REALS else "double")
