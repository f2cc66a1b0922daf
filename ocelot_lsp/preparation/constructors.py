"""Shows the project's files to the search for constructors."""

import os
import re
from collections.abc import Collection, Sequence
from functools import cache
from pathlib import Path

from ocelot_lsp.base.files import encode
from ocelot_lsp.compilation.project_files import ProjectFiles
from ocelot_lsp.frontend.outline import Outline, outline_of
from ocelot_lsp.frontend.unit import Unit
from ocelot_lsp.inputs.constructors import MAKING, Library, Producers, producers_for
from ocelot_lsp.project.sources import has_main
from ocelot_lsp.request.request import Request

_MAX_FILES = 40  # that are read for one type; the nearest to the source
_CONSTRUCTOR = re.compile(rf"(?i)({'|'.join(MAKING)})\w*\s*\)?\s*\(".encode())


def producers_in_project(
    unit: Unit, functions: Sequence[str], text: bytes, request: Request, others: ProjectFiles
) -> Producers:
    source = request.project.source

    @cache
    def own() -> Outline:
        return outline_of(unit, ())

    @cache
    def may_construct(file: Path) -> bool:
        return bool(_CONSTRUCTOR.search(others.texts[file])) and not has_main(others.texts[file])

    def outlines(names: Collection[str]) -> list[Outline]:
        files = [file for file in others.texts if any(encode(name) in others.texts[file] for name in names)]
        files.sort(key=lambda file: len(Path(os.path.relpath(file, source.parent)).parts))
        return [own(), *others.outlines([file for file in files if may_construct(file)][:_MAX_FILES]).values()]

    @cache
    def uses(name: str) -> int:
        return sum(each.count(encode(name)) for each in (text, *others.texts.values()))

    return producers_for(
        unit, functions, Library(outlines, uses), {*request.environment.stub, *request.environment.standing_stubs}
    )
