"""One generation, from the source to the written test file."""

from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from importlib import import_module

from ocelot_lsp.base.errors import OcelotError
from ocelot_lsp.base.observer import Observer, Stoppable
from ocelot_lsp.base.scratch import scratch_folder
from ocelot_lsp.base.templates import Templates
from ocelot_lsp.base.workspace import Workspace
from ocelot_lsp.harness.build import Builder
from ocelot_lsp.harness.linking import Linker
from ocelot_lsp.harness.shared import protocol
from ocelot_lsp.output.clashes import claims_of
from ocelot_lsp.output.handwritten import Handwritten
from ocelot_lsp.output.report import Report
from ocelot_lsp.pipeline.destination import Drafted, Moved, Outdated, as_seen_from, form_of
from ocelot_lsp.pipeline.neighbours import check_allowances, staying, with_provisions_of
from ocelot_lsp.pipeline.planning import plan_targets
from ocelot_lsp.pipeline.request import Request, Tools
from ocelot_lsp.pipeline.subject import read_subject
from ocelot_lsp.project.toolchain import check_flags
from ocelot_lsp.search.engine import Strategy

_ATTEMPTS = 6  # it starts again when the file changed meanwhile, other tests in it are outdated, or its code moves
_BUILD_THREADS = 6  # each only waits for a compiler


def run_generation(request: Request, strategy: Strategy, observer: Observer, workspace: Workspace) -> Report:
    for _ in range(_ATTEMPTS):
        with scratch_folder() as scratch, ThreadPoolExecutor(_BUILD_THREADS) as pool:
            tools = Tools(scratch, pool, Stoppable(observer), workspace)
            try:
                if report := _Generation(request, tools).run(strategy):
                    return report
            except Outdated as outdated:
                request = replace(request, refreshed=request.refreshed + outdated.functions)
            except Moved as moved:
                workspace = Drafted(workspace, request.test_file, moved)
                request = replace(request, line=request.line and request.line + moved.lines)
            finally:
                tools.observer.stop()
    raise OcelotError(f"{request.test_file} kept changing during the run, and was left alone. Try again.")


class _Generation:
    def __init__(self, request: Request, tools: Tools) -> None:
        self._tools = tools
        self._old = tools.workspace.read(request.test_file)
        self._form = form_of(request.project, request.test_file, self._old)
        self._existing = self._form.existing
        self._staying = staying(self._existing, request)
        self._request = with_provisions_of(self._staying, request)
        if isinstance(self._form, Handwritten):  # it may not see the module's other functions
            self._request = replace(self._request, sequences=False, constructors=False)
        self._check = check_flags()
        self._templates = Templates(request.template)
        self._linker = Linker(request.project, tools.scratch, self._templates, tools.observer)

    def run(self, strategy: Strategy) -> Report | None:
        """None if the test file changed meanwhile."""
        request, tools, project = self._request, self._tools, self._request.project
        tools.observer.progress(f"Reading {project.source.name}", 0.0)
        builder = Builder(project, self._linker, tools.scratch, tools.pool, tools.observer)
        claims = tools.pool.submit(claims_of, project.compiler, self._check, tools.scratch)
        tools.pool.submit(protocol)
        tools.pool.submit(import_module, "ocelot_lsp.pipeline.producing")
        tested = [block.function for block in self._existing.blocks if block.holds_tests]
        source_subject = read_subject(request, tools, self._linker, tested)
        subject = as_seen_from(self._form, source_subject, self._check, tools)
        check_allowances(self._staying, subject.unit, request)
        invariants = None
        if request.examples:
            from ocelot_lsp.pipeline.examples import invariants_from_examples

            invariants = invariants_from_examples(request, subject, self._linker, tools)
        planned = plan_targets(request, subject, invariants)
        from ocelot_lsp.pipeline.producing import Production

        kept = self._form, self._old, self._staying
        production = Production(request, tools, *kept, self._check, claims, self._templates, self._linker, builder)
        return production.run(strategy, subject, source_subject, planned)
