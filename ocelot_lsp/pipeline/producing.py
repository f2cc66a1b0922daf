"""The second half of a generation: build, search, and deliver. It is imported while the source is being parsed."""

from collections.abc import Collection
from concurrent.futures import Future
from dataclasses import dataclass, replace

from ocelot_lsp.base.files import encode
from ocelot_lsp.base.observer import stop_if_cancelled
from ocelot_lsp.base.templates import Templates
from ocelot_lsp.harness.build import Builder
from ocelot_lsp.harness.driver import write_driver
from ocelot_lsp.harness.follow import Follower
from ocelot_lsp.harness.linking import Linker
from ocelot_lsp.harness.outcome import GoalSet
from ocelot_lsp.output.clashes import Claims
from ocelot_lsp.output.forms import Form
from ocelot_lsp.output.inline import Inline
from ocelot_lsp.output.markers import HEAD, Block
from ocelot_lsp.output.recipe import Recipe
from ocelot_lsp.output.report import FindingReport, FunctionReport, Report
from ocelot_lsp.output.trial import CHECK_ENVIRONMENT, Trial
from ocelot_lsp.pipeline.delivery import Delivery
from ocelot_lsp.pipeline.destination import beyond_reach, stop_if_moved
from ocelot_lsp.pipeline.exploring import Explorer
from ocelot_lsp.pipeline.findings import Findings, FindingsWriter
from ocelot_lsp.pipeline.planning import Planned, require_some
from ocelot_lsp.pipeline.reaching import for_one_line
from ocelot_lsp.pipeline.reporting import function_report, notes_for
from ocelot_lsp.pipeline.request import Request, Tools
from ocelot_lsp.pipeline.subject import Subject
from ocelot_lsp.project.flags import Flags
from ocelot_lsp.search.engine import Strategy


@dataclass(frozen=True)
class Production:
    request: Request
    tools: Tools
    form: Form
    old: bytes | None  # what the test file held
    staying: list[Block]
    check: Flags
    claims: Future[Claims]
    templates: Templates
    linker: Linker
    builder: Builder

    def run(self, strategy: Strategy, subject: Subject, source_subject: Subject, planned: Planned) -> Report | None:
        """None if the test file changed meanwhile. `subject` is `source_subject` as the test file sees it."""
        request, tools, project = self.request, self.tools, self.request.project
        builder, claims = self.builder, self.claims
        problems = planned.problems | beyond_reach(self.form, planned.plans)
        plans = {name: plan for name, plan in planned.plans.items() if name not in problems}
        require_some(subject.targets, problems)

        tools.observer.progress("Building", 0.1)
        driver = write_driver(subject.unit, list(plans.values()), subject.surroundings, self.templates)
        builds = builder.start(driver, subject.linkage.files)
        recipe = self.form.recipe(subject.linkage.files)
        delivery = Delivery(request, subject, self.form, recipe, claims.result(), self.templates)
        if isinstance(self.form, Inline) and not self.form.existing.find(HEAD):  # it saves a search to know this now
            stop_if_moved(self.form, delivery.without_new_tests())
        trial = Trial(
            self.form,
            recipe,
            check=self.check,
            others=self.linker.others,
            source=subject.file,
            templates=self.templates,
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
        require_some(subject.targets, {each.name: each.problem for each in functions if each.problem})
        stop_if_cancelled(tools.observer)
        if not tools.workspace.write(request.test_file, self.old, encode(delivered.file.text)):
            return None
        found = Findings({})
        if request.checks_faults:
            writer = FindingsWriter(
                request, source_subject, tools, self.check, claims.result(), Templates(), self.linker.others
            )
            found = writer.write(explored, beside_tests=type(self.form) is Form)
            functions = tuple(_with_findings(each, found.by_function.get(each.name, [])) for each in functions)
        if isinstance(self.form, Inline):  # its tests are saved together with it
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
        if blocks := [block for block in self.staying if block.function in targets]:
            names = {block.function: delivery.renaming.apply(block.function) for block in blocks}
            follower = Follower(
                trial.copy(delivery.without_new_tests(), as_one_unit=True),
                list(names.values()),
                project=recipe.project,
                flags=recipe.extra + trial.flags,
                linker=self.linker,
                others=recipe.others,
                templates=self.templates,
                observer=self.tools.observer,
            )
            for block in blocks:
                environment = CHECK_ENVIRONMENT | {"CK_RUN_CASE": block.name}
                covered[block.function] |= follower.covered(names[block.function], environment)
        return covered


def _with_findings(function: FunctionReport, found: list[FindingReport]) -> FunctionReport:
    cautions = tuple(each for each in found if each.is_caution)
    return replace(function, findings=tuple(each for each in found if not each.is_caution), cautions=cautions)
