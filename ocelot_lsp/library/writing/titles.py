"""The words from which a test's name is chosen. They say what a caller sees, and nothing of the library's insides."""

import re
from collections.abc import Collection, Iterator
from itertools import combinations

from ocelot_lsp.frontend.tokens import words_in
from ocelot_lsp.library.execution.observations import Check, Sight
from ocelot_lsp.library.model import vocabulary
from ocelot_lsp.library.model.api import ANY_NUMBER, CALLS, RESULT, Api, Operation, Parameter, Role
from ocelot_lsp.library.program import Argument, Program, Purpose, Source, Value, arguments_of
from ocelot_lsp.library.suite.scenario import Scenario
from ocelot_lsp.library.writing import assertions, values
from ocelot_lsp.library.writing.input_words import words_for_input
from ocelot_lsp.output.name_words import words_for, words_for_text
from ocelot_lsp.testcase.model import Description
from ocelot_lsp.testcase.statements import AssertKind

_MAX_MESSAGE_WORDS = 6
_PLACE_IN_MESSAGE = re.compile(rb"^.*?:\d*: |^\S+: ", re.DOTALL)  # as in "file:1: message"


class Titles:
    def __init__(self, api: Api, prefix: str, known_words: Collection[bytes]) -> None:
        self._api = api
        self._prefix = prefix
        self._known_words = known_words

    def describe(self, scenario: Scenario) -> Description:
        operation = self._api.operations[scenario.anchor.operation]
        facts = list(dict.fromkeys(self._facts(scenario)))
        if scenario.otherwise:
            return Description(
                operation.name, "survives_each_failed_allocation", (), is_ordinary=True, phrases=tuple(facts)
            )
        pairs = [f"{one}_{_joined(other)}" for one, other in combinations(facts[:4], 2) if "_ending_in_" not in other]
        return Description(
            operation.name,
            self._result(scenario, operation),
            (),
            phrases=(*facts[:1], *pairs, *facts[1:]),
            effect=self._effect(scenario, operation),
            needs_condition=bool(facts),
            is_ordinary=not facts,
        )

    def short(self, name: str) -> str:
        """Return a name of the library's in lower case, without the word that they all start with."""
        head, _, rest = name.partition("_")
        words = words_in(rest) if rest and self._prefix and head.lower().startswith(self._prefix) else words_in(name)
        return "_".join(words) + name[len(name.rstrip("0123456789")) :]

    def options(self, program: Program) -> Iterator[str]:
        """Yield words for the numbers that the calls are given, from the last call to the first."""
        for step in reversed(program):
            pairs = zip(self._api.operations[step.operation].parameters, step.arguments, strict=True)
            yield from (self._option(*pair) for pair in pairs if _is_option(*pair))

    def _effect(self, scenario: Scenario, operation: Operation) -> str:
        if calls := scenario.sight(Value(scenario.sketch.anchor, CALLS)):
            return "calls_back" if calls.size else "does_not_call_back"
        inspected = [step for step in scenario.program if step.purpose == Purpose.INSPECTION]
        if inspected and scenario.sketch.is_changing:
            shown = self._api.operations[inspected[0].operation]
            if not vocabulary.says(shown.name, vocabulary.PRINTS) and "set" in words_in(operation.name):
                return f"is_seen_by_{self.short(shown.name)}"
            return f"changes_{self._subject(operation)}"
        if inspected and scenario.anchor.arguments and operation.result.role is Role.NOTHING:
            shown = self._api.operations[inspected[0].operation]
            if vocabulary.says(shown.name, vocabulary.PRINTS) and inspected[0].values_used == [
                scenario.anchor.arguments[0].value
            ]:
                return f"leaves_{self._subject(operation)}_as_it_was"
        if any(each.releases for each in operation.parameters):
            return "releases_its_argument"
        checked = [each for slot in scenario.checks[scenario.sketch.anchor] if (each := operation.slot(slot))]
        if written := next((each for each in checked if each.role in (Role.INPUT, Role.OUTPUT)), None):
            return f"{'rewrites' if written.role is Role.INPUT else 'fills'}_{_snake(written.name)}"
        return "" if checked and scenario.anchor.arguments else "is_accepted"

    def _subject(self, operation: Operation) -> str:
        name = next((each.name for each in operation.parameters if each.role is Role.OBJECT), "state")
        return "_".join(words_in(name)) if len(name) > 2 else "state"

    def _result(self, scenario: Scenario, operation: Operation) -> str:
        value = Value(scenario.sketch.anchor, RESULT)
        sight, check = scenario.sight(value), scenario.check(value)
        if trip := scenario.sketch.round_trip:
            inverse = self._api.operations[scenario.program[trip.restored.step].operation]
            return f"round_trips_through_{self.short(inverse.name)}"
        if not (sight and check):
            return ""
        has_failed = scenario.run.steps[value.step].has_failed(operation)
        if (has_failed or (operation.success == ANY_NUMBER and sight.number == 1)) and (
            error := self._error(scenario, is_sure=has_failed)
        ):
            return f"reports_{error}"
        if operation.result.role in (Role.OBJECT, Role.POINTER):
            if sight.has_bytes and check is Check.EXACT and 0 < len(words := words_for_text(sight.data)) < 20:
                return f"returns_text_{words}" if words in ("null", "true", "false") else f"returns_{words}"
            if sight.has_bytes and operation.result.is_string:
                return "returns_text"
            return "succeeds" if sight.number else "returns_null"
        if operation.is_status and operation.success != ANY_NUMBER and sight.number == max(operation.success[0], 0):
            return "succeeds"
        sizes = [scenario.anchor.arguments[at].size for at in operation.with_role(Role.INPUT)]
        if (
            sizes == [sight.number]
            and sight.number
            and not (operation.is_status or operation.result.type.is_truth)
            and not operation.with_role(Role.OUTPUT)
        ):
            return "takes_all"
        return self._number(sight, check, operation)

    def _number(self, sight: Sight, check: Check, operation: Operation) -> str:
        if check is not Check.EXACT:
            return "returns_nonzero" if sight.number else "returns_0"
        assertion = assertions.of_number("x", sight, check, operation, operation.result, operation.result.type)
        if assertion.kind in (AssertKind.TRUE, AssertKind.FALSE):
            is_true = assertion.kind is AssertKind.TRUE
            return "fails" if operation.is_status and not is_true else f"returns_{str(is_true).lower()}"
        words = words_for(assertion.expected or "nan", self._prefix)
        return f"returns_{words}" if len(words) < 24 and not re.search(r"\d{6}|0x", words) else ""

    def _error(self, scenario: Scenario, *, is_sure: bool) -> str:
        """Return the words of the message or of the code that an inspection shows."""
        for at, step in enumerate(scenario.program):
            value, operation = Value(at, RESULT), self._api.operations[step.operation]
            sight = scenario.sight(value)
            if step.purpose != Purpose.INSPECTION or not sight or scenario.check(value) is not Check.EXACT:
                continue
            message = _PLACE_IN_MESSAGE.sub(b"", sight.data, count=1)
            words = re.findall(r"[a-z]+", re.sub(r"'.*?'|\(.*", "", message.decode("latin-1").lower()))
            if sight.has_bytes and len(words) > 1 and b" " in message and (is_sure or message != sight.data):
                return "_".join(words[:_MAX_MESSAGE_WORDS]).removesuffix("_near")
            name = next((each.name for each in operation.result.choices if each.value == sight.number), "")
            if is_sure and name and sight.number and vocabulary.says(operation.name, ("error", "err")):
                return self.short(name).removeprefix("error_")
        return ""

    def _facts(self, scenario: Scenario) -> Iterator[str]:
        """Yield what sets the test apart, the most telling first."""
        anchor = scenario.sketch.anchor
        body, operation = scenario.program[: anchor + 1], self._api.operations[scenario.anchor.operation]
        own = list(zip(operation.parameters, scenario.anchor.arguments, strict=True))
        for parameter, argument in own:
            if argument.source == Source.NOTHING and parameter.is_argument:
                yield f"when_{_snake(parameter.name)}_is_null"
        objects = [(each, argument.value) for each, argument in own if each.role is Role.OBJECT and argument.value]
        if len(objects) > 1 and objects[0][1] == objects[1][1]:
            yield f"when_{_snake(objects[0][0].name)}_and_{_snake(objects[1][0].name)}_are_the_same"
        texts, earlier_texts = self._texts(body[-1:]), self._texts(body[:-1])
        yield from (f"for_{own[0]}" for own in texts)
        yield from (
            self._option(each, argument)
            for each, argument in own
            if _is_option(each, argument) and (each.choices or (each.role is Role.NUMBER and argument.number < 0))
        )
        small_outputs = [
            f"when_{_snake(each.name)}_holds_{argument.number}"
            for each, argument in own
            if each.role is Role.OUTPUT and argument.is_given and argument.number < 64
        ]
        yield from small_outputs if scenario.run.steps[anchor].has_failed(operation) else ()
        yield from (f"for_{own[0]}" for own in earlier_texts)
        earlier = [(step, self._api.operations[step.operation]) for step in reversed(body[:-1])]
        yield from (
            f"after_{self.short(each.name)}"
            for step, each in earlier
            if step.values_used or not each.result.object_type
        )
        for parameter, value in objects:
            maker = self._api.operations[body[value.step].operation]
            if (
                vocabulary.says(maker.name, ("create", "new", "make"))
                and len([each for each in self._api.operations if each.result.object_type == parameter.object_type]) > 4
            ):
                kind = "_".join(word for word in self.short(maker.name).split("_") if word not in vocabulary.MAKES)
                is_usual = kind in ("", _snake(parameter.name))
                yield f"when_{_snake(parameter.name)}_is_{'new' if is_usual else kind.replace('null', 'a_null_value')}"
        yield from (self._option(each, argument) for each, argument in own if _is_option(each, argument))
        yield from small_outputs
        yield from self.options(body[:-1])
        yield from (f"for_{words}" for own in (*texts, *earlier_texts) for words in own[1:])

    def _texts(self, steps: Program) -> list[list[str]]:
        """Return the choices of words for each of the two longest inputs."""
        inputs = [
            (each.parameters[value.slot], argument)
            for value, each, argument in arguments_of(self._api, steps, Role.INPUT)
            if each.parameters[value.slot].holds_bytes or each.parameters[value.slot].is_list or not argument.size
            if each.length_of(value.slot) is not None
            or (not each.with_role(Role.PATH) and each.parameters[value.slot].name != "mode")
        ]
        telling = (
            each._replace(data=each.data.replace(b"\0", b",")) if parameter.is_list else each
            for parameter, each in inputs
            if each.source in (Source.LITERAL, Source.NOISE) and each.data not in (b"a", b"abc")
        )
        longest = sorted(telling, key=lambda each: each.size)[:-3:-1]
        return [list(words_for_input(each, self._known_words)) for each in longest]

    def _option(self, parameter: Parameter, argument: Argument) -> str:
        if parameter.role is Role.REAL:
            text = f"{values.as_real(argument.number, parameter.type):g}".replace("+", "")
        else:
            text = values.number(argument.number, parameter, parameter.type)
        words = words_for(text.replace("|", " "), self._prefix)
        return (
            f"with_{words}"
            if text[0].isupper() and any(each.name for each in parameter.choices)
            else f"when_{_snake(parameter.name)}_is_{words}"
        )


def _is_option(parameter: Parameter, argument: Argument) -> bool:
    return parameter.role in (Role.NUMBER, Role.REAL) and argument.is_given


def _snake(name: str) -> str:
    return "_".join(words_in(name)) + name[len(name.rstrip("0123456789")) :]


def _joined(fact: str) -> str:
    return re.sub(r"^(when|for)_", "and_", fact)
