"""Finds the outermost definitions in a test file that a person wrote."""

import re
from collections.abc import Iterator

from ocelot_lsp.frontend.c_text import masked
from ocelot_lsp.frontend.lexemes import DIRECTIVE

_DIRECTIVE = re.compile(DIRECTIVE, re.MULTILINE)
_GAP = re.compile(r"\s*END_TEST\b;?|")
_BLANK_LINES = re.compile(r"(?:[ \t]*\r?\n)*")


def bare_code(text: str) -> str:
    """Return the text with spaces for its comments and literals, and with "#" for each character of a directive."""
    return _DIRECTIVE.sub(lambda directive: "#" * len(directive[0]), masked(text))


def start_of_definition_at(text: str, offset: int) -> int:
    """Return the place above the definition that holds the offset, and above its comment."""
    code = bare_code(text)
    return next((above(text, code, after) for after, _, closing in bodies_in(code) if offset < closing), len(text))


def bodies_in(code: str) -> Iterator[tuple[int, int, int]]:
    """Yield, for each outermost pair of braces: the end of whatever came before its declaration, and the two braces."""
    depth, after, opening = 0, 0, 0
    for token in re.finditer(r"[{};]|#+", code):
        if token[0] == "{":
            opening, depth = opening if depth else token.start(), depth + 1
        elif token[0] == "}" and depth:
            depth -= 1
            if not depth:
                yield after, opening, token.start()
        if not depth:
            after = token.end()


def above(text: str, code: str, after: int) -> int:
    after = next(_GAP.finditer(code, after)).end()
    rest, line_end, _ = code[after:].partition("\n")
    start = after + len(rest + line_end) if after and not rest.strip() else after
    return next(_BLANK_LINES.finditer(text, start)).end()
