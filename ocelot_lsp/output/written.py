"""The tests in the text of a block, whoever wrote or formatted them, and the changes that Ocelot makes to that text."""

import re
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass
from functools import lru_cache
from itertools import pairwise

from ocelot_lsp.frameworks.registry import SYNTAXES
from ocelot_lsp.frameworks.syntax import Head, Syntax
from ocelot_lsp.frontend.c_text import masked
from ocelot_lsp.frontend.snippets import (
    CLOSERS,
    OPENERS,
    CallText,
    Edit,
    edited,
    in_place_of,
    line_end,
    line_start,
    partner,
)
from ocelot_lsp.frontend.tokens import Token, identifiers, is_identifier, located_tokens, squeezed

_DIRECTIVE_OR_BLANK_LINES = re.compile(r"(?:[^\n]*\n)?(?:[ \t]*(?:#[^\n]*)?\r?\n)*")
_BLANK_LINES = re.compile(r"[ \t]*(?:\r?\n)?(?:[ \t]*\r?\n)*")


@dataclass(frozen=True)
class WrittenDefinition:
    """A test, or anything else that a block defines, such as a callback or the function that registers the tests."""

    name: str
    start: int  # of the comments above it
    end: int
    tokens: Sequence[Token]  # of a test, those of its body with the braces
    syntax: Syntax | None = None  # of a test
    head: int = 0  # the offset of a test's first word
    closer: str = ""  # the word that follows a test's body

    @property
    def is_test(self) -> bool:
        return self.syntax is not None

    @property
    def code(self) -> str:
        """The text without comments and layout, and without the name of a test."""
        words = (token.text for token in self.tokens if not (self.is_test and token.text == self.name))
        return squeezed(" ".join(words))

    @property
    def is_helper(self) -> bool:
        """It is neither a test, nor the function that registers the tests, nor a prototype."""
        is_prototype = [token.text for token in self.tokens[-2:]] == [")", ";"]
        return not (self.is_test or is_prototype or any(each.is_registrar(self.tokens) for each in SYNTAXES))

    @property
    def is_balanced(self) -> bool:
        words = [token.text for token in self.tokens]
        return all(words.count(a) == words.count(b) for a, b in zip(OPENERS, CLOSERS, strict=True))

    def mentions(self, name: str) -> bool:
        return any(token.text == name for token in self.tokens)


@lru_cache(maxsize=4096)
def definitions_in(body: str) -> tuple[WrittenDefinition, ...]:
    tokens, found, at = located_tokens(body), [], 0
    heads = {
        index: (syntax, head)
        for index, token in enumerate(tokens)
        for syntax in SYNTAXES
        if token.text == syntax.first_word and (head := syntax.head_at(tokens, index))
    }
    while at < len(tokens):
        limit = next((index for index in heads if index > at), len(tokens))
        start = _start_of_comments(body, tokens[at - 1].end if at else 0, tokens[at].start)
        if at in heads:
            syntax, head = heads[at]
            last = _last_of_test(tokens, head, limit)
            inside = [token for token in tokens[head.body : last + 1] if token.text != head.closer]
            found.append(
                WrittenDefinition(head.name, start, tokens[last].end, inside, syntax, tokens[at].start, head.closer)
            )
        else:
            last = _last_of_declaration(tokens, at, limit)
            found.append(
                WrittenDefinition(_declared_name(tokens[at : last + 1]), start, tokens[last].end, tokens[at : last + 1])
            )
        at = last + 1
    return tuple(found)


def tests_in(body: str) -> list[WrittenDefinition]:
    return [each for each in definitions_in(body) if each.is_test]


def with_empty_tests(body: str, names: Collection[str]) -> str:
    """Empty the named tests and blank the named helpers, so that a scratch copy builds although they do not."""
    named = (each for each in definitions_in(body) if each.name in names and each.tokens)
    edits = (
        in_place_of(body, each.tokens[0].start, each.end, f"{{}} {each.closer}" if each.is_test else "")
        for each in named
    )
    return edited(body, edits)


def without_tests(body: str, names: Collection[str], used_elsewhere: Collection[str]) -> str:
    """Remove the named tests, the lines that register them, and the helpers that only they used."""
    edits = [_removal(body, test.start, test.end) for test in tests_in(body) if test.name in names]
    edits += (_removal_of_statement(body, call) for name, call in _registrations_in(body) if name in names)
    body = edited(body, edits)
    while unused := next((each for each in definitions_in(body) if _is_unused(each, body, used_elsewhere)), None):
        body = edited(body, [_removal(body, unused.start, unused.end)])
    return body


def with_tests_of(body: str, other: str) -> str:
    """Add the tests and helpers of another block's text after those of `body`, and register them there."""
    first = definitions_in(other)[0].start
    if not _registrations_in(other):
        newline = "\r\n" if other.endswith("\r\n") else "\n"
        return body + ("" if body.endswith(newline * 2) else newline) + other[first:]
    ours, theirs = _registrar(body), _registrar(other)
    definitions = other[first : theirs.start]
    lines = "".join(
        other[line_start(other, call.name.start) : line_end(other, call.end)] for _, call in _registrations_in(other)
    )
    returning = next(token for token in reversed(ours.tokens) if token.text == "return")
    at = line_start(body, returning.start)
    if body[at : returning.start].strip():
        at = returning.start
    return edited(body, [Edit(ours.start, ours.start, definitions), Edit(at, at, lines)])


def can_take_tests(body: str, syntax: Syntax) -> bool:
    """Say whether the block registers its tests in the usual way, which a custom template need not do."""
    if not syntax.registers_in_block:
        return True
    return bool(_registrations_in(body)) and _registrar(body).mentions("return")


def renamed(body: str, names: Mapping[str, str]) -> str:
    """Rename identifiers in a block. A member that has one of the names keeps it."""
    pairs = pairwise(located_tokens(body))
    tokens = (token for before, token in pairs if token.text in names and before.text not in (".", "->"))
    return edited(body, (Edit(token.start, token.end, names[token.text]) for token in tokens))


def beside(body: str, others: Sequence[str]) -> str:
    """Fit new text to the blocks above it. A helper that they have is shared, and one that differs gets a number."""
    known = {each.name: each.code for other in others for each in definitions_in(other) if each.is_helper}
    helpers = [each.name for each in definitions_in(body) if each.is_helper]
    numbered, number = body, 1
    while True:
        doubles = [each for each in definitions_in(numbered) if each.is_helper and each.name in known]
        if all(each.code == known[each.name] for each in doubles):
            return edited(numbered, (_removal(numbered, each.start, each.end) for each in doubles))
        number += 1
        numbered = renamed(body, {name: f"{name}_{number}" for name in helpers})


def _registrations_in(body: str) -> list[tuple[str, CallText]]:
    others = (each for each in definitions_in(body) if not each.is_test)
    return [found for each in others for syntax in SYNTAXES for found in syntax.registered(each.tokens)]


def _registrar(body: str) -> WrittenDefinition:
    """Return the function that registers the block's tests."""
    _, last = _registrations_in(body)[-1]
    return next(each for each in definitions_in(body) if each.start <= last.name.start < each.end)


def _is_unused(definition: WrittenDefinition, body: str, used_elsewhere: Collection[str]) -> bool:
    if not definition.is_helper:
        return False
    rest = masked(body[: definition.start] + body[definition.end :])
    return definition.name not in used_elsewhere and definition.name not in identifiers(rest)


def _removal(body: str, start: int, end: int) -> Edit:
    return Edit(start, next(_BLANK_LINES.finditer(body, end)).end(), "")


def _removal_of_statement(body: str, call: CallText) -> Edit:
    start, end = call.name.start, body.index(";", call.end) + 1
    line = slice(line_start(body, start), line_end(body, end))
    is_alone = body[line].strip() == body[start:end]
    return Edit(line.start, line.stop, "") if is_alone else Edit(start, end, "")


def _start_of_comments(body: str, previous_end: int, first_token: int) -> int:
    """Return where the comments above a definition start. The block's own record of its options is none of them."""
    block_options = re.compile(r"/\*\s*ocelot:with.*?\*/", re.DOTALL).search(body, previous_end, first_token)
    after = block_options.end() if block_options else previous_end
    pattern = _DIRECTIVE_OR_BLANK_LINES if after else _BLANK_LINES
    return next(pattern.finditer(body, after, first_token)).end() if "\n" in body[after:first_token] else after


def _last_of_test(tokens: Sequence[Token], head: Head, limit: int) -> int:
    """Return the index of the word that closes a test, or else of its closing brace."""
    ending = next((at for at in range(head.body, limit) if tokens[at].text == head.closer), None)
    return partner(tokens, head.body, limit) if ending is None else ending


def _last_of_declaration(tokens: Sequence[Token], first: int, limit: int) -> int:
    at = first
    while at < limit - 1 and tokens[at].text != ";":
        if tokens[at].text == "{" and at > first and tokens[at - 1].text == ")":
            return partner(tokens, at, limit)
        if tokens[at].text in OPENERS:
            at = partner(tokens, at, limit)
        at += 1
    return min(at, limit - 1)


def _declared_name(tokens: Sequence[Token]) -> str:
    """Return the last name outside all brackets that stands before any initialiser."""
    name, at = "", 0
    while at < len(tokens) and tokens[at].text != "=":
        if tokens[at].text == "(" and [token.text for token in tokens[at + 1 : at + 2]] == ["*"]:
            return _declared_name(tokens[at + 2 : partner(tokens, at, len(tokens))])
        if tokens[at].text in OPENERS:
            at = partner(tokens, at, len(tokens))
        elif is_identifier(tokens[at].text):
            name = tokens[at].text
        at += 1
    return name
