"""The sizes of a target's basic types, and the host's types that have the same sizes."""

from collections.abc import Mapping
from dataclasses import dataclass

from ocelot_lsp.frontend.ctype import POINTER_SIZE, CType, Kind, Record

_INTEGERS = {1: "char", 2: "short", 4: "int", 8: "long", 16: "__int128"}
_REALS = {4: "float", 8: "double"}
ADDRESS_TYPES = frozenset({"uintptr_t", "intptr_t"})  # they keep the host's width, so that they still hold a pointer


@dataclass(frozen=True)
class DataModel:
    """The sizes are in bytes. The defaults are the host's."""

    int_size: int = 4
    long_size: int = 8
    pointer_size: int = POINTER_SIZE
    double_size: int = 8
    long_double_size: int = 16
    max_alignment: int = 0  # of a struct's members, if that is less than their own size can be
    is_big_endian: bool = False

    @staticmethod
    def of(macros: Mapping[str, str], *, is_packed: bool) -> "DataModel":
        """Read the model from a compiler's predefined macros."""
        host = DataModel()

        def size(name: str, default: int) -> int:
            return int(macros.get(f"__SIZEOF_{name}__", default))

        int_size = size("INT", host.int_size)
        if is_packed or "__AVR__" in macros:
            alignment = 1
        elif int_size == 2:
            alignment = 2
        else:
            alignment = 4 if "__i386__" in macros else 0
        return DataModel(
            int_size,
            size("LONG", host.long_size),
            size("POINTER", host.pointer_size),
            size("DOUBLE", host.double_size),
            size("LONG_DOUBLE", host.long_double_size),
            alignment,
            macros.get("__BYTE_ORDER__", "").strip() == "__ORDER_BIG_ENDIAN__",
        )

    @property
    def clang_options(self) -> list[str]:
        """The options that give libclang this model. Any machine with the same sizes will do."""
        if self.int_size == 2:
            return ["--target=avr" if self.max_alignment == 1 else "--target=msp430"]
        if self.long_size == 4:
            return ["--target=i386-linux-gnu" if self.max_alignment == 4 else "--target=armv7-none-eabi"]
        return []

    def host_name(self, ctype: CType) -> str:
        """Return the host's name for one of the target's numbers."""
        if ctype.kind is Kind.FLOAT:
            size = {"double": self.double_size, "long double": self.long_double_size}.get(ctype.key, ctype.size)
            return _REALS.get(size, ctype.key)
        if ctype.kind is Kind.BOOL:
            return "_Bool"
        size = POINTER_SIZE if ctype.typedefs & ADDRESS_TYPES else ctype.size
        if ctype.signed:
            return "signed char" if size == 1 else _INTEGERS[size]
        return f"unsigned {_INTEGERS[size]}"

    def has_other_layout(self, ctype: CType, records: Mapping[str, Record]) -> bool:
        """Say whether a type takes another number of bytes in the host copy than on the target."""
        if ctype.kind is Kind.POINTER or ctype.typedefs & ADDRESS_TYPES:
            return self.pointer_size != POINTER_SIZE
        if ctype.kind is Kind.ARRAY:
            return self.has_other_layout(ctype.inner, records)
        if ctype.kind is Kind.RECORD and ctype.key in records:
            return any(self.has_other_layout(member.type, records) for member in records[ctype.key].fields)
        return bool(ctype.enumerators) and ctype.size == self.int_size == 2
