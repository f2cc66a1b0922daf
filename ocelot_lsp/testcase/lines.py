"""Lays statements out as lines of C. Only assertions are left to a framework."""

import re
from collections.abc import Callable
from textwrap import indent

from ocelot_lsp.frontend.lexemes import LITERAL, STRING
from ocelot_lsp.testcase.statements import (
    Assert,
    Assign,
    Call,
    Declare,
    DoWhile,
    Fail,
    ForLoop,
    If,
    Release,
    Remark,
    Statement,
)

WIDTH = 96  # of a line inside a test, without its indentation
_UP_TO_COMMA = re.compile(f"(?:{LITERAL}|[^,])+,? ?")


def line_of(statement: Statement, spell_assertion: Callable[[Assert | Fail], str]) -> str:
    """Return the statement's text, which holds newlines if it is long."""
    match statement:
        case Declare(declarator, ""):
            return f"{declarator};"
        case Declare(declarator, value, remark):
            return _wrapped(f"{declarator} = {value}; /* {remark} */" if remark else f"{declarator} = {value};")
        case Assign(target, value):
            return _wrapped(f"{target} = {value};")
        case Call(expression):
            return _wrapped(f"{expression};")
        case Release(function, argument):
            return _wrapped(f"{function}({argument});")
        case ForLoop(head, expression):
            return f"{head}\n    {expression};"
        case If(condition, then, otherwise):
            blocks = [
                "{\n" + "".join(f"{indent(line_of(each, spell_assertion), '    ')}\n" for each in arm) + "}"
                for arm in filter(None, (then, otherwise))
            ]
            return f"if ({condition}) {' else '.join(blocks)}"
        case DoWhile(body, condition):
            lines = [indent(line_of(each, spell_assertion), "    ") for each in body]
            if declared := len([each for each in body if isinstance(each, Declare)]):
                lines.insert(declared, "")
            return "\n".join(["do {", *lines, f"}} while ({condition});"])
        case Remark(text):
            return f"/* {text} */"
    return _wrapped(f"{spell_assertion(statement)};")


def _wrapped(line: str) -> str:
    """Break a long call between its arguments."""
    first, newline, rest = line.partition("\n")
    if len(first) > WIDTH and rest.startswith('    "'):  # a string of several lines starts on one of its own
        return re.sub(rf" ({STRING})$", r"\n    \1", first) + newline + rest
    if len(line) <= WIDTH or newline:
        return line
    indent = line.index("(") + 1 if "(" in line[: WIDTH // 2] else 8
    rows, row = [], ""
    for piece in _UP_TO_COMMA.findall(line):
        if row and len(row) + len(piece) > WIDTH:
            rows.append(row.rstrip())
            row = " " * indent
        row += piece
    return "\n".join([*rows, row])
