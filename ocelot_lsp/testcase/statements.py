"""The statements of a test. Their expressions are C already, since those are the same in every framework."""

from collections.abc import Callable
from dataclasses import dataclass, fields, replace
from enum import Enum, auto
from typing import TypeVar


@dataclass(frozen=True)
class Declare:
    declarator: str  # with its type, as in "char text[4]"
    value: str  # empty for none
    remark: str = ""


@dataclass(frozen=True)
class Assign:
    """Sets a global, a field, or a stub's reply."""

    target: str
    value: str


@dataclass(frozen=True)
class Call:
    """Evaluates an expression for its effect."""

    expression: str


@dataclass(frozen=True)
class Release:
    function: str
    argument: str


@dataclass(frozen=True)
class ForLoop:
    head: str  # as in "for (long i = 1; i < count; i++)"
    expression: str


@dataclass(frozen=True)
class Remark:
    text: str


class AssertKind(Enum):
    """What an assertion says of its `actual` expression."""

    SIGNED = auto()  # it equals the expected integer
    UNSIGNED = auto()
    TRUE = auto()
    FALSE = auto()
    NULL = auto()
    NOT_NULL = auto()
    POINTER = auto()  # it equals the expected address
    STRING = auto()
    BYTES = auto()  # its first `bound` bytes are the expected ones
    REAL = auto()  # it equals the expected number, or comes within `bound` of it
    NAN = auto()


@dataclass(frozen=True)
class Assert:
    kind: AssertKind
    actual: str
    expected: str = ""
    bound: str = ""  # a length, or a tolerance
    size: int = 0  # of a real number, in bytes


@dataclass(frozen=True)
class Fail:
    message: str


@dataclass(frozen=True)
class If:
    condition: str
    then: tuple["Statement", ...]
    otherwise: tuple["Statement", ...] = ()


@dataclass(frozen=True)
class DoWhile:
    body: tuple["Statement", ...]
    condition: str


Statement = Declare | Assign | Call | Release | ForLoop | If | DoWhile | Remark | Assert | Fail
S = TypeVar("S", bound=Statement)


def with_code(statement: S, change: Callable[[str], str]) -> S:
    """Apply a change to each piece of C in the statement."""
    if isinstance(statement, Remark | Fail):
        return statement
    if isinstance(statement, If):
        then, otherwise = (
            tuple(with_code(each, change) for each in arm) for arm in (statement.then, statement.otherwise)
        )
        return replace(statement, condition=change(statement.condition), then=then, otherwise=otherwise)
    if isinstance(statement, DoWhile):
        body = tuple(with_code(each, change) for each in statement.body)
        return replace(statement, body=body, condition=change(statement.condition))
    code = {each.name: getattr(statement, each.name) for each in fields(statement) if each.name != "remark"}
    return replace(statement, **{name: change(text) for name, text in code.items() if isinstance(text, str)})  # type: ignore[arg-type]


def code_of(statement: Statement) -> str:
    """Return all the C in the statement, for a search through it."""
    if isinstance(statement, Remark | Fail):
        return ""
    if isinstance(statement, If):
        return " ".join([statement.condition, *map(code_of, (*statement.then, *statement.otherwise))])
    if isinstance(statement, DoWhile):
        return " ".join([*map(code_of, statement.body), statement.condition])
    return " ".join(text for name, text in vars(statement).items() if isinstance(text, str) and name != "remark")
