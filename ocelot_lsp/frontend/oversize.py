"""Refuses, by its tokens alone, code that is so far past the limits that parsing or compiling it would take minutes."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path

from ocelot_lsp.base.errors import OcelotError
from ocelot_lsp.frontend.lexemes import LITERAL
from ocelot_lsp.frontend.preprocess import Preprocessed

MAX_BRACKETS = 4096  # within each other
_MAX_IN_STATEMENT = 16_384  # tokens; a pair of brackets counts as one, with all that it holds
_MAX_ELSE_IFS = 8192  # in one block; they would make more goals than a function may have
_MAX_IN_FUNCTION = 500_000  # tokens

_BRACE = re.compile(rf"{LITERAL}|\{{|\}}".encode())
_TOKEN = re.compile(rf"^#.*|({LITERAL}|else\s+if\b|[\w$.]+|&&|\|\||\S)".encode(), re.MULTILINE)


@dataclass
class _Bracket:
    """The counts directly inside one open bracket."""

    in_statement: int = 0
    in_element: int = 0  # since the last comma, since a table may be as long as it likes
    else_ifs: int = 0


@lru_cache(maxsize=1)  # one text is often parsed several times
def refuse_oversized(preprocessed: Preprocessed) -> None:
    """Raise an error that names the line and the limit, if the text is past one."""
    for start, end in _definitions(preprocessed.text):
        if end - start <= _MAX_IN_STATEMENT or preprocessed.mark_at(end).system:
            continue
        if excess := next(_excesses(preprocessed.text, start, end), None):
            offset, words = excess
            place = f"{Path(preprocessed.mark_at(offset).file).name}:{preprocessed.line_of(offset)}"
            raise OcelotError(f"{place}: {words}, which is the limit. Split that code, or check the macros it uses.")


def _definitions(text: bytes) -> Iterator[tuple[int, int]]:
    """Cut the text after each outermost pair of braces. The contents of a table at file scope are left out."""
    start, opening, depth = 0, 0, 0
    for found in _BRACE.finditer(text):
        if found[0] == b"{":
            opening = opening if depth else found.start()
            depth += 1
        elif found[0] == b"}" and depth:
            depth -= 1
            if not depth:
                is_table = text[start:opening].rstrip().endswith(b"=")
                yield start, opening if is_table else found.end()
                start = found.end()
    yield start, len(text)


def _excesses(text: bytes, start: int, end: int) -> Iterator[tuple[int, str]]:
    opened, in_function = [_Bracket()], 0
    for found in _TOKEN.finditer(text, start, end):
        token, bracket = found[1], opened[-1]
        if not token:
            continue
        if len(opened) > 1 and (in_function := in_function + 1) > _MAX_IN_FUNCTION:
            yield found.start(), f"a function has over {_MAX_IN_FUNCTION:,} tokens"
        bracket.in_statement += 1
        bracket.in_element += 1
        if bracket.in_element > _MAX_IN_STATEMENT or (token in b";)" and bracket.in_statement > _MAX_IN_STATEMENT):
            yield found.start(), f"a statement has over {_MAX_IN_STATEMENT:,} tokens"
        if token in b"([{":
            opened.append(_Bracket())
            if len(opened) > MAX_BRACKETS + 1:
                yield found.start(), f"brackets are nested over {MAX_BRACKETS:,} deep"
        elif token in b")]}" and len(opened) > 1:
            opened.pop()
            if token == b"}":
                opened[-1].in_statement = opened[-1].in_element = 0
        elif token == b";":
            bracket.in_statement = bracket.in_element = 0
        elif token == b",":
            bracket.in_element = 0
        elif token.startswith(b"else") and token.split() == [b"else", b"if"]:
            bracket.else_ifs += 1
            if bracket.else_ifs > _MAX_ELSE_IFS:
                yield found.start(), f"a block has over {_MAX_ELSE_IFS:,} `else if`"
