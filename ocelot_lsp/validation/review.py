"""The existing tests are the specification: this runs them before any test is added, and decides which of them stay."""

from collections.abc import Collection, Iterable, Mapping

from ocelot_lsp.frameworks.results import Verdict
from ocelot_lsp.inputs.plan import Plan
from ocelot_lsp.output.markers import TestFile
from ocelot_lsp.output.range_checks import RULED_OUT, checking_ranges
from ocelot_lsp.output.report import FailureReport
from ocelot_lsp.output.single_call import SKELETON_REMARK
from ocelot_lsp.output.speller import Speller
from ocelot_lsp.output.written import tests_in
from ocelot_lsp.preparation.tools import Tools
from ocelot_lsp.preparation.unit_under_test import UnitUnderTest
from ocelot_lsp.request.request import Request
from ocelot_lsp.validation.draft import Draft
from ocelot_lsp.validation.failures import SourceNames, ValueChange, accept, calls_of, changes_in, failure_reports


class Review:
    def __init__(
        self, draft: Draft, request: Request, under_test: UnitUnderTest, speller: Speller, tools: Tools
    ) -> None:
        self._draft = draft
        self._request = request
        self._under_test = under_test
        self._speller = speller
        self._tools = tools
        self._failing: dict[str, Verdict] = {}
        self._changes: dict[str, list[ValueChange]] = {}
        self.passing: set[str] = set()
        self.notes: list[str] = []

    def run(self, functions: Collection[str], renewable: Mapping[str, Plan]) -> None:
        """Review the tests of `functions`. Only a function that is `renewable` can get others in their place."""
        self._remove_outdated(renewable)
        if self._request.output.accept:
            gone = {block.function for block in self._draft.blocks.values()} - self._under_test.unit.definitions.keys()
            functions = [*functions, *gone]
        if not any(self._draft.tests(functions)):
            return
        self._tools.observer.progress("Running the existing tests", 0.9)
        self._run_tests(functions)
        if self._request.output.accept:
            self._accept(functions)
        failing = self.failing_functions
        self._remove_ruled_out({name: plan for name, plan in renewable.items() if name not in failing})

    @property
    def failing_functions(self) -> set[str]:
        bad = {*self._failing, *self._draft.broken}
        return {block.function for block, test in self._draft.tests() if test.name in bad}

    def failures(self, file: TestFile) -> tuple[FailureReport, ...]:
        return tuple(failure_reports(file, self._failing, self._draft.broken, self._changes, list(self._draft.tests())))

    def _remove_outdated(self, functions: Collection[str]) -> None:
        """Remove the blocks that this run replaces.

        An untouched skeleton specifies nothing, so real tests take its place. It never takes theirs.
        """
        request, names = self._request, []
        for block, test in self._draft.tests(functions):
            is_skeleton = SKELETON_REMARK in block.body[test.start : test.end]
            if request.output.skeleton:
                is_outdated = is_skeleton and request.output.replace
            else:
                is_outdated = request.output.replace or (is_skeleton and not request.selection.line)
            if is_outdated:
                names.append(test.name)
        self._draft.remove(names)

    def _run_tests(self, functions: Collection[str]) -> None:
        self._draft.build()
        names = {test.name for _, test in self._draft.tests(functions)} - self._draft.broken.keys()
        blocks = (block.name for block in self._draft.blocks.values() if block.function in functions)
        verdicts = [each for each in self._verdicts(blocks) if each.test in names]
        self._failing = {each.test: each for each in verdicts if each.status != "passed"}
        self.passing = {each.test for each in verdicts} - self._failing.keys()
        self._changes = changes_in(self._draft, self._failing, SourceNames(self._speller)) if self._failing else {}

    def _verdicts(self, blocks: Iterable[str]) -> list[Verdict]:
        return self._draft.validator.verdicts_of(blocks)

    def _accept(self, functions: Collection[str]) -> None:
        """Update the values. An unedited test that fails even so, or that is then unsound, makes way for new ones."""
        draft, updated, chosen = self._draft, set[str](), self._request.output.accepted
        kept = set() if chosen is None else {*self._failing, *draft.broken} - chosen
        self._changes = {name: changes for name, changes in self._changes.items() if name not in kept}
        if any(self._changes.values()):
            before = [test.name for _, test in draft.tests()]
            self._note_accepted()
            accept(draft, self._changes)
            after = [test.name for _, test in draft.tests()]
            updated = {new for old, new in zip(before, after, strict=True) if self._changes.get(old)}
            self._run_tests(functions)
        elif kept:
            self._run_tests(functions)  # for the changes of those that are kept
        reasons = {name: verdict.message for name, verdict in self._failing.items()}
        reasons |= {name: f"it no longer compiles: {why}" for name, why in draft.broken.items()}
        doubtful: dict[str, list[str]] = {}
        for block, test in draft.tests(functions):
            if test.name in updated & self.passing and not block.edited:
                doubtful.setdefault(block.name, []).append(test.name)
        if doubtful:
            failing, leaking = draft.audit(doubtful)
            reasons |= failing | dict.fromkeys(leaking, "it now leaves memory allocated")
        reasons = {name: reason for name, reason in reasons.items() if name not in kept}
        self._remove({test.name: reasons[test.name] for _, test in draft.tests(functions) if test.name in reasons})
        if any(block.edited and test.name in reasons for block, test in draft.tests(functions)):
            self.notes.append("An edited test is never removed. Fix or delete those that no new value can put right.")

    def _note_accepted(self) -> None:
        for name, changes in self._changes.items():
            listed = "; ".join(
                f"{each.report.expression} was {each.report.old}, now {each.report.new}" for each in changes
            )
            if listed:
                self.notes.append(f"Accepted in {name}: {listed}.")

    def _remove_ruled_out(self, plans: Mapping[str, Plan]) -> None:
        draft, bodies = self._draft, {}
        for block in draft.blocks.values():
            plan, preconditions = plans.get(block.function), self._under_test.preconditions.get(block.function, ())
            if plan and (plan.used_ranges or preconditions) and tests_in(block.body) and not block.edited:
                bodies[block.name] = checking_ranges(
                    block.body,
                    plan,
                    preconditions,
                    callee=calls_of(block.function),
                    rename=self._speller.renaming.apply,
                    syntax=draft.form.syntax,
                    templates=self._tools.templates,
                )
        if not bodies:
            return
        if failure := draft.build_instead(bodies):
            self.notes.append(f"The existing tests could not be checked against the ranges: {failure.complaint}.")
            return
        outside = (each.test for each in self._verdicts(bodies) if RULED_OUT in each.message)
        self._remove(dict.fromkeys(outside, "its inputs are outside the ranges or the preconditions"))

    def _remove(self, reasons: Mapping[str, str]) -> None:
        removed = [test.name for block, test in self._draft.tests() if test.name in reasons and not block.edited]
        self._draft.remove(removed)
        self.passing.difference_update(removed)
        self._failing = {name: verdict for name, verdict in self._failing.items() if name not in removed}
        for reason in dict.fromkeys(reasons[name] for name in removed):
            names = ", ".join(name for name in removed if reasons[name] == reason)
            self.notes.append(f"Removed {names}: {reason.removesuffix('.')}.")
