"""A buffer's text as the protocol counts it: lines, columns and edits."""

import re
from bisect import bisect_left
from collections.abc import Sequence
from itertools import accumulate

from lsprotocol import types
from pygls.workspace import PositionCodec

_LINE_END = re.compile(r"\r\n|\r|\n")  # `str.splitlines` also splits at a form feed, and editors do not


def split_lines(text: str) -> list[str]:
    """Return the lines without their ends. The last is empty if the text ends with a line end."""
    return _LINE_END.split(text)


def common_start(one: Sequence[str], other: Sequence[str]) -> int:
    """Return how many lines are the same at the start of both."""
    differing = (at for at, (first, second) in enumerate(zip(one, other, strict=False)) if first != second)
    return next(differing, min(len(one), len(other)))


def newline_of(text: str) -> str:
    return "\r\n" if 2 * text.count("\r\n") > text.count("\n") else "\n"


def reads_the_same(one: str, other: str) -> bool:
    """Say whether two texts differ only in what editors change unasked: a BOM, the kind of line end, the final one."""
    first, second = (_LINE_END.sub("\n", text).removeprefix("\ufeff").rstrip("\n") for text in (one, other))
    return first == second


class Lines:
    """Turns places in a text into positions, in the encoding that the editor chose. Lines count from 0."""

    def __init__(self, text: str, encoding: str) -> None:
        self._lines = split_lines(text)
        self._codec = PositionCodec(encoding)

    def start(self, line: int) -> types.Position:
        """Past the last line, this is the end of the text."""
        return types.Position(line, 0) if line < len(self._lines) else self.end(line)

    def end(self, line: int) -> types.Position:
        line = min(line, len(self._lines) - 1)
        return self._at(line, len(self._lines[line]))

    def word(self, line: int, word: str) -> types.Range:
        """Return where `word` stands in a line, or else the start of that line."""
        text = self._lines[line] if line < len(self._lines) else ""
        alone = rf"(?<![\w$]){re.escape(word)}(?![\w$])"
        if found := re.search(rf"{alone}(?=\s*\()", text) or re.search(alone, text):
            return types.Range(self._at(line, found.start()), self._at(line, found.end()))
        return types.Range(self.start(line), self.start(line))

    def span(self, line: int, start: int, end: int) -> types.Range:
        """Return the range in a line from one number of characters to another."""
        return types.Range(self._at(line, start), self._at(line, end))

    def code(self, line: int, wanted: str = "") -> types.Range:
        """Return where `wanted` stands in a line, however it is spaced, or else the line without its indentation."""
        line = min(line, len(self._lines) - 1)
        text, pattern = self._lines[line], r"\s*".join(map(re.escape, "".join(wanted.split())))
        if found := wanted and re.search(rf"(?<!\w){pattern}(?!\w)", text):
            return self.span(line, *found.span())
        return self.span(line, len(text) - len(text.lstrip()), len(text))

    def before(self, position: types.Position) -> str:
        """Return the text of a position's line, up to it."""
        text = self._lines[position.line] if position.line < len(self._lines) else ""
        return text[
            : bisect_left(range(len(text)), position.character, key=lambda end: self._at(position.line, end).character)
        ]

    def edited(self, edits: Sequence[types.TextEdit]) -> str:
        """Return the text with edits that are in order, and with plain line ends where they leave it alone."""
        text, starts = "\n".join(self._lines), [0, *accumulate(len(line) + 1 for line in self._lines)]
        for edit in reversed(edits):
            places = edit.range.start, edit.range.end
            start, end = (starts[min(at.line, len(self._lines))] + len(self.before(at)) for at in places)
            text = text[:start] + edit.new_text + text[end:]
        return text

    def replacement(self, first: int, end: int, lines: Sequence[str]) -> types.TextEdit:
        """Return the edit that puts `lines`, with their ends, in place of those from `first` up to `end`."""
        return types.TextEdit(types.Range(self.start(first), self.start(end)), "".join(lines))

    def _at(self, line: int, characters: int) -> types.Position:
        before = self._lines[line][:characters] if line < len(self._lines) else ""
        return types.Position(line, self._codec.client_num_units(before))
