"""The search of one function on a cluster's worker, which keeps the source's workers for the next function."""

import atexit
from collections.abc import Sequence
from contextlib import ExitStack
from dataclasses import replace

from ocelot_lsp.base.observer import Observer
from ocelot_lsp.base.workspace import Workspace
from ocelot_lsp.caching.packed_results import Packed, Packer
from ocelot_lsp.exploration.explorer import Bug, Explorer
from ocelot_lsp.exploration.result import Covered, SearchResult
from ocelot_lsp.harness.driver import write_driver
from ocelot_lsp.harness.worker_build import Builder
from ocelot_lsp.inputs.seeds import Seed
from ocelot_lsp.pipeline.groundwork import lay_groundwork, open_destination
from ocelot_lsp.preparation.tools import tools_for
from ocelot_lsp.request.request import Request


class _BuiltSource:
    def __init__(self, request: Request, observer: Observer) -> None:
        with ExitStack() as stack:
            tools = stack.enter_context(tools_for(request, observer, Workspace()))
            builder = Builder(tools.confinement, tools.linker, tools.pool, tools.observer)
            groundwork = lay_groundwork(request, open_destination(request, tools)[0].form, tools)
            under_test, self.plans = groundwork.under_test, groundwork.planned.plans
            driver = write_driver(under_test.unit, list(self.plans.values()), under_test.stub_set, tools.templates)
            self.explorer = stack.enter_context(Explorer(builder.build(driver, under_test.linkage.files), request))
            self.packer = Packer(under_test.unit)
            self.close = stack.pop_all().close


_built: dict[str, _BuiltSource] = {}  # at most one, by its request


@atexit.register
def _forget() -> None:
    while _built:
        _built.popitem()[1].close()


def search_remotely(
    name: str, covered: Covered, seeds: Sequence[Seed], request: Request, observer: Observer
) -> Packed | str | Bug:
    if (key := repr(request)) not in _built:
        _forget()
        _built[key] = _BuiltSource(request, observer)
    source = _built[key]
    result = source.explorer.search(replace(source.plans[name], seeds=tuple(seeds)), covered, observer)
    return source.packer.pack(result) if isinstance(result, SearchResult) else result
