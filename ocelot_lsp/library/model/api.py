"""The API model as data."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field, replace
from enum import Enum
from functools import cached_property

from ocelot_lsp.frontend.ctype import VOID, CType, Kind
from ocelot_lsp.library.code.headers import Constant, Declaration

# The slots of a call that follow its parameters, as in runtime/driver.h.
RESULT, CALLS, STDOUT, STDERR, SLOTS = range(20, 25)
MAX_PARAMETERS = RESULT
ANY_NUMBER = (-(1 << 63), (1 << 63) - 1)
NOT_NULL = (1, ANY_NUMBER[1])
MAX_INPUT = 200_000  # bytes
ITEM_COUNT = 512

# The types of object that do not come from the library's headers.
MEMORY, STREAM, DESCRIPTOR = "void *", "FILE *", "file descriptor"


class Role(Enum):
    """What a parameter or a result is. The values are the words of `ocelot model` and of the settings."""

    NOTHING = "nothing"
    NUMBER = "number"
    REAL = "real"
    LENGTH = "length"  # of the buffer in the slot `buffer`; the test passes it by address if its type is a pointer
    INPUT = "input"  # a string, bytes, or an array
    OUTPUT = "output"
    OBJECT = "object"
    VARIABLE = "variable"  # the address of a number, a pointer or a struct, which the call fills in
    CALLBACK = "callback"
    ITEM = "item"  # a pointer that the library only keeps or hands back
    PATH = "path"
    FIXED = "fixed"  # always the same expression
    POINTER = "pointer"  # a result of which a test can only see where it points


class Evidence(Enum):
    """Where an entry of the model comes from. The earlier overrule the later."""

    SETTINGS = "settings"
    RUNS = "runs"
    CALLERS = "callers"
    BODY = "body"
    TYPE = "type"
    NAME = "name"


class Size(Enum):
    """How a test learns how many bytes a call has left in a buffer."""

    NONE = ""
    LENGTH = "length"  # the call has changed the length that it was given by address
    REMAINDER = "remainder"  # it has counted a member down
    RESULT = "result"
    STRING = "string"
    USED = "used"  # up to the last byte that is not zero
    WHOLE = "whole"


class Duty(Enum):
    """What the library wants from a callback."""

    LISTEN = "listen"
    ALLOCATE = "allocate"
    FREE = "free"
    COMPARE = "compare"
    EQUAL = "equal"
    HASH = "hash"
    CLASSIFY = "classify"  # a character
    SUPPLY = "supply"  # input


@dataclass(frozen=True, eq=False)
class Callback:
    name: str  # of the function that the tests define
    type: CType
    duty: Duty
    parameter_names: tuple[str, ...]

    @property
    def reply(self) -> str:
        """The variable that holds its result, if a test chooses that."""
        return f"{self.name}_result" if self.duty is Duty.LISTEN and self.type.inner.is_integer else ""


@dataclass(frozen=True, kw_only=True, eq=False)
class Parameter:
    name: str
    type: CType = VOID
    role: Role = Role.NOTHING
    nullable: bool = False
    object_type: str = ""  # of the object that it takes or gives

    buffer: int | None = None  # of a length: the slot of what it measures
    is_string: bool = False
    is_list: bool = False  # of strings
    size: Size = Size.NONE  # of what the call leaves there

    choices: tuple[Constant, ...] = ()  # a nameless one is a number that the code compares it with
    is_closed: bool = False  # only the choices are legal
    has_flags: bool = False
    limits: tuple[int, int] = (0, 0)  # of a number, or of a buffer's size

    releases: bool = False
    takes: bool = False  # the library releases it from now on
    is_borrowed: bool = False  # the library releases what the call gives
    is_view: bool = False  # it only refers to what its maker was given, so no call may change it

    callback: Callback | None = None
    functions: tuple[str, ...] = ()  # the public ones that can be passed in the callback's place
    expression: str = ""  # of a fixed argument

    # A parameter with one of these is no argument. The test sets it before the call.
    owner: int | None = None  # the slot of the struct that it is a member of
    variable: str = ""  # a variable of the test file
    start_of: int | None = None  # the slot of the variable that starts with this object

    evidence: Mapping[str, Evidence] = field(default_factory=dict)  # by the name of a setting

    @property
    def is_argument(self) -> bool:
        return self.owner is None and self.start_of is None and not self.variable

    @property
    def is_by_address(self) -> bool:
        return self.role is Role.LENGTH and self.type.kind is Kind.POINTER

    @property
    def element(self) -> CType:
        return self.type.inner

    @property
    def holds_bytes(self) -> bool:
        return self.type.kind is Kind.POINTER and (self.element.is_byte or self.element.kind is Kind.VOID)

    def changed(self, setting: str, evidence: Evidence, **changes: object) -> "Parameter":
        """Return it with the changes, unless better evidence has settled that entry."""
        order = list(Evidence)
        if order.index(self.evidence.get(setting, Evidence.NAME)) < order.index(evidence):
            return self
        return replace(self, evidence={**self.evidence, setting: evidence}, **changes)  # type: ignore[arg-type]


@dataclass(frozen=True, kw_only=True, eq=False)
class Operation:
    """What one step of a program can do: call a public function or macro, read a member, or use a helper."""

    name: str
    parameters: tuple[Parameter, ...]
    result: Parameter
    declaration: Declaration | None = None  # of a public function or macro
    pattern: str = ""  # of its C, with {0} for the first argument, unless it is a plain call
    success: tuple[int, int] = ANY_NUMBER
    is_status: bool = False  # its result says how it went, and counts nothing
    after: str = ""  # the function that has to be called first
    is_searched: bool = True
    is_reentrant: bool = False  # a callback may call it
    nested: str = ""  # the function that it has the next callback call
    only_reads: bool = False  # so it can show the state of an object

    def slot(self, index: int) -> Parameter | None:
        if index == RESULT:
            return self.result
        return self.parameters[index] if index < len(self.parameters) else None

    def with_role(self, *roles: Role) -> list[int]:
        return [at for at, parameter in enumerate(self.parameters) if parameter.role in roles]

    def length_of(self, buffer: int) -> int | None:
        return next((at for at, parameter in enumerate(self.parameters) if parameter.buffer == buffer), None)

    def with_slot(self, index: int, parameter: Parameter) -> "Operation":
        if index == RESULT:
            return replace(self, result=parameter)
        return replace(self, parameters=(*self.parameters[:index], parameter, *self.parameters[index + 1 :]))

    @property
    def objects_given(self) -> Iterator[tuple[int, str]]:
        """The slots in which it gives an object, each with its type."""
        for at, parameter in enumerate(self.parameters):
            if parameter.role is Role.VARIABLE and parameter.object_type:
                yield at, parameter.object_type
        if self.result.object_type:
            yield RESULT, self.result.object_type

    def call(self, arguments: list[str]) -> str:
        return self.pattern.format(*arguments) if self.pattern else f"{self.name}({', '.join(arguments)})"


class TypeKind(Enum):
    """In the order of `enum type_kind` in runtime/model.h."""

    POINTER = 0
    MEMORY = 1
    STRUCT = 2  # which the caller declares
    NUMBER = 3
    STREAM = 4
    DESCRIPTOR = 5


@dataclass(frozen=True)
class ObjectType:
    name: str
    kind: TypeKind
    release: str = ""  # an operation
    evidence: Evidence = Evidence.NAME  # of that


@dataclass(frozen=True, eq=False)
class Api:
    operations: tuple[Operation, ...]
    types: Mapping[str, ObjectType]
    skipped: Mapping[str, str]  # the public functions that no program can call, and why

    @cached_property
    def index(self) -> dict[str, int]:
        return {operation.name: at for at, operation in enumerate(self.operations)}

    @cached_property
    def callbacks(self) -> list[Callback]:
        found = (parameter.callback for operation in self.operations for parameter in operation.parameters)
        return list(dict.fromkeys(filter(None, found)))

    def named(self, name: str) -> Operation:
        return self.operations[self.index[name]]

    def with_operation(self, operation: Operation) -> "Api":
        at = self.index[operation.name]
        return replace(self, operations=(*self.operations[:at], operation, *self.operations[at + 1 :]))

    def with_release(self, object_type: str, name: str, evidence: Evidence) -> "Api":
        api = replace(
            self,
            types={**self.types, object_type: ObjectType(object_type, self.types[object_type].kind, name, evidence)},
        )
        return api.releasing(name, object_type, evidence)

    def releasing(self, name: str, object_type: str, evidence: Evidence) -> "Api":
        """Note that a function releases its last parameter of this type."""
        operation = self.named(name)
        at = [at for at in operation.with_role(Role.OBJECT) if operation.parameters[at].object_type == object_type][-1]
        parameter = operation.parameters[at].changed("ownership", evidence, releases=True)
        return self.with_operation(replace(operation.with_slot(at, parameter), only_reads=False))
