"""All that a function's behaviour depends on in one version: its code, types, callees and constants, in any file."""

import os
from collections.abc import Iterator
from functools import cache
from pathlib import Path

from ocelot_lsp.frontend.fingerprints import fingerprint_of, settings_of
from ocelot_lsp.frontend.parse import parse
from ocelot_lsp.frontend.preprocess import Preprocessed, preprocess
from ocelot_lsp.frontend.unit import Unit
from ocelot_lsp.inputs import libc
from ocelot_lsp.preparation.tools import Tools
from ocelot_lsp.request.request import Request


class Closures:
    """Another file is read only when a function leads to it."""

    def __init__(self, unit: Unit, request: Request, tools: Tools, moved: tuple[Path, Path] | None) -> None:
        self._request = request
        self._tools = tools
        self._moved = (os.fsencode(moved[0]), os.fsencode(moved[1])) if moved else (b"", b"")
        self._source = request.project.source
        self._units = {self._source: unit}
        self._definers = cache(self._find_definers)
        self._fingerprint = cache(lambda file, name: fingerprint_of(self._units[file], name, self._moved))
        self._settings = cache(lambda file: settings_of(self._units[file]))

    def of(self, name: str) -> frozenset[tuple[str, str]]:
        """Return a digest of each declaration that the name leads to. Two versions with the same are the same."""
        found, pending = set(), [(self._source, name)]
        seen = set(pending)
        while pending:
            file, name = pending.pop()
            unit, onward = self._units[file], set[tuple[Path, str]]()
            if name in unit.declarations:
                part = self._fingerprint(file, name)
                found |= {(name, part.digest), ("", self._settings(file))}
                onward = {(file, each) for each in part.mentions}
            external = unit.externals.get(name)
            if name in unit.weak or (external and not (external.system and libc.defines(name))):
                onward |= {(other, name) for other in self._definers(name)}
            pending += onward - seen
            seen |= onward
        return frozenset(found)

    def _find_definers(self, name: str) -> list[Path]:
        found = [self._source] if name in self._units[self._source].exported else []
        for file in self._linked_files(name):
            if file not in self._units:
                self._units[file] = self._parsed(file)
            found.append(file)
        return found

    def _linked_files(self, name: str) -> Iterator[Path]:
        linker = self._tools.linker
        named = (*linker.flagged_files, *self._request.environment.link)
        yield from (file for file in named if name in linker.others.defined_in(file))
        yield from linker.others.definers(name)

    def _parsed(self, file: Path) -> Unit:
        project, observer = self._request.project, self._tools.observer
        flags, copy = project.flags_for(file).ours.compiling, self._tools.linker.others.copy_of(file)

        def preprocessed() -> Preprocessed:
            return copy.preprocessed if copy else preprocess(project.compiler, flags, file, file, observer)

        return parse(preprocessed, flags, None, observer)
