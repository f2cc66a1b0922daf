"""Shows the project's files to the search for constructors, printers and getters."""

import os
import re
from collections.abc import Collection, Sequence
from functools import cache
from pathlib import Path

from ocelot_lsp.base.files import encode
from ocelot_lsp.compilation.project_files import ProjectFiles
from ocelot_lsp.frontend.ctype import Kind
from ocelot_lsp.frontend.outline import Outline, outline_of
from ocelot_lsp.frontend.unit import Unit
from ocelot_lsp.inputs.constructors import MAKING, Library, Producers, producers_for
from ocelot_lsp.inputs.inspectors import inspectors_for
from ocelot_lsp.inputs.producers import Inspectors
from ocelot_lsp.project.sources import has_main
from ocelot_lsp.request.request import Request

_MAX_FILES = 40  # that are read for one type; the nearest to the source
_CONSTRUCTOR = re.compile(rf"(?i)({'|'.join(MAKING)})\w*\s*\)?\s*\(".encode())


def routines_in_project(
    unit: Unit, functions: Sequence[str], text: bytes, request: Request, others: ProjectFiles
) -> tuple[Producers, Inspectors]:
    """Without a compilation database there are no producers, and only the source's own inspectors."""
    source, has_database = request.project.source, request.project.database and request.project.database.commands

    @cache
    def own() -> Outline:
        return outline_of(unit, unit.signatures)

    @cache
    def may_construct(file: Path) -> bool:
        return bool(_CONSTRUCTOR.search(others.texts[file])) and not has_main(others.texts[file])

    def outlines(names: Collection[str]) -> list[Outline]:
        if not has_database:
            return [own()]
        files = [file for file in others.texts if any(encode(name) in others.texts[file] for name in names)]
        files.sort(key=lambda file: len(Path(os.path.relpath(file, source.parent)).parts))
        return [own(), *others.outlines([file for file in files if may_construct(file)][:_MAX_FILES]).values()]

    @cache
    def uses(name: str) -> int:
        return sum(each.count(encode(name)) for each in (text, *(others.texts.values() if has_database else ())))

    library, barred = Library(outlines, uses), {*request.environment.stub, *request.environment.standing_stubs}
    producers = producers_for(unit, functions, library, barred) if has_database else {}
    signatures = [unit.functions[name].signature for name in functions]
    passed = (each.type for signature in signatures for each in signature.parameters if each.type.kind is Kind.POINTER)
    types = [*(each.result for each in signatures), *(each for each in passed if each.inner.key in producers)]
    return producers, inspectors_for(unit, types, library, barred)
