"""Tells which functions, variables, types and constants differ between two versions of a preprocessed file.

Layout, comments and the place of a declaration in the file make no difference.
"""

import re
from collections.abc import Mapping
from dataclasses import dataclass

from ocelot_lsp.base.cache import digest
from ocelot_lsp.base.files import decode
from ocelot_lsp.frontend.outline import ASSERTION_PLACE, OutlineEntry
from ocelot_lsp.frontend.tokens import is_identifier, tokenize
from ocelot_lsp.frontend.unit import Unit

_PRAGMA = re.compile(rb"^\s*#pragma (?!(?:GCC|clang) diagnostic|message|once).*", re.MULTILINE)


@dataclass(frozen=True)
class Fingerprints:
    parts: Mapping[str, OutlineEntry]  # for each name that is declared outside the system's headers
    settings: str  # a digest of the pragmas and feature macros, which can change the meaning of any code
    exported: frozenset[str]
    private: frozenset[str]  # the definitions that no other file can replace
    functions: tuple[str, ...]  # the source's own, in their order

    def changed_from(self, old: "Fingerprints | None") -> set[str]:
        """Return the names that were added, removed or edited. All are new if there is no old version."""
        if old is None or old.settings != self.settings:
            return set(self.parts)
        return {name for name in {*self.parts, *old.parts} if self.parts.get(name) != old.parts.get(name)}

    def with_users(self, names: set[str]) -> set[str]:
        """Add all that mentions one of the names, however indirectly."""
        found = set(names)
        while more := {name for name, part in self.parts.items() if name not in found and part.mentions & found}:
            found |= more
        return found


def fingerprints_of(unit: Unit, moved: tuple[bytes, bytes] = (b"", b"")) -> Fingerprints:
    """`moved` has the folder that holds a copy of the project and the project's own, for the sake of `__FILE__`."""
    parts = {name: fingerprint_of(unit, name, moved) for name in unit.declarations}
    weak = {name for name, part in parts.items() if {"weak", "__weak__"} & part.mentions}
    private = frozenset(unit.extents.keys() - weak)
    return Fingerprints(parts, settings_of(unit), unit.exported, private, tuple(unit.signatures))


def fingerprint_of(unit: Unit, name: str, moved: tuple[bytes, bytes]) -> OutlineEntry:
    extents = unit.declarations.get(name, ())
    pieces = sorted({tuple(_tokens(_declaration(unit, name, *extent).replace(*moved))) for extent in extents})
    if name in unit.enumerators:  # its value may come from the enumerators before it
        pieces.append((str(unit.enumerators[name]),))
    tokens = [token for piece in pieces for token in piece]
    pairs = zip(["", *tokens], tokens, strict=False)
    mentions = (token for previous, token in pairs if is_identifier(token) and previous not in (".", "->"))
    return OutlineEntry(digest(*tokens), frozenset(mentions))


def settings_of(unit: Unit) -> str:
    """Return a digest of the pragmas and feature macros."""
    text, spans = unit.preprocessed.text, unit.preprocessed.spans(system=False)
    pragmas = [pragma.strip() for start, end in spans for pragma in _PRAGMA.findall(text, start, end)]
    return digest(repr(unit.preprocessed.feature_macros), *pragmas)


def _declaration(unit: Unit, name: str, start: int, end: int) -> bytes:
    """Include the attributes that stand between the end of a declaration and its semicolon."""
    text, definition = unit.preprocessed.text, unit.definitions.get(name)
    if name in unit.enumerators or (definition and definition.end == end):
        return text[start:end]
    return text[start : max(text.find(b";", end), end)]


def _tokens(code: bytes) -> list[str]:
    return tokenize(decode(ASSERTION_PLACE.sub(b"", code)))
