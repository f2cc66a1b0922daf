"""Recognises a field that holds the room in a growing buffer. How much that grows by is the code's own affair."""

import re

from ocelot_lsp.frontend.tokens import words_in
from ocelot_lsp.frontend.tree import Is, Node
from ocelot_lsp.frontend.unit import Unit
from ocelot_lsp.inputs.buffer_bounds import is_capacity

_SAYS_SO = frozenset({"cap", "capacity", "alloc", "allocated"})
_ALLOCATES = re.compile(r"(?i)alloc")


def is_growing_capacity(field: str, unit: Unit, function: str) -> bool:
    """Say whether the field is a capacity that a call of the function may grow.

    A `size` may also be that of the content, so it counts only if the code checks something else against it.
    """
    if not is_capacity(field):
        return False
    nodes = [node for tree in unit.trees(unit.reach([function])) for node in tree.walk()]
    called = [node.children[0].bare.name for node in nodes if node.kind is Is.CALL]
    if not _SAYS_SO.isdisjoint(words_in(field)):
        return any(map(_ALLOCATES.search, called))
    callers = (name for name, each in unit.functions.items() if function in each.mentions)
    nodes += (node for tree in unit.trees(callers) for node in tree.walk())
    is_limit = any(_limits(field, node) for node in nodes if node.is_comparison)
    return is_limit and any("realloc" in each.lower() for each in called)


def _limits(field: str, comparison: Node) -> bool:
    """Say whether the field is on one side, and on the other a value that is neither a constant nor a capacity."""

    def fields_in(side: Node) -> set[str]:
        return {node.name for node in side.walk() if node.kind is Is.MEMBER}

    return any(
        field in fields_in(one) and other.bare.kind is not Is.CONSTANT and not any(map(is_capacity, fields_in(other)))
        for one, other in (comparison.children, reversed(comparison.children))
    )
