"""What an editor shows of a file's functions: symbols, lenses and actions. None of it runs the project's code."""

from lsprotocol import types

from ocelot_lsp.base.errors import OcelotError
from ocelot_lsp.output.markers import PRELUDE
from ocelot_lsp.pipeline.listing import FunctionInfo
from ocelot_lsp.server.commands import CANCEL, GENERATE
from ocelot_lsp.server.listing import Listing
from ocelot_lsp.server.session import Session
from ocelot_lsp.server.text import Lines
from ocelot_lsp.server.uris import path_of, real

ACTION_KIND = types.CodeActionKind.Refactor  # VS Code hides `source` actions from its quick menu
_NOTHING = Listing("", ())


async def document_symbols(
    session: Session, params: types.DocumentSymbolParams
) -> list[types.DocumentSymbol] | list[types.SymbolInformation]:
    uri = params.text_document.uri
    listing = await _listing(session, uri)
    lines = session.editor.lines(listing.text)
    symbols = [_symbol(function, lines) for function in listing.functions]
    if session.editor.has("text_document.document_symbol.hierarchical_document_symbol_support"):
        return symbols
    return [
        types.SymbolInformation(
            types.Location(uri, symbol.range), symbol.name, symbol.kind, container_name=symbol.detail
        )
        for symbol in symbols
    ]


async def code_lenses(session: Session, params: types.CodeLensParams) -> list[types.CodeLens]:
    uri = params.text_document.uri
    listing = await _targets(session, uri)
    lines = session.editor.lines(listing.text)
    starts = ((function, lines.start(_span(function)[0])) for function in listing.functions)
    return [types.CodeLens(types.Range(start, start), _generate(uri, function)) for function, start in starts]


async def code_actions(session: Session, params: types.CodeActionParams) -> list[types.Command | types.CodeAction]:
    uri, line = params.text_document.uri, params.range.start.line
    if params.context.only and ACTION_KIND not in params.context.only:
        return []
    functions = (await _targets(session, uri)).functions
    commands = _cancels(session, uri) + [_generate(uri, f) for f in functions if _span(f)[0] <= line <= _span(f)[1]]
    if session.editor.has("text_document.code_action.code_action_literal_support"):
        return [types.CodeAction(command.title, kind=ACTION_KIND, command=command) for command in commands]
    return list(commands)


def _generate(uri: str, function: FunctionInfo) -> types.Command:
    return _command(f"Generate TC for {function.name}", GENERATE, uri, function.name)


def _cancels(session: Session, uri: str) -> list[types.Command]:
    """Offered anywhere in the file, since not every editor shows a progress bar to cancel from."""
    path = path_of(uri)
    names = dict.fromkeys(run.function for run in session.runs if path and run.file == real(path))
    return [_command(f"Cancel TC generation for {name}", CANCEL, uri, name) for name in names]


def _command(title: str, command: str, uri: str, function: str) -> types.Command:
    return types.Command(title=title, command=command, arguments=[{"uri": uri, "function": function}])


def _span(function: FunctionInfo) -> tuple[int, int]:
    """The first and the last line, counting from 0. A `#line` can put the engine's three in any order."""
    lines = [max(line - 1, 0) for line in (function.first_line, function.line, function.last_line)]
    return min(lines), max(lines)


def _symbol(function: FunctionInfo, lines: Lines) -> types.DocumentSymbol:
    first, last = _span(function)
    return types.DocumentSymbol(
        name=function.name,
        kind=types.SymbolKind.Function,
        detail=function.signature,
        range=types.Range(lines.start(first), lines.end(last)),
        selection_range=lines.word(max(function.line - 1, 0), function.name),
    )


async def _targets(session: Session, uri: str) -> Listing:
    """The functions to offer tests for: none in a test file of Ocelot's."""
    document = session.documents.at(path_of(uri))
    is_test_file = document and f"/* ocelot:begin {PRELUDE} */" in document.text
    return _NOTHING if is_test_file else await _listing(session, uri)


async def _listing(session: Session, uri: str) -> Listing:
    """Editors ask for these unprompted, so a failure is told once and is no error."""
    path = path_of(uri)
    try:
        return await session.listings.of(path) if path else _NOTHING
    except OcelotError as error:
        session.editor.warn_once(str(error))
        return _NOTHING
