"""Probes on the operands that can cause a fault, so that the climber knows how near it is to one."""

from ocelot_lsp.frontend.ctype import Kind
from ocelot_lsp.frontend.edits import Edits
from ocelot_lsp.frontend.origin import WRAP_CHECK
from ocelot_lsp.frontend.tree import Is, Node
from ocelot_lsp.frontend.unit import Function

_COUNT_AT = {"memcpy": 3, "memmove": 3, "memset": 3, "strncpy": 3}


def probe_edge(node: Node, goal: int, edits: Edits) -> bool:
    """Say whether the node has such an operand, which then takes the goal."""
    parts, sign = node.children, node.name.removesuffix("=") if node.kind in (Is.BINARY, Is.ASSIGN) else ""

    def within(operand: Node, low: int, high: int) -> bool:
        least = f"({low + 1}L - 1)"
        edits.wrap(operand, f"(({operand.type.key})ocelot_edge({goal}, (long)(", f"), {least}, {high}L))")
        return True

    if node.callee == WRAP_CHECK:
        edits.wrap(parts[1], f"ocelot_wrapping({goal}, ", f", {parts[2].value!r}, __FILE__, __LINE__)")
        return True
    if sign in ("/", "%") and _varies(parts[1]):
        edits.wrap(parts[1], f"(({parts[1].type.key})ocelot_divisor({goal}, (long)(", ")))")
        return True
    if sign in ("<<", ">>") and _varies(parts[1]):
        return within(parts[1], 0, max(8 * parts[0].type.size, 32) - 1)
    if node.kind is Is.BINARY and sign == "*" and _varies(node) and node.type.signed:
        return within(node, *node.type.limits())
    if node.kind is Is.INDEX and (count := _array_of(parts[0]).type.count) and _varies(parts[1]):
        return within(parts[1], 0, count - 1)
    if node.kind is Is.CAST and node.type.kind is Kind.INTEGER and parts[0].type.key in ("float", "double"):
        low, high = map(float, node.type.limits())
        edits.wrap(parts[0], f"(({parts[0].type.key})ocelot_edge_real({goal}, (", f"), {low}, {high}))")
        return True
    name, room = node.callee.removeprefix("__builtin_"), _room_of(parts[1]) if node.callee and parts[1:] else 0
    if room and name == "strcpy" and len(parts) == 3:
        edits.wrap(parts[2], f"ocelot_fitting_text({goal}, (", f"), {room})")
    elif room and len(parts) - 1 == _COUNT_AT.get(name):
        edits.wrap(parts[-1], f"ocelot_fitting({goal}, (", f"), {room})")
    else:
        return False
    return True


def probe_returned_addresses(function: Function, edits: Edits) -> None:
    """No sanitizer sees a function return the address of a local, and gcc returns NULL in its place."""
    result, nodes = function.signature.result, list(function.body.walk())
    if result.kind is not Kind.POINTER or result.inner.kind is Kind.FUNCTION:
        return
    if any((node.kind is Is.UNARY and node.name == "&") or node.type.kind is Kind.ARRAY for node in nodes):
        for value in (node.children[0] for node in nodes if node.kind is Is.RETURN and node.children):
            if value.type.is_address and value.bare.kind not in (Is.CONSTANT, Is.STRING):
                edits.wrap(value, "ocelot_outliving((", "), __builtin_dwarf_cfa())")


def _varies(operand: Node) -> bool:
    return operand.kind is not Is.CONSTANT and operand.type.kind is Kind.INTEGER and 4 <= operand.type.size <= 8


def _array_of(pointer: Node) -> Node:
    return pointer.without(Is.PARENS, Is.CAST)


def _room_of(pointer: Node) -> int:
    """Return the size of the variable that the pointer is, if that is an array."""
    array = _array_of(pointer)
    return array.type.size if array.type.kind is Kind.ARRAY and array.kind in (Is.LOCAL, Is.GLOBAL) else 0
