"""Decides what a pointer points to: one object, an array, a string, a buffer to fill, a stream."""

import sys
from dataclasses import dataclass, replace
from enum import Enum, auto

from ocelot_lsp.frontend.ctype import BYTE, CHAR, LONG, CType, Kind
from ocelot_lsp.inputs.access_paths import LARGEST_BUFFER, AccessPath, Sizes
from ocelot_lsp.inputs.slots import Home, Look
from ocelot_lsp.inputs.usage import Facts


class Length(Enum):
    FIXED = auto()
    TIED = auto()  # another parameter or field holds it
    FREE = auto()  # the search chooses it, as for a string
    AMPLE = auto()  # as long as can be while searching, and then cut to what the code uses


@dataclass(frozen=True)
class Shape:
    element: CType
    look: Look = Look.OBJECT
    length: Length = Length.FIXED
    capacity: int = 1
    least: int = 1
    home: Home = Home.FRESH
    terminated: bool = False
    spare: int = 0  # the most zeroed elements that may follow
    blank: bool = False  # its content does not matter, so it has no slots
    characters: tuple[int, int] | None = None  # the bounds of a string's bytes


def stream_shape(sizes: Sizes, home: Home) -> Shape:
    return Shape(CHAR, Look.TEXT, Length.FREE, sizes.text, 0, home, characters=(1, 255))


def pointee_shape(
    pointer: CType, access: AccessPath, facts: Facts, content: Facts, sizes: Sizes, stubbed: set[str]
) -> Shape | None:
    """`facts` are the pointer's and `content` those of what it points to. None if nothing can be made."""
    element, buffer_bound = _element(pointer, facts, access), access.buffer_bound
    if element.is_stream:
        return stream_shape(sizes, Home.STREAM)
    if element.kind is Kind.ARRAY and element.count is None and buffer_bound.scale:
        return Shape(element.inner, Look.MATRIX, Length.TIED, sizes.numbers)
    if element.kind is Kind.VOID or (element.kind is Kind.RECORD and not element.size):
        return Shape(LONG, Look.OPAQUE, blank=True)
    if not element.size or not element.nameable or element.kind is Kind.OTHER or element.is_va_list:
        return None

    blank = facts.written and not facts.read and not access.exposed
    textual = element.is_byte and (element.key == "char" or facts.textual or content.is_character)
    handed_on = access.exposed or bool(facts.escapes - stubbed)
    capacity = sizes.room if blank else _capacity(element, access, sizes)
    array = Shape(element, Look.TEXT if textual else Look.ARRAY, capacity=max(capacity, facts.reach), blank=blank)
    array = replace(array, capacity=min(array.capacity, LARGEST_BUFFER))
    if pointer.count:
        return replace(array, capacity=max(pointer.count, facts.reach))
    if buffer_bound.length or buffer_bound.has_end:
        is_argv = buffer_bound.is_command_line or (element.kind is Kind.POINTER and access.name == "argv")
        return replace(
            array,
            length=Length.TIED if buffer_bound.length else Length.FREE,
            capacity=LARGEST_BUFFER if blank and buffer_bound.length else array.capacity,
            least=int(buffer_bound.positive),
            terminated=(textual and element.const) or is_argv,
            spare=sizes.slack,
        )
    is_string = (
        facts.moved or facts.textual or not (facts.reach or facts.written) or (element.const and not facts.reach)
    )
    if textual and not facts.written and facts.reach and not is_string:  # only its first few bytes are looked at
        return replace(array, length=Length.FREE, least=0, terminated=True)
    if textual and not blank and is_string:
        characters = (ord("%") + 1, ord("~")) if facts.formats else (1, 255)
        spare = sizes.room if not element.const and (facts.written or handed_on) else sizes.slack
        return replace(array, length=Length.FREE, least=0, terminated=True, spare=spare, characters=characters)
    if element.is_wide_character and not blank and (facts.moved or handed_on):
        spare = sizes.room if not element.const else 0
        return replace(array, length=Length.FREE, least=0, terminated=True, spare=spare, characters=(1, sys.maxunicode))
    if facts.moved or (handed_on and element.is_number) or pointer.kind is Kind.ARRAY:
        if element.kind is Kind.POINTER and not blank:  # a list that NULL ends
            return replace(array, length=Length.FREE, least=0, terminated=True)
        look = (
            array.look if facts.moved or facts.reach or element.is_byte or pointer.kind is Kind.ARRAY else Look.OBJECT
        )
        return replace(array, look=look, length=Length.AMPLE, least=max(min(facts.reach, array.capacity), 1))
    if facts.reach > (0 if element.is_number else 1):
        return replace(array, capacity=min(facts.reach, LARGEST_BUFFER))
    return Shape(element, blank=blank)


def _element(pointer: CType, facts: Facts, access: AccessPath) -> CType:
    """Return the type that a pointer points to.

    A `void *` points to what the code casts it to. So does a pointer to a struct that has no definition, or that is the
    first part of a larger one.
    """
    element = pointer.inner
    known = [cast for cast in facts.casts if cast.size and cast.nameable and cast.kind is not Kind.OTHER]
    if element.kind is not Kind.VOID:
        wholes = (cast for cast in known if cast.kind is element.kind is Kind.RECORD and cast.size > element.size)
        return max(wholes, key=lambda cast: cast.size, default=element).qualified(const=element.const)
    if known and not access.buffer_bound.scale:
        widest = max(known, key=lambda cast: cast.size)
        if widest.is_byte or not access.buffer_bound.length or not any(cast.is_byte for cast in known):
            plain = widest.key != "char" or facts.textual
            return (widest if plain else BYTE).qualified(const=element.const)
    is_bytes = access.buffer_bound.length or facts.moved or any(name.startswith("mem") for name in facts.escapes)
    return BYTE.qualified(const=element.const) if is_bytes else element


def _capacity(element: CType, access: AccessPath, sizes: Sizes) -> int:
    if not element.is_number:
        return sizes.objects if access.depth < 2 else 2
    if access.depth > 1 or (access.element > 0 and access.depth) or access.call > 0:
        return sizes.inner
    return sizes.text if element.is_byte else sizes.numbers
