"""The buffers that the editor has open. They change on the event loop, and any thread may read them."""

import asyncio
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from ocelot_lsp.server.encoding import Encoded, encode_buffer
from ocelot_lsp.server.uris import path_of, real


@dataclass(frozen=True)
class Document:
    uri: str  # as the editor spells it
    path: Path  # likewise
    file: Path  # with symbolic links resolved
    version: int
    text: str

    def encoded(self) -> Encoded:
        try:
            saved = self.file.read_bytes() if self.file.is_file() else None
        except OSError:
            saved = None
        return encode_buffer(self.text, saved)


class Documents:
    def __init__(self) -> None:
        self._open: dict[Path, Document] = {}  # the latest change last; replaced and never altered, for other threads
        self._changed = asyncio.Event()

    def put(self, uri: str, version: int, text: str) -> None:
        if path := path_of(uri):
            self._publish(self._without(path) | {path: Document(uri, path, real(path), version, text)})

    def close(self, path: Path) -> None:
        self._publish(self._without(path))

    def at(self, path: Path | None) -> Document | None:
        """The buffer that the editor knows by this very path."""
        return self._open.get(path) if path else None

    def holding(self, path: Path) -> Document | None:
        """The buffer of a file, under whatever name it was opened."""
        file = real(path)
        return next((document for document in reversed(self._open.values()) if document.file == file), None)

    async def after(self, document: Document, seconds: float) -> Document | None:
        """The buffer once its text has changed, or as it is when the time is up. None if it was closed."""
        with suppress(TimeoutError):
            async with asyncio.timeout(seconds):
                while (current := self.at(document.path)) and current.text == document.text:
                    await self._changed.wait()
        return self.at(document.path)

    def _without(self, path: Path) -> dict[Path, Document]:
        return {other: document for other, document in self._open.items() if other != path}

    def _publish(self, documents: dict[Path, Document]) -> None:
        self._open = documents
        self._changed.set()
        self._changed = asyncio.Event()
