"""One generation, from the source to the written test file."""

import os
import tempfile
from collections.abc import Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from functools import partial
from pathlib import Path

from ocelot_lsp.base.errors import OcelotError, Untestable
from ocelot_lsp.base.files import encode
from ocelot_lsp.base.observer import Observer, stop_if_cancelled
from ocelot_lsp.base.templates import Templates
from ocelot_lsp.base.workspace import Workspace
from ocelot_lsp.harness.build import Builder, Program
from ocelot_lsp.harness.driver import write_driver
from ocelot_lsp.harness.follow import Follower
from ocelot_lsp.harness.linking import Linker
from ocelot_lsp.harness.outcome import GoalSet
from ocelot_lsp.harness.shared import protocol
from ocelot_lsp.inputs.plan import Plan
from ocelot_lsp.output.clashes import claims_of
from ocelot_lsp.output.markers import parse_test_file
from ocelot_lsp.output.placement import belongs_to
from ocelot_lsp.output.prelude import include_line
from ocelot_lsp.output.recipe import Recipe
from ocelot_lsp.output.report import Report
from ocelot_lsp.output.trial import CHECK_ENVIRONMENT, Trial
from ocelot_lsp.pipeline.delivery import Delivery, Outdated
from ocelot_lsp.pipeline.exploring import Explored, explore
from ocelot_lsp.pipeline.planning import plan_targets
from ocelot_lsp.pipeline.reporting import function_report, notes_for
from ocelot_lsp.pipeline.request import Request, Tools
from ocelot_lsp.pipeline.subject import read_subject
from ocelot_lsp.project.toolchain import check_flags
from ocelot_lsp.search.engine import EngineMaker

_ATTEMPTS = 4  # it starts again when the test file changed meanwhile, or other tests in it turn out outdated
_BUILD_THREADS = 6  # each only waits for a compiler


class _Stoppable(Observer):
    """When one step fails, this ends those that run beside it."""

    def __init__(self, observer: Observer) -> None:
        self._observer = observer
        self.stopped = False

    def progress(self, message: str, fraction: float) -> None:
        self._observer.progress(message, fraction)

    def cancelled(self) -> bool:
        return self.stopped or self._observer.cancelled()


def run_generation(
    request: Request, engines: Sequence[EngineMaker], observer: Observer, workspace: Workspace
) -> Report:
    for _ in range(_ATTEMPTS):
        stoppable = _Stoppable(observer)
        with tempfile.TemporaryDirectory(prefix="ocelot-") as scratch, ThreadPoolExecutor(_BUILD_THREADS) as pool:
            try:
                if report := _Generation(request, Tools(Path(scratch), pool, stoppable, workspace), stoppable).run(
                    engines
                ):
                    return report
            except Outdated as outdated:
                request = replace(request, refreshed=request.refreshed + outdated.functions)
            finally:
                stoppable.stopped = True
    raise OcelotError(
        f"{request.test_file} kept changing while its tests were generated, and was left alone. Try again."
    )


class _Generation:
    def __init__(self, request: Request, tools: Tools, stoppable: _Stoppable) -> None:
        self._request = request
        self._tools = tools
        self._stoppable = stoppable
        self._old = tools.workspace.read(request.test_file)
        self._existing = parse_test_file(self._old, request.test_file)
        source = request.project.source
        if self._existing.pieces and not belongs_to(source, request.test_file, tools.workspace):
            raise OcelotError(
                f"{request.test_file} holds the tests of another source than {source.name}. Write to another file."
            )

    def run(self, engines: Sequence[EngineMaker]) -> Report | None:
        """None if the test file changed meanwhile."""
        request, tools, project = self._request, self._tools, self._request.project
        tools.observer.progress(f"Reading {project.source.name}", 0.0)
        check = check_flags()
        templates = Templates(request.template)
        linker = Linker(project, tools.scratch, templates, tools.observer)
        builder = Builder(project, linker, tools.scratch, tools.pool, tools.observer)
        claims = tools.pool.submit(claims_of, project.compiler, check, tools.scratch)
        tools.pool.submit(protocol)
        subject = read_subject(
            request, tools, linker, [block.function for block in self._existing.blocks if block.holds_tests]
        )
        plans, problems = plan_targets(request, subject)
        self._require_some(plans, problems)

        tools.observer.progress("Building", 0.1)
        driver = write_driver(subject.unit, list(plans.values()), subject.surroundings, templates)
        builds = builder.start(driver, subject.linkage.files, by_clang=subject.unit.preprocessed.by_clang)
        recipe = Recipe(project, subject.linkage.files)
        delivery = Delivery(request, subject, self._existing, recipe, claims.result(), templates)
        include = include_line(project.source, request.test_file)
        trial = Trial(
            recipe,
            check,
            include=include,
            source=subject.file,
            test_file=request.test_file,
            scratch=tools.scratch,
            observer=tools.observer,
        )
        program = builder.finish(driver, builds)

        kept: dict[str, GoalSet] = dict.fromkeys(plans, 0)
        if edited := [block for block in self._existing.blocks if block.edited and block.function in plans]:
            names = {block.function: delivery.renaming.apply(block.function) for block in edited}
            follower = Follower(
                trial.copy(delivery.without_new_tests().text),
                list(names.values()),
                project=project,
                flags=trial.flags,
                linker=linker,
                others=subject.linkage.files,
                templates=templates,
                observer=tools.observer,
            )
            for block in edited:
                kept[block.function] |= follower.covered(
                    names[block.function], CHECK_ENVIRONMENT | {"CK_RUN_CASE": block.name}
                )
        explored = self._explore(plans, problems, program, kept, engines)

        tools.observer.progress("Running the tests", 0.9)
        delivered = delivery.deliver(explored, trial)
        functions = tuple(
            function_report(name, explored.get(name), problems.get(name, ""), delivered, delivery.wording)
            for name in subject.targets
        )
        self._require_some({f.name: f for f in functions if not f.problem}, {f.name: f.problem for f in functions})
        stop_if_cancelled(tools.observer)
        if not tools.workspace.write(request.test_file, self._old, encode(delivered.file.text)):
            return None
        notes = notes_for(request, subject, explored, delivered, delivery.gone)
        return Report(project.source, request.test_file, recipe.line(request.test_file), project.root, functions, notes)

    def _explore(
        self,
        plans: Mapping[str, Plan],
        problems: dict[str, str],
        program: Program,
        kept: Mapping[str, GoalSet],
        engines: Sequence[EngineMaker],
    ) -> dict[str, Explored]:
        """Side by side, since each search mostly waits for its worker. New problems are added to `problems`."""
        explored: dict[str, Explored] = {}
        shares = dict.fromkeys(plans, 0.0)

        def report(name: str, covered: GoalSet) -> None:
            total = len(plans[name].scene.function.goals)
            shares[name] = covered.bit_count() / total
            message = f"{name}: {max(covered.bit_count() - 1, 0)} of {total - 1} branches"
            self._tools.observer.progress(message, 0.3 + 0.6 * sum(shares.values()) / len(shares))

        with ThreadPoolExecutor(len(os.sched_getaffinity(0))) as pool:
            try:
                searches = {
                    name: pool.submit(
                        explore, plan, program, kept[name], engines, self._request, self._tools, partial(report, name)
                    )
                    for name, plan in plans.items()
                }
                for name, search in searches.items():
                    try:
                        explored[name] = search.result()
                    except Untestable as error:
                        problems[name] = str(error)
            except BaseException:
                self._stoppable.stopped = True
                raise
        return explored

    @staticmethod
    def _require_some(testable: Mapping[str, object], problems: Mapping[str, str]) -> None:
        if not testable:
            name, problem = next(iter(problems.items()))
            others = f" The other {len(problems) - 1} have no tests either." if len(problems) > 1 else ""
            raise OcelotError(f"No tests for {name}: {problem}{others}")
