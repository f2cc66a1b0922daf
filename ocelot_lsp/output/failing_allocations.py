"""A test with a failing allocation accepts a clean failure or a correct success.

How often the code allocates is its own affair, so the allocation that fails today may not be made tomorrow.
"""

from collections.abc import Sequence
from dataclasses import replace

from ocelot_lsp.harness.outcome import ExitKind
from ocelot_lsp.suite.cases import Case, Expect
from ocelot_lsp.testcase.statements import Assert, AssertKind, If, Statement

_HAS_FAILED = "allocations_made >= failing_allocation"


def comparable_twin(case: Case) -> Case | None:
    """Return the case without its failing allocation, if one test can hold both."""
    twin = case.if_allocated
    if not twin or twin.freed != case.freed or case.objects[0].count > 1 or bool(twin.log) != bool(case.log):
        return None
    for each in case, twin:
        is_captured = any(check.expect in (Expect.PRINTED, Expect.STREAM) for check in each.checks)
        if is_captured or each.outcome.ending is not ExitKind.RETURNED or each.jump_buffer or each.call_limit:
            return None
    return twin


def joined(case: Case, twin: Case | None) -> Case:
    """Return a case whose variables serve the assertions of both."""
    if not twin:
        return case
    log = case.log and twin.log and replace(case.log, calls=case.log.calls + twin.log.calls)
    return replace(case, checks=case.checks + twin.checks, changed=case.changed | twin.changed, log=log)


def either(failure: Sequence[Statement], success: Sequence[Statement], result: str) -> list[Statement]:
    """Return statements that go one way or the other. The `result` decides, if it tells the two apart."""
    if failure == success:
        return list(failure)
    stated = (each for each in failure if isinstance(each, Assert) and each.actual == result and each not in success)
    conditions = next(((each, pair) for each in stated if (pair := _conditions(each))), None)
    rest, (failed, succeeded) = list(failure), (_HAS_FAILED, _HAS_FAILED.replace(">=", "<"))
    if conditions:
        rest.remove(conditions[0])
        failed, succeeded = conditions[1]
    otherwise, shared = list(success), list[Statement]()
    while rest and otherwise and rest[-1] == otherwise[-1]:
        shared.insert(0, rest.pop())
        otherwise.pop()
    if rest:
        return [If(failed, tuple(rest), tuple(otherwise)), *shared]
    return [If(succeeded, tuple(otherwise)), *shared] if otherwise else shared


def _conditions(assertion: Assert) -> tuple[str, str] | None:
    """Return the C for whether an assertion holds, and for whether it does not."""
    actual, expected = assertion.actual, assertion.expected
    if assertion.kind is AssertKind.FALSE:
        return f"!{actual}", actual
    if assertion.kind is AssertKind.NULL:
        expected = "NULL"
    elif assertion.kind not in (AssertKind.SIGNED, AssertKind.UNSIGNED) or " " in expected:
        return None
    return f"{actual} == {expected}", f"{actual} != {expected}"
