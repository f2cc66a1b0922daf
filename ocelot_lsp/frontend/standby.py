"""The parser's child takes a tenth of a second to start, so one can be started before it is needed."""

import atexit
import threading

from ocelot_lsp.base.process import Child, own_module

_lock = threading.Lock()
_waiting: list[Child] = []  # at most one. It ends by itself when this process does, as its stdin closes


def start_parser_early() -> None:
    with _lock:
        if not _waiting:
            _waiting.append(_start())


def take_parser() -> Child:
    """Return a parser process that is ready. The caller closes it."""
    with _lock:
        child = _waiting.pop() if _waiting else None
    if child and not child.is_running:
        child.close()
        child = None
    return child or _start()


@atexit.register
def dismiss_parser() -> None:
    with _lock:
        while _waiting:
            _waiting.pop().close()


def _start() -> Child:
    command, environment = own_module("ocelot_lsp.frontend.clang")
    return Child(command, env=environment)
