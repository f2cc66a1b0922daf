"""The flow of a generation for a library's API, and that of showing its model."""

from pathlib import Path

from ocelot_lsp.base.log import phase
from ocelot_lsp.base.observer import Observer
from ocelot_lsp.base.text import shortened_list
from ocelot_lsp.base.workspace import Workspace
from ocelot_lsp.compilation.project_files import ProjectFiles
from ocelot_lsp.library.execution.build import Build
from ocelot_lsp.library.existing_coverage import ExistingCoverage
from ocelot_lsp.library.learning import with_ownership
from ocelot_lsp.library.model.description import describe
from ocelot_lsp.library.model.inference import library_prefix
from ocelot_lsp.library.program import without_clean_up
from ocelot_lsp.library.reports import Outcome, Reporter
from ocelot_lsp.library.search import Search
from ocelot_lsp.library.suite.findings import Triage
from ocelot_lsp.library.suite.selection import Selection
from ocelot_lsp.library.suite_file import Workshop
from ocelot_lsp.library.suite_files import SuiteFiles
from ocelot_lsp.library.writing.shared_functions import SharedFunctions
from ocelot_lsp.library.writing.test_cases import TestWriter
from ocelot_lsp.library.writing.titles import Titles
from ocelot_lsp.library.writing.variables import Namer
from ocelot_lsp.output.report import Report
from ocelot_lsp.pipeline.library_search import SUBJECT, Cluster, Library, keep, opened, searched
from ocelot_lsp.request.library_request import LibraryRequest

_SECONDS_FOR_MODEL = 3.0


def describe_model(request: LibraryRequest, observer: Observer) -> str:
    with opened(request, observer) as library:
        search = library.search()
        search.run(_SECONDS_FOR_MODEL)
        return describe(with_ownership(library.executor.api, [(each.program, each.run) for each in search.found]))


def generate_for_library(
    request: LibraryRequest, observer: Observer, workspace: Workspace, cluster: Cluster | None
) -> list[Report]:
    with opened(request, observer) as library:
        code, sources = library.code, [source.path for source in library.code.sources]
        others = ProjectFiles(request.project, library.confinement.scratch, observer)
        workshop = Workshop(code.headers, others, library.templates, library.confinement, observer)
        files, outcome = SuiteFiles(request, library.executor.api, sources, workshop, workspace), Outcome()
        outcome.notes += request.project.notes
        if code.left_out:
            names = shortened_list([path.name for path in code.left_out], 5)
            outcome.notes.append(f"No public function leads to {names}, so that code is left out.")
        _review(library, files, outcome)
        if not any(file.failures() for file in files.files):
            _add_tests(library, searched(library, outcome, cluster), files, outcome)
        reports = Reporter(request, code, library.executor.api, files, outcome).reports()
        files.write()
        return reports


def _review(library: Library, files: SuiteFiles, outcome: Outcome) -> None:
    """Run the tests that exist, which are the specification, and see what they cover."""
    request = library.request
    files.first_file().form.framework.flags  # noqa: B018 - a missing framework is an error now, and not after the search
    if request.replace:
        for file in files.files:
            file.remove_unedited(request.functions)
    if not (request.existing or any(test for file in files.files for test in file.draft.tests())):
        return
    library.observer.progress("Running the existing tests", 0.05)
    with phase(SUBJECT, "running the existing tests"):
        files.compile_library(with_sanitizers=request.accept)
        files.each(lambda file: file.review(accepts=request.accept))
        coverage = ExistingCoverage(request, library.code, library.builder, library.confinement, library.observer)
        library.builder.objects(Build.FAST)
        files.each(coverage.add_suite)
        coverage.add_projects_tests()
    outcome.covered = coverage.goals
    outcome.notes += (*coverage.notes, *(note for file in files.files for note in file.notes))


def _add_tests(library: Library, search: Search, files: SuiteFiles, outcome: Outcome) -> None:
    request, code, executor, observer = library.request, library.code, library.executor, library.observer
    api = executor.api
    tested = {block.function for file in files.files for block, _ in file.draft.tests()}
    covered = outcome.covered | sum(1 << search.success_goal(api.index[name]) for name in tested if name in api.index)
    if request.existing:
        entered = (goal.function for at, goal in enumerate(code.goals) if goal.kind == "entry" and covered >> at & 1)
        covered |= sum(1 << search.success_goal(api.index[name]) for name in set(entered) - tested if name in api.index)
    observer.progress("Choosing tests", 0.76)
    suite = Selection(executor, code, search, request.functions, observer).suite(
        covered, kills_more=not outcome.covered
    )
    if not outcome.covered:  # otherwise the tests that exist may kill more
        outcome.reached_mutants, outcome.killed_mutants = suite.reached_mutants, suite.killed_mutants

    unit = code.headers.unit
    namer = Namer(api, unit.names | unit.preprocessed.live_macros | code.headers.declarations.keys())
    titles = Titles(api, library_prefix(code.headers.declarations), code.words)
    functions = SharedFunctions(namer, files.first_file().form.syntax, files.taken)
    writer = TestWriter(api, namer, titles, functions, suite.scenarios)
    observer.progress("Running the new tests", 0.9)
    with phase(SUBJECT, "validating"):
        files.add(writer.tests(), functions.texts)
        files.compile_library(with_sanitizers=True)
        files.each(lambda file: file.validate())
    for test in (test for file in files.files for test in file.new.values()):
        outcome.covered |= test.hits
    with phase(SUBJECT, "looking into faults"):
        paths = list(dict.fromkeys(Path(goal.file).resolve() for goal in code.goals))
        findings = Triage(executor, paths, observer).findings([*search.suspects.values(), *suite.suspects])
        keep(library, search, [without_clean_up(each.program) for each in findings])
        findings = [
            each
            for each in findings
            if api.operations[without_clean_up(each.program)[-1].operation].name
            in (request.functions or code.headers.declarations)
        ]
        names = files.add_findings([writer.finding(each) for each in findings])
    outcome.findings = [(finding, name) for finding, name in zip(findings, names, strict=True) if name]
