"""Builds a function's control-flow graph from its tree, and with it the function's goals."""

from collections import defaultdict
from collections.abc import Callable
from dataclasses import dataclass, field, replace

from ocelot_lsp.frontend.goals import Block, Edge, Flow, Goal, GoalKind
from ocelot_lsp.frontend.tree import Is, Node

_HINTS = ("__builtin_expect", "__builtin_expect_with_probability")


def build_flow(body: Node, line_of: Callable[[int], int]) -> Flow:
    """This recurses as deeply as the tree is nested, so it runs in the parser's child process."""
    return _Builder(line_of).finish(body)


@dataclass
class _Arm:
    block: int
    labels: list[tuple[Node, Node]] = field(default_factory=list)
    default: Node | None = None


class _Builder:
    def __init__(self, line_of: Callable[[int], int]) -> None:
        self.line_of = line_of
        self.steps: list[list[Node]] = []
        self.edges: list[list[Edge]] = []
        self.goals: list[Goal] = []
        self.here = self.block()
        self.exit = self.block()
        self.labels: dict[str, int] = defaultdict(self.block)
        self.computed_gotos: list[int] = []
        self.breaks: list[int] = []
        self.continues: list[int] = []
        self.switches: list[list[_Arm]] = []

    def finish(self, body: Node) -> Flow:
        start = self.block()
        self.branch(0, start, GoalKind.ENTRY, body, body)
        self.here = start
        self.visit(body)
        self.jump(self.exit)
        for block in self.computed_gotos:
            self.edges[block] += map(Edge, self.labels.values())

        live, pending = {0}, [0]
        while pending:
            reached = {edge.to for edge in self.edges[pending.pop()]} - live
            live |= reached
            pending += reached
        kept = {edge.goal for block in live for edge in self.edges[block] if edge.goal is not None}
        ids = {old: new for new, old in enumerate(sorted(kept, key=lambda old: (self.goals[old].line, old)))}
        blocks = [Block((), ())] * len(self.steps)
        for index in live:
            edges = (Edge(edge.to, None if edge.goal is None else ids[edge.goal]) for edge in self.edges[index])
            blocks[index] = Block(tuple(self.steps[index]), tuple(edges))
        return Flow(tuple(blocks), tuple(replace(self.goals[old], id=new) for old, new in ids.items()))

    def block(self) -> int:
        self.steps.append([])
        self.edges.append([])
        return len(self.edges) - 1

    def jump(self, to: int, then: int | None = None) -> None:
        """End the current block with an edge to `to`, and go on in `then`, or in a block that nothing reaches."""
        self.edges[self.here].append(Edge(to))
        self.here = self.block() if then is None else then

    def branch(
        self, block: int, to: int, kind: GoalKind, subject: Node, at: Node, labels: tuple[tuple[Node, Node], ...] = ()
    ) -> None:
        # The entry stays goal 0 even when `#line` makes the body's lines run backwards.
        line = max(self.line_of(at.start), self.goals[0].line if self.goals else 0)
        self.edges[block].append(Edge(to, len(self.goals)))
        self.goals.append(Goal(len(self.goals), kind, line, subject, labels))

    def decide(self, node: Node, yes: int, no: int) -> None:
        """Evaluate `node` as a condition."""
        node = node.without(Is.PARENS)
        first = node.children[0] if node.children else node
        if node.kind in (Is.CONSTANT, Is.STRING, Is.NOTHING):
            self.jump(no if node.value == 0 else yes)
        elif node.kind is Is.UNARY and node.name == "!":
            self.decide(first, no, yes)
        elif node.kind is Is.BINARY and node.name in ("&&", "||"):
            rest = self.block()
            self.decide(first, *((rest, no) if node.name == "&&" else (yes, rest)))
            self.here = rest
            self.decide(node.children[1], yes, no)
        elif node.kind is Is.BINARY and node.name == ",":
            self.visit(first)
            self.decide(node.children[1], yes, no)
        elif node.kind is Is.CHOICE:
            arms = self.block(), self.block()
            self.decide(first, *arms)
            for self.here, arm in zip(arms, node.children[1:], strict=True):
                self.decide(arm, yes, no)
        elif wrapped := wrapped_condition(node):
            self.decide(wrapped, *((no, yes) if node.kind is Is.BINARY and node.name == "==" else (yes, no)))
        else:
            self.atom(node, yes, no)

    def atom(self, node: Node, yes: int, no: int) -> None:
        self.visit(node)
        self.branch(self.here, yes, GoalKind.TRUE, node, node)
        self.branch(self.here, no, GoalKind.FALSE, node, node)
        self.here = self.block()

    def visit(self, node: Node) -> None:
        match node.kind, node.children:
            case Is.IF | Is.CHOICE, (condition, then, otherwise):
                arms, after = (self.block(), self.block()), self.block()
                self.decide(condition, *arms)
                for self.here, arm in zip(arms, (then, otherwise), strict=True):
                    self.visit(arm)
                    self.jump(after, after)
            case Is.BINARY, _ if node.name in ("&&", "||"):
                after = self.block()
                self.decide(node, after, after)
                self.here = after
            case Is.ELVIS, (value, otherwise):
                self.elvis(value, otherwise)
            case Is.WHILE, (condition, body):
                self.loop(condition, body, None)
            case Is.DO, (body, condition):
                self.loop(condition, body, None, body_first=True)
            case Is.FOR, (start, condition, step, body):
                self.visit(start)
                self.loop(condition, body, step)
            case Is.SWITCH, (subject, body):
                self.switch(subject, body)
            case Is.CASE | Is.DEFAULT, _ if self.switches:
                self.arm(node)
            case Is.LABEL, (statement,):
                self.jump(self.labels[node.name], self.labels[node.name])
                self.visit(statement)
            case Is.STATIC, _:
                pass  # its initialiser is a constant
            case _:
                for child in node.children:
                    self.visit(child)
                self.step(node)

    def step(self, node: Node) -> None:
        if node.kind in (Is.ASSIGN, Is.CALL, Is.DECLARE, Is.RETURN, Is.ASM) or node.name[-2:] in ("++", "--"):
            self.steps[self.here].append(node)
        if node.kind is Is.RETURN:
            self.jump(self.exit)
        elif node.kind is Is.GOTO and node.name:
            self.jump(self.labels[node.name])
        elif node.kind in (Is.GOTO, Is.ASM):  # it may be an `asm goto`
            self.computed_gotos.append(self.here)
            after = self.block()
            self.jump(after if node.kind is Is.ASM else self.exit, after)
        elif targets := {Is.BREAK: self.breaks, Is.CONTINUE: self.continues}.get(node.kind):
            self.jump(targets[-1])

    def elvis(self, value: Node, otherwise: Node) -> None:
        rest, after = self.block(), self.block()
        if value.kind is Is.CONSTANT:
            self.decide(value, after, rest)
        else:
            self.atom(value, after, rest)
        self.here = rest
        self.visit(otherwise)
        self.jump(after, after)

    def loop(self, condition: Node, body: Node, step: Node | None, *, body_first: bool = False) -> None:
        test, inside, again, after = (self.block() for _ in range(4))
        self.jump(inside if body_first else test, test)
        self.decide(condition, inside, after)
        self.here = inside
        self.breaks.append(after)
        self.continues.append(again)
        self.visit(body)
        self.breaks.pop()
        self.continues.pop()
        self.jump(again, again)
        if step:
            self.visit(step)
        self.jump(test, after)

    def switch(self, subject: Node, body: Node) -> None:
        self.visit(subject)
        head, after, self.here = self.here, self.block(), self.block()
        self.breaks.append(after)
        self.switches.append([])
        self.visit(body)
        self.breaks.pop()
        self.jump(after, after)
        arms = self.switches.pop()
        if not any(arm.default for arm in arms):
            arms.append(_Arm(after, default=subject))
        if subject.kind is Is.CONSTANT or len(arms) == 1:
            taken = (arm for arm in arms if any(_within(subject, *label) for label in arm.labels))
            self.edges[head].append(Edge(next(taken, next(arm for arm in arms if arm.default)).block))
            return
        for arm in arms:
            kind = GoalKind.DEFAULT if arm.default else GoalKind.CASE
            self.branch(head, arm.block, kind, subject, arm.default or arm.labels[0][0], tuple(arm.labels))

    def arm(self, node: Node) -> None:
        """Stacked labels are one arm, and so one goal."""
        arm = _Arm(self.block())
        self.switches[-1].append(arm)
        self.jump(arm.block, arm.block)
        while node.kind in (Is.CASE, Is.DEFAULT):
            if node.kind is Is.CASE:
                arm.labels.append((node.children[0], node.children[-2]))
            else:
                arm.default = node
            node = node.children[-1]
        self.visit(node)


def _within(subject: Node, low: Node, high: Node) -> bool:
    values = [node.value for node in (low, subject, high) if isinstance(node.value, int)]
    return len(values) == 3 and values == sorted(values)


def wrapped_condition(node: Node) -> Node | None:
    """Return the condition inside `__builtin_expect(c, 1)`, `(c) != 0`, `(c) == 0` or a cast that keeps its truth."""
    if node.kind is Is.CALL and node.callee in _HINTS:
        return node.children[1]
    if node.kind is Is.CAST:
        inner = node.children[0]
        widens = node.type.is_integer and inner.type.is_integer and node.type.size >= inner.type.size
        return inner if widens or (node.type.is_number and _is_logical(inner)) else None
    if node.kind is Is.BINARY and node.name in ("==", "!="):
        left, right = node.children
        return left if right.kind is Is.CONSTANT and right.value == 0 and _is_logical(left) else None
    return None


def _is_logical(node: Node) -> bool:
    node = node.bare
    return node.is_comparison or (node.kind in (Is.UNARY, Is.BINARY) and node.name in ("!", "&&", "||"))
