"""The code that has changed in a function and its helpers: the goals that lead to it, and its lines."""

from collections import Counter
from collections.abc import Iterator
from itertools import chain

from ocelot_lsp.base.files import decode
from ocelot_lsp.frontend.tokens import squeezed
from ocelot_lsp.frontend.tree import Is, Node
from ocelot_lsp.frontend.unit import Function, Unit
from ocelot_lsp.harness.outcome import GoalSet


class ChangedCode:
    """What one version of a function has, and the other has not, or not as often."""

    def __init__(self, function: Function, unit: Unit, other: Unit) -> None:
        self._function = function
        self._unit = unit
        self._nodes: dict[str, set[Node]] = {}
        for name in (name for name in unit.reach([function.name]) if name in unit.functions):
            texts = {node: _text(node, unit) for node in _pieces(unit.functions[name])}
            theirs = (_text(node, other) for node in _pieces(other.functions[name])) if name in other.functions else ()
            extra = Counter(texts.values()) - Counter(theirs)
            self._nodes[name] = {node for node, text in texts.items() if text in extra}

    @property
    def goals(self) -> GoalSet:
        """The goals of the changed conditions, and those that lead straight to changed statements."""
        found = self._goals_in(self._function)
        for helper in self._function.helpers:
            found |= helper.callers_numbering(self._goals_in(self._unit.functions[helper.name]))
        return found

    def _goals_in(self, function: Function) -> GoalSet:
        changed, blocks = self._nodes[function.name], function.flow.blocks
        inside = {node for each in changed for node in each.walk()}
        leading = [index for index, block in enumerate(blocks) if not changed.isdisjoint(block.steps)]
        for index in leading:
            before = (
                at for at, block in enumerate(blocks) if any(e.to == index and e.goal is None for e in block.edges)
            )
            leading += [at for at in before if at not in leading]
        edges = {edge.goal for block in blocks for edge in block.edges if edge.to in leading and edge.goal}
        return sum(1 << goal.id for goal in function.goals[1:] if goal.id in edges or goal.subject in inside)

    def line_for(self, hits: GoalSet) -> int:
        """Return the first changed line of the source on the way that a run took, or else the function's own."""
        preprocessed, function = self._unit.preprocessed, self._function
        ways = [(function, hits)]
        ways += ((self._unit.functions[each.name], each.own_numbering(hits)) for each in function.helpers)
        taken = (sorted(self._nodes[each.name] & {*_run_through(each, own)}, key=_start) for each, own in ways)
        everywhere = (sorted(nodes, key=_start) for name, nodes in self._nodes.items() if name in self._unit.signatures)
        first = next(chain.from_iterable(chain(taken, everywhere)), None)
        return preprocessed.line_of(first.start) if first else function.goals[0].line


def _start(node: Node) -> int:
    return node.start


def _text(node: Node, unit: Unit) -> str:
    return squeezed(decode(unit.preprocessed.text[node.start : node.end]))


def _pieces(function: Function) -> set[Node]:
    """Return its simple statements and its conditions."""
    steps = {step for block in function.flow.blocks for step in block.steps}
    subjects = {goal.subject for goal in function.goals[1:] if goal.is_branch}
    return {node for node in steps | subjects if node.kind is not Is.NOTHING}


def _run_through(function: Function, hits: GoalSet) -> Iterator[Node]:
    reached = [0]
    for index in reached:
        block = function.flow.blocks[index]
        yield from block.steps
        for edge in (edge for edge in block.edges if edge.goal is None or hits >> edge.goal & 1):
            yield from [function.goals[edge.goal].subject] if edge.goal else ()
            reached += [edge.to] if edge.to not in reached else []
