"""What depends on the width of a pointer or on the order of bytes, which the host cannot change."""

from ocelot_lsp.firmware.basic_types import integer_literal
from ocelot_lsp.firmware.data_model import ADDRESS_TYPES, DataModel
from ocelot_lsp.firmware.rewriter import Rewriter
from ocelot_lsp.frontend.ctype import POINTER_SIZE, Kind
from ocelot_lsp.frontend.tree import Is, Node


def settle_sizes(rewriter: Rewriter) -> list[int]:
    """Give each `sizeof` the target's value where that is safe. Return the offsets of those that keep the host's.

    A size that is passed to a function has to fit the host's memory. Any other use of such a size would make the
    code act otherwise than on the target.
    """
    model, kept = rewriter.model, []
    for name, node in rewriter.nodes():
        if node.kind is not Is.CONSTANT or node.name != "sizeof" or rewriter.is_replaced(node.start):
            continue
        differs = model.has_other_layout(node.children[0].type, rewriter.unit.records)
        if settled := _whole_that_is_no_size(node, rewriter) if differs else node:
            if model.long_size != POINTER_SIZE:
                literal = integer_literal(str(settled.value), settled.type.size, signed=settled.type.signed)
                rewriter.blank(settled.start, settled.end, f"({literal})")
            continue
        kept.append(node.start)
        rewriter.wrap(node, f"(({model.host_name(node.type)})", ")")
        rewriter.inexact[name] = "uses a size that is another on the target"
        if name in rewriter.unit.functions and not _is_argument(node, rewriter):
            rewriter.problems[name] = (
                f"it computes with {rewriter.source_of(node)}, which is larger here than on the target."
                " Test it on the chip."
            )
    return kept


def _whole_that_is_no_size(size: Node, rewriter: Rewriter) -> Node | None:
    """Return the constant around a `sizeof` that is a count, a comparison or a function's result, if there is one."""
    node = size
    while (parent := rewriter.parents.get(node)) and parent.is_constant:
        node = parent
        if node.kind is Is.BINARY and (node.name == "/" or node.is_comparison):
            return node
    return node if parent and parent.kind is Is.RETURN and node.type.is_integer else None


def _is_argument(node: Node, rewriter: Rewriter) -> bool:
    while (parent := rewriter.parents.get(node)) and parent.kind in (Is.PARENS, Is.CAST, Is.BINARY):
        if parent.is_comparison:
            return False
        node = parent
    return bool(parent and parent.kind is Is.CALL)


def note_what_differs(rewriter: Rewriter) -> None:
    """Note the functions whose host copy is not exact enough for a proof, or for a test."""
    model = rewriter.model
    for name, node in rewriter.nodes():
        if node.type.kind is Kind.FLOAT and not node.is_constant:
            rewriter.inexact[name] = "has floating-point arithmetic, which the target may round otherwise"
        elif model.pointer_size != DataModel().pointer_size and _uses_width_of_pointer(node):
            rewriter.inexact[name] = "depends on the width of a pointer"
        if model.is_big_endian and _sees_order_of_bytes(node, rewriter):
            rewriter.problems[name] = "it depends on the order of bytes, which is another here. Test it on the chip."


def _uses_width_of_pointer(node: Node) -> bool:
    if node.type.typedefs & ADDRESS_TYPES:
        return True
    is_conversion = node.kind is Is.CAST and node.type.kind is not Kind.BOOL and not node.is_constant
    return is_conversion and node.type.is_address != node.children[0].type.is_address


def _sees_order_of_bytes(node: Node, rewriter: Rewriter) -> bool:
    if node.kind is Is.MEMBER:
        record = rewriter.unit.records.get(str(node.value))
        return bool(record and record.is_union)
    if node.kind is not Is.CAST or not (node.type.is_address and node.children[0].type.is_address):
        return False
    new, old = node.type.inner, node.children[0].type.inner
    if new.kind is Kind.VOID:
        parent, _ = rewriter.context_of(node)
        return old.size > 1 and bool(parent and parent.callee.endswith(("memcpy", "memcmp", "memmove")))
    return bool(old.size) and new.size != old.size
