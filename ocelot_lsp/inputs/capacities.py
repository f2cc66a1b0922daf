"""Recognises a field that holds the room in a growing buffer. How much that grows by is the code's own affair."""

import re

from ocelot_lsp.frontend.tokens import words_in
from ocelot_lsp.frontend.tree import Is, Node
from ocelot_lsp.inputs.buffer_bounds import is_capacity
from ocelot_lsp.inputs.scope import FunctionScope
from ocelot_lsp.inputs.usage import Place

_SAYS_SO = frozenset({"cap", "capacity", "alloc", "allocated"})
_ALLOCATES = re.compile(r"(?i)alloc")


def is_growing_capacity(place: Place, scope: FunctionScope) -> bool:
    """A `size` may also be that of the content, so it counts only if the code checks something else against it."""
    if place.base[0] != "field" or place.depth or not is_capacity(name := str(place.base[2])):
        return False
    called = [call.children[0].bare.name for call in scope.usage.nodes(Is.CALL)]
    if not _SAYS_SO.isdisjoint(words_in(name)):
        return any(map(_ALLOCATES.search, called))
    trees = scope.unit.trees(scope.unit.reach([scope.function.name]))
    comparisons = (node for tree in trees for node in tree.walk() if node.is_comparison)
    return any("realloc" in each.lower() for each in called) and any(_limits(name, each) for each in comparisons)


def _limits(field: str, comparison: Node) -> bool:
    """Say whether the field is on one side, and on the other a value that is neither a constant nor a capacity."""

    def fields_in(side: Node) -> set[str]:
        return {node.name for node in side.walk() if node.kind is Is.MEMBER}

    return any(
        field in fields_in(one) and other.bare.kind is not Is.CONSTANT and not any(map(is_capacity, fields_in(other)))
        for one, other in (comparison.children, reversed(comparison.children))
    )
