"""The test file as a run is going to leave it, and the scratch builds that show what does not compile in it."""

import re
from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from concurrent.futures import Executor, Future
from dataclasses import replace
from functools import cached_property

from ocelot_lsp.base.errors import A_BUG, OcelotError
from ocelot_lsp.base.templates import Templates
from ocelot_lsp.frontend.tokens import identifiers
from ocelot_lsp.output.auditor import Auditor
from ocelot_lsp.output.forms import Form
from ocelot_lsp.output.markers import MAIN, MarkedBlock, TestFile
from ocelot_lsp.output.merge import entries_in
from ocelot_lsp.output.validator import BuildFailure, Validator
from ocelot_lsp.output.written import (
    WrittenDefinition,
    definitions_in,
    tests_in,
    with_empty_tests,
    without_tests,
)
from ocelot_lsp.validation.destination import stop_if_moved

Merge = Callable[
    [Sequence[MarkedBlock], Sequence[str]], TestFile
]  # given the blocks of tests, and the warnings to turn off
_SILENCED = re.compile(r'#\s*pragma\s+GCC\s+diagnostic\s+ignored\s+"([^"]+)"')
_UNDEFINED = re.compile(r"undefined (?:reference to `|symbol: )(\w+)")


class Draft:
    def __init__(self, form: Form, merge: Merge, validator: Validator, gone: Collection[str]) -> None:
        """`gone` are the functions that have tests in the file, and that the source no longer defines."""
        self.form = form
        self.validator = validator
        self.blocks = {block.name: block for block in form.existing.blocks if block.holds_tests}
        self.broken: dict[str, str] = {}  # the tests and helpers that do not compile, and why
        self.settled: Collection[str] = ()  # the functions whose tests are known to pass
        self._merge = merge
        self._gone = gone
        frame = "".join(block.body for block in form.existing.blocks if not block.holds_tests)
        self._warnings = set(_SILENCED.findall(frame))  # the tests that stay may need these turned off
        self._built = ""  # the text of which the validator has a plain build
        self._audit_build: tuple[str, Future[bool]] | None = None
        self._merged: tuple[object, TestFile] = None, form.existing

    @property
    def file(self) -> TestFile:
        parts = list(self.blocks.values()), sorted(self._warnings)
        if self._merged[0] != parts:
            self._merged = parts, self._merge(*parts)
        return self._merged[1]

    @property
    def changes_tests(self) -> bool:
        old = {block.name: block.body for block in self.form.existing.blocks if block.holds_tests}
        return old != {name: block.body for name, block in self.blocks.items()}

    def blocks_of(self, function: str) -> list[MarkedBlock]:
        return [block for block in self.blocks.values() if block.function == function]

    def tests(self, functions: Collection[str] | None = None) -> Iterator[tuple[MarkedBlock, WrittenDefinition]]:
        for block in list(self.blocks.values()):
            if functions is None or block.function in functions:
                yield from ((block, test) for test in tests_in(block.body))

    def rewrite(self, block: MarkedBlock, body: str) -> None:
        self.blocks[block.name] = block.with_body(body)

    def remove(self, names: Collection[str]) -> None:
        """Remove the named tests, except from an edited block."""
        for block in reversed(list(self.blocks.values())) if names else ():  # a later one may use an earlier's helpers
            if not block.edited and any(test.name in names for test in tests_in(block.body)):
                own = (piece for piece in self.form.existing.pieces if isinstance(piece, str))
                others = (other.body for other in self.blocks.values() if other.name != block.name)
                self.rewrite(block, without_tests(block.body, names, identifiers("".join([*own, *others]))))
        self._forget_what_is_gone()

    def scratch(self, bodies: Mapping[str, str] | None = None) -> TestFile:
        """Return the file without what does not compile, and with other bodies for some of its blocks.

        A file that has not changed is also without the `settled` tests. Every other test keeps its line.
        """
        file, syntax = self.file, self.form.syntax
        skipped = {block.name for block in file.blocks if block.function in self.settled} if self._is_partial else set()

        def piece(each: str | MarkedBlock) -> str | MarkedBlock:
            if isinstance(each, str):
                return each
            if each.name in skipped:
                return replace(each, body="\n" * each.body.count("\n"))
            if each.name == MAIN and skipped:
                others = (block for block in file.blocks if block.holds_tests and block.name not in skipped)
                entries = [entry for block in others for entry in entries_in(block, syntax)]
                resets_state = syntax.set_up_name in identifiers(each.body)
                return replace(each, body=self.form.frame.main(entries, Templates(), resets_state=resets_state))
            if not each.holds_tests:
                return each
            body = with_empty_tests((bodies or {}).get(each.name, each.body), self.broken)
            return each if body == each.body else replace(each, body=body)

        return replace(file, pieces=tuple(map(piece, file.pieces)))

    @property
    def _is_partial(self) -> bool:
        return bool(self.settled) and self.file.text == self.form.existing.text

    def build(self, new: Collection[str] = ()) -> None:
        """Build all that compiles, and note the rest in `broken`. An error outside the tests is not for us to fix.

        A warning about one of the `new` tests is turned off. So is one about the source that is an error only here.
        """
        self._forget_what_is_gone()
        self._note_hopeless_tests()
        stop_if_moved(self.form, self.file)
        while (file := self.scratch()).text != self._built:
            self._built, failure = "", self.validator.build(file)
            if not failure:
                self._built = file.text
                if warnings := self._warnings_in(new, file) - self._warnings:
                    self._warnings |= warnings
                    stop_if_moved(self.form, self.file)
                continue
            if self._is_partial:  # the cause may be a helper that only the settled tests use
                self.settled = ()
                continue
            blamed = {name: why for name, why in self._blamed(failure, file) if name not in self.broken}
            if not failure.warnings <= self._warnings and blamed.keys() <= {*new}:
                self._warnings |= failure.warnings
                stop_if_moved(self.form, self.file)
            elif blamed:
                self.broken |= blamed
            else:
                is_ours = self.form.existing.is_all_ocelots and self.validator.builds_without_tests()
                advice = (
                    f". The source itself builds, so this is {A_BUG}: please report it"
                    if is_ours
                    else "; fix that first"
                )
                raise OcelotError(f"The test file would not build: {failure.complaint}. No file was changed{advice}.")

    def _warnings_in(self, tests: Collection[str], file: TestFile) -> set[str]:
        culprits = ((_definition_at(line, file), flag) for line, flag in self.validator.warnings.items())
        return {flag for culprit, flag in culprits if culprit and culprit.name in tests}

    def build_instead(self, bodies: Mapping[str, str]) -> BuildFailure | None:
        """Build a copy that has other bodies for some of the blocks."""
        self._built = ""
        return self.validator.build(self.scratch(bodies), "-w")

    def recorded_values(self, bodies: Mapping[str, str]) -> dict[int, set[str]]:
        """Build and run a copy whose `bodies` record the values that their assertions do not expect."""
        self._built = ""
        return self.validator.recorded_values(self.scratch(bodies), bodies.keys())

    def audit(self, tests: Mapping[str, Sequence[str]]) -> tuple[dict[str, str], set[str]]:
        """Return the tests that fail under the sanitizers with the reason, and those that only leak."""
        file, auditor = self.scratch(), self._auditor
        early, building = self._audit_build or ("", None)
        self._audit_build = None
        is_built = building.result() if building else False
        if early != file.text:
            is_built = auditor.build_for_audit(file)
        return auditor.audit(tests) if is_built else ({}, set())

    def prepare_audit(self, pool: Executor) -> None:
        """Start on the build that `audit` needs if the file stays as it is."""
        if self._audit_build:
            self._audit_build[1].result()
        file = self.scratch()
        self._audit_build = file.text, pool.submit(self._auditor.build_for_audit, file)

    @cached_property
    def _auditor(self) -> Auditor:
        return Auditor(self.validator)

    def _forget_what_is_gone(self) -> None:
        if not self.broken:
            return
        defined = {each.name for block in self.blocks.values() for each in definitions_in(block.body)}
        self.broken = {name: why for name, why in self.broken.items() if name in defined}

    def _note_hopeless_tests(self) -> None:
        """Mark the tests for which the compiler would blame the lines that follow, or only the linker would object."""
        for block, test in self.tests({block.function for block in self.blocks.values()} - {*self.settled}):
            if not test.is_balanced:
                self.broken[test.name] = "its brackets do not match"
            elif block.function in self._gone and test.mentions(block.function):
                self.broken[test.name] = f"the source no longer defines {block.function}"

    def _blamed(self, failure: BuildFailure, file: TestFile) -> Iterator[tuple[str, str]]:
        for line, message in failure.errors.items():
            block, culprit = file.block_at(line), _definition_at(line, file)
            if culprit and culprit.is_test:
                yield culprit.name, message
            elif block and culprit and culprit.is_helper:
                tests = tests_in(block.body)
                users = [test for test in tests if test.mentions(culprit.name)] or tests
                yield from ((each.name, message) for each in (culprit, *users))
        if missing := _UNDEFINED.search(failure.complaint):
            yield from (
                (test.name, f"nothing defines {missing[1]}") for _, test in self.tests() if test.mentions(missing[1])
            )


def _definition_at(line: int, file: TestFile) -> WrittenDefinition | None:
    """Return the test or helper that a line belongs to, if that is in a block of tests."""
    block = file.block_at(line)
    if not (block and block.holds_tests):
        return None
    offset = len("\n".join(block.body.split("\n")[: line - file.line_of(block)]))
    return next((each for each in reversed(definitions_in(block.body)) if each.start < offset), None)
