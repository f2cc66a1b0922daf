"""Finds the places in the code that are registers, and the volatile variables that a loop waits for."""

import re
from collections import defaultdict
from collections.abc import Collection, Iterator

from ocelot_lsp.firmware.rewriter import Rewriter
from ocelot_lsp.frontend.ctype import CType, Kind
from ocelot_lsp.frontend.tree import Is, Node
from ocelot_lsp.inputs.usage import Place, global_place, local_place, places_of, result_place

_STEPS = ("++", "--", "x++", "x--")
_CAST_IN_MACRO = re.compile(r"[\s(]*\(\s*(?:volatile\s+|const\s+|struct\s+)*(\w+)\s*\*\s*\)[\s(]*(?!0\b|NULL)\w")
_MAX_DEPTH = 12  # of the variables that a pointer is followed through


def is_place(node: Node) -> bool:
    is_object = node.kind in (Is.GLOBAL, Is.MEMBER, Is.INDEX) or (node.kind is Is.UNARY and node.name == "*")
    return is_object and node.type.kind not in (Kind.ARRAY, Kind.FUNCTION, Kind.VOID)


def is_update(node: Node) -> bool:
    return node.kind is Is.ASSIGN or (node.kind is Is.UNARY and node.name in _STEPS)


class RegisterFinder:
    """A register is memory behind a pointer that was made from a number."""

    def __init__(self, rewriter: Rewriter, placed: Collection[str], *, is_for_target: bool) -> None:
        """`placed` are the variables that the source puts at a fixed address."""
        self._rewriter = rewriter
        self._placed = placed
        self._is_for_target = is_for_target
        self._stored: dict[Place, list[Node]] = defaultdict(list)  # the pointers that each variable is given
        self._as_numbers: set[str] = set()  # the types whose addresses the code turns into numbers
        self._overlays: set[str] = set()  # the names of the structs that it lays over a number
        signatures = (function.signature for function in rewriter.unit.functions.values())
        self._parameters: set[object] = {each.offset for signature in signatures for each in signature.parameters}
        for name, node in rewriter.nodes():
            self._note(name, node)
        for name, variable in rewriter.unit.variables.items():
            if variable.initialiser:
                self._store([global_place(name)], variable.initialiser, variable.type)
        for body in rewriter.unit.preprocessed.macros.values():
            if found := _CAST_IN_MACRO.match(body):
                self._overlays.update((found[1], f"struct {found[1]}"))

    def _note(self, function: str, node: Node) -> None:
        parts = node.children
        if node.kind is Is.ASSIGN and node.name == "=":
            self._store(places_of(parts[0]), parts[1], node.type)
        elif node.kind in (Is.DECLARE, Is.STATIC) and parts:
            self._store([local_place(node.value)], parts[0], node.type)
        elif node.kind is Is.RETURN and parts:
            self._store([result_place(function)], parts[0], parts[0].type)
        elif callee := self._rewriter.unit.functions.get(node.callee):
            for parameter, argument in zip(callee.signature.parameters, parts[1:], strict=False):
                self._store([local_place(parameter.offset)], argument, parameter.type)
        elif node.kind is Is.CAST and parts[0].type.is_address and node.type.kind is Kind.INTEGER:
            self._as_numbers.add(parts[0].type.inner.identity)
        elif node.kind is Is.CAST and node.type.is_address and parts[0].type.is_integer and node.value != 0:
            self._overlays.add(node.type.inner.key)

    def _store(self, places: list[Place], value: Node, ctype: CType) -> None:
        if value.kind is Is.INITIALISER and ctype.kind is Kind.ARRAY:
            for item in value.children:
                self._store([place.deeper() for place in places], item, ctype.inner)
        elif value.type.is_address and value.value != 0:
            for place in places:
                self._stored[place].append(value)

    def is_register(self, place: Node) -> bool:
        root = _root_of(place)
        if root.kind is Is.GLOBAL:
            return root.name in self._placed
        if not (pointer := _pointer_of(root)):
            return False
        target = pointer.type.inner
        is_overlay = target.kind is Kind.RECORD and not self._overlays.isdisjoint({target.key, *target.typedefs})
        if place.type.volatile and is_overlay and target.identity not in self._as_numbers:
            return True
        # On a PC, a number that is turned into a plain pointer most likely was a pointer before.
        needs_constant = not place.type.volatile and (not self._is_for_target or target.identity in self._as_numbers)
        return self._is_from_number(pointer, _MAX_DEPTH, needs_constant=needs_constant)

    def _is_from_number(self, pointer: Node, depth: int, *, needs_constant: bool) -> bool:
        def follow(node: Node) -> bool:
            return depth > 0 and self._is_from_number(node, depth - 1, needs_constant=needs_constant)

        node = pointer.without(Is.PARENS)
        if node.kind is Is.CAST and node.children[0].type.is_integer:
            number, addresses = node.children[0], list(_addresses_in(node.children[0]))
            if addresses:
                return all(map(follow, addresses))
            return isinstance(number.value, int) and number.value > 0 if number.is_constant else not needs_constant
        if node.kind in (Is.CAST, Is.BINARY):
            return any(follow(part) for part in node.children if part.type.is_address)
        if node.kind is Is.CHOICE:
            return all(follow(arm) for arm in node.children[1:] if arm.value != 0)
        if node.type.kind is Kind.ARRAY or (node.kind is Is.UNARY and node.name == "&"):
            inner = _pointer_of(_root_of(node if node.type.kind is Kind.ARRAY else node.children[0]))
            return bool(inner and follow(inner))
        is_own = node.kind is Is.GLOBAL or (node.kind is Is.LOCAL and node.value not in self._parameters)
        values = [value for place in places_of(node) for value in self._stored.get(place, ())]
        return (is_own or not needs_constant) and bool(values) and all(map(follow, values))


def _root_of(place: Node) -> Node:
    """Return the whole object that a member or an element is part of."""
    place = place.without(Is.PARENS)
    while place.kind in (Is.MEMBER, Is.INDEX) and place.children[0].type.kind in (Kind.RECORD, Kind.ARRAY):
        if (base := place.children[0].without(Is.PARENS)).kind is Is.LOCAL and base.type.kind is Kind.ARRAY:
            break  # it may be a parameter, which is really a pointer
        place = base
    return place


def _pointer_of(root: Node) -> Node | None:
    is_indirect = root.kind in (Is.MEMBER, Is.INDEX) or (root.kind is Is.UNARY and root.name == "*")
    return root.children[0] if is_indirect and root.children[0].type.kind is Kind.POINTER else None


def _addresses_in(number: Node) -> Iterator[Node]:
    """Yield the pointers that a number is computed from."""
    pending = [number]
    for node in pending:
        if node.type.is_address:
            yield node
        elif node.kind in (Is.PARENS, Is.CAST, Is.BINARY):
            pending += node.children


def polled_places(body: Node) -> Iterator[Node]:
    """Yield the volatile places that a loop waits for: only something outside the code can end its wait."""
    for loop in (node for node in body.walk() if node.kind in (Is.WHILE, Is.DO, Is.FOR)):
        parts = loop.children[1:] if loop.kind is Is.FOR else loop.children
        repeated = [node for part in parts for node in part.walk()]
        updates = [node for node in repeated if is_update(node)]
        changed = {place for node in updates for place in places_of(node.children[0])}
        exits = (node.children[0] for node in repeated if node.kind is Is.IF and _leaves(node))
        is_endless = loop.loop_condition.kind is Is.NOTHING or loop.loop_condition.is_constant
        for condition in (each for whole in (exits if is_endless else [loop.loop_condition]) for each in _parts(whole)):
            read = [node for node in condition.walk() if is_place(node) or node.kind is Is.LOCAL]
            varying = {place for node in read for place in places_of(node)} & changed
            sources = [node.children[-1].bare for node in updates if varying.intersection(places_of(node.children[0]))]
            if all(each.type.volatile and changed.isdisjoint(places_of(each)) for each in sources):
                waited = (each for each in (*read, *sources) if is_place(each) and each.type.volatile)
                yield from (each for each in waited if each.type.is_integer and _root_of(each).kind is not Is.LOCAL)


def _leaves(statement: Node) -> bool:
    return any(node.kind in (Is.BREAK, Is.RETURN, Is.GOTO) for node in statement.walk())


def _parts(condition: Node) -> Iterator[Node]:
    pending = [condition]
    for node in pending:
        if node.bare.name in ("&&", "||", "!") and node.bare.kind in (Is.BINARY, Is.UNARY):
            pending += node.bare.children
        else:
            yield node
