"""Finds the stubs whose order C leaves to the compiler, as it does for both calls in `f(a(), b())`."""

from collections.abc import Collection
from functools import cache

from ocelot_lsp.frontend.tree import Is, Node
from ocelot_lsp.inputs.scope import FunctionScope

THROUGH_POINTER = ""  # stands for every callback
_UNSEQUENCED = (Is.CALL, Is.BINARY, Is.ASSIGN, Is.INDEX, Is.INITIALISER)


def in_unspecified_order(scope: FunctionScope, stubs: Collection[str]) -> set[str]:
    unit = scope.unit

    @cache
    def stubs_behind(callee: str) -> frozenset[str]:
        if callee in stubs:
            return frozenset({callee})
        calls = (node for tree in unit.trees(unit.reach([callee])) for node in tree.walk() if node.kind is Is.CALL)
        return frozenset(call.callee for call in calls if call.callee in stubs)

    found: set[str] = set()
    for tree in unit.trees(unit.reach([scope.function.name])):
        called: dict[Node, frozenset[str]] = {}
        for node in reversed(list(tree.walk())):  # each comes after all that is below it
            operands = [called[child] for child in node.children if called[child]]
            called[node] = frozenset().union(*operands)
            if len(operands) > 1 and node.kind in _UNSEQUENCED and node.name not in ("&&", "||", ","):
                found |= called[node]
            if node.kind is Is.CALL:
                called[node] |= stubs_behind(node.callee)
    return found
