"""A test file as the user's text and Ocelot's blocks. A block's end marker has a checksum, which shows edits."""

import hashlib
import re
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path

from ocelot_lsp.base.errors import OcelotError
from ocelot_lsp.base.files import decode, encode
from ocelot_lsp.frontend.c_text import OWN_INDENT, reindented
from ocelot_lsp.frontend.tokens import squeezed

VERSION = 2
PRELUDE, MAIN = "(prelude)", "(main)"  # no function can have these names
HEAD, SUPPORT = "(head)", "(support)"  # above a source that has inline tests, and in a hand-written file

_GAP = r"(?:\s+(?:\*\s+)?)"  # a formatter may fold a long comment
_MARKER = re.compile(
    rf"^(?:\ufeff)?[ \t]*/\* ocelot:(begin|end){_GAP}(\S+)(?:{_GAP}v(\d+){_GAP}(\w+))?\s+\*/[ \t]*(?:\r?\n|\Z)",
    re.MULTILINE,
)


@dataclass(frozen=True)
class MarkedBlock:
    name: str  # a function's; with "-2" and so on for tests that were added beside its others
    begin: str
    body: str
    end: str
    checksum: str
    version: int = VERSION

    @property
    def text(self) -> str:
        return self.begin + self.body + self.end

    @cached_property
    def edited(self) -> bool:
        return self.checksum != _checksum(self.body, self.version)

    @cached_property
    def function(self) -> str:
        return self.name.partition("-")[0]

    @property
    def holds_tests(self) -> bool:
        return not self.name.startswith("(")

    def with_body(self, body: str) -> "MarkedBlock":
        """Return the block after a change by Ocelot, which leaves it as edited or unedited as it was."""
        if self.edited or body == self.body:
            return replace(self, body=body)
        checksum = _checksum(body, VERSION)
        indent, line_end = self.end[: self.end.index("/*")], self.end.rpartition("*/")[2]
        return MarkedBlock(self.name, self.begin, body, indent + _end_marker(self.name, checksum) + line_end, checksum)


@dataclass(frozen=True)
class TestFile:
    pieces: tuple[str | MarkedBlock, ...] = ()
    newline: str = "\n"
    indent: str = OWN_INDENT  # one level, in new blocks

    @cached_property
    def blocks(self) -> list[MarkedBlock]:
        return [piece for piece in self.pieces if isinstance(piece, MarkedBlock)]

    @cached_property
    def text(self) -> str:
        return "".join(piece if isinstance(piece, str) else piece.text for piece in self.pieces)

    @property
    def is_all_ocelots(self) -> bool:
        """Whether the user has neither edited a block nor written anything between them."""
        return not any(piece.strip() if isinstance(piece, str) else piece.edited for piece in self.pieces)

    def find(self, name: str) -> MarkedBlock | None:
        return next((block for block in self.blocks if block.name == name), None)

    def block_at(self, line: int) -> MarkedBlock | None:
        """Return the block that holds a line, counting from 1."""
        for piece in self.pieces:
            line -= (piece if isinstance(piece, str) else piece.text).count("\n")
            if line <= 0:
                return piece if isinstance(piece, MarkedBlock) else None
        return None

    def line_of(self, block: MarkedBlock) -> int:
        return self._first_lines[block.name]

    @cached_property
    def _first_lines(self) -> dict[str, int]:
        lines, line = {}, 1
        for piece in self.pieces:
            if isinstance(piece, MarkedBlock):
                lines[piece.name] = line
            line += (piece if isinstance(piece, str) else piece.text).count("\n")
        return lines

    def in_own_style(self, text: str) -> str:
        """Give text that Ocelot has rendered the indentation and the line ends of this file."""
        return reindented(text, self.indent).replace("\n", self.newline)

    def new_block(self, name: str, body: str) -> MarkedBlock:
        """Return a block with this body. If the file has it already and only its layout differs, return that one."""
        old = self.find(name)
        if old and not old.edited and squeezed(old.body) == squeezed(body):
            return old
        checksum = _checksum(body, VERSION)
        begin, end = begin_marker(name) + self.newline, _end_marker(name, checksum) + self.newline
        return MarkedBlock(name, begin, self.in_own_style(body), end, checksum)


def _end_marker(block_name: str, checksum: str) -> str:
    return f"/* ocelot:end {block_name} v{VERSION} {checksum} */"


def begin_marker(block_name: str) -> str:
    return f"/* ocelot:begin {block_name} */"


def is_own_suite(data: bytes) -> bool:
    """Say whether this is a file that Ocelot started, or a source with inline tests."""
    return encode(begin_marker(PRELUDE)) in data


def parse_test_file(data: bytes | None, path: Path) -> TestFile:
    text = decode(data or b"")
    if not text.strip():
        return TestFile()
    file = split_blocks(text, path)
    if not file.blocks:
        raise OcelotError(
            f"{path} exists and was not written by Ocelot or with a framework that it knows,"
            " so it was left alone. Write to another file."
        )
    require_frame(file, path)
    return file


def require_frame(file: TestFile, path: Path) -> None:
    if lost := next((name for name in (PRELUDE, MAIN) if not file.find(name)), None):
        raise OcelotError(f"{path} has lost its '{lost}' markers. Restore them, or write to another file.")


def split_blocks(text: str, path: Path) -> TestFile:
    pieces: list[str | MarkedBlock] = []
    opened: re.Match[str] | None = None
    names, done = set[str](), 0
    for marker in _MARKER.finditer(text):
        kind, name, version, checksum = marker.groups()
        if version and int(version) > VERSION:
            raise OcelotError(f"{path} was written by a newer Ocelot. Upgrade, or write to another file.")
        if kind == "begin" and not opened and name not in names:
            opened = marker
            names.add(name)
        elif kind == "end" and opened and opened[2] == name:
            start = opened.end() - len(opened[0].removeprefix("\ufeff"))
            begin, body = text[start : opened.end()], text[opened.end() : marker.start()]
            pieces += (
                text[done:start],
                MarkedBlock(name, begin, body, marker[0], checksum or "", int(version or VERSION)),
            )
            opened, done = None, marker.end()
        else:
            raise _damaged(path, text, opened or marker)
    if opened:
        raise _damaged(path, text, opened)
    return TestFile((*pieces, text[done:]), "\r\n" if 2 * text.count("\r\n") > text.count("\n") else "\n")


def _damaged(path: Path, text: str, marker: re.Match[str]) -> OcelotError:
    line = text.count("\n", 0, marker.start()) + 1
    return OcelotError(f"{path}:{line}: this marker has no partner, or is doubled. Restore the pair, or remove both.")


def _checksum(body: str, version: int) -> str:
    """Return the checksum of a block.

    In version 1 only line ends do not count. From version 2 on, nothing that a formatter changes does.
    """
    text = body.replace("\r\n", "\n") if version == 1 else squeezed(body)
    return hashlib.sha256(encode(text)).hexdigest()[:8]
