"""The body of a test that calls its function on prepared inputs: the call, the assertions, and the releases."""

import os
from dataclasses import replace

from ocelot_lsp.frontend.ctype import INT, Kind
from ocelot_lsp.frontend.tree import Is
from ocelot_lsp.harness.outcome import ExitKind
from ocelot_lsp.inputs.invariants.model import Pattern
from ocelot_lsp.inputs.scope import RESULT, FunctionScope
from ocelot_lsp.inputs.slots import Choice
from ocelot_lsp.output.arrange import Arrangement
from ocelot_lsp.output.assertions import answer_assertions, assertions
from ocelot_lsp.output.call_assertions import CallAssertions
from ocelot_lsp.output.call_rules import CallRules
from ocelot_lsp.output.failing_allocations import comparable_twin, either, joined
from ocelot_lsp.output.register_accesses import RegisterAccesses
from ocelot_lsp.output.speller import Speller
from ocelot_lsp.suite.cases import Case, Expect, Observation
from ocelot_lsp.testcase import literals
from ocelot_lsp.testcase.lines import WIDTH
from ocelot_lsp.testcase.statements import Assert, Assign, Call, Declare, Release, Remark, Statement

SKELETON_REMARK = "TODO: assert what the call should return and change."
NOTHING_CHANGES = Remark("Nothing that a test can see changes; this passes if the call returns.")
_MAX_UNSTABLE_NAMED = 4


class SingleCallWriter:
    def __init__(
        self, case: Case, scope: FunctionScope, speller: Speller, callee: str, rules: CallRules, *, skeleton: bool
    ) -> None:
        twin = None if skeleton or case.pattern else comparable_twin(case)
        has_log = case.log and not (skeleton or case.pattern) and _may_call_logged_stub(case, scope, rules)
        self._case = case = _without_counters(case, rules, has_log=bool(has_log))
        self._twin = twin and _without_counters(twin, rules, has_log=bool(has_log))
        self._scope = scope
        self._speller = speller
        self._rules = rules if has_log else None
        self._arrangement = arrangement = Arrangement(joined(case, self._twin), scope, speller)
        self._skeleton = skeleton
        self._registers = RegisterAccesses(case, scope, arrangement, speller)
        self._log = self._log_of(case)
        self.declarations = arrangement.declarations
        self.setup = [*arrangement.setup, *self._registers.reads()]
        self.body: list[Statement] = []
        self.cleanup: list[Statement] = []

        calls = [f"{callee}({', '.join(arrangement.arguments(call))})" for call in range(case.objects[0].count)]
        if case.pattern:
            self._assert_invariants(case.pattern, calls)
        elif self._twin:
            self._assert_failure_or_success(self._twin, calls[0])
            self.cleanup += arrangement.releases()
        elif case.outcome.ending is ExitKind.RETURNED:
            self._assert_observations(calls)
            self._add_remark()
            self.cleanup += *self._releases(case), *arrangement.releases()
        else:
            for call in calls:
                self._discard(call)

    def _log_of(self, case: Case) -> CallAssertions | None:
        if not (case.log and self._rules):
            return None
        return CallAssertions(case.log, self._rules, self._scope, self._arrangement, self._speller, self._registers)

    def _assert_failure_or_success(self, twin: Case, call: str) -> None:
        """Write a test with a failing allocation. It still passes if the code comes to do without that allocation."""
        case, arrangement, twin_log = self._case, self._arrangement, self._log_of(twin)
        self.body += dict.fromkeys(each for log in (self._log, twin_log) if log for each in log.recording())
        if any(self._depends_on_errno(each) or _asserts_errno(each) for each in (case, twin)):
            self.body.append(Assign("errno", "0"))
        if self._scope.function.signature.result.size:
            arrangement.results[0] = arrangement.fresh_name("result")
            self.body.append(Declare(self._declarator(arrangement.results[0]), call))
        else:
            self.body.append(Call(call))
        failure, success = self._all_assertions(case, self._log), self._all_assertions(twin, twin_log)
        self.body += either(failure, success, arrangement.results.get(0, ""))

    def _all_assertions(self, case: Case, log: CallAssertions | None) -> list[Statement]:
        """Return what follows a call whose result is in a variable."""
        statements: list[Statement] = []
        for check in sorted(case.checks, key=lambda check: check.expect is not Expect.ERRNO):
            if not (check.where.region or _is_implied(check, case)):
                statements += self._assertions(check, self._arrangement.expression(check.where))
        return [*statements, *self._assertions_on_state(case, log), *self._releases(case)]

    def _assertions_on_state(self, case: Case, log: CallAssertions | None) -> list[Statement]:
        arrangement = self._arrangement
        statements: list[Statement] = [*log.assertions()] if log else []  # before any getter, which may call stubs too
        if case.reads and not (self._skeleton or self._twin):
            statements.append(Call("assert_all_read()"))
        for check in (check for check in case.checks if check.where.region):
            statements += self._assertions(check, arrangement.expression(check.where))
        for answer in case.answers:
            where = answer.where
            address = arrangement.address(where.region) if where.region else arrangement.expression(where)
            statements += answer_assertions(answer, address, self._speller)
        return statements

    def _assert_invariants(self, pattern: Pattern, calls: list[str]) -> None:
        arrangement, names = self._arrangement, [name for name, _ in self._scope.parameters]
        result = arrangement.fresh_name("result") if self._scope.function.signature.result.size else ""
        for call in calls[:-1]:
            self._discard(call)
        passed = dict(zip(names, arrangement.arguments(len(calls) - 1), strict=False))
        before, after = pattern.statements(passed, result, arrangement.fresh_name)
        self.body += *before, Declare(self._declarator(result), calls[-1]) if result else Call(calls[-1]), *after

    def _assert_observations(self, calls: list[str]) -> None:
        case, arrangement = self._case, self._arrangement
        printed = [check for check in case.checks if check.expect is Expect.PRINTED]
        error = next((check for check in case.checks if check.expect is Expect.ERRNO), None)
        if self._log:
            self.body += self._log.recording()
        elif case.call_limit:
            self.body.append(Call("record_calls()"))
        self.body += (Call(f"start_capture({check.where.steps[0]})") for check in printed)
        waiting: list[Observation] = []
        for number, call in enumerate(calls):
            is_last = number == len(calls) - 1
            if (error and is_last) or self._depends_on_errno(case):
                self.body.append(Assign("errno", "0"))
            # An assertion may change errno, and must not fail while its message would be captured.
            waiting += self._call(number, call, inline=not printed and not (error and is_last), is_last=is_last)
        saved_error = "errno"
        if error and printed:
            saved_error = arrangement.fresh_name("error")
            self.body.append(Declare(f"int {saved_error}", "errno"))
        streams = [check.where.steps[0] for check in printed]
        texts = [arrangement.fresh_name("output" if stream == "stdout" else "errors") for stream in streams]
        for stream, text in zip(streams, texts, strict=True):
            self.body.append(Declare(f"const char *{text}", f"end_capture({stream})"))
        if error:
            self.body += self._assertions(error, saved_error)
        for check in waiting:
            self.body += self._assertions(check, arrangement.expression(check.where))
        self.body += self._assertions_on_state(case, self._log)
        for check, text in zip(printed, texts, strict=True):
            self.body += self._assertions(check, text)

    def _depends_on_errno(self, case: Case) -> bool:
        """Say whether the value that `errno` has before the call could change what the test asserts."""
        if not self._scope.reads_errno_only_for_messages:
            return self._scope.reads_errno
        logged = (value for call in (case.log.calls if case.log else ()) for value in call.values.values())
        asserted = [each.value for each in case.checks] + [each.value for each in case.answers]
        texts = [each for each in (*logged, *asserted) if isinstance(each, bytes)]
        return self._scope.reads_errno and any(os.strerror(0).encode() in text for text in texts)

    def _releases(self, case: Case) -> list[Release]:
        """Return the calls that release what the function has allocated."""
        has_producers, releases = any(each.region.producer for each in case.objects.values()), []
        for where, ctype in case.owned:
            function = "fclose" if ctype.inner.is_stream else "free"
            if where.steps[1:] == (RESULT,):
                function = case.releaser or ("" if has_producers else self._scope.releaser_of(ctype.inner)) or function
            cast = "(void *)" if ctype.inner.const else ""
            releases.append(Release(function, cast + self._arrangement.expression(where)))
        return releases

    def _call(self, number: int, call: str, *, inline: bool, is_last: bool) -> list[Observation]:
        """Add one call, and return the observations of its result that are still to be asserted."""
        if is_last and (leaving := self._leaving(call)):
            self.body.append(Call(leaving))
            return []
        result = self._scope.function.signature.result
        checks = [
            check
            for check in self._case.checks
            if check.where.region == 0
            and check.where.steps[:2] == (number, RESULT)
            and not _is_implied(check, self._case)
        ]
        places = [*(where for where, _ in self._case.owned), *(answer.where for answer in self._case.answers)]
        needed_later = any(where.region == 0 and where.steps[0] == number for where in places) or any(
            check.expect is Expect.SAME for check in self._case.checks
        )
        self._arrangement.results[number] = "the result"
        if inline and [len(check.where.steps) for check in checks] == [2] and not needed_later:
            first, *others = self._assertions(checks[0], call)
            # Otherwise the test would make the call twice, or be hard to read.
            if not others and len(self._speller.syntax.assertion(first)) < WIDTH:
                self.body.append(first)
                return []
        if not result.size or not (checks or needed_later or (self._skeleton and is_last)):
            self._discard(call)
            return []
        name = self._arrangement.results[number] = self._arrangement.fresh_name("result")
        self.body.append(Declare(self._declarator(name), call))
        if self._skeleton and not needed_later:
            self.body.append(Call(f"(void){name}"))
        return checks

    def _leaving(self, call: str) -> str:
        """Return the C that makes a call which does not come back by itself, or nothing if this one does."""
        case = self._case
        if case.jump_buffer:
            constants = [
                node for each in self._scope.usage.nodes(Is.CALL) if "longjmp" in each.callee for node in each.walk()
            ]
            value = self._speller.number(case.outcome.status, INT, constants)
            return f"assert_longjmp({self._arrangement.expression(case.jump_buffer)}, {value}, {call})"
        return f"run_for_calls({case.call_limit}, {call})" if case.call_limit else ""

    def _declarator(self, name: str) -> str:
        result = self._scope.function.signature.result
        return result.qualified(const=False).declare(name) if result.nameable else f"__auto_type {name}"

    def _discard(self, call: str) -> None:
        function = self._scope.function
        if function.signature.result.size and self._scope.unit.definitions[function.name].needs_result_used:
            name = self._arrangement.fresh_name("ignored")
            self.body += Declare(self._declarator(f"volatile {name}"), call), Call(f"(void){name}")
        else:
            self.body.append(Call(call))

    def _assertions(self, check: Observation, actual: str) -> list[Assert]:
        return assertions(check, actual, self._arrangement, self._speller)

    def _add_remark(self) -> None:
        case = self._case
        if self._skeleton:
            self.body.append(Remark(SKELETON_REMARK))
        elif case.unstable:
            unstable = set(case.unstable)
            outermost = [each for each in case.unstable if unstable.isdisjoint(each.wholes)]
            names = list(dict.fromkeys(map(self._arrangement.expression, outermost)))
            listed = ", ".join(names[:_MAX_UNSTABLE_NAMED])
            if len(names) > _MAX_UNSTABLE_NAMED:
                listed += " and more"
            self.body.append(Remark(f"Not asserted, as it can differ between runs: {literals.comment(listed)}."))
        elif not case.checks and self._scope.function.signature.result.kind is Kind.OTHER:
            self.body.append(Remark("Not asserted: Ocelot cannot read a result of this type."))
        elif not (case.checks or case.answers or case.title or case.jump_buffer or self._log or case.reads):
            self.body.append(NOTHING_CHANGES)


def _asserts_errno(case: Case) -> bool:
    return any(check.expect is Expect.ERRNO for check in case.checks)


def _is_implied(check: Observation, case: Case) -> bool:
    """Say whether the assertion on an object's printed form makes it needless to say that there is an object."""
    has_fields = any(other != check and check.where.holds(other.where) for other in case.checks)
    answers = [each for each in case.answers if each.where == check.where]
    is_printed = len(answers) == 1 and answers[0].question.is_for_text
    return check.expect is Expect.NOT_NULL and is_printed and not has_fields


def _may_call_logged_stub(case: Case, scope: FunctionScope, rules: CallRules) -> bool:
    """Say whether the function calls such a stub by name, or is given one as a callback."""
    calls = list(scope.usage.nodes(Is.CALL))
    may_call_back = any(not call.callee for call in calls) or any(
        argument.type.is_address for call in calls if call.callee in scope.externals for argument in call.children[1:]
    )
    given = {
        leaf.value.symbol for each in case.objects.values() for leaf in each.leaves if isinstance(leaf.value, Choice)
    }
    return any(
        rules.is_in_log(stub) and (stub.name in scope.externals or (may_call_back and stub.function in given))
        for stub in rules.stubs.values()
    )


def _without_counters(case: Case, rules: CallRules, *, has_log: bool) -> Case:
    """Leave out what the stubs count and remember, where the log says more or where no test should assert it."""
    states = {
        stub.state
        for stub in rules.stubs.values()
        if stub.is_allocator or stub.is_hook or rules.is_ignored(stub) or (has_log and rules.is_in_log(stub))
    }
    regions = {index for index, each in case.objects.items() if each.region.tallied and each.region.name in states}
    return replace(
        case,
        checks=tuple(check for check in case.checks if check.where.region not in regions),
        unstable=tuple(where for where in case.unstable if where.region not in regions),
    )
