"""Recognises a task, which loops for ever by design. Its tests leave it from one of its stubs."""

from ocelot_lsp.frontend.tree import Is, Node
from ocelot_lsp.inputs.scope import FunctionScope

_ROUNDS = 2
_FEWEST_CALLS, _MOST_CALLS = 4, 40


def call_limit_of(scope: FunctionScope) -> int:
    """Return after how many calls of stubs a test leaves the function, or 0 if the function can return."""
    body = scope.function.body
    if any(node.kind in (Is.RETURN, Is.GOTO) for node in body.walk()):
        return 0
    loop = next(filter(_is_endless, body.children), None)
    if not loop:
        return 0
    logging = {name for name, stub in scope.stubs.items() if stub.is_logged} | scope.stub_set.spies.keys()
    called = scope.unit.reach(node.callee for node in loop.walk() if node.callee)
    in_loop = sum(node.callee in logging for tree in (loop, *scope.unit.trees(called)) for node in tree.walk())
    everywhere = sum(call.callee in logging for call in scope.usage.nodes(Is.CALL))
    return min(max(everywhere + (_ROUNDS - 1) * in_loop, _FEWEST_CALLS), _MOST_CALLS) if in_loop else 0


def _is_endless(statement: Node) -> bool:
    if statement.kind not in (Is.WHILE, Is.DO, Is.FOR):
        return False
    condition = statement.loop_condition.bare
    always_holds = condition.kind is Is.NOTHING or (condition.kind is Is.CONSTANT and bool(condition.value))
    return always_holds and not _has_break(statement)


def _has_break(loop: Node) -> bool:
    pending = list(loop.children)
    for node in pending:
        if node.kind not in (Is.WHILE, Is.DO, Is.FOR, Is.SWITCH):  # a `break` in one of these leaves only that
            pending += node.children
    return any(node.kind is Is.BREAK for node in pending)
