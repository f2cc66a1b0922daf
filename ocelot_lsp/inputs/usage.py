"""What the code does with each variable and pointer: a flow-insensitive guess that shapes the inputs.

A wrong guess can cost coverage but not soundness, since every input is run under the sanitizers.
"""

import math
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from functools import cache, cached_property
from typing import NamedTuple, TypeVar

from ocelot_lsp.frontend.ctype import CType, Kind, Record
from ocelot_lsp.frontend.goals import GoalKind
from ocelot_lsp.frontend.tree import Is, Node
from ocelot_lsp.frontend.unit import Unit
from ocelot_lsp.inputs import libc

T = TypeVar("T")

_DEEPEST = 3  # levels of pointer that facts are followed through
_MAX_SOURCES = 32
_MAX_FOLLOWED = 400  # places that a value goes to, the nearest first
_MAX_NEAR = 256  # functions and variables whose facts count. In an amalgamation, each function reaches thousands
_WHITE_SPACE = frozenset(b" \t\r\n")
_ARITHMETIC = ("+", "-", "*", "/", "%", "<<", ">>", "^")
_STEPS = ("++", "--", "x++", "x--")


class Place(NamedTuple):
    """A variable, a field of any object of its type, or a function's result, after `depth` dereferences."""

    base: tuple[object, ...]
    depth: int = 0

    def deeper(self, by: int = 1) -> "Place":
        return Place(self.base, self.depth + by)


NOWHERE = Place(("nowhere",))


def local_place(offset: object) -> Place:
    return Place(("local", offset))


def global_place(name: str) -> Place:
    return Place(("global", name))


def field_place(record: object, name: str) -> Place:
    return Place(("field", record, name))


def result_place(function: str) -> Place:
    return Place(("result", function))


@dataclass
class Facts:
    loaded: bool = False  # the place itself is read
    assigned: bool = False  # or written
    read: bool = False  # what it points to is read
    written: bool = False  # or written
    moved: bool = False  # it is indexed by a variable, or takes part in pointer arithmetic
    reach: int = 0  # one more than its greatest constant index
    character: bool = False  # it is compared with a character
    computed: bool = False  # it is an operand of arithmetic
    masked: bool = False  # its bits are tested with `&`
    textual: bool = False  # it points to a string
    formats: bool = False  # it is the format of a printf or scanf
    escapes: set[str] = field(default_factory=set)  # to these external functions; "" for a call through a pointer
    indexes: set[Place] = field(default_factory=set)  # the variables that index it
    bounds: set[Place] = field(default_factory=set)  # the variables that are compared with it
    casts: list[CType] = field(default_factory=list)  # the types that it is taken to point to
    constants: list[Node] = field(default_factory=list)  # that it is compared with, or given
    stored: list[Node] = field(default_factory=list)  # those that it is given
    names: tuple[Node, ...] = ()  # only in complete facts: the constants that stand for this very value

    # Ask for the following only once the facts are complete.

    @cached_property
    def is_character(self) -> bool:
        """Whether it is compared with a character, or with the codes of white space as if they were characters."""
        return self.character or len({node.value for node in self.constants} & _WHITE_SPACE) > 2

    @cached_property
    def distinct_constants(self) -> tuple[Node, ...]:
        return tuple({(node.value, node.name, node.end - node.start): node for node in self.constants}.values())

    @cached_property
    def reals(self) -> tuple[float, ...]:
        """The different constants, as floating-point numbers."""
        numbers = (node.value for node in self.constants if isinstance(node.value, int | float))
        return tuple(dict.fromkeys(float(number) for number in numbers if not math.isnan(number)))

    @cached_property
    def integers_within(self) -> Callable[[int, int], tuple[int, ...]]:
        """Gives the different constants between two bounds."""
        integers = dict.fromkeys(node.value for node in self.constants if isinstance(node.value, int))
        return cache(lambda low, high: tuple(each for each in integers if low <= each <= high))

    @staticmethod
    def joined(parts: Sequence["Facts"]) -> "Facts":
        total = Facts()
        for part in parts:
            total.loaded |= part.loaded
            total.assigned |= part.assigned
            total.read |= part.read
            total.written |= part.written
            total.moved |= part.moved
            total.reach = max(total.reach, part.reach)
            total.character |= part.character
            total.computed |= part.computed
            total.masked |= part.masked
            total.textual |= part.textual
            total.formats |= part.formats
            total.escapes |= part.escapes
            total.indexes |= part.indexes
            total.bounds |= part.bounds
            total.casts += part.casts
            total.constants += part.constants
            total.stored += part.stored
        return total


class Scan:
    """The facts that one function's body, or one initialiser, gives by itself."""

    def __init__(self, unit: Unit, name: str) -> None:
        self.facts: dict[Place, Facts] = defaultdict(Facts)
        self.flows: list[tuple[Place, Place]] = []
        self.nodes: dict[Is, list[Node]] = defaultdict(list)  # the constants, strings, names and static locals
        self.indirect_calls: list[Node] = []  # through a pointer
        self.rounds = False  # it has floating-point arithmetic that an optimiser or another libm could change
        self.reinterprets = False  # it takes one struct for another, whose fields then go by other names
        self._unit = unit
        self._name = name
        self._only_stored: set[Node] = set()
        for tree in unit.trees([name]):
            for node in tree.walk():
                self._visit(node)
        for goal in unit.functions[name].goals if name in unit.functions else ():
            if goal.kind is GoalKind.CASE:
                self._compare(goal.subject, *(bound for label in goal.labels for bound in label))

    def _of(self, node: Node) -> Iterator[Facts]:
        return (self.facts[place] for place in places_of(node))

    def _flow(self, value: Node, to: Iterable[Place]) -> None:
        for target in to:
            self.flows += ((source, target) for source in places_of(value))
            for arm in _arms(value):
                if arm.kind is Is.CONSTANT:
                    self.facts[target].constants.append(arm)
                    self.facts[target].stored.append(arm)

    def _visit(self, node: Node) -> None:
        kind, parts = node.kind, node.children
        if kind in (Is.CONSTANT, Is.STRING, Is.GLOBAL, Is.FUNCTION, Is.STATIC, Is.VA_ARG, Is.CALL):
            self.nodes[kind].append(node)
        if node.type.kind is Kind.FLOAT and (
            node.name in ("*", "/", "*=", "/=") or node.callee in self._unit.externals
        ):
            self.rounds = True
        if kind is Is.ASSIGN or (kind is Is.UNARY and node.name in _STEPS):
            self._store(parts[0], only=node.name == "=")
            if node.name == "=":
                self._flow(parts[1], places_of(parts[0]))
        if _is_lvalue(node) and node not in self._only_stored:
            for facts in self._of(node):
                facts.loaded = True
            for facts in self._of(parts[0]) if parts and parts[0].type.is_address else ():
                facts.read = True
        if kind is Is.INDEX:
            self._index(*parts)
        elif (
            node.type.is_address
            and kind in (Is.BINARY, Is.ASSIGN, Is.UNARY)
            and node.name in ("+", "-", "+=", "-=", *_STEPS)
        ):
            for facts in self._of(node):
                facts.moved = True
        elif node.is_comparison or (kind is Is.BINARY and node.name == "&"):
            self._compare(*parts)
            self._compare(*reversed(parts))
            for facts in self._of(parts[0]) if node.name == "&" and parts[1].kind is Is.CONSTANT else ():
                facts.masked = True
        elif kind in (Is.BINARY, Is.ASSIGN) and node.name.removesuffix("=") in _ARITHMETIC:
            for facts in (facts for part in parts for facts in self._of(part)):
                facts.computed = True
        elif kind is Is.CAST and parts[0].type.is_address:
            self._cast(parts[0], node.type)
        elif kind is Is.DECLARE and parts:
            self._flow(parts[0], [local_place(node.value)])
        elif kind is Is.RETURN and parts:
            self._flow(parts[0], [result_place(self._name)])
        elif kind is Is.CALL:
            self._call(node)
        elif kind in (Is.INITIALISER, Is.OTHER):
            for facts in (facts for part in parts if part.type.is_address for facts in self._of(part)):
                facts.read = True  # it goes where this analysis does not follow
                facts.escapes.add("")

    def _store(self, target: Node, *, only: bool) -> None:
        while _is_lvalue(target := target.without(Is.PARENS)):
            if only:
                self._only_stored.add(target)
            for facts in self._of(target):
                facts.assigned = True
            if not target.children:
                return
            target = target.children[0]
            for facts in self._of(target) if target.type.is_address else ():
                facts.written = True
            if target.type.kind is Kind.POINTER:
                return

    def _index(self, base: Node, index: Node) -> None:
        variables = {place for part in index.walk() if _is_lvalue(part) for place in places_of(part)}
        for facts in self._of(base):
            if isinstance(index.value, int) and index.kind is Is.CONSTANT and index.value >= 0:
                facts.reach = max(facts.reach, index.value + 1)
            else:
                facts.moved = True
                facts.indexes |= variables
        if any(part.callee.startswith("__ctype_") for part in base.walk()):
            for place in variables:
                self.facts[place].character = True

    def _compare(self, value: Node, *others: Node) -> None:
        value = value.bare
        if value.kind is Is.BINARY and value.name in ("&", "-") and value.children[1].kind is Is.CONSTANT:
            value = value.children[0]
        for facts in self._of(value):
            for other in others:
                if other.kind is Is.CONSTANT:
                    facts.constants.append(other)
                    facts.character |= b"'" in self._unit.preprocessed.text[other.start : other.end]
                else:
                    facts.bounds.update(places_of(other))

    def _cast(self, pointer: Node, to: CType) -> None:
        first = pointer.without(Is.PARENS, Is.CAST).type
        if to.kind is Kind.POINTER and first.is_address and to.inner.kind is first.inner.kind is Kind.RECORD:
            self.reinterprets |= to.inner.key != first.inner.key
        for facts in self._of(pointer):
            if to.kind is Kind.POINTER and to.inner.kind is not Kind.VOID:
                facts.casts.append(to.inner)

    def _call(self, call: Node) -> None:
        name, arguments = call.callee, call.children[1:]
        if not name:
            self.indirect_calls.append(call)
        callee = self._unit.functions.get(name)
        parameters = callee.signature.parameters if callee else ()
        for argument, parameter in zip(arguments, parameters, strict=False):
            self._flow(argument, [local_place(parameter.offset)])
        name = name.removeprefix("__builtin_")
        for position, argument in list(enumerate(arguments))[len(parameters) :]:
            for facts in self._of(argument) if name not in libc.LEAVES_CONTENT else ():
                facts.character |= name in libc.TAKES_CHARACTER
                if argument.type.is_address:
                    fills = position == 0 and name in libc.FILLS_FIRST
                    facts.written |= fills
                    facts.read |= not fills
                    facts.textual |= argument.type.inner.key == "char"
                    facts.formats |= libc.FORMAT_POSITION.get(name) == position
                    facts.escapes.add(name)


class Scans:
    """The scans of a unit's functions and variables, indexed by place. Each is made when it is first asked for."""

    def __init__(self, unit: Unit) -> None:
        self.unit = unit
        self._scans: dict[str, Scan] = {}
        self.facts: dict[Place, list[tuple[str, Facts]]] = defaultdict(list)
        self.flows: dict[tuple[object, ...], list[tuple[str, tuple[int, Place]]]] = defaultdict(list)
        self.sources: dict[Place, list[tuple[str, Place]]] = defaultdict(list)

    def __getitem__(self, name: str) -> Scan:
        if name not in self._scans:
            scan = Scan(self.unit, name)
            for place, facts in scan.facts.items():
                self.facts[place].append((name, facts))
            for source, target in scan.flows:
                self.flows[source.base].append((name, (source.depth, target)))
                self.sources[target].append((name, source))
            self._scans[name] = scan
        return self._scans[name]


class Usage:
    """The facts of all that one function can reach. They are gathered only for the places that are asked about."""

    def __init__(self, scans: Scans, reach: Iterable[str], *, is_near_only: bool = False) -> None:
        self._index = scans
        names = list(reach)
        self._scans = [scans[name] for name in names]
        self._ranks = {name: rank for rank, name in enumerate(names[:_MAX_NEAR] if is_near_only else names)}
        self.is_partial = len(self._ranks) < len(names)
        self._facts: dict[Place, Facts] = {}
        self._flows: dict[tuple[object, ...], list[tuple[int, Place]]] = {}
        self._followed: dict[Place, Facts] = {}
        self._added_flows: list[tuple[Place, Place]] = []
        self.version = 0  # it changes when the facts do
        self.reinterprets = any(scan.reinterprets for scan in self._scans)
        self.rounds = any(scan.rounds for scan in self._scans)

    def nodes(self, kind: Is) -> Iterator[Node]:
        return (node for scan in self._scans for node in scan.nodes.get(kind, ()))

    def near_nodes(self, kind: Is) -> Iterator[Node]:
        """Yield the nodes of a kind in the code whose facts count."""
        return (node for scan in self._scans[: len(self._ranks)] for node in scan.nodes.get(kind, ()))

    @cached_property
    def indirect_calls(self) -> list[Node]:
        return [call for scan in self._scans for call in scan.indirect_calls]

    def _reached(self, entries: Iterable[tuple[str, T]]) -> list[T]:
        """Return the entries of the index that come from the code which is reached, the nearest first."""
        ranks = self._ranks
        return [each for _, each in sorted((each for each in entries if each[0] in ranks), key=lambda e: ranks[e[0]])]

    def own(self, place: Place) -> Facts:
        if place not in self._facts:
            parts = self._reached(self._index.facts.get(place, ()))
            if any(source == place for source, _ in self._added_flows):
                parts.append(Facts(loaded=True))
            self._facts[place] = parts[0] if len(parts) == 1 else Facts.joined(parts)
        return self._facts[place]

    def _flows_from(self, base: tuple[object, ...]) -> list[tuple[int, Place]]:
        if base not in self._flows:
            added = ((source.depth, target) for source, target in self._added_flows if source.base == base)
            self._flows[base] = [*self._reached(self._index.flows.get(base, ())), *added]
        return self._flows[base]

    def add_flow(self, source: Place, target: Place) -> None:
        """Note that a value gets from one place to another in code that was not analysed."""
        if (source.depth, target) not in self._flows_from(source.base):
            self._added_flows.append((source, target))
            del self._flows[source.base]
            self._facts.pop(source, None)
            self._followed.clear()
            self.version += 1

    def free_memory(self) -> None:
        """Forget what can be gathered again. It takes as much memory as a layout."""
        self._facts, self._flows, self._followed = {}, {}, {}

    def is_private(self, key: str, record: Record, field_name: str) -> bool:
        """Say whether only the C library is meant to touch a field, as with those of a mutex or a jmp_buf."""
        facts = self.own(field_place(key, field_name))
        return record.system and field_name.startswith("__") and not (facts.loaded or facts.assigned)

    def constants_into(self, place: Place) -> tuple[Node, ...]:
        """Return the constants that the code may leave in a place."""
        found = [place]
        for current in found:
            sources = dict.fromkeys(self._reached(self._index.sources.get(current, ())))
            found += [source for source in sources if source not in found][: _MAX_SOURCES - len(found)]
        return (*self[place].names, *(node for each in found[1:] for node in self.own(each).stored))

    def __getitem__(self, place: Place) -> Facts:
        """Return the facts of a place and of everywhere that its value goes."""
        if place not in self._followed:
            found, seen = [place], {place}
            for current in found:
                for depth, target in self._flows_from(current.base) if len(found) < _MAX_FOLLOWED else ():
                    following = target.deeper(current.depth - depth)
                    if current.depth >= depth and following.depth <= _DEEPEST and following not in seen:
                        seen.add(following)
                        found.append(following)
            total = Facts.joined([self.own(each) for each in found])
            given_later = {node for later in found[1:] for node in self.own(later).stored} - {*self.own(place).stored}
            total.names = tuple(node for node in dict.fromkeys(total.constants) if node not in given_later)
            self._followed[place] = total
        return self._followed[place]


def _is_lvalue(node: Node) -> bool:
    return node.kind in (Is.LOCAL, Is.GLOBAL, Is.MEMBER, Is.INDEX) or (node.kind is Is.UNARY and node.name == "*")


def _arms(node: Node) -> Iterator[Node]:
    pending = [node]
    while pending:
        node = pending.pop().bare
        if node.kind in (Is.CHOICE, Is.ELVIS):
            pending += node.children[-2:]
        else:
            yield node


def places_of(value: Node) -> list[Place]:
    """Return where the value of an expression may come from."""
    places: list[Place] = []
    pending = [(value, 0)]
    while pending:
        expression, depth = pending.pop()
        for node in _arms(expression):
            kind, parts = node.kind, node.children
            if kind is Is.LOCAL:
                places.append(local_place(node.value).deeper(depth))
            elif kind is Is.GLOBAL:
                places.append(global_place(node.name).deeper(depth))
            elif kind is Is.MEMBER:
                places.append(field_place(node.value, node.name).deeper(depth))
            elif kind is Is.VA_ARG:
                places.append(Place(("va_arg", node.type.identity), depth))
            elif kind is Is.CALL:  # a call through a pointer goes by the pointer's name
                places.append(result_place(parts[0].without(Is.PARENS, Is.CAST, Is.UNARY).name).deeper(depth))
            elif kind is Is.INDEX or (kind is Is.UNARY and node.name in ("*", "&")):
                pending.append((parts[0], depth + (-1 if node.name == "&" else 1)))
            elif kind is Is.ASSIGN or (kind is Is.UNARY and node.name in _STEPS):
                pending.append((parts[0], depth))
                pending += [(parts[1], depth)] if node.name == "=" else []
            elif kind is Is.BINARY and node.name == ",":
                pending.append((parts[1], depth))
            elif kind is Is.BINARY and node.type.is_address:
                pending += [(part, depth) for part in parts if part.type.is_address]
    return places
