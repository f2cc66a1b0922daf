"""Small changes to a function that its tests should notice: another operator or value, or a statement less."""

from collections.abc import Collection, Iterator
from dataclasses import dataclass
from enum import IntEnum

from ocelot_lsp.frontend.ctype import Kind
from ocelot_lsp.frontend.preprocess import Preprocessed
from ocelot_lsp.frontend.tree import Is, Node

_OTHER_OPERATOR = {
    **{"<": ">=", ">": "<=", "<=": ">", ">=": "<", "==": "!=", "!=": "==", "&&": "||", "||": "&&"},
    **{"+": "-", "-": "+", "*": "+", "/": "*", "%": "/", "+=": "-=", "-=": "+="},
    **{"&": "|", "|": "&", "^": "|", "<<": ">>", ">>": "<<"},
}
_OTHER_BOUNDARY = {"<": "<=", "<=": "<", ">": ">=", ">=": ">"}
_UNSEEN_CALLS = ("free", "fflush")  # no assertion shows that one is missing
_CONDITION_AT = {Is.IF: 0, Is.WHILE: 0, Is.CHOICE: 0, Is.DO: 1, Is.FOR: 1}
_STATEMENTS_FROM = {Is.BLOCK: 0, Is.IF: 1, Is.WHILE: 1, Is.FOR: 3, Is.CASE: -1, Is.DEFAULT: -1, Is.LABEL: 0}


class Change(IntEnum):
    """The earlier are the grosser faults, and are looked after first."""

    OPERATOR = 0
    REMOVAL = 1
    SWAP = 2  # of two arguments
    BOUNDARY = 3
    ARGUMENT = 4  # a number grows by 1, and a pointer becomes NULL
    CONSTANT = 5
    STRING = 6


@dataclass(frozen=True, eq=False)
class Mutant:
    node: Node
    change: Change
    operator: str = ""  # the new one
    within: Node | None = None  # of a constant: the expression that it is an operand of; of an argument: the call
    other: Node | None = None  # the argument that it changes places with
    helper: str = ""  # the static function that it lies in, if that is not the target itself


def mutants_of(
    body: Node, preprocessed: Preprocessed, lines: list[str], most: int, logged: Collection[str]
) -> tuple[Mutant, ...]:
    """Return a function's mutants in the order of the source, whose `lines` show which operators a macro brought.

    Those are left alone. Arguments change only in calls through a pointer, and in calls of the `logged` stubs.
    """

    def is_written(mutant: Mutant) -> bool:
        node = mutant.node
        at = node.children[0].end if mutant.operator else node.start
        first, last = preprocessed.line_of(node.start), preprocessed.line_of(node.end)
        is_there = not mutant.operator or any(node.name in line for line in lines[first - 1 : last + 1])
        if origin := preprocessed.origin:  # a host copy adds operators and constants of its own
            span = (at, node.children[1].start) if mutant.operator else (node.start, node.end)
            is_there = is_there and bool(origin.text_of(*span).strip(b"() "))
        return is_there and not preprocessed.mark_at(at).system

    found = list(filter(is_written, _mutants(body, logged)))
    if len(found) > most:
        ranked = sorted(enumerate(found), key=lambda pair: (pair[1].change, pair[0] * 0x9E3779B1 % 2**32))
        found = [mutant for _, mutant in sorted(ranked[:most])]
    return tuple(found)


def _mutants(body: Node, logged: Collection[str]) -> Iterator[Mutant]:
    pending = [(body, body, 0, body)]
    while pending:
        node, parent, position, outer = pending.pop()
        yield from _of(node, parent, position, outer)
        if node.kind is Is.CALL and (node.callee in logged or not node.callee):
            yield from _of_arguments(node)
        outer = outer if node.kind in (Is.CAST, Is.PARENS) else node
        is_fixed = node.kind in (Is.STATIC, Is.ASM, Is.OTHER, Is.VA_ARG, Is.STATEMENTS) or (
            node.callee.startswith("__builtin_") and node.callee != "__builtin_expect"
        )
        parts = [] if is_fixed else list(enumerate(node.children))
        if node.kind is Is.CASE:
            parts = parts[-1:]
        elif node.callee == "__builtin_expect":
            parts = parts[:2]
        pending += ((child, node, at, outer) for at, child in reversed(parts))


def _of(node: Node, parent: Node, position: int, outer: Node) -> Iterator[Mutant]:
    first = _STATEMENTS_FROM.get(parent.kind)
    if first is not None and _can_go(node) and position >= first % len(parent.children):
        yield Mutant(node, Change.REMOVAL)
    if node.kind is Is.STRING:
        is_pointer = parent.kind in (Is.CALL, Is.RETURN, Is.CHOICE, Is.ASSIGN, Is.CAST) and node.type.inner.size == 1
        is_file_name = isinstance(node.value, bytes) and node.value.endswith((b".c", b".h"))
        if is_pointer and not (is_file_name or outer.callee.startswith("__")):
            yield Mutant(node, Change.STRING)
    elif node.kind is Is.CONSTANT:
        is_switch = _CONDITION_AT.get(parent.kind) == position
        is_null = parent.type.is_address and parent.kind is Is.CAST
        if node.type.is_number and node.type.size <= 8 and not (is_switch or is_null or node.name):
            yield Mutant(
                node, Change.CONSTANT, within=outer if outer.kind in (Is.BINARY, Is.ASSIGN, Is.INDEX) else None
            )
    elif node.kind in (Is.BINARY, Is.ASSIGN) and node.name in _OTHER_OPERATOR:
        left, right = (side.type for side in node.children)
        is_step = left.is_address and right.is_integer and node.name in ("+", "-", "+=", "-=")
        is_test = node.is_comparison or node.name in ("&&", "||")
        if is_test or is_step or (left.is_number and right.is_number):
            yield Mutant(node, Change.OPERATOR, _OTHER_OPERATOR[node.name])
        if node.name in _OTHER_BOUNDARY and Kind.OTHER not in (left.kind, right.kind):
            yield Mutant(node, Change.BOUNDARY, _OTHER_BOUNDARY[node.name])


def _of_arguments(call: Node) -> Iterator[Mutant]:
    arguments = call.children[1:]
    for at, argument in enumerate(arguments):
        is_computed = argument.bare.kind not in (Is.CONSTANT, Is.STRING, Is.FUNCTION)
        ctype = argument.type.decayed()
        if is_computed and ctype.kind in (Kind.INTEGER, Kind.POINTER):
            yield Mutant(argument, Change.ARGUMENT, within=call)
        alike = (each for each in arguments[at + 1 :] if each.type.decayed().identity == ctype.identity)
        if (other := next(alike, None)) and _can_swap(argument, other):
            yield Mutant(argument, Change.SWAP, within=call, other=other)


def _can_swap(one: Node, other: Node) -> bool:
    """The text of each is copied to the other's place, so neither may have an effect."""
    is_same = one.bare.kind is Is.CONSTANT and other.bare.kind is Is.CONSTANT and one.bare.value == other.bare.value
    kinds = {node.kind for side in (one, other) for node in side.walk()}
    has_effect = any(_can_go(node) for side in (one, other) for node in side.walk())
    return not (is_same or has_effect or kinds & {Is.CALL, Is.FUNCTION, Is.VA_ARG, Is.STATEMENTS, Is.OTHER})


def _can_go(statement: Node) -> bool:
    if statement.kind is Is.CALL:
        return statement.callee not in _UNSEEN_CALLS and not statement.callee.startswith("__")
    return statement.kind is Is.ASSIGN or (statement.kind is Is.UNARY and statement.name[-2:] in ("++", "--"))
