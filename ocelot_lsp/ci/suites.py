"""Finds the suites that Ocelot wrote, from the files alone."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cache
from pathlib import Path

from ocelot_lsp.base.errors import OcelotError, UsageError, did_you_mean
from ocelot_lsp.base.files import check_writable, decode, read, write_atomically
from ocelot_lsp.firmware.host_copy import FIRST_LINE, HostCopier
from ocelot_lsp.frameworks.registry import SUFFIXES, framework_for
from ocelot_lsp.output.block_options import block_options_of, library_sources_of
from ocelot_lsp.output.findings_file import FindingsForm, holds_findings
from ocelot_lsp.output.forms import Form
from ocelot_lsp.output.inline_guards import guarded
from ocelot_lsp.output.markers import is_own_suite
from ocelot_lsp.output.test_index import sources_tested_by, tests_in
from ocelot_lsp.project.database import load_database
from ocelot_lsp.project.flags import Flags
from ocelot_lsp.project.project import Project, find_root, open_project
from ocelot_lsp.project.sources import c_files_in
from ocelot_lsp.validation.destination import form_of


@dataclass(frozen=True)
class Suite:
    path: Path
    project: Project  # of its source
    functions: frozenset[str] | None = None  # whose tests are to run; None for all

    def form(self) -> Form:
        if not self.project.source.is_file():
            raise OcelotError(
                f"its source {self.project.source} is gone. If that file has moved, run `ocelot generate` on it in its"
                " new place, which takes the suite along. If it was deleted, remove the suite."
            )
        if holds_findings(text := decode(data := read(self.path))):
            return FindingsForm(framework_for(self.project, text), self.path, data, fills=False)
        return form_of(self.project, self.path, data)

    @property
    def sources(self) -> tuple[Path, ...]:
        """The files that it tests."""
        return library_sources_of(self.path, decode(read(self.path))) or (self.project.source,)

    def host_copy(self) -> bytes:
        """Return the copy of the source that its tests include, with the stubs that they were written for."""
        form = self.form()
        recorded = (name for block in form.existing.blocks for name in block_options_of(block).stub)
        copier = HostCopier(self.project.with_assertions() if form.needs_assertions else self.project)
        return copier.copy(copier.target_view(self.project.source), [*recorded, *self.project.settings.stub]).text

    def allowed(self) -> list[str]:
        """Return the calls that its tests were written to really make."""
        recorded = (name for block in self.form().existing.blocks for name in block_options_of(block).allow)
        return sorted({*recorded, *self.project.settings.allow})


def find_suites(paths: Sequence[Path], flags: Sequence[str], framework_path: Path | None = None) -> list[Suite]:
    """Return the suites at these paths, or by default those of the project around the current folder.

    A file of findings counts only if it is named.
    """
    given, load = Flags.parse(flags, Path.cwd()), cache(load_database)
    suites: dict[Path, Suite] = {}
    for path in paths or [find_root(Path.cwd() / "any.c")]:
        texts = {file.resolve(): read(file) for file in (c_files_in(path, SUFFIXES) if path.is_dir() else [path])}
        found = {file: decode(data) for file, data in texts.items() if is_own_suite(data)}
        found = {file: text for file, text in found.items() if not (path.is_dir() and holds_findings(text))}
        if not found:
            raise OcelotError(f"{path} holds no suite of Ocelot's. Write some with `ocelot generate`.")
        for file, text in found.items():
            source = file if guarded(text) else next(iter(sources_tested_by(file, text)), None)
            if not source:
                raise OcelotError(f"{file} no longer includes its source. Restore that line.")
            suites[file] = Suite(
                file, open_project(source, given, trusted=True, load=load).with_framework(None, framework_path)
            )
    return list(suites.values())


def with_tests_of(suites: Sequence[Suite], functions: Sequence[str]) -> list[Suite]:
    """Return the suites that have tests of these functions, and have them run only those."""
    tested = [{each.function for each in tests_in(suite.path, decode(read(suite.path)))} for suite in suites]
    everything = set[str]().union(*tested)
    if unknown := next((name for name in functions if name not in everything), None):
        hint = did_you_mean(unknown, everything) or " A static function is tested through its callers, so name one."
        raise UsageError(f"These suites have no tests of a function '{unknown}'.{hint}")
    chosen = (
        replace(suite, functions=frozenset(functions) & names) for suite, names in zip(suites, tested, strict=True)
    )
    return [suite for suite in chosen if suite.functions]


def write_host_copy(path: Path, output: Path, flags: Sequence[str]) -> None:
    """Write the copy that a suite includes, or that of a source which is linked with one.

    A copy that is up to date keeps its time stamp, so that a build can ask for it every time.
    """
    if is_own_suite(read(path)):
        text = find_suites([path], flags)[0].host_copy()
    else:
        project = open_project(path.resolve(), Flags.parse(flags, Path.cwd()), trusted=True)
        copier = HostCopier(project)
        text = copier.copy(copier.target_view(project.source), (), is_linked=True).text
    check_writable(output.resolve())
    old = read(output) if output.exists() else b""
    if old and not old.startswith(FIRST_LINE):
        raise OcelotError(f"{output} is no host copy, so it was left alone. Name another file.")
    if old != text:
        write_atomically(output, text)
