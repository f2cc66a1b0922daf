"""Mends half-typed text enough to list its functions."""

import re
from dataclasses import replace

from ocelot_lsp.frontend.lexemes import LITERAL
from ocelot_lsp.frontend.preprocess import Preprocessed

_BRACKET = re.compile(rf"^#.*|{LITERAL}|^[A-Za-z_][^\n;=:]*\(|[(){{}}\[\]]".encode(), re.MULTILINE)
_CLOSER = {ord("("): b")", ord("["): b"]", ord("{"): b";}"}


def closing_open_bodies(preprocessed: Preprocessed) -> Preprocessed | None:
    """Return the text with its open brackets closed, or None if it has none.

    A bracket that is left open would swallow the functions after it. So whatever is open is closed at a `}` in the
    first column, or where a line starts as a definition does.
    """
    text = preprocessed.text
    insertions: list[tuple[int, bytes]] = []
    opened: list[int] = []
    for match in _BRACKET.finditer(text):
        token, start = match[0], match.start()
        if preprocessed.mark_at(start).depth or token[:1] in b"#\"'":
            continue
        if len(token) > 1 or (token == b"}" and text[start - 1] == ord("\n")):
            if token == b"}":
                keep = 1
            else:
                keep = 0 if ord("{") in opened else len(opened)
            if opened[keep:]:
                insertions.append((start, b"".join(_CLOSER[bracket] for bracket in reversed(opened[keep:]))))
                del opened[keep:]
        for bracket in token:
            if bracket in _CLOSER:
                opened.append(bracket)
            elif opened and bracket == _CLOSER[opened[-1]][-1]:
                opened.pop()
    if opened:
        insertions.append((len(text), b"".join(_CLOSER[bracket] for bracket in reversed(opened))))
    if not insertions:
        return None
    cuts = [0, *(at for at, _ in insertions), len(text)]
    pieces = (
        text[start:end] + added
        for start, end, added in zip(cuts, cuts[1:], [*(a for _, a in insertions), b""], strict=False)
    )
    marks = (
        m._replace(offset=m.offset + sum(len(added) for at, added in insertions if at < m.offset))
        for m in preprocessed.marks
    )
    return replace(preprocessed, text=b"".join(pieces), marks=tuple(marks))
