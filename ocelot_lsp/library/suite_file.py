"""One file of an API's tests: running those that it has, adding new ones, and keeping only those that pass."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import count

from ocelot_lsp.base.errors import OcelotError
from ocelot_lsp.base.files import encode
from ocelot_lsp.base.log import log
from ocelot_lsp.base.observer import Observer
from ocelot_lsp.base.templates import Templates
from ocelot_lsp.base.workspace import Workspace
from ocelot_lsp.compilation.project_files import ProjectFiles
from ocelot_lsp.frameworks.results import Verdict
from ocelot_lsp.frontend.tokens import identifiers
from ocelot_lsp.library.code.headers import PublicHeaders
from ocelot_lsp.library.writing.suite_form import ApiForm
from ocelot_lsp.output.markers import MarkedBlock
from ocelot_lsp.output.report import FailureReport
from ocelot_lsp.output.validator import Validator
from ocelot_lsp.output.written import beside, can_take_tests, definitions_in, tests_in, with_tests_of
from ocelot_lsp.sandbox.sandbox import Confinement
from ocelot_lsp.testcase.model import TestCase
from ocelot_lsp.validation.draft import Draft
from ocelot_lsp.validation.failures import ValueChange, accept, changes_in, failure_reports

_RUNS = 4  # of each new test; its program has been run in many variants before


@dataclass(frozen=True)
class Workshop:
    """What all the files are built and run with."""

    headers: PublicHeaders
    others: ProjectFiles
    templates: Templates
    confinement: Confinement
    observer: Observer


class _ConstantNames:
    """Lets an accepted value keep the kind of name that the old one had."""

    def __init__(self, headers: PublicHeaders) -> None:
        self._headers = headers

    def is_constant(self, name: str) -> bool:
        return name in self._headers.constants or name in self._headers.unit.preprocessed.macros

    def name_of(self, function: str, old: str, is_result: bool, value: int) -> str | None:
        return next((each.name for each in self._headers.groups.get(old, ()) if each.value == value), None)


class SuiteFile:
    def __init__(self, form: ApiForm, workshop: Workshop) -> None:
        self.form = form
        self.path = form.path
        self._workshop = workshop
        validator = Validator(
            form,
            form.build_commands(),
            others=workshop.others,
            source=form.project.source,
            templates=workshop.templates,
            confinement=workshop.confinement,
            observer=workshop.observer,
        )
        functions = {block.function for block in form.existing.blocks if block.holds_tests}
        gone = functions - workshop.headers.declarations.keys()
        self.draft = Draft(
            form, lambda blocks, warnings: form.with_blocks(blocks, warnings, workshop.templates), validator, gone
        )
        self.new: dict[str, TestCase] = {}
        self.notes: list[str] = []
        self._failing: dict[str, Verdict] = {}
        self._changes: dict[str, list[ValueChange]] = {}

    @property
    def line_count(self) -> int:
        return sum(block.text.count("\n") + 1 for block in self.draft.blocks.values())

    def remove_unedited(self, functions: Collection[str]) -> None:
        self.draft.remove([test.name for _, test in self.draft.tests(functions or None)])

    def review(self, *, accepts: bool) -> None:
        """Run the tests that the file has. If it `accepts`, those that fail get the new values, or else make way."""
        self._run_existing()
        if not accepts or not (self._failing or self.draft.broken):
            return
        for name, changes in self._changes.items():
            if changes:
                listed = (f"{each.report.expression} was {each.report.old}, now {each.report.new}" for each in changes)
                self.notes.append(f"Accepted in {name}: {'; '.join(listed)}.")
        accept(self.draft, self._changes)
        self._run_existing()
        reasons = {name: verdict.message for name, verdict in self._failing.items()}
        reasons |= {name: f"it no longer compiles: {why}" for name, why in self.draft.broken.items()}
        unsound, leaking = self.draft.audit(
            self._by_block({test.name for _, test in self.draft.tests()} - reasons.keys())
        )
        reasons |= unsound | dict.fromkeys(leaking, "it now leaves memory allocated")
        removed = [test.name for block, test in self.draft.tests() if test.name in reasons and not block.edited]
        self.notes += (f"Removed {name}: {reasons[name].removesuffix('.')}." for name in removed)
        self.draft.remove(removed)
        self._run_existing()

    def _run_existing(self) -> None:
        self._failing, self._changes = {}, {}
        if any(self.draft.tests()):
            self.draft.build()
            verdicts = [each for block in self.draft.blocks for each in self.draft.validator.run(block)]
            self._failing = {each.test: each for each in verdicts if each.status != "passed"}
            if self._failing:
                self._changes = changes_in(self.draft, self._failing, _ConstantNames(self._workshop.headers))

    def failures(self) -> list[FailureReport]:
        if not (self._failing or self.draft.broken):
            return []
        reports = failure_reports(
            self.draft.file, self._failing, self.draft.broken, self._changes, list(self.draft.tests())
        )
        return [replace(each, test_file=str(self.path)) for each in reports]

    def add(self, function: str, tests: Sequence[TestCase], helpers: Mapping[str, str], taken_blocks: set[str]) -> None:
        """Add tests of one function, with those of the `helpers` that they use."""
        draft, syntax = self.draft, self.form.syntax
        host = next(
            (each for each in draft.blocks_of(function) if not each.edited and can_take_tests(each.body, syntax)), None
        )
        names = (function if number == 1 else f"{function}-{number}" for number in count(1))
        emptied = next((each for each in draft.blocks_of(function) if _is_empty(each)), None)
        name = old.name if (old := host or emptied) else next(each for each in names if each not in taken_blocks)
        taken_blocks.add(name)
        fields = {
            "name": name,
            "tests": list(map(syntax.rendered, tests)),
            "preamble": needed_helpers(tests, helpers),
        }
        body = (
            self._workshop.templates.render_suite(syntax.template, "tests", **fields, **syntax.block_fields(name))
            + "\n"
        )
        blocks = list(draft.blocks.values())
        if fields["preamble"]:
            body = beside(body, [block.body for block in blocks[: blocks.index(old) + 1 if old else None]])
        if host:
            draft.rewrite(host, with_tests_of(host.body, self.form.existing.in_own_style(body)))
        else:
            draft.blocks[name] = self.form.existing.new_block(name, body)
        self.new |= {test.name: test for test in tests}

    def validate(self) -> None:
        """Build and run the new tests as the user will, and under the sanitizers. Those that fail are dropped."""
        if not self.new:
            return
        self.draft.build(self.new)
        self._drop(self.draft.broken, is_built=False)
        validator = self.draft.validator
        self._drop(validator.unexpected(self._by_block(self.new)))
        if self.form.expects_failure:
            return
        self._drop(validator.unsteady(self._by_block(self.new), _RUNS))
        if not self.form.syntax.isolates_tests:
            self._drop(validator.disturbed([test.name for _, test in self.draft.tests()]))
        unsound, leaking = self.draft.audit(self._by_block(self.new))
        self._drop(unsound | dict.fromkeys(leaking, "it leaves memory allocated"), is_built=False)

    def _by_block(self, names: Collection[str]) -> dict[str, list[str]]:
        listed = (
            (block.name, [test.name for test in tests_in(block.body) if test.name in names])
            for block in self.draft.blocks.values()
        )
        return {block: own for block, own in listed if own}

    def _drop(self, reasons: Mapping[str, str], *, is_built: bool = True) -> None:
        dropped = [name for name in reasons if name in self.new]
        for name in dropped:
            log.info("%s: dropped %s: %s", self.path.name, name, reasons[name])
            del self.new[name]
        self.draft.remove(dropped)
        if dropped and not is_built and self.new and self.draft.broken:
            self.draft.build(self.new)

    def write(self, workspace: Workspace) -> bool:
        """Write the file if it has tests, or had some. Return whether it changed."""
        if not self.form.data and not any(self.draft.tests()):
            return False
        text = encode(self.draft.file.text)
        if not workspace.write(self.path, self.form.data, text):
            raise OcelotError(f"{self.path} changed during the run, and was left alone. Try again.")
        return text != self.form.data


def _is_empty(block: MarkedBlock) -> bool:
    return not (block.edited or any(each.is_test or each.is_helper for each in definitions_in(block.body)))


def needed_helpers(tests: Sequence[TestCase], helpers: Mapping[str, str]) -> list[str]:
    """Return the texts of the helpers that the tests call, and of the earlier ones that those call."""
    used = {word for test in tests for word in test.names}
    for name, text in reversed(list(helpers.items())):
        if name in used:
            used |= identifiers(text)
    return [text for name, text in helpers.items() if name in used]
