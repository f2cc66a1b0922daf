"""A look into the memory of a replay that has just finished."""

from collections.abc import Callable
from dataclasses import dataclass
from enum import IntEnum

PAGE = 4096


@dataclass(frozen=True)
class Span:
    address: int
    size: int
    freed: bool = False  # or, for a stream, closed
    before: int = 0  # where a copy of a region's bytes before the call is
    text: int = 0  # where the content of a stream is
    text_size: int = 0

    def holds(self, address: int) -> bool:
        """Say whether the address is inside the span, or just at its end."""
        return self.address <= address <= self.address + self.size


class EntryKind(IntEnum):
    CALL = 0
    INTEGER = 1
    REAL = 2
    POINTER = 3
    BYTES = 4
    UNREADABLE = 5


@dataclass(frozen=True)
class LogEntry:
    """A call of a stub, or one argument of the call before it."""

    kind: EntryKind
    label: str
    word: int
    data: bytes


class MemorySnapshot:
    """It is good only while the replay is paused."""

    def __init__(
        self,
        peek: Callable[[int], bytes | None],
        *,
        regions: dict[int, Span],
        blocks: list[Span],
        symbols: dict[int, str],
        printed: tuple[Span, Span],
        stack: range,
        error: int,
        log: list[LogEntry],
        call_count: int,
        was_left: bool,
        jump_buffer: int,
    ) -> None:
        self._peek = peek
        self._pages: dict[int, bytes | None] = {}
        self.regions = regions
        self.blocks = blocks  # what the call allocated
        self.symbols = symbols  # by address
        self.printed = printed  # to stdout and stderr
        self.stack = stack
        self.error = error  # errno
        self.log = log
        self.call_count = call_count  # of stubs, which may be more than the log holds
        self.was_left = was_left  # the target was left from a stub, or by `longjmp`
        self.jump_buffer = jump_buffer  # the address that this `longjmp` was given, or 0

    def read(self, address: int, size: int) -> bytes:
        """Fewer bytes than asked for where readable memory ends."""
        pieces = []
        for start in range(address - address % PAGE, address + size, PAGE) if size else ():
            if start not in self._pages:
                self._pages[start] = self._peek(start) if start < 1 << 63 else None
            if (page := self._pages[start]) is None:
                break
            pieces.append(page[max(address - start, 0) : address + size - start])
        return b"".join(pieces)

    def text_of(self, span: Span) -> bytes:
        return self.read(span.text, span.text_size)
