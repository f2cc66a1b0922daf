"""Makes the host compute what a target with a 16-bit `int` does.

The host promotes every 16-bit value to 32 bits. So each result that may not fit gets a cast, which keeps the host's
value of every expression equal to the target's. The range of each value shows where no cast is needed.
"""

from collections.abc import Collection, Iterator

from ocelot_lsp.firmware.data_model import ADDRESS_TYPES
from ocelot_lsp.firmware.rewriter import Rewriter
from ocelot_lsp.frontend.ctype import Kind
from ocelot_lsp.frontend.origin import WRAP_CHECK
from ocelot_lsp.frontend.tree import Is, Node

Range = tuple[int, int]

_BITS = 16
_HOST_INT_MAX = (1 << 31) - 1
# The product overflows the host's `int` exactly if the value does not fit 16 bits, and so the sanitizers report it.
_CHECKED = "((short)((", ") * 65536 >> 16))"
_UNBOUNDED = -(1 << 64), 1 << 64


def narrow_arithmetic(rewriter: Rewriter, registers: Collection[Node]) -> None:
    """`registers` are the places that may not be read a second time."""
    for tree in rewriter.trees.values():
        nodes = [node for node in tree.walk() if not rewriter.is_replaced(node.start) or node.children]
        exact: dict[Node, Range] = {}
        ranges: dict[Node, Range] = {}
        for node in reversed(list(tree.walk())):
            if node.type.is_integer:
                exact[node] = _exact_range(node, ranges)
                ranges[node] = exact[node] if _fits(exact[node], node) else node.type.limits()
                if node.is_constant and isinstance(node.value, int):
                    ranges[node] = node.value, node.value
        for node in nodes:
            if node in ranges and not node.type.typedefs & ADDRESS_TYPES and not _is_gone(node, rewriter):
                _narrow(node, exact[node], ranges, rewriter, registers)


def _is_gone(node: Node, rewriter: Rewriter) -> bool:
    return rewriter.is_replaced(node.start) and rewriter.is_replaced(node.end - 1)


def _fits(values: Range, node: Node) -> bool:
    low, high = node.type.limits()
    return low <= values[0] and values[1] <= high


def _exact_range(node: Node, ranges: dict[Node, Range]) -> Range:
    """Return the least and greatest result of a node's own operation, before it is cut to its type."""
    operands = [ranges.get(child) for child in node.children]
    match node.kind, node.name, operands:
        case Is.PARENS | Is.CAST, _, [tuple(inner)]:
            return inner
        case Is.UNARY, "-", [(low, high)]:
            return -high, -low
        case Is.UNARY, "~", [(low, high)]:
            return ~high, ~low
        case Is.BINARY, operator, [tuple(left), tuple(right)]:
            return _of_binary(operator, left, right) or node.type.limits()
        case Is.CHOICE, _, [_, tuple(then), tuple(otherwise)]:
            return min(then[0], otherwise[0]), max(then[1], otherwise[1])
    return node.type.limits()


def _of_binary(operator: str, left: Range, right: Range) -> Range | None:
    """Return None if the result may be any value of its type, but no other."""
    is_positive = left[0] >= 0 and right[0] >= 0
    if operator == "+":
        return left[0] + right[0], left[1] + right[1]
    if operator == "-":
        return left[0] - right[1], left[1] - right[0]
    if operator == "*":
        products = [a * b for a in left for b in right]
        return min(products), max(products)
    if operator == "<<":
        return (left[0] << right[0], left[1] << right[1]) if is_positive and right[1] < 64 else _UNBOUNDED
    if operator == "/" and not is_positive:
        greatest = max(map(abs, left))
        return (-greatest, greatest) if right[0] <= -1 <= right[1] else None
    if operator == "&" and (left[0] >= 0 or right[0] >= 0):
        return 0, min(side[1] for side in (left, right) if side[0] >= 0)
    if operator in ("<", ">", "<=", ">=", "==", "!=", "&&", "||"):
        return 0, 1
    if not is_positive:
        return None
    bounds = {
        "/": left[1] // max(right[0], 1),
        "%": max(right[1] - 1, 0),
        ">>": left[1] >> min(right[0], 64),
        "|": (1 << max(left[1], right[1]).bit_length()) - 1,
    }
    highest = bounds.get(operator.replace("^", "|"))
    return None if highest is None else (0, highest)


def _narrow(
    node: Node, exact: Range, ranges: dict[Node, Range], rewriter: Rewriter, registers: Collection[Node]
) -> None:
    cast, operator = f"(({rewriter.model.host_name(node.type)})(", node.name.removesuffix("=")
    if node.kind in (Is.BINARY, Is.ASSIGN) and operator in ("<<", ">>") and node.children[0].type.size <= 2:
        low, high = ranges.get(count := node.children[1], _UNBOUNDED)
        if (low < 0 or high >= _BITS) and not count.is_constant:
            rewriter.helpers.add("ocelot_shift_count")
            rewriter.wrap(count, "ocelot_shift_count(", ")")
    if node.kind is Is.ASSIGN or (node.kind is Is.UNARY and node.name[-2:] in ("++", "--")):
        if node.children[0].without(Is.PARENS) not in registers:
            _narrow_update(node, rewriter)
    elif node.kind is Is.CAST and _is_wide_enum(node.children[0]):
        rewriter.wrap(node, cast, "))")
    elif node.type.size != 2:
        return
    elif node.kind is Is.CONSTANT:
        is_enumerator = node.name and node.name != "sizeof"  # the host may have worked out another value for it
        if is_enumerator and not 0 <= ranges[node][0] < 1 << _BITS - 1:
            rewriter.wrap(node, cast, "))")
    elif node.kind is Is.CAST:
        is_implicit = node.start == node.children[0].start
        if is_implicit and not _fits(exact, node):
            rewriter.wrap(node, cast, "))")
    elif node.kind in (Is.BINARY, Is.UNARY) and not _fits(exact, node):
        _cut_result(node, exact, cast, rewriter)


def _cut_result(node: Node, exact: Range, cast: str, rewriter: Rewriter) -> None:
    if node.type.signed and node.name != "<<" and not node.is_constant:
        rewriter.wrap(node, *_CHECKED)
        return
    rewriter.wrap(node, cast, "))")
    parent, _ = rewriter.context_of(node)
    is_widened = parent and parent.kind is Is.CAST and parent.type.is_number and parent.type.size > 2
    if is_widened and node.name in ("*", "<<", "+") and not node.is_constant:
        rewriter.helpers.add(WRAP_CHECK)
        rewriter.wrap(node, f"{WRAP_CHECK}(", f", {node.type.limits()[1]})")
    if node.name == "*" and exact[1] > _HOST_INT_MAX:
        rewriter.wrap(node.children[0], "(unsigned)(", ")")


def _narrow_update(node: Node, rewriter: Rewriter) -> None:
    """Rewrite `x += y`, `x++` and their kin, where the target computes in 16 bits."""
    place, value = node.children[0], node.children[-1]
    if node.name == "=" or not place.type.is_integer or place.type.size > 2 or value.type.size > 2:
        return
    is_signed, operator = value.type.signed, node.name.lstrip("x")[0]
    if node.name == "*=" and not is_signed:
        rewriter.wrap(value, "(unsigned)(", ")")
    if not all(_is_plain(place)):
        return
    old = f"({rewriter.source_of(place)})"
    if node.name in ("/=", "%=") and place.type.signed and not is_signed:
        rewriter.replace_operator(node, f"= (unsigned short){old} {operator} (")
        rewriter.wrap(node, "(", "))")
    elif place.type.size != 2 or not (is_signed and place.type.signed):
        return
    elif node.kind is Is.UNARY:
        rewriter.helpers.add("ocelot_evaluate")
        rewriter.wrap(node, f"(ocelot_evaluate(({old} {operator} 1) * 65536), ", ")")
    elif node.name == "+=":
        rewriter.wrap(value, f"{_CHECKED[0]}{old} + (", f"){_CHECKED[1]} - {old}")
    elif node.name == "-=":
        rewriter.wrap(value, f"{old} - {_CHECKED[0]}{old} - (", f"){_CHECKED[1]}")
    elif node.name == "*=":
        rewriter.replace_operator(node, f"= {_CHECKED[0]}{old} * (")
        rewriter.wrap(node, "(", f"){_CHECKED[1]})")


def _is_plain(place: Node) -> Iterator[bool]:
    """Say of each part of a place whether its text can be written a second time, with the same meaning."""
    for node in place.walk():
        is_implicit = node.kind is Is.CAST and node.start == node.children[0].start
        is_path = node.kind in (Is.LOCAL, Is.GLOBAL, Is.MEMBER, Is.INDEX, Is.PARENS, Is.CONSTANT)
        yield is_path or is_implicit or (node.kind is Is.UNARY and node.name == "*")


def _is_wide_enum(node: Node) -> bool:
    """Say whether this is an enum of 16 bits, which the host keeps in 32."""
    return node.type.kind is Kind.INTEGER and bool(node.type.enumerators) and node.type.size == 2
