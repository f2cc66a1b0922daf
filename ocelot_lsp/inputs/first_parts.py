"""Finds the structs that the code hands out as the first part of a larger one, whose other fields are private."""

from collections import defaultdict
from collections.abc import Iterable

from ocelot_lsp.frontend.ctype import CType, Kind
from ocelot_lsp.frontend.tree import Is, Node
from ocelot_lsp.frontend.unit import Unit


def sizes_of_wholes(unit: Unit, functions: Iterable[str]) -> dict[str, set[int]]:
    """Return, by the key of each such struct, the sizes of the larger ones.

    The code shows them by a cast, as in `(struct base *)whole`, or by an address, as in `&whole->base`.
    """
    sizes = defaultdict(set)
    for node in (node for tree in unit.trees(unit.reach(list(functions))) for node in tree.walk()):
        if node.type.kind is Kind.POINTER and node.type.inner.kind is Kind.RECORD and (whole := _whole_of(node)):
            record, part = unit.records.get(whole.key), node.type.inner
            if record and len(record.fields) > 1 and record.fields[0].type.key == part.key:
                sizes[part.key].add(whole.size)
    return dict(sizes)


def _whole_of(pointer: Node) -> CType | None:
    if pointer.kind is Is.CAST:
        origin = pointer.children[0].type
    elif pointer.kind is Is.UNARY and pointer.name == "&" and pointer.children[0].bare.kind is Is.MEMBER:
        origin = pointer.children[0].bare.children[0].type
    else:
        return None
    return origin.inner if origin.kind is Kind.POINTER else None
