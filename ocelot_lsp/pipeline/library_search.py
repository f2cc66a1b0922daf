"""The flow from a request to a library that is built and searched, here or on a cluster."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import closing, contextmanager
from dataclasses import dataclass
from functools import partial

from ocelot_lsp.base.errors import OcelotError, UsageError, did_you_mean
from ocelot_lsp.base.log import phase
from ocelot_lsp.base.observer import Observer
from ocelot_lsp.base.scratch import scratch_folder
from ocelot_lsp.base.templates import Templates
from ocelot_lsp.base.text import shortened_list
from ocelot_lsp.library import stored_programs
from ocelot_lsp.library.code.headers import read_headers
from ocelot_lsp.library.code.sources import LibraryCode, read_library
from ocelot_lsp.library.execution.build import Build, Builder
from ocelot_lsp.library.execution.driver import driver_of
from ocelot_lsp.library.execution.executor import Executor
from ocelot_lsp.library.model.api import Api
from ocelot_lsp.library.model.helper_operations import with_nested_calls
from ocelot_lsp.library.model.inference import infer_api
from ocelot_lsp.library.model.settings import with_settings
from ocelot_lsp.library.program import Program, without_clean_up
from ocelot_lsp.library.reports import Outcome
from ocelot_lsp.library.search import Finds, Search
from ocelot_lsp.project.settings import FILE_NAME
from ocelot_lsp.request.library_request import LibraryRequest
from ocelot_lsp.sandbox.sandbox import Confinement

SUBJECT = "API"
_ROUNDS_APART = 1_000_000  # where the searches of a cluster start, so that no two have the same seeds

# Runs as many searches as it has room for, each with its number, and returns their finds in that order.
Cluster = Callable[[Callable[[int, LibraryRequest, Observer], Finds], LibraryRequest, Observer], Sequence[Finds]]


@dataclass(frozen=True)
class Library:
    request: LibraryRequest
    code: LibraryCode
    builder: Builder
    executor: Executor
    confinement: Confinement
    templates: Templates
    observer: Observer

    def search(self) -> Search:
        request = self.request
        with phase(SUBJECT, "building"):
            self.observer.progress("Building the library", 0.1)
            self.executor.start(Build.FAST)
            self.executor.start(Build.STRICT)
        search = Search(self.executor, self.code, request.seed, request.functions, request.samples, self.observer)
        with phase(SUBJECT, "learning"):
            search.learn()
        return search


@contextmanager
def opened(request: LibraryRequest, observer: Observer) -> Iterator[Library]:
    with scratch_folder() as scratch:
        observer.progress("Reading the library", 0.0)
        with phase(SUBJECT, "reading"):
            code = read_library(request, read_headers(request.project, request.headers, scratch, observer), observer)
            api = _model(request, code)
        templates, confinement = Templates(request.template), Confinement(request.project, (), scratch)
        builder = Builder(request, code, scratch, observer)
        with closing(
            Executor(api, code, builder, driver_of(api, templates), confinement, request.jobs, observer)
        ) as executor:
            yield Library(request, code, builder, executor, confinement, templates, observer)


def _model(request: LibraryRequest, code: LibraryCode) -> Api:
    project = request.project
    api = with_settings(
        infer_api(code),
        project.settings.api or {},
        code.headers.constants,
        {*code.flows.calls, *code.headers.declarations},
        str(project.root / FILE_NAME),
    )
    api = with_nested_calls(api)
    public = [each.name for each in api.operations if each.declaration and each.is_searched]
    for name in request.functions:
        if name in api.skipped:
            raise OcelotError(f"No tests for {name}: {api.skipped[name]}.")
        if name not in public:
            raise UsageError(f"The headers declare no function '{name}'.{did_you_mean(name, public)}")
    if not public:
        reasons = shortened_list([f"{name} ({reason})" for name, reason in api.skipped.items()], 3)
        raise OcelotError(f"No function of {request.headers[0].name} can be called by a test: {reasons}.")
    return api


def searched(library: Library, outcome: Outcome, cluster: Cluster | None) -> Search:
    request, code = library.request, library.code
    search = library.search()
    stored = stored_programs.load(request, code, library.executor.api)
    with phase(SUBJECT, "searching"):
        search.take(stored.programs)
        search.suspects |= {program: program for program in stored.suspects}
        is_wanted = request.seconds or not stored.is_settled
        if is_wanted and cluster:
            for finds in cluster(partial(_search_apart, stored.programs, stored.rounds), request, library.observer):
                search.merge(finds)
        elif is_wanted:
            search.run(request.seconds, stored.rounds)
    search.rounds += stored.rounds
    keep(library, search, list(search.suspects.values()))
    outcome.searched, outcome.stop = search.covered, search.stop
    return search


def keep(library: Library, search: Search, suspects: Sequence[Program]) -> None:
    programs = [without_clean_up(each.program) for each in search.found]
    stored = stored_programs.Stored(programs, suspects, search.rounds, is_settled=True)
    stored_programs.save(library.request, library.code, library.executor.api, stored)


def _search_apart(
    programs: Sequence[Program], rounds: int, number: int, request: LibraryRequest, observer: Observer
) -> Finds:
    """Search on a cluster's worker. It learns with the same seed as the client, and so has the same model."""
    with opened(request, observer) as library:
        search = library.search()
        search.take(programs)
        search.run(request.seconds, rounds + number * _ROUNDS_APART)
        return search.finds
