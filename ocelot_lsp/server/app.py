"""Puts the server together, and sees it from its first message to its last."""

import asyncio
import gc
import logging
import signal
import sys
from collections.abc import Callable, Mapping
from functools import partial
from importlib.metadata import version

from lsprotocol import types
from pygls.exceptions import JsonRpcException
from pygls.lsp.server import LanguageServer

from ocelot_lsp.pipeline.warm_up import load_ahead
from ocelot_lsp.server import faults, notifications, offers, ranges_help, symbols
from ocelot_lsp.server.commands import COMMANDS, execute_command
from ocelot_lsp.server.protocol import AnsweringProtocol
from ocelot_lsp.server.publisher import keep_publishing
from ocelot_lsp.server.ranges import remove_unused_files
from ocelot_lsp.server.session import Session
from ocelot_lsp.server.stdio import converse

_SWITCH_SECONDS = 0.001  # how long the event loop waits for each busy thread, at each step of an answer

# These replace pygls's handlers, which keep a second copy of each buffer, coerce arguments and cannot stop a command.
_REPLACED: Mapping[str, Callable[..., object]] = {
    types.TEXT_DOCUMENT_DID_OPEN: notifications.did_open,
    types.TEXT_DOCUMENT_DID_CHANGE: notifications.did_change,
    types.TEXT_DOCUMENT_DID_CLOSE: notifications.did_close,
    types.WINDOW_WORK_DONE_PROGRESS_CANCEL: notifications.cancel_progress,
    types.WORKSPACE_EXECUTE_COMMAND: execute_command,
}


def serve_stdio() -> None:
    """Serve one editor until it says `exit`, closes stdin or sends a signal. No run outlives this call."""
    log = logging.StreamHandler()
    log.addFilter(_is_unexpected)
    logging.basicConfig(level=logging.ERROR, handlers=[log])
    gc.freeze()  # a collection that walks all that is imported stops every thread for tens of milliseconds
    sys.setswitchinterval(_SWITCH_SECONDS)
    if not asyncio.run(_serve()):
        raise SystemExit(1)


async def _serve() -> bool:
    """Serve the editor. Return False after an `exit` with no `shutdown` before it, which counts as a failure."""
    server = LanguageServer(
        "ocelot", version("ocelot-lsp"), types.TextDocumentSyncKind.Full, protocol_cls=AnsweringProtocol
    )
    assert isinstance(server.protocol, AnsweringProtocol)
    session, exited = Session(server), asyncio.Event()
    _register(server, session)
    session.listings.warm_up()
    session.listings.beside(lambda _: load_ahead())
    server.protocol.fm.add_builtin_feature(types.EXIT, lambda _: exited.set())
    conversation, told_to_exit = asyncio.create_task(converse(server.protocol)), asyncio.create_task(exited.wait())
    publishing = asyncio.create_task(keep_publishing(session))
    for number in (signal.SIGTERM, signal.SIGINT, signal.SIGHUP):
        asyncio.get_running_loop().add_signal_handler(number, conversation.cancel)
    await asyncio.wait([conversation, told_to_exit], return_when=asyncio.FIRST_COMPLETED)
    in_order = session.runs.stopping or not exited.is_set()
    conversation.cancel()
    publishing.cancel()
    await _shutdown(session, None)
    return in_order


def _register(server: LanguageServer, session: Session) -> None:
    for method, handler in _REPLACED.items():
        server.protocol.fm.add_builtin_feature(method, partial(handler, session))
    for name in COMMANDS:
        server.command(name)(partial(execute_command, session))  # so that the capabilities list it
    server.feature(types.INITIALIZE)(partial(_initialize, session))
    server.feature(types.INITIALIZED)(partial(notifications.initialized, session))
    server.feature(types.WORKSPACE_DID_CHANGE_CONFIGURATION)(partial(notifications.did_change_configuration, session))
    server.feature(types.WORKSPACE_DID_CHANGE_WATCHED_FILES)(partial(notifications.did_change_on_disk, session))
    server.feature(types.SHUTDOWN)(partial(_shutdown, session))


def _initialize(session: Session, params: types.InitializeParams) -> None:
    """Take the editor's settings. A feature that is switched off is not registered, so the editor never asks for it."""
    editor, feature = session.editor, session.editor.server.feature
    editor.identify(params.client_info)
    session.settings.start(params.initialization_options)
    options = session.settings.options
    kinds = types.CodeActionOptions(code_action_kinds=list(offers.ACTION_KINDS))
    feature(types.TEXT_DOCUMENT_CODE_ACTION, kinds)(partial(offers.code_actions, session))
    triggers = types.CompletionOptions(trigger_characters=ranges_help.TRIGGERS)
    feature(types.TEXT_DOCUMENT_COMPLETION, triggers)(partial(ranges_help.complete, session))
    feature(types.TEXT_DOCUMENT_HOVER)(partial(faults.hover, session))
    if options.document_symbols:
        feature(types.TEXT_DOCUMENT_DOCUMENT_SYMBOL)(partial(symbols.document_symbols, session))
    if options.code_lenses:
        feature(types.TEXT_DOCUMENT_CODE_LENS)(partial(offers.code_lenses, session))


async def _shutdown(session: Session, _params: None) -> None:
    """Stop the runs. An editor may kill the server once this is answered, so the runs clean up first."""
    await session.runs.stop()
    session.listings.close()
    remove_unused_files(session)


def _is_unexpected(record: logging.LogRecord) -> bool:
    """pygls logs a traceback with every error that is answered, even a bad range."""
    if record.funcName == "structure_message":  # `AnsweringProtocol` names what was malformed
        return False
    return not (record.exc_info and isinstance(record.exc_info[1], JsonRpcException))
