"""An editor for tests: a real LSP client with buffers, connected to `ocelot serve`."""

import asyncio
import os
import re
from collections import Counter
from contextlib import asynccontextmanager
from pathlib import Path

from lsprotocol import types
from pygls.lsp.client import LanguageClient
from pygls.protocol import default_converter
from pygls.uris import to_fs_path

from support import OCELOT, PATIENCE

NO_CAPABILITIES = types.ClientCapabilities()

# A file of tests as a person would start it.
CHECK = """\
#include <check.h>
#include "sign.c"

int main(void)
{
\tSuite *s = suite_create("sign");
\tSRunner *runner = srunner_create(s);

\tsrunner_run_all(runner, CK_NORMAL);
\treturn srunner_ntests_failed(runner);
}
"""


def full_capabilities(encoding="utf-16"):
    kinds = types.ClientCodeActionLiteralOptions(types.ClientCodeActionKindOptions(["refactor"]))
    return types.ClientCapabilities(
        general=types.GeneralClientCapabilities(position_encodings=[encoding]),
        window=types.WindowClientCapabilities(
            work_done_progress=True, show_document=types.ShowDocumentClientCapabilities(support=True)
        ),
        workspace=types.WorkspaceClientCapabilities(
            apply_edit=True,
            configuration=True,
            workspace_edit=types.WorkspaceEditClientCapabilities(document_changes=True),
        ),
        text_document=types.TextDocumentClientCapabilities(
            document_symbol=types.DocumentSymbolClientCapabilities(hierarchical_document_symbol_support=True),
            code_action=types.CodeActionClientCapabilities(code_action_literal_support=kinds),
        ),
    )


async def until(condition):
    async with asyncio.timeout(PATIENCE):
        while not condition():
            await asyncio.sleep(0.01)


class Editor(LanguageClient):
    """Files are named by `Path`. Like Neovim, it drops an edit for an older version and says that it applied it."""

    checks_versions = True
    client_version = None

    def __init__(self):
        super().__init__("test editor", "1", converter_factory=_converter)
        self.buffers = {}  # text, by URI
        self._versions = {}
        self.configuration = None  # its `ocelot` section
        self.diagnostics = {}  # by URI
        self.forget()
        self.feature(types.TEXT_DOCUMENT_PUBLISH_DIAGNOSTICS)(
            lambda params: self.diagnostics.update({params.uri: list(params.diagnostics)})
        )
        self.feature("ocelot/resultsChanged")(lambda params: self.results_changed.append(params.uri))
        self.feature(types.WORKSPACE_CONFIGURATION)(lambda params: [self.configuration for _ in params.items])
        self.feature(types.WINDOW_SHOW_MESSAGE)(lambda params: self._hear(params))
        self.feature(types.WINDOW_SHOW_MESSAGE_REQUEST)(lambda params: self._answer(params))
        self.feature(types.PROGRESS)(lambda params: self.progress_heard.append((params.token, params.value)))
        self.feature(types.WINDOW_WORK_DONE_PROGRESS_CREATE)(lambda params: self.tokens.append(params.token))
        self.feature(types.WINDOW_SHOW_DOCUMENT)(lambda params: self._show(params))
        self.feature(types.WORKSPACE_APPLY_EDIT)(lambda params: self._apply(params.edit))

    def forget(self):
        """Close every buffer, and forget what the server has said."""
        for uri in list(self.buffers):
            self._close(uri)
        self.results_changed, self.severities = [], []
        self.messages, self.progress_heard, self.tokens, self.shown, self.edits = [], [], [], [], []
        self.answers = []  # to the next questions, each by the number of its choice; with none left they are closed
        self.before_edit = None  # called once, when the next edit has arrived and is not yet applied
        self.refusal = None  # the reason to refuse edits with

    @property
    def process(self):
        return self._server

    def open(self, path, text=None):
        uri = path.as_uri()
        self.buffers[uri], self._versions[uri] = path.read_bytes().decode() if text is None else text, 1
        item = types.TextDocumentItem(uri, "ocelot-ranges" if path.suffix == ".ocelot" else "c", 1, self.buffers[uri])
        self.text_document_did_open(types.DidOpenTextDocumentParams(item))

    def close(self, path):
        self._close(path.as_uri())

    def configure(self, section):
        self.configuration = section
        self.workspace_did_change_configuration(types.DidChangeConfigurationParams(None))

    def text(self, path):
        return self.buffers[path.as_uri()]

    def type(self, path, text):
        self._change(path.as_uri(), text)

    def save(self, path, encoding="utf-8"):
        path.write_bytes(self.text(path).encode(encoding))

    async def symbols(self, path):
        return await self.text_document_document_symbol_async(types.DocumentSymbolParams(_identifier(path)))

    async def lenses(self, path):
        return await self.text_document_code_lens_async(types.CodeLensParams(_identifier(path)))

    async def actions(self, path, line, only=None, diagnostics=()):
        cursor = types.Range(types.Position(line, 0), types.Position(line, 0))
        params = types.CodeActionParams(_identifier(path), cursor, types.CodeActionContext(list(diagnostics), only))
        return await self.text_document_code_action_async(params)

    async def action(self, path, line, title):
        """Choose an action by its title."""
        (chosen,) = (action for action in await self.actions(path, line) if action.title == title)
        return await self.choose(chosen if isinstance(chosen, types.Command) else chosen.command)

    async def complete(self, path, line, character):
        params = types.CompletionParams(_identifier(path), types.Position(line, character))
        return await self.text_document_completion_async(params)

    async def hover(self, path, line):
        return await self.text_document_hover_async(types.HoverParams(_identifier(path), types.Position(line, 0)))

    async def shows(self, path, count):
        """The file's diagnostics, once there are this many."""
        await until(lambda: len(self.diagnostics.get(path.as_uri(), ())) == count)
        return sorted(self.diagnostics.get(path.as_uri(), ()), key=lambda each: each.range.start.line)

    def ask(self, command, path, **fields):
        return self.execute(f"ocelot.{command}", {"uri": path.as_uri(), **fields})

    def execute(self, command, *arguments, request_id=None, token=None):
        """The request is sent at once. Await the result for its answer."""
        params = types.ExecuteCommandParams(command, list(arguments), token)
        answer = self.protocol.send_request_async(types.WORKSPACE_EXECUTE_COMMAND, params, request_id)
        return asyncio.ensure_future(asyncio.wait_for(answer, PATIENCE))

    def choose(self, command):
        return self.execute(command.command, *command.arguments)

    def generate(self, path, function, *, request_id=None, token=None, **fields):
        argument = {"uri": path.as_uri(), "function": function, **fields}
        return self.execute("ocelot.generate", argument, request_id=request_id, token=token)

    async def function_names(self, path):
        return [function["name"] for function in await self.execute("ocelot.listFunctions", {"uri": path.as_uri()})]

    def _close(self, uri):
        del self.buffers[uri]
        self.text_document_did_close(types.DidCloseTextDocumentParams(types.TextDocumentIdentifier(uri)))

    def _change(self, uri, text):
        self.buffers[uri] = text
        self._versions[uri] += 1
        document = types.VersionedTextDocumentIdentifier(self._versions[uri], uri)
        change = types.TextDocumentContentChangeWholeDocument(text)
        self.text_document_did_change(types.DidChangeTextDocumentParams(document, [change]))

    def _hear(self, params):
        self.messages.append(params.message)
        self.severities.append(params.type)

    def _answer(self, params):
        self.messages.append(params.message)
        return params.actions[self.answers.pop(0)] if self.answers else None

    def _show(self, params):
        self.shown.append(params)
        return types.ShowDocumentResult(success=True)

    def _apply(self, edit):
        self.edits.append(edit)
        if self.before_edit:
            self.before_edit()
            self.before_edit = None
        if self.refusal:
            return types.ApplyWorkspaceEditResult(applied=False, failure_reason=self.refusal)
        for uri, edits in (edit.changes or {}).items():
            self._change(uri, _edited(self.buffers[uri], edits))
        for change in edit.document_changes or ():
            uri = change.text_document.uri
            if change.text_document.version == self._versions[uri] or not self.checks_versions:
                self._change(uri, _edited(self.buffers[uri], change.edits))
        return types.ApplyWorkspaceEditResult(applied=True)


class Lsp4ij(Editor):
    """What LSP4IJ does in CLion, going by its source: it ignores an edit's version, and runs none of our code.

    It finds a file only once the IDE has noticed it, which here is after `misses` tries. It has 20 slots for quick
    fixes, which it asks for only on a diagnostic, and 20 for other actions. What would make it hang, lose text or
    hide an action is recorded in `harm`.
    """

    checks_versions = False
    client_version = "CLion (build CL-262.1)"
    SLOTS = 20

    def __init__(self):
        super().__init__()
        self.harm = []
        self.misses = 1
        self._missed = Counter()

    @staticmethod
    def capabilities():
        capabilities = full_capabilities()
        capabilities.general = None
        capabilities.workspace.workspace_edit.resource_operations = ["create", "rename", "delete"]
        capabilities.window.show_message = types.ShowMessageRequestClientCapabilities()
        return capabilities

    async def actions(self, path, line):
        """The menu of Alt+Enter."""
        offered = await super().actions(path, line)
        diagnostics = [each for each in self.diagnostics.get(path.as_uri(), ()) if each.range.start.line == line]
        fixes = await super().actions(path, line, ["quickfix"], diagnostics) if diagnostics else []
        menu = [*fixes[: self.SLOTS], *[each for each in offered if each.kind != "quickfix"][: self.SLOTS]]
        self.harm += [f"hidden: {each.title}" for each in offered if each.title not in {own.title for own in menu}]
        return menu

    def _show(self, params):
        self.harm += ["showDocument with no selection"] * (params.selection is None)
        if params.uri not in self.buffers:
            self._missed[params.uri] += 1
            if self._missed[params.uri] <= self.misses:
                return types.ShowDocumentResult(success=False)
            self.open(Path(to_fs_path(params.uri)))
        return super()._show(params)

    def _apply(self, edit):
        self.harm += [change for change in edit.document_changes if not isinstance(change, types.TextDocumentEdit)]
        return super()._apply(edit)


def _converter():
    """lsprotocol takes a code action that has a command for a bare command."""
    converter = default_converter()

    def action(data, _):
        return converter.structure(data, types.Command if isinstance(data.get("command"), str) else types.CodeAction)

    converter.register_structure_hook(types.Command | types.CodeAction, action)
    return converter


def _identifier(path):
    return types.TextDocumentIdentifier(path.as_uri())


def _edited(text, edits):
    """Columns count as characters, which is right for the edits of whole lines that the server sends."""
    starts = [0, *(end.end() for end in re.finditer(r"\r\n|\r|\n", text))]
    for edit in reversed(edits):
        start, end = (
            starts[min(place.line, len(starts) - 1)] + place.character for place in (edit.range.start, edit.range.end)
        )
        text = text[:start] + edit.new_text + text[end:]
    return text


@asynccontextmanager
async def connected(capabilities=None, options=None, env=None, kind=Editor, name=None):
    """An editor with a server of its own. Afterwards the server must have ended well and logged nothing."""
    editor = kind()
    await editor.start_io(*OCELOT, "serve", env=os.environ | (env or {}))
    log = asyncio.create_task(editor.process.stderr.read())
    try:
        params = types.InitializeParams(capabilities or full_capabilities(), initialization_options=options)
        params.client_info = types.ClientInfo(name or editor.name, editor.client_version)
        editor.offered = (await editor.initialize_async(params)).capabilities
        editor.initialized(types.InitializedParams())
        yield editor
        if editor.process.returncode is None:
            await asyncio.wait_for(editor.shutdown_async(None), PATIENCE)
            editor.exit(None)
        assert await asyncio.wait_for(editor.process.wait(), PATIENCE) == 0
        assert await log == b""
    finally:
        if editor.process.returncode is None:
            editor.process.kill()
        await editor.stop()
