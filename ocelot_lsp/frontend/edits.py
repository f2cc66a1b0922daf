"""Edits to preprocessed text, by byte offset."""

import re
from typing import NamedTuple

from ocelot_lsp.base.files import encode
from ocelot_lsp.frontend.tree import Is, Node

# What these make would die with a statement expression, or they may not stand inside one.
FRAGILE = re.compile(r"(__builtin_|__|_)?(alloca.*|(sig)?setjmp|vfork)")
_WORD, _END_OF_WORD = re.compile(rb"\w"), re.compile(rb"(?<=\w)(?!\w)")
_LINE_STRUCTURE = re.compile(rb"^# \d.*|\n", re.MULTILINE)


def is_fragile(node: Node) -> bool:
    return any(part.kind is Is.LITERAL or FRAGILE.fullmatch(part.callee) for part in node.walk())


def as_spaces(text: bytes) -> bytes:
    """Return as many bytes, with spaces in place of all but the line ends and the directives."""
    return re.sub(rb"(?m)^(#.*)|[^\n]", lambda found: found[1] or b" ", text)


class Change(NamedTuple):
    """The span that one edit replaces, and the span of what stands in its place."""

    start: int
    end: int
    new_start: int
    new_end: int


class Edits:
    def __init__(self, text: bytes) -> None:
        self.text = text
        self._edits: list[tuple[tuple[int, ...], int, int, str | bytes]] = []

    def wrap(self, node: Node, before: str, after: str) -> None:
        """Put text before and after a node. Of two wraps of the same span, the earlier is the outer."""
        size, order = node.end - node.start, len(self._edits)
        self._edits.append(((node.start, 2, -size, order), node.start, node.start, self._apart(node.start, before)))
        self._edits.append(((node.end, 0, size, -order), node.end, node.end, after))

    def _apart(self, start: int, text: str | bytes) -> bytes:
        """Keep new text from joining the word before it, as it would in `return(x)` or `else*p = 0`."""
        new = encode(text) if isinstance(text, str) else text
        return b" " + new if _END_OF_WORD.match(self.text, start) and _WORD.match(new) else new

    def replace(self, start: int, end: int, text: str | bytes) -> None:
        self._edits.append(((start, 1 if start == end else 3, len(self._edits)), start, end, self._apart(start, text)))

    def blank(self, start: int, end: int, text: str) -> None:
        """Replace a span with the text. What follows keeps its line numbers."""
        self.replace(start, end, encode(text) + b"".join(_LINE_STRUCTURE.findall(self.text, start, end)))

    def replace_operator(self, node: Node, text: str) -> None:
        between = re.compile(rb"^#.*|(" + re.escape(node.name.encode()) + rb")", re.MULTILINE)
        found = between.finditer(self.text, node.children[0].end, node.children[1].start)
        self.replace(*next(match for match in found if match[1]).span(), text)

    def changes(self, shift: int) -> list[Change]:
        """Return where each edit lands, if the new text starts at the offset `shift`."""
        changes = []
        for _, start, end, text in sorted(self._edits):
            size = len(encode(text) if isinstance(text, str) else text)
            changes.append(Change(start, end, start + shift, start + shift + size))
            shift += size - (end - start)
        return changes

    def apply(self, start: int = 0, end: int | None = None) -> bytes:
        """Return a span of the text with the edits made. The span must hold all the edits."""
        pieces, done = [], start
        for _, first, last, text in sorted(self._edits):
            pieces += [self.text[done:first], encode(text) if isinstance(text, str) else text]
            done = last
        return b"".join([*pieces, self.text[done:end]])
