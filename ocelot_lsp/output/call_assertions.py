"""The statements that record the calls which leave the code, and that check them afterwards."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import groupby

from ocelot_lsp.frontend.origin import WRITE_REGISTER
from ocelot_lsp.frontend.tree import Is
from ocelot_lsp.inputs.logged_arguments import arguments_at, calls_of, line_number_labels
from ocelot_lsp.inputs.scope import FunctionScope
from ocelot_lsp.inputs.stubs import LoggedAs, Stub
from ocelot_lsp.output.arrange import Arrangement
from ocelot_lsp.output.call_rules import CallRules
from ocelot_lsp.output.expected_calls import ExpectedCalls
from ocelot_lsp.output.register_accesses import RegisterAccesses
from ocelot_lsp.output.speller import Speller
from ocelot_lsp.suite.cases import CallLog, LoggedCall
from ocelot_lsp.testcase.statements import Call, Statement

_LOGGED_CALLS = 64  # that a test holds, and that a worker holds of each function
_LONGEST_RUN = 32
_MOST_WRITES = 32  # to registers, which all count as calls of one function
_MOST_OF_ONE = 12  # assertions about one function, unless the source calls it in more places than that


class CallAssertions:
    def __init__(
        self,
        log: CallLog,
        rules: CallRules,
        scope: FunctionScope,
        arrangement: Arrangement,
        speller: Speller,
        registers: RegisterAccesses,
    ) -> None:
        self._registers = registers
        self._rules = rules
        self._scope = scope
        called = {call.function: rules.stubs[call.function] for call in log.calls}
        self._sites = {name: calls_of(stub, scope.usage.nodes(Is.CALL)) for name, stub in called.items()}
        self._calls = [call for call in log.calls if self._is_checked(called[call.function])]
        unsteady = log.unsteady | {each for stub in called.values() for each in self._line_numbers(stub)}
        unsteady |= {each for stub in called.values() for each in self._sizes_of_the_host(stub)}
        self._log = replace(log, unsteady=unsteady)
        self._expected = ExpectedCalls(unsteady, self._sites, scope, arrangement, speller)
        self._first = self._first_calls()

    def recording(self) -> Iterator[Statement]:
        yield Call("record_calls()")
        for stub in self._rules.stubs.values():
            if self._rules.is_in_log(stub) and self._rules.is_ignored(stub):
                yield Call(f"ignore_calls({stub.function})")
        kept = Counter(call.function for call in self._first)
        for function, count in Counter(call.function for call in self._calls).items():
            if kept[function] < count or count == _LOGGED_CALLS:
                yield Call(f"record_first({kept[function]}, {function})")
        checked = {call.function for call in self._calls}
        for function, label in sorted(self._log.unsteady):
            if function in checked:
                yield Call(f"ignore_argument({function}, {label})")

    def assertions(self) -> Iterator[Statement]:
        """Yield the checks. Those in any order go first, since they take their calls out of the others' way."""
        stubs, runs = self._rules.stubs, list(self._runs(self._first[:_LOGGED_CALLS]))
        for call, text, times in runs:
            if not self._rules.is_ordered(stubs[call.function]):
                yield from [Call(f"assert_called_any_time({text})")] * times
        for call, text, times in runs:
            if self._rules.is_ordered(stubs[call.function]):
                if times > 1:
                    yield Call(f"assert_called_times({times}, {text})")
                elif call.function == WRITE_REGISTER:
                    yield Call(f"assert_written({text.partition('(')[2]}")
                else:
                    yield Call(f"assert_called({text})")
        beyond_log = self._log.count - len(self._log.calls)
        if beyond_log and not all(self._is_checked(stub) for stub in stubs.values() if stub.is_logged):
            return  # nobody knows how many of the later calls the test will record
        rest = len(self._calls) + beyond_log - sum(times for _, _, times in runs)
        yield Call(f"assert_more_calls({rest})" if rest else "assert_no_more_calls()")

    def _is_checked(self, stub: Stub) -> bool:
        return self._rules.is_in_log(stub) and not self._rules.is_ignored(stub)

    def _runs(self, calls: Sequence[LoggedCall]) -> Iterator[tuple[LoggedCall, str, int]]:
        """Yield the first call of each run of equal calls, with its C and the length of the run."""
        for text, run in groupby(calls, self._text):
            call, *repeats = run
            yield call, text, 1 + len(repeats)

    def _text(self, call: LoggedCall) -> str:
        if call.function == WRITE_REGISTER:
            return self._registers.write(call)
        return self._expected.text(call, self._rules.stubs[call.function])

    def _first_calls(self) -> list[LoggedCall]:
        """Return the calls without those that a loop would make too long a list of."""
        lines: Counter[str] = Counter()
        kept: list[LoggedCall] = []
        for call, _, times in self._runs(self._calls):
            is_ordered = self._rules.is_ordered(self._rules.stubs[call.function])
            for length in [min(times, _LONGEST_RUN)] if is_ordered else [1] * times:
                lines[call.function] += 1
                most = _MOST_WRITES if call.function == WRITE_REGISTER else _MOST_OF_ONE
                if lines[call.function] <= max(most, len(self._sites[call.function])):
                    kept += [call] * length
            if times > _LONGEST_RUN:
                lines[call.function] += _LOGGED_CALLS  # a test records a function's first calls, with no gap
        return kept

    def _line_numbers(self, stub: Stub) -> Sequence[tuple[str, str]]:
        """Return the arguments for which the source passes `__LINE__`, which any edit above the call changes."""
        return [
            (stub.function, label) for label in line_number_labels(stub, self._scope.unit, self._sites[stub.function])
        ]

    def _sizes_of_the_host(self, stub: Stub) -> Iterator[tuple[str, str]]:
        """Yield the arguments that come from a `sizeof` which is another on the target."""
        if not (origin := self._scope.unit.preprocessed.origin):
            return
        for position, logged in enumerate(stub.logged or ()):
            for argument in arguments_at(self._sites[stub.function], position):
                start, end = origin.span(argument.start, argument.end)
                if logged.form is LoggedAs.NUMBER and any(start <= at < end for at in origin.host_sizes):
                    yield stub.function, logged.label
