"""Tells which of a library's functions turn an object into text."""

from collections.abc import Iterable

from ocelot_lsp.frontend.ctype import Kind
from ocelot_lsp.frontend.tokens import words_in
from ocelot_lsp.frontend.unit import Signature

_PRINTING = (
    "print",
    "dump",
    "serialize",
    "serialise",
    "format",
    "stringify",
    "repr",
    "to_string",
    "tostring",
    "to_str",
)
_COMPACT = frozenset({"compact", "unformatted", "minified"})


def is_printer(signature: Signature) -> bool:
    result, name = signature.result, f"_{'_'.join(words_in(signature.name))}_"
    returns_text = result.kind is Kind.POINTER and result.inner.key == "char"
    return returns_text and len(signature.parameters) == 1 and any(f"_{verb}_" in name for verb in _PRINTING)


def printers_among(signatures: Iterable[Signature]) -> list[Signature]:
    """Return the printers. One that prints on a single line comes first."""
    return sorted(filter(is_printer, signatures), key=lambda each: _COMPACT.isdisjoint(words_in(each.name)))
