"""Follows each parameter's value through the library's files, to what is done with it.

The analysis ignores the order of statements, and takes a member of a struct to be one place for all such structs.
It only guides the search: a wrong answer costs coverage, since a program that misuses the library is thrown away.
"""

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from enum import Enum, auto
from typing import NamedTuple

from ocelot_lsp.frontend.ctype import Kind
from ocelot_lsp.frontend.goals import GoalKind
from ocelot_lsp.frontend.tree import Is, Node
from ocelot_lsp.frontend.unit import Function


class Use(Enum):
    READ = auto()  # through the pointer
    WRITE = auto()
    NULL_CHECK = auto()
    ASSERTED = auto()  # not to be NULL
    READS_MEMBER = auto()
    SETS_MEMBER = auto()
    FREED = auto()
    STRING = auto()
    PATH = auto()
    MODE = auto()  # of `fopen`
    FORMAT = auto()
    DESCRIPTOR = auto()
    COUNT = auto()  # of bytes or elements
    COMPARED = auto()  # with a constant
    MASKED = auto()
    GIVEN = auto()  # a constant
    COMPUTED = auto()  # it gets a value that is neither a constant nor a copy


class Fact(NamedTuple):
    use: Use
    name: str = ""  # of a member or a constant
    value: int = 0


class Place(NamedTuple):
    kind: str  # "parameter", "local", "result", "member" or "global"
    owner: str  # a function, or the key of a struct
    part: int | str = 0


def _uses(*listed: tuple[str, int, Use]) -> dict[str, list[tuple[int, Use]]]:
    table = defaultdict(list)
    for names, position, use in listed:
        for name in names.split():
            table[name].append((position, use))
    return dict(table)


_TWO_STRINGS = "strcmp strcasecmp strcoll strstr strspn strcspn strpbrk"
_OF_C_LIBRARY = _uses(
    (f"{_TWO_STRINGS} strlen strchr strrchr strdup strtod strtol strtoul atoi fputs puts", 0, Use.STRING),
    (f"{_TWO_STRINGS} strcpy strcat", 1, Use.STRING),
    ("memcmp memchr strncmp fwrite", 0, Use.READ),
    ("memcpy memmove memcmp strncmp strncpy write", 1, Use.READ),
    ("memcpy memmove memset strcpy strncpy strcat sprintf snprintf vsnprintf fread fgets", 0, Use.WRITE),
    ("read", 1, Use.WRITE),
    ("memcpy memmove memset memcmp memchr strncpy strncmp read write fread fwrite", 2, Use.COUNT),
    ("snprintf vsnprintf fgets", 1, Use.COUNT),
    ("fopen fopen64 freopen open open64 stat remove unlink", 0, Use.PATH),
    ("fopen fopen64 freopen fdopen", 1, Use.MODE),
    ("read write close lseek lseek64 fdopen fstat", 0, Use.DESCRIPTOR),
    ("vprintf", 0, Use.FORMAT),
    ("vfprintf vsprintf vasprintf", 1, Use.FORMAT),
    ("vsnprintf", 2, Use.FORMAT),
    ("free", 0, Use.FREED),
)
_FREEING_WORDS = ("free", "dealloc")


@dataclass
class Flows:
    """The flows of one file, or of many together."""

    edges: dict[Place, set[Place]] = field(default_factory=lambda: defaultdict(set))
    facts: dict[Place, set[Fact]] = field(default_factory=lambda: defaultdict(set))
    calls: dict[str, set[str]] = field(default_factory=lambda: defaultdict(set))  # and tables that list functions
    members_read: dict[str, set[tuple[str, str]]] = field(default_factory=lambda: defaultdict(set))  # by function
    variadic_types: dict[str, list[Kind]] = field(default_factory=lambda: defaultdict(list))
    _backwards: dict[Place, set[Place]] = field(default_factory=lambda: defaultdict(set))

    def add(self, other: "Flows") -> None:
        for source, targets in other.edges.items():
            self.edges[source] |= targets
            for target in targets:
                self._backwards[target].add(source)
        for place, facts in other.facts.items():
            self.facts[place] |= facts
        self.calls |= other.calls
        self.members_read |= other.members_read
        self.variadic_types |= other.variadic_types

    def uses_of(self, place: Place, *, through_members: bool = False) -> set[Fact]:
        """Return what is done with the value in a place, there and wherever it is passed."""
        kinds = ("parameter", "local", "member", "global") if through_members else ("parameter", "local")
        return self._facts_along(self.edges, place, kinds)

    def origins_of(self, place: Place) -> set[Fact]:
        """Return the facts of the places that a value can come from, apart from the caller's arguments."""
        return self._facts_along(self._backwards, place, ("local", "result", "member", "global"))

    def _facts_along(self, edges: Mapping[Place, set[Place]], start: Place, kinds: Sequence[str]) -> set[Fact]:
        reached = closure([start], lambda place: (each for each in edges.get(place, ()) if each.kind in kinds))
        return {fact for place in reached for fact in self.facts.get(place, ())}

    def reach(self, function: str) -> set[str]:
        return closure([function], lambda name: self.calls.get(name, ()))


def closure(start: Iterable, following: Callable) -> set:  # type: ignore[type-arg]
    found = set(start)
    pending = list(found)
    while pending:
        new = set(following(pending.pop())) - found
        found |= new
        pending += new
    return found


class FlowReader:
    """Adds the flows of one function."""

    def __init__(
        self, flows: Flows, function: Function, qualified: Callable[[str], str], name_of: Callable[[Node], str]
    ) -> None:
        """`qualified` makes a static name unique, and `name_of` gives the public name of a constant, or nothing."""
        self._flows = flows
        self._function = function
        self._qualified = qualified
        self._name_of = name_of
        self._name = qualified(function.name)
        self._parameters = {each.offset: at for at, each in enumerate(function.signature.parameters)}

    def read(self, nodes: Sequence[Node], asserted: set[Node]) -> None:
        targets = {node.children[0].without(Is.PARENS): node for node in nodes if node.kind is Is.ASSIGN}
        addressed = {node.children[0].bare for node in nodes if node.kind is Is.UNARY and node.name == "&"}
        for node in nodes:
            self._read_node(node, targets.get(node), is_addressed=node in addressed)
        for goal in self._function.goals:
            if goal.kind is GoalKind.TRUE and (pointer := _checked_pointer(goal.subject)):
                self._note(pointer, Use.ASSERTED if goal.subject in asserted else Use.NULL_CHECK)
            for low, _ in goal.labels:
                self._note_constant(goal.subject, Use.COMPARED, low)

    def returns(self, value: Node) -> None:
        self._flow(value, Place("result", self._name))

    def _read_node(self, node: Node, assignment: Node | None, *, is_addressed: bool) -> None:
        match node.kind, node.children:
            case Is.DECLARE, (value,):
                self._flow(value, Place("local", self._name, int(node.value or 0)))
            case Is.ASSIGN, (target, value):
                for place in self._places(target):
                    self._flow(value if node.name == "=" else node, place, is_copy=node.name == "=")
                if node.name == "-=":
                    self._note(target, Use.COUNT)
            case Is.RETURN, (value,):
                self.returns(value)
            case Is.MEMBER, (base,):
                is_set = assignment is not None and assignment.name == "="
                owner = base.bare.children[0] if _is_dereference(base.bare) else base
                self._note(owner, Use.SETS_MEMBER if is_set else Use.READS_MEMBER, node.name)
                if not is_set:
                    self._flows.members_read[self._name].add((str(node.value), node.name))
            case Is.INDEX, (base, _):
                self._note_access(base, assignment, is_addressed=is_addressed)
            case Is.UNARY, (base,) if node.name == "*":
                self._note_access(base, assignment, is_addressed=is_addressed)
            case Is.UNARY, (operand,) if node.name[-2:] in ("++", "--") and operand.type.is_integer:
                self._note(operand, Use.COMPUTED)
            case Is.BINARY, (left, right):
                self._read_operator(node, left, right)
                self._read_operator(node, right, left)
            case Is.CALL, _:
                self._read_call(node)
            case Is.VA_ARG, _:
                self._flows.variadic_types[self._name].append(node.type.kind)

    def _note_access(self, base: Node, assignment: Node | None, *, is_addressed: bool) -> None:
        if assignment:
            self._note(base, Use.WRITE)
        if not is_addressed and not (assignment and assignment.name == "="):
            self._note(base, Use.READ)

    def _read_operator(self, node: Node, one: Node, other: Node) -> None:
        if other.kind is Is.CONSTANT and one.type.is_integer and (node.is_comparison or node.name == "&"):
            self._note_constant(one, Use.MASKED if node.name == "&" else Use.COMPARED, other)
        elif node.name == "+" and other.type.is_address:
            self._note(one, Use.COUNT)

    def _read_call(self, call: Node) -> None:
        arguments = call.children[1:]
        if call.callee:
            for position, argument in enumerate(arguments):
                self._flow(argument, Place("parameter", self._qualified(call.callee), position))
        elif arguments and any(word in call.children[0].bare.name.lower() for word in _FREEING_WORDS):
            self._note(arguments[-1], Use.FREED)
        for position, use in _OF_C_LIBRARY.get(call.callee.removeprefix("__builtin_"), ()):
            if position < len(arguments):
                self._note(arguments[position], use)

    def _flow(self, value: Node, target: Place, *, is_copy: bool = True) -> None:
        for source in _alternatives(value) if is_copy else [None]:
            places = list(self._places(source)) if source else []
            for place in places:
                self._flows.edges[place].add(target)
            if source and source.kind is Is.CONSTANT and isinstance(source.value, int):
                self._flows.facts[target].add(Fact(Use.GIVEN, self._name_of(source), source.value))
            elif not places or (source and source.kind is Is.LOCAL and source.value in self._parameters):
                self._flows.facts[target].add(Fact(Use.COMPUTED))

    def _note(self, value: Node, use: Use, name: str = "", number: int = 0) -> None:
        for source in _alternatives(value):
            for place in self._places(source):
                self._flows.facts[place].add(Fact(use, name, number))

    def _note_constant(self, value: Node, use: Use, constant: Node) -> None:
        if isinstance(constant.value, int):
            self._note(value, use, self._name_of(constant), constant.value)

    def _places(self, value: Node) -> Iterator[Place]:
        node = value.bare
        if node.kind is Is.LOCAL and node.value in self._parameters:
            yield Place("parameter", self._name, self._parameters[int(node.value or 0)])
        elif node.kind is Is.LOCAL:
            yield Place("local", self._name, int(node.value or 0))
        elif node.kind is Is.GLOBAL:
            yield Place("global", self._qualified(node.name))
        elif node.kind is Is.MEMBER:
            yield Place("member", str(node.value), node.name)
        elif node.callee:
            yield Place("result", self._qualified(node.callee))


def _alternatives(value: Node) -> Iterator[Node]:
    """Yield the expressions whose value this one can have. A pointer stays the same value when it is moved along."""
    pending = [value]
    while pending:
        node = pending.pop().bare
        first = node.children[0].bare if node.children else node
        if node.kind is Is.CHOICE:
            pending += node.children[1:]
        elif node.name == "," or (node.kind is Is.ASSIGN and node.name == "="):
            pending.append(node.children[1])
        elif node.kind in (Is.BINARY, Is.UNARY) and node.type.is_address and node.name.strip("x") in "++--":
            pending += (side for side in node.children if side.type.is_address)
        elif node.kind is Is.UNARY and node.name == "&" and (first.kind is Is.INDEX or _is_dereference(first)):
            pending.append(first.children[0])
        else:
            yield node


def _is_dereference(node: Node) -> bool:
    return node.kind is Is.UNARY and node.name == "*"


def _checked_pointer(condition: Node) -> Node | None:
    node = condition.without(Is.PARENS)
    if node.type.kind is Kind.POINTER:
        return node
    if node.is_comparison and node.children[0].type.kind is Kind.POINTER:
        left, right = node.children
        if right.bare.kind is Is.CONSTANT:
            return left
        if left.bare.kind is Is.CONSTANT:
            return right
    return None
