"""Finds the macro that a constant was written as. A literal 0 is not `IDLE` merely because `IDLE` stands nearby."""

from collections.abc import Sequence

from ocelot_lsp.base.files import decode
from ocelot_lsp.frontend.macros import Macros
from ocelot_lsp.frontend.preprocess import Preprocessed
from ocelot_lsp.frontend.tokens import tokenize, unwrapped
from ocelot_lsp.frontend.tree import Node


def macro_behind(constant: Node, preprocessed: Preprocessed, macros: Macros, lines: Sequence[str]) -> str | None:
    """Return the macro whose expansion is this very constant, or None if it is a literal or if that is unclear.

    `lines` are the source's, from the constant's own line to a few lines on. The constant is the Nth occurrence of its
    tokens on its preprocessed line, so it comes from the Nth place on the source's line that yields those tokens.
    """
    text = preprocessed.text
    tokens = list(unwrapped(tokenize(decode(text[constant.start : constant.end]))))
    written = _first_line(lines, macros)
    candidates = frozenset(
        name
        for name in macros.used_by(written)
        if not macros.takes_arguments(name) and list(unwrapped(macros.expand([name]))) == tokens
    )
    if not candidates:
        return None

    expanded = macros.expand(written, hidden=candidates)
    origins: list[str | None] = []
    for position, token in enumerate(expanded):
        if token in candidates:
            origins.append(token)
        elif expanded[position : position + len(tokens)] == tokens:
            origins.append(None)

    start, end = _line_around(constant, preprocessed)
    if _occurrences(tokens, text[start:end]) == len(origins):
        earlier = _occurrences(tokens, text[start : constant.start])
        return origins[earlier] if earlier < len(origins) else None
    # The counts differ where a macro's arguments span lines, since compilers lay those out in their own ways.
    return None


def _first_line(lines: Sequence[str], macros: Macros) -> list[str]:
    """Return the tokens of the first line, with all the arguments of a macro that starts on it."""
    tokens = tokenize("\n".join(lines) + "\n")
    # The empty comment ends one that starts on this line and runs on.
    count = len(tokenize("".join(lines[:1]) + " /**/\n"))
    end = 0
    while end < min(count, len(tokens)):
        end = macros.use_end(tokens, end)
    return tokens[:end]


def _line_around(node: Node, preprocessed: Preprocessed) -> tuple[int, int]:
    """Return the extent of the text that comes from the node's line. gcc splits it around a system header's macros."""
    text = preprocessed.text

    def place_of(offset: int) -> tuple[str, int]:
        return preprocessed.mark_at(offset).file, preprocessed.line_of(offset)

    def belongs(line_start: int) -> bool:
        return text.startswith(b"#", line_start) or place_of(line_start) == place_of(node.start)

    start = text.rfind(b"\n", 0, node.start) + 1
    while start > 0 and belongs(previous := text.rfind(b"\n", 0, start - 1) + 1):
        start = previous
    end = text.find(b"\n", node.end)
    while end >= 0 and belongs(end + 1):
        end = text.find(b"\n", end + 1)
    return start, len(text) if end < 0 else end


def _occurrences(tokens: list[str], text: bytes) -> int:
    found = tokenize(decode(text) + "\n")
    return len([position for position in range(len(found)) if found[position : position + len(tokens)] == tokens])
