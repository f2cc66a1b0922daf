"""Spells the numbers and the inputs of a program as C."""

import struct
from collections.abc import Iterator

from ocelot_lsp.frontend.ctype import BYTE, CHAR, CType, Kind
from ocelot_lsp.frontend.float32 import to_float32
from ocelot_lsp.library.model import vocabulary
from ocelot_lsp.library.model.api import Parameter
from ocelot_lsp.library.program import Argument, Source
from ocelot_lsp.output.initialisers import braces
from ocelot_lsp.testcase import literals
from ocelot_lsp.testcase.statements import Call, Declare, Statement

_LONGEST_INLINE = 60  # bytes; a longer string gets a variable
_CHARACTER_NAMES = ("c", "ch", "char", "chr", "character", "quote", "delim", "delimiter", "separator", "sep")


def as_real(word: int, ctype: CType) -> float:
    value: float = struct.unpack("d", struct.pack("q", word))[0]
    return to_float32(value) if ctype.size == 4 else value


def number(value: int, parameter: Parameter, ctype: CType, *, is_named: bool = True) -> str:
    """Spell an integer of this type, with the parameter's constants if they fit."""
    value = value % (1 << 8 * ctype.size) if not ctype.signed else value
    named = [each for each in parameter.choices if each.name] if is_named else []
    if exact := next((each.name for each in named if each.value == value), None):
        return exact
    flags = {
        each.value: each.name
        for each in reversed(named)
        if each.value > 0 and each.value.bit_count() == 1 and value & each.value
    }
    if parameter.has_flags and value > 0 and sum(flags) == value:
        return " | ".join(name for _, name in sorted(flags.items()))
    is_character = ctype.key == "char" or vocabulary.says(parameter.name, _CHARACTER_NAMES)
    if is_character and (32 <= value < 127 or value in (9, 10, 13)):
        return literals.character(value)
    return literals.integer(value, ctype, in_hex=not ctype.signed and value > 1 << 20)


def utf16_of(data: bytes) -> tuple[str, bytes] | None:
    """Return the byte order and the text of data that is ASCII in UTF-16."""
    for order, text, zeros in ("le", data[::2], data[1::2]), ("be", data[1::2], data[::2]):
        if len(data) >= 6 and len(text) == len(zeros) and not any(zeros) and all(text):
            return order, text
    return None


def is_readable(data: bytes) -> bool:
    return 4 * sum(32 <= byte < 127 or byte in b"\t\n\r" for byte in data) >= 3 * len(data)


def can_stand_inline(argument: Argument, parameter: Parameter) -> bool:
    """Say whether an input can be passed as a string literal."""
    is_plain = argument.source == Source.LITERAL and not argument.run_size and len(argument.data) <= _LONGEST_INLINE
    takes_literal = parameter.element.const and (parameter.element.key == "char" or parameter.element.kind is Kind.VOID)
    return is_plain and takes_literal and (parameter.is_string or is_readable(argument.data))


def element_of(parameter: Parameter, *, is_text: bool) -> CType:
    element = parameter.element.qualified(const=False)
    if element.kind is not Kind.VOID:
        return element
    return CHAR if is_text else BYTE


def input_variable(name: str, argument: Argument, parameter: Parameter) -> tuple[Declare, list[Statement], str]:
    """Return the declaration of an input, the statements that fill it, and the expression for its length."""
    data, const = argument.data, "const " if parameter.element.const else ""
    if parameter.is_list:
        strings = [literals.string(each) for each in data.split(b"\0")]
        return (
            Declare(parameter.element.qualified(const=False).declare(f"{name}[]"), braces([*strings, "NULL"])),
            [],
            str(len(strings)),
        )
    element = element_of(parameter, is_text=is_readable(data) and argument.source != Source.NOISE)
    if not parameter.holds_bytes:
        return (
            Declare(const + element.declare(f"{name}[]"), braces(list(_elements(argument, element)) or ["0"])),
            [],
            str(argument.size),
        )
    filled, length = element.declare(f"{name}[{argument.size} + 1]"), f"sizeof {name} - 1"
    if argument.source == Source.NOISE:
        return Declare(filled, '""'), [Call(f"fill_with_noise({name}, {length}, {argument.number})")], length
    if argument.run_size:
        pieces = zip(argument.pieces, (1, argument.times, 1), strict=True)
        first, *rest = ((literals.string(piece), times) for piece, times in pieces)
        calls: list[Statement] = [Call(f"append({name}, {text}, {times})") for text, times in rest if text != '""']
        return Declare(filled, first[0]), calls, length
    if wide := utf16_of(data):
        return Declare(filled, '""'), [Call(f"write_utf16{wide[0]}({name}, {literals.string(wide[1])})")], length
    if parameter.is_string or is_readable(data) or element.signed or data.count(0) * 3 > len(data) > 12:
        return Declare(const + element.declare(f"{name}[]"), literals.string(data)), [], length
    return (
        Declare(const + element.declare(f"{name}[]"), braces([f"0x{byte:02X}" for byte in data])),
        [],
        f"sizeof {name}",
    )


def _elements(argument: Argument, element: CType) -> Iterator[str]:
    """Each byte stands for one element, as in `element` of templates/library_driver.c.j2."""
    for byte in argument.start(argument.size):
        value = byte - ord("a") + 1
        yield str(value if element.signed or not element.is_integer else value % 256)
