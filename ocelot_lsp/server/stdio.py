"""The connection to the editor.

pygls's own cannot end while stdin is open, and stops its event loop before a run can clean up.
"""

import asyncio
import os
import re
import threading
from contextlib import suppress

from ocelot_lsp.server.protocol import AnsweringProtocol

_STDIN, _STDOUT, _STDERR = 0, 1, 2
_CHUNK = 1 << 16
_CONTENT_LENGTH = re.compile(rb"Content-Length: *(\d{1,10})\b", re.IGNORECASE)


class _Writer:
    """Takes stdout for itself: whatever else is printed goes to stderr, and cannot break a message."""

    def __init__(self) -> None:
        self._descriptor = os.dup(_STDOUT)
        os.dup2(_STDERR, _STDOUT)

    def write(self, data: bytes) -> None:
        with suppress(ConnectionError):  # the editor is gone, and the end of stdin follows
            while data:
                data = data[os.write(self._descriptor, data) :]

    def close(self) -> None:
        os.close(self._descriptor)


async def converse(protocol: AnsweringProtocol) -> None:
    """Handle messages until stdin ends."""
    reader = asyncio.StreamReader()
    protocol.set_writer(_Writer())
    threading.Thread(target=_pump, args=(reader, asyncio.get_running_loop()), name="stdin", daemon=True).start()
    with suppress(asyncio.IncompleteReadError):
        while True:
            length = _CONTENT_LENGTH.search(await reader.readuntil(b"\r\n\r\n"))
            protocol.receive(await reader.readexactly(int(length[1])) if length else b"")


def _pump(reader: asyncio.StreamReader, loop: asyncio.AbstractEventLoop) -> None:
    with suppress(RuntimeError):  # the loop closed first
        with suppress(OSError):
            while data := os.read(_STDIN, _CHUNK):
                loop.call_soon_threadsafe(reader.feed_data, data)
        loop.call_soon_threadsafe(reader.feed_eof)
