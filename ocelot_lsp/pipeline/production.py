"""The second half of a generation: build, search, and deliver. It is imported while the source is being parsed."""

from collections.abc import Collection, Mapping
from dataclasses import replace

from ocelot_lsp.base.files import encode
from ocelot_lsp.base.observer import stop_if_cancelled
from ocelot_lsp.caching.search_cache import Memory, Result
from ocelot_lsp.exploration.explorer import Explorer
from ocelot_lsp.exploration.result import Explored
from ocelot_lsp.harness.driver import write_driver
from ocelot_lsp.harness.outcome import GoalSet
from ocelot_lsp.harness.worker_build import Builder
from ocelot_lsp.inputs.plan import Plan
from ocelot_lsp.output.clashes import Claims
from ocelot_lsp.output.forms import Form
from ocelot_lsp.output.handwritten import INCLUDE
from ocelot_lsp.output.inline import Inline, guarded
from ocelot_lsp.output.markers import HEAD, split_blocks
from ocelot_lsp.output.report import FindingReport, FunctionReport, Report
from ocelot_lsp.output.tests import MeasuredTest
from ocelot_lsp.preparation.plans import Planned
from ocelot_lsp.preparation.tools import Tools
from ocelot_lsp.preparation.unit_under_test import Subject
from ocelot_lsp.request.request import Request
from ocelot_lsp.results.findings import Findings, FindingsWriter
from ocelot_lsp.results.function_report import function_report, left_out_notes, notes_for, untested_report
from ocelot_lsp.results.line_report import for_one_line
from ocelot_lsp.validation import existing_coverage
from ocelot_lsp.validation.additions import cases_to_add
from ocelot_lsp.validation.destination import Destination, beyond_reach, stop_if_moved, trial_for
from ocelot_lsp.validation.new_tests import Delivered, Delivery
from ocelot_lsp.validation.review import Review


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
        self._draft = self._delivery.draft(trial_for(destination.form, self._recipe, subject, tools))
        # Whether a second run would say and write the same.
        self.is_repeatable = not (request.line or request.accept or _includes_more(destination.form))

    def run(self, planned: Planned, builder: Builder) -> Report | None:
        """None if the test file changed meanwhile."""
        request, tools, delivery, form = self._request, self._tools, self._delivery, self._destination.form
        subject, draft = self._subject, self._draft
        problems = planned.problems | beyond_reach(form, planned.plans)
        plans = {name: plan for name, plan in planned.plans.items() if name not in problems}
        if plans and isinstance(form, Inline) and not form.existing.find(HEAD):  # it saves a search to know this now
            stop_if_moved(form, draft.file)
        theirs = existing_coverage.by_existing_tests(plans, request, subject, delivery, tools)
        results = self._explore(plans, {name: theirs.goals.get(name, 0) for name in plans}, builder)
        problems |= {name: result for name, result in results.items() if isinstance(result, str)}
        explored = {name: result for name, result in results.items() if isinstance(result, Explored)}

        review = Review(draft, request, subject, delivery.speller, tools)
        compiling = [name for name in subject.targets if not subject.unit.functions[name].error]
        review.run(compiling, {name: plans[name] for name, each in explored.items() if each.cases})
        failing = review.failing_functions | {failure.function for failure in theirs.failures}
        kept = self._kept_tests(explored, review.passing)
        additions = {
            name: replace(each, cases=cases_to_add(each, kept[name], request))
            for name, each in explored.items()
            if name not in failing
        }
        tools.observer.progress("Running the tests", 0.9)
        delivered = delivery.deliver(additions, draft) if explored else Delivered({}, {})
        delivery.record_provisions(additions, draft)
        # The prelude follows the source, but it does not change by itself under tests that fail.
        file = form.existing if review.failing_functions and not draft.changes_tests else draft.file
        failures = (*review.failures(file), *theirs.failures)

        functions = []
        for name in subject.targets:
            if name in explored:
                new = delivered.tests.get(name, ())
                function = function_report(
                    explored[name], file, kept[name], new, delivery.wording, has_failures=name in failing
                )
            else:
                function = untested_report(subject.unit.functions[name], problems[name], delivery.wording)
            if request.line and name in additions:
                function = for_one_line(function, request, plans[name], file)
            functions.append(replace(function, failing_tests=sum(each.function == name for each in failures)))
        project, build = request.project, self._recipe.line(request.test_file)
        report = Report(project.source, request.test_file, build, project.root, tuple(functions), failures=failures)
        if all(each.problem for each in functions) and not draft.changes_tests:
            unwritten = FindingsWriter(request, self._source, tools, self._claims).without_tests(explored)
            functions = [_with_findings(each, unwritten.get(each.name, [])) for each in functions]
            return replace(report, functions=tuple(functions), notes=tuple(left_out_notes(delivered)))
        stop_if_cancelled(tools.observer)
        is_needed = form.existing.blocks or any(delivered.tests.values())
        if is_needed and not tools.workspace.write(request.test_file, self._destination.old, encode(file.text)):
            return None
        self.is_repeatable &= not (failures or review.notes)
        found = Findings({})
        if request.checks_faults:
            found = FindingsWriter(request, self._source, tools, self._claims).write(
                explored, beside_tests=type(form) is Form
            )
        is_unsaved = subject.file != project.source and not isinstance(form, Inline)
        return replace(
            report,
            functions=tuple(_with_findings(each, found.by_function.get(each.name, [])) for each in functions),
            notes=(
                *planned.notes,
                *review.notes,
                *theirs.notes,
                *notes_for(request, explored, delivered, is_unsaved=is_unsaved),
                *found.notes,
            ),
            findings_file=found.file,
            findings_build=found.build,
        )

    def _kept_tests(self, explored: Mapping[str, Explored], passing: Collection[str]) -> dict[str, list[MeasuredTest]]:
        """Measure the existing tests that pass. Of one that the search has found again, all is known already."""
        draft, kept = self._draft, {name: list[MeasuredTest]() for name in explored}
        tests = [(block.function, test) for block, test in draft.tests(explored) if test.name in passing]
        searched = {name: self._delivery.as_written(explored[name]) for name in {name for name, _ in tests}}
        unknown = {test.name for name, test in tests if test.code not in searched[name]}
        hits = existing_coverage.by_kept_tests(draft, unknown, self._request, self._delivery, self._tools)
        for name, test in tests:
            if same := searched[name].get(test.code):
                kept[name].append(MeasuredTest(test.name, same.hits, same.trail, same.kills))
            else:
                kept[name].append(MeasuredTest(test.name, hits[test.name], None, None))
        return kept

    def _explore(self, plans: Mapping[str, Plan], kept: Mapping[str, GoalSet], builder: Builder) -> dict[str, Result]:
        """The workers have all functions even if few are searched, so a search is the same whatever is remembered."""
        request, subject, tools = self._request, self._subject, self._tools
        memory = Memory(request, subject, tools.linker)
        known: dict[str, Result] = {
            name: result for name, plan in plans.items() if (result := memory.recall(plan, kept[name]))
        }
        if pending := {name: plan for name, plan in plans.items() if name not in known}:
            tools.observer.progress("Building", 0.1)
            driver = write_driver(subject.unit, list(plans.values()), subject.surroundings, tools.templates)
            explorer = Explorer(builder.build(driver, subject.linkage.files), request, tools)
            found, is_sound = explorer.explore(pending, kept, memory.remember)
            known |= found
            self.is_repeatable &= is_sound and not any(
                isinstance(each, Explored) and each.cut_short for each in found.values()
            )
        return {name: known[name] for name in plans}


def _includes_more(form: Form) -> bool:
    """Say whether the user's text in a test file may read a header that the cache knows nothing of."""
    text, tests = form.existing.text, guarded(form.existing.text)
    file = split_blocks(text[tests.inside], form.path) if tests else form.existing
    outside = (piece for piece in file.pieces if isinstance(piece, str))
    return any(map(INCLUDE.search, (*outside, *(block.body for block in file.blocks if block.edited))))


def _with_findings(function: FunctionReport, found: list[FindingReport]) -> FunctionReport:
    cautions = tuple(each for each in found if each.is_caution)
    return replace(function, findings=tuple(each for each in found if not each.is_caution), cautions=cautions)
