"""Builds and runs tests that are already written, as the editor has them."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from pathlib import Path

from ocelot_lsp.base.errors import OcelotError
from ocelot_lsp.base.observer import Observer
from ocelot_lsp.base.workspace import Workspace
from ocelot_lsp.frameworks.results import Verdict
from ocelot_lsp.output.block_options import block_options_of, library_sources_of
from ocelot_lsp.output.forms import Form
from ocelot_lsp.output.handwritten import Handwritten
from ocelot_lsp.output.markers import TestFile
from ocelot_lsp.output.test_index import FoundTest
from ocelot_lsp.output.written import tests_in, with_empty_tests
from ocelot_lsp.preparation.tools import tools_for
from ocelot_lsp.preparation.unit_under_test import read_unit_under_test
from ocelot_lsp.project.project import Project
from ocelot_lsp.request.request import Environment, Output, Request, Search, Selection
from ocelot_lsp.validation.destination import build_commands_for, form_of, validator_for
from ocelot_lsp.validation.kept_options import with_block_options_of


def request_to_run(project: Project, form: Form, functions: Sequence[str]) -> Request:
    """Return a request with which the tests of a file are built as they were written."""
    settings, blocks = project.settings, (block for block in form.existing.blocks if block.holds_tests)
    return Request(
        project=project,
        selection=Selection(functions=tuple(dict.fromkeys(functions)), remembered=False),
        search=Search(constructors=settings.search.constructors and not isinstance(form, Handwritten)),
        environment=Environment(
            standing_stubs=settings.stub,
            allow=tuple(name for block in blocks for name in block_options_of(block).allow),
            link=tuple(file for name in settings.link if (file := (project.root / name).resolve()) != project.source),
        ),
        output=Output(test_file=form.path),
    )


def _with_only(tests: Sequence[FoundTest], file: TestFile) -> TestFile:
    """Empty the other tests, since Check cannot run less than a whole test case."""
    chosen, pieces = {test.name for test in tests}, list(file.pieces)
    for at, piece in enumerate(pieces):
        if not isinstance(piece, str) and piece.holds_tests:
            others = {test.name for test in tests_in(piece.body)} - chosen
            pieces[at] = replace(piece, body=with_empty_tests(piece.body, others))
    return replace(file, pieces=tuple(pieces))


def run_tests(
    project: Project,
    path: Path,
    tests: Sequence[FoundTest],
    observer: Observer,
    workspace: Workspace,
    take_counts: Callable[[Path, Path], None] | None = None,
) -> list[Verdict]:
    """Return a verdict for each of `tests`, which stand in the file at `path`.

    With `take_counts`, only these tests run, under gcov. It is then called with `path` and with the copy of that file
    beside which the counts are. Without it, the whole of each test's block is run.
    """
    form = form_of(project, path, workspace.read(path))
    blocks = [block for block in form.existing.blocks if block.holds_tests]
    tested = [block.function for block in blocks]
    request = request_to_run(project, form, [test.block.partition("-")[0] for test in tests])
    with tools_for(request, observer, workspace) as tools:
        observer.progress(f"Building {path.name}", 0.1)
        if sources := library_sources_of(path, form.existing.text):
            validator = validator_for(form, form.build_commands(sources), project.source, tools)
        else:
            request = with_block_options_of(blocks, request)
            under_test = read_unit_under_test(request, tools, tested, keeps_copy=form.includes_host_copy)
            validator = validator_for(form, build_commands_for(form, under_test), under_test.file, tools)
        file = _with_only(tests, form.existing) if take_counts else form.existing
        if failure := validator.build_for_coverage(file, sources or ()) if take_counts else validator.build(file):
            raise OcelotError(f"The tests do not build: {failure.complaint}. Fix that, or generate them again.")
        verdicts: dict[str, Verdict] = {}
        wanted = list(dict.fromkeys(test.block for test in tests))
        for done, block in enumerate(wanted):
            observer.progress(f"Running {block}", 0.5 + 0.5 * done / len(wanted))
            for verdict in validator.run(block):  # a loop test has several, of which a bad one counts
                if verdict.test not in verdicts or verdicts[verdict.test].status == "passed":
                    verdicts[verdict.test] = verdict
        if take_counts:
            take_counts(path, validator.copy(file))
    missing = Verdict("", "error", None, "It did not run. Register it beside the other tests of its block.")
    return [verdicts.get(test.name) or replace(missing, test=test.name) for test in tests]
