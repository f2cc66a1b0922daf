"""The edits that make a host copy, and what the steps of the translation note for each other."""

from bisect import bisect_right, insort
from collections.abc import Iterator
from functools import cached_property

from ocelot_lsp.base.files import decode
from ocelot_lsp.firmware.data_model import DataModel
from ocelot_lsp.frontend.edits import Edits
from ocelot_lsp.frontend.tree import Is, Node
from ocelot_lsp.frontend.unit import Unit

_FIRST_STATEMENT = {Is.BLOCK: 0, Is.IF: 1, Is.WHILE: 1, Is.SWITCH: 1, Is.CASE: -1, Is.DEFAULT: 0, Is.LABEL: 0}


class Rewriter(Edits):
    def __init__(self, unit: Unit, model: DataModel) -> None:
        """`unit` is an unfolded parse with the target's types."""
        super().__init__(unit.preprocessed.text)
        self.unit = unit
        self.model = model
        self.helpers: set[str] = set()  # those of templates/host_copy.c.j2 that the edits call
        self.declarations: list[str] = []  # further lines for the top of the copy
        self.inexact: dict[str, str] = {}
        self.problems: dict[str, str] = {}
        self._replaced: list[tuple[int, int]] = []
        self.trees = {name: tree for name in (*unit.functions, *unit.variables) for tree in unit.trees([name])}

    def replace(self, start: int, end: int, text: str | bytes) -> None:
        """Make the edit, unless an earlier one has replaced that text already."""
        if not self.is_replaced(start) or start == end:
            super().replace(start, end, text)
            if start < end:
                insort(self._replaced, (start, end))

    def is_replaced(self, offset: int) -> bool:
        at = bisect_right(self._replaced, (offset + 1,))
        return at > 0 and offset < self._replaced[at - 1][1]

    def nodes(self) -> Iterator[tuple[str, Node]]:
        """Yield every node, after the name of the function or variable that it is part of."""
        return ((name, node) for name, tree in self.trees.items() for node in tree.walk())

    @cached_property
    def parents(self) -> dict[Node, Node]:
        return {child: node for _, node in self.nodes() for child in node.children}

    def context_of(self, node: Node) -> tuple[Node | None, Node]:
        """Return the nearest node above that is no pair of parentheses, and its child on the way there."""
        while (parent := self.parents.get(node)) and parent.kind is Is.PARENS:
            node = parent
        return parent, node

    def is_value_used(self, node: Node) -> bool:
        parent, child = self.context_of(node)
        if not parent:
            return True
        position = parent.children.index(child)
        if parent.kind is Is.BLOCK and (outer := self.parents.get(parent)) and outer.kind is Is.STATEMENTS:
            return child is parent.children[-1]
        if parent.kind in (Is.DO, Is.FOR):
            return child is parent.loop_condition
        if parent.kind is Is.BINARY and parent.name == ",":
            return position == 1 and self.is_value_used(parent)
        first = _FIRST_STATEMENT.get(parent.kind)
        return first is None or position < first % len(parent.children)

    def source_of(self, node: Node) -> str:
        """Return a node's text on one line, without the edits."""
        lines = decode(self.text[node.start : node.end]).split("\n")
        return " ".join(line for line in lines if not line.startswith("#"))
