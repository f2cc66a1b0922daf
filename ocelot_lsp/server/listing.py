"""The functions of each file: parsed off the event loop, and once for each version of a buffer."""

import asyncio
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path

from ocelot_lsp import api
from ocelot_lsp.base.files import read, readable
from ocelot_lsp.base.workspace import Workspace
from ocelot_lsp.pipeline.listing import FunctionInfo
from ocelot_lsp.server.documents import Document, Documents

_THREADS = 2  # keeps an editor that restores fifty files from starting fifty parsers


@dataclass(frozen=True)
class Listing:
    text: str  # what the functions' lines refer to
    functions: tuple[FunctionInfo, ...]


class Listings:
    def __init__(self, documents: Documents) -> None:
        self._documents = documents
        self._pool = ThreadPoolExecutor(_THREADS, "listing")
        self._latest: dict[Path, tuple[Document, asyncio.Future[Listing]]] = {}

    async def of(self, path: Path) -> Listing:
        """A buffer has one parse at a time, so the versions that are typed over meanwhile are never parsed."""
        while document := self._documents.at(path):
            parsed, job = self._latest.get(path, (None, None))
            if job and not job.done():
                await asyncio.wait([job])
                if parsed == document:
                    return job.result()
            elif job and parsed == document and not job.exception():  # a failure may have been mended elsewhere
                return job.result()
            else:
                self._latest[path] = document, self._start(path, document)
        return await self._start(path, self._documents.holding(path))

    def forget(self, path: Path) -> None:
        self._latest.pop(path, None)

    def close(self) -> None:
        self._pool.shutdown(cancel_futures=True)

    def _start(self, path: Path, document: Document | None) -> asyncio.Future[Listing]:
        job = asyncio.wrap_future(self._pool.submit(_parse, path, document))
        job.add_done_callback(lambda done: done.cancelled() or done.exception())  # its askers may all have left
        return job


class _OneVersion(Workspace):
    def __init__(self, document: Document) -> None:
        self._file, self._data = document.file, document.encoded().data

    def read(self, path: Path) -> bytes | None:
        return self._data if path == self._file else super().read(path)


def _parse(path: Path, document: Document | None) -> Listing:
    if document:
        return Listing(document.text, tuple(api.list_functions(document.file, workspace=_OneVersion(document))))
    functions = tuple(api.list_functions(path))
    return Listing(readable(read(path)), functions)
