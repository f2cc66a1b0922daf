"""C types as plain data, and how to spell them."""

import os
from collections.abc import Iterable
from dataclasses import dataclass, replace
from enum import Enum
from functools import cached_property


class Kind(Enum):
    VOID = "void"
    BOOL = "bool"
    INTEGER = "integer"  # enumerations too
    FLOAT = "float"
    POINTER = "pointer"
    ARRAY = "array"
    RECORD = "record"
    FUNCTION = "function"
    OTHER = "other"  # complex, vector, _Float16 and the like


@dataclass(frozen=True, eq=False)
class CType:
    kind: Kind
    name: str = ""  # a typedef, tag or built-in name; empty for a derived type, or one that a test cannot name
    size: int = 0  # 0 when incomplete
    record_alignment: int = 1
    signed: bool = False
    const: bool = False
    restrict: bool = False
    volatile: bool = False  # or atomic: its value can change between two reads
    key: str = ""  # the built-in type behind a number, or the record's key in `Unit.records`
    target: "CType | None" = None  # what it points to, holds or returns
    count: int | None = None  # of a fixed array
    parameters: tuple["CType", ...] = ()
    parameter_names: tuple[str, ...] = ()  # of a function type, where a declaration gives them
    variadic: bool = False
    prototyped: bool = True
    enumerators: tuple[tuple[str, int], ...] = ()
    typedefs: frozenset[str] = frozenset()  # every typedef that it was reached through

    @property
    def inner(self) -> "CType":
        assert self.target is not None
        return self.target

    @cached_property
    def is_integer(self) -> bool:
        return self.kind in (Kind.INTEGER, Kind.BOOL)

    @cached_property
    def is_number(self) -> bool:
        return self.kind in (Kind.INTEGER, Kind.BOOL, Kind.FLOAT)

    @cached_property
    def is_truth(self) -> bool:
        """Whether it is `bool`, or an integer type that is named so."""
        return self.kind is Kind.BOOL or (self.is_integer and any("bool" in name.lower() for name in self.typedefs))

    @cached_property
    def is_byte(self) -> bool:
        return self.kind is Kind.INTEGER and self.size == 1 and not self.enumerators

    @cached_property
    def is_wide_character(self) -> bool:
        return self.kind is Kind.INTEGER and "wchar_t" in self.typedefs

    @cached_property
    def is_address(self) -> bool:
        """A pointer, or an array, which an expression treats as one."""
        return self.kind in (Kind.POINTER, Kind.ARRAY)

    @property
    def is_stream(self) -> bool:
        return self.kind is Kind.RECORD and ("FILE" in self.typedefs or self.name == "struct _IO_FILE")

    @property
    def is_va_list(self) -> bool:
        return "__builtin_va_list" in self.typedefs

    @property
    def alignment(self) -> int:
        if self.kind is Kind.ARRAY:
            return self.inner.alignment
        return self.record_alignment if self.kind is Kind.RECORD else min(self.size, 16) or 1

    @property
    def nameable(self) -> bool:
        return bool(self.name) or (self.target is not None and self.target.nameable)

    @cached_property
    def identity(self) -> str:
        """Equal for types that differ only in typedefs and qualifiers."""
        if self.kind is Kind.FUNCTION:
            return f"{self.inner.identity}({','.join(parameter.identity for parameter in self.parameters)})"
        if self.target:
            return self.target.identity + ("*" if self.kind is Kind.POINTER else f"[{self.count}]")
        return self.key

    def limits(self, width: int = 0) -> tuple[int, int]:
        """Return the least and greatest value of an integer, or of a bit-field of `width` bits."""
        bits = 1 if self.kind is Kind.BOOL else width or 8 * self.size
        return (-(1 << bits - 1), (1 << bits - 1) - 1) if self.signed else (0, (1 << bits) - 1)

    def qualified(self, *, const: bool) -> "CType":
        if self.kind is Kind.ARRAY:
            if self.inner.const == const:
                return self
            return replace(self, name="", const=const, target=self.inner.qualified(const=const))
        return replace(self, const=const, restrict=False)

    def decayed(self) -> "CType":
        """Return the type that a parameter of this type really has."""
        if self.kind is Kind.ARRAY and not self.is_va_list:
            return pointer_to(self.inner)
        return pointer_to(self) if self.kind is Kind.FUNCTION else self

    def parameter_list(self, declarations: Iterable[str]) -> str:
        """Return what stands between the parentheses of a function of this type, given its parameters."""
        listed = list(declarations)
        if self.variadic:
            listed.append("...")
        return "void" if self.prototyped and not listed else ", ".join(listed)

    def declare(self, name: str = "", *, exactly: bool = False) -> str:
        """Return a declaration of `name`, or with no name the type as a cast spells it.

        `exactly` keeps `volatile` too.
        """
        const = ""
        if self.const and self.kind is not Kind.ARRAY:
            const += "const "
        if self.volatile and exactly and self.kind is not Kind.ARRAY:
            const += "volatile "
        if self.name or not self.target:
            return f"{const}{self.name or self.key} {name}".rstrip()
        if self.kind is Kind.POINTER:
            starred = f"*{const}{name}".rstrip()
            binds_tighter = not self.target.name and self.target.kind in (Kind.ARRAY, Kind.FUNCTION)
            return self.target.declare(f"({starred})" if binds_tighter else starred, exactly=exactly)
        if self.kind is Kind.ARRAY:
            return self.target.declare(f"{name}[{'' if self.count is None else self.count}]", exactly=exactly)
        listed = self.parameter_list(parameter.declare(exactly=exactly) for parameter in self.parameters)
        return self.target.declare(f"{name}({listed})", exactly=exactly)


@dataclass(frozen=True)
class Field:
    name: str  # empty for an anonymous struct or union
    type: CType
    bit_offset: int
    width: int = 0  # of a bit-field


@dataclass(frozen=True)
class Record:
    fields: tuple[Field, ...]
    is_union: bool = False
    system: bool = False  # a system header defines it
    in_source: bool = False  # no header does, so other files cannot see its fields


POINTER_SIZE = 8
VOID = CType(Kind.VOID, "void", key="void")
CHAR = CType(Kind.INTEGER, "char", 1, signed=os.uname().machine != "aarch64", key="char")
BYTE = CType(Kind.INTEGER, "unsigned char", 1, key="unsigned char")
INT = CType(Kind.INTEGER, "int", 4, signed=True, key="int")
UNSIGNED = CType(Kind.INTEGER, "unsigned", 4, key="unsigned int")
LONG = CType(Kind.INTEGER, "long", 8, signed=True, key="long")


def pointer_to(target: CType) -> CType:
    return CType(Kind.POINTER, size=POINTER_SIZE, target=target)


def array_of(element: CType, count: int | None) -> CType:
    return CType(Kind.ARRAY, size=element.size * (count or 0), const=element.const, target=element, count=count)


def struct_of(key: str, members: list[tuple[str, CType]]) -> tuple[CType, Record]:
    """Return a struct of Ocelot's own, laid out as the compiler would."""
    fields, offset = [], 0
    for name, ctype in members:
        offset += -offset % ctype.alignment
        fields.append(Field(name, ctype, 8 * offset))
        offset += ctype.size
    alignment = max((ctype.alignment for _, ctype in members), default=1)
    return CType(Kind.RECORD, "", offset + -offset % alignment, alignment, key=key), Record(tuple(fields))
