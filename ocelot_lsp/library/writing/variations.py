"""Writes tests that differ only in their texts as one helper and an assertion each, as a person would.

The helper returns the value that differs. So each expected value stays in its test, where `--accept` can change it.
"""

import re
from collections import defaultdict
from collections.abc import Callable, Collection, Iterator, Sequence
from dataclasses import replace
from typing import NamedTuple

from ocelot_lsp.library.model import vocabulary
from ocelot_lsp.library.model.api import Api, Role
from ocelot_lsp.library.program import Source, Value, arguments_of
from ocelot_lsp.library.suite.scenario import Scenario
from ocelot_lsp.library.writing import values
from ocelot_lsp.library.writing.arguments import LONGEST_PASSED, Arguments
from ocelot_lsp.library.writing.shared_functions import SharedFunctions
from ocelot_lsp.library.writing.titles import Titles
from ocelot_lsp.testcase.model import TestCase
from ocelot_lsp.testcase.statements import Assert, AssertKind, Assign, Call, Declare, Statement, code_of

_LEAST_USERS = 3
_MAX_TEXTS = 3
_TYPES = {
    AssertKind.SIGNED: "long ",
    AssertKind.UNSIGNED: "unsigned long ",
    AssertKind.TRUE: "int ",
    AssertKind.FALSE: "int ",
    AssertKind.STRING: "const char *",
    AssertKind.NULL: "const void *",
}
_LASTING = ("copy_and_free", "calls_made")  # what these return outlives the library's objects

# Writes a scenario with these of its inputs as parameters.
Write = Callable[[Scenario, Collection[Value]], tuple[TestCase, Arguments]]


class _Variation(NamedTuple):
    scenario: Scenario
    statements: tuple[Statement, ...]
    in_set_up: int  # how many of its comparisons come before the call that it is about


class Variations:
    def __init__(self, api: Api, titles: Titles, functions: SharedFunctions, write: Write) -> None:
        self._api = api
        self._titles = titles
        self._functions = functions
        self._write = write

    def tests(self, scenarios: Sequence[Scenario]) -> dict[Scenario, TestCase]:
        """Return the tests of those scenarios that have enough others of their shape."""
        shapes: dict[object, list[_Variation]] = defaultdict(list)
        for scenario in scenarios:
            if texts := self._texts(scenario):
                test, arguments = self._write(scenario, texts)
                statements = tuple(test.statements)
                shape = scenario.anchor.operation, *texts, *arguments.passing, *map(_without_expected, statements)
                shapes[shape].append(_Variation(scenario, statements, len(_comparisons(test.setup))))
        groups = sorted((group for own in shapes.values() for group in _groups(own)), key=lambda group: -len(group[1]))
        return {scenario: test for at, group in groups for scenario, test in self._with_helper(group, at)}

    def _texts(self, scenario: Scenario) -> list[Value]:
        is_nested = any(self._api.operations[step.operation].nested for step in scenario.program)
        texts = [
            value
            for value, operation, argument in arguments_of(self._api, scenario.program, Role.INPUT)
            if argument.source == Source.LITERAL and not argument.run_size and len(argument.data) <= LONGEST_PASSED
            if operation.parameters[value.slot].holds_bytes
        ]
        return [] if scenario.otherwise or is_nested else texts[-_MAX_TEXTS:]

    def _with_helper(self, group: Sequence[Scenario], place: int) -> Iterator[tuple[Scenario, TestCase]]:
        """`place` says which of the assertions that have an expected value stays in the tests."""
        varying = [
            value
            for value in self._texts(group[0])
            if len({each.program[value.step].arguments[value.slot] for each in group}) > 1
        ]
        written = [self._write(scenario, varying) for scenario in group]
        first, arguments = written[0]
        kept = _comparisons(list(first.statements))[place]
        name = self._functions.new_name(self._names(group[0], [test for test, _ in written], varying, kept))
        self._define(name, first, arguments, place)
        for scenario, (test, own) in zip(group, written, strict=True):
            call = f"{name}({', '.join(own.passing.values())})"
            assertion = replace(_comparisons(list(test.statements))[place], actual=call)
            result = test.description.result
            is_of_text = kept.kind is AssertKind.STRING and test.description.function in kept.actual
            description = replace(test.description, result="returns_text" if is_of_text else result)
            yield (
                scenario,
                replace(test, description=description, declarations=(), setup=(), body=(assertion,), cleanup=()),
            )

    def _define(self, name: str, test: TestCase, arguments: Arguments, place: int) -> None:
        statements, declarations = [*test.setup, *test.body, *test.cleanup], list(test.declarations)
        kept = _comparisons(statements)[place]
        at = next(at for at, each in enumerate(statements) if each is kept)
        value, ctype, later = kept.actual, _TYPES[kept.kind], " ".join(map(code_of, statements[at + 1 :]))
        lasts = any(value.startswith(f"{each}(") and each not in later for each in _LASTING)
        if kept.kind is AssertKind.STRING and not lasts:
            value = f"copy_of({value})"
        if at + 1 < len(statements):
            variable = arguments.new_name(["result", "outcome"])
            declarations.append(Declare(ctype + variable, value if at == 0 else ""))
            statements[at : at + 1] = [Assign(variable, value)] if at else []
            statements.append(Call(f"return {variable}"))
        else:
            statements[at] = Call(f"return {value}")
        self._functions.define(name, f"{ctype}{name}({', '.join(arguments.passing)})", declarations, statements)

    def _names(
        self, scenario: Scenario, tests: Sequence[TestCase], varying: Sequence[Value], kept: Assert
    ) -> list[str]:
        """Return names that say what the helper returns, and then also what sets it apart from another."""
        function, words = self._api.operations[scenario.anchor.operation].name, re.findall(r"\w+", kept.actual)
        shown = next((word for word in words if word in self._api.index), words[-1])
        if shown == function:
            plain = f"result_of_{self._titles.short(function)}"
        else:
            what = "text" if vocabulary.says(shown, vocabulary.PRINTS) else self._titles.short(shown)
            what = "calls_made" if "calls_made" in words else what.removeprefix("get_")
            plain = f"{what}_after_{self._titles.short(function)}"
        for value in varying:
            if wide := values.utf16_of(scenario.program[value.step].arguments[value.slot].data):
                plain += f"_of_utf16{wide[0]}"
        body = scenario.program[: scenario.sketch.anchor + 1]
        calls = [
            f"with_{self._titles.short(self._api.operations[step.operation].name)}" for step in reversed(body[:-1])
        ]
        results = {test.description.result for test in tests}
        differences = [
            *(
                ["of_bytes"]
                if any(
                    b"\0" in body[value.step].arguments[value.slot].data for value in varying if value.step < len(body)
                )
                else []
            ),
            *(f"that_{result}" for result in results if len(results) == 1 and result and shown != function),
            *(each for each in tests[0].description.phrases[:1] if each.endswith("_is_null")),
            *calls,
            *self._titles.options(body),
        ]
        pairs = (f"{one}_{other}" for at, one in enumerate(differences) for other in differences[at + 1 :])
        return [plain, *(f"{plain}_{difference}" for difference in (*differences, *pairs))]


def _is_comparison(statement: Statement) -> bool:
    return isinstance(statement, Assert) and statement.kind in _TYPES


def _comparisons(statements: Sequence[Statement]) -> list[Assert]:
    return [each for each in statements if isinstance(each, Assert) and _is_comparison(each)]


def _without_expected(statement: Statement) -> Statement:
    if not (isinstance(statement, Assert) and _is_comparison(statement)):
        return statement
    return replace(
        statement, kind=AssertKind.TRUE if statement.kind is AssertKind.FALSE else statement.kind, expected=""
    )


def _groups(variations: list[_Variation]) -> Iterator[tuple[int, list[Scenario]]]:
    """Yield scenarios that differ in one expected value at most, with its place. The largest groups are taken first."""
    while variations:
        alike: dict[tuple[int, tuple[str, ...]], list[_Variation]] = defaultdict(list)
        for variation in variations:
            expected = [each.expected or each.kind.name for each in _comparisons(variation.statements)]
            for place in reversed(range(variation.in_set_up, len(expected))):
                if _is_constant(expected[place]):
                    alike[place, (*expected[:place], *expected[place + 1 :])].append(variation)
        key = max(alike, key=lambda each: len(alike[each]), default=None)
        if key is None or len(alike[key]) < _LEAST_USERS:
            return
        yield key[0], [each.scenario for each in alike[key]]
        variations = [each for each in variations if each not in alike[key]]


def _is_constant(expected: str) -> bool:
    """Say whether an expected value can stand outside the helper, which the size of one of its texts cannot."""
    return expected.startswith('"') or not re.search(r"\b(strlen|size|sizeof)\d*\b", expected)
