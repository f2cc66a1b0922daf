"""The functions of a file, for an editor or `ocelot list`. This runs nothing that the repository names."""

import re
import tempfile
from dataclasses import dataclass
from pathlib import Path

from ocelot_lsp.base.files import readable
from ocelot_lsp.base.observer import Observer
from ocelot_lsp.frontend.parse import parse
from ocelot_lsp.frontend.preprocess import preprocess_leniently
from ocelot_lsp.frontend.recover import closing_open_bodies
from ocelot_lsp.frontend.wording import Wording
from ocelot_lsp.project.project import Project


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
    with tempfile.TemporaryDirectory(prefix="ocelot-") as scratch:
        preprocessed = preprocess_leniently(
            project.compiler, project.flags, project.source, text, Path(scratch), observer
        )
    unit = parse(lambda: preprocessed, project.flags, (), observer)
    if unit.errors and (mended := closing_open_bodies(preprocessed)):
        unit = parse(lambda: mended, project.flags, (), observer)
    wording, line_of = Wording(unit.preprocessed, project.source, text), unit.preprocessed.line_of
    functions = []
    for name, signature in unit.signatures.items():
        definition = unit.definitions[name]
        parameters = []
        for parameter in signature.parameters:
            written = wording.declaration(parameter.start, parameter.end)
            type_text = re.sub(rf"\s*\b{re.escape(parameter.name)}\b(?!.*\b{re.escape(parameter.name)}\b)", "", written)
            is_own = parameter.name and "," not in written.partition("(")[0] and type_text not in (written, "")
            parameters.append(ParameterInfo(parameter.name, type_text if is_own else parameter.type.declare()))
        head = wording.declaration(definition.start, definition.body_start)
        lines = (line_of(offset) for offset in (definition.name_offset, definition.start, definition.end))
        functions.append(FunctionInfo(name, readable(head.encode(errors="surrogateescape")), tuple(parameters), *lines))
    return functions
