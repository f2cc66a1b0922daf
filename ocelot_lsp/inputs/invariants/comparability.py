"""Which variables are of one kind, since the code compares, adds or assigns them. An order between others is chance."""

from collections.abc import Iterator

from ocelot_lsp.frontend.tree import Is, Node
from ocelot_lsp.frontend.unit import Unit
from ocelot_lsp.inputs.invariants.variables import TracedVariable
from ocelot_lsp.inputs.usage import Place, local_place, places_of, result_place


class Kinds:
    def __init__(self, unit: Unit) -> None:
        self._parents: dict[Place, Place] = {}
        for name, function in unit.functions.items():
            for node in function.body.walk():
                parts = [place for part in node.children for place in _summands(part)]
                if node.is_comparison or (node.kind is Is.ASSIGN and node.name in ("=", "+=", "-=")):
                    self._join(parts)
                elif node.kind in (Is.DECLARE, Is.RETURN):
                    self._join([local_place(node.value) if node.kind is Is.DECLARE else result_place(name), *parts])
                elif callee := unit.functions.get(node.callee):
                    for parameter, argument in zip(callee.signature.parameters, node.children[1:], strict=False):
                        self._join([local_place(parameter.offset), *_summands(argument)])

    def are_alike(self, one: TracedVariable, other: TracedVariable) -> bool:
        return self._root(one.place) == self._root(other.place)

    def _root(self, place: Place) -> Place:
        while place in self._parents:
            place = self._parents[place]
        return place

    def _join(self, places: list[Place]) -> None:
        roots = list(dict.fromkeys(map(self._root, places)))
        self._parents |= dict.fromkeys(roots[1:], roots[0]) if roots else {}


def _summands(node: Node) -> Iterator[Place]:
    pending = [node]
    while pending:
        node = pending.pop().bare
        if node.kind is Is.CHOICE or (node.kind is Is.BINARY and node.name in ("+", "-")):
            pending += node.children[-2:]
        elif node.type.is_number:
            yield from places_of(node)
