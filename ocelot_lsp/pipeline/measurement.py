"""Measures the MC/DC of suites as they stand, by running them with probes in their source."""

from collections import defaultdict
from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import replace
from functools import reduce
from operator import or_
from pathlib import Path

from ocelot_lsp.base.observer import Observer
from ocelot_lsp.base.workspace import Workspace
from ocelot_lsp.frontend.snippets import Edit, edited
from ocelot_lsp.frontend.unit import Function
from ocelot_lsp.frontend.wording import Wording
from ocelot_lsp.harness.outcome import GoalSet
from ocelot_lsp.harness.probed_program import FIRST_TEST_ROW, ProbedProgram, beginning_of_test
from ocelot_lsp.inputs.plan import Plan
from ocelot_lsp.output.clashes import PREFIX
from ocelot_lsp.output.forms import Form
from ocelot_lsp.output.markers import MarkedBlock, TestFile
from ocelot_lsp.output.report import FunctionReport, GoalReport, Report
from ocelot_lsp.output.written import tests_in
from ocelot_lsp.pipeline.test_run import request_to_run
from ocelot_lsp.preparation.plans import plan_targets
from ocelot_lsp.preparation.tools import Tools, tools_for
from ocelot_lsp.preparation.unit_under_test import UnitUnderTest, read_unit_under_test
from ocelot_lsp.project.project import Project
from ocelot_lsp.request.request import Request
from ocelot_lsp.results.decisions import Evidence, goals_in_doubt, unused_justifications, with_decisions
from ocelot_lsp.results.function_report import solver_notes
from ocelot_lsp.symbolic.dead_goals import dead_goals
from ocelot_lsp.testcase.model import MeasuredTest
from ocelot_lsp.validation.destination import build_commands_for, form_of, validator_for
from ocelot_lsp.validation.kept_options import with_block_options_of

_CRITERIA = ("mcdc",)


def measure_mcdc(project: Project, passing: Mapping[Path, Collection[str]], observer: Observer) -> Report:
    """Report on all functions of the project's source. `passing` has the tests that count, for each of its suites."""
    tests: dict[str, list[MeasuredTest]] = defaultdict(list)
    workspace = Workspace()
    for path, names in passing.items():
        form = form_of(project, path, workspace.read(path))
        blocks = [block for block in form.existing.blocks if block.holds_tests]
        request = with_block_options_of(blocks, request_to_run(project, form, ()))
        request = replace(request, selection=replace(request.selection, criteria=_CRITERIA))
        if form.needs_assertions:
            request = replace(request, project=project.with_assertions())
        with tools_for(request, observer, workspace) as tools:
            under_test = read_unit_under_test(request, tools, (), keeps_copy=form.includes_host_copy)
            for name, test in _measured(form, names, under_test, tools):
                tests[name].append(test)
            plans = plan_targets(request, under_test, tools.observer).plans
    wording = Wording(under_test.unit.preprocessed, project.source, under_test.text)
    functions = []
    for function in (under_test.unit.functions[name] for name in under_test.targets):
        under_test.ranges_file.check(function.name)
        evidence = _evidence(function, tests[function.name], plans.get(function.name), request, observer)
        report = FunctionReport(function.name, len(evidence.tests), tuple(_branches(function, evidence, wording)))
        functions.append(with_decisions(report, function, evidence, under_test.ranges_file, wording))
    notes = [*unused_justifications(functions, under_test.ranges_file), *solver_notes(functions)]
    return Report(project.source, next(iter(passing)), "", project.root, tuple(functions), tuple(notes))


def _measured(
    form: Form, passing: Collection[str], under_test: UnitUnderTest, tools: Tools
) -> Iterator[tuple[str, MeasuredTest]]:
    """Yield what each passing test covers in each function that it reaches. A function's own tests come first."""
    file, rows = _with_rows(form.existing)
    commands = build_commands_for(form, under_test)
    validator = validator_for(form, commands, under_test.file, tools)
    aliases = {name: (name, PREFIX + name) for name in under_test.targets}  # a suite renames a name that clashes
    program = ProbedProgram(
        validator.copy(file, as_one_unit=True),
        [alias for both in aliases.values() for alias in both],
        confinement=tools.confinement,
        flags=commands.extra + validator.flags,
        criteria=_CRITERIA,
        linker=tools.linker,
        others=commands.others,
        templates=tools.templates,
        observer=tools.observer,
    )
    marks = program.marks([{}], FIRST_TEST_ROW + len(rows))
    for name, (own, renamed) in aliases.items():
        probed = renamed if marks.follows(renamed) else own
        for row, (_, test) in sorted(enumerate(rows, FIRST_TEST_ROW), key=lambda each: each[1][0] != name):
            if test in passing and (hits := marks.covered(probed, row)):
                yield name, MeasuredTest(test, hits, None, None)


def _with_rows(file: TestFile) -> tuple[TestFile, list[tuple[str, str]]]:
    """Let each test mark its goals in a row of its own. Also return each row's function, if it has one, and test."""
    rows: list[tuple[str, str]] = []
    pieces: list[str | MarkedBlock] = []
    for piece in file.pieces:
        owner, text = ("", piece) if isinstance(piece, str) else (piece.function, piece.body)
        edits = []
        for test in tests_in(text):
            edits.append(Edit(test.tokens[0].end, test.tokens[0].end, beginning_of_test(FIRST_TEST_ROW + len(rows))))
            rows.append((owner, test.name))
        pieces.append(edited(text, edits) if isinstance(piece, str) else replace(piece, body=edited(text, edits)))
    return replace(file, pieces=tuple(pieces)), rows


def _evidence(
    function: Function, tests: Sequence[MeasuredTest], plan: Plan | None, request: Request, observer: Observer
) -> Evidence:
    covered: GoalSet = reduce(or_, (test.hits for test in tests), 0)
    branches = sum(1 << goal.id for goal in function.goals[1:] if goal.is_branch)
    doubtful = branches & ~covered | goals_in_doubt(function, covered)
    dead = dead_goals(plan, doubtful, request.project, observer) if plan and doubtful else 0
    return Evidence(tests, covered, dead, {})


def _branches(function: Function, evidence: Evidence, wording: Wording) -> Iterator[GoalReport]:
    for goal in (goal for goal in function.goals if goal.is_branch):
        report = GoalReport(goal.line, goal.kind.value, wording.goal(goal), "covered")
        if evidence.covered >> goal.id & 1:
            yield report
        elif evidence.dead >> goal.id & 1:
            yield replace(report, status="unreachable", reason="no input reaches it")
        else:
            yield replace(report, status="open", reason="no passing test reaches it")
