"""Puts a scenario's statements together into a `TestCase`, and gives set-up that many tests share a helper."""

from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from textwrap import indent

from ocelot_lsp.frameworks.syntax import Syntax
from ocelot_lsp.frontend.ctype import Kind
from ocelot_lsp.library.execution.observations import StepResult
from ocelot_lsp.library.model.api import RESULT, Api, Role
from ocelot_lsp.library.program import NO_LIMIT, Program, Purpose, Source, Value, arguments_of, without_clean_up
from ocelot_lsp.library.suite.findings import Finding
from ocelot_lsp.library.suite.scenario import Scenario, Sketch
from ocelot_lsp.library.writing.calls import CallWriter
from ocelot_lsp.library.writing.merging import merged
from ocelot_lsp.library.writing.titles import Titles
from ocelot_lsp.library.writing.variables import Namer
from ocelot_lsp.testcase import literals
from ocelot_lsp.testcase.lines import line_of
from ocelot_lsp.testcase.model import Description, Returns, TestCase
from ocelot_lsp.testcase.statements import Assert, AssertKind, Assign, Call, Declare, DoWhile, If, Statement

_LEAST_USERS = 5  # of a set-up helper
_MAX_IN_PARAGRAPH = 6
_MADE = Value(0, RESULT)


@dataclass(frozen=True)
class SetUp:
    """A helper that makes an object and makes some calls on it."""

    name: str
    length: int  # in steps
    text: str


class TestWriter:
    def __init__(self, api: Api, namer: Namer, titles: Titles, syntax: Syntax, taken: set[str]) -> None:
        """`taken` are the names that the test files have. Those of new helpers are added."""
        self._api = api
        self._namer = namer
        self._titles = titles
        self._syntax = syntax
        self._taken = taken
        self.set_ups: dict[Program, SetUp] = {}

    def _share_set_ups(self, scenarios: Sequence[Scenario]) -> None:
        starts = {scenario: self._starts(scenario) for scenario in scenarios}
        counts = Counter(start for own in starts.values() for start in own)
        best = {
            scenario: max((each for each in own if counts[each] >= _LEAST_USERS), key=len, default=())
            for scenario, own in starts.items()
        }
        users = Counter(best.values())
        for scenario, start in best.items():
            if start and users[start] >= _LEAST_USERS and start not in self.set_ups:
                self.set_ups[start] = self._set_up(scenario, len(start))

    def _starts(self, scenario: Scenario) -> list[Program]:
        """Return the beginnings of a test that could be a helper: a maker, and plain calls on what it made."""
        program, starts = scenario.program, []
        for at, step in enumerate(program[: scenario.sketch.anchor] if not scenario.otherwise else ()):
            operation = self._api.operations[step.operation]
            is_plain = all(
                each.is_argument
                and (
                    each.role in (Role.OBJECT, Role.NUMBER, Role.CALLBACK, Role.ITEM)
                    or not argument.is_given
                    or (
                        each.is_string
                        and len(argument.data) < 20
                        and not argument.times
                        and each.element.const
                        and each.element.key == "char"
                        and not argument.value
                    )
                )
                for each, argument in zip(operation.parameters, step.arguments, strict=True)
            )
            is_needed = at and any(value.step == at for later in program for value in later.values_used)
            is_quiet = set(scenario.run.steps[at].sights) <= {RESULT} and step.rounds == 1
            is_on_object = (
                step.values_used == [_MADE] if at else operation.result.role is Role.OBJECT and not step.values_used
            )
            if (
                is_needed
                or not (is_plain and is_quiet and is_on_object)
                or scenario.run.steps[at].has_failed(operation)
            ):
                break
            starts.append(program[: at + 1])
        return starts[1:]

    def _set_up(self, scenario: Scenario, length: int) -> SetUp:
        writer = CallWriter(self._api, scenario, self._namer)
        statements = [each for at in range(length) for each in writer.step(at)]
        operations = [self._api.operations[step.operation] for step in scenario.program[:length]]
        variable, ctype = writer.arguments.names[_MADE], operations[0].result.type
        wanted = f"{self._titles.short(operations[0].name)}_and_{self._titles.short(operations[-1].name)}"
        self._taken.add(name := self._namer.unique([wanted], self._taken))
        paragraphs = [
            "\n".join(indent(line_of(each, self._syntax.assertion_in_helper), "    ") for each in own)
            for own in (writer.arguments.declarations, [*statements, Call(f"return {variable}")])
        ]
        return SetUp(name, length, f"static {ctype.declare(name)}(void)\n{{\n" + "\n\n".join(paragraphs) + "\n}")

    def tests(self, scenarios: Sequence[Scenario]) -> list[TestCase]:
        self._share_set_ups(scenarios)
        tests = merged([(self._test(each), self._is_harmless(each)) for each in scenarios])
        return [_compact(test) for test in tests]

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
        description = self._titles.describe(scenario)
        if scenario.otherwise:
            return self._case(scenario, description, *self._allocation_loop(scenario, scenario.otherwise))
        writer, program = CallWriter(self._api, scenario, self._namer), scenario.program
        set_up = next(filter(None, (self.set_ups.get(start) for start in reversed(self._starts(scenario)))), None)
        if set_up:
            ctype = self._api.operations[program[0].operation].result.type
            writer.arguments.declarations.append(
                Declare(ctype.declare(writer.arguments.name(_MADE, ctype)), f"{set_up.name}()")
            )
        writer.has_statements = self._uses_files(program)
        steps = {at: writer.step(at) for at in range(set_up.length if set_up else 0, len(program))}
        anchor, end = scenario.sketch.anchor, len(without_clean_up(program))
        parts = (range(anchor), range(anchor, end), range(end, len(program)))
        setup, body, cleanup = ([each for at in part for each in steps.get(at, ())] for part in parts)
        return self._case(scenario, description, writer.arguments.declarations, setup, body, cleanup)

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
            round_: list[Statement] = [each for at in range(anchor) for each in writer.step(at)]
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
        setup: list[Statement] = (
            [Assign("live_allocations", "0")] if failing.counts_blocks and not self._syntax.isolates_tests else []
        )
        logs = any(
            each.callback and each.callback.name.startswith("on_")
            for step in failing.program
            for each in self._api.operations[step.operation].parameters
        )
        return (
            [Declare("long allowed", "0")],
            setup,
            [loop],
            [Call("calls_made()")] if logs and not self._syntax.isolates_tests else [],
        )


def _compact(test: TestCase) -> TestCase:
    """Return the test without the blank lines that a few short statements do not need."""
    if len(test.setup) + len(test.body) + len(test.cleanup) > _MAX_IN_PARAGRAPH:
        return test
    return replace(test, setup=(), body=(*test.setup, *test.body, *test.cleanup), cleanup=())
