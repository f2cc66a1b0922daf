"""The user's ranges: `x=-5..100`, `mode=1,2,4`, `n=8`, `buf[]=0..255`, `length(s)=1..8`, `p=nonnull`."""

import math
import re
import struct
from dataclasses import dataclass, replace
from functools import cached_property

from ocelot_lsp.base.errors import UsageError
from ocelot_lsp.frontend.unit import Unit
from ocelot_lsp.inputs.constants import FLT_MAX, evaluate
from ocelot_lsp.inputs.slots import Domain, Number, Slot, to_float32

_PATH = re.compile(r"(\**)([^\W\d]\w*)((?:(?:->|\.)[^\W\d]\w*|\[\d*\])*)")
_FORMS = "Write it as x=-5..100, x=1,2,4, x=7, p->field=0..1, buf[]=0..255, length(s)=1..8 or p=nonnull."
_CHARACTER = r"'(?:\\.|[^'\\])*'"


class BadRange(UsageError):
    def __init__(self, text: str, why: str) -> None:
        super().__init__(f"Bad range '{text}': {why}")
        self.text = text
        self.why = why


@dataclass(frozen=True)
class Range:
    text: str  # as the user gave it
    path: str  # with `[0]` for every dereference, and `[]` for every element
    of_length: bool = False
    null: bool | None = None  # for a pointer: always NULL, or never
    values: tuple[Number, ...] = ()  # two bounds, or the members of a set
    is_set: bool = False

    @cached_property
    def _pattern(self) -> re.Pattern[str]:
        return re.compile(re.escape(self.path).replace(r"\[\]", r"\[\d+\]"))

    def names(self, path: str) -> bool:
        return bool(self._pattern.fullmatch(path))

    def is_below(self, path: str) -> bool:
        """Whether it limits something inside what `path` holds or points to."""
        ours, theirs = _parts(self.path), _parts(path)
        same = all(a == b or (a == "[]" and b[0] == "[") for a, b in zip(ours, theirs, strict=False))
        return same and len(ours) + self.of_length > len(theirs)

    def index_below(self, path: str) -> int:
        """The element of `path` that it names, or 0."""
        step = _parts(self.path)[len(_parts(path)) :][:1] if self.is_below(path) else []
        return int(step[0][1:-1] or 0) if step and step[0][0] == "[" else 0

    def error(self, why: str) -> BadRange:
        return BadRange(self.text, why)

    def applied(self, slot: Slot) -> Slot:
        """The slot, kept within this range."""
        if self.null is not None:
            raise self.error("only a pointer can be NULL or nonnull. Give it numbers.")
        values = self._floats(slot) if slot.is_float else self._integers(slot)
        if self.is_set or slot.closed:
            members = values if self.is_set else [v for v in slot.options if values[0] <= v <= values[1]]
            values = sorted({value for value in members if slot.allows(value)})
            narrowed = replace(slot, closed=True, options=tuple(values))
        else:
            values = [max(values[0], slot.low), min(values[1], slot.high)]
            narrowed = replace(slot, options=tuple(v for v in slot.options if values[0] <= v <= values[1]))
        if not values or values[0] > values[-1]:
            raise self.error("no value satisfies it together with the type and the other ranges. Widen one of them.")
        return replace(narrowed, low=values[0], high=values[-1], bounded=True)

    def _integers(self, slot: Slot) -> list[Number]:
        if any(isinstance(value, float) and not value.is_integer() for value in self.values):
            raise self.error("it limits an integer. Use whole numbers.")
        low, high = slot.type.limits(slot.width) if slot.type.is_integer else (0, int(slot.high))
        if slot.type.size > 8:
            low, high = int(slot.low), int(slot.high)
        if self.of_length:
            low = 0
        if not all(low <= value <= high for value in self.values):
            what = "a length" if self.of_length else slot.type.qualified(const=False).declare()
            raise self.error(f"{what} holds {low}..{high}. Keep the bounds within that.")
        return [int(value) for value in self.values]

    def _floats(self, slot: Slot) -> list[Number]:
        if slot.domain is Domain.DOUBLE:
            return [float(value) for value in self.values]
        if any(FLT_MAX < abs(value) < math.inf for value in self.values):
            raise self.error(f"float holds {-FLT_MAX:g}..{FLT_MAX:g}. Keep the bounds within that.")
        rounded = [to_float32(value) for value in self.values]
        if self.is_set or rounded[0] == rounded[1]:
            return list(rounded)
        low, high = rounded
        return [low if low >= self.values[0] else _above(low), high if high <= self.values[1] else -_above(-high)]


def parse_range(text: str, unit: Unit) -> Range:
    left, equals, right = (part.strip() for part in text.partition("="))
    path, measured = _parse_path(left)
    if not (equals and path and right):
        raise BadRange(text, f"it is not of the form PATH=VALUES. {_FORMS}")
    parsed = Range(text, path, of_length=measured)
    if right in ("NULL", "nonnull") and not measured:
        return replace(parsed, null=right == "NULL")

    members, bounds = _split(right.removeprefix("{").removesuffix("}"), ","), _split(right, r"\.\.")
    is_set = len(bounds) == 1
    if len(bounds) > 2 or "..." in right or "" in members + bounds or (len(members) > 1 and not is_set):
        raise parsed.error(f"'{right}' is not LOW..HIGH, a list or one value. {_FORMS}")
    try:
        values = tuple(evaluate(part, unit) for part in (members if is_set else bounds))
    except ValueError as error:
        raise parsed.error(f"{error}. {_FORMS}") from None
    if not is_set and values[0] > values[1]:
        raise parsed.error(f"its bounds are reversed. Write {left}={bounds[1]}..{bounds[0]}.")
    return replace(parsed, values=values, is_set=is_set)


def key_of(left: str) -> str:
    """Equal for two spellings of a range's left side, such as `*p` and `p[0]`."""
    path, measured = _parse_path(left)
    return f"length({path})" if path and measured else path or left


def root_of(left: str) -> str:
    """The parameter or global that a range's left side starts from."""
    return "".join(_parts(_parse_path(left)[0])[:1])


def spelled(path: str, *, every: bool) -> str:
    """A slot's path as a range would name it: for all elements, or through the pointers."""
    if every:
        return re.sub(r"\[\d+\]", "[]", path)
    path = path.replace("[0].", "->")
    return "*" + path.removesuffix("[0]") if path.endswith("[0]") else path


def _parse_path(left: str) -> tuple[str, bool]:
    """The path, which is empty if there is none, and whether its length is meant."""
    measured = re.fullmatch(r"\s*length\s*\((.*)\)\s*", left)
    path = _PATH.fullmatch(re.sub(r"\s*(->|[.*\[\]])\s*", r"\1", (measured[1] if measured else left).strip()))
    return path[2] + path[3].replace("->", "[0].") + "[0]" * len(path[1]) if path else "", bool(measured)


def _split(text: str, separator: str) -> list[str]:
    masked = re.sub(_CHARACTER, lambda match: "x" * len(match[0]), text)
    cuts = [0, *(at for match in re.finditer(separator, masked) for at in match.span()), len(text)]
    return [text[start:end].strip() for start, end in zip(cuts[::2], cuts[1::2], strict=True)]


def _parts(path: str) -> list[str]:
    return re.findall(r"\[\d*\]|[^.\[]+", path)


def _above(value: float) -> float:
    """The next float."""
    bits: int = struct.unpack("<I", struct.pack("<f", value or 0.0))[0]
    following: float = struct.unpack("<f", struct.pack("<I", bits + (1 if value >= 0 else -1)))[0]
    return following
