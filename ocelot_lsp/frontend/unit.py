"""What the front end knows about one source, as plain data."""

import re
from collections.abc import Callable, Collection, Iterable, Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import TypeVar

from ocelot_lsp.frontend.ctype import CType, Record
from ocelot_lsp.frontend.goals import Flow, Goal
from ocelot_lsp.frontend.mutants import Mutant
from ocelot_lsp.frontend.preprocess import Preprocessed
from ocelot_lsp.frontend.tree import Node

T = TypeVar("T")

_FUNCTIONS_OF_A_HUGE_UNIT = 1000


@dataclass(frozen=True)
class Parameter:
    name: str
    type: CType  # as declared: an array has not decayed
    offset: int = 0  # of its name, which is how LOCAL nodes refer to it
    start: int = 0
    end: int = 0


@dataclass(frozen=True)
class Definition:
    """A function that is defined outside the system headers."""

    name: str
    start: int
    name_offset: int
    body_start: int
    end: int
    in_source: bool  # and not in a header
    inline_only: bool  # C99 `inline`, which emits no symbol by itself
    needs_result_used: bool  # an attribute lets the compiler drop, or warn about, a call whose result is ignored


@dataclass(frozen=True)
class Signature:
    name: str
    type: CType
    parameters: tuple[Parameter, ...]

    @property
    def result(self) -> CType:
        return self.type.inner

    @property
    def is_variadic(self) -> bool:
        return self.type.variadic or any(each.type.is_va_list for each in self.parameters)


@dataclass(frozen=True)
class Helper:
    """A static function as seen from a public one that reaches it."""

    name: str
    goals: tuple[Goal, ...]  # its entry and its branches, with ids that follow those of the caller's own goals
    is_owned: bool  # this caller is the first to search for its branches, and the only one to get its mutants

    def own_numbering(self, callers_goals: int) -> int:
        """Given a set of the caller's goals, return those that lie in the helper, as the helper numbers them."""
        return callers_goals >> self.goals[0].id & (1 << len(self.goals)) - 1

    def callers_numbering(self, own_goals: int) -> int:
        return (own_goals & (1 << len(self.goals)) - 1) << self.goals[0].id


@dataclass(frozen=True)
class Function:
    signature: Signature
    body: Node
    flow: Flow
    mentions: frozenset[str]  # the functions and variables of this unit that it names
    error: str  # the first one that the parser found in it
    mutants: tuple[Mutant, ...] = ()  # only of a target
    helpers: tuple[Helper, ...] = ()  # only of a public target
    copied: tuple[str, ...] = ()  # the other functions that hold its mutants, or that lead to those

    @property
    def name(self) -> str:
        return self.signature.name

    @property
    def goals(self) -> tuple[Goal, ...]:
        return self.flow.goals

    @cached_property
    def all_goals(self) -> tuple[Goal, ...]:
        """Its own goals and then its helpers', so that each stands at its id."""
        return (*self.goals, *(goal for helper in self.helpers for goal in helper.goals))

    @property
    def own_goal_set(self) -> int:
        return (1 << len(self.goals)) - 1

    @property
    def helper_goal_set(self) -> int:
        return (1 << len(self.all_goals)) - (1 << len(self.goals))

    @property
    def owned_helpers(self) -> list[str]:
        return [helper.name for helper in self.helpers if helper.is_owned]


@dataclass(frozen=True)
class Variable:
    """A variable that this unit defines at file scope."""

    name: str
    type: CType
    initialiser: Node | None
    mentions: frozenset[str]


@dataclass(frozen=True)
class External:
    """A function or variable that this unit uses and does not define."""

    signature: Signature  # a variable has no parameters
    symbol: str  # as the linker knows it
    offset: int
    system: bool  # a system header declares it
    declared: bool  # at file scope, where a test can see it
    returns: bool


@dataclass(frozen=True)
class Parse:
    """What the parser's child answers. Bodies are read only for what the wanted functions can reach."""

    definitions: dict[str, Definition]
    extents: dict[str, tuple[int, int]]  # of those, and of the variables that are defined there
    declarations: dict[str, list[tuple[int, int]]]  # the extents of all that declare each name, outside system headers
    signatures: dict[str, Signature]  # of the source's own functions
    functions: dict[str, Function]
    variables: dict[str, Variable]
    externals: dict[str, External]
    records: dict[str, Record]
    always_linked: frozenset[str]  # constructors, and what tables of functions keep in any program
    names: frozenset[str]  # all that the user's files define at file scope: tags and enumerators too
    tags: frozenset[str]  # those of the names that are only tags
    exported: frozenset[str]  # the functions and variables that other files can link to
    weak: frozenset[str]  # the functions and variables, defined here or not, that are weak symbols
    aliases: frozenset[str]  # those that are a second name for another
    returning_twice: frozenset[str]  # the functions that are declared to return twice, as `setjmp` does
    enumerators: dict[str, int]
    errors: tuple[str, ...]  # outside the system headers


@dataclass(frozen=True)
class Unit(Parse):
    preprocessed: Preprocessed

    @property
    def is_huge(self) -> bool:
        """Whether compiling it takes so much memory that two compilers should not do so at once."""
        return len(self.functions) > _FUNCTIONS_OF_A_HUGE_UNIT

    def reach(self, names: Iterable[str]) -> list[str]:
        """Return the functions and variables of this unit that `names` lead to, the nearest first."""
        mentions = self._mentions
        found = [name for name in dict.fromkeys(names) if name in mentions]
        seen = set(found)
        for name in found:
            if not seen.issuperset(mentions[name]):
                found += (new := [each for each in mentions[name] if each not in seen])
                seen.update(new)
        return found

    @cached_property
    def _mentions(self) -> dict[str, list[str]]:
        parts: dict[str, Function | Variable] = {**self.variables, **self.functions}
        return {name: sorted(part.mentions) for name, part in parts.items()}

    def gathered(self, names: Iterable[str], find: Callable[[Node], Collection[T]]) -> Iterator[T]:
        """Yield what `find` finds in each tree that `names` lead to. Each tree is looked at only once."""
        for tree in self.trees(self.reach(names)):
            yield from tree.remembered(find)

    def leading_to(self, names: Iterable[str]) -> set[str]:
        """Return the functions and variables whose reach has one of `names`, which includes those themselves."""
        found = list(seen := set(names))
        for name in found:
            found += (new := self._mentioned_by.get(name, set()) - seen)
            seen |= new
        return seen

    @cached_property
    def _mentioned_by(self) -> dict[str, set[str]]:
        found: dict[str, set[str]] = {}
        for name in (*self.functions, *self.variables):
            for mentioned in (self.functions.get(name) or self.variables[name]).mentions:
                found.setdefault(mentioned, set()).add(name)
        return found

    def mentions(self, name: str) -> bool:
        """Anywhere: in a header's declaration too."""
        return bool(re.search(rb"%b(?<![\w$].{%d})\b" % (word := name.encode(), len(word)), self.preprocessed.text))

    def trees(self, reach: Iterable[str]) -> Iterator[Node]:
        for name in reach:
            if tree := self.functions[name].body if name in self.functions else self.variables[name].initialiser:
                yield tree

    def externals_of(self, reach: Iterable[str]) -> list[str]:
        used = self._externals_used
        return sorted(set[str]().union(*(used[name] for name in used.keys() & reach)))

    @cached_property
    def _externals_used(self) -> dict[str, set[str]]:
        """The external names in each function and variable that has some."""
        named = ((name, tree.names_used) for name in self._mentions for tree in self.trees([name]))
        return {name: used for name, all_used in named if (used := self.externals.keys() & all_used)}
