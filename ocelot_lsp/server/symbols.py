"""A file's functions as its outline."""

from lsprotocol import types

from ocelot_lsp.base.errors import OcelotError
from ocelot_lsp.inputs.ranges_file import source_of
from ocelot_lsp.pipeline.function_list import FunctionInfo
from ocelot_lsp.server.function_lists import span_of
from ocelot_lsp.server.session import Session
from ocelot_lsp.server.text import Lines
from ocelot_lsp.server.uris import path_of


async def document_symbols(
    session: Session, params: types.DocumentSymbolParams
) -> list[types.DocumentSymbol] | list[types.SymbolInformation]:
    uri = params.text_document.uri
    if not (path := path_of(uri)) or source_of(path) or not session.settings.options.document_symbols:
        return list[types.DocumentSymbol]()
    try:
        listing = await session.listings.of(path)
    except OcelotError as error:
        session.complain(error)
        return list[types.DocumentSymbol]()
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


def range_of(function: FunctionInfo, lines: Lines) -> types.Range:
    first, last = span_of(function)
    return types.Range(lines.start(first), lines.end(last))


def _symbol(function: FunctionInfo, lines: Lines) -> types.DocumentSymbol:
    return types.DocumentSymbol(
        name=function.name,
        kind=types.SymbolKind.Function,
        detail=function.signature,
        range=range_of(function, lines),
        selection_range=lines.word(max(function.line - 1, 0), function.name),
    )
