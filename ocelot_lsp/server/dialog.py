"""The range dialog's model for an editor: the last parses are kept, so that each keystroke can be checked."""

import asyncio
import time
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

from ocelot_lsp.base.errors import UsageError, did_you_mean
from ocelot_lsp.base.observer import Observer
from ocelot_lsp.pipeline.function_list import FunctionInfo
from ocelot_lsp.pipeline.input_description import Describer, InputDescription
from ocelot_lsp.project.flags import Flags
from ocelot_lsp.project.project import open_project
from ocelot_lsp.server.documents import Document, Documents
from ocelot_lsp.server.function_lists import Listings

_KEPT = 4
_KEPT_SECONDS = 30  # a header may change on disk, unseen

Preconditions = Mapping[str, Sequence[str]]  # by function


@dataclass(frozen=True)
class _Parsed:
    document: Document
    preconditions: Preconditions
    describer: asyncio.Future[Describer]
    started: float


class Dialogs:
    def __init__(self, documents: Documents, listings: Listings) -> None:
        self._documents = documents
        self._listings = listings
        self._parsed: list[_Parsed] = []

    async def function(self, source: Path, name: str) -> FunctionInfo:
        functions = (await self._listings.of(source)).by_name
        if name not in functions:
            hint = did_you_mean(name, functions) or " Check its name."
            raise UsageError(f"{source.name} defines no function '{name}'.{hint}")
        return functions[name]

    async def describe(
        self, source: Path, function: str, ranges: Sequence[str], preconditions: Preconditions
    ) -> InputDescription:
        """`preconditions` may be those of other functions too, which then share the parse."""
        describer = await asyncio.shield(self._describer(self._documents.current(source), preconditions))
        return await self._listings.beside(lambda _: describer.describe(function, ranges))

    def _describer(self, document: Document, preconditions: Preconditions) -> asyncio.Future[Describer]:
        now = time.monotonic()
        self._parsed = [
            each
            for each in self._parsed[-_KEPT:]
            if now - each.started < _KEPT_SECONDS and not (each.describer.done() and each.describer.exception())
        ]
        for each in self._parsed:
            if (each.document, each.preconditions) == (document, preconditions):
                return each.describer

        def parse(observer: Observer) -> Describer:
            project = open_project(document.file, Flags(), trusted=False)
            return Describer(project, document.encoded().data, preconditions, observer)

        self._parsed.append(_Parsed(document, preconditions, self._listings.beside(parse), now))
        return self._parsed[-1].describer
