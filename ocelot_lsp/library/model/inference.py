"""Builds the API model from the code. Runs and the user's settings correct it later."""

import re
from collections import Counter
from collections.abc import Iterator, Mapping
from dataclasses import replace

from ocelot_lsp.base.errors import Untestable
from ocelot_lsp.frontend.ctype import CHAR, INT, POINTER_SIZE, CType, Kind, pointer_to
from ocelot_lsp.frontend.tokens import words_in
from ocelot_lsp.frontend.unit import Signature
from ocelot_lsp.library.code.flows import Place, Use
from ocelot_lsp.library.code.headers import Constant
from ocelot_lsp.library.code.sources import LibraryCode
from ocelot_lsp.library.model import vocabulary
from ocelot_lsp.library.model.api import (
    ANY_NUMBER,
    DESCRIPTOR,
    MAX_INPUT,
    MAX_PARAMETERS,
    MEMORY,
    NOT_NULL,
    STREAM,
    Api,
    Duty,
    ObjectType,
    Operation,
    Parameter,
    Role,
    Size,
    TypeKind,
)
from ocelot_lsp.library.model.callbacks import Callbacks
from ocelot_lsp.library.model.helper_operations import BUILT_IN_TYPES, can_be_nested, helper_operations, member_readers
from ocelot_lsp.library.model.parameters import ParameterReader
from ocelot_lsp.library.model.structs import Struct, find_structs, record_behind

SUPPLIED = "supplied"  # the variable that holds what a reading callback hands out
_IN_CALLBACK = re.compile(
    r"(?<!not )\bbe (called|used) (from )?(from|within|inside|during|in) (an? |the )?([\w-]+ )?(handler|call-?back)",
    re.IGNORECASE,
)
_TEXT = pointer_to(CHAR.qualified(const=True))
_SIZE = CType(Kind.INTEGER, "size_t", POINTER_SIZE, key="unsigned long", typedefs=frozenset({"size_t"}))
_REPLIES = tuple(Constant("", value) for value in (0, 1, -1))


def infer_api(code: LibraryCode) -> Api:
    signatures, skipped = _public_signatures(code)
    structs = find_structs(signatures, code)
    pointers = [(each.name, each.type.decayed()) for signature in signatures.values() for each in signature.parameters]
    pointers += ((member.name, member.type) for struct in structs.values() for member in struct.settable)
    pointers = [
        (name, ctype) for name, ctype in pointers if ctype.kind is Kind.POINTER and ctype.inner.kind is Kind.FUNCTION
    ]
    callbacks = Callbacks(library_prefix(signatures), pointers, code.headers.unit.names | signatures.keys())
    inference = _Inference(code, structs, ParameterReader(code, signatures, structs, callbacks))
    operations = []
    for name, signature in signatures.items():
        try:
            operations.append(inference.operation(signature))
        except Untestable as reason:
            skipped[name] = str(reason)
    operations += (*helper_operations(operations), *member_readers(structs.values(), operations))
    return Api(tuple(operations), dict(_types(operations, structs)), skipped)


def library_prefix(names: Mapping[str, object]) -> str:
    """Return the word that most of the library's names start with, if there is one."""
    first = Counter(name.partition("_")[0].lower() for name in names if "_" in name).most_common(1)
    return first[0][0] if first and 2 * first[0][1] >= len(names) else ""


def _public_signatures(code: LibraryCode) -> tuple[dict[str, Signature], dict[str, str]]:
    declarations, signatures, skipped = code.headers.declarations, {}, {}
    missing = {
        name for name, each in declarations.items() if not (each.is_macro or each.is_inline or code.definer(name))
    }
    for name, declaration in declarations.items():
        signature, definer = declaration.signature, code.definer(name)
        wrapper = declarations.get(name.rstrip("_"))
        if name.endswith("_") and wrapper and wrapper.is_macro:
            continue  # callers are meant to use the macro
        if name in missing:
            skipped[name] = "none of the sources defines it"
        elif lacking := sorted(missing & code.flows.reach(name)):
            skipped[name] = f"none of the sources defines {lacking[0]}, which it needs"
        else:
            names = definer.parameter_names.get(name, ()) if definer else ()
            parameters = (
                replace(each, name=each.name or (names[at] if at < len(names) else "") or f"argument{at + 1}")
                for at, each in enumerate(signature.parameters)
            )
            signatures[name] = replace(signature, parameters=tuple(parameters))
    return signatures, skipped


def _types(operations: list[Operation], structs: Mapping[str, Struct]) -> Iterator[tuple[str, ObjectType]]:
    for parameter in (each for operation in operations for each in (*operation.parameters, operation.result)):
        name, record = parameter.object_type, record_behind(parameter.type)
        if name in (MEMORY, STREAM, DESCRIPTOR):
            yield name, BUILT_IN_TYPES[name]
        elif name and record and not structs[record.key].is_handle:
            yield name, ObjectType(name, TypeKind.STRUCT)
        elif name:
            yield name, ObjectType(name, TypeKind.NUMBER if parameter.type.is_integer else TypeKind.POINTER)


class _Inference:
    def __init__(self, code: LibraryCode, structs: Mapping[str, Struct], reader: ParameterReader) -> None:
        self._code = code
        self._structs = structs
        self._reader = reader

    def operation(self, signature: Signature) -> Operation:
        name = signature.name
        listed = [
            (each.name, each.type.decayed(), Place("parameter", name, at))
            for at, each in enumerate(signature.parameters)
        ]
        ends = [] if signature.type.variadic else _ends_of_ranges(signature)
        spelled = [f"{{{at}}}" for at in range(len(listed))]
        for at in ends:
            if listed[at][1].inner.is_byte:  # the model has a length in its place
                listed[at], spelled[at] = ("length", _SIZE, listed[at][2]), f"{{{at - 1}}} + {{{at}}}"
        parameters = self._reader.group(name, listed)
        for at in (each for end in ends if not listed[end - 1][1].inner.is_byte for each in (end - 1, end)):
            parameters[at] = Parameter(name=listed[at][0], type=listed[at][1], role=Role.FIXED, expression="NULL")
        if signature.type.variadic:
            parameters = self._with_variadic(name, parameters)
        for at in range(len(listed)):
            parameters += self._members(name, parameters, at)
            parameters += self._start_of(name, parameters[at], at)
        parameters += list(_for_callbacks(parameters))
        if len(parameters) > MAX_PARAMETERS:
            raise Untestable(f"it has more than {MAX_PARAMETERS} arguments and members to set")
        operation = Operation(
            name=name,
            parameters=tuple(parameters),
            result=self._reader.result(name, signature.result),
            declaration=self._code.headers.declarations[name],
            pattern=f"{name}({', '.join(spelled)})" if ends else "",
        )
        operation = with_sizes(self._with_success(operation))
        only_reads = _only_reads(operation)
        is_reentrant = bool(_IN_CALLBACK.search(operation.declaration.comment if operation.declaration else ""))
        return replace(operation, only_reads=only_reads, is_reentrant=is_reentrant and can_be_nested(operation))

    def _with_variadic(self, function: str, parameters: list[Parameter]) -> list[Parameter]:
        """A format gets one string to print. Other functions get the integers that they ask for."""
        last = parameters[-1]
        if last.role is Role.INPUT and last.is_string:
            text = Parameter(name="text", type=_TEXT, role=Role.INPUT, is_string=True, limits=(0, MAX_INPUT))
            return [*parameters[:-1], replace(last, role=Role.FIXED, expression='"%s"', nullable=False), text]
        asked = self._code.flows.variadic_types.get(function, [])
        if not asked or any(kind is not Kind.INTEGER for kind in asked):
            raise Untestable("the types of its variable arguments are not known")
        extra = (
            Parameter(name=f"extra{at + 1}", type=INT, role=Role.NUMBER, limits=(0, 1000))
            for at in range(min(len(asked), 3))
        )
        return [*parameters, *extra]

    def _members(self, function: str, parameters: list[Parameter], owner: int) -> list[Parameter]:
        """Return the members of a struct that the test sets before this call, since the call reads them."""
        record = record_behind(parameters[owner].type)
        struct = self._structs[record.key] if record else None
        if (
            not struct
            or parameters[owner].role is Role.FIXED
            or not struct.settable
            or any(
                each.object_type == parameters[owner].object_type
                for each in parameters[owner + 1 :]
                if each.is_argument
            )
        ):
            return []
        key, flows = struct.type.key, self._code.flows
        readers = flows.members_read if struct.is_plain_data else flows.reach(function)
        read = {
            member for each in readers for record_key, member in flows.members_read.get(each, ()) if record_key == key
        }
        members = [each for each in struct.settable if _can_be_set(each.type)]
        found = self._reader.group(
            function, [(each.name, each.type, Place("member", key, each.name)) for each in members]
        )
        is_new = parameters[owner].role is Role.VARIABLE

        def is_wanted(each: Parameter) -> bool:
            if each.buffer is not None:
                return is_wanted(found[each.buffer])
            if each.role not in (Role.NUMBER, Role.REAL, Role.INPUT, Role.OUTPUT, Role.CALLBACK, Role.ITEM):
                return False
            return each.name in read and (struct.is_plain_data or (each.role is Role.CALLBACK) == is_new)

        slots = {
            at: len(parameters) + slot for slot, at in enumerate(at for at, each in enumerate(found) if is_wanted(each))
        }
        return [
            replace(
                found[at],
                owner=owner,
                buffer=None if found[at].buffer is None else slots[found[at].buffer or 0],
            )
            for at in slots
        ]

    def _start_of(self, function: str, parameter: Parameter, at: int) -> list[Parameter]:
        """A pointer that the call reads and then changes, as the head of a list, starts as an earlier object."""
        is_pointer = (
            parameter.role is Role.VARIABLE
            and parameter.type.kind is Kind.POINTER
            and parameter.element.kind is Kind.POINTER
        )
        uses = {fact.use for fact in self._code.flows.uses_of(Place("parameter", function, at))}
        if not is_pointer or parameter.object_type in ("", MEMORY) or Use.READ not in uses:
            return []
        kind = parameter.object_type
        return [
            Parameter(
                name=f"*{parameter.name}",
                type=parameter.element,
                role=Role.OBJECT,
                object_type=kind,
                nullable=True,
                start_of=at,
            )
        ]

    def _with_success(self, operation: Operation) -> Operation:
        result = operation.result
        if result.type.kind is Kind.POINTER:
            return replace(operation, success=NOT_NULL)
        if result.role is not Role.NUMBER or vocabulary.starts_a_word(operation.name, vocabulary.ASKS):
            return operation
        if result.type.is_truth:
            return replace(operation, success=NOT_NULL, is_status=True)
        origins = self._code.flows.origins_of(Place("result", operation.name))
        has_negative = any(fact.use is Use.GIVEN and fact.value < 0 for fact in origins) and result.type.signed
        is_computed = any(fact.use is Use.COMPUTED for fact in origins)
        named = {fact.name for fact in origins if fact.use is Use.GIVEN} | {name for name, _ in result.type.enumerators}
        good = next(
            (each for each in result.choices if each.name in named and vocabulary.says(each.name, vocabulary.SUCCESS)),
            None,
        )
        if has_negative and (not good or good.value >= 0):
            return replace(operation, success=(0, ANY_NUMBER[1]), is_status=bool(good) or not is_computed)
        if good:
            return replace(operation, success=(good.value, good.value), is_status=True)
        return replace(operation, is_status=not is_computed and bool(origins))


def _ends_of_ranges(signature: Signature) -> list[int]:
    """Return the positions of the pointers that mark the end of what the one before them starts."""
    types = [each.type.decayed() for each in signature.parameters]
    return [
        at
        for at, each in enumerate(signature.parameters)
        if at and vocabulary.says(each.name, vocabulary.ENDS) and types[at].kind is Kind.POINTER
        if types[at].identity == types[at - 1].identity
        if types[at].inner.is_byte
        or (
            types[at].inner.kind is Kind.RECORD
            and vocabulary.says(signature.parameters[at - 1].name, vocabulary.STARTS)
        )
    ]


def _can_be_set(member: CType) -> bool:
    if member.kind is Kind.POINTER:
        return member.inner.is_byte or member.inner.kind in (Kind.VOID, Kind.FUNCTION)
    return member.is_number and member.size <= 8 and not member.const


def _for_callbacks(parameters: list[Parameter]) -> Iterator[Parameter]:
    """Yield what the callbacks answer, which the test sets before the call."""
    callbacks = dict.fromkeys(each.callback for each in parameters if each.callback)
    for callback in callbacks:
        if callback.reply:
            ctype = callback.type.inner
            choices = tuple(Constant(*each) for each in ctype.enumerators) or _REPLIES[: 3 if ctype.signed else 2]
            yield Parameter(
                name=callback.reply,
                type=ctype,
                role=Role.NUMBER,
                variable=callback.reply,
                choices=choices,
                is_closed=True,
                limits=ANY_NUMBER,
            )
    if any(callback.duty is Duty.SUPPLY for callback in callbacks):
        yield Parameter(name=SUPPLIED, type=_TEXT, role=Role.INPUT, variable=SUPPLIED, limits=(0, MAX_INPUT))


def with_sizes(operation: Operation) -> Operation:
    """Say for each output, and for a result that is a buffer, how a test learns its size."""
    result = operation.result
    for at in operation.with_role(Role.OUTPUT):
        output, length = operation.parameters[at], operation.length_of(at)
        if length is not None and operation.parameters[length].is_by_address:
            size = Size.LENGTH
        elif length is not None and output.owner is not None:
            size = Size.REMAINDER
        elif result.role is Role.NUMBER and not operation.is_status and length is not None:
            size = Size.RESULT
        else:
            size = Size.STRING if output.element.key == "char" else Size.USED
        operation = operation.with_slot(at, replace(output, size=size, is_string=size is Size.STRING))
    if result.role is Role.POINTER and result.holds_bytes and result_length(operation) is not None:
        is_string = result.is_string and "str" in operation.name.lower()  # or else it need not end in a zero
        operation = replace(operation, result=replace(result, size=Size.LENGTH, is_string=is_string))
    return operation


def result_length(operation: Operation) -> int | None:
    """Return the slot of the variable that gets the length of the buffer that the function returns."""
    lengths = [
        at
        for at in operation.with_role(Role.VARIABLE)
        if (each := operation.parameters[at]).type.kind is Kind.POINTER and each.element.is_integer
        if "size_t" in each.element.typedefs or vocabulary.is_length_name(each.name)
    ]
    return lengths[0] if len(lengths) == 1 else None


def _only_reads(operation: Operation) -> bool:
    """Say whether it looks like a getter or a printer: it takes one object, and returns what a test can see."""
    objects, numbers = operation.with_role(Role.OBJECT), operation.with_role(Role.NUMBER)
    others = [each for each in operation.parameters if each.role not in (Role.OBJECT, Role.NUMBER, Role.VARIABLE)]
    is_visible = operation.result.role in (Role.NUMBER, Role.REAL) or operation.result.size is not Size.NONE
    if len(objects) != 1 or len(numbers) > 1 or others or not is_visible:
        return False
    ctype = operation.parameters[objects[0]].type
    is_constant = ctype.kind is Kind.POINTER and ctype.inner.const
    is_setter = "set" in words_in(operation.name)
    return not is_setter and (
        is_constant
        or vocabulary.starts_a_word(operation.name, vocabulary.READS)
        or operation.name.endswith(tuple(vocabulary.READS - {"to", "is"}))
    )
