"""The functions of a file, for an editor or `ocelot list`. This runs nothing that the repository names."""

import re
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path

from ocelot_lsp.base.files import readable
from ocelot_lsp.base.observer import Observer
from ocelot_lsp.firmware.lenient_view import lenient_view, readable_by_host
from ocelot_lsp.frontend.parse import parse
from ocelot_lsp.frontend.preprocess import Preprocessed
from ocelot_lsp.frontend.recover import closing_open_bodies
from ocelot_lsp.frontend.tokens import join, tokenize
from ocelot_lsp.frontend.unit import Parameter
from ocelot_lsp.frontend.wording import Wording
from ocelot_lsp.project.project import Project

_WORD = re.compile(r"\s*([\w$]+)")


@dataclass(frozen=True)
class ParameterInfo:
    name: str
    type: str


@dataclass(frozen=True)
class FunctionInfo:
    name: str
    signature: str  # as the source writes it, on one line
    parameters: tuple[ParameterInfo, ...]
    line: int  # of its name, counting from 1
    first_line: int
    last_line: int


def list_functions(project: Project, text: bytes, observer: Observer | None) -> list[FunctionInfo]:
    preprocessed = lenient_view(project, text, observer)
    unit = parse(lambda: preprocessed, project.flags, (), observer)
    if unit.errors and (plain := readable_by_host(preprocessed)).text != preprocessed.text:
        preprocessed = plain
        unit = parse(lambda: plain, project.flags, (), observer)
    if unit.errors and (mended := closing_open_bodies(preprocessed)):
        unit = parse(lambda: mended, project.flags, (), observer)
    heads = _Heads(unit.preprocessed, project.source, text)
    functions = []
    for name, signature in unit.signatures.items():
        definition = unit.definitions[name]
        parameters = tuple(_parameter(each, heads.written(each.start, each.end)) for each in signature.parameters)
        head = heads.written(definition.start, definition.body_start)
        lines = map(unit.preprocessed.line_of, (definition.name_offset, definition.start, definition.end))
        functions.append(FunctionInfo(name, readable(head.encode(errors="surrogateescape")), parameters, *lines))
    return functions


def _parameter(parameter: Parameter, written: str) -> ParameterInfo:
    named = [word for word in _WORD.finditer(written) if word[1] == parameter.name]
    type_text = written[: named[-1].start()] + written[named[-1].end() :] if named else ""
    is_own = type_text and "," not in written.partition("(")[0]
    return ParameterInfo(parameter.name, type_text if is_own else parameter.type.declare())


class _Heads:
    """Words declarations. An editor waits for all of a file's after each edit, and most have no macro to trace back."""

    def __init__(self, preprocessed: Preprocessed, source: Path, text: bytes) -> None:
        self._preprocessed = preprocessed
        self._wording = Wording(preprocessed, source, text)
        self._lines = text.splitlines()

    def written(self, start: int, end: int) -> str:
        expanded = self._preprocessed.text[start:end]
        lines = b"".join(self._lines[self._preprocessed.line_of(start) - 1 : self._preprocessed.line_of(end)])
        is_as_written = b"".join(expanded.split()) in b"".join(lines.split())
        return _tidy(expanded) if is_as_written else self._wording.declaration(start, end)


@lru_cache(maxsize=1 << 14)
def _tidy(declaration: bytes) -> str:
    return join(tokenize(readable(declaration)), declaration=True)
