"""All the files of an API's tests: finding those that exist, and spreading new tests over them."""

import os
from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from itertools import count
from pathlib import Path

from ocelot_lsp.base.errors import OcelotError, UsageError
from ocelot_lsp.base.files import decode, remove_if_unchanged
from ocelot_lsp.base.workspace import Workspace
from ocelot_lsp.compilation.options import STRICT, options_for
from ocelot_lsp.frameworks.registry import SUFFIXES, framework_for
from ocelot_lsp.frontend.tokens import identifiers
from ocelot_lsp.library.model.api import Api
from ocelot_lsp.library.suite_file import SuiteFile, Workshop, needed_helpers
from ocelot_lsp.library.writing.suite_form import ApiForm
from ocelot_lsp.output.block_options import api_headers_of
from ocelot_lsp.request.library_request import LibraryRequest
from ocelot_lsp.testcase.model import TestCase
from ocelot_lsp.testcase.naming import with_names

_MAX_LINES = 1450  # of a file's blocks, which leaves room for its helpers and its `main` below 2,000
_LINES_AROUND_BLOCK = 30


class SuiteFiles:
    def __init__(
        self, request: LibraryRequest, api: Api, sources: Sequence[Path], workshop: Workshop, workspace: Workspace
    ) -> None:
        self._request = request
        self._api = api
        self._sources = sources
        self._workshop = workshop
        self._workspace = workspace
        self._stem = f"{request.headers[0].stem}_api"
        self.files: list[SuiteFile] = []
        self.files += map(self._open, self._existing_paths())
        self.findings: SuiteFile | None = None
        self.taken = {word for file in self.files for word in identifiers(file.form.existing.text)}
        asked = request.framework
        if other := next((file for file in self.files if asked and file.form.framework.name != asked), None):
            raise UsageError(
                f"{other.path} holds tests for {other.form.framework.title}, and cannot take any for {asked}."
                " Remove the API's test files, or leave the framework out."
            )

    @property
    def _suffix(self) -> str:
        return (self.files[0].form.framework if self.files else framework_for(self._request.project)).syntax.suffix

    def _existing_paths(self) -> Iterator[Path]:
        paths = sorted(self._request.folder.glob("test_*.c*"), key=lambda path: (len(path.name), path.name))
        for path in paths:
            text = decode(self._workspace.read(path) or b"") if path.suffix in SUFFIXES and path.is_file() else ""
            if api_headers_of(path, text)[:1] == self._request.headers[:1]:
                yield path

    def _open(self, path: Path, *, holds_findings: bool = False) -> SuiteFile:
        data = self._workspace.read(path)
        request = self._request
        if not data and self.files:  # a new file is for the framework of the others
            request = request.with_framework(self.files[0].form.framework.name)
        return SuiteFile(
            ApiForm(request, self._api, self._sources, path, data, holds_findings=holds_findings), self._workshop
        )

    def _unused_path(self, prefix: str) -> Path:
        names = (f"{prefix}_{self._stem}{'' if number == 1 else f'_{number}'}{self._suffix}" for number in count(1))
        paths = (self._request.folder / name for name in names)
        return next(
            path for path in paths if all(path != file.path for file in self.files) and not os.path.lexists(path)
        )

    def first_file(self) -> SuiteFile:
        if not self.files:
            self.files.append(self._open(self._unused_path("test")))
        return self.files[0]

    def each(self, work: Callable[[SuiteFile], None], files: Sequence[SuiteFile] | None = None) -> None:
        """Work on the files side by side."""
        with ThreadPoolExecutor(self._request.jobs) as pool:
            list(pool.map(work, self.files if files is None else files))

    def compile_library(self, *, with_sanitizers: bool) -> None:
        """Compile the objects that every file is linked with, before many threads ask for them at once."""
        others = self._workshop.others
        others.objects(self._sources, as_user=True)
        if with_sanitizers:
            others.objects(self._sources, options_for(STRICT, self._request.project.compiler, linked=True))

    def add(self, tests: Sequence[TestCase], helpers: Mapping[str, str]) -> None:
        """Name the tests, and put each function's together, in the order of the headers."""
        by_function: dict[str, list[TestCase]] = defaultdict(list)
        for test in tests:
            by_function[test.description.function].append(test)
        blocks = {block for file in self.files for block in file.draft.blocks}
        for function in (each.name for each in self._api.operations if each.name in by_function):
            syntax = self.first_file().form.syntax
            named = with_names(by_function[function], syntax.test_prefix, self.taken, self._workshop.headers.unit.names)
            for part in self._parts(sorted(named, key=lambda test: test.name), helpers):
                self._file_for(function, self._lines(part, helpers)).add(function, part, helpers, blocks)

    def _lines(self, tests: Sequence[TestCase], helpers: Mapping[str, str]) -> int:
        of_helpers = sum(text.count("\n") + 2 for text in needed_helpers(tests, helpers))
        return _LINES_AROUND_BLOCK + of_helpers + sum(map(self._lines_of_test, tests))

    def _lines_of_test(self, case: TestCase) -> int:
        test = self.first_file().form.syntax.rendered(case)
        parts = [part for part in (test.opening, test.declarations, test.statements, test.body, test.cleanup) if part]
        return 5 + len(parts) + sum(line.count("\n") + 1 for part in parts for line in part)

    def _parts(self, tests: Sequence[TestCase], helpers: Mapping[str, str]) -> Iterator[list[TestCase]]:
        """Split the tests of a function that would not fit into one file."""
        part, lines, known = list[TestCase](), _LINES_AROUND_BLOCK, set[str]()
        for test in tests:
            texts = set(needed_helpers([test], helpers))
            if part and lines + self._lines([test], helpers) > _MAX_LINES:
                yield part
                part, lines, known = [], _LINES_AROUND_BLOCK, set()
            part.append(test)
            lines += self._lines_of_test(test) + sum(text.count("\n") + 2 for text in texts - known)
            known |= texts
        yield part

    def _file_for(self, function: str, lines: int) -> SuiteFile:
        roomy = [file for file in self.files if not file.draft.blocks or file.line_count + lines <= _MAX_LINES]
        if own := next((file for file in roomy if file.draft.blocks_of(function)), roomy[0] if roomy else None):
            return own
        self.files.append(self._open(self._unused_path("test")))
        return self.files[-1]

    def add_findings(self, tests: Sequence[TestCase]) -> list[str]:
        """Put these tests in place of the earlier findings. Return their names, with none for one that passes."""
        path = self._request.folder / f"findings_{self._stem}{self._suffix}"
        data = self._workspace.read(path)
        if data and api_headers_of(path, decode(data))[:1] != self._request.headers[:1]:
            raise OcelotError(f"{path} is not the file of this API's findings, so it was left alone. Rename it.")
        if not (tests or data):
            return []
        self.findings = file = self._open(path, holds_findings=True)
        file.remove_unedited(self._request.functions)
        taken, blocks = identifiers(file.draft.file.text), set(file.draft.blocks)
        named = [with_names([test], file.form.syntax.test_prefix, taken, ())[0] for test in tests]
        for test in named:
            file.add(test.description.function, [test], {}, blocks)
        file.validate()
        return [test.name if test.name in file.new else "" for test in named]

    def write(self) -> list[Path]:
        """Write the files, and return those that have changed. One that has nothing left in it is removed."""
        changed = []
        for file in (*self.files, *filter(None, [self.findings])):
            has_own_text = any(
                piece.strip() if isinstance(piece, str) else piece.edited for piece in file.draft.file.pieces
            )
            if file.form.data and not has_own_text and not any(file.draft.tests()):
                remove_if_unchanged(file.path, file.form.data)
            elif file.write(self._workspace):
                changed.append(file.path)
        return changed
