"""The goals that a criterion adds to a function's branches: MC/DC vectors, boundaries and wanted results."""

from collections.abc import Collection, Iterable, Iterator, Sequence
from dataclasses import replace
from itertools import islice

from ocelot_lsp.frontend.cfg import wrapped_condition
from ocelot_lsp.frontend.ctype import Kind
from ocelot_lsp.frontend.goals import Decision, Flow, Goal, GoalKind, Vector, Wanted
from ocelot_lsp.frontend.preprocess import Preprocessed
from ocelot_lsp.frontend.tree import Is, Node
from ocelot_lsp.frontend.unit import Function

MAX_CONDITIONS = 32  # of one decision; the probe has two bits of a word for each
_MAX_VECTORS = 256  # a decision with more ways through it gets just one pair for each condition
_OFFSETS = {"<": (-1, 0), ">=": (-1, 0), "<=": (0, 1), ">": (0, 1)}

_Way = tuple[dict[Node, bool], bool]  # the conditions that were evaluated, and the outcome


def with_goals(
    function: Function, preprocessed: Preprocessed, criteria: Collection[str], results: Sequence[Wanted]
) -> Function:
    goals, decisions = list(function.goals), []

    def add(kind: GoalKind, subject: Node, detail: int | Vector | Wanted) -> int:
        goals.append(Goal(len(goals), kind, preprocessed.line_of(subject.start), subject, detail=detail))
        return len(goals) - 1

    nodes = _live_nodes(function.flow)
    if "mcdc" in criteria:
        for root, conditions in _decisions(function, nodes):
            ways, is_complete = _ways_of(root)
            vectors = [Vector(conditions, tuple(map(way.get, conditions)), outcome) for way, outcome in ways]
            by_goal = {add(GoalKind.VECTOR, root, each): each for each in vectors}
            decisions.append(Decision(root, conditions, by_goal, is_complete))
        joined = {condition for decision in decisions for condition in decision.conditions}
        for goal in (goal for goal in function.goals if goal.kind is GoalKind.TRUE and goal.subject not in joined):
            alone = (goal.subject,)
            both = {goal.id: Vector(alone, (True,), True), goal.id + 1: Vector(alone, (False,), False)}
            decisions.append(Decision(goal.subject, alone, both))
    for node in nodes if "boundaries" in criteria else ():
        for offset in _boundaries(node):
            add(GoalKind.BOUNDARY, node, offset)
    for wanted in results:
        add(GoalKind.RESULT, Node(Is.NOTHING, function.body.start, function.body.start), wanted)
    ordered = tuple(sorted(decisions, key=lambda decision: decision.root.start))
    return replace(function, flow=replace(function.flow, goals=tuple(goals), decisions=ordered))


def _live_nodes(flow: Flow) -> list[Node]:
    """Return the expressions that can run, in source order. The graph keeps no node for a `&&` that only steers."""
    roots = [*(step for block in flow.blocks for step in block.steps), *(goal.subject for goal in flow.goals[1:])]
    live = {node for root in roots for node in root.walk()}
    return [
        node
        for node in flow.goals[0].subject.walk()
        if node in live or (_joins(node) and not live.isdisjoint(_conditions(node)))
    ]


def _boundaries(node: Node) -> Iterable[int]:
    """Return what to add to the right operand to get each value of the left that lies next to the other outcome."""
    if not node.is_comparison or node.name not in _OFFSETS or not all(side.type.is_number for side in node.children):
        return ()
    left, right = node.children
    if left.type.kind is Kind.FLOAT:
        return (0,)

    def is_possible(offset: int) -> bool:
        for side, other, sign in (left, right, 1), (right, left, -1):
            if other.kind is Is.CONSTANT and isinstance(other.value, int):
                narrowest = min((side.bare.type, side.type), key=lambda ctype: ctype.size)
                low, high = (narrowest if narrowest.is_integer and side.type.signed else side.type).limits()
                return low <= other.value + sign * offset <= high
        return True

    return filter(is_possible, _OFFSETS[node.name])


def _joins(node: Node) -> bool:
    return node.kind is Is.BINARY and node.name in ("&&", "||")


def _inside(node: Node) -> tuple[Node, bool]:
    """Return the condition that `node` stands for, and whether it negates it."""
    negated = False
    while True:
        node = node.without(Is.PARENS)
        if node.kind is Is.UNARY and node.name == "!":
            node, negated = node.children[0], not negated
        elif wrapped := wrapped_condition(node):
            node, negated = wrapped, negated != (node.kind is Is.BINARY and node.name == "==")
        else:
            return node, negated


def _parts(root: Node) -> Iterator[Node]:
    pending = [root]
    while pending:
        yield (node := _inside(pending.pop())[0])
        pending += reversed(node.children) if _joins(node) else ()


def _conditions(root: Node) -> tuple[Node, ...]:
    return tuple(node for node in _parts(root) if not _joins(node) and node.kind not in (Is.CONSTANT, Is.STRING))


def _decisions(function: Function, nodes: Sequence[Node]) -> Iterator[tuple[Node, tuple[Node, ...]]]:
    """Yield each whole expression of `&&` and `||`, with those of its conditions that can be evaluated."""
    subjects, inner = {part for goal in function.goals[1:] for part in goal.subject.walk()}, set[Node]()
    for node in nodes:
        if _joins(node) and node not in inner:
            inner.update(_parts(node))
            conditions = tuple(each for each in _conditions(node) if not subjects.isdisjoint(each.walk()))
            if len(conditions) > 1:
                yield node, conditions


def _ways_of(root: Node) -> tuple[list[_Way], bool]:
    """Return ways through a decision, and whether it has no others."""
    if sum(not _joins(node) for node in _parts(root)) > MAX_CONDITIONS:
        return [], False
    ways = list(islice((way for outcome in (True, False) for way in _ways(root, outcome)), _MAX_VECTORS + 1))
    if len(ways) <= _MAX_VECTORS:
        return ways, True
    pairs = (_deciding(root, condition, value) for condition in _conditions(root) for value in (True, False))
    return list({tuple(way.items()): (way, outcome) for way, outcome in pairs}.values()), False


def _ways(node: Node, outcome: bool) -> Iterator[_Way]:
    """Every way in which short-circuit evaluation gives this outcome."""
    node, negated = _inside(node)
    value = outcome != negated
    if node.kind in (Is.CONSTANT, Is.STRING):
        if value == (node.value != 0):
            yield {}, outcome
    elif not _joins(node):
        yield {node: value}, outcome
    else:
        (left, right), going_on = node.children, node.name == "&&"
        if value != going_on:
            yield from ((way, outcome) for way, _ in _ways(left, value))
        yield from ((first | rest, outcome) for first, _ in _ways(left, going_on) for rest, _ in _ways(right, value))


def _deciding(node: Node, condition: Node, value: bool) -> _Way:
    """Return the first way in which no other condition hides this one's value."""
    node, negated = _inside(node)
    if node is condition:
        return {node: value}, value != negated
    going_on = node.name == "&&"
    own, other = node.children if condition in _conditions(node.children[0]) else reversed(node.children)
    way, outcome = _deciding(own, condition, value)
    if other is node.children[0] or outcome == going_on:
        way = way | next(_ways(other, going_on), ({}, going_on))[0]
    return way, outcome != negated
