"""The files as one generation sees them: open buffers first, then the disk."""

import asyncio
from concurrent.futures import wait
from dataclasses import replace
from pathlib import Path

from ocelot_lsp.base.errors import Cancelled, OcelotError
from ocelot_lsp.base.process import POLL_SECONDS
from ocelot_lsp.base.workspace import Workspace
from ocelot_lsp.server.documents import Document
from ocelot_lsp.server.edits import EditResult, rewrite
from ocelot_lsp.server.session import Session
from ocelot_lsp.server.uris import real


class EditorWorkspace(Workspace):
    """Made on the event loop, and used on the generation's thread."""

    def __init__(self, session: Session, source: Path) -> None:
        self.notes: list[str] = []  # what the user should know about the write
        self._session = session
        self._source = source
        self._loop = asyncio.get_running_loop()
        self._can_edit = session.editor.has("workspace.apply_edit")
        self._used: bytes | None = None  # the source, as the run last read or wrote it

    def source_as_used(self) -> Document:
        now = self._session.documents.current(self._source)
        held = now.encoded()
        return now if self._used in (None, held.data) else replace(now, text=held.text_of(self._used or b""))

    def read(self, path: Path) -> bytes | None:
        document = self._buffer(path)
        data = document.encoded().data if document else super().read(path)
        self._used = data if self._is_source(path) else self._used
        return data

    def write(self, path: Path, old: bytes | None, new: bytes) -> bool:
        with self._session.writing:
            document = self._buffer(path)
            if document and document.encoded().data != old:
                return False
            if document and self._can_edit:
                written = self._edit(document, document.encoded().text_of(new))
            elif document and super().read(path) != old:
                raise OcelotError(f"This editor takes no edits, and {path.name} is unsaved. Save it, and try again.")
            elif (written := super().write(path, old, new)) and new != old and self._session.documents.holding(path):
                self.notes.append(f"Reload {path.name}: this editor takes no edits, so it was changed on disk.")
            self._used = new if written and self._is_source(path) else self._used
            return written

    def _is_source(self, path: Path) -> bool:
        return real(path) == real(self._source)

    def _buffer(self, path: Path) -> Document | None:
        """Return the open buffer of a file.

        For an editor that takes no edits, a file of tests is the one on disk, even while it is open.
        """
        documents = self._session.documents
        if self._is_source(path):
            return documents.at(self._source) or documents.holding(path)
        return documents.holding(path) if self._can_edit else None

    def _edit(self, document: Document, text: str) -> bool:
        """Edit a buffer.

        An edit that was sent cannot be called back, so only the server's end stops the wait for it.
        """
        session = self._session
        edit = asyncio.run_coroutine_threadsafe(rewrite(session.editor, session.documents, document, text), self._loop)
        while not wait([edit], POLL_SECONDS).done:
            if session.runs.stopping:
                edit.cancel()
                raise Cancelled
        if edit.result() is EditResult.UNCONFIRMED:
            self.notes.append(f"Check {document.path.name}: the editor accepted the edit, and reported no change.")
        if edit.result() is EditResult.ENTANGLED:
            self.notes.append(f"Check {document.path.name}: it changed just as the edit arrived. Undo takes that back.")
        return edit.result() in (EditResult.APPLIED, EditResult.UNCONFIRMED)
