"""Puts a scenario's statements together into a `TestCase`."""

from collections.abc import Collection, Iterable, Sequence
from dataclasses import replace

from ocelot_lsp.frontend.ctype import Kind
from ocelot_lsp.library.execution.observations import StepResult
from ocelot_lsp.library.model.api import RESULT, Api, Role
from ocelot_lsp.library.program import NO_LIMIT, Program, Purpose, Source, Value, arguments_of, without_clean_up
from ocelot_lsp.library.suite.findings import Finding
from ocelot_lsp.library.suite.scenario import Scenario, Sketch
from ocelot_lsp.library.writing.arguments import Arguments
from ocelot_lsp.library.writing.calls import CallWriter
from ocelot_lsp.library.writing.merging import merged
from ocelot_lsp.library.writing.set_ups import SetUps
from ocelot_lsp.library.writing.shared_functions import SharedFunctions
from ocelot_lsp.library.writing.titles import Titles
from ocelot_lsp.library.writing.variables import Namer
from ocelot_lsp.library.writing.variations import Variations
from ocelot_lsp.testcase import literals
from ocelot_lsp.testcase.model import Description, Returns, TestCase
from ocelot_lsp.testcase.statements import Assert, AssertKind, Assign, Call, Declare, DoWhile, If, Statement

_MAX_IN_PARAGRAPH = 6


class TestWriter:
    def __init__(
        self, api: Api, namer: Namer, titles: Titles, functions: SharedFunctions, scenarios: Sequence[Scenario]
    ) -> None:
        self._api = api
        self._namer = namer
        self._titles = titles
        self._functions = functions
        self._scenarios = scenarios
        self._set_ups = SetUps(api, namer, titles, functions, scenarios)

    def tests(self) -> list[TestCase]:
        varied = Variations(self._api, self._titles, self._functions, self._written).tests(self._scenarios)
        tests = [
            (varied[each], not varied[each].needs_own_process)
            if each in varied
            else (self._test(each), self._is_harmless(each))
            for each in self._scenarios
        ]
        return [_compact(test) for test in merged(tests)]

    def _is_harmless(self, scenario: Scenario) -> bool:
        """Say whether the anchor leaves the test's objects as they were, since they are constant or it refuses NULL."""
        operation, step = self._api.operations[scenario.anchor.operation], scenario.anchor
        pairs = list(zip(operation.parameters, step.arguments, strict=True))
        is_refused = any(argument.source == Source.NOTHING for _, argument in pairs) and scenario.run.steps[
            scenario.sketch.anchor
        ].has_failed(operation)
        return is_refused or all(
            each.type.kind is Kind.POINTER and each.element.const for each, argument in pairs if argument.value
        )

    def _test(self, scenario: Scenario) -> TestCase:
        if scenario.otherwise:
            parts = self._allocation_loop(scenario, scenario.otherwise)
            return self._case(scenario, self._titles.describe(scenario), *parts)
        return self._written(scenario, ())[0]

    def _written(self, scenario: Scenario, passed: Collection[Value]) -> tuple[TestCase, Arguments]:
        writer, program = CallWriter(self._api, scenario, self._namer, passed=passed), scenario.program
        first, start = self._set_ups.start(writer, min(passed).step if passed else len(program))
        writer.has_statements = bool(first) or self._uses_files(program)
        steps = {at: writer.step(at) for at in range(start, len(program))}
        anchor, end = scenario.sketch.anchor, len(without_clean_up(program))
        parts = (range(anchor), range(anchor, end), range(end, len(program)))
        setup, body, cleanup = ([each for at in part for each in steps.get(at, ())] for part in parts)
        description, declarations = self._titles.describe(scenario), writer.arguments.declarations
        return self._case(scenario, description, declarations, [*first, *setup], body, cleanup), writer.arguments

    def finding(self, finding: Finding) -> TestCase:
        body = without_clean_up(finding.program)
        unfinished = [StepResult(False, 0, 0, {})] * (len(finding.program) - len(finding.run.steps))
        empty = replace(finding.run, steps=(*finding.run.steps, *unfinished))
        scenario = Scenario(Sketch(body, len(body) - 1), finding.program, empty, ({},) * len(finding.program), b"")
        writer = CallWriter(self._api, scenario, self._namer)
        writer.has_statements = self._uses_files(body)
        statements: list[Statement] = []
        for at, step in enumerate(finding.program):
            if step.allowed == NO_LIMIT:
                statements += writer.step(at)
            else:
                writer.has_statements = True
                statements += (
                    Call(f"fail_allocations_after({step.allowed})"),
                    *writer.step(at),
                    Call("fail_allocations_after(-1)"),
                )
        title = f"has_no_{finding.kind.replace('-', '_')}"
        description = Description(self._api.operations[body[-1].operation].name, "", (), title)
        case = self._case(scenario, description, writer.arguments.declarations, [], statements, [])
        place = f"{finding.file.name}:{finding.line}: " if finding.file else ""
        return replace(case, comment=(literals.comment(f"{place}{finding.message}."),), needs_own_process=True)

    def _uses_files(self, program: Program) -> bool:
        return any(argument.source != Source.NOTHING for _, _, argument in arguments_of(self._api, program, Role.PATH))

    def _case(
        self,
        scenario: Scenario,
        description: Description,
        declarations: Iterable[Statement],
        setup: list[Statement],
        body: list[Statement],
        cleanup: list[Statement],
    ) -> TestCase:
        if self._uses_files(scenario.program):
            setup, cleanup = [Call("enter_temporary_folder()"), *setup], [*cleanup, Call("leave_temporary_folder()")]
        gives_away = any(
            argument.is_given for _, _, argument in arguments_of(self._api, scenario.program, Role.CALLBACK)
        )
        return TestCase(
            name="",
            hits=scenario.goals,
            trail=None,
            kills=None,
            description=description,
            comment=(),
            declarations=tuple(declarations),
            setup=tuple(setup),
            body=tuple(body),
            cleanup=tuple(cleanup),
            outcome=Returns(),
            needs_own_process=gives_away and scenario.run.has_changed_statics,
        )

    def _allocation_loop(
        self, failing: Scenario, passing: Scenario
    ) -> tuple[list[Statement], list[Statement], list[Statement], list[Statement]]:
        """Return a loop whose rounds let one more allocation succeed, until the call needs no more."""
        anchor, result = failing.sketch.anchor, Value(failing.sketch.anchor, RESULT)
        is_checked = bool(failing.check(result) or passing.check(result))
        named = frozenset(value for each in (failing, passing) for step in each.program for value in step.values_used)
        named |= {result} if is_checked else set()
        arms = []
        for scenario in failing, passing:
            writer = CallWriter(self._api, scenario, self._namer, named)
            setup, start = self._set_ups.start(writer, anchor)
            round_: list[Statement] = [each for at in range(start, anchor) for each in writer.step(at)]
            writer.has_statements = True
            own = writer.step(anchor)
            checks = [each for each in own if isinstance(each, Assert)]
            *before, call = (each for each in own if each not in checks and each != Call("calls_made()"))
            round_ += *before, Call("fail_allocations_after(allowed++)"), call, Call("fail_allocations_after(-1)")
            steps = (at for at, step in enumerate(scenario.program) if step.purpose == Purpose.CLEAN_UP)
            arms.append([*checks, *(each for at in steps for each in writer.step(at) if each != Call("calls_made()"))])
        shared: list[Statement] = []
        while arms[0] and arms[1] and arms[0][-1] == arms[1][-1]:
            shared.insert(0, arms[0].pop())
            arms[1].pop()
        if arms[0]:
            round_.append(If("has_allocation_failed", tuple(arms[0]), tuple(arms[1])))
        elif arms[1]:
            round_.append(If("!has_allocation_failed", tuple(arms[1])))
        if failing.counts_blocks:
            shared.append(Assert(AssertKind.SIGNED, "live_allocations", "0"))
        loop = DoWhile((*writer.arguments.declarations, *round_, *shared), "has_allocation_failed")
        isolates_tests = self._functions.syntax.isolates_tests
        if failing.counts_blocks and not isolates_tests:
            setup.append(Assign("live_allocations", "0"))
        logs = any(
            each.callback and each.callback.name.startswith("on_")
            for step in failing.program
            for each in self._api.operations[step.operation].parameters
        )
        return (
            [Declare("long allowed", "0")],
            setup,
            [loop],
            [Call("calls_made()")] if logs and not isolates_tests else [],
        )


def _compact(test: TestCase) -> TestCase:
    """Return the test without the blank lines that a few short statements do not need."""
    if len(test.setup) + len(test.body) + len(test.cleanup) > _MAX_IN_PARAGRAPH:
        return test
    return replace(test, setup=(), body=(*test.setup, *test.body, *test.cleanup), cleanup=())
