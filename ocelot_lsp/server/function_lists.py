"""The functions of each file: parsed off the event loop, and once for each version of a buffer."""

import asyncio
import re
import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, replace
from functools import cached_property, partial
from pathlib import Path
from typing import TypeVar

from ocelot_lsp import api
from ocelot_lsp.base.errors import Cancelled
from ocelot_lsp.base.observer import Observer, Stoppable, stop_if_cancelled
from ocelot_lsp.base.workspace import Workspace
from ocelot_lsp.frontend.lexemes import COMMENT, LITERAL
from ocelot_lsp.frontend.parsers import start_parser_early
from ocelot_lsp.frontend.tokens import identifiers
from ocelot_lsp.output.inline_guards import without_inline_tests
from ocelot_lsp.output.test_index import digest
from ocelot_lsp.pipeline.function_list import FunctionInfo
from ocelot_lsp.server.documents import Document, Documents
from ocelot_lsp.server.shortcut import moved_functions
from ocelot_lsp.server.text import split_lines

_THREADS = 2  # keeps an editor that restores fifty files from starting fifty parsers
_PATIENCE_SECONDS = 0.5  # a parse that has been typed over is stopped after this; a quick one may as well finish
_TRUSTED_SECONDS = 10  # how long a parse serves a closed file, or later versions; a header may change unseen
_WARMING_SECONDS = 0.03  # a parser that started at once would slow the answer down
_COMMENT_OR_SPACE = re.compile(rf"({LITERAL})|{COMMENT}|\s+", re.DOTALL)

_Result = TypeVar("_Result")


def span_of(function: FunctionInfo) -> tuple[int, int]:
    """Return the first and the last line, counting from 0. A `#line` can put the engine's three in any order."""
    lines = [max(line - 1, 0) for line in (function.first_line, function.line, function.last_line)]
    return min(lines), max(lines)


@dataclass(frozen=True)
class Listing:
    text: str  # what the functions' lines refer to
    functions: tuple[FunctionInfo, ...]

    @cached_property
    def by_name(self) -> dict[str, FunctionInfo]:
        return {function.name: function for function in self.functions}

    def fingerprint(self, name: str) -> str:
        """Changes with the function's lines, with those that it leads to, and with the code outside functions."""
        if name not in self._fingerprints:
            texts, outside = self._parts
            reached = [name, *sorted(identifiers(outside) & texts.keys() - {name})]
            for each in reached:
                reached += sorted(identifiers(texts[each]) & texts.keys() - {*reached})
            others = (plain_code(texts[each]) for each in sorted(reached[1:]))
            self._fingerprints[name] = digest("\0".join([texts[name], outside, *others]))
        return self._fingerprints[name]

    @cached_property
    def _fingerprints(self) -> dict[str, str]:
        return {}

    @cached_property
    def _parts(self) -> tuple[dict[str, str], str]:
        """The text of each function, and the rest of the code without its prototypes, which lead nowhere."""
        lines, spans = split_lines(without_inline_tests(self.text)), {f.name: span_of(f) for f in self.functions}
        texts = {name: "\n".join(lines[first : last + 1]) for name, (first, last) in spans.items()}
        inside = {line for first, last in spans.values() for line in range(first, last + 1)}
        outside = "\n".join(line for number, line in enumerate(lines) if number not in inside)
        return texts, plain_code(re.sub(r"(?m)^\w[\w \t*]*\([^;{}#=]*\)[ \t]*;", "", outside.removeprefix("\ufeff")))


def plain_code(text: str) -> str:
    """Return C without its comments, and with single spaces."""
    return " ".join(_COMMENT_OR_SPACE.sub(lambda found: found[1] or " ", text).split())


@dataclass(frozen=True)
class _Job:
    document: Document
    result: asyncio.Future[Listing]
    observer: Stoppable
    started: float


class Listings:
    def __init__(self, documents: Documents) -> None:
        self._documents = documents
        self._pool = ThreadPoolExecutor(_THREADS, "listing")
        self._observer = Stoppable(Observer())
        self._latest: dict[Path, _Job] = {}

    async def of(self, path: Path) -> Listing:
        """List a file's functions.

        A file has one parse at a time, so the versions that are typed over meanwhile are never parsed.
        """
        self._drop_old()
        while True:
            document, job = self._documents.current(path), self._latest.get(path)
            if job and not job.result.done():
                await asyncio.wait([job.result])
                if job.document == document and not isinstance(job.result.exception(), Cancelled):
                    return job.result.result()
            elif job and job.document == document and not job.result.exception():  # a failure may have been mended
                return job.result.result()
            elif job and (moved := self._without_parsing(job, document)):
                self._latest[path] = moved
            else:
                observer = Stoppable(self._observer)
                result = self.beside(partial(_parse, document), observer)
                self._latest[path] = _Job(document, result, observer, time.monotonic())

    async def of_version(self, document: Document) -> Listing:
        """List the functions in a text that the file may no longer have."""
        if self._documents.current(document.path).text == document.text:
            listing = await self.of(document.path)
            if listing.text == document.text:
                return listing
        return await self.beside(partial(_parse, document))

    def beside(self, work: Callable[[Observer], _Result], observer: Observer | None = None) -> asyncio.Future[_Result]:
        """Do something that reads the project and runs none of it, off the event loop. The server's end stops it."""
        stop_if_cancelled(self._observer)
        job = asyncio.wrap_future(self._pool.submit(self._unless_stopped, work, observer or self._observer))
        job.add_done_callback(lambda done: done.cancelled() or done.exception())  # its askers may all have left
        job.add_done_callback(lambda _: job.get_loop().call_later(_WARMING_SECONDS, self.warm_up))
        return job

    def warm_up(self) -> None:
        """Have a parser waiting for the next edit."""
        if not self._observer.cancelled():
            self._pool.submit(start_parser_early)

    def changed(self, path: Path) -> None:
        if (job := self._latest.get(path)) and not job.result.done():
            delay = job.started + _PATIENCE_SECONDS - time.monotonic()
            asyncio.get_running_loop().call_later(delay, job.observer.stop)

    def forget(self, path: Path) -> None:
        if job := self._latest.pop(path, None):
            job.observer.stop()

    def close(self) -> None:
        self._observer.stop()
        self._pool.shutdown()

    def _unless_stopped(self, work: Callable[[Observer], _Result], observer: Observer) -> _Result:
        stop_if_cancelled(observer)
        return work(observer)

    def _without_parsing(self, job: _Job, document: Document) -> _Job | None:
        if job.result.exception() or time.monotonic() - job.started > _TRUSTED_SECONDS:
            return None
        functions = moved_functions(job.result.result().functions, job.document.text, document.text)
        if functions is None:
            return None
        (result := job.result.get_loop().create_future()).set_result(Listing(document.text, functions))
        return replace(job, document=document, result=result)

    def _drop_old(self) -> None:
        for path, job in list(self._latest.items()):
            if job.result.done() and not self._documents.at(path) and time.monotonic() - job.started > _TRUSTED_SECONDS:
                del self._latest[path]


class _OneVersion(Workspace):
    def __init__(self, document: Document) -> None:
        self._file, self._data = document.file, document.encoded().data

    def read(self, path: Path) -> bytes | None:
        return self._data if path == self._file else super().read(path)


def _parse(document: Document, observer: Observer) -> Listing:
    functions = api.list_functions_in(_OneVersion(document), document.file, (), observer)
    return Listing(document.text, tuple(functions))
