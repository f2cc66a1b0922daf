"""What the server says to the editor, in the forms that this editor understands."""

import asyncio
from collections.abc import Sequence

from lsprotocol import types
from pygls.exceptions import JsonRpcException
from pygls.lsp.server import LanguageServer

from ocelot_lsp.server.documents import Document
from ocelot_lsp.server.notices import Notice
from ocelot_lsp.server.text import Lines

_SHOW_UNADVERTISED = ("helix",)  # these answer window/showDocument without declaring it
_HIDE_ERRORS = ("helix",)  # these only log the error that a command answers with
_LSP4IJ_SLOTS = 20  # it shows this many quick fixes, and as many other actions, and drops the rest
_SHOW_PAUSES = (0, 0.25, 0.75, 1.5, 2.5)  # seconds before each try; LSP4IJ finds a new file only once its IDE has
_SHOW_SECONDS = 5  # to wait for an answer


class Editor:
    def __init__(self, server: LanguageServer) -> None:
        self.server = server
        self.name = ""
        self.action_slots: int | None = None  # how many actions of a kind it can show, if that is limited
        self._warned: set[str] = set()

    def identify(self, info: types.ClientInfo | None) -> None:
        """LSP4IJ gives the name of the IDE that it runs in, and a version such as `CLion (build CL-262.1)`."""
        self.name = info.name if info else ""
        self.action_slots = _LSP4IJ_SLOTS if info and "(build " in (info.version or "") else None

    def has(self, capability: str) -> bool:
        """`capability` is a dotted path into the client's capabilities, in snake case."""
        value: object = self.server.client_capabilities
        for name in capability.split("."):
            value = getattr(value, name) if value else None
        return bool(value)

    def lines(self, text: str) -> Lines:
        return Lines(text, self.server.workspace.position_encoding or types.PositionEncodingKind.Utf16)

    def tell(self, notice: Notice) -> None:
        self.server.window_show_message(types.ShowMessageParams(notice.severity, notice.text))

    async def ask(self, question: str, choices: Sequence[str]) -> str | None:
        """Return the user's choice, or None if they closed the question."""
        actions = [types.MessageActionItem(title) for title in choices]
        params = types.ShowMessageRequestParams(types.MessageType.Info, question, actions)
        choice = await self.server.window_show_message_request_async(params)
        return choice.title if choice else None

    def tell_failure(self, message: str) -> None:
        """Show a command's error, unless the editor does that itself, as most do."""
        if self.name in _HIDE_ERRORS:
            self.server.window_show_message(types.ShowMessageParams(types.MessageType.Error, message))

    def warn_once(self, message: str) -> None:
        """Warn of trouble that the user did not ask for, and that would come back with every keystroke."""
        if message not in self._warned:
            self._warned.add(message)
            self.server.window_show_message(types.ShowMessageParams(types.MessageType.Warning, message))

    def watch(self, patterns: Sequence[str]) -> None:
        """Ask to be told when files with such names change on disk."""
        if self.has("workspace.did_change_watched_files.dynamic_registration"):
            options = types.DidChangeWatchedFilesRegistrationOptions([*map(types.FileSystemWatcher, patterns)])
            watch = types.Registration("files", types.WORKSPACE_DID_CHANGE_WATCHED_FILES, options)
            self.server.client_register_capability(types.RegistrationParams([watch]))

    def refresh_lenses(self) -> None:
        if self.has("workspace.code_lens.refresh_support"):
            self.server.workspace_code_lens_refresh(None)

    def results_changed(self, uris: Sequence[str]) -> None:
        for uri in uris:
            self.server.protocol.notify("ocelot/resultsChanged", {"uri": uri})
        self.refresh_lenses()

    async def show(self, uri: str, line: int) -> bool:
        """Open a file at a line, counting from 0. Return whether the editor says that it did."""
        if not self.has("window.show_document.support") and self.name not in _SHOW_UNADVERTISED:
            return False
        place = types.Position(line, 0)
        params = types.ShowDocumentParams(uri, take_focus=True, selection=types.Range(place, place))
        for pause in _SHOW_PAUSES:
            await asyncio.sleep(pause)
            try:
                answer = await asyncio.wait_for(self.server.window_show_document_async(params), _SHOW_SECONDS)
            except (TimeoutError, JsonRpcException):
                return False
            if answer and answer.success:
                return True
        return False

    async def edit(self, document: Document, edits: Sequence[types.TextEdit]) -> str | None:
        """Ask for one undoable edit of an open buffer. Returns the reason if the editor refuses."""
        # Neovim checks versions, and declares only the resource operations that come in the same list.
        if any(self.has(f"workspace.workspace_edit.{name}") for name in ("document_changes", "resource_operations")):
            versioned = types.OptionalVersionedTextDocumentIdentifier(uri=document.uri, version=document.version)
            edit = types.WorkspaceEdit(document_changes=[types.TextDocumentEdit(versioned, edits)])
        else:
            edit = types.WorkspaceEdit(changes={document.uri: edits})
        try:
            answer = await self.server.workspace_apply_edit_async(types.ApplyWorkspaceEditParams(edit))
        except JsonRpcException as error:
            return error.message
        return None if answer.applied else answer.failure_reason or "it gave no reason"
