"""The ranges file, which remembers each function's ranges and preconditions. Changing it touches only single lines."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

import webencodings

from ocelot_lsp.base.errors import UsageError
from ocelot_lsp.frontend.lexemes import LITERAL
from ocelot_lsp.inputs.ranges import key_of
from ocelot_lsp.project.sources import RANGES_SUFFIX

VERSION = 1
ASSUME = "assume:"
IGNORE, UNORDERED = "ignore", "unordered"

_LINE = re.compile(r"[^\r\n]*(?:\r\n|\r|\n)|[^\r\n]+")
_CODE = re.compile(rf"(?:{LITERAL}|[^#\r\n])*")
_HEADING = re.compile(r"\[\s*((?!\d)[\w$]+)\s*\]")
_ENTRY = re.compile(r"(?:assume\s*:|(?P<path>[^=]+?)\s*=)\s*(?P<value>.*)")
_MARK = re.compile(r"(?P<word>dismiss|reject|ignore|unordered)\s*:\s*(?P<value>.*)")
_JUSTIFICATION = re.compile(r"justify\s*:\s*(?:(?P<pair>.+?)\s+because\s+(?P<reason>\S.*)|.*)")
_VERSION = re.compile(r"version\s*=\s*(\d{1,9})")
_COMMENT_COLUMN = 28


def source_of(path: Path) -> Path | None:
    """Return the source that a ranges file belongs to, or None if `path` is no ranges file."""
    return path.with_suffix("") if path.suffix == RANGES_SUFFIX else None


@dataclass(frozen=True)
class Entry:
    """A range, or with no path a precondition. Lines and columns count from 0."""

    function: str
    path: str
    value: str  # empty for no limit
    line: int
    start: int  # of the value

    @property
    def text(self) -> str:
        """The entry as `--range` or `--assume` takes it."""
        return f"{self.path}={self.value}" if self.path else self.value

    @property
    def names(self) -> list[str]:
        """The stubs that an `ignore:` or `unordered:` line lists."""
        return self.value.replace(",", " ").split()


@dataclass(frozen=True)
class Justification:
    """The user's reason why a condition can have no MC/DC pair."""

    function: str
    pair: str  # as the report names it
    reason: str
    line: int


@dataclass(frozen=True)
class BadLine:
    function: str  # empty if it spoils the whole file
    line: int
    message: str


@dataclass(frozen=True)
class _Content:
    headings: list[tuple[str, int]]
    entries: list[Entry]
    problems: list[BadLine]
    marks: list[Entry]  # the path of each is its word
    justifications: list[Justification]


@dataclass(frozen=True)
class RangesFile:
    path: Path
    text: str = ""
    encoding: webencodings.Encoding = webencodings.UTF8

    @staticmethod
    def parse(path: Path, data: bytes | None) -> "RangesFile":
        encoding = webencodings.decode(data or b"", "utf-8")[1]  # by its byte order mark, which stays in the text
        return RangesFile(path, encoding.codec_info.decode(data or b"", "surrogateescape")[0], encoding)

    @property
    def data(self) -> bytes:
        data: bytes = webencodings.encode(self.text, self.encoding, "surrogateescape")
        return data

    @cached_property
    def lines(self) -> list[str]:
        """The lines of the file, with their ends."""
        return _LINE.findall(self.text)

    @property
    def headings(self) -> list[tuple[str, int]]:
        """Each function, and its line."""
        return self._content.headings

    @property
    def problems(self) -> list[BadLine]:
        return self._content.problems

    def function_at(self, line: int) -> str | None:
        return next((name for name, start in reversed(self.headings) if start <= line), None)

    def signature_of(self, function: str) -> str:
        """Return the signature that the comment on the function's heading gives, or nothing."""
        lines = (self.lines[at] for name, at in self.headings if name == function)
        comments = (line[len(code_of(line)) + 1 :].strip() for line in lines)
        return next((comment for comment in comments if f"{function}(" in comment), "")

    def entries(self, function: str) -> list[Entry]:
        """Return a function's entries, including those with no value."""
        return [entry for entry in self._content.entries if entry.function == function]

    def ranges(self, function: str) -> list[Entry]:
        return [entry for entry in self.entries(function) if entry.path and entry.value]

    def preconditions(self, function: str) -> list[Entry]:
        return [entry for entry in self.entries(function) if not entry.path and entry.value]

    def marks(self, word: str) -> list[Entry]:
        """Return the lines that start with a word: dismissed findings, rejected invariants, or rules for stubs."""
        return [mark for mark in self._content.marks if mark.path == word and mark.value]

    def justifications(self, function: str) -> list[Justification]:
        return [each for each in self._content.justifications if each.function == function]

    def with_line(self, function: str, line: str) -> "RangesFile":
        """Add it under the function's heading, unless it is there."""
        self.check(function)
        own = (code_of(text).strip() for at, text in enumerate(self.lines) if self.function_at(at) == function)
        return self if line in own else self._with_lines(self._adding(self.lines[:], function, [f"{line}\n"]))

    def place(self, line: int) -> str:
        return f"{self.path.name}:{line + 1}"

    def check(self, function: str) -> None:
        """Raise an error if the function's part has a bad line.

        A line that cannot be read may have been meant to limit the function.
        """
        for problem in self.problems:
            if problem.function in ("", function):
                raise UsageError(f"{self.place(problem.line)}: {problem.message}")

    def with_headings(self, signatures: Mapping[str, str]) -> "RangesFile":
        """Add a heading, with the signature as a comment, for each of these functions that has none."""
        self.check("")
        lines, known = self.lines[:], {name for name, _ in self.headings}
        if not self.text.strip("\ufeff \t\r\n"):
            name = re.sub(r"[\r\n]", " ", self.path.stem)
            lines = [f"# Ranges and preconditions for Ocelot's tests of {name}.\n", f"version = {VERSION}\n"]
        for name, signature in signatures.items():
            if name not in known:
                if lines[-1].strip():
                    lines.append("\n")
                lines.append(f"[{name}]  # {signature}\n" if signature else f"[{name}]\n")
        return self._with_lines(lines)

    def with_blanks(self, function: str, comments: Mapping[str, str]) -> "RangesFile":
        """Add an empty entry, with a comment, for each of these paths that has none. The path "" is a precondition."""
        known = {key_of(entry.path) for entry in self.entries(function)}
        starts = {(f"{path} = " if path else f"{ASSUME} "): path for path in comments if key_of(path) not in known}
        added = [f"{start.ljust(_COMMENT_COLUMN - 2)}  # {comments[path]}\n" for start, path in starts.items()]
        return self._with_lines(self._adding(self.lines[:], function, added))

    def with_values(self, function: str, ranges: Mapping[str, str], preconditions: Sequence[str]) -> "RangesFile":
        """Set the given paths, where "" clears one, and replace the preconditions. Other paths stay as they are."""
        self.check(function)
        lines, entries = self.lines[:], self.entries(function)
        wanted = {key_of(path): f"{path} = {value}" if value else "" for path, value in ranges.items()}
        values = {key_of(path): value for path, value in ranges.items()}
        fresh = [text for text in preconditions if all(entry.path or entry.value != text for entry in entries)]
        for entry in entries:
            if entry.path and key_of(entry.path) in values:
                value = values[key_of(entry.path)] if wanted.pop(key_of(entry.path), "") else ""
            elif not entry.path and entry.value not in preconditions:
                value = fresh.pop(0) if fresh else ""
            else:
                continue
            lines[entry.line] = _with_value(lines[entry.line], entry, value)
        added = [*filter(None, wanted.values()), *(f"{ASSUME} {text}" for text in fresh)]
        return self._with_lines(self._adding(lines, function, [f"{line}\n" for line in added]))

    def _adding(self, lines: list[str], function: str, added: list[str]) -> list[str]:
        last = max(
            [entry.line for entry in self.entries(function)] + [at for name, at in self.headings if name == function]
        )
        lines[last + 1 : last + 1] = added
        return lines

    def _with_lines(self, lines: Sequence[str]) -> "RangesFile":
        """New lines get the file's kind of line end, and so does a last line that is no longer the last."""
        ends = re.findall(r"\r\n|\r|\n", self.text)
        newline, old = max(("\n", "\r\n", "\r"), key=ends.count), set(self.lines)
        *most, last = [line for line in lines if line]
        ended = (
            line if line in old and line[-1] in "\r\n" else line.rstrip("\r\n") + newline for line in (*most, last)
        )
        text = "".join(ended)
        return RangesFile(self.path, text if last[-1] in "\r\n" else text.removesuffix(newline), self.encoding)

    @cached_property
    def _content(self) -> _Content:
        content, function = _Content([], [], [], [], []), ""
        given: dict[tuple[str, str], int] = {}
        for number, line in enumerate(self.lines):
            uncommented = code_of(line)
            code = uncommented.strip().removeprefix("\ufeff").lstrip()
            message = ""
            if not code:
                continue
            if heading := _HEADING.fullmatch(code):
                function = heading[1]
                content.headings.append((function, number))
            elif code.startswith("["):
                function, message = "", "This is not a heading. Write a function's name in brackets, as in [parse]."
            elif not content.headings:
                message = _about_version(code)
            elif justified := _JUSTIFICATION.fullmatch(line.strip()):  # a reason may have a `#` in it
                if justified["reason"]:
                    content.justifications.append(
                        Justification(function, justified["pair"], justified["reason"], number)
                    )
                else:
                    message = "A justification needs a reason. Write 'justify: CONDITION because REASON'."
            elif mark := _MARK.fullmatch(code):
                start = len(uncommented.rstrip()) - len(mark["value"])
                content.marks.append(Entry(function, mark["word"], mark["value"], number, start))
            elif found := _ENTRY.fullmatch(code):
                start = len(uncommented.rstrip()) - len(found["value"])
                entry = Entry(function, found["path"] or "", found["value"], number, start)
                first = given.setdefault((function, key_of(entry.path)), number) if entry.value else number
                if entry.path and first != number:
                    message = f"{entry.path} already has a range, on line {first + 1}. Keep one of the two."
                else:
                    content.entries.append(entry)
            else:
                message = "This is neither a range nor a precondition. Write 'x = -5..100', or 'assume: lo <= hi'."
            content.problems.extend([BadLine(function, number, message)] if message else [])
        return content


def code_of(line: str) -> str:
    """Return a line without its comment and its end."""
    return next(_CODE.finditer(line))[0]


def _about_version(code: str) -> str:
    if not (found := _VERSION.fullmatch(code)):
        return f"Only 'version = {VERSION}' can stand here. Put ranges under a function's heading, as in [parse]."
    if int(found[1]) != VERSION:
        return f"This file has version {found[1]}, and this Ocelot reads version {VERSION}. Upgrade Ocelot."
    return ""


def _with_value(line: str, entry: Entry, value: str) -> str:
    """Return a line with another value.

    A comment keeps its column if it can. A line that is left with nothing to say is dropped.
    """
    code = code_of(line)
    rest = line[len(code) :]
    if value == entry.value:
        return line
    new = line[: entry.start] + (value if entry.value else f" {value}")
    if not rest.strip():
        return new + rest if value else ""
    return f"{new}  ".ljust(len(code)) + rest
