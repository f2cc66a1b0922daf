"""The last loop: render the tests, build and run the file, and drop what fails."""

import re
from collections.abc import Container, Mapping
from dataclasses import dataclass, replace
from functools import partial
from itertools import pairwise

from ocelot_lsp.base.errors import OcelotError
from ocelot_lsp.base.templates import Templates
from ocelot_lsp.frontend.ctype import Kind
from ocelot_lsp.frontend.tokens import identifiers, tokenize
from ocelot_lsp.frontend.tree import Is
from ocelot_lsp.frontend.wording import Wording
from ocelot_lsp.inputs import libc
from ocelot_lsp.inputs.scene import Scene
from ocelot_lsp.inputs.surroundings import named_not_called
from ocelot_lsp.output.clashes import Claims, Renaming, renaming_for
from ocelot_lsp.output.ctext import masked
from ocelot_lsp.output.forms import Form
from ocelot_lsp.output.handwritten import Handwritten
from ocelot_lsp.output.markers import Block, TestFile, tcase_of
from ocelot_lsp.output.merge import block_name_for
from ocelot_lsp.output.prelude import HELPERS, KEEPS_MEMORY, PreludeWriter
from ocelot_lsp.output.recipe import Recipe
from ocelot_lsp.output.speller import Speller
from ocelot_lsp.output.tests import Test, write_tests
from ocelot_lsp.output.trial import Failure, Trial
from ocelot_lsp.pipeline.destination import Outdated, stop_if_moved
from ocelot_lsp.pipeline.explored import Explored
from ocelot_lsp.pipeline.neighbours import provisions_for, staying
from ocelot_lsp.pipeline.request import Request
from ocelot_lsp.pipeline.subject import Subject

_NO_BUILTINS = frozenset({"-fno-builtin", "-ffreestanding"})


@dataclass(frozen=True)
class Delivered:
    file: TestFile
    tests: Mapping[str, list[Test]]  # by function
    dropped: int


class Delivery:
    def __init__(
        self,
        request: Request,
        subject: Subject,
        form: Form,
        recipe: Recipe,
        claims: Claims,
        templates: Templates,
    ) -> None:
        unit, source = subject.unit, request.project.source
        self._request = request
        self._subject = subject
        self._form = form
        self._existing = existing = form.existing
        self._staying = staying(existing, request)
        self._templates = templates
        self._has_other_files = bool(recipe.others)
        helpers = (
            "".join(templates.render("helpers.c.j2", kind=kind) for kind in HELPERS)
            if unit.preprocessed.own_macros
            else ""
        )
        self.renaming = renaming_for(
            unit, claims, named_not_called(unit, subject.surroundings.redirected), set(tokenize(helpers))
        )
        surroundings = subject.surroundings
        if isinstance(form, Handwritten):  # no macro may change what the user's own tests see
            self.renaming, surroundings = Renaming({}, {}, frozenset()), replace(surroundings, stubs={}, unexpected=())
        self.wording = Wording(unit.preprocessed, source, subject.text)
        self._speller = Speller(unit, self.wording, self.renaming, claims, surroundings.hidden)
        roots = [*subject.roots, *(each.name for module in subject.modules.values() for each in module.operations)]
        roots += (each.symbol for each in surroundings.routines)
        self._prelude = PreludeWriter(
            unit, surroundings, self.renaming, templates, unit.reach(roots), form.include, form.heading(recipe)
        )
        self.gone = {
            block.function for block in existing.blocks if block.holds_tests and block.function not in unit.definitions
        }

    def without_new_tests(self) -> TestFile:
        """The file with only those blocks of the targets that stay."""
        untouched = {block.function for block in self._existing.blocks if block.holds_tests}
        return self._merged({}, untouched - {*(self._subject.targets if self._request.line else ())}, [])

    def block_for(self, function: str) -> str:
        return block_name_for(function, [block for block in self._staying if block.edited or self._request.line])

    def deliver(self, explored: Mapping[str, Explored], trial: Trial) -> Delivered:
        kept = (
            p for p in self._existing.pieces if isinstance(p, str) or p in self._staying or p.function not in explored
        )
        taken = identifiers(TestFile(tuple(kept)).text)
        tests = {name: self._tests(each, taken) for name, each in explored.items()}
        written = sum(map(len, tests.values()))
        warnings: set[str] = set()
        unaudited = {
            name for name, each in explored.items() if any(case.is_intricate or case.calls for case in each.cases)
        }
        unrepeated = {name for name in explored if self._may_see_addresses(name)}
        while True:
            blocks = {self.block_for(name): name for name in tests if tests[name]}
            bodies = {block: self._body(block, explored[name], tests[name]) for block, name in blocks.items()}
            replaced = {
                name for name, each in explored.items() if tests[name] or each.kept or self._form.expects_failure
            }
            file = self._merged(bodies, self.gone | (set() if self._request.line else replaced), sorted(warnings))
            if not bodies and (self._form.expects_failure or not (self._existing.blocks and explored)):
                return Delivered(file, tests, written)
            stop_if_moved(self._form, file)
            failure = trial.build(file)
            if failure and not failure.warnings <= warnings:
                warnings |= failure.warnings
                continue
            if failure:
                bad = self._blamed(failure, file, {block: tests[name] for block, name in blocks.items()})
            else:
                bad = trial.unexpected(_names(blocks, tests, tests))
            leaking: set[str] = set()
            if not failure and not self._form.expects_failure:
                bad |= trial.unsteady(_names(blocks, tests, unrepeated))
                if doubtful := _names(blocks, tests, unaudited):
                    failing, leaking = trial.audit(file, doubtful)
                    bad |= failing
                unrepeated, unaudited = set(), set()
            if not (bad or leaking):
                return Delivered(file, tests, written - sum(map(len, tests.values())))
            tests = {
                name: [_excused(test) if test.name in leaking else test for test in listed if test.name not in bad]
                for name, listed in tests.items()
            }
            if failure and not any(tests.values()):
                raise OcelotError(
                    f"The tests do not build: {failure.complaint}. No file was changed. Please report this."
                )

    def _may_see_addresses(self, function: str) -> bool:
        """Whether it makes a number of an address, or calls into another file, which may."""
        unit = self._subject.unit
        reach = unit.reach([function])
        if self._has_other_files and not all(unit.externals[name].system for name in unit.externals_of(reach)):
            return True
        numbers = (node for tree in unit.trees(reach) for node in tree.walk() if node.type.kind is Kind.INTEGER)
        return any(
            (node.kind is Is.CAST or (node.kind is Is.BINARY and node.name == "-")) and node.children[0].type.is_address
            for node in numbers
        )

    def _merged(self, bodies: Mapping[str, str], replaced: set[str], warnings: list[str]) -> TestFile:
        return self._form.merged(bodies, replaced, partial(self._prelude.prelude, warnings=warnings), self._templates)

    def _go_between(self, scene: Scene) -> tuple[str, str]:
        """The name that tests call the target by, and the C that defines it if it is not the target's own."""
        name, result, render = scene.function.name, scene.function.signature.result, self._templates.render
        if scene.takes_va_list:
            listed = ", ".join(ctype.decayed().declare(parameter) for parameter, ctype in scene.parameters)
            head = result.declare(f"{name}_with({listed}, ...)")
            names = [parameter for parameter, _ in scene.parameters]
            variable = result.qualified(const=False).declare("its_result") if result.size else ""
            return f"{name}_with", render(
                "helpers.c.j2", kind="variadic", name=name, head=head, names=names, result=variable
            )
        is_builtin = libc.defines(name) and name not in self.renaming.names
        if is_builtin and _NO_BUILTINS.isdisjoint(self._request.project.flags.words()):
            return f"{name}_under_test", render("helpers.c.j2", kind="pointer", name=name)
        return name, ""

    def _tests(self, explored: Explored, taken: set[str]) -> list[Test]:
        scene, skeleton = explored.plan.scene, self._request.skeleton
        callee, _ = self._go_between(scene)
        return write_tests(explored.cases, scene, self._speller, callee=callee, skeleton=skeleton, taken=taken)

    def _body(self, block: str, explored: Explored, tests: list[Test]) -> str:
        function = explored.plan.scene.function.name
        used = {
            token
            for test in tests
            for line in (*test.declarations, *test.statements, *test.body)
            for token in tokenize(line)
        }
        used -= {
            word for b in self._existing.blocks if b.edited and b.function == function for word in identifiers(b.body)
        }
        stubs = [stub for stub in explored.plan.callbacks.stubs if stub.function in used or stub.state in used]
        preamble = [self._templates.render("helpers.c.j2", kind="stub", stub=stub) for stub in stubs]
        callee, definition = self._go_between(explored.plan.scene)
        preamble += [definition] if definition and callee in used else []
        preamble = [self.renaming.apply(text).strip("\n") for text in preamble]
        if function in self._subject.surroundings.hidden:
            preamble.insert(0, f"{explored.plan.scene.function.signature.type.declare(function)};")
        text = self._templates.render_suite("tests", name=block, tcase=tcase_of(block), tests=tests, preamble=preamble)
        if any(other.function == function and not other.edited for other in self._staying):
            own = {name for stub in stubs for name in (stub.function, stub.state, f"{stub.state}_reply")}
            text = _numbered(text, own | ({callee} - {function}), block)
        return f"{provisions_for(function, self._subject.unit, self._request).line}{text}\n"

    def _blamed(self, failure: Failure, file: TestFile, new: Mapping[str, list[Test]]) -> set[str]:
        """The new tests that do not compile. An error anywhere else is not for Ocelot to mend."""
        bad: set[str] = set()
        outdated: set[str] = set()
        lines = file.text.split("\n")
        for line in failure.lines:
            block: Block | None = file.block_at(line)
            if block and block.name in new:
                above = "\n".join(lines[file.line_of(block) : line])
                named = [test.name for test in new[block.name] if re.search(rf"\b{re.escape(test.name)}\b", above)]
                bad.update(named[-1:] or (test.name for test in new[block.name]))
            elif block and block.holds_tests and not block.edited and block.function not in self._subject.targets:
                outdated.add(block.function)
        if outdated and not (self._request.line or self._form.expects_failure):
            raise Outdated(outdated)
        if not bad:
            raise OcelotError(
                f"The test file would not build: {failure.complaint}. No file was changed; mend that first."
            )
        return bad


def _names(blocks: Mapping[str, str], tests: Mapping[str, list[Test]], among: Container[str]) -> dict[str, list[str]]:
    """The names of the tests of some functions, by block."""
    return {block: [test.name for test in tests[name]] for block, name in blocks.items() if name in among}


def _excused(test: Test) -> Test:
    return replace(test, statements=[*test.statements, f"{KEEPS_MEMORY} = 1;"])


def _numbered(text: str, names: set[str], block: str) -> str:
    """A block beside an untouched one has callbacks of its own, since the other may be replaced at any time."""
    code, number = masked(text), block.partition("-")[2] or "1"
    words = (word for word in re.finditer(r"(?<![.>\w])\w+", code) if word[0] in names)
    cuts = [0, *(word.end() for word in words), len(text)]
    return f"_{number}".join(text[start:end] for start, end in pairwise(cuts))
