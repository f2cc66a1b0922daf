"""The files as one generation sees them: open buffers first, then the disk."""

import asyncio
from concurrent.futures import wait
from pathlib import Path

from ocelot_lsp.base.errors import Cancelled
from ocelot_lsp.base.process import POLL_SECONDS
from ocelot_lsp.base.workspace import Workspace
from ocelot_lsp.server.documents import Document
from ocelot_lsp.server.editing import Outcome, rewrite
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

    def read(self, path: Path) -> bytes | None:
        document = self._buffer(path)
        return document.encoded().data if document else super().read(path)

    def write(self, path: Path, old: bytes | None, new: bytes) -> bool:
        with self._session.writing:
            if document := self._buffer(path):
                held = document.encoded()
                return held.data == old and self._edit(document, held.text_of(new))
            written = super().write(path, old, new)
            if written and new != old and self._session.documents.holding(path):
                self.notes.append(f"Reload {path.name}: this editor takes no edits, so it was changed on disk.")
            return written

    def _buffer(self, path: Path) -> Document | None:
        """For an editor that takes no edits, the test file is the one on disk, even while it is open."""
        documents = self._session.documents
        if real(path) == real(self._source):
            return documents.at(self._source) or documents.holding(path)
        return documents.holding(path) if self._can_edit else None

    def _edit(self, document: Document, text: str) -> bool:
        """An edit that was sent cannot be called back, so only the server's end stops the wait for it."""
        session = self._session
        edit = asyncio.run_coroutine_threadsafe(rewrite(session.editor, session.documents, document, text), self._loop)
        while not wait([edit], POLL_SECONDS).done:
            if session.runs.stopping:
                edit.cancel()
                raise Cancelled
        if edit.result() is Outcome.UNCONFIRMED:
            self.notes.append(f"Check {document.path.name}: the editor accepted the edit, and reported no change.")
        return edit.result() is not Outcome.OVERTAKEN
