"""The statements for each call of a scenario, with the assertions that follow it."""

from collections.abc import Collection, Iterator

from ocelot_lsp.frontend.ctype import CType, Kind
from ocelot_lsp.library.execution.observations import Check, Sight
from ocelot_lsp.library.execution.wire import shown_type
from ocelot_lsp.library.model.api import CALLS, MEMORY, RESULT, STDERR, STDOUT, Api, Role, Size
from ocelot_lsp.library.program import Purpose, Value
from ocelot_lsp.library.suite.scenario import Scenario
from ocelot_lsp.library.writing import assertions
from ocelot_lsp.library.writing.arguments import TEXT, Arguments
from ocelot_lsp.library.writing.variables import Namer
from ocelot_lsp.testcase.statements import Assert, AssertKind, Assign, Call, Declare, ForLoop, Statement

_STREAMS = {STDOUT: "stdout", STDERR: "stderr"}


class CallWriter:
    """Writes the steps of one scenario, which have to be asked for in order."""

    def __init__(
        self,
        api: Api,
        scenario: Scenario,
        namer: Namer,
        named_in_loop: frozenset[Value] | None = None,
        passed: Collection[Value] = (),
    ) -> None:
        """`named_in_loop` is given for an arm of an allocation loop, and holds the values that either arm needs."""
        self._api = api
        self.scenario = scenario
        self._is_in_loop = named_in_loop is not None
        self._folded = {} if self._is_in_loop else dict(self._strings_to_fold())
        steps = (step for at, step in enumerate(scenario.program) if at not in self._folded.values())
        self._used = {value for step in steps for value in step.values_used}
        self._named = {*self._used, *self._targets(), *(named_in_loop or ()), *(scenario.sketch.round_trip or ())}
        self.arguments = Arguments(api, scenario.program, namer, self._named, passed)
        self._made: set[int] = set()
        self.has_statements = False  # so a declaration can no longer make a call

    def _strings_to_fold(self) -> Iterator[tuple[int, int]]:
        """Yield the steps whose string is only checked and freed, each with the step that frees it."""
        scenario = self.scenario
        uses = [value for step in scenario.program for value in step.values_used]
        for at, step in enumerate(scenario.program):
            value = step.values_used[0] if step.purpose == Purpose.CLEAN_UP and len(step.arguments) == 1 else None
            if value and value.slot == RESULT and uses.count(value) == 1:
                result, sight = (
                    self._api.operations[scenario.program[value.step].operation].result,
                    scenario.sight(value),
                )
                is_string = (
                    result.object_type == MEMORY and result.size is Size.STRING and scenario.check(value) is Check.EXACT
                )
                if is_string and sight and assertions.is_whole_string(sight):
                    yield value.step, at

    def _targets(self) -> Iterator[Value]:
        """Yield the values that a checked pointer points to."""
        for at, checks in enumerate(self.scenario.checks):
            for slot, check in checks.items():
                if check is Check.EXACT and (target := self._target_of(Value(at, slot))):
                    yield target[0]

    def _target_of(self, value: Value) -> tuple[Value, int] | None:
        parameter = self._api.operations[self.scenario.program[value.step].operation].slot(value.slot)
        sight = self.scenario.sight(value)
        if not (parameter and sight and shown_type(parameter, is_result=value.slot == RESULT) is Kind.POINTER):
            return None
        is_itself = (
            parameter.role is Role.VARIABLE
            and sight.target
            and sight.target[0].step == value.step
            and sight.target[0].slot == RESULT
        )
        return (
            None
            if is_itself or (sight.has_bytes and sight.target and not sight.target[1] and value.slot == RESULT)
            else sight.target
        )

    def step(self, at: int) -> list[Statement]:
        if at in self._folded.values():
            return []
        statements: list[Statement] = []
        call, step = self.arguments.call(at, statements), self.scenario.program[at]
        sights = self.scenario.run.steps[at].sights
        streams = [slot for slot in _STREAMS if slot in sights]
        statements += (Call(f"start_capture({_STREAMS[slot]})") for slot in streams)
        if step.rounds > 1:
            statements.append(self._loop(at, call))
        else:
            statements += self.result(at, call, must_be_named=bool(streams), may_declare=not statements)
        for slot in streams:  # a failed assertion would print into the capture, so it ends first
            statements.insert(
                len(statements) - len(self._checks_of_result(at)),
                self._logged(Value(at, slot), f"end_capture({_STREAMS[slot]})"),
            )
        for slot in sorted(
            sights,
            key=lambda slot: (slot < RESULT and self.arguments.parameter(Value(at, slot)).role is Role.OUTPUT, slot),
        ):
            if slot < RESULT and Value(at, slot) in self.arguments.names:
                statements += self._checks_of_parameter(Value(at, slot))
        if CALLS in sights:
            statements.append(self._logged(Value(at, CALLS), "calls_made()"))
        self.has_statements |= bool(statements)
        return statements

    def _loop(self, at: int, call: str) -> Statement:
        if Declare("int i", "") not in self.arguments.declarations:
            self.arguments.declarations.append(Declare("int i", ""))
        value = Value(at, RESULT)
        if value in self._named:
            call = f"{self._declare_result(value, '')} = {call}"
        return ForLoop(f"for (i = 0; i < {self.scenario.program[at].rounds}; i++)", call)

    def _declare_result(self, value: Value, call: str) -> str:
        ctype = self.arguments.parameter(value).type.qualified(const=False)
        name = self.arguments.name(value, ctype)
        self.arguments.declarations.append(Declare(ctype.declare(name), call))
        return name

    def result(self, at: int, call: str, *, must_be_named: bool, may_declare: bool) -> list[Statement]:
        value, parameter = Value(at, RESULT), self.arguments.operation(at).result
        sight, check = self.scenario.sight(value), self.scenario.check(value)
        if at in self._folded:
            call = f"copy_and_free({call})"
        is_long = (
            check is Check.EXACT and sight is not None and sight.has_bytes and not assertions.is_whole_string(sight)
        )
        is_size = any(
            each.size is Size.RESULT and Value(at, slot) in self._used and self.scenario.check(value) is not Check.EXACT
            for slot, each in enumerate(self.arguments.operation(at).parameters)
        )
        if (
            not (value in self._named or is_size or (check and (is_long or must_be_named)))
            or parameter.role is Role.NOTHING
        ):
            return self.checks_of(value, call) or [Call(call)]
        if self._is_only_made(value):
            call = f"made({call})"
            self._made.add(at)
        if may_declare and not self.has_statements and self.scenario.program[at].purpose == Purpose.BODY:
            self._declare_result(value, call)
            statements: list[Statement] = []
        else:
            statements = [Assign(self._declare_result(value, ""), call)]
        if sight and sight.has_bytes:
            is_string = parameter.size is Size.STRING
            self.arguments.sizes[value] = self.arguments.produced_size(value) if is_string else str(sight.size)
        return statements + self._checks_of_result(at)

    def _is_only_made(self, value: Value) -> bool:
        """Say whether all that is checked of a result is that it is an object, which later calls then show."""
        scenario, sight, check = self.scenario, self.scenario.sight(value), self.scenario.check(value)
        is_object = (
            self.arguments.parameter(value).role is Role.OBJECT
            and self.arguments.parameter(value).type.kind is Kind.POINTER
        )
        if not (is_object and sight and sight.number and check) or (check is Check.EXACT and sight.target):
            return False
        later = (step for step in scenario.program if value in step.values_used and step.purpose != Purpose.CLEAN_UP)
        return any(later) and not (self._is_in_loop and value.step == scenario.sketch.anchor)

    def _checks_of_result(self, at: int) -> list[Statement]:
        value = Value(at, RESULT)
        if at in self._made:
            return []
        return self.checks_of(value, self.arguments.names[value]) if value in self.arguments.names else []

    def checks_of(self, value: Value, actual: str) -> list[Statement]:
        """Return the assertions for a number or a pointer."""
        sight, check = self.scenario.sight(value), self.scenario.check(value)
        if not (sight and check):
            return []
        parameter = self.arguments.parameter(value)
        ctype = parameter.type if value.slot == RESULT else parameter.element
        if ctype.kind is not Kind.POINTER:
            return [assertions.of_number(actual, sight, check, self.arguments.operation(value.step), parameter, ctype)]
        if not sight.number:
            return [Assert(AssertKind.NULL, actual)]
        if ctype.inner.kind is Kind.FUNCTION:
            return [Assert(AssertKind.TRUE, f"{actual} != NULL")]
        return (
            list(self._of_pointer(value, actual, sight, ctype))
            if check is Check.EXACT
            else [Assert(AssertKind.NOT_NULL, actual)]
        )

    def _of_pointer(self, value: Value, actual: str, sight: Sight, ctype: CType) -> list[Assert]:
        if sight.item is not None:
            return [Assert(AssertKind.POINTER, actual, f"item({sight.item})" if sight.item else "context")]
        target = self._target_of(value)
        if target and target[0] in self.arguments.names:
            expected = self.arguments.reference(
                target[0], ctype if not target[1] else self.arguments.parameter(target[0]).type
            )
            return [Assert(AssertKind.POINTER, actual, f"{expected} + {target[1]}" if target[1] else expected)]
        if sight.has_bytes and self.arguments.parameter(value).is_string:
            return assertions.of_string(actual, sight)
        return (assertions.of_bytes(actual, sight) if sight.has_bytes else []) or [Assert(AssertKind.NOT_NULL, actual)]

    def _checks_of_parameter(self, value: Value) -> Iterator[Statement]:
        parameter, name = self.arguments.parameter(value), self.arguments.names[value]
        sight, check = self.scenario.sight(value), self.scenario.check(value)
        assert sight
        if parameter.role not in (Role.INPUT, Role.OUTPUT):
            if sight.has_bytes:
                self.arguments.sizes[value] = f"strlen({name})"
            yield from self.checks_of(value, name)
            return
        size = self.arguments.produced_size(value)
        is_exact = check is Check.EXACT or (parameter.size is Size.RESULT and not size)
        self.arguments.sizes[value] = str(sight.size) if is_exact or not size else size
        if value in self._used and parameter.size is Size.REMAINDER and not is_exact:
            variable = self.arguments.sizes[value] = self.arguments.new_name([f"{name}_size"])
            self.arguments.declarations.append(Declare(f"size_t {variable}", ""))
            yield Assign(variable, size)
            size = variable
        trip = self.scenario.sketch.round_trip
        if check is Check.AT_MOST and sight.size == self.scenario.program[value.step].arguments[value.slot].number:
            return  # the buffer is full
        if check is Check.AT_MOST:
            yield Assert(AssertKind.TRUE, f"{size} <= {sight.size}")
        elif check and trip and value == trip.restored:
            original_size = self.arguments.sizes[trip.original]
            if parameter.size in (Size.REMAINDER, Size.LENGTH, Size.STRING):
                yield Assert(AssertKind.UNSIGNED, size, original_size)
            yield Assert(AssertKind.BYTES, name, self.arguments.names[trip.original], original_size)
        elif check:
            yield from self._checks_of_buffer(value, name, size, sight)

    def _checks_of_buffer(self, value: Value, name: str, size: str, sight: Sight) -> list[Assert]:
        parameter = self.arguments.parameter(value)
        if not parameter.holds_bytes:
            return assertions.of_elements(name, sight, self.arguments.operation(value.step), parameter)
        if parameter.size is Size.STRING:
            return assertions.of_string(name if parameter.element.key == "char" else f"({TEXT.declare()}){name}", sight)
        counted = (
            [Assert(AssertKind.UNSIGNED, size, str(sight.size))]
            if parameter.size is Size.REMAINDER and sight.size
            else []
        )
        return counted + assertions.of_bytes(name, sight)

    def _logged(self, value: Value, call: str) -> Statement:
        sight = self.scenario.sight(value)
        if (
            sight
            and self.scenario.check(value)
            and b"\0" not in sight.data
            and sight.size <= 2 * assertions.LONGEST_TEXT
        ):
            return assertions.of_lines(call, sight)
        return Call(call)
