"""Finds the stubs whose order C leaves to the compiler, as it does for both calls in `f(a(), b())`."""

from collections.abc import Collection
from functools import cache

from ocelot_lsp.frontend.tree import Is, Node
from ocelot_lsp.frontend.unit import Unit
from ocelot_lsp.inputs.scope import FunctionScope

THROUGH_POINTER = ""  # stands for every callback
_UNSEQUENCED = (Is.CALL, Is.BINARY, Is.ASSIGN, Is.INDEX, Is.INITIALISER)


def in_unspecified_order(scope: FunctionScope, stubs: Collection[str]) -> set[str]:
    unit = scope.unit

    callers = {
        name: stubs_called for name in unit.reach([scope.function.name]) if (stubs_called := _among(stubs, name, unit))
    }
    leading = {
        stub: unit.leading_to(name for name in callers if stub in callers[name])
        for stub in set[str]().union(*callers.values())
    }

    @cache
    def stubs_behind(callee: str) -> frozenset[str]:
        if callee in stubs:
            return frozenset({callee})
        return frozenset(stub for stub, names in leading.items() if callee in names)

    found: set[str] = set()
    for operands in unit.gathered([scope.function.name], _unsequenced_calls) if callers else ():
        called = [own for callees in operands if (own := frozenset[str]().union(*map(stubs_behind, callees)))]
        if len(called) > 1:
            found.update(*called)
    return found


def _among(stubs: Collection[str], name: str, unit: Unit) -> set[str]:
    """Return the stubs that a function calls itself."""
    return {callee for tree in unit.trees([name]) for callee in tree.callees if callee in stubs}


def _unsequenced_calls(tree: Node) -> list[list[frozenset[str]]]:
    """Return the functions that each operand calls, for each expression in which several call some in any order."""
    found = []
    called: dict[Node, frozenset[str]] = {}
    for node in reversed(list(tree.walk())):  # each comes after all that is below it
        operands = [called[child] for child in node.children if called[child]]
        called[node] = frozenset().union(*operands)
        if len(operands) > 1 and node.kind in _UNSEQUENCED and node.name not in ("&&", "||", ","):
            found.append(operands)
        if node.kind is Is.CALL:
            called[node] |= {node.callee}
    return found
