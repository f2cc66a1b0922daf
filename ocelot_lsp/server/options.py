"""`initializationOptions`: what to leave to another server, such as clangd, that runs beside this one."""

from dataclasses import dataclass

from ocelot_lsp.server.arguments import Fields


@dataclass(frozen=True)
class Options:
    document_symbols: bool = True
    code_lenses: bool = True


def parse_options(given: object) -> Options:
    fields = Fields("initializationOptions", {} if given is None else given, ("documentSymbols", "codeLenses"))
    return Options(fields.switch("documentSymbols", default=True), fields.switch("codeLenses", default=True))
