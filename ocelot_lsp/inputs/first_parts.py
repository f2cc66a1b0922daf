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
    for part, whole in unit.gathered(functions, _parts_with_wholes):
        record = unit.records.get(whole.key)
        if record and len(record.fields) > 1 and record.fields[0].type.key == part.key:
            sizes[part.key].add(whole.size)
    return dict(sizes)


def _parts_with_wholes(tree: Node) -> list[tuple[CType, CType]]:
    pointers = (node for node in tree.walk() if node.type.kind is Kind.POINTER and node.type.inner.kind is Kind.RECORD)
    return [(node.type.inner, whole) for node in pointers if (whole := _whole_of(node))]


def _whole_of(pointer: Node) -> CType | None:
    if pointer.kind is Is.CAST:
        origin = pointer.children[0].type
    elif pointer.kind is Is.UNARY and pointer.name == "&" and pointer.children[0].bare.kind is Is.MEMBER:
        origin = pointer.children[0].bare.children[0].type
    else:
        return None
    return origin.inner if origin.kind is Kind.POINTER else None
