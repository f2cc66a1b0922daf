"""The child processes that hold libclang. One takes a tenth of a second to start, so they are kept between requests.

Each also keeps its last parse, and answers more quickly about the same text. A child ends when its socket closes.
"""

import atexit
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager
from multiprocessing.connection import Connection
from typing import Any

from ocelot_lsp.base.errors import OcelotError
from ocelot_lsp.base.observer import Observer, stop_if_cancelled
from ocelot_lsp.base.process import POLL_SECONDS, start_own_module

_MAX_IDLE = 2
_MAX_KEPT_TEXT = 4 << 20  # bytes; the parse of a longer text takes too much memory to keep
_SECONDS = 600


class _Parser:
    def __init__(self) -> None:
        self.child, ours = start_own_module("ocelot_lsp.frontend.clang")
        self.connection = Connection(ours.detach())
        self.text = b""  # of its last parse

    def close(self) -> None:
        self.connection.close()
        self.child.close()


_lock = threading.Lock()
_idle: list[_Parser] = []
_keepers: set[object] = set()  # while there are any, a parser outlives its request


def start_parser_early() -> None:
    """Have a parser ready, and keep the parsers for as long as this process lives."""
    with _lock:
        _keepers.add(start_parser_early)
        if not _idle:
            _idle.append(_Parser())


@contextmanager
def keeping_parsers() -> Iterator[None]:
    """Start a parser, and keep the parsers for as long as the block lasts."""
    with _lock:
        _keepers.add(keeper := object())
        if not _idle:
            _idle.append(_Parser())
    try:
        yield
    finally:
        with _lock:
            _keepers.remove(keeper)
        if not _keepers:
            dismiss_parsers()


@atexit.register
def dismiss_parsers() -> None:
    with _lock:
        while _idle:
            _idle.pop().close()


def ask_parser(request: tuple[object, ...], text: bytes, observer: Observer | None) -> Any:
    """`text` is what the request has parsed."""
    parser = _take(text)
    try:
        is_answer, content = _exchange(parser, request, observer)
    except BaseException:
        parser.close()
        raise
    parser.text = text
    with _lock:
        if _keepers and len(_idle) < _MAX_IDLE and len(text) <= _MAX_KEPT_TEXT and is_answer:
            _idle.append(parser)
        else:
            parser.close()
    if not is_answer:
        raise OcelotError(f"The parser failed: {content}. Please report this.")
    return content


def _take(text: bytes) -> _Parser:
    with _lock:
        _idle.sort(key=lambda parser: parser.text == text)
        while _idle:
            if (parser := _idle.pop()).child.is_running:
                return parser
            parser.close()
    return _Parser()


def _exchange(parser: _Parser, request: tuple[object, ...], observer: Observer | None) -> tuple[bool, Any]:
    deadline = time.monotonic() + _SECONDS
    try:
        parser.connection.send(request)
        while not parser.connection.poll(POLL_SECONDS):
            stop_if_cancelled(observer)
            if time.monotonic() > deadline:
                raise OcelotError(f"The parser gave no answer in {_SECONDS} s, and was stopped.")
        reply: tuple[bool, Any] = parser.connection.recv()
    except (EOFError, OSError):
        raise OcelotError(
            "libclang crashed on this file, as it does on very deep nesting. Split the deepest function."
        ) from None
    return reply
