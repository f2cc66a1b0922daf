"""Spells a value with the source's own names: an enumerator, a macro, or flags joined by `|`."""

import errno
import os
import re
from collections.abc import Sequence
from functools import cache, cached_property

from ocelot_lsp.frontend.ctype import CType, Kind
from ocelot_lsp.frontend.macros import Macros
from ocelot_lsp.frontend.tree import Node
from ocelot_lsp.frontend.wording import Wording
from ocelot_lsp.inputs.usage import Scans, Usage, field_place
from ocelot_lsp.inputs.values import Value
from ocelot_lsp.output.clashes import Renaming, ReservedNames
from ocelot_lsp.output.numbered_codes import numbered_codes
from ocelot_lsp.output.register_names import RegisterNames
from ocelot_lsp.testcase import literals

_SIZEOF = re.compile(r"(\(\w+\))? ?\(?sizeof ?\((?P<type>(struct )?(?P<name>\w+))\)\)?")
_OPEN_FLAGS = (
    "O_WRONLY",
    "O_RDWR",
    "O_CREAT",
    "O_EXCL",
    "O_TRUNC",
    "O_APPEND",
    "O_NONBLOCK",
    "O_CLOEXEC",
    "O_NOFOLLOW",
)
_LARGEST_NUMBER = 16  # bytes; a smaller size may equal a value by chance


class Speller:
    def __init__(
        self, scans: Scans, wording: Wording, renaming: Renaming, reserved: ReservedNames, hidden: frozenset[str]
    ) -> None:
        """`hidden` are the names of the source that the tests cannot see."""
        self._hidden = hidden
        self.syntax = reserved.syntax
        self._scans = scans
        self.unit = unit = scans.unit
        self.wording = wording
        self._macro_of = cache(wording.macro_of)
        self.renaming = renaming
        self._macros = unit.preprocessed.live_macros - renaming.undefined - hidden
        if spoiled := renaming.undefined:
            macros = Macros(unit.preprocessed.macros)
            self._macros -= {
                name for name in unit.preprocessed.own_macros if spoiled.intersection(macros.used_by([name]))
            }
        # A test's own names must not be macros, nor hide what it needs.
        self.reserved = (unit.names - unit.tags) | unit.externals.keys() | reserved.macros | _NEEDED
        self.reserved |= unit.preprocessed.live_macros - renaming.undefined - hidden
        self.reserved |= {*renaming.names, *reserved.syntax.own_names}

    def number(
        self, value: Value, ctype: CType, constants: Sequence[Node] = (), *, typed: bool = False, flags: bool = False
    ) -> str:
        if not isinstance(value, int):
            named = self.name_of(value, constants) if isinstance(value, float) and ctype.size == 8 and value else None
            return named or literals.real(value, ctype)
        if ctype.kind is Kind.BOOL and ("true" in self._macros or self.unit.preprocessed.standard.endswith("2x")):
            return "true" if value else "false"
        if ctype.enumerators:
            names = {number: name for name, number in reversed(ctype.enumerators)}
            if named := names.get(value) or (_as_flags(value, names) if _is_bit_set(names) else None):
                return named
        named = self.name_of(value, constants) or (_as_flags(value, self._names(constants)) if flags else None)
        named = named or self._size_of_struct(value, constants) or self._code_beside(value, constants)
        if named and not (typed and ctype.size > 4):
            return named
        if ctype.is_wide_character and value:
            return "L" + literals.character(value) if 0 < value < 127 else literals.integer(value, ctype, in_hex=True)
        if ctype.key == "char" or (ctype.is_byte and 32 <= value < 127 and self._compared_with_characters(constants)):
            return literals.character(value)
        in_hex = flags or any(node.value == value and self._text(node).lower().startswith(b"0x") for node in constants)
        return literals.integer(value, ctype, typed=typed, in_hex=in_hex or (ctype.is_byte and value > 31))

    @cached_property
    def registers(self) -> RegisterNames:
        return RegisterNames(self.unit, self.wording, self._macros)

    @cached_property
    def codes(self) -> dict[str, dict[int, str]]:
        return numbered_codes(self.unit.preprocessed)

    def _code_beside(self, value: int, constants: Sequence[Node]) -> str | None:
        """Name a value by the set of codes that the constants belong to.

        A positive number may be an amount, so it takes two codes of one set, and no constant that is a plain number.
        """
        if all(node.value in (0, value) for node in constants):
            return None
        names = [self._name(node) for node in constants if node.value]
        for name in filter(None, names):
            run = self.codes.get(name, {})
            is_sure = value < 0 or (all(names) and len({*run.values()}.intersection(names)) > 1)
            if is_sure and run.get(value) in self._macros:
                return run[value]
        return None

    def _size_of_struct(self, value: int, constants: Sequence[Node]) -> str | None:
        """Keep a `sizeof` as it is written, so that the test survives a new field."""
        for node in (node for node in constants if node.value == value and b"sizeof" in self._text(node)):
            match = _SIZEOF.fullmatch(self.wording.quote(node))
            if match and match["name"] in self.unit.names - self._hidden and value > _LARGEST_NUMBER:
                return f"sizeof({match['type']})"
        return None

    def constants_of_field(self, record: str, field: str) -> tuple[Node, ...]:
        """Return what any function of the source compares a field with, or stores there."""
        return self._usage.own(field_place(record, field)).distinct_constants

    @cached_property
    def _usage(self) -> Usage:
        return Usage(self._scans, self.unit.functions)

    def error(self, value: int, constants: Sequence[Node]) -> str:
        """Spell a value of `errno`."""
        name = self.name_of(value, constants) or errno.errorcode.get(value, "")
        return name if name in self.unit.preprocessed.live_macros else str(value)

    def as_written(self, value: int, constants: Sequence[Node]) -> str | None:
        """Return the source's own text for a value, if that is an octal number or flags such as `O_RDWR | O_CREAT`."""
        for text in (self.wording.quote(node) for node in constants if node.value == value):
            names = [name.strip() for name in text.split("|")]
            are_flags = len(names) > 1 and all(name in self._macros or name in self.unit.enumerators for name in names)
            if re.fullmatch(r"0[0-7]+", text) or (are_flags and self._hidden.isdisjoint(names)):
                return text
        return None

    def as_open_flags(self, value: int) -> str | None:
        """Spell flags of `open`, which the code may have put together in several steps."""
        flags = {getattr(os, name): name for name in _OPEN_FLAGS if name in self._macros}
        if value & os.O_ACCMODE or "O_RDONLY" not in self._macros:
            return _as_flags(value, flags)
        if not value:
            return "O_RDONLY"
        return f"O_RDONLY | {others}" if (others := _as_flags(value, flags)) else None

    def name_of(self, value: int | float, constants: Sequence[Node]) -> str | None:
        names = (self._name(node) for node in constants if node.value == value and type(node.value) is type(value))
        return next(filter(None, names), None)

    def _name(self, node: Node) -> str | None:
        name = self._macro_of(node)
        is_null_pointer = name and name.endswith("NULL") and not node.value
        if name and name in self._macros and not is_null_pointer and not name.startswith("__"):
            return name
        return node.name if node.name and node.name not in self._hidden else None

    def _names(self, constants: Sequence[Node]) -> dict[int, str]:
        return {
            node.value: name
            for node in reversed(constants)
            if isinstance(node.value, int) and (name := self._name(node))
        }

    def _text(self, node: Node) -> bytes:
        return self.unit.preprocessed.text[node.start : node.end].lstrip(b"(")

    def _compared_with_characters(self, constants: Sequence[Node]) -> bool:
        return any(self._text(node).startswith(b"'") for node in constants)


_NEEDED = frozenset({"_i", "free", "calloc", "memcpy", "fclose", "signbit", "errno", "stdin", "stdout", "stderr"})


def _is_bit_set(names: dict[int, str]) -> bool:
    """Say whether an enum looks like flags, and not like a count from 0."""
    single = sum(value > 0 and value.bit_count() == 1 for value in names)
    return single >= 2 and 2 * single > len(names) and sorted(names) != list(range(len(names)))


def _as_flags(value: int, names: dict[int, str]) -> str | None:
    parts = []
    for part in sorted((part for part in names if part > 0), key=lambda part: (-part.bit_count(), -part)):
        if value & part == part:
            parts.append(part)
            value &= ~part
    return " | ".join(names[part] for part in sorted(parts)) if parts and not value else None
