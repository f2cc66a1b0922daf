"""Measures which goals the tests that exist already reach: the API's own suites, and the project's."""

import re
import tempfile
from collections.abc import Sequence
from pathlib import Path

from ocelot_lsp.base.errors import OcelotError
from ocelot_lsp.base.files import read
from ocelot_lsp.base.observer import Observer
from ocelot_lsp.base.process import run
from ocelot_lsp.frameworks.registry import framework_used_by
from ocelot_lsp.harness.runtime_build import RUNTIME
from ocelot_lsp.library.code.sources import LibraryCode
from ocelot_lsp.library.execution.build import Build, Builder
from ocelot_lsp.library.suite_file import SuiteFile
from ocelot_lsp.project.environment import library_path
from ocelot_lsp.project.sources import has_main
from ocelot_lsp.request.library_request import LibraryRequest
from ocelot_lsp.sandbox.sandbox import Confinement, Sandbox

_SECONDS = 300  # for one of the project's programs
_INCLUDED_SOURCE = re.compile(rb'(?m)^\s*#\s*include\s*"(?:[^"]*/)?([^"/]+\.c)"')


class ExistingCoverage:
    def __init__(
        self, request: LibraryRequest, code: LibraryCode, builder: Builder, confinement: Confinement, observer: Observer
    ) -> None:
        self._request = request
        self._code = code
        self._builder = builder
        self._confinement = confinement
        self._observer = observer
        self._folder = Path(tempfile.mkdtemp(dir=confinement.scratch))
        self._hits = self._folder / "hits"
        self._hits.write_bytes(bytes(len(code.goals) + 1))
        self._environment = {"OCELOT_GOALS": str(self._hits)}
        self.notes: list[str] = []

    @property
    def goals(self) -> int:
        """A bit for each goal that any of the programs so far has reached."""
        return sum(1 << goal for goal, is_hit in enumerate(self._hits.read_bytes()) if is_hit)

    def _program(self, files: Sequence[Path], flags: Sequence[str]) -> Path:
        program = Path(tempfile.mkdtemp(dir=self._folder)) / "tests"
        inputs: list[str | Path] = [
            "-w",
            *files,
            *self._builder.objects(Build.FAST),
            RUNTIME / "programs" / "goal_counts.c",
        ]
        if complaint := self._builder.link([*inputs, *flags], program):
            raise OcelotError(f"Cannot build {files[0].name} with the library: {complaint}. Fix that, or leave it out.")
        return program

    def add_suite(self, file: SuiteFile) -> None:
        if not any(file.draft.tests()):
            return
        validator = file.draft.validator
        copy = validator.copy(file.draft.scratch())
        flags = [*file.form.project.flags.ours.compiling.words(), *validator.flags.words()]
        program = self._program([copy, self._confinement.support().object], flags)
        sandbox = Sandbox(self._confinement, self._folder)
        file.form.framework.run(program, str(copy), sandbox, self._environment, self._observer)

    def add_projects_tests(self) -> None:
        """Run the project's own tests, as the user would. Files without a `main` are linked with each that has one."""
        project, files = self._request.project, self._request.existing
        programs = [file for file in files if has_main(read(file))]
        if files and not programs:
            raise OcelotError(
                f"{files[0]} has no main, and nor has any other existing test. Also name the file that runs them."
            )
        library = {source.path.name.encode() for source in self._code.sources}
        for file in programs:
            if included := library.intersection(_INCLUDED_SOURCE.findall(read(file))):
                self.notes.append(
                    f"{file.name} includes {min(included).decode()}, so it does not count as a test of the API."
                )
                continue
            own = [file, *(each for each in files if each not in programs)]
            framework = framework_used_by(own, project)
            flags = [
                *project.flags_for(file).ours.compiling.words(),
                *(f"-iquote{header.parent}" for header in self._request.headers),
            ]
            flags += (f"-idirafter{header.parent}" for header in self._request.headers)
            program = self._program(
                own, [*flags, *(framework.library_flags(self._folder).words() if framework else ())]
            )
            env = {**library_path(project.flags), **self._environment}
            if run([program], cwd=program.parent, env=env, observer=self._observer, seconds=_SECONDS).status:
                self.notes.append(f"{file.name} fails, so only what it reached before that counts as covered.")
