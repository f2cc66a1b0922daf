"""The connection to the editor.

pygls's own cannot end while stdin is open, and stops its event loop before a run can clean up.
"""

import asyncio
import os
import threading
from contextlib import suppress

from pygls.io_ import run_async
from pygls.lsp.server import LanguageServer

_STDIN, _STDOUT, _STDERR = 0, 1, 2
_CHUNK = 1 << 16


class _Reader(asyncio.StreamReader):
    async def readexactly(self, n: int) -> bytes:
        """Neovim passes on the bytes of a buffer that are not UTF-8, and the JSON parser would drop the message."""
        return (await super().readexactly(n)).decode("utf-8", "surrogateescape").encode("utf-8", "surrogatepass")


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


async def converse(server: LanguageServer) -> None:
    """Handle messages until stdin ends."""
    reader = _Reader()
    server.protocol.set_writer(_Writer())
    threading.Thread(target=_pump, args=(reader, asyncio.get_running_loop()), name="stdin", daemon=True).start()
    with suppress(asyncio.IncompleteReadError):
        await run_async(threading.Event(), reader, server.protocol, error_handler=server.report_server_error)


def _pump(reader: _Reader, loop: asyncio.AbstractEventLoop) -> None:
    with suppress(RuntimeError):  # the loop closed first
        with suppress(OSError):
            while data := os.read(_STDIN, _CHUNK):
                loop.call_soon_threadsafe(reader.feed_data, data)
        loop.call_soon_threadsafe(reader.feed_eof)
