"""Stand-ins for functions. A stub's replies are one global variable, so they are inputs like any other."""

from dataclasses import dataclass, replace
from enum import Enum
from typing import Literal

from ocelot_lsp.frontend.ctype import BYTE, INT, UNSIGNED, CType, Kind, Record, array_of, pointer_to, struct_of
from ocelot_lsp.frontend.origin import READ_REGISTER, REGISTER_HOOKS
from ocelot_lsp.frontend.unit import Parameter, Signature
from ocelot_lsp.inputs import libc
from ocelot_lsp.inputs.buffer_bounds import Sibling, find_buffer_bounds
from ocelot_lsp.inputs.usage import Facts

REPLIES = 8  # after this many calls a stub's replies start again
REGISTER_REPLIES = 32  # the reads of all registers share them
FAILING_ALLOCATION = "failing_allocation"  # the global that says which allocation fails, counting from 1
_BOOL = CType(Kind.BOOL, "_Bool", 1, key="_Bool")
# A stub's own names, and the keywords that hide behind a library's underscores.
_RESERVED = {
    "rest",
    "result",
    "error",
    "reply",
    "fitting",
    "errno",
    "int",
    "long",
    "short",
    "signed",
    "unsigned",
    "default",
}


class Way(Enum):
    """How calls reach the stub."""

    DEFINED = "defined"  # nothing else defines the name
    REDIRECTED = "redirected"  # by a macro, since Check itself needs the real function
    CALLBACK = "callback"  # through a pointer that the test passes
    VARIABLE = "variable"  # not a function, but storage for a variable that nothing defines


@dataclass(frozen=True)
class StubOutput:
    """A parameter that the stub can write through."""

    name: str
    type: CType  # of the reply's field
    form: Literal["value", "string", "object", "array"]  # a value is always written, and the rest only when given
    length: str = ""  # the parameter that says how many elements fit
    is_cleared: bool = False  # what a reply leaves out is zeroed


class LoggedAs(Enum):
    NUMBER = "number"
    POINTER = "pointer"  # by what it is, and not by what it points to
    STRING = "string"
    BYTES = "bytes"
    OBJECT = "object"  # by the fields, or the number, that it points to
    STRUCT = "struct"  # by its fields
    FORMATTED = "formatted"  # by the text that this format and the arguments after it make
    MODE = "mode"  # the argument that `open` takes only when it creates a file


@dataclass(frozen=True)
class Logged:
    """An argument that a stub logs, or a part of one."""

    label: str  # the C for it inside the stub
    type: CType
    form: LoggedAs
    size: str = ""  # the C for its number of bytes
    parts: tuple["Logged", ...] = ()


@dataclass(frozen=True)
class Stub:
    signature: Signature  # with a usable name for each parameter
    way: Way
    returns: bool = True
    is_expected: bool = True  # or else it exists only so that a table of functions links
    sets_errno: bool = False
    replies: int = REPLIES
    pointer: str = ""  # what the code calls a callback through
    outputs: tuple[StubOutput, ...] = ()
    indirection: int = 0  # of a variable: how many pointers the source reaches it through
    table: tuple[str, str] | None = None  # of a variable: the start and the end of the table that it is one of
    logged: tuple[Logged, ...] | None = None  # one for each argument; None if it only counts its calls
    is_spy: bool = False  # it logs the call, and passes it on to the real function
    is_allocator: bool = False  # no test asserts its calls
    replaces: str = ""  # the function of the source whose calls the host copy turns to it

    @property
    def is_hook(self) -> bool:
        """Whether it stands for the registers. templates/registers.c.j2 defines those stubs."""
        return self.name in REGISTER_HOOKS

    @property
    def is_logged(self) -> bool:
        return self.logged is not None

    @property
    def name(self) -> str:
        return self.signature.name

    @property
    def function(self) -> str:
        return f"stub_{self.name}" if self.way is Way.REDIRECTED else self.name

    @property
    def state(self) -> str:
        """The variable that holds its replies and counts its calls, if it has one."""
        has_state = self.returns and self.way is not Way.VARIABLE and not self.is_spy
        return f"{self.replaces or self.name}_stub" if has_state else ""

    @property
    def head(self) -> str:
        """The stub's declarator."""
        ctype = self.signature.type
        if self.way is Way.VARIABLE:
            return ctype.declare(self.name, exactly=True)
        listed = [
            parameter.type.decayed().declare(parameter.name, exactly=True) for parameter in self.signature.parameters
        ]
        inside = ctype.parameter_list(listed)
        return ctype.inner.declare(f"{self.function}({inside})", exactly=True)

    @property
    def remembered(self) -> list[tuple[str, CType]]:
        """The numbers among its arguments, which it keeps from its last call for the test to check."""
        parameters = self.signature.parameters if self.way is not Way.REDIRECTED and not self.is_hook else ()
        return [(p.name, p.type.qualified(const=False)) for p in parameters if p.type.is_number]

    @property
    def unused(self) -> list[str]:
        used = {name for output in self.outputs for name in (output.name, output.length)} | {self.transfer_limit}
        used.update(name for name, _ in self.remembered)
        used.update(each.label for each in self.logged or () if each.parts or each.form is not LoggedAs.STRUCT)
        used.update(part.partition("->")[0] for part in self.vectors or ())
        return [
            parameter.name for parameter in self.signature.parameters if parameter.name not in used or not self.returns
        ]

    @property
    def transfer_limit(self) -> str:
        """The parameter that the result may not exceed, for `read`, `write` and their kin."""
        is_transfer = self.way is Way.REDIRECTED and self.name in libc.TRANSFER
        return self.signature.parameters[2].name if is_transfer else ""

    @property
    def vectors(self) -> tuple[str, str] | None:
        """The C for the buffers that `readv` or `recvmsg` fills, and for their number."""
        names = [parameter.name for parameter in self.signature.parameters]
        if self.way is Way.REDIRECTED and self.name == "readv":
            return names[1], names[2]
        if self.way is Way.REDIRECTED and self.name == "recvmsg":
            return f"{names[1]}->msg_iov", f"{names[1]}->msg_iovlen"
        return None

    @property
    def macro(self) -> str:
        """The definition that makes the source reach a variable through pointers."""
        return f"#define {self.name} ({'*' * self.indirection}stub_{self.name})"

    @property
    def result_bounds(self) -> tuple[int, int] | None:
        """What the real function is known to return."""
        if self.way is not Way.REDIRECTED or self.name not in libc.HARMFUL or not self.signature.result.signed:
            return None
        return -1, 0 if self.name in libc.STATUS else (1 << 31) - 1

    @property
    def reply(self) -> list[tuple[str, CType]]:
        """The fields of one reply."""
        result = self.signature.result
        if self.is_hook:
            return [("result", result), ("stays", _BOOL)] if self.name == READ_REGISTER else []
        members = [] if result.kind is Kind.VOID else [("result", result.qualified(const=False))]
        if self.sets_errno:
            members.append(("error", INT))
        for output in self.outputs:
            members.append((output.name, output.type))
            if output.length:
                members.append((f"{output.name}_count", UNSIGNED))
        return members

    def state_records(self) -> tuple[CType, dict[str, Record]]:
        """Return the type of its state, as the template declares it, and the records that this type needs."""
        reply, reply_record = struct_of(f"{self.state} reply", self.reply)
        replies = [("reply", array_of(reply, self.replies))] if self.reply else []
        remembered = [(f"last_{name}", ctype) for name, ctype in self.remembered]
        state, record = struct_of(self.state, [("calls", UNSIGNED), *replies, *remembered])
        return state, {reply.key: reply_record, state.key: record}


def can_stub(ctype: CType) -> bool:
    """Say whether a test can write a definition of this type."""
    if ctype.kind is not Kind.FUNCTION:
        return ctype.nameable and (ctype.size > 0 or ctype.kind is Kind.ARRAY)
    parts = (ctype.inner, *ctype.parameters)
    return (
        all(part.nameable and (part.size > 0 or part.kind is Kind.VOID) for part in parts)
        and ctype.inner.kind is not Kind.OTHER
    )


def make_stub(
    signature: Signature, way: Way, *, returns: bool = True, is_expected: bool = True, sets_errno: bool = False
) -> Stub:
    names = [_parameter_name(parameter) for parameter in signature.parameters]
    parameters = tuple(
        replace(parameter, name=name if names.count(name) == 1 else f"{name}{names[: at + 1].count(name)}")
        for at, (parameter, name) in enumerate(zip(signature.parameters, names, strict=True))
    )
    signature = replace(signature, parameters=parameters)
    return Stub(signature, way, returns and is_expected, is_expected, sets_errno, outputs=tuple(_outputs(signature)))


def _parameter_name(parameter: Parameter) -> str:
    """Return its own without the library's underscores, or one that fits its type."""
    name, ctype = parameter.name.lstrip("_"), parameter.type.decayed()
    if name.isidentifier():
        return f"the_{name}" if name in _RESERVED else name
    if ctype.kind is not Kind.POINTER:
        return "size" if "size_t" in ctype.typedefs else "value"
    if ctype.inner.kind is Kind.RECORD:
        return "object"
    return "text" if ctype.inner.key == "char" else "data"


def _outputs(signature: Signature) -> list[StubOutput]:
    siblings = [Sibling(p.name, p.type.decayed(), Facts(escapes={""})) for p in signature.parameters]
    buffer_bounds = find_buffer_bounds(siblings, fields=False)
    outputs = []
    for sibling, following in zip(siblings, [*siblings[1:], None], strict=False):
        target = sibling.type.target if sibling.type.kind is Kind.POINTER else None
        if not target or target.const or target.is_stream or target.is_va_list or not target.nameable:
            continue
        length = buffer_bounds[sibling.name].length if sibling.name in buffer_bounds else ""
        if not length and following and "size_t" in following.type.typedefs and following.type.is_integer:
            length = following.name
        if length and (target.is_number or target.kind is Kind.VOID):
            element = BYTE if target.kind is Kind.VOID else target
            outputs.append(StubOutput(sibling.name, pointer_to(element.qualified(const=True)), "array", length))
        elif target.key == "char" or (target.kind is Kind.RECORD and target.size):
            form: Literal["string", "object"] = "string" if target.key == "char" else "object"
            outputs.append(StubOutput(sibling.name, pointer_to(target.qualified(const=True)), form))
        elif target.is_number or target.kind is Kind.POINTER:
            outputs.append(StubOutput(sibling.name, target, "value"))
    return outputs
