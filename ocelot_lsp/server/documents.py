"""The buffers that the editor has open. They change on the event loop, and any thread may read them."""

import asyncio
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path

from ocelot_lsp.base.files import read, readable
from ocelot_lsp.inputs.ranges_file import RangesFile
from ocelot_lsp.project.sources import ranges_file_of
from ocelot_lsp.server.encoding import Encoded, encode_buffer
from ocelot_lsp.server.uris import LOCAL_ROOT, path_beside, path_of, real, root_of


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
        self._histories: list[tuple[Path, list[Document]]] = []
        self._root = LOCAL_ROOT

    def __iter__(self) -> Iterator[Document]:
        return iter(self._open.values())

    def put(self, uri: str, version: int, text: str) -> None:
        if path := path_of(uri):
            self.spell_like(uri)
            self._publish(self._without(path) | {path: Document(uri, path, real(path), version, text)})
            for history in (history for watched, history in self._histories if watched == path):
                history.append(self._open[path])

    def spell_like(self, uri: str) -> None:
        """Answer in the form of this URI from now on, since an editor on Windows knows no `file:///home`."""
        if path_of(uri):
            self._root = root_of(uri)

    def spelled(self, path: Path) -> str:
        return self._root + path.as_uri().removeprefix(LOCAL_ROOT)

    def close(self, path: Path) -> None:
        self._publish(self._without(path))

    def at(self, path: Path | None) -> Document | None:
        """Return the buffer that the editor knows by this very path."""
        return self._open.get(path) if path else None

    def holding(self, path: Path) -> Document | None:
        """Return the buffer of a file, under whatever name it was opened."""
        file = real(path)
        return next((document for document in reversed(self._open.values()) if document.file == file), None)

    def current(self, path: Path) -> Document:
        """Return a file's buffer, or else what it holds on disk, as version 0."""
        document = self.at(path) or self.holding(path)
        return document or Document(self.spelled(path), path, real(path), 0, readable(read(path)))

    def ranges_file(self, source: Path) -> RangesFile:
        """Return a source's ranges file, from its buffer if it is open."""
        path = ranges_file_of(real(source))
        if document := self.holding(path):
            return RangesFile(path, document.text)
        return RangesFile.parse(path, read(path) if path.exists() else None)

    def uri_of(self, path: Path, neighbour: Path) -> str:
        """Return the URI by which the editor knows the file, or would reach it from `neighbour`."""
        document = self.at(path) or self.holding(path)
        return document.uri if document else self.spelled(path_beside(path.parent.resolve() / path.name, neighbour))

    @contextmanager
    def history(self, document: Document) -> Iterator[list[Document]]:
        """Yield a list that gets each later version of the buffer."""
        self._histories.append(entry := (document.path, [document]))
        try:
            yield entry[1]
        finally:
            self._histories = [other for other in self._histories if other is not entry]

    async def after(self, document: Document, seconds: float) -> Document | None:
        """Return the buffer once its text has changed, or as it is when the time is up. None if it was closed."""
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
