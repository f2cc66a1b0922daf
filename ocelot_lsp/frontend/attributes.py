"""Finds the functions and variables that have an attribute, such as `weak`, however the source spells it.

The text is read, and not libclang's tree, since libclang drops an attribute that comes after a definition, which gcc
obeys.
"""

import re
from bisect import bisect_left
from collections.abc import Callable, Iterator, Mapping, Set
from functools import cache, cached_property

from ocelot_lsp.base.files import decode
from ocelot_lsp.frontend.lexemes import CHARACTER, STRING
from ocelot_lsp.frontend.tokens import identifiers

_OPENING = re.compile(rb"__attribute(?:__)?\s*\(|__declspec\s*\(|\[\s*\[")
_BRACKET = re.compile(rb"[][()]")
_BOUNDARY = re.compile(rb"[;{}]")
# A quote after a digit parts a number. Each alternative starts with a plain character, which `re` finds quickly.
_LITERAL = re.compile(rf"#.*|{STRING}|'(?:(?<=u8')|(?<![\da-fA-F]')){CHARACTER[1:]}".encode())


def without_literals(text: bytes) -> bytes:
    """Replace strings, character constants and directives with spaces. Every other byte keeps its offset."""
    return _LITERAL.sub(lambda match: b" " * len(match[0]), text)


class Attributes:
    """The attributes of one preprocessed text.

    `declared` gives the name of each function and variable at file scope, by the offset of that name in each of its
    declarations. `function_ends` gives the offset after each function's body. Most texts need neither.
    """

    def __init__(
        self, text: bytes, declared: Callable[[], Mapping[int, str]], function_ends: Callable[[], Set[int]]
    ) -> None:
        self._text = text
        self._declared = cache(declared)
        self._function_ends = cache(function_ends)

    def weak(self) -> frozenset[str]:
        """Return the names whose definition the linker may replace with another file's."""
        names = self.having("weak", "weak_import", "selectany")
        names |= {decode(name) for name in re.findall(rb"#\s*pragma\s+weak\s+([^\s=]+)", self._text)}
        for listed in re.findall(rb"\.weak(?:\s|\\t)+([\w$, ]+)", self._text):  # the assembler's directive
            names |= identifiers(decode(listed))
        return frozenset(names and names & set(self._declared().values()))

    def having(self, *attributes: str) -> set[str]:
        """Return the names in each declaration that has one of the attributes.

        All the names of a declaration count, even where the attribute stands beside one of them.
        """
        word = re.compile(rb"\b(?:__)?(?:%b)(?:__)?\b" % "|".join(attributes).encode())
        names: set[str] = set()
        if not any(map(self._has_word, attributes)):
            return names
        for start, end in self._specifiers:
            if word.search(self._code, start, end):
                names |= self._declared_around(start)
        for pragma in re.findall(rb"#\s*pragma\s+clang\s+attribute.*", self._text):
            if word.search(pragma):  # it gives the attribute to a whole stretch of declarations
                names |= set(self._declared().values())
        return names

    def _has_word(self, attribute: str) -> bool:
        """Headers have many longer names that hold an attribute's, and ruling those out first saves much time."""
        word = attribute.encode()
        return bool(re.search(rb"%b(?:(?<=\b%b)|(?<=\b__%b))(?:__)?\b" % (word, word, word), self._text))

    @cached_property
    def _code(self) -> bytes:
        return without_literals(self._text)

    @cached_property
    def _specifiers(self) -> list[tuple[int, int]]:
        """The extent of each `__attribute__((...))` and `[[...]]`."""
        return [(opening.start(), self._closing(opening.start())) for opening in _OPENING.finditer(self._code)]

    def _closing(self, start: int) -> int:
        depth = 0
        for bracket in _BRACKET.finditer(self._code, start):
            depth += 1 if bracket[0] in b"([" else -1
            if depth == 0:
                return bracket.end()
        return len(self._code)

    def _declared_around(self, offset: int) -> set[str]:
        index = bisect_left(self._declaration_ends, offset + 1)
        start, end = self._declaration_ends[index - 1], self._declaration_ends[index]
        if self._code.count(b"{", start, offset) == self._code.count(b"}", start, offset):
            return {name for at, name in self._declared().items() if start <= at < end}
        # The declaration is inside a function, so the parser has not listed it.
        start = max(self._code.rfind(mark, start, offset) for mark in (b";", b"{", b"}"))
        return identifiers(decode(self._code[start : self._code.find(b";", offset)]))

    @cached_property
    def _declaration_ends(self) -> list[int]:
        return [0, *self._ends_at_file_scope(), len(self._code) + 1]

    def _ends_at_file_scope(self) -> Iterator[int]:
        depth = 0
        for boundary in _BOUNDARY.finditer(self._code):
            depth += {b"{": 1, b"}": -1}.get(boundary[0], 0)
            if depth == 0 and (boundary[0] == b";" or boundary.end() in self._function_ends()):
                yield boundary.end()
