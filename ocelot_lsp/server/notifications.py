"""What the editor tells the server without waiting for an answer."""

from lsprotocol import types

from ocelot_lsp.project.sources import RANGES_SUFFIX
from ocelot_lsp.server.session import Session
from ocelot_lsp.server.uris import path_of, why_unreachable


def did_open(session: Session, params: types.DidOpenTextDocumentParams) -> None:
    uri = params.text_document.uri
    if uri.startswith("file:") and not path_of(uri):
        session.editor.warn_once(why_unreachable(uri))
    session.documents.put(uri, params.text_document.version, params.text_document.text)
    session.changed.set()


def did_change(session: Session, params: types.DidChangeTextDocumentParams) -> None:
    """Sync is full, so the last change is the whole text."""
    if params.content_changes and (path := path_of(params.text_document.uri)):
        session.documents.put(params.text_document.uri, params.text_document.version, params.content_changes[-1].text)
        session.listings.changed(path)
        session.changed.set()


def did_close(session: Session, params: types.DidCloseTextDocumentParams) -> None:
    if path := path_of(params.text_document.uri):
        session.documents.close(path)
        session.listings.forget(path)
        session.results.forget(path)
        session.changed.set()


def initialized(session: Session, _params: types.InitializedParams) -> None:
    session.settings.follow()
    session.editor.watch(["**/*.h", f"**/*{RANGES_SUFFIX}"])


def did_change_on_disk(session: Session, _params: object) -> None:
    """A header or a ranges file may have changed, and with it what is shown in a source."""
    session.changed.set()


def did_change_configuration(session: Session, params: types.DidChangeConfigurationParams) -> None:
    session.settings.follow(params.settings)


def cancel_progress(session: Session, params: types.WorkDoneProgressCancelParams) -> None:
    for run in session.runs:
        if run.token == params.token:
            run.cancel()
