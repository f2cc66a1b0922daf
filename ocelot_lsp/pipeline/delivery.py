"""The last loop: render the tests, build and run the file, and drop what fails."""

import os
import re
from collections.abc import Mapping
from dataclasses import dataclass
from functools import partial

from ocelot_lsp.base.errors import OcelotError
from ocelot_lsp.base.templates import Templates
from ocelot_lsp.frontend.tokens import identifiers, tokenize
from ocelot_lsp.frontend.wording import Wording
from ocelot_lsp.inputs import libc
from ocelot_lsp.inputs.scene import Scene
from ocelot_lsp.output import literals
from ocelot_lsp.output.clashes import Claims, renaming_for
from ocelot_lsp.output.markers import Block, TestFile, tcase_of
from ocelot_lsp.output.merge import block_name_for, merge
from ocelot_lsp.output.prelude import HELPERS, PreludeWriter, heading_for, include_line, named_not_called
from ocelot_lsp.output.recipe import Recipe
from ocelot_lsp.output.speller import Speller
from ocelot_lsp.output.tests import Test, write_tests
from ocelot_lsp.output.trial import Failure, Trial
from ocelot_lsp.pipeline.exploring import Explored
from ocelot_lsp.pipeline.neighbours import provisions_for
from ocelot_lsp.pipeline.request import Request
from ocelot_lsp.pipeline.subject import Subject

_NO_BUILTINS = frozenset({"-fno-builtin", "-ffreestanding"})


class Outdated(Exception):
    """Untouched tests of other functions no longer build, so those need new ones too."""

    def __init__(self, functions: set[str]) -> None:
        self.functions = tuple(sorted(functions))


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
        existing: TestFile,
        recipe: Recipe,
        claims: Claims,
        templates: Templates,
    ) -> None:
        unit, source = subject.unit, request.project.source
        self._request = request
        self._subject = subject
        self._existing = existing
        self._templates = templates
        helpers = (
            "".join(templates.render("helpers.c.j2", kind=kind) for kind in HELPERS)
            if unit.preprocessed.own_macros
            else ""
        )
        self.renaming = renaming_for(
            unit, claims, named_not_called(unit, subject.surroundings.redirected), set(tokenize(helpers))
        )
        self.wording = Wording(unit.preprocessed, source, subject.text)
        self._speller = Speller(unit, self.wording, self.renaming, claims)
        heading = heading_for(source, recipe.comment(), " from the project's root" if recipe.needs_project else "")
        include = include_line(source, request.test_file)
        self._prelude = PreludeWriter(
            unit, subject.surroundings, self.renaming, templates, unit.reach(subject.roots), include, heading
        )
        self.gone = {
            block.function for block in existing.blocks if block.holds_tests and block.function not in unit.definitions
        }

    def without_new_tests(self) -> TestFile:
        """The file with only the edited blocks of the targets."""
        untouched = {block.function for block in self._existing.blocks if block.holds_tests}
        return self._merged({}, untouched, [])

    def deliver(self, explored: Mapping[str, Explored], trial: Trial) -> Delivered:
        kept = (p for p in self._existing.pieces if isinstance(p, str) or p.edited or p.function not in explored)
        taken = identifiers(TestFile(tuple(kept)).text)
        tests = {name: self._tests(each, taken) for name, each in explored.items()}
        written = sum(map(len, tests.values()))
        warnings: set[str] = set()
        while True:
            blocks = {block_name_for(self._existing, name): name for name in tests if tests[name]}
            bodies = {block: self._body(block, explored[name], tests[name]) for block, name in blocks.items()}
            replaced = {name for name, each in explored.items() if tests[name] or each.kept} | self.gone
            file = self._merged(bodies, replaced, sorted(warnings))
            if not bodies and not self._existing.pieces:
                return Delivered(file, tests, written)
            failure = trial.build(file.text)
            if failure and not failure.warnings <= warnings:
                warnings |= failure.warnings
                continue
            if failure:
                bad = self._blamed(failure, file, {block: tests[name] for block, name in blocks.items()})
            else:
                bad = trial.failing({block: [test.name for test in tests[name]] for block, name in blocks.items()})
            if not bad:
                return Delivered(file, tests, written - sum(map(len, tests.values())))
            tests = {name: [test for test in listed if test.name not in bad] for name, listed in tests.items()}
            if failure and not any(tests.values()):
                raise OcelotError(
                    f"The tests do not build: {failure.complaint}. No file was changed. Please report this."
                )

    def _merged(self, bodies: Mapping[str, str], replaced: set[str], warnings: list[str]) -> TestFile:
        suite = literals.string(os.fsencode(self._request.project.source.stem))
        return merge(
            self._existing, bodies, replaced, partial(self._prelude.prelude, warnings=warnings), suite, self._templates
        )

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
        stubs = (stub for stub in explored.plan.callbacks.stubs if stub.function in used or stub.state in used)
        preamble = [self._templates.render("helpers.c.j2", kind="stub", stub=stub) for stub in stubs]
        callee, definition = self._go_between(explored.plan.scene)
        preamble += [definition] if definition and callee in used else []
        preamble = [self.renaming.apply(text).strip("\n") for text in preamble]
        text = self._templates.render_suite("tests", name=block, tcase=tcase_of(block), tests=tests, preamble=preamble)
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
        if outdated:
            raise Outdated(outdated)
        if not bad:
            raise OcelotError(
                f"The test file would not build: {failure.complaint}. No file was changed; mend that first."
            )
        return bad
