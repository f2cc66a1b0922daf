"""Spells a logged call as the C that makes the same call again, with the constants that the source used."""

import re
from collections.abc import Collection, Mapping, Sequence

from ocelot_lsp.frontend.ctype import BYTE, CType, Kind
from ocelot_lsp.frontend.tree import Is, Node
from ocelot_lsp.inputs.logged_arguments import arguments_at
from ocelot_lsp.inputs.scope import FunctionScope
from ocelot_lsp.inputs.slots import NONE
from ocelot_lsp.inputs.stubs import Logged, LoggedAs, Stub
from ocelot_lsp.inputs.usage import local_place
from ocelot_lsp.output.arrange import Arrangement
from ocelot_lsp.output.speller import Speller
from ocelot_lsp.suite.cases import LoggedCall, LoggedValue, Pointer
from ocelot_lsp.suite.decode import number_from
from ocelot_lsp.testcase import literals

_ANY_POINTER = "ANY_POINTER"
_OPEN_FLAGS = "oflag"  # what POSIX calls that parameter
_ZEROS = frozenset({"0", "0.0", "0.0f", "false", "NULL", '""', "{0}", r"'\0'"})


class ExpectedCalls:
    def __init__(
        self,
        unsteady: Collection[tuple[str, str]],
        sites: Mapping[str, Sequence[Node]],
        scope: FunctionScope,
        arrangement: Arrangement,
        speller: Speller,
    ) -> None:
        """`sites` are the places where the source calls each stub."""
        self._unsteady = unsteady
        self._sites = sites
        self._scope = scope
        self._arrangement = arrangement
        self._speller = speller

    def text(self, call: LoggedCall, stub: Stub) -> str:
        arguments = (
            self._argument(call, logged, self._constants(stub, position))
            for position, logged in enumerate(stub.logged or ())
            if logged.form is not LoggedAs.MODE or logged.label in call.values
        )
        return f"{call.function}({', '.join(arguments)})".replace("\n", "\n    ")

    def _constants(self, stub: Stub, position: int) -> list[Node]:
        nodes = [node for argument in arguments_at(self._sites[stub.function], position) for node in argument.walk()]
        places = (local_place(node.value) for node in nodes if node.kind is Is.LOCAL)
        stored = (constant for place in places for constant in self._scope.usage.constants_into(place))
        return [*(node for node in nodes if node.kind is Is.CONSTANT), *stored]

    def _argument(self, call: LoggedCall, logged: Logged, constants: Sequence[Node]) -> str:
        ctype, value = logged.type, call.values.get(logged.label)
        if logged.form is LoggedAs.STRUCT:
            return self._object(call, logged, ctype)
        if (call.function, logged.label) in self._unsteady:
            return _ANY_POINTER if ctype.kind is Kind.POINTER else "0"
        if logged.form is LoggedAs.OBJECT and value is not None:
            return "&" + self._object(call, logged, ctype.inner)
        if logged.form is LoggedAs.FORMATTED and isinstance(value, bytes):
            return literals.string(value.replace(b"%", b"%%"))
        return self._value(value, logged, constants)

    def _object(self, call: LoggedCall, logged: Logged, ctype: CType) -> str:
        """Return a compound literal. It leaves out the fields that are zero, and those that the test ignores."""
        fields = []
        for part in logged.parts:
            if (call.function, part.label) not in self._unsteady and part.label in call.values:
                text = self._value(call.values[part.label], part, ())
                path = re.sub(r"^\*?\w+(->|\.)?", "", part.label)
                if text not in _ZEROS:
                    fields.append(f".{path} = {text}" if path else text)
        return f"({ctype.qualified(const=False).declare()}){{{', '.join(fields) or '0'}}}"

    def _value(self, value: LoggedValue, logged: Logged, constants: Sequence[Node]) -> str:
        ctype = logged.type
        match value:
            case None:
                return "NULL"
            case Pointer():
                return self._pointer(value, ctype, constants)
            case bytes() if logged.form is LoggedAs.BYTES:
                return self._buffer(value, ctype)
            case bytes():
                return literals.string(value)
            case int():
                number = value - (1 << 64) if ctype.signed and value >> 63 else value
                if self._is_character(number, logged) and not self._speller.name_of(number, constants):
                    return literals.character(number)
                written = self._speller.as_written(number, constants)
                if not written and logged.label == _OPEN_FLAGS:
                    written = self._speller.name_of(number, constants) or self._speller.as_open_flags(number)
                return written or self._speller.number(number, ctype, constants)
        return self._speller.number(value, ctype, constants)

    def _is_character(self, number: int, logged: Logged) -> bool:
        """Say whether an argument is a character of one of the test's strings."""
        is_narrow = logged.type.is_byte or (logged.type.key == "int" and not logged.type.typedefs)
        return is_narrow and ord(" ") <= number <= ord("~") and number in self._arrangement.characters

    def _pointer(self, pointer: Pointer, ctype: CType, constants: Sequence[Node]) -> str:
        if pointer.region != NONE:
            return self._arrangement.address_of_part(pointer.region, pointer.offset, ctype) or _ANY_POINTER
        if pointer.symbol and ctype.inner.kind is Kind.FUNCTION:
            return pointer.symbol
        if any(node.value == pointer.address for node in constants):
            return self._speller.name_of(pointer.address, constants) or f"(void *){pointer.address:#x}"
        return _ANY_POINTER

    def _buffer(self, data: bytes, ctype: CType) -> str:
        element = ctype.inner.qualified(const=False) if ctype.inner.is_number else BYTE
        is_text = all(32 <= byte < 127 or byte in b"\t\n\r" for byte in data)
        if ctype.inner.key == "char" or (ctype.inner.kind is Kind.VOID and is_text):
            return literals.string(data)
        cells = (data[at : at + element.size] for at in range(0, len(data), element.size))
        values = [number_from(cell, element, 0, 0) for cell in cells]
        texts = [
            f"0x{value:02X}" if element.is_byte and not element.signed else self._speller.number(value, element)
            for value in values
        ]
        listed = f"{{{', '.join(texts) or '0'}}}"
        if ctype.kind is Kind.ARRAY:
            return listed
        cast = "(void *)" if ctype.inner.kind is Kind.RECORD else ""
        return f"{cast}({element.declare()}[]){listed}"
