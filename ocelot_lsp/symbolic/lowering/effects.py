"""What an expression may do, and which locals a pointer may reach. C leaves the order of operands open."""

from collections.abc import Callable
from enum import IntFlag

from ocelot_lsp.base.files import decode
from ocelot_lsp.frontend.ctype import Kind
from ocelot_lsp.frontend.tokens import identifiers
from ocelot_lsp.frontend.tree import Is, Node
from ocelot_lsp.frontend.unit import Function
from ocelot_lsp.symbolic.lowering.members import is_designated


class Effect(IntFlag):
    NONE = 0
    READS = 1  # memory that a pointer can reach
    WRITES = 2
    SEQUENCES = 4  # a call or a statement, within which a clash with another operand is not undefined
    DECIDES = 8  # it has a goal
    JUMPS = 16
    ASSIGNS = 32  # a local that no pointer can reach
    ANY_CALL = READS | WRITES | SEQUENCES


_JUMPS = (Is.RETURN, Is.GOTO, Is.BREAK, Is.CONTINUE, Is.LABEL, Is.CASE, Is.DEFAULT)
_OBJECTS = (Is.STRING, Is.GLOBAL, Is.MEMBER, Is.INDEX, Is.LITERAL, Is.OTHER)


def changes(node: Node) -> bool:
    return node.kind is Is.ASSIGN or (node.kind is Is.UNARY and node.name[-2:] in ("++", "--"))


class Effects:
    """The side effects in one function.

    A local is known by the offset of its declaration, and a compound literal by its node.
    """

    def __init__(self, function: Function, text: bytes, of_call: Callable[[Node], Effect]) -> None:
        self._of_call = of_call
        self._parameters = {parameter.offset for parameter in function.signature.parameters}
        self._subjects = {goal.subject for goal in function.goals[1:] if goal.is_branch}
        self._known: dict[Node, Effect] = {}
        nodes = list(function.body.walk())
        self.statics: dict[object, Node] = {node.value: node for node in nodes if node.kind is Is.STATIC}
        self.exposed: set[object] = set(self.statics)
        designated = {
            item for node in nodes if node.kind is Is.INITIALISER for item in node.children if is_designated(item)
        }
        for node in nodes:
            if node.kind is Is.ASM:
                names = identifiers(decode(text[node.start : node.end]))
                self.exposed |= {other.value for other in nodes if other.kind is Is.DECLARE and other.name in names}
                self.exposed |= {p.offset for p in function.signature.parameters if p.name in names}
            elif node.kind in (Is.OTHER, Is.VA_ARG) and node not in designated:
                self.exposed |= {inner.value for inner in node.walk() if inner.kind is Is.LOCAL}
            elif node.kind is Is.DECLARE and not node.type.size:
                self.exposed.add(node.value)
            elif node.kind is Is.UNARY and node.name == "&":
                self.exposed.add(self.root(node.children[0]))
            elif node.kind not in (Is.INDEX, Is.PARENS):
                self.exposed |= {self.root(child) for child in node.children if self.is_array(child)}

    def is_array(self, node: Node) -> bool:
        """Say whether a node is an array, and not a parameter that was declared as one."""
        if node.type.kind is not Kind.ARRAY:
            return False
        node = node.without(Is.PARENS)
        if node.kind is Is.LOCAL:
            return node.value not in self._parameters
        return node.kind in _OBJECTS or (node.kind is Is.UNARY and node.name == "*")

    def container(self, node: Node) -> Node | None:
        """Return the struct or array that a member or element is part of, unless a pointer leads there."""
        if node.kind is Is.PARENS or (node.kind is Is.MEMBER and not node.children[0].type.is_address):
            return node.children[0]
        return next(filter(self.is_array, node.children), None) if node.kind is Is.INDEX else None

    def root(self, node: Node) -> object:
        """Return the local that the lvalue is part of, if any."""
        while outer := self.container(node):
            node = outer
        if node.kind is Is.LOCAL:
            return node.value
        return node if node.kind is Is.LITERAL else None

    def is_private(self, lvalue: Node) -> bool:
        root = self.root(lvalue)
        return root is not None and root not in self.exposed

    def assigned(self, node: Node) -> set[object]:
        declared = {inner.value for inner in node.walk() if inner.kind is Is.DECLARE}
        targets = (inner.children[0] for inner in node.walk() if changes(inner))
        return {self.root(target) for target in targets if self.is_private(target)} - declared

    def of_place(self, node: Node) -> Effect:
        """Return the effect of finding an object, without reading it."""
        if outer := self.container(node):
            return self.of_place(outer) | self._of_all(tuple(child for child in node.children if child is not outer))
        is_lvalue = node.kind in (Is.LOCAL, Is.GLOBAL, Is.MEMBER, Is.INDEX) or (
            node.kind is Is.UNARY and node.name == "*"
        )
        return self._of_all(node.children) if is_lvalue else self.of(node)

    def of(self, node: Node) -> Effect:
        if node not in self._known:
            self._known[node] = self._find(node) | (Effect.DECIDES if node in self._subjects else Effect.NONE)
        return self._known[node]

    def _of_all(self, nodes: tuple[Node, ...]) -> Effect:
        found = Effect.NONE
        for node in nodes:
            found |= self.of(node)
        return found

    def _find(self, node: Node) -> Effect:
        kind = node.kind
        if kind in (Is.LOCAL, Is.GLOBAL, Is.MEMBER, Is.INDEX) or (kind is Is.UNARY and node.name == "*"):
            return self.of_place(node) | (Effect.NONE if self.is_private(node) or self.is_array(node) else Effect.READS)
        if kind is Is.UNARY and node.name == "&":
            return self.of_place(node.children[0])
        found = self._of_all(node.children)
        if changes(node):
            return found | (Effect.ASSIGNS if self.is_private(node.children[0]) else Effect.WRITES)
        if kind is Is.CALL:
            return found | self._of_call(node)
        if kind in (Is.ASM, Is.VA_ARG) or (kind is Is.OTHER and node.children and not is_designated(node)):
            return found | Effect.ANY_CALL
        if kind in (Is.WHILE, Is.DO, Is.FOR):  # which may never end
            return found | Effect.JUMPS
        if kind in _JUMPS:
            return found | Effect.JUMPS
        return found | Effect.SEQUENCES if kind is Is.STATEMENTS else found
