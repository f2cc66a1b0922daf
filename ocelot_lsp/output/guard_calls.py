"""A call that only has to survive a NULL argument has nothing to assert, and so is no test of its own."""

from collections.abc import Sequence
from dataclasses import replace

from ocelot_lsp.frontend.tree import Is
from ocelot_lsp.harness.outcome import members
from ocelot_lsp.inputs.scope import FunctionScope
from ocelot_lsp.output.single_call import NOTHING_CHANGES
from ocelot_lsp.testcase.model import Returns, TestCase
from ocelot_lsp.testcase.statements import Assert, Call, Remark

_READS_STATE = (Is.GLOBAL, Is.MEMBER, Is.INDEX, Is.CALL)
_REMARK = Remark("It also has to survive this.")


def with_guard_calls_folded(tests: Sequence[TestCase], scope: FunctionScope) -> list[TestCase]:
    """Move such calls to the end of a test that does assert something."""
    guards = [test for test in tests if _is_guard(test, scope)]
    others = [test for test in tests if test not in guards]
    hosts = (test for test in others if test.outcome == Returns() and any(isinstance(s, Assert) for s in test.body))
    if not guards or not (host := next(hosts, None)):
        return list(tests)
    joined = replace(host, body=(*host.body, _REMARK, *(guard.body[0] for guard in guards)))
    for guard in guards:
        joined = replace(joined, hits=joined.hits | guard.hits, kills=(joined.kills or 0) | (guard.kills or 0))
    return [joined if test is host else test for test in others]


def _is_guard(test: TestCase, scope: FunctionScope) -> bool:
    """Say whether a test is one call with no set-up, whose path no other test's state could change."""
    if test.declarations or test.setup or test.cleanup or test.body[1:] != (NOTHING_CHANGES,) or scope.keeps_state:
        return False
    goals = (scope.function.all_goals[goal] for goal in members(test.hits))
    conditions = [goal.subject for goal in goals if goal.subject.kind is not Is.BLOCK]
    reads_state = any(node.kind in _READS_STATE for condition in conditions for node in condition.walk())
    return isinstance(test.body[0], Call) and bool(conditions) and not reads_state
