"""The tests in the text of a block, whoever wrote or formatted them, and the changes that Ocelot makes to that text."""

import re
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import lru_cache
from itertools import pairwise
from typing import NamedTuple

from ocelot_lsp.frontend.c_text import masked
from ocelot_lsp.frontend.tokens import Token, identifiers, is_identifier, join, located_tokens, squeezed

_OPENERS, _CLOSERS = ("(", "[", "{"), (")", "]", "}")
_DIRECTIVE_OR_BLANK_LINES = re.compile(r"(?:[^\n]*\n)?(?:[ \t]*(?:#[^\n]*)?\r?\n)*")
_BLANK_LINES = re.compile(r"[ \t]*(?:\r?\n)?(?:[ \t]*\r?\n)*")
_CASE_NAME = re.compile(r'\btcase_create\s*\(\s*"([^"\\\n]*)"')


class Edit(NamedTuple):
    start: int
    end: int
    text: str


@dataclass(frozen=True)
class Definition:
    """A test, or anything else that a block defines, such as a callback or the function that registers the tests."""

    name: str
    start: int  # of the comments above it
    end: int
    tokens: Sequence[Token]  # of a test, those of its body with the braces
    is_test: bool = False

    @property
    def code(self) -> str:
        """Its text without comments and layout."""
        return squeezed(" ".join(token.text for token in self.tokens))

    @property
    def is_helper(self) -> bool:
        """It is neither a test, nor the function that registers the tests, nor a prototype."""
        is_prototype = [token.text for token in self.tokens[-2:]] == [")", ";"]
        return not (self.is_test or is_prototype or self.mentions("tcase_create"))

    @property
    def is_balanced(self) -> bool:
        words = [token.text for token in self.tokens]
        return all(words.count(a) == words.count(b) for a, b in zip(_OPENERS, _CLOSERS, strict=True))

    def mentions(self, name: str) -> bool:
        return any(token.text == name for token in self.tokens)


class Call(NamedTuple):
    """A call of a function or a macro, from its name to its closing parenthesis."""

    name: Token
    arguments: list[Sequence[Token]]
    end: int


@lru_cache(maxsize=256)
def definitions_in(body: str) -> tuple[Definition, ...]:
    tokens, found, at = located_tokens(body), [], 0
    starts = [index for index, token in enumerate(tokens) if token.text == "START_TEST" and index + 4 < len(tokens)]
    while at < len(tokens):
        limit = next((index for index in starts if index > at), len(tokens))
        start = _start_of_comments(body, tokens[at - 1].end if at else 0, tokens[at].start)
        if at in starts:
            last = _last_of_test(tokens, at, limit)
            inside = [token for token in tokens[at + 4 : last + 1] if token.text != "END_TEST"]
            found.append(Definition(tokens[at + 2].text, start, tokens[last].end, inside, is_test=True))
        else:
            last = _last_of_declaration(tokens, at, limit)
            found.append(
                Definition(_declared_name(tokens[at : last + 1]), start, tokens[last].end, tokens[at : last + 1])
            )
        at = last + 1
    return tuple(found)


def tests_in(body: str) -> list[Definition]:
    return [each for each in definitions_in(body) if each.is_test]


def case_names_in(body: str) -> list[str]:
    """Return the names under which Check knows the block's test cases. The user may have changed them."""
    return _CASE_NAME.findall(body)


def calls_in(tokens: Sequence[Token], names: re.Pattern[str]) -> list[Call]:
    calls = []
    for at, token in enumerate(tokens[:-1]):
        is_member = at > 0 and tokens[at - 1].text in (".", "->")
        if tokens[at + 1].text == "(" and names.fullmatch(token.text) and not is_member:
            last = _partner(tokens, at + 1, len(tokens))
            calls.append(Call(token, split_at(tokens[at + 2 : last], ","), tokens[last].end))
    return calls


def shown(tokens: Sequence[Token]) -> str:
    """Return the tokens as one line of C."""
    return join([token.text for token in tokens])


def split_at(tokens: Sequence[Token], separator: str) -> list[Sequence[Token]]:
    """Split at each separator that stands inside no brackets."""
    parts, start, at = [], 0, 0
    while at < len(tokens):
        if tokens[at].text in _OPENERS:
            at = _partner(tokens, at, len(tokens))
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


def with_empty_tests(body: str, names: Collection[str]) -> str:
    """Empty the named tests and blank the named helpers, so that a scratch copy builds although they do not."""
    named = (each for each in definitions_in(body) if each.name in names and each.tokens)
    edits = (in_place_of(body, each.tokens[0].start, each.end, "{} END_TEST" if each.is_test else "") for each in named)
    return edited(body, edits)


def without_tests(body: str, names: Collection[str], used_elsewhere: Collection[str]) -> str:
    """Remove the named tests, the lines that register them, and the helpers that only they used."""
    edits = [_removal(body, test.start, test.end) for test in tests_in(body) if test.name in names]
    for call in registrations_in(body):
        if registered_name(call) in names:
            edits.append(_removal_of_statement(body, call))
    body = edited(body, edits)
    while unused := next((each for each in definitions_in(body) if _is_unused(each, body, used_elsewhere)), None):
        body = edited(body, [_removal(body, unused.start, unused.end)])
    return body


def with_tests_of(body: str, other: str) -> str:
    """Add the tests and helpers of another block's text after those of `body`, and register them there."""
    ours, theirs = _registrar(body), _registrar(other)
    definitions = other[definitions_in(other)[0].start : theirs.start]
    lines = "".join(
        other[_line_start(other, call.name.start) : _line_end(other, call.end)] for call in registrations_in(other)
    )
    returning = next(token for token in reversed(ours.tokens) if token.text == "return")
    at = _line_start(body, returning.start)
    if body[at : returning.start].strip():
        at = returning.start
    return edited(body, [Edit(ours.start, ours.start, definitions), Edit(at, at, lines)])


def can_take_tests(body: str) -> bool:
    """Say whether the block registers its tests in the usual way, which a custom template need not do."""
    return bool(registrations_in(body)) and _registrar(body).mentions("return")


def renamed(body: str, names: Mapping[str, str]) -> str:
    """A member that has one of the names keeps it."""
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


def registrations_in(body: str) -> list[Call]:
    adding = re.compile(r"tcase_add_\w*test\w*")
    return [call for each in definitions_in(body) if not each.is_test for call in calls_in(each.tokens, adding)]


def registered_name(registration: Call) -> str:
    return "".join(token.text for argument in registration.arguments[1:2] for token in argument)


def _registrar(body: str) -> Definition:
    """Return the function that registers the block's tests."""
    last = registrations_in(body)[-1]
    return next(each for each in definitions_in(body) if each.start <= last.name.start < each.end)


def _is_unused(definition: Definition, body: str, used_elsewhere: Collection[str]) -> bool:
    if not definition.is_helper:
        return False
    rest = masked(body[: definition.start] + body[definition.end :])
    return definition.name not in used_elsewhere and definition.name not in identifiers(rest)


def _removal(body: str, start: int, end: int) -> Edit:
    return Edit(start, next(_BLANK_LINES.finditer(body, end)).end(), "")


def _removal_of_statement(body: str, call: Call) -> Edit:
    start, end = call.name.start, body.index(";", call.end) + 1
    line = slice(_line_start(body, start), _line_end(body, end))
    is_alone = body[line].strip() == body[start:end]
    return Edit(line.start, line.stop, "") if is_alone else Edit(start, end, "")


def _line_start(text: str, offset: int) -> int:
    return text.rfind("\n", 0, offset) + 1


def _line_end(text: str, offset: int) -> int:
    return text.find("\n", offset) + 1 or len(text)


def _start_of_comments(body: str, previous_end: int, first_token: int) -> int:
    """Return where the comments above a definition start. The block's own record of its options is none of them."""
    block_options = re.compile(r"/\*\s*ocelot:with.*?\*/", re.DOTALL).search(body, previous_end, first_token)
    after = block_options.end() if block_options else previous_end
    pattern = _DIRECTIVE_OR_BLANK_LINES if after else _BLANK_LINES
    return next(pattern.finditer(body, after, first_token)).end() if "\n" in body[after:first_token] else after


def _last_of_test(tokens: Sequence[Token], first: int, limit: int) -> int:
    """Return the index of END_TEST, or else of the closing brace, since Check does not insist on that macro."""
    ending = next((at for at in range(first, limit) if tokens[at].text == "END_TEST"), None)
    return _partner(tokens, first + 4, limit) if ending is None else ending


def _last_of_declaration(tokens: Sequence[Token], first: int, limit: int) -> int:
    at = first
    while at < limit - 1 and tokens[at].text != ";":
        if tokens[at].text == "{" and at > first and tokens[at - 1].text == ")":
            return _partner(tokens, at, limit)
        if tokens[at].text in _OPENERS:
            at = _partner(tokens, at, limit)
        at += 1
    return min(at, limit - 1)


def _declared_name(tokens: Sequence[Token]) -> str:
    """Return the last name outside all brackets that stands before any initialiser."""
    name, at = "", 0
    while at < len(tokens) and tokens[at].text != "=":
        if tokens[at].text == "(" and [token.text for token in tokens[at + 1 : at + 2]] == ["*"]:
            return _declared_name(tokens[at + 2 : _partner(tokens, at, len(tokens))])
        if tokens[at].text in _OPENERS:
            at = _partner(tokens, at, len(tokens))
        elif is_identifier(tokens[at].text):
            name = tokens[at].text
        at += 1
    return name


def _partner(tokens: Sequence[Token], opening: int, limit: int) -> int:
    """Return the index of the bracket that closes the one at `opening`, or the last before `limit` if none does."""
    depth = 0
    for at in range(opening, limit):
        if tokens[at].text in _OPENERS:
            depth += 1
        elif tokens[at].text in _CLOSERS:
            depth -= 1
        if depth == 0:
            return at
    return limit - 1
