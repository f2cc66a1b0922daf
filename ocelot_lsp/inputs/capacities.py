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
    trees = list(unit.trees(unit.reach([function])))
    called = set[str]().union(*(tree.names_called for tree in trees))
    if not _SAYS_SO.isdisjoint(words_in(field)):
        return any(map(_ALLOCATES.search, called))
    if not any("realloc" in each.lower() for each in called):
        return False
    trees += unit.trees(name for name, each in unit.functions.items() if function in each.mentions)
    comparisons = (node for tree in trees if field in tree.fields_used for node in tree.walk() if node.is_comparison)
    return any(_limits(field, node) for node in comparisons)


def _limits(field: str, comparison: Node) -> bool:
    """Say whether the field is on one side, and on the other a value that is neither a constant nor a capacity."""
    return any(
        field in one.fields_used and other.bare.kind is not Is.CONSTANT and not any(map(is_capacity, other.fields_used))
        for one, other in (comparison.children, reversed(comparison.children))
    )
