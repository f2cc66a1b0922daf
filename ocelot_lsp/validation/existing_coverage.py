"""The goals that need no new test, since one that stays in the file covers them, or one of the project's own."""

from collections.abc import Collection, Iterable
from dataclasses import dataclass, field
from pathlib import Path

from ocelot_lsp.base.errors import OcelotError
from ocelot_lsp.base.files import decode, encode, read
from ocelot_lsp.frameworks.registry import framework_for, is_test_program
from ocelot_lsp.frontend.snippets import Edit, edited
from ocelot_lsp.frontend.unit import Unit
from ocelot_lsp.harness.driver import probes_header
from ocelot_lsp.harness.instrument import instrument
from ocelot_lsp.harness.outcome import GoalSet
from ocelot_lsp.harness.probed_program import (
    FIRST_TEST_ROW,
    PASSED_ROW,
    REACHED_ROW,
    Marks,
    ProbedProgram,
    beginning_of_test,
)
from ocelot_lsp.inputs.seeds import Seed
from ocelot_lsp.output.report import FailureReport
from ocelot_lsp.output.written import tests_in
from ocelot_lsp.preparation.tools import Tools
from ocelot_lsp.preparation.unit_under_test import UnitUnderTest
from ocelot_lsp.project.sources import has_main
from ocelot_lsp.request.request import Request
from ocelot_lsp.validation.draft import Draft
from ocelot_lsp.validation.new_tests import NewTests
from ocelot_lsp.validation.user_program import UserProgram


@dataclass(frozen=True)
class UsersCoverage:
    goals: dict[str, GoalSet] = field(default_factory=dict)
    failures: list[FailureReport] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)
    seeds: list[dict[str, list[Seed]]] = field(default_factory=list)  # from each program

    def add(self, function: str, goals: GoalSet) -> None:
        self.goals[function] = self.goals.get(function, 0) | goals


def by_kept_tests(
    draft: Draft, kept: Collection[str], unit: Unit, request: Request, new_tests: NewTests, tools: Tools
) -> dict[str, GoalSet]:
    """Run the `kept` tests with probes in their functions and their helpers, and return the goals of each test."""
    tests = [(block, test) for block, test in draft.tests() if test.name in kept]
    if not tests:
        return {}
    edits: dict[str, list[Edit]] = {}
    for row, (block, test) in enumerate(tests, FIRST_TEST_ROW):
        edits.setdefault(block.name, []).append(Edit(test.tokens[0].end, test.tokens[0].end, beginning_of_test(row)))
    bodies = {name: edited(draft.blocks[name].body, own) for name, own in edits.items()}
    names = {name: new_tests.renaming.apply(name) for name in _with_helpers((b.function for b, _ in tests), unit)}
    build_commands = new_tests.build_commands
    follower = ProbedProgram(
        draft.validator.copy(draft.scratch(bodies), as_one_unit=True),
        list(names.values()),
        confinement=tools.confinement,
        flags=build_commands.extra + draft.validator.flags,
        criteria=request.selection.criteria,
        linker=tools.linker,
        others=build_commands.others,
        templates=tools.templates,
        observer=tools.observer,
    )
    selections = [
        selection
        for name, body in bodies.items()
        for selection in draft.form.framework.selections(
            name, body, [test.name for each, test in tests if each.name == name]
        )
    ]
    marks = follower.marks(selections, FIRST_TEST_ROW + len(tests))
    hits = {}
    for row, (block, test) in enumerate(tests, FIRST_TEST_ROW):
        hits[test.name] = marks.covered(names[block.function], row)
        for helper in unit.functions[block.function].helpers:
            hits[test.name] |= helper.callers_numbering(marks.covered(names[helper.name], row))
    return hits


def _with_helpers(functions: Iterable[str], unit: Unit) -> list[str]:
    names = list(functions)
    return list(dict.fromkeys([*names, *(helper.name for name in names for helper in unit.functions[name].helpers)]))


def by_existing_tests(
    targets: Collection[str], request: Request, under_test: UnitUnderTest, new_tests: NewTests, tools: Tools
) -> UsersCoverage:
    """Find what the user's tests cover.

    Each file with a `main` is a program, and the other files are part of every one.
    """
    covered, files = (
        UsersCoverage(),
        [_without_own_tests(file, request, new_tests, tools) for file in request.selection.existing],
    )
    programs = [file for file in files if has_main(read(file)) or _main_for(file, request)]
    if files and not programs:
        raise OcelotError("None of the existing tests has a main. Also name the file that runs them.")
    for main in programs:
        parts = [main, *(file for file in files if file not in programs)]
        if text := _main_for(main, request):
            parts.append(tools.scratch / f"main_for_{programs.index(main)}.c")
            parts[-1].write_text(text)
        program = UserProgram(parts, request, under_test.unit, tools, follows_tests=True)
        if not program.uses_source():
            continue
        tools.observer.progress(f"Running {main.name}", 0.2)
        followed = _with_helpers(targets, under_test.unit)
        unit = program.unit(followed)
        probed = instrument(unit, followed, at_entry=program.recording_of_seeds(unit, targets))
        program.build(probes_header(probed, tools.templates) + probed.text, "marks.c")
        marks = Marks(program.folder, unit, probed)
        has_failed = program.run(marks.environment).status != 0
        covered.seeds.append(program.seeds())
        for name in followed:
            passed = marks.covered(name, PASSED_ROW)
            covered.add(name, passed)
            if name in targets and has_failed and marks.covered(name, REACHED_ROW) != passed:
                covered.failures.append(
                    FailureReport(name, main.name, None, "", (), f"a test of yours that runs {name} fails")
                )
    if count := sum(bool(covered.goals.get(name)) for name in targets):
        covered.notes.append(f"Your existing tests reach {count} of the functions, and only what they miss was added.")
    return covered


def _main_for(file: Path, request: Request) -> str | None:
    """Return a `main` for a file of tests that leaves it to a build tool."""
    data = read(file)
    text = decode(data)
    names = [test.name for test in tests_in(text)] if is_test_program(data) and not has_main(data) else []
    return framework_for(request.project, text).main_for(names) if names else None


def _without_own_tests(file: Path, request: Request, new_tests: NewTests, tools: Tools) -> Path:
    """Return a file of the user's tests.

    The file that takes the new tests may be one of them, and Ocelot's tests in it are not the user's.
    """
    if file != request.output.test_file.resolve():
        return file
    (copy := tools.scratch / "existing" / file.name).parent.mkdir()
    copy.write_bytes(encode(new_tests.without_own_tests().text))
    return copy
