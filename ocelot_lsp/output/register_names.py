"""Names a register and its bits as the source and its headers do."""

import re
from collections.abc import Iterator, Mapping, Sequence
from functools import cache, cached_property
from itertools import pairwise

from ocelot_lsp.frontend.ctype import CType, Kind
from ocelot_lsp.frontend.fields import path_to
from ocelot_lsp.frontend.macro_values import value_of
from ocelot_lsp.frontend.macros import Macros
from ocelot_lsp.frontend.tokens import closing, is_identifier, tokenize, unwrapped
from ocelot_lsp.frontend.unit import Unit
from ocelot_lsp.frontend.wording import Wording

_SIZES = {"char": 1, "short": 2, "long": 8}
_LARGEST_BLOCK = 0x10000  # bytes of registers behind one base address
_LOWEST_BASE = 0x1000


class RegisterNames:
    def __init__(self, unit: Unit, wording: Wording, visible: frozenset[str]) -> None:
        """`visible` are the macros that a test can use."""
        self._unit = unit
        self._wording = wording
        self._visible = visible
        self._macros = Macros(unit.preprocessed.macros)
        self._value = cache(self._value_of)
        self._statements = cache(self._statements_of)
        self._bits = cache(self._bits_of)

    def place(self, address: int, size: int, bases: Mapping[int, str], function: str) -> str:
        """Return the C for a register. `bases` are the test's inputs that may be its base address, by their values."""
        words = self._words(function)
        names = self._fixed.get((address, size), [])
        if name := next((name for name in names if name in words), names[0] if names else ""):
            return name
        for (base, ctype), name in self._overlays.items():
            if 0 <= address - base < ctype.size and (steps := self.steps_to(address - base, size, ctype)):
                return name + re.sub(r"^\.", "->", "".join(f"[{s}]" if isinstance(s, int) else f".{s}" for s in steps))
        constants = {value: word for word in reversed(words) if (value := self._value(word) or 0) >= _LOWEST_BASE}
        near = [base for base in bases if 0 <= address - base < _LARGEST_BLOCK]
        near = near or [base for base in constants if 0 <= address - base < _LARGEST_BLOCK]
        base = max(near, default=0)
        offset = next((word for word in self._added(function) if self._value(word) == address - base), "")
        parts = (
            bases.get(base) or constants.get(base),
            offset or (hexadecimal(address - base) if address > base else ""),
        )
        return f"REGISTER{8 * size}({' + '.join(filter(None, parts)) or 0})"

    def steps_to(self, offset: int, size: int, ctype: CType) -> tuple[str | int, ...] | None:
        return path_to(offset, ctype, self._unit.records, lambda part: part.size == size and not part.count)

    def value(self, value: int, size: int, place: str, function: str) -> str:
        """Spell a register's value with the bits that the code names where it uses that register."""
        name = next((word for word in reversed(tokenize(place)) if is_identifier(word)), "")
        bits, every_bit = self._bits(name, function), (1 << 8 * size) - 1
        parts, rest = _split(value, bits)
        if value == every_bit or not parts:
            return hexadecimal(value)
        cleared, other = _split(every_bit ^ value, bits)
        if (every_bit ^ value).bit_count() < value.bit_count() and rest:
            return f"~({' | '.join(cleared)})" if not other and size < 8 else hexadecimal(value)
        if len(parts) == 1 and not rest:
            return parts[0].removeprefix("(").removesuffix(")")
        return " | ".join([*parts, hexadecimal(rest)] if rest else parts)

    def _value_of(self, name: str) -> int | None:
        if name in self._visible and not self._macros.takes_arguments(name):
            return value_of(self._macros.expand([name]), self._unit.enumerators)
        return self._unit.enumerators.get(name)

    def _casts(self) -> Iterator[tuple[str, bool, Sequence[str], int]]:
        """Yield each macro that makes a pointer of a number: its name, whether it dereferences that, and the type."""
        for name in sorted(self._visible):
            if name.startswith("_") or self._macros.takes_arguments(name):
                continue
            tokens = unwrapped(self._macros.expand([name]))
            is_place = tokens[:1] == ["*"]
            tokens = unwrapped(tokens[1:]) if is_place else tokens
            end = closing(tokens, 0) if tokens[:1] == ["("] else None
            if end and tokens[end - 1] == "*" and (address := value_of(tokens[end + 1 :], {})) is not None:
                yield name, is_place, tokens[1 : end - 1], address

    @cached_property
    def _all_casts(self) -> list[tuple[str, bool, Sequence[str], int]]:
        return list(self._casts())

    @cached_property
    def _fixed(self) -> dict[tuple[int, int], list[str]]:
        """The macros that are a register, by its address and size."""
        names: dict[tuple[int, int], list[str]] = {}
        for name, is_place, words, address in self._all_casts:
            if size := _size_of(words):
                names.setdefault((address, size), []).append(name if is_place else f"*{name}")
        return names

    @cached_property
    def _overlays(self) -> dict[tuple[int, CType], str]:
        """The macros that point to a struct of registers, by its address and type."""
        nodes = (node for tree in self._unit.trees(self._unit.functions) for node in tree.walk())
        targets = {node.type.inner for node in nodes if node.type.kind is Kind.POINTER}
        records = {name: each for each in targets if each.kind is Kind.RECORD for name in (each.key, *each.typedefs)}
        found = {}
        for name, is_place, words, address in self._all_casts:
            type_name = " ".join(word for word in words if word not in ("const", "volatile"))
            if type_name in records:
                found[address, records[type_name]] = f"(&{name})" if is_place else name
        return found

    def _statements_of(self, function: str) -> list[list[str]]:
        """Return the tokens of each statement that a function reaches, as they are written."""
        unit, statements = self._unit, list[list[str]]()
        for definition in (unit.definitions[name] for name in unit.reach([function]) if name in unit.definitions):
            lines = self._wording.lines_of(unit.preprocessed.mark_at(definition.name_offset).file)
            first, last = unit.preprocessed.line_of(definition.name_offset), unit.preprocessed.line_of(definition.end)
            statements.append([])
            for token in tokenize("\n".join(lines[first - 1 : last]) + "\n"):
                if token == ":" and statements[-1][:1] == ["case"]:
                    statements[-1] = []  # a label is no bit of the register beside it
                elif token in (";", "{", "}"):
                    statements.append([])
                else:
                    statements[-1].append(token)
        return statements

    def _words(self, function: str) -> list[str]:
        tokens = [token for statement in self._statements(function) for token in statement if is_identifier(token)]
        return list(dict.fromkeys([*tokens, *self._macros.used_by(tokens)]))

    def _added(self, function: str) -> list[str]:
        """Return the names that the code adds to something."""
        bodies = (self._macros.body(word) for word in self._words(function) if word in self._macros)
        pairs = (pair for tokens in (*self._statements(function), *bodies) for pair in pairwise(tokens))
        return [word for sign, word in pairs if sign == "+" and is_identifier(word)]

    def _bits_of(self, register: str, function: str) -> dict[int, str]:
        """Return the masks in the statements that name a register, or a variable that stands beside it in one."""
        statements = self._statements(function)
        own = [statement for statement in statements if register in statement]
        variables = {word for statement in own for word, sign in pairwise(statement) if sign == "="} - {register}
        variables |= {s[-2] for s in own if s[-3:-2] == [","] and is_identifier(s[-2]) and s[-2] not in self._macros}
        near = (
            each for each in statements if variables.intersection(each) and {"&", "|", "|=", "&="}.intersection(each)
        )
        bits: dict[int, str] = {}
        for statement in (*own, *near):
            for name in (word for word in statement if is_identifier(word) and word != register):
                if (value := self._value(name)) is None:
                    continue
                tokens = [token for token in self._macros.expand(statement, frozenset({name})) if token != "("]
                before = {sign for sign, word in pairwise(tokens) if word == name}
                if "<<" in before and value < 64:
                    bits.setdefault(1 << value, f"(1 << {name})" if value < 15 else f"(1UL << {name})")
                elif value and before.isdisjoint({"+", ">>", "*", "/"}):
                    bits.setdefault(value, name)
        return bits


def _size_of(words: Sequence[str]) -> int:
    """Return the size of an integer type in the host copy, or 0 if the words are no such type."""
    for word in words:
        if exact := re.fullmatch(r"u?int(\d+)_t", word):
            return int(exact[1]) // 8
        if word in _SIZES:
            return _SIZES[word]
    return 4 if "int" in words or "unsigned" in words else 0


def _split(value: int, bits: Mapping[int, str]) -> tuple[list[str], int]:
    """Return the names of the masks that make up a value, and what is left of it."""
    parts = []
    for mask in sorted(bits, key=lambda mask: (-mask.bit_count(), -mask)):
        if value & mask == mask:
            parts.append(mask)
            value &= ~mask
    return [bits[mask] for mask in sorted(parts, reverse=True)], value


def hexadecimal(value: int) -> str:
    return f"0x{value:02X}" if value else "0"
