"""Parses a source as its tests are going to see it: from the editor's buffer, and as a host copy if it needs one."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path

from ocelot_lsp.base.files import read
from ocelot_lsp.firmware.host_copy import HostCopier, HostCopy
from ocelot_lsp.frontend.parse import parse
from ocelot_lsp.frontend.preprocess import Preprocessed, preprocess, stand_in
from ocelot_lsp.frontend.unit import Unit
from ocelot_lsp.preparation.tools import Tools
from ocelot_lsp.request.request import Request


class SourceReader:
    def __init__(self, request: Request, tools: Tools, *, keeps_copy: bool = False, compares: bool = False) -> None:
        self.request, self.tools, project = request, tools, request.project
        self._keeps_copy = keeps_copy
        self._copier = HostCopier(project, tools.observer, reads_any_value=compares)
        self.text = tools.workspace.read(project.source) or b""
        is_saved = project.source.exists() and self.text == read(project.source)
        self.file = project.source if is_saved else stand_in(project.source, self.text, tools.scratch)
        self.stubs = {*request.environment.stub, *request.environment.standing_stubs}
        self.copies: dict[Path, HostCopy | None] = {}  # of each file that was parsed
        self._texts: dict[tuple[Path, frozenset[str]], Preprocessed] = {}
        self._whole: dict[tuple[Path, frozenset[str]], Unit] = {}

    def parsed(self, file: Path, wanted: Sequence[str] | None) -> Unit:
        """`file` stands for the source. With no `wanted` functions, all bodies are read."""
        if whole := self._whole.get(key := (file, frozenset(self.stubs))):
            return whole
        unit = parse(partial(self._preprocessed, file), self.request.project.flags, wanted, self.tools.observer)
        if set_aside := self.request.selection.set_aside:  # every later step passes over a function with an error
            marked = {
                name: replace(unit.functions[name], error=set_aside[name])
                for name in set_aside.keys() & unit.functions.keys()
            }
            unit = replace(unit, functions=unit.functions | marked)
        if wanted is None and file == self.file:
            self._whole[key] = unit
        return unit

    def _preprocessed(self, file: Path) -> Preprocessed:
        """A source may be parsed again for more of its functions. A scratch file may change meanwhile."""
        if (key := (file, frozenset(self.stubs))) not in self._texts or file != self.file or file not in self.copies:
            self._texts[key] = self._preprocess(file)
        return self._texts[key]

    def _preprocess(self, file: Path) -> Preprocessed:
        project, copier = self.request.project, self._copier
        seen = copier.target_view(project.source, file)
        if self._keeps_copy or any(self.copies.values()):
            copy: HostCopy | None = copier.copy(seen, self.stubs)
        else:
            copy = copier.copy_if_needed(project.source, seen, self.stubs, file=file)
        self.copies.setdefault(file, copy)
        if copy:
            return copy.preprocessed
        if project.target:
            return preprocess(
                project.compiler, project.flags, project.source, file, self.tools.observer, project.includers
            )
        return seen
