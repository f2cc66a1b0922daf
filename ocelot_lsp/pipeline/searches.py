"""The searches of one generation: it takes what the cache has, and builds the workers only if something is missing."""

from collections.abc import Mapping
from functools import cached_property

from ocelot_lsp.base.log import phase
from ocelot_lsp.caching.search_cache import SearchCache
from ocelot_lsp.exploration.explorer import Explorer
from ocelot_lsp.exploration.result import Covered, SearchResult
from ocelot_lsp.exploration.rounds import Results
from ocelot_lsp.harness.driver import write_driver
from ocelot_lsp.harness.worker_build import Builder
from ocelot_lsp.inputs.plan import Plan
from ocelot_lsp.preparation.tools import Tools
from ocelot_lsp.preparation.unit_under_test import UnitUnderTest
from ocelot_lsp.request.request import Request


class Searches:
    def __init__(
        self, plans: Mapping[str, Plan], request: Request, under_test: UnitUnderTest, tools: Tools, builder: Builder
    ) -> None:
        self._plans = plans
        self._request = request
        self._under_test = under_test
        self._tools = tools
        self._builder = builder
        self._cache = SearchCache(request, under_test, tools.linker)
        self._shares = dict.fromkeys(plans, 0.0)
        self.are_repeatable = True

    def run(self, covered: Mapping[str, Covered]) -> Results:
        """Return the results of some of the functions, given what is covered in each already."""
        known: Results = {
            name: result for name in covered if (result := self._cache.load(self._plans[name], covered[name]))
        }
        self._shares |= dict.fromkeys(known, 1.0)
        if pending := {name: self._plans[name] for name in covered if name not in known}:
            found, is_sound = self._explorer.explore(pending, covered, self._cache.store)
            known |= found
            was_cut_short = any(isinstance(each, SearchResult) and each.cut_short for each in found.values())
            self.are_repeatable &= is_sound and not was_cut_short
        return known

    @cached_property
    def _explorer(self) -> Explorer:
        """The workers have all functions even if few are searched, so a search is the same whatever is remembered."""
        under_test, tools = self._under_test, self._tools
        tools.observer.progress("Building", 0.1)
        with phase(self._request.project.source.name, "building"):
            driver = write_driver(under_test.unit, list(self._plans.values()), under_test.stub_set, tools.templates)
            workers = self._builder.build(driver, under_test.linkage.files)
        return Explorer(workers, self._request, tools, self._shares)
