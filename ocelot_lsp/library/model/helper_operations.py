"""The operations that are not the library's: real files and streams, `free`, and reading a public member."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace

from ocelot_lsp.frontend.ctype import CHAR, INT, LONG, VOID, CType, Kind, pointer_to
from ocelot_lsp.library.model import vocabulary
from ocelot_lsp.library.model.api import (
    ANY_NUMBER,
    DESCRIPTOR,
    MAX_INPUT,
    MEMORY,
    NOT_NULL,
    STREAM,
    Api,
    Duty,
    Evidence,
    ObjectType,
    Operation,
    Parameter,
    Role,
    Size,
    TypeKind,
)
from ocelot_lsp.library.model.structs import Struct, record_behind

WRITE_FILE, LIVE_ALLOCATIONS = "write_file", "live_allocations"
BUILT_IN_TYPES = {
    MEMORY: ObjectType(MEMORY, TypeKind.MEMORY, "free", Evidence.TYPE),
    STREAM: ObjectType(STREAM, TypeKind.STREAM, "fclose", Evidence.TYPE),
    DESCRIPTOR: ObjectType(DESCRIPTOR, TypeKind.DESCRIPTOR, "close", Evidence.TYPE),
}
_MAX_READ_MEMBERS = 12  # of one struct

_CONSTANT_TEXT = pointer_to(CHAR.qualified(const=True))
_NOTHING = Parameter(name="result")
_STRING_RESULT = Parameter(name="result", type=_CONSTANT_TEXT, role=Role.POINTER, is_string=True, size=Size.STRING)
_PATH = Parameter(name="path", type=_CONSTANT_TEXT, role=Role.PATH, limits=(0, 1))
_STREAM = Parameter(
    name="stream",
    type=pointer_to(CType(Kind.RECORD, "FILE", typedefs=frozenset({"FILE"}))),
    role=Role.OBJECT,
    object_type=STREAM,
)
_DESCRIPTOR = Parameter(name="descriptor", type=INT, role=Role.OBJECT, object_type=DESCRIPTOR)
_MEMORY = Parameter(name="memory", type=pointer_to(VOID), role=Role.OBJECT, object_type=MEMORY)


def _release(name: str, parameter: Parameter) -> Operation:
    return Operation(name=name, parameters=(replace(parameter, releases=True),), result=_NOTHING, is_searched=False)


def helper_operations(public: Sequence[Operation]) -> Iterator[Operation]:
    slots = [each for operation in public for each in (*operation.parameters, operation.result)]
    types = {each.object_type for each in slots}
    if MEMORY in types:
        yield _release("free", _MEMORY)
    if STREAM in types:
        text = Parameter(name="text", type=_CONSTANT_TEXT, role=Role.INPUT, is_string=True, limits=(0, MAX_INPUT))
        yield Operation(name="stream_of", parameters=(text,), result=_STREAM, success=NOT_NULL)
        yield Operation(
            name="contents_of", parameters=(_STREAM,), result=_STRING_RESULT, is_searched=False, only_reads=True
        )
        yield _release("fclose", _STREAM)
    if DESCRIPTOR in types:
        pattern = "open({0}, O_RDWR | O_CREAT, 0600)"
        yield Operation(
            name="open", parameters=(_PATH,), result=_DESCRIPTOR, pattern=pattern, success=(0, ANY_NUMBER[1])
        )
        yield _release("close", _DESCRIPTOR)
    if DESCRIPTOR in types or any(each.role is Role.PATH for each in slots):
        data = Parameter(
            name="contents", type=pointer_to(VOID.qualified(const=True)), role=Role.INPUT, limits=(0, MAX_INPUT)
        )
        size = Parameter(name="size", type=LONG, role=Role.LENGTH, buffer=1)
        yield Operation(name=WRITE_FILE, parameters=(_PATH, data, size), result=_NOTHING)
    if any(each.callback and each.callback.duty is Duty.ALLOCATE for each in slots):
        count = Parameter(name="result", type=INT, role=Role.NUMBER)
        yield Operation(name=LIVE_ALLOCATIONS, parameters=(), result=count, pattern=LIVE_ALLOCATIONS, is_searched=False)


def can_be_nested(operation: Operation) -> bool:
    """Say whether a test can have a callback make this call: it takes an object, and at most one number."""
    roles = [each.role for each in operation.parameters]
    is_plain = roles in ([Role.OBJECT], [Role.OBJECT, Role.NUMBER]) and operation.result.role in (
        Role.NOTHING,
        Role.NUMBER,
    )
    return is_plain and operation.parameters[0].type.kind is Kind.POINTER


def with_nested_calls(api: Api) -> Api:
    """Add for each function that a callback may call an operation that has the next callback do so."""
    return replace(api, operations=(*api.operations, *_nested_calls(api.operations)))


def _nested_calls(public: Sequence[Operation]) -> Iterator[Operation]:
    if any(
        each.callback and each.callback.duty is Duty.LISTEN for operation in public for each in operation.parameters
    ):
        for operation in (each for each in public if each.is_reentrant and each.is_searched):
            number = "{1}" if len(operation.parameters) > 1 else "0"
            yield Operation(
                name=f"{operation.name}_in_callback",
                parameters=tuple(replace(each, nullable=False) for each in operation.parameters),
                result=_NOTHING,
                pattern=f"in_next_callback(call_{operation.name}, {{0}}, {number})",
                nested=operation.name,
            )


def member_readers(structs: Iterable[Struct], public: Sequence[Operation]) -> Iterator[Operation]:
    """Yield an operation for each member that callers are meant to read.

    Those are the members of a struct that callers also set, or that no function takes, so that it has no getters.
    Of any other struct they are only those that tell what went wrong.
    """
    slots = [each for operation in public for each in (*operation.parameters, operation.result) if each.object_type]
    for struct in structs:
        own = (each for each in slots if (record := record_behind(each.type)) and record.key == struct.type.key)
        for kind in dict.fromkeys(each.object_type for each in own):
            whole = Parameter(name="object", type=pointer_to(struct.type), role=Role.OBJECT, object_type=kind)
            members = [each for each in struct.members if struct.is_plain_data or each not in struct.settable]
            if struct.takers and not struct.settable:
                members = [each for each in members if each.name in vocabulary.PROBLEMS]
            for member in members[:_MAX_READ_MEMBERS]:
                if result := _member_result(member.type):
                    yield Operation(
                        name=f"{kind}.{member.name}",
                        parameters=(whole,),
                        result=result,
                        pattern=f"({{0}})->{member.name}",
                        is_searched=False,
                        only_reads=True,
                    )


def _member_result(ctype: CType) -> Parameter | None:
    if ctype.is_number and ctype.size <= 8:
        return Parameter(name="result", type=ctype, role=Role.NUMBER if ctype.is_integer else Role.REAL)
    return _STRING_RESULT if ctype.is_address and ctype.inner.key == "char" else None
