"""A test file as the user's text and Ocelot's blocks. A block's end marker has a checksum, which shows edits."""

import hashlib
import re
from dataclasses import dataclass
from pathlib import Path

from ocelot_lsp.base.errors import OcelotError
from ocelot_lsp.base.files import decode, encode
from ocelot_lsp.output.ctext import OWN_INDENT, reindented

VERSION = 1
PRELUDE, MAIN = "(prelude)", "(main)"  # no function can have these names
HEAD, SUPPORT = "(head)", "(support)"  # above a source that has inline tests, and in a hand-written Check file

_MARKER = re.compile(
    r"^(?:\ufeff)?[ \t]*/\* ocelot:(begin|end) (\S+)(?: v(\d+) (\w+))? \*/[ \t]*(?:\r?\n|\Z)", re.MULTILINE
)


@dataclass(frozen=True)
class Block:
    name: str  # a function's; with "-2" and so on for tests that were added beside its others
    begin: str
    body: str
    end: str
    checksum: str

    @property
    def text(self) -> str:
        return self.begin + self.body + self.end

    @property
    def edited(self) -> bool:
        return self.checksum != _checksum(self.body)

    @property
    def function(self) -> str:
        return self.name.partition("-")[0]

    @property
    def holds_tests(self) -> bool:
        return not self.name.startswith("(")


@dataclass(frozen=True)
class TestFile:
    pieces: tuple[str | Block, ...] = ()
    newline: str = "\n"
    indent: str = OWN_INDENT  # one level, in new blocks

    @property
    def blocks(self) -> list[Block]:
        return [piece for piece in self.pieces if isinstance(piece, Block)]

    @property
    def text(self) -> str:
        return "".join(piece if isinstance(piece, str) else piece.text for piece in self.pieces)

    def find(self, name: str) -> Block | None:
        return next((block for block in self.blocks if block.name == name), None)

    def block_at(self, line: int) -> Block | None:
        """The block that holds a line, counting from 1."""
        for piece in self.pieces:
            line -= (piece if isinstance(piece, str) else piece.text).count("\n")
            if line <= 0:
                return piece if isinstance(piece, Block) else None
        return None

    def line_of(self, block: Block) -> int:
        return TestFile(self.pieces[: self.pieces.index(block)]).text.count("\n") + 1

    def new_block(self, name: str, body: str) -> Block:
        body = reindented(body, self.indent)
        checksum = _checksum(body)
        parts = f"{begin_marker(name)}\n", body, f"/* ocelot:end {name} v{VERSION} {checksum} */\n"
        begin, body, end = (part.replace("\n", self.newline) for part in parts)
        return Block(name, begin, body, end, checksum)


def begin_marker(block_name: str) -> str:
    return f"/* ocelot:begin {block_name} */"


def is_own_suite(data: bytes) -> bool:
    """A file that Ocelot started, or a source with inline tests."""
    return encode(begin_marker(PRELUDE)) in data


def tcase_of(block_name: str) -> str:
    """The function that registers a block's tests."""
    function, _, number = block_name.partition("-")
    return f"{function}_tcase{number}"


def parse_test_file(data: bytes | None, path: Path) -> TestFile:
    text = decode(data or b"")
    if not text.strip():
        return TestFile()
    file = split_blocks(text, path)
    if not file.blocks:
        raise OcelotError(
            f"{path} exists and was not written by Ocelot or with Check, so it was left alone. Write to another file."
        )
    require_frame(file, path)
    return file


def require_frame(file: TestFile, path: Path) -> None:
    if lost := next((name for name in (PRELUDE, MAIN) if not file.find(name)), None):
        raise OcelotError(f"{path} has lost its '{lost}' markers. Restore them, or write to another file.")


def split_blocks(text: str, path: Path) -> TestFile:
    pieces: list[str | Block] = []
    opened: re.Match[str] | None = None
    done = 0
    for marker in _MARKER.finditer(text):
        kind, name, version, checksum = marker.groups()
        if version and int(version) > VERSION:
            raise OcelotError(f"{path} was written by a newer Ocelot. Upgrade, or write to another file.")
        if kind == "begin" and not opened and all(isinstance(piece, str) or piece.name != name for piece in pieces):
            opened = marker
        elif kind == "end" and opened and opened[2] == name:
            start = opened.start() + opened[0].startswith("\ufeff")
            pieces += (
                text[done:start],
                Block(name, text[start : opened.end()], text[opened.end() : marker.start()], marker[0], checksum or ""),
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


def _checksum(body: str) -> str:
    """Line endings do not count, since git and editors convert them."""
    return hashlib.sha256(encode(body.replace("\r\n", "\n"))).hexdigest()[:8]
