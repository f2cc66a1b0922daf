"""A source that is read and built once, so that its functions can be searched again and again. No test is written."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass

from ocelot_lsp.base.errors import OcelotError
from ocelot_lsp.base.observer import Observer
from ocelot_lsp.base.workspace import Workspace
from ocelot_lsp.exploration.context import searching
from ocelot_lsp.exploration.goals import goals_for
from ocelot_lsp.frontend.wording import Wording
from ocelot_lsp.harness.driver import write_driver
from ocelot_lsp.harness.worker_build import Builder, Workers
from ocelot_lsp.inputs.plan import Plan
from ocelot_lsp.preparation.plans import plan_targets
from ocelot_lsp.preparation.tools import Tools, tools_for
from ocelot_lsp.preparation.unit_under_test import read_unit_under_test
from ocelot_lsp.request.request import Request
from ocelot_lsp.search.engine import Context

_NO_CLOCK = 1e6  # seconds, so that a search with a budget of evaluations is the same on a slow machine


@dataclass(frozen=True)
class SearchBuild:
    request: Request
    program: Workers
    plans: Mapping[str, Plan]
    tools: Tools
    wording: Wording

    @contextmanager
    def search(self, function: str, *, seed: int, evaluations: int) -> Iterator[Context]:
        plan = self.plans[function]
        request = self.request.with_search(seed=seed, evaluations=evaluations, seconds=_NO_CLOCK)
        with searching(
            self.program, plan, goals_for(request, plan, 0), request, self.tools.observer, lambda _: None
        ) as context:
            yield context


@contextmanager
def search_build_for(request: Request, observer: Observer) -> Iterator[SearchBuild]:
    with tools_for(request, observer, Workspace()) as tools:
        builder = Builder(tools.confinement, tools.linker, tools.pool, tools.observer)
        under_test = read_unit_under_test(request, tools, ())
        planned = plan_targets(request, under_test, tools.observer)
        for name, problem in planned.problems.items():
            raise OcelotError(f"Cannot search {name}: {problem}")
        driver = write_driver(under_test.unit, list(planned.plans.values()), under_test.stub_set, tools.templates)
        wording = Wording(under_test.unit.preprocessed, request.project.source, under_test.text)
        yield SearchBuild(request, builder.build(driver, under_test.linkage.files), planned.plans, tools, wording)
