"""The typed tree of a function's body. The instrumenter, the CFG and the analyses all read this one tree."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from enum import Enum, auto
from functools import cached_property
from typing import Any, TypeVar

from ocelot_lsp.frontend.ctype import VOID, CType

T = TypeVar("T")

COMPARISONS = frozenset({"<", ">", "<=", ">=", "==", "!="})


class Is(Enum):
    """What a node is. The comment gives its children, and what `name` and `value` hold."""

    CONSTANT = auto()  # value; name, if it is an enumerator. A whole constant expression is one node.
    STRING = auto()  # value: its bytes
    LOCAL = auto()  # name; value: the offset of its declaration. Parameters too.
    GLOBAL = auto()  # name
    FUNCTION = auto()  # name
    MEMBER = auto()  # base; name; value: the record's key
    INDEX = auto()  # base, index
    CALL = auto()  # callee, arguments
    UNARY = auto()  # operand; name: the operator, with "x++" and "x--" for the postfix ones
    BINARY = auto()  # left, right; name: the operator
    ASSIGN = auto()  # left, right; name: the operator
    CHOICE = auto()  # condition, then, else
    ELVIS = auto()  # GNU `a ?: b`
    CAST = auto()  # operand; written or implicit
    PARENS = auto()  # inner
    VA_ARG = auto()  # the va_list
    INITIALISER = auto()  # items
    LITERAL = auto()  # the initialiser of a compound literal
    STATEMENTS = auto()  # GNU `({ ... })`: a block
    OTHER = auto()  # whatever is evaluated inside it

    BLOCK = auto()  # statements
    DECLARE = auto()  # the initialiser, if any; name; value: the offset that LOCAL nodes refer to
    STATIC = auto()  # as DECLARE, for a static local
    IF = auto()  # condition, then, else
    WHILE = auto()  # condition, body
    DO = auto()  # body, condition
    FOR = auto()  # start, condition, step, body
    SWITCH = auto()  # subject, body
    CASE = auto()  # value, the end of a GNU range if any, statement
    DEFAULT = auto()  # statement
    LABEL = auto()  # statement; name
    GOTO = auto()  # name; or the address of a computed goto
    BREAK = auto()
    CONTINUE = auto()
    RETURN = auto()  # the value, if any
    ASM = auto()
    NOTHING = auto()  # an empty statement, or an absent part of IF or FOR


@dataclass(frozen=True, eq=False)
class Node:
    kind: Is
    start: int  # byte offsets into the preprocessed text
    end: int
    type: CType = VOID
    children: tuple["Node", ...] = ()
    name: str = ""
    value: int | float | bytes | str | None = None

    def walk(self) -> Iterator["Node"]:
        """This node and all below it, in source order. Trees can be deeper than Python's stack."""
        return iter(self._all_of_block) if self.kind is Is.BLOCK else self._walk()

    @cached_property
    def _all_of_block(self) -> tuple["Node", ...]:
        """A function's body is walked many times."""
        return tuple(self._walk())

    def remembered(self, summarise: Callable[["Node"], T]) -> T:
        """Return `summarise(self)`, which runs only once. In a large file, thousands of functions reach one body."""
        if summarise not in self._summaries:
            self._summaries[summarise] = summarise(self)
        summary: T = self._summaries[summarise]
        return summary

    @cached_property
    def _summaries(self) -> dict[object, Any]:
        return {}

    @cached_property
    def names_used(self) -> frozenset[str]:
        """The functions and the global variables that it names."""
        return frozenset(node.name for node in self.walk() if node.kind in (Is.FUNCTION, Is.GLOBAL))

    @cached_property
    def fields_used(self) -> frozenset[str]:
        return frozenset(node.name for node in self.walk() if node.kind is Is.MEMBER)

    @cached_property
    def callees(self) -> tuple[str, ...]:
        """The functions that it calls directly, in source order."""
        return tuple(dict.fromkeys(filter(None, (node.callee for node in self.walk()))))

    @cached_property
    def names_called(self) -> frozenset[str]:
        """The names of the functions that it calls, and of the pointers that it calls through."""
        return frozenset(node.children[0].bare.name for node in self.walk() if node.kind is Is.CALL)

    @cached_property
    def size(self) -> int:
        """The number of its nodes."""
        return sum(1 for _ in self.walk())

    def _walk(self) -> Iterator["Node"]:
        pending = [self]
        while pending:
            node = pending.pop()
            yield node
            pending.extend(reversed(node.children))

    def without(self, *kinds: Is) -> "Node":
        """Return what is inside any wrappers of these kinds."""
        node = self
        while node.kind in kinds:
            node = node.children[0]
        return node

    @property
    def bare(self) -> "Node":
        return self.without(Is.PARENS, Is.CAST)

    @property
    def is_constant(self) -> bool:
        """Only in an unfolded tree can a node with children be one."""
        is_operation = self.kind in (Is.PARENS, Is.UNARY, Is.BINARY, Is.CHOICE, Is.CAST)
        return self.kind is Is.CONSTANT or (is_operation and self.value is not None)

    @property
    def loop_condition(self) -> "Node":
        """The condition of a `while`, `do` or `for` statement."""
        return self.children[0 if self.kind is Is.WHILE else 1]

    @property
    def is_comparison(self) -> bool:
        return self.kind is Is.BINARY and self.name in COMPARISONS

    @property
    def callee(self) -> str:
        """The name of the function that this node calls directly, or nothing."""
        target = self.children[0].bare if self.kind is Is.CALL else None
        return target.name if target and target.kind is Is.FUNCTION else ""


def depends_on_optimiser(code: bytes) -> bool:
    """Tell whether an expression asks what the optimiser knows. The parser answers as an unoptimised build would."""
    return b"__builtin_constant_p" in code or b"object_size" in code
