"""The searches of one generation: it takes what the cache has, and builds workers only for what is missing."""

from collections.abc import Collection, Generator, Mapping
from contextlib import closing
from functools import reduce
from operator import or_

from ocelot_lsp.base.errors import Cancelled
from ocelot_lsp.base.log import phase
from ocelot_lsp.base.observer import Observer
from ocelot_lsp.caching.search_cache import SearchCache
from ocelot_lsp.exploration.explorer import Bug
from ocelot_lsp.exploration.result import Covered, SearchResult
from ocelot_lsp.exploration.rounds import Results
from ocelot_lsp.harness.driver import write_driver
from ocelot_lsp.harness.worker_build import Builder
from ocelot_lsp.inputs.plan import Plan
from ocelot_lsp.pipeline.failed_build import cause_of_failed_build
from ocelot_lsp.pipeline.searchers import Finished, Searchers, search_on_cluster
from ocelot_lsp.preparation.tools import Tools
from ocelot_lsp.preparation.unit_under_test import UnitUnderTest
from ocelot_lsp.request.request import Request
from ocelot_lsp.search.shares import Share

_INTERRUPTED = "the run was interrupted before its search ended. Run again to go on."


class Searches:
    def __init__(
        self, plans: Mapping[str, Plan], request: Request, under_test: UnitUnderTest, tools: Tools, builder: Builder
    ) -> None:
        if not (request.search.thorough or request.search.seconds or request.search.evaluations):
            request = request.with_search(share=Share.among(len(plans)))
        self._plans = plans
        self._request = request
        self._under_test = under_test
        self._tools = tools
        self._builder = builder
        self.cache = SearchCache(request, under_test, tools.linker)
        self._searchers: Searchers | None = None
        self._done: set[str] = set()
        self._fractions = dict.fromkeys(plans, 0.0)  # how far each function has come
        self.are_repeatable = True

    def close(self) -> None:
        """From here on, a wish to end the run lets it deliver what is done."""
        if self._tools.director:
            self._tools.director.is_wrapping_up = True
        self._dismiss_searchers()

    def run(self, covered: Mapping[str, Covered]) -> Results:
        """Return the results of some of the functions, given what is covered in each already."""
        known: Results = {
            name: result for name in covered if (result := self.cache.load(self._plans[name], covered[name]))
        }
        self._done |= known.keys()
        self._fractions |= dict.fromkeys(known, 1.0)
        pending, director = {name: covered[name] for name in covered if name not in known}, self._tools.director
        try:
            if pending:
                with closing(self._search(pending)) as searches:
                    for finished in searches:
                        known[finished.name] = self._take(finished, covered[finished.name])
        except Cancelled:
            if not (director and director.wants_end and director.has_results):
                raise
            self.are_repeatable = False
        return {name: known.get(name, _INTERRUPTED) for name in covered}

    def _search(self, pending: Mapping[str, Covered]) -> Generator[Finished, None, None]:
        """A cluster has only the saved source, and so not one that is about to get the head of inline tests."""
        director, request = self._tools.director, self._request
        if director and director.has_cluster and self._under_test.file == request.project.source:
            return search_on_cluster(pending, self._plans, request, director, self.cache.packer)
        return self._searchers_for(pending).search(pending)

    def _take(self, finished: Finished, covered: Covered) -> SearchResult | str:
        name, result, packed = finished
        self._done.add(name)
        self._fractions[name] = 1.0
        if isinstance(result, Bug):
            self.are_repeatable, result = False, result.message
        elif isinstance(result, SearchResult):
            self.cache.store(result, covered, packed)
            self.are_repeatable &= not result.cut_short
        if self._tools.director and not Share.among(len(self._plans)).is_whole:
            place = f"{self._request.project.source.name} {len(self._done)}/{len(self._plans)}"
            self._tools.director.searched(f"[{place}] {name}: {_in_short(result)}")
        return result

    def _searchers_for(self, pending: Collection[str]) -> Searchers:
        """Build workers for these functions, and for those of the later rounds that the cache is sure to lack."""
        if self._searchers and all(name in self._searchers.workers.driver.targets for name in pending):
            return self._searchers
        self._dismiss_searchers()
        under_test, tools, cache = self._under_test, self._tools, self.cache
        tools.observer.progress("Building", 0.1)
        later = (name for name in self._plans if name not in self._done and not cache.may_have(self._plans[name]))
        names = {*pending, *later}
        with phase(self._request.project.source.name, "building"):
            plans = list(self._plans.values())
            try:
                driver = write_driver(under_test.unit, plans, under_test.stub_set, tools.templates, only=names)
                workers = self._builder.build(driver, under_test.linkage.files)
            except (Cancelled, OSError):
                raise
            except Exception as error:
                if cause := cause_of_failed_build(self._plans, sorted(names), self._request.project, under_test, tools):
                    raise cause from error
                raise
        self._searchers = Searchers(workers, self._plans, self._request, tools, cache.packer, self._observer_for)
        return self._searchers

    def _dismiss_searchers(self) -> None:
        if self._searchers:
            self._searchers.close()
        self._searchers = None

    def _observer_for(self, name: str) -> Observer:
        return _OneOfMany(self._tools.observer, self._fractions, name)


class _OneOfMany(Observer):
    """Turns the progress of one function into that of the run."""

    def __init__(self, whole: Observer, fractions: dict[str, float], name: str) -> None:
        self._whole = whole
        self._fractions = fractions
        self._name = name

    def progress(self, message: str, fraction: float) -> None:
        self._fractions[self._name] = fraction
        self._whole.progress(message, 0.3 + 0.6 * sum(self._fractions.values()) / len(self._fractions))

    def cancelled(self) -> bool:
        return self._whole.cancelled()


def _in_short(result: SearchResult | str) -> str:
    if isinstance(result, str):
        return "no input was found"
    hits = reduce(or_, (case.outcome.hits for case in result.cases), result.kept | result.elsewhere)
    branches = [goal.id for goal in result.plan.scope.function.goals[1:] if goal.is_branch]
    if not (branches and hits):
        return "reached" if hits else "no input was found"
    return f"{sum(hits >> goal & 1 for goal in branches)} of {len(branches)} branches reached"
