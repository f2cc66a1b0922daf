"""The second half of a generation: build, search, and deliver. It is imported while the source is being parsed."""

from collections.abc import Collection, Mapping, Sequence
from contextlib import closing
from dataclasses import replace

from ocelot_lsp.base.errors import working_on
from ocelot_lsp.base.files import encode
from ocelot_lsp.base.log import log, phase
from ocelot_lsp.base.observer import stop_if_cancelled
from ocelot_lsp.caching.passed_tests import PassedTests
from ocelot_lsp.exploration.result import SearchResult
from ocelot_lsp.exploration.rounds import search_in_rounds
from ocelot_lsp.harness.worker_build import Builder
from ocelot_lsp.inputs.seeds import Seed, joined_seeds
from ocelot_lsp.output.clashes import ReservedNames
from ocelot_lsp.output.forms import Form
from ocelot_lsp.output.handwritten import INCLUDE, Handwritten
from ocelot_lsp.output.inline import Inline
from ocelot_lsp.output.inline_guards import guarded
from ocelot_lsp.output.markers import HEAD, split_blocks
from ocelot_lsp.output.report import FindingReport, FunctionReport, Report
from ocelot_lsp.pipeline.searches import Searches
from ocelot_lsp.preparation.helpers import helpers_of, spared_helpers
from ocelot_lsp.preparation.plans import Planned
from ocelot_lsp.preparation.tools import Tools
from ocelot_lsp.preparation.unit_under_test import UnitUnderTest
from ocelot_lsp.project.dependencies import Snapshot, snapshot_of_source
from ocelot_lsp.request.request import Request
from ocelot_lsp.results.decisions import goals_in_doubt, unused_justifications, with_decisions
from ocelot_lsp.results.findings import Findings, FindingsWriter
from ocelot_lsp.results.function_report import (
    coverage_by_callers,
    function_report,
    left_out_notes,
    mcdc_evidence,
    notes_for,
    solver_notes,
    untested_report,
)
from ocelot_lsp.results.line_report import for_one_line
from ocelot_lsp.testcase.model import MeasuredTest
from ocelot_lsp.validation import existing_coverage
from ocelot_lsp.validation.additions import additions_for
from ocelot_lsp.validation.destination import (
    Destination,
    beyond_reach,
    build_commands_for,
    stop_if_moved,
    validator_for,
)
from ocelot_lsp.validation.new_tests import AddedTests, NewTests
from ocelot_lsp.validation.review import Review


class Production:
    def __init__(
        self,
        request: Request,
        tools: Tools,
        destination: Destination,
        under_test: UnitUnderTest,
        source: UnitUnderTest,
        reserved: ReservedNames,
    ) -> None:
        """`under_test` is the `source` as the test file sees it."""
        self._request = request
        self._tools = tools
        self._destination = destination
        self._under_test = under_test
        self._source = source
        self._build_commands = build_commands_for(destination.form, under_test)
        self._new_tests = NewTests(request, under_test, destination.form, self._build_commands, reserved, tools)
        self._draft = self._new_tests.draft(
            validator_for(destination.form, self._build_commands, under_test.file, tools)
        )
        # Whether a second run would say and write the same.
        self.is_repeatable = not (request.selection.line or request.output.accept or _includes_more(destination.form))
        self.source_snapshot = Snapshot.unknown()  # of the source and its headers, once the run is over

    def run(self, planned: Planned, seeds: Mapping[str, Sequence[Seed]], builder: Builder) -> Report | None:
        """Search, validate and write the tests. Return None if the test file changed meanwhile."""
        request, tools, new_tests, form = self._request, self._tools, self._new_tests, self._destination.form
        under_test, draft = self._under_test, self._draft
        problems = planned.problems | beyond_reach(form, planned.plans)
        plans = {name: plan for name, plan in planned.plans.items() if name not in problems}
        if plans and isinstance(form, Inline) and not form.existing.find(HEAD):  # it saves a search to know this now
            stop_if_moved(form, draft.file)
        theirs = existing_coverage.by_existing_tests(plans, request, under_test, new_tests, tools)
        seeds = joined_seeds(seeds, *theirs.seeds)
        plans = {name: replace(plan, seeds=tuple(seeds.get(name, ()))) for name, plan in plans.items()}
        spared, searches = spared_helpers(plans, request), Searches(plans, request, under_test, tools, builder)
        with closing(searches):
            results = search_in_rounds(plans, theirs.goals, spared, searches.run)
        self.is_repeatable &= searches.are_repeatable
        problems |= {name: result for name, result in results.items() if isinstance(result, str)}
        explored = {name: result for name, result in results.items() if isinstance(result, SearchResult)}

        # These two run the preprocessor, and can do so while the tests are being built.
        build_line = tools.pool.submit(self._build_commands.line, request.output.test_file)
        snapshot = tools.pool.submit(self._snapshot_of_source)
        review = Review(draft, request, under_test, new_tests.speller, tools)
        passed = PassedTests(searches.cache, explored, request, form)
        draft.settled = settled = passed.load(form.existing)
        unsettled = (name for name in under_test.targets if name not in settled)
        compiling = [name for name in unsettled if not under_test.unit.functions[name].error]
        renewable = {name: plans[name] for name, each in explored.items() if each.can_be_tested and name not in settled}
        with phase(request.project.source.name, "running the existing tests"):
            review.run(compiling, renewable)
        failing = review.failing_functions | {failure.function for failure in theirs.failures}
        kept = {**self._kept_tests(explored, review.passing), **settled}
        frozen = failing | helpers_of(plans[name] for name in failing & plans.keys()) - (plans.keys() - spared)
        additions = additions_for(explored, kept, theirs.goals, frozen, spared, request)
        tools.observer.progress("Running the tests", 0.9)
        with phase(request.project.source.name, "validating the new tests"):
            added = new_tests.deliver(additions, draft) if explored else AddedTests({}, {})
        for test, reason in added.left_out.items():
            log.info("%s: dropped %s: %s", request.project.source.name, test, reason)
        new_tests.record_block_options(additions, draft)
        # The prelude follows the source, but it does not change by itself under tests that fail.
        file = form.existing if review.failing_functions and not draft.changes_tests else draft.file
        failures = (*review.failures(file), *theirs.failures)

        functions = []
        tests = {name: (*kept[name], *added.tests.get(name, ())) for name in explored}
        through_callers = coverage_by_callers(tests, under_test.unit)
        for name in under_test.targets:
            callers = through_callers.get(name, {})
            with working_on(name):
                if name in explored:
                    new = added.tests.get(name, ())
                    function = function_report(
                        explored[name], file, kept[name], new, callers, new_tests.wording, has_failures=name in frozen
                    )
                    function = self._with_decisions(function, explored[name], tests[name], callers)
                else:
                    function = untested_report(
                        under_test.unit.functions[name], problems[name], callers, new_tests.wording
                    )
                if request.selection.line and name in additions:
                    function = for_one_line(function, request, plans[name], file)
            functions.append(replace(function, failing_tests=sum(each.function == name for each in failures)))
        project, build, self.source_snapshot = request.project, build_line.result(), snapshot.result()
        headers, test_file = self._source.unit.preprocessed.own_headers, request.output.test_file
        report = Report(
            project.source, test_file, build, project.root, tuple(functions), failures=failures, headers=headers
        )
        if all(each.problem for each in functions) and not draft.changes_tests:
            unwritten = FindingsWriter(request, self._source, tools, form.framework).without_tests(explored)
            functions = [_with_findings(each, unwritten.get(each.name, [])) for each in functions]
            return replace(report, functions=tuple(functions), notes=tuple(left_out_notes(added)))
        stop_if_cancelled(tools.observer)
        is_needed = form.existing.blocks or any(added.tests.values())
        if is_needed and not tools.workspace.write(request.output.test_file, self._destination.old, encode(file.text)):
            return None
        self.is_repeatable &= not (failures or review.notes)
        passed.store(file, {name: own for name, own in tests.items() if name not in frozen})
        found = Findings({})
        if request.search.checks_faults:
            found = FindingsWriter(request, self._source, tools, form.framework).write(
                explored, beside_tests=not isinstance(form, Inline | Handwritten)
            )
        warnings = unused_justifications(functions, under_test.ranges_file)
        if under_test.file != project.source and not isinstance(form, Inline):
            warnings.insert(0, f"Save {project.source.name} before you build the tests: they are for its unsaved text.")
        return replace(
            report,
            functions=tuple(_with_findings(each, found.by_function.get(each.name, [])) for each in functions),
            notes=(
                *planned.notes,
                *request.output.notes,
                *review.notes,
                *theirs.notes,
                *notes_for(request, explored, added),
                *found.notes,
                *warnings,
                *solver_notes(functions),
            ),
            warnings=(*planned.warnings, *warnings),
            findings_file=found.file,
            findings_build=found.build,
        )

    def _snapshot_of_source(self) -> Snapshot:
        project, marks = self._request.project, self._source.unit.preprocessed.marks
        headers = {mark.file for mark in marks if mark.depth and not mark.file.startswith("<")}
        return snapshot_of_source(project.compiler, project.flags, project.source, headers)

    def _with_decisions(
        self, report: FunctionReport, explored: SearchResult, tests: Sequence[MeasuredTest], callers: Mapping[str, int]
    ) -> FunctionReport:
        function, wording = explored.plan.scope.function, self._new_tests.wording
        if not function.flow.decisions:
            return report
        evidence = mcdc_evidence(explored, tests, callers, wording)
        if doubtful := goals_in_doubt(function, evidence.covered) & ~evidence.dead:
            from ocelot_lsp.symbolic.dead_goals import dead_goals

            dead = dead_goals(explored.plan, doubtful, self._request.project, self._tools.observer)
            evidence = replace(evidence, dead=evidence.dead | dead)
        return with_decisions(report, function, evidence, self._under_test.ranges_file, wording)

    def _kept_tests(
        self, explored: Mapping[str, SearchResult], passing: Collection[str]
    ) -> dict[str, list[MeasuredTest]]:
        """Measure the existing tests that pass. Of one that the search has found again, all is known already."""
        draft, kept = self._draft, {name: list[MeasuredTest]() for name in explored}
        tests = [(block.function, test) for block, test in draft.tests(explored) if test.name in passing]
        searched = {name: self._new_tests.as_written(explored[name]) for name in {name for name, _ in tests}}
        unknown = {test.name for name, test in tests if test.code not in searched[name]}
        hits = existing_coverage.by_kept_tests(
            draft, unknown, self._under_test.unit, self._request, self._new_tests, self._tools
        )
        for name, test in tests:
            if same := searched[name].get(test.code):
                kept[name].append(MeasuredTest(test.name, same.hits, same.trail, same.kills))
            else:
                kept[name].append(MeasuredTest(test.name, hits[test.name], None, None))
        return kept


def _includes_more(form: Form) -> bool:
    """Say whether the user's text in a test file may read a header that the cache knows nothing of."""
    text, tests = form.existing.text, guarded(form.existing.text)
    file = split_blocks(text[tests.inside], form.path) if tests else form.existing
    outside = (piece for piece in file.pieces if isinstance(piece, str))
    return any(map(INCLUDE.search, (*outside, *(block.body for block in file.blocks if block.edited))))


def _with_findings(function: FunctionReport, found: list[FindingReport]) -> FunctionReport:
    cautions = tuple(each for each in found if each.is_caution)
    return replace(function, findings=tuple(each for each in found if not each.is_caution), cautions=cautions)
