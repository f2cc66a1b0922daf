"""Gives the first calls that many tests share a helper."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import NamedTuple

from ocelot_lsp.library.model.api import RESULT, Api, Parameter, Role
from ocelot_lsp.library.program import Argument, Program, Value
from ocelot_lsp.library.suite.scenario import Scenario
from ocelot_lsp.library.writing.calls import CallWriter
from ocelot_lsp.library.writing.shared_functions import SharedFunctions
from ocelot_lsp.library.writing.titles import Titles
from ocelot_lsp.library.writing.variables import Namer
from ocelot_lsp.testcase.statements import Call, Declare, Statement

_LEAST_USERS = 4
_LONGEST_STRING = 20
_MADE = Value(0, RESULT)


class _SetUp(NamedTuple):
    name: str
    length: int  # in steps
    makes_object: bool  # and makes some calls on it; or else it sets up the library as a whole


class SetUps:
    def __init__(
        self, api: Api, namer: Namer, titles: Titles, functions: SharedFunctions, scenarios: Sequence[Scenario]
    ) -> None:
        self._api = api
        self._namer = namer
        self._titles = titles
        self._functions = functions
        starts = {scenario: self._starts(scenario) for scenario in scenarios}
        counts = Counter(start for own in starts.values() for start in own)
        best = {
            scenario: max((each for each in own if counts[each] >= _LEAST_USERS), key=len, default=())
            for scenario, own in starts.items()
        }
        examples = {start: scenario for scenario, start in best.items()}
        self._known = {
            start: self._define(examples[start], len(start))
            for start, users in Counter(best.values()).most_common()
            if start and users >= _LEAST_USERS
        }

    def start(self, writer: CallWriter, most_steps: int) -> tuple[list[Statement], int]:
        """Begin a test with its helper, if it has one. Return the statements for that, and the steps that it covers."""
        known = (
            self._known.get(start) for start in reversed(self._starts(writer.scenario)) if len(start) <= most_steps
        )
        set_up = next(filter(None, known), None)
        if not set_up:
            return [], 0
        if not set_up.makes_object:
            return [Call(f"{set_up.name}()")], set_up.length
        ctype = writer.arguments.parameter(_MADE).type
        name = writer.arguments.name(_MADE, ctype)
        writer.arguments.declarations.append(Declare(ctype.declare(name), f"{set_up.name}()"))
        return [], set_up.length

    def _starts(self, scenario: Scenario) -> list[Program]:
        """Return the beginnings of a test that could be a helper."""
        if self._sets_up_library(scenario):
            return [scenario.program[:1]]
        program, starts = scenario.program, []
        for at, step in enumerate(program[: scenario.sketch.anchor] if not scenario.otherwise else ()):
            operation, result = self._api.operations[step.operation], scenario.run.steps[at]
            is_plain = all(map(_needs_no_variable, operation.parameters, step.arguments))
            is_needed = at and any(value.step == at for later in program for value in later.values_used)
            is_quiet = set(result.sights) <= {RESULT} and step.rounds == 1
            is_on_object = (
                step.values_used == [_MADE] if at else operation.result.role is Role.OBJECT and not step.values_used
            )
            if is_needed or not (is_plain and is_quiet and is_on_object) or result.has_failed(operation):
                break
            starts.append(program[: at + 1])
        return starts[1:]

    def _sets_up_library(self, scenario: Scenario) -> bool:
        """Say whether the first call takes a struct of settings, and gives nothing that a later one uses."""
        operation = self._api.operations[scenario.program[0].operation]
        is_used = any(value.step == 0 for step in scenario.program for value in step.values_used)
        has_members = any(each.owner is not None for each in operation.parameters)
        has_buffers = bool(operation.with_role(Role.INPUT, Role.OUTPUT, Role.PATH))
        return scenario.sketch.anchor > 0 and has_members and not (is_used or has_buffers)

    def _define(self, scenario: Scenario, length: int) -> _SetUp:
        writer = CallWriter(self._api, scenario, self._namer)
        statements = [each for at in range(length) for each in writer.step(at)]
        name, declarations = (
            self._functions.new_name(list(self._names(scenario, length))),
            writer.arguments.declarations,
        )
        if length == 1:  # the library may keep the struct's address
            kept = [replace(each, declarator=f"static {each.declarator}") for each in declarations]
            self._functions.define(name, f"void {name}(void)", kept, statements)
        else:
            head = writer.arguments.parameter(_MADE).type.declare(f"{name}(void)")
            returning = Call(f"return {writer.arguments.names[_MADE]}")
            self._functions.define(name, head, declarations, [*statements, returning])
        return _SetUp(name, length, length > 1)

    def _names(self, scenario: Scenario, length: int) -> Iterator[str]:
        first, *rest = (
            self._titles.short(self._api.operations[step.operation].name) for step in scenario.program[:length]
        )
        plain = "_and_".join([first, *rest[-1:]])
        yield plain
        yield "_and_".join([first, *rest[-2:]])
        yield from (f"{plain}_{phrase}" for phrase in self._titles.options(scenario.program[:length]))


def _needs_no_variable(parameter: Parameter, argument: Argument) -> bool:
    if not parameter.is_argument:
        return False
    if parameter.role in (Role.OBJECT, Role.NUMBER, Role.CALLBACK, Role.ITEM) or not argument.is_given:
        return True
    is_short = len(argument.data) < _LONGEST_STRING and not argument.times and not argument.value
    return parameter.is_string and parameter.element.const and parameter.element.key == "char" and is_short
