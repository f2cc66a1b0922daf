"""One generation, from the source to the written test file."""

import tempfile
from collections.abc import Collection, Mapping
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from pathlib import Path

from ocelot_lsp.base.errors import OcelotError
from ocelot_lsp.base.files import encode
from ocelot_lsp.base.observer import Observer, Stoppable, stop_if_cancelled
from ocelot_lsp.base.templates import Templates
from ocelot_lsp.base.workspace import Workspace
from ocelot_lsp.harness.build import Builder
from ocelot_lsp.harness.driver import write_driver
from ocelot_lsp.harness.follow import Follower
from ocelot_lsp.harness.linking import Linker
from ocelot_lsp.harness.outcome import GoalSet
from ocelot_lsp.harness.shared import protocol
from ocelot_lsp.output.clashes import claims_of
from ocelot_lsp.output.forms import Form
from ocelot_lsp.output.handwritten import Handwritten
from ocelot_lsp.output.inline import Inline
from ocelot_lsp.output.markers import HEAD
from ocelot_lsp.output.recipe import Recipe
from ocelot_lsp.output.report import FindingReport, FunctionReport, Report
from ocelot_lsp.output.trial import CHECK_ENVIRONMENT, Trial
from ocelot_lsp.pipeline.delivery import Delivery, Outdated
from ocelot_lsp.pipeline.destination import Drafted, Moved, as_seen_from, beyond_reach, form_of, stop_if_moved
from ocelot_lsp.pipeline.exploring import Explorer
from ocelot_lsp.pipeline.findings import Findings, FindingsWriter
from ocelot_lsp.pipeline.neighbours import check_allowances, staying, with_provisions_of
from ocelot_lsp.pipeline.planning import plan_targets
from ocelot_lsp.pipeline.reaching import for_one_line
from ocelot_lsp.pipeline.reporting import function_report, notes_for
from ocelot_lsp.pipeline.request import Request, Tools
from ocelot_lsp.pipeline.subject import read_subject
from ocelot_lsp.project.toolchain import check_flags
from ocelot_lsp.search.engine import Strategy

_ATTEMPTS = 6  # it starts again when the file changed meanwhile, other tests in it are outdated, or its code moves
_BUILD_THREADS = 6  # each only waits for a compiler


def run_generation(request: Request, strategy: Strategy, observer: Observer, workspace: Workspace) -> Report:
    for _ in range(_ATTEMPTS):
        with tempfile.TemporaryDirectory(prefix="ocelot-") as scratch, ThreadPoolExecutor(_BUILD_THREADS) as pool:
            tools = Tools(Path(scratch), pool, Stoppable(observer), workspace)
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
            self._request = replace(self._request, sequences=False)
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
        tested = [block.function for block in self._existing.blocks if block.holds_tests]
        source_subject = read_subject(request, tools, self._linker, tested)
        subject = as_seen_from(self._form, source_subject, self._check, tools)
        check_allowances(self._staying, subject.unit, request)
        invariants = None
        if request.examples:
            from ocelot_lsp.pipeline.examples import invariants_from_examples

            invariants = invariants_from_examples(request, subject, self._linker, tools)
        planned = plan_targets(request, subject, invariants)
        problems = planned.problems | beyond_reach(self._form, planned.plans)
        plans = {name: plan for name, plan in planned.plans.items() if name not in problems}
        _require_some(subject.targets, problems)

        tools.observer.progress("Building", 0.1)
        driver = write_driver(subject.unit, list(plans.values()), subject.surroundings, self._templates)
        builds = builder.start(driver, subject.linkage.files, by_clang=subject.unit.preprocessed.by_clang)
        recipe = self._form.recipe(subject.linkage.files)
        delivery = Delivery(request, subject, self._form, recipe, claims.result(), self._templates)
        if isinstance(self._form, Inline) and not self._existing.find(HEAD):  # it saves a search to know this now
            stop_if_moved(self._form, delivery.without_new_tests())
        trial = Trial(
            self._form,
            recipe,
            check=self._check,
            source=subject.file,
            templates=self._templates,
            scratch=tools.scratch,
            observer=tools.observer,
        )
        explorer = Explorer(builder.finish(driver, builds), strategy, request, tools)
        kept = self._covered_by_staying_tests(plans, delivery, trial, recipe)
        explored, failures = explorer.explore(plans, kept)
        problems |= failures

        tools.observer.progress("Running the tests", 0.9)
        delivered = delivery.deliver(explored, trial)
        functions = tuple(
            function_report(name, explored.get(name), problems.get(name, ""), delivered, delivery.wording)
            for name in subject.targets
        )
        if request.line and explored:
            name = functions[0].name
            functions = (for_one_line(functions[0], request, plans[name], delivered.file, delivery.block_for(name)),)
        _require_some(subject.targets, {each.name: each.problem for each in functions if each.problem})
        stop_if_cancelled(tools.observer)
        if not tools.workspace.write(request.test_file, self._old, encode(delivered.file.text)):
            return None
        found = Findings({})
        if request.checks_faults:
            writer = FindingsWriter(request, source_subject, tools, self._check, claims.result(), Templates())
            found = writer.write(explored, beside_tests=type(self._form) is Form)
            functions = tuple(_with_findings(each, found.by_function.get(each.name, [])) for each in functions)
        if isinstance(self._form, Inline):  # its tests are saved together with it
            subject = replace(subject, file=project.source)
        if request.line:  # every test stays, and not just the edited ones
            explored = {name: replace(each, kept=0) for name, each in explored.items()}
        notes = (*planned.notes, *notes_for(request, subject, explored, delivered, delivery.gone), *found.notes)
        build = recipe.line(request.test_file)
        return Report(project.source, request.test_file, build, project.root, functions, notes, found.file, found.build)

    def _covered_by_staying_tests(
        self, targets: Collection[str], delivery: Delivery, trial: Trial, recipe: Recipe
    ) -> dict[str, GoalSet]:
        covered = dict.fromkeys(targets, 0)
        if blocks := [block for block in self._staying if block.function in targets]:
            names = {block.function: delivery.renaming.apply(block.function) for block in blocks}
            follower = Follower(
                trial.copy(delivery.without_new_tests(), as_one_unit=True),
                list(names.values()),
                project=recipe.project,
                flags=recipe.extra + trial.flags,
                linker=self._linker,
                others=[file for file in recipe.files if file != recipe.project.source],
                templates=self._templates,
                observer=self._tools.observer,
            )
            for block in blocks:
                environment = CHECK_ENVIRONMENT | {"CK_RUN_CASE": block.name}
                covered[block.function] |= follower.covered(names[block.function], environment)
        return covered


def _with_findings(function: FunctionReport, found: list[FindingReport]) -> FunctionReport:
    cautions = tuple(each for each in found if each.is_caution)
    return replace(function, findings=tuple(each for each in found if not each.is_caution), cautions=cautions)


def _require_some(targets: Collection[str], problems: Mapping[str, str]) -> None:
    if len(problems) == len(targets):
        name, problem = next(iter(problems.items()))
        others = f" The other {len(problems) - 1} have no tests either." if len(problems) > 1 else ""
        raise OcelotError(f"No tests for {name}: {problem}{others}")
