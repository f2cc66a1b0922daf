"""Reads calls in C that has not been preprocessed, and edits its text by offset."""

import re
from collections.abc import Iterable, Sequence
from typing import NamedTuple

from ocelot_lsp.frontend.tokens import Token, join

OPENERS, CLOSERS = ("(", "[", "{"), (")", "]", "}")


class Edit(NamedTuple):
    start: int
    end: int
    text: str


class CallText(NamedTuple):
    """A call of a function or a macro, from its name to its closing parenthesis."""

    name: Token
    arguments: list[Sequence[Token]]
    end: int


def calls_in(tokens: Sequence[Token], names: re.Pattern[str]) -> list[CallText]:
    calls = []
    for at, token in enumerate(tokens[:-1]):
        is_member = at > 0 and tokens[at - 1].text in (".", "->")
        if tokens[at + 1].text == "(" and names.fullmatch(token.text) and not is_member:
            last = partner(tokens, at + 1, len(tokens))
            calls.append(CallText(token, split_at(tokens[at + 2 : last], ","), tokens[last].end))
    return calls


def shown(tokens: Sequence[Token]) -> str:
    """Return the tokens as one line of C."""
    return join([token.text for token in tokens])


def split_at(tokens: Sequence[Token], separator: str) -> list[Sequence[Token]]:
    """Split at each separator that stands inside no brackets."""
    parts, start, at = [], 0, 0
    while at < len(tokens):
        if tokens[at].text in OPENERS:
            at = partner(tokens, at, len(tokens))
        elif tokens[at].text == separator:
            parts.append(tokens[start:at])
            start = at + 1
        at += 1
    return [*parts, tokens[start:]]


def edited(text: str, edits: Iterable[Edit]) -> str:
    pieces, done = [], 0
    for edit in sorted(edits, key=lambda edit: (edit.start, edit.end)):
        pieces += [text[done : edit.start], edit.text]
        done = edit.end
    return "".join(pieces) + text[done:]


def in_place_of(text: str, start: int, end: int, new: str) -> Edit:
    """Return an edit after which every later line keeps its number."""
    return Edit(start, end, new + "\n" * text.count("\n", start, end))


def line_start(text: str, offset: int) -> int:
    return text.rfind("\n", 0, offset) + 1


def line_end(text: str, offset: int) -> int:
    return text.find("\n", offset) + 1 or len(text)


def partner(tokens: Sequence[Token], opening: int, limit: int) -> int:
    """Return the index of the bracket that closes the one at `opening`, or the last before `limit` if none does."""
    depth = 0
    for at in range(opening, limit):
        if tokens[at].text in OPENERS:
            depth += 1
        elif tokens[at].text in CLOSERS:
            depth -= 1
        if depth == 0:
            return at
    return limit - 1
