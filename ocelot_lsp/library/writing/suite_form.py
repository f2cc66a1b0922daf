"""A file of tests for an API. It includes the public headers, and is built with all of the library's sources."""

import os
import re
from collections.abc import Sequence
from functools import cached_property
from pathlib import Path

from ocelot_lsp.base.files import decode
from ocelot_lsp.base.scratch import scratch_folder
from ocelot_lsp.base.templates import Templates
from ocelot_lsp.compilation.build_commands import BuildCommands
from ocelot_lsp.frameworks.registry import framework_for
from ocelot_lsp.library.helpers import helper_texts
from ocelot_lsp.library.model.api import Api
from ocelot_lsp.output.block_options import BlockOptions
from ocelot_lsp.output.clashes import HEADERS, reserved_names_of
from ocelot_lsp.output.findings_file import FINDINGS_FLAGS, findings_heading
from ocelot_lsp.output.forms import Form
from ocelot_lsp.output.hidden_headers import HiddenHeaders
from ocelot_lsp.output.markers import MarkedBlock, TestFile, parse_test_file
from ocelot_lsp.output.placement import include_line
from ocelot_lsp.output.prelude import IN_OWN_PROCESS, Part, Prelude, heading_for, parts_for_one_process
from ocelot_lsp.project.flags import Flags
from ocelot_lsp.request.library_request import LibraryRequest
from ocelot_lsp.testcase import literals

_HEADERS = {
    **HEADERS,
    "fcntl.h": re.compile(r"O_RDWR"),
    "stdio.h": re.compile(rf"{HEADERS['stdio.h'].pattern}|sprintf"),
    "stdlib.h": re.compile(rf"{HEADERS['stdlib.h'].pattern}|getenv|NULL"),
    "string.h": re.compile(rf"{HEADERS['string.h'].pattern}|strlen|strncat|memcpy"),
    "unistd.h": re.compile(rf"{HEADERS['unistd.h'].pattern}|chdir|close"),
}


class ApiForm(Form):
    def __init__(
        self,
        request: LibraryRequest,
        api: Api,
        sources: Sequence[Path],
        path: Path,
        data: bytes | None,
        *,
        holds_findings: bool = False,
    ) -> None:
        framework = framework_for(request.project, decode(data or b""))
        super().__init__(framework, path, parse_test_file(data, path), include_line(request.headers[0], path))
        self.data = data
        self.expects_failure = holds_findings
        self.suite_name = literals.string(os.fsencode(path.stem.removeprefix("test_")))
        self._headers = request.headers
        self._api = api
        self.validator_flags = Flags(tuple(("-iquote", str(header.parent)) for header in request.headers[1:]))
        self._sources = tuple(sources)

    @cached_property
    def _hidden_headers(self) -> HiddenHeaders:
        if self.syntax.is_cpp:
            return HiddenHeaders()
        with scratch_folder() as scratch:
            return HiddenHeaders.of(self.project, reserved_names_of(self.framework, scratch).headers)

    def build_commands(self, files: Sequence[Path] = ()) -> BuildCommands:
        extra = Flags(tuple((flag,) for flag in FINDINGS_FLAGS)) if self.expects_failure else Flags()
        return BuildCommands(self.project, self.framework, self._sources, extra)

    def runnable(self, file: TestFile, templates: Templates) -> str:
        """The scratch copy stands in another folder, so it finds the further headers by `validator_flags`."""
        text = file.text
        for header in self._headers[1:]:
            text = text.replace(include_line(header, self.path), f'#include "{header.name}"')
        return text

    def with_blocks(self, blocks: Sequence[MarkedBlock], warnings: Sequence[str], templates: Templates) -> TestFile:
        return self.merged(blocks, lambda rest: self._prelude(rest, warnings, templates), templates)

    def _prelude(self, rest: str, warnings: Sequence[str], templates: Templates) -> Prelude:
        def near(paths: Sequence[Path]) -> tuple[str, ...]:
            return tuple(os.path.relpath(path, self.path.resolve().parent) for path in paths)

        helpers = helper_texts(rest, self._api, templates, self.syntax)
        after = [Part(re.findall(rf".*\b{name}\b", text)[0], f"\n{text}\n") for name, text in helpers.items()]
        used = set(re.findall(r"\w+", "".join([rest, *helpers.values()])))
        if not self.syntax.isolates_tests:
            separating = list(parts_for_one_process(self.framework, templates, (), used, has_set_up=True))
            after += separating
            used.update(word for part in separating for word in re.findall(r"\w+", part.text))
        headers = {header for header, names in _HEADERS.items() if any(map(names.fullmatch, used))}
        headers.update(self.syntax.own_process_headers if used & IN_OWN_PROCESS else ())
        standard = [f"<{header}>" for header in sorted(headers.difference(self.syntax.included_headers))]
        lines = [include_line(header, self.path) for header in self._headers[1:]]
        includes = [Part(line, f"{line}\n") for line in lines]
        includes += [Part("", "}\n")] if self.syntax.is_cpp else []
        includes.append(Part("", "\n"))
        includes += (
            Part(line, f"{line}\n") for line in self._hidden_headers.include_lines((*self.syntax.headers, *standard))
        )
        options = BlockOptions(link=near(self._sources), api=near(self._headers)).line
        pragmas = [f'#pragma GCC diagnostic ignored "{warning}"' for warning in warnings]
        before = [Part("ocelot:with", options, True), *(Part(line, f"{line}\n", True) for line in pragmas)]
        before += [Part("", 'extern "C" {\n', True)] if self.syntax.is_cpp else []
        return Prelude(self._heading(), self.include, [*before, *includes, *after])

    def _heading(self) -> list[str]:
        names, commands = " and ".join(header.name for header in self._headers), self.build_commands()
        if self.expects_failure:
            return findings_heading(names, commands)
        return heading_for(f"Tests for the API of {names}", commands.comment(), from_root=True)
