"""The second half of a generation: build, search, and deliver. It is imported while the source is being parsed."""

from collections.abc import Mapping
from dataclasses import replace

from ocelot_lsp.base.files import encode
from ocelot_lsp.base.observer import stop_if_cancelled
from ocelot_lsp.harness.build import Builder
from ocelot_lsp.harness.driver import write_driver
from ocelot_lsp.harness.outcome import GoalSet
from ocelot_lsp.inputs.plan import Plan
from ocelot_lsp.output.clashes import Claims
from ocelot_lsp.output.forms import Form
from ocelot_lsp.output.inline import Inline
from ocelot_lsp.output.markers import HEAD
from ocelot_lsp.output.report import FindingReport, FunctionReport, Report
from ocelot_lsp.pipeline import covered
from ocelot_lsp.pipeline.delivery import Delivery
from ocelot_lsp.pipeline.destination import Destination, beyond_reach, stop_if_moved, trial_for
from ocelot_lsp.pipeline.explored import Explored
from ocelot_lsp.pipeline.exploring import Explorer
from ocelot_lsp.pipeline.findings import Findings, FindingsWriter
from ocelot_lsp.pipeline.memory import Memory, Result
from ocelot_lsp.pipeline.planning import Planned
from ocelot_lsp.pipeline.reaching import for_one_line
from ocelot_lsp.pipeline.reporting import function_report, notes_for, untested_report
from ocelot_lsp.pipeline.request import Request
from ocelot_lsp.pipeline.subject import Subject
from ocelot_lsp.pipeline.tools import Tools


class Production:
    def __init__(
        self,
        request: Request,
        tools: Tools,
        destination: Destination,
        subject: Subject,
        source: Subject,
        claims: Claims,
    ) -> None:
        """`subject` is the `source` as the test file sees it."""
        self._request = request
        self._tools = tools
        self._destination = destination
        self._subject = subject
        self._source = source
        self._claims = claims
        self._recipe = destination.form.recipe(subject.linkage.files)
        self._delivery = Delivery(request, subject, destination.form, self._recipe, claims, tools.templates)
        self._trial = trial_for(destination.form, self._recipe, subject, tools)
        # Whether a second run would say and write the same.
        self.is_repeatable = not (request.line or request.refreshed or self._delivery.gone)

    def run(self, planned: Planned, builder: Builder) -> Report | None:
        """None if the test file changed meanwhile."""
        request, tools, delivery, form = self._request, self._tools, self._delivery, self._destination.form
        problems = planned.problems | beyond_reach(form, planned.plans)
        plans = {name: plan for name, plan in planned.plans.items() if name not in problems}
        if plans and isinstance(form, Inline) and not form.existing.find(HEAD):  # it saves a search to know this now
            stop_if_moved(form, delivery.without_new_tests())
        kept, notes = self._covered(plans)
        results = self._explore(plans, kept, builder)
        problems |= {name: result for name, result in results.items() if isinstance(result, str)}
        explored = {name: result for name, result in results.items() if isinstance(result, Explored)}

        tools.observer.progress("Running the tests", 0.9)
        delivered = delivery.deliver(explored, self._trial)
        functions = tuple(
            function_report(explored[name], delivered, delivery.wording)
            if name in explored
            else untested_report(self._subject.unit.functions[name], problems[name], delivery.wording)
            for name in self._subject.targets
        )
        if request.line and explored:
            name = functions[0].name
            functions = (for_one_line(functions[0], request, plans[name], delivered.file, delivery.block_for(name)),)
        project, build = request.project, self._recipe.line(request.test_file)
        report = Report(project.source, request.test_file, build, project.root, functions)
        if all(each.problem for each in functions):
            return report
        stop_if_cancelled(tools.observer)
        is_needed = form.existing.blocks or any(delivered.tests.values())
        if is_needed and not tools.workspace.write(
            request.test_file, self._destination.old, encode(delivered.file.text)
        ):
            return None
        found = Findings({})
        if request.checks_faults:
            found = FindingsWriter(request, self._source, tools, self._claims).write(
                explored, beside_tests=type(form) is Form
            )
        is_unsaved = self._subject.file != project.source and not isinstance(form, Inline)
        return replace(
            report,
            functions=tuple(_with_findings(each, found.by_function.get(each.name, [])) for each in functions),
            notes=(
                *planned.notes,
                *notes,
                *notes_for(request, explored, delivered, delivery.gone, is_unsaved=is_unsaved),
                *found.notes,
            ),
            findings_file=found.file,
            findings_build=found.build,
        )

    def _covered(self, plans: Mapping[str, Plan]) -> tuple[dict[str, GoalSet], list[str]]:
        blocks = [block for block in self._destination.staying if block.function in plans]
        found = (
            covered.by_staying_tests(blocks, self._delivery, self._trial, self._recipe, self._tools),
            covered.by_existing_tests(plans, self._request, self._subject, self._delivery, self._tools),
        )
        goals = {name: found[0].goals.get(name, 0) | found[1].goals.get(name, 0) for name in plans}
        return goals, [] if self._request.line else [*found[0].notes, *found[1].notes]

    def _explore(self, plans: Mapping[str, Plan], kept: Mapping[str, GoalSet], builder: Builder) -> dict[str, Result]:
        """The workers have all functions even if few are searched, so a search is the same whatever is remembered."""
        request, subject, tools = self._request, self._subject, self._tools
        memory = Memory(request, subject, tools.linker)
        known = {name: result for name, plan in plans.items() if (result := memory.recall(plan, kept[name]))}
        if pending := {name: plan for name, plan in plans.items() if name not in known}:
            tools.observer.progress("Building", 0.1)
            driver = write_driver(subject.unit, list(plans.values()), subject.surroundings, tools.templates)
            explorer = Explorer(builder.build(driver, subject.linkage.files), request, tools)
            found, is_sound = explorer.explore(pending, kept, memory.remember)
            known |= found
            self.is_repeatable &= is_sound
        return {name: known[name] for name in plans}


def _with_findings(function: FunctionReport, found: list[FindingReport]) -> FunctionReport:
    cautions = tuple(each for each in found if each.is_caution)
    return replace(function, findings=tuple(each for each in found if not each.is_caution), cautions=cautions)
