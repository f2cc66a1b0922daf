"""The last loop: render the new tests into the draft, build and run it, and drop those that fail."""

import re
from collections.abc import Container, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial
from itertools import count

from ocelot_lsp.base.errors import BugInFile, working_on
from ocelot_lsp.base.scratch import scratch_prefix
from ocelot_lsp.compilation.build_commands import BuildCommands, root_pattern
from ocelot_lsp.exploration.result import SearchResult
from ocelot_lsp.frontend.c_text import indent_of
from ocelot_lsp.frontend.ctype import Kind
from ocelot_lsp.frontend.tokens import identifiers, tokenize
from ocelot_lsp.frontend.tree import Is, Node
from ocelot_lsp.frontend.wording import Wording
from ocelot_lsp.inputs import libc
from ocelot_lsp.inputs.scope import FunctionScope
from ocelot_lsp.inputs.stub_set import named_not_called
from ocelot_lsp.inputs.stubs import FAILING_ALLOCATION
from ocelot_lsp.output.block_options import BlockOptions, with_block_options
from ocelot_lsp.output.call_rules import call_rules_for
from ocelot_lsp.output.clashes import Renaming, ReservedNames, renaming_for
from ocelot_lsp.output.forms import Form
from ocelot_lsp.output.handwritten import Handwritten
from ocelot_lsp.output.hidden_headers import HiddenHeaders
from ocelot_lsp.output.markers import MarkedBlock, TestFile
from ocelot_lsp.output.merge import is_vacant
from ocelot_lsp.output.prelude import KEEPS_MEMORY, PreludeWriter, all_helper_text
from ocelot_lsp.output.speller import Speller
from ocelot_lsp.output.state import changeable_variables, has_lasting_effects
from ocelot_lsp.output.test_cases import tests_for
from ocelot_lsp.output.validator import Validator
from ocelot_lsp.output.written import beside, can_take_tests, tests_in, with_empty_tests, with_tests_of
from ocelot_lsp.preparation.tools import Tools
from ocelot_lsp.preparation.unit_under_test import UnitUnderTest
from ocelot_lsp.request.request import Request
from ocelot_lsp.testcase.model import TestCase
from ocelot_lsp.testcase.statements import Assign, code_of
from ocelot_lsp.validation.draft import Draft
from ocelot_lsp.validation.kept_options import block_options_for

_NO_BUILTINS = frozenset({"-fno-builtin", "-ffreestanding"})


@dataclass(frozen=True)
class AddedTests:
    tests: Mapping[str, list[TestCase]]  # the new ones, by function
    left_out: Mapping[str, str]  # each test that did not build or pass, with its error


class NewTests:
    def __init__(
        self,
        request: Request,
        under_test: UnitUnderTest,
        form: Form,
        build_commands: BuildCommands,
        reserved: ReservedNames,
        tools: Tools,
    ) -> None:
        unit, source = under_test.unit, request.project.source
        self._request = request
        self._under_test = under_test
        self._form = form
        self._existing = existing = form.existing
        self.build_commands = build_commands
        self._templates = templates = tools.templates
        self._others = tools.linker.others
        self._pool = tools.pool
        self._has_other_files = bool(build_commands.others)
        helpers = all_helper_text(form.syntax, templates) if unit.preprocessed.own_macros else ""
        self.renaming = renaming_for(
            unit, reserved, named_not_called(unit, under_test.stub_set.redirected), set(tokenize(helpers))
        )
        stub_set = under_test.stub_set
        if isinstance(form, Handwritten):  # no macro may change what the user's own tests see
            self.renaming, stub_set = Renaming({}, {}, frozenset()), replace(stub_set, stubs={}, unexpected=())
        self.wording = Wording(unit.preprocessed, source, under_test.text)
        self.speller = Speller(under_test.scans, self.wording, self.renaming, reserved, stub_set.hidden)
        roots = [
            *under_test.roots,
            *(each.name for api_model in under_test.api_models.values() for each in api_model.operations),
        ]
        roots += (each.symbol for each in stub_set.routines)
        self._prelude = PreludeWriter(
            unit,
            stub_set,
            self.renaming,
            templates,
            unit.reach(roots),
            form.include,
            form.heading(build_commands),
            b"NDEBUG" in under_test.text,
            form.framework,
            form.has_set_up,
            form.unity_include,
            HiddenHeaders.of(request.project, reserved.headers),
        )
        self.gone = {
            block.function for block in existing.blocks if block.holds_tests and block.function not in unit.definitions
        }

    def draft(self, validator: Validator) -> Draft:
        return Draft(self._form, self._merged, validator, self.gone)

    def without_own_tests(self) -> TestFile:
        """Return the file with none of the tests that Ocelot wrote and the user has left unedited."""
        blocks = [block for block in self._existing.blocks if block.holds_tests]
        names = {test.name for block in blocks if not block.edited for test in tests_in(block.body)}
        return self._merged([block.with_body(with_empty_tests(block.body, names)) for block in blocks], [])

    def as_written(self, explored: SearchResult) -> dict[str, TestCase]:
        """Return the search's tests by their code, so that an existing test can be recognised as one of them."""
        found: dict[str, TestCase] = {}
        for test in self._tests(explored, set()):
            for each in test, _excused(test), *([] if self._form.syntax.isolates_tests else [_in_own_process(test)]):
                found |= {written.code: test for written in tests_in(self._rendered("any", [each], []))}
        return found

    def deliver(self, explored: Mapping[str, SearchResult], draft: Draft, *, must_fail: bool = False) -> AddedTests:
        """Add a test for each case of `explored` to the draft, if it builds and passes there, or fails if it must."""
        nothing = {name: list[TestCase]() for name in explored}
        explored = {name: each for name, each in explored.items() if each.cases}
        before, taken = dict(draft.blocks), identifiers(draft.file.text) if explored else set()
        tests = {name: self._tests(each, taken) for name, each in explored.items()}
        places = {name: self._place_for(name, draft) for name in explored}
        left_out = self._with_own_paths(tests)
        tests = {name: [test for test in listed if test.name not in left_out] for name, listed in tests.items()}
        unaudited = {
            name for name, each in explored.items() if any(case.is_intricate or case.calls for case in each.cases)
        }
        unrepeated = {name for name in explored if self._may_see_addresses(name)}
        expects_failure, untried = must_fail or self._form.expects_failure, set(explored)
        made: dict[str, tuple[list[TestCase], MarkedBlock]] = {}
        while True:
            draft.blocks = dict(before)
            blocks = {places[name]: name for name in tests if tests[name]}
            for block, name in blocks.items():
                if block not in made or made[block][0] != tests[name]:
                    with working_on(name):
                        self._add(tests[name], explored[name], block, draft)
                    made[block] = tests[name], draft.blocks[block]
                    untried.add(name)
                draft.blocks[block] = made[block][1]
            if not blocks and (self._form.expects_failure or not before):
                return AddedTests(nothing | tests, left_out)
            new = {test.name for listed in tests.values() for test in listed}
            if not (expects_failure or self._under_test.unit.is_huge) and _names(blocks, tests, unaudited):
                draft.prepare_audit(self._pool)
            draft.build(new)
            bad, leaking = {name: why for name, why in draft.broken.items() if name in new}, set[str]()
            if bad.keys() == new and bad and not before:
                raise BugInFile(f"the tests that it wrote do not build ({min(bad.values())}), so no file was changed")
            if not bad:
                bad = draft.validator.unexpected(_names(blocks, tests, untried), must_fail=must_fail)
                untried = set()
                if not expects_failure:
                    bad = draft.validator.unsteady(_names(blocks, tests, unrepeated)) | bad
                    if doubtful := _names(blocks, tests, unaudited):
                        failing, leaking = draft.audit(doubtful)
                        bad = failing | bad
                    unrepeated, unaudited = set(), set()
            if blocks and not (bad or leaking) and (disturbed := self._disturbed(draft)):
                if not all(test.needs_own_process for listed in tests.values() for test in listed):
                    tests = {name: list(map(_in_own_process, listed)) for name, listed in tests.items()}
                    continue
                bad = {name: f"it fails after other tests: {why}" for name, why in disturbed.items() if name in new}
            if not (bad or leaking):
                return AddedTests(nothing | tests, left_out)
            left_out |= bad
            tests = {
                name: [_excused(test) if test.name in leaking else test for test in listed if test.name not in bad]
                for name, listed in tests.items()
            }

    def _disturbed(self, draft: Draft) -> dict[str, str]:
        """Return the tests that fail only if they share a process with the others."""
        if self._form.syntax.isolates_tests or self._form.expects_failure:
            return {}
        return draft.validator.disturbed([test.name for _, test in draft.tests() if test.name not in draft.broken])

    def _with_own_paths(self, tests: Mapping[str, list[TestCase]]) -> dict[str, str]:
        """Return the tests that hold the path of this checkout or of a scratch folder, each with the reason."""
        own = re.compile(rf"{root_pattern(self._request.project.root).pattern}|{re.escape(scratch_prefix())}")
        return {
            test.name: "it would hold a path of this machine"
            for listed in tests.values()
            for test in listed
            if own.search("".join(map(code_of, test.statements)))
        }

    def _place_for(self, function: str, draft: Draft) -> str:
        """Return the block for new tests: the function's last if that is unedited, and else a new one below it."""
        blocks = [block for block in draft.blocks_of(function) if not is_vacant(block)]
        if not blocks:
            return function
        if not (self._request.selection.line or blocks[-1].edited) and can_take_tests(
            blocks[-1].body, self._form.syntax
        ):
            return blocks[-1].name
        return next(name for number in count(2) if (name := f"{function}-{number}") not in draft.blocks)

    def _add(self, tests: list[TestCase], explored: SearchResult, block: str, draft: Draft) -> None:
        function, file = explored.plan.scope.function.name, self._existing
        text = beside(self._body(block, explored, tests), [each.body for each in draft.blocks_of(function)])
        if (old := draft.blocks.get(block)) and not is_vacant(old):
            styled = replace(file, indent=indent_of(old.body)).in_own_style(text)
            draft.rewrite(old, with_tests_of(old.body, styled))
        else:
            draft.blocks[block] = file.new_block(block, self._block_options_for(function).line + text)

    def record_block_options(self, functions: Container[str], draft: Draft) -> None:
        """Record this run's stubs and linked files in the blocks, since the tests that stay now rely on them too."""
        for block in list(draft.blocks.values()):
            if block.function in functions and not is_vacant(block):
                block_options = self._block_options_for(block.function)
                draft.blocks[block.name] = with_block_options(block, block_options, self._existing.newline)

    def _block_options_for(self, function: str) -> BlockOptions:
        return block_options_for(function, self._under_test, self._request, has_other_files=self._has_other_files)

    def _may_see_addresses(self, function: str) -> bool:
        """Say whether it makes a number of an address, or calls into another file, which may."""
        unit = self._under_test.unit
        reach = unit.reach([function])
        if self._has_other_files and not all(unit.externals[name].system for name in unit.externals_of(reach)):
            return True
        return any(tree.remembered(_makes_number_of_address) for tree in unit.trees(reach))

    def _merged(self, blocks: Sequence[MarkedBlock], warnings: Sequence[str]) -> TestFile:
        return self._form.merged(blocks, partial(self._prelude.prelude, warnings=warnings), self._templates)

    def _go_between(self, scope: FunctionScope) -> tuple[str, str]:
        """Return the name that tests call the target by, and the C that defines it if it is not the target's own."""
        name, result, render = scope.function.name, scope.function.signature.result, self._templates.render
        if scope.takes_va_list:
            listed = ", ".join(ctype.decayed().declare(parameter) for parameter, ctype in scope.parameters)
            head = result.declare(f"{name}_with({listed}, ...)")
            names = [parameter for parameter, _ in scope.parameters]
            variable = result.qualified(const=False).declare("its_result") if result.size else ""
            return f"{name}_with", render(
                "helpers.c.j2", kind="variadic", name=name, head=head, names=names, result=variable
            )
        is_builtin = libc.defines(name) and name not in self.renaming.names
        if is_builtin and _NO_BUILTINS.isdisjoint(self._request.project.flags.words()):
            return f"{name}_under_test", render("helpers.c.j2", kind="pointer", name=name)
        return name, ""

    def _tests(self, explored: SearchResult, taken: set[str]) -> list[TestCase]:
        scope, skeleton = explored.plan.scope, self._request.output.skeleton
        with working_on(scope.function.name):
            callee, _ = self._go_between(scope)
            rules = call_rules_for(explored.plan, self._existing, self._under_test.ranges_file)
            tests = tests_for(explored.cases, scope, self.speller, rules, callee=callee, skeleton=skeleton, taken=taken)
            if self._form.syntax.isolates_tests:
                return tests
            return [self._kept_apart(test, explored) for test in tests]

    def _kept_apart(self, test: TestCase, explored: SearchResult) -> TestCase:
        """Say what a test needs so that it and the others in its process do not disturb each other."""
        unit, stub_set, names = self._under_test.unit, self._under_test.stub_set, test.names
        own = {old for old, new in self.renaming.names.items() if new in names}
        reach = unit.reach([explored.plan.scope.function.name, *sorted(names | own)])
        others_have_state = any(map(self._others.has_state, self.build_commands.others))
        is_apart = (
            self._form.expects_failure
            or has_lasting_effects(unit, reach, stub_set, others_have_state=others_have_state)
            or (others_have_state and any(each.name in names for each in stub_set.routines))
        )
        if not self._form.resets_state:
            has_stubs = FAILING_ALLOCATION in names or any(name in stub_set.stubs for name in unit.externals_of(reach))
            is_apart = is_apart or has_stubs or bool(changeable_variables(unit, reach, names))
        callbacks = (stub.state for stub in explored.plan.callbacks.stubs if names & {stub.function, stub.state})
        return replace(test, needs_own_process=is_apart, stubs=tuple(filter(None, callbacks)))

    def _rendered(self, block: str, tests: Sequence[TestCase], preamble: Sequence[str]) -> str:
        syntax = self._form.syntax
        fields = {"name": block, "tests": list(map(syntax.rendered, tests)), "preamble": preamble}
        return self._templates.render_suite(syntax.template, "tests", **fields, **syntax.block_fields(block))

    def _body(self, block: str, explored: SearchResult, tests: list[TestCase]) -> str:
        function = explored.plan.scope.function.name
        used = {name for test in tests for name in test.names}
        stubs = [stub for stub in explored.plan.callbacks.stubs if stub.function in used or stub.state in used]
        preamble = [self._templates.render("helpers.c.j2", kind="stub", stub=stub) for stub in stubs]
        callee, definition = self._go_between(explored.plan.scope)
        preamble += [definition] if definition and callee in used else []
        preamble = [self.renaming.apply(text).strip("\n") for text in preamble]
        if function in self._under_test.stub_set.hidden:
            preamble.insert(0, f"{explored.plan.scope.function.signature.type.declare(function)};")
        return self._rendered(block, tests, preamble) + "\n"


def _names(
    blocks: Mapping[str, str], tests: Mapping[str, list[TestCase]], among: Container[str]
) -> dict[str, list[str]]:
    """Return the names of the tests of some functions, by block."""
    return {block: [test.name for test in tests[name]] for block, name in blocks.items() if name in among}


def _excused(test: TestCase) -> TestCase:
    """Tell LeakSanitizer that the test leaves memory, which holds for the whole of its process."""
    return replace(_in_own_process(test), setup=(*test.setup, Assign(KEEPS_MEMORY, "1")))


def _in_own_process(test: TestCase) -> TestCase:
    return replace(test, needs_own_process=True)


def _makes_number_of_address(tree: Node) -> bool:
    return any(
        (node.kind is Is.CAST or (node.kind is Is.BINARY and node.name == "-")) and node.children[0].type.is_address
        for node in tree.walk()
        if node.type.kind is Kind.INTEGER
    )
