"""Decides what a parameter, a member or a result is, from its type, its uses in the code, and its name."""

from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import replace

from ocelot_lsp.base.errors import Untestable
from ocelot_lsp.frontend.ctype import CType, Kind
from ocelot_lsp.frontend.unit import Signature
from ocelot_lsp.library.code.flows import Fact, Place, Use
from ocelot_lsp.library.code.headers import Constant
from ocelot_lsp.library.code.sources import LibraryCode
from ocelot_lsp.library.model import vocabulary
from ocelot_lsp.library.model.api import (
    ANY_NUMBER,
    DESCRIPTOR,
    ITEM_COUNT,
    MAX_INPUT,
    MEMORY,
    STREAM,
    Evidence,
    Parameter,
    Role,
    Size,
)
from ocelot_lsp.library.model.callbacks import Callbacks, is_any_pointer
from ocelot_lsp.library.model.structs import Struct, record_behind

UNKNOWN_CAPACITY = 1 << 16  # of an output whose size the call is not told
_MAX_CHOICES = 64
_SOURCE = ("in", "input", "src", "source", "data", "key", "value")
_DESTINATION = ("out", "output", "dest", "dst", "result")


class ParameterReader:
    def __init__(
        self,
        code: LibraryCode,
        signatures: Mapping[str, Signature],
        structs: Mapping[str, Struct],
        callbacks: Callbacks,
    ) -> None:
        self._code = code
        self._signatures = signatures
        self._structs = structs
        self._callbacks = callbacks
        returned = {each.result.name for each in signatures.values() if each.result.is_integer}
        self._handles = {name for name in returned if vocabulary.says(name, vocabulary.HANDLE)}
        self._handles |= {each.result.name for each in signatures.values() if _is_opaque_typedef(each)}

    def group(self, function: str, listed: Sequence[tuple[str, CType, Place]]) -> list[Parameter]:
        """Read a function's parameters or a struct's members, and pair each buffer with its length."""
        parameters = [self._read(function, *each) for each in listed]
        for at, (_, ctype, place) in enumerate(listed):
            if not _may_be_buffer(parameters[at]):
                continue
            lengths = [other for other in (at + 1, at - 1) if 0 <= other < len(listed)]
            for other in lengths:
                evidence = self._length_evidence(
                    parameters[at], parameters[other], listed[other][2], follows=other > at
                )
                if evidence and not (other < at and other > 0 and _may_be_buffer(parameters[other - 1])):
                    parameters[at] = self._buffer(listed[at][0], ctype, place, has_length=True)
                    _pair(parameters, at, other, evidence)
                    uses = _kinds(self._code.flows.uses_of(listed[other][2]))
                    if parameters[other].is_by_address and Use.WRITE in uses and Use.READ not in uses:  # no capacity
                        parameters[at] = replace(parameters[at], limits=(UNKNOWN_CAPACITY, UNKNOWN_CAPACITY))
                    break
        return parameters

    def _length_evidence(self, buffer: Parameter, other: Parameter, place: Place, *, follows: bool) -> Evidence | None:
        if other.role is Role.VARIABLE and follows:
            is_named = vocabulary.is_length_name(other.name) and other.element.is_integer
            belongs = buffer.role is Role.OUTPUT or other.name.lower().startswith(buffer.name.lower()[:3])
            return Evidence.NAME if is_named and belongs and buffer.role is not Role.VARIABLE else None
        if other.role is not Role.NUMBER or other.type.enumerators or other.type.is_byte or other.type.is_truth:
            return None
        is_count = any(fact.use is Use.COUNT for fact in self._code.flows.uses_of(place))
        is_size = "size_t" in other.type.typedefs
        if buffer.evidence.get("string") is Evidence.BODY and not (is_count or is_size):
            return None
        if vocabulary.is_length_name(other.name) and (follows or (is_count and buffer.role is not Role.ITEM)):
            return Evidence.BODY if is_count else Evidence.NAME
        return Evidence.TYPE if is_size and follows and buffer.role is not Role.ITEM else None

    def _read(self, function: str, name: str, ctype: CType, place: Place) -> Parameter:
        if ctype.name in self._handles:
            return Parameter(name=name, type=ctype, role=Role.OBJECT, object_type=ctype.name)
        if ctype.is_integer and ctype.size <= 8:
            return self._number(name, ctype, place)
        if ctype.kind is Kind.FLOAT:
            return Parameter(name=name, type=ctype, role=Role.REAL)
        if ctype.is_va_list:
            raise Untestable("it takes a va_list")
        if record := record_behind(ctype):
            parameter = self._struct(function, name, ctype, self._structs.get(record.key), place)
        elif ctype.kind is Kind.POINTER:
            parameter = self._pointer(function, name, ctype, place)
        else:
            raise Untestable(f"no test can make its {ctype.declare(name)}")
        return self._with_nullability(parameter, place) if ctype.kind is Kind.POINTER else parameter

    def _with_nullability(self, parameter: Parameter, place: Place) -> Parameter:
        is_kept = parameter.role is Role.CALLBACK or place.kind == "member"
        uses = _kinds(self._code.flows.uses_of(place, through_members=is_kept))
        nullable = Use.NULL_CHECK in uses and Use.ASSERTED not in uses
        return parameter.changed("nullable", Evidence.BODY, nullable=nullable)

    def _number(self, name: str, ctype: CType, place: Place) -> Parameter:
        facts = self._code.flows.uses_of(place, through_members=True)
        if Use.DESCRIPTOR in _kinds(facts) and ctype.key == "int" and place.kind == "parameter":
            descriptor = Parameter(name=name, type=ctype, object_type=DESCRIPTOR)
            return descriptor.changed("role", Evidence.BODY, role=Role.OBJECT)
        low, high = ctype.limits()
        number = Parameter(name=name, type=ctype, role=Role.NUMBER, limits=(low, min(high, ANY_NUMBER[1])))
        if ctype.enumerators:
            choices = tuple(Constant(*each) for each in ctype.enumerators)
            return number.changed("values", Evidence.TYPE, choices=choices, is_closed=True)
        if ctype.is_truth:
            named = self._named(fact for fact in facts if fact.value in (0, 1))
            choices = tuple(
                next((each for each in named if each.value == value), Constant("", value)) for value in (0, 1)
            )
            return number.changed("values", Evidence.TYPE, choices=choices, is_closed=True)
        own = self._code.flows.facts.get(place, set())
        given = {fact for fact in own if fact.use is Use.GIVEN and fact.name}
        tested = {fact for fact in facts if fact.use in (Use.COMPARED, Use.MASKED)}
        named = self._named(given | tested)
        values = sorted({fact.value for fact in tested} - {each.value for each in named}, key=abs)
        choices = tuple(
            each for each in (*named, *(Constant("", value) for value in values)) if low <= each.value <= high
        )
        has_flags = any(fact.use is Use.MASKED and fact.name for fact in tested)
        evidence = Evidence.CALLERS if given else Evidence.BODY
        return (
            number.changed("values", evidence, choices=choices[:_MAX_CHOICES], has_flags=has_flags)
            if choices
            else number
        )

    def _named(self, facts: Iterable[Fact]) -> tuple[Constant, ...]:
        """Return the public constants in the facts, and then those that are defined together with them."""
        names = sorted({fact.name for fact in facts if fact.name}, key=lambda name: (self._value(name), name))
        names = [name for name in names if name in self._code.headers.constants]
        groups = (constant for name in names for constant in self._code.headers.groups.get(name, ()))
        found = dict.fromkeys([*(Constant(name, self._value(name)) for name in names), *groups])
        return tuple(each for each in found if each.value or not each.name.endswith("_NULL"))  # that is for pointers

    def _value(self, name: str) -> int:
        return self._code.headers.constants.get(name, 0)

    def _struct(self, function: str, name: str, ctype: CType, struct: Struct | None, place: Place) -> Parameter:
        if not struct or place.kind == "member":
            raise Untestable(f"no test can make its {ctype.declare(name)}")
        is_new = struct.is_plain_data or struct.initialisers.get(function) == place.part
        return Parameter(
            name=name,
            type=ctype,
            role=Role.VARIABLE if is_new else Role.OBJECT,
            object_type=struct.object_type(function),
            evidence={"role": Evidence.TYPE if struct.is_handle else Evidence.BODY},
        )

    def _pointer(self, function: str, name: str, ctype: CType, place: Place) -> Parameter:
        target, uses = ctype.inner, _kinds(self._code.flows.uses_of(place))
        plain = Parameter(name=name, type=ctype, evidence={"role": Evidence.TYPE})
        if target.kind is Kind.FUNCTION:
            if target.variadic or target.inner.kind is Kind.RECORD:
                return replace(plain, role=Role.FIXED, expression="NULL")
            others = tuple(
                other
                for other, each in self._signatures.items()
                if each.type.identity == target.identity and not self._code.headers.declarations[other].is_macro
            )
            callback = self._callbacks.for_parameter(function, name, ctype)
            others = others if target.parameters and target.inner.kind is not Kind.VOID else ()
            return replace(plain, role=Role.CALLBACK, callback=callback, functions=others, limits=(0, len(others)))
        if target.is_stream:
            return replace(plain, role=Role.OBJECT, object_type=STREAM)
        if (target.is_byte or target.kind is Kind.VOID) and Use.PATH in uses:
            return plain.changed("role", Evidence.BODY, role=Role.PATH, limits=(0, 1))
        if (target.is_byte or target.kind is Kind.VOID) and Use.FREED in uses and not target.const:
            return plain.changed("role", Evidence.BODY, role=Role.OBJECT, object_type=MEMORY)
        if target.kind is Kind.VOID and not uses & {Use.READ, Use.WRITE, Use.STRING}:
            is_context = vocabulary.says(name, vocabulary.CONTEXT) and not self._holds_items(ctype)
            return replace(plain, role=Role.ITEM, limits=(0, 0) if is_context else (1, ITEM_COUNT // 3))
        if target.kind is Kind.POINTER:
            return self._pointer_to_pointer(function, plain, uses)
        if target.is_number and not target.is_byte and not target.const:
            return replace(plain, role=Role.VARIABLE)
        if target.is_number or target.kind is Kind.VOID:
            return self._buffer(name, ctype, place, has_length=False)
        raise Untestable(f"no test can make its {ctype.declare(name)}")

    def _holds_items(self, ctype: CType) -> bool:
        """A typedef for `void *` that functions also return is a container's value, whatever a parameter is called."""
        return bool(ctype.name) and any(each.result.name == ctype.name for each in self._signatures.values())

    def _pointer_to_pointer(self, function: str, plain: Parameter, uses: set[Use]) -> Parameter:
        target = plain.element
        if target.inner.is_byte and (target.const or (Use.READ in uses and Use.WRITE not in uses)):
            return replace(plain, role=Role.INPUT, is_list=True, limits=(0, 200))
        if target.inner.is_byte:
            kind = "" if target.inner.const else MEMORY
            size = Size.STRING if target.inner.key == "char" else Size.NONE
            return replace(plain, role=Role.VARIABLE, object_type=kind, size=size, is_string=size is Size.STRING)
        record = record_behind(target)
        kind = self._structs[record.key].object_type(function) if record else ""
        return replace(plain, role=Role.VARIABLE, object_type=kind)

    def _buffer(self, name: str, ctype: CType, place: Place, *, has_length: bool) -> Parameter:
        flows = self._code.flows
        direct, stored = _kinds(flows.uses_of(place)), _kinds(flows.uses_of(place, through_members=True))
        plain = Parameter(name=name, type=ctype, nullable=Use.NULL_CHECK in direct, evidence={"role": Evidence.BODY})
        if ctype.inner.kind is Kind.POINTER:
            return replace(plain, role=Role.INPUT, is_list=True, limits=(0, 200))
        is_read = bool(direct & {Use.READ, Use.STRING}) and place.kind == "parameter"
        is_written = not ctype.inner.const and Use.WRITE in stored
        if has_length and not (ctype.inner.const or is_read or vocabulary.says(name, _SOURCE)):
            is_written = True  # through some way that the analysis does not follow
        if place.kind == "member":  # its value is copied to and fro, so what the library does with it says little
            is_written = is_written and vocabulary.says(name, _DESTINATION)
        is_string = not has_length and ctype.inner.is_byte
        limits = (0, MAX_INPUT if plain.holds_bytes else 200)
        is_in_place = is_read and Use.WRITE in direct and not vocabulary.says(name, _DESTINATION)
        if not is_written or is_in_place:
            size = Size.NONE
            if is_written:
                size = Size.STRING if is_string else Size.WHOLE
            plain = plain.changed("string", Evidence.BODY) if Use.STRING in direct else plain
            return replace(plain, role=Role.INPUT, is_string=is_string, size=size, limits=limits)
        return replace(plain, role=Role.OUTPUT, limits=limits if has_length else (UNKNOWN_CAPACITY, UNKNOWN_CAPACITY))

    def result(self, function: str, ctype: CType) -> Parameter:
        plain = Parameter(name="result", type=ctype)
        if ctype.name in self._handles:
            return replace(plain, role=Role.OBJECT, object_type=ctype.name)
        if ctype.is_integer:
            given = [fact for fact in self._code.flows.origins_of(Place("result", function)) if fact.use is Use.GIVEN]
            choices = tuple(Constant(*each) for each in ctype.enumerators) or self._named(given)
            return replace(plain, role=Role.NUMBER, choices=choices)
        if ctype.kind is Kind.FLOAT:
            return replace(plain, role=Role.REAL)
        if record := record_behind(ctype):
            kind = self._structs[record.key].object_type(function)
            is_view = vocabulary.says(function, vocabulary.VIEWS) and vocabulary.says(function, vocabulary.MAKES)
            return replace(plain, role=Role.OBJECT, object_type=kind, is_borrowed=record.const, is_view=is_view)
        if ctype.kind is not Kind.POINTER:
            return plain
        if ctype.inner.is_stream:
            return replace(plain, role=Role.OBJECT, object_type=STREAM)
        is_string = ctype.inner.key == "char"
        is_own = not ctype.inner.const and ctype.inner.kind is not Kind.FUNCTION
        size = Size.STRING if is_string else Size.NONE
        return replace(plain, role=Role.POINTER, object_type=MEMORY if is_own else "", is_string=is_string, size=size)


def _kinds(facts: Collection[Fact]) -> set[Use]:
    return {fact.use for fact in facts}


def _is_opaque_typedef(signature: Signature) -> bool:
    """Say whether a function makes a handle that is a typedef for `void *`."""
    result = signature.result
    is_named = bool(result.name) and is_any_pointer(result)
    takes_one = any(each.name == result.name for each in signature.type.parameters)
    return is_named and not takes_one and vocabulary.says(signature.name, ("new", "create", "open", "init"))


def _may_be_buffer(parameter: Parameter) -> bool:
    if parameter.role is Role.VARIABLE:
        return parameter.type.kind is Kind.POINTER and parameter.element.is_number
    return parameter.role in (Role.INPUT, Role.OUTPUT, Role.ITEM)


def _pair(parameters: list[Parameter], buffer: int, length: int, evidence: Evidence) -> None:
    """Make a parameter the length of a buffer. Of two sizes, as `fread` has, the first is that of an element."""
    following = parameters[length + 1 : length + 2]
    is_count_next = following and following[0].role is Role.NUMBER and following[0].name.startswith(("n", "count"))
    if length > buffer and parameters[length].name == "size" and is_count_next:
        parameters[length] = replace(parameters[length], role=Role.FIXED, expression="1")
        length += 1
    ctype = parameters[length].type
    most = (ctype.inner if ctype.kind is Kind.POINTER else ctype).limits()[1]
    parameters[length] = parameters[length].changed("length_of", evidence, role=Role.LENGTH, buffer=buffer, choices=())
    parameters[buffer] = replace(parameters[buffer], limits=(0, min(parameters[buffer].limits[1], most)))
