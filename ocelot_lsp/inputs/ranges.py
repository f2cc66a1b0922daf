"""The user's ranges: `x=-5..100`, `mode=1,2,4`, `n=8`, `buf[]=0..255`, `length(s)=1..8`, `p=nonnull`, `s="a","b"`."""

import math
import re
import struct
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

from ocelot_lsp.base.errors import UsageError
from ocelot_lsp.base.files import decode, encode
from ocelot_lsp.frontend.float32 import FLT_MAX, to_float32
from ocelot_lsp.frontend.lexemes import CHARACTER, STRING
from ocelot_lsp.frontend.tokens import is_identifier, tokenize, unwrapped
from ocelot_lsp.frontend.unit import Parameter
from ocelot_lsp.inputs.access_paths import LARGEST_BUFFER
from ocelot_lsp.inputs.constants import Constants, UnknownName
from ocelot_lsp.inputs.slots import Domain, Number, Slot

_PATH = re.compile(r"(\**)([^\W\d]\w*)((?:(?:->|\.)[^\W\d]\w*|\[\d*\])*)")
_FORMS = 'Write it as x=-5..100, x=1,2,4, x=7, p->field=0..1, buf[]=0..255, length(s)=1..8, s="a","b" or p=nonnull.'
_STRINGS = re.compile(rf"\{{?\s*{STRING}(\s*,\s*{STRING})*\s*\}}?")
_ESCAPE = re.compile(rb"\\(?:([0-7]{1,3})|x([\da-fA-F]+)|(.))")
_ESCAPED = dict(zip(b"abfnrtv\\'\"?", b"\a\b\f\n\r\t\v\\'\"?", strict=True))
_INNERMOST = re.compile(r"\([^()]*\)")
_DASH = re.compile(r"(?<=[\w.\]])\s*-(?!>)")  # a minus that follows an operand
_EXPONENT = r"(?<![\w.])[\d.]+[eE]-"
_THOUSANDS = re.compile(r"-?[1-9]\d{0,2}(,\d{3})*,0\d\d(,\d{3})*")


class BadRange(UsageError):
    def __init__(self, text: str, why: str, why_in_form: str = "", *, is_malformed: bool = False) -> None:
        """`why_in_form` is for a field that holds only the values, if `why` names the path too."""
        super().__init__(f"Bad range '{text}': {why}")
        self.text = text
        self.why = why
        self.why_in_form = why_in_form
        self.is_malformed = is_malformed  # so that a form can add examples


@dataclass(frozen=True)
class Range:
    text: str  # as the user gave it
    path: str  # with `[0]` for every dereference, and `[]` for every element
    of_length: bool = False
    null: bool | None = None  # for a pointer: always NULL, or never
    values: tuple[Number, ...] = ()  # two bounds, or the members of a set
    is_set: bool = False
    exact: tuple[Number, ...] = ()  # the same, if no integer wraps around; for a type that cannot hold `values`
    strings: tuple[bytes, ...] = ()  # for a pointer or an array: it holds one of these

    @cached_property
    def _pattern(self) -> re.Pattern[str]:
        return re.compile(re.escape(self.path).replace(r"\[\]", r"\[\d+\]"))

    def names(self, path: str) -> bool:
        return bool(self._pattern.fullmatch(path))

    def is_below(self, path: str) -> bool:
        """Say whether it limits something inside what `path` holds or points to."""
        ours, theirs = _parts(self.path), _parts(path)
        same = all(a == b or (a == "[]" and b[0] == "[") for a, b in zip(ours, theirs, strict=False))
        return same and (len(ours) >= len(theirs) if self.of_length else len(ours) > len(theirs))

    def index_below(self, path: str) -> int:
        """Return the element of `path` that it names, or 0."""
        step = _parts(self.path)[len(_parts(path)) :][:1] if self.is_below(path) else []
        return int(step[0][1:-1] or 0) if step and step[0][0] == "[" else 0

    def error(self, why: str) -> BadRange:
        return BadRange(self.text, why)

    def malformed(self, why: str) -> BadRange:
        return BadRange(self.text, f"{why} {_FORMS}", why, is_malformed=True)

    def mistyped(self, why: str, advice: str, *values: str) -> BadRange:
        """`advice` goes on from "Write", and has a `{}` for each of the values that could stand in place of these."""
        ranges = (f"{sides_of(self.text)[0]}={value}" for value in values)
        return BadRange(self.text, f"{why} Write {advice.format(*ranges)}.", f"{why} Type {advice.format(*values)}.")

    def applied(self, slot: Slot) -> Slot:
        """Return the slot, kept within this range."""
        if self.strings:
            raise self.error("only a pointer to characters, or an array of them, can be a string. Give it numbers.")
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
        for values in filter(None, (self.values, self.exact)):
            if all(low <= value <= high for value in values):
                return [int(value) for value in values]
        what = "a length" if self.of_length else slot.type.qualified(const=False).declare()
        outside = next(value for value in self.values if not low <= value <= high)
        raise self.error(f"{what} holds {low}..{high}, and not {outside}. Keep the bounds within that.")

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


def parse_range(text: str, constants: Constants, parameters: Sequence[Parameter] = ()) -> Range:
    """Read a range of a function that has these parameters."""
    left, equals, right = (part.strip() for part in text.partition("="))
    path, measured = _parse_path(left)
    if not (equals and path and right):
        raise BadRange(text, f"it is not of the form PATH=VALUES. {_FORMS}")
    parsed = Range(text, path, of_length=measured)
    if repeated := re.fullmatch(rf"{re.escape(left)}\s*=\s*([^=].*)", right):
        raise parsed.mistyped(f"it names {left} twice.", "{}", repeated[1])
    if right in ("NULL", "nonnull") and not measured:
        return replace(parsed, null=right == "NULL")

    if right.lstrip("{ ").startswith('"'):
        return replace(parsed, strings=_strings(parsed, right))
    members, bounds = _members(right), _split(right, r"\.\.")
    is_set = len(bounds) == 1
    is_malformed = len(bounds) > 2 or "..." in right or "" in members + bounds or (len(members) > 1 and not is_set)
    if is_malformed or any(map(_joins_values, members)):
        raise parsed.malformed(f"'{right}' is not LOW..HIGH, a list or one value.")
    if _THOUSANDS.fullmatch(right):
        raise parsed.mistyped("a comma makes a list.", "{} for one number", right.replace(",", ""))
    constants.prepare((each, parameters) for each in constants_in(text))
    for member in members if is_set else ():
        _refuse_dash(parsed, member, constants, parameters, is_alone=len(members) == 1)
    try:
        found = [constants.evaluate(part, parameters) for part in (members if is_set else bounds)]
    except UnknownName as error:
        raise parsed.error(str(error)) from None
    except ValueError as error:
        raise parsed.malformed(f"{error}.") from None
    values, exact = tuple(each.value for each in found), tuple(each.exact for each in found)
    readings = [each for each in (values, exact) if is_set or each[0] <= each[1]]
    if not readings:
        shown = ""
        if [str(value) for value in values] != bounds:
            shown = f": they are {values[0]} and {values[1]}"
        raise parsed.mistyped(f"its bounds are reversed{shown}.", "{}", f"{bounds[1]}..{bounds[0]}")
    return replace(parsed, values=readings[0], is_set=is_set, exact=readings[-1])


def constants_in(text: str) -> list[str]:
    """List the expressions that reading this range evaluates, so that those of many ranges can share a parse."""
    right = sides_of(text)[1]
    if right in ("NULL", "nonnull") or right.lstrip("{ ").startswith('"'):
        return []
    if len(bounds := _split(right, r"\.\.")) > 1:
        return bounds
    members = _members(right)
    return members + [side for member in members for sides in _around_dashes(member) for side in sides]


def _strings(limit: Range, right: str) -> tuple[bytes, ...]:
    def unescaped(escape: re.Match[bytes]) -> bytes:
        octal, hexadecimal, letter = escape.groups()
        code = _ESCAPED.get(letter[0], 0) if letter else int(octal or hexadecimal, 8 if octal else 16)
        if not 0 < code < 256:
            raise limit.error(f"{decode(escape[0])} is no character that a string can hold.")
        return bytes([code])

    if limit.of_length or not _STRINGS.fullmatch(right):
        raise limit.malformed(f"'{right}' is not a string, or a list of strings, for a pointer or an array.")
    strings = [_ESCAPE.sub(unescaped, encode(literal[1:-1])) for literal in re.findall(STRING, right)]
    if max(map(len, strings)) > LARGEST_BUFFER:
        raise limit.error(f"a string can have at most {LARGEST_BUFFER} characters. Use a shorter one.")
    return tuple(dict.fromkeys(strings))


def _joins_values(member: str) -> bool:
    """Tell `(1, 9)` and `1 || 9`, of which C would make one value, though their writer means two."""
    inside = _masked(" ".join(unwrapped(tokenize(member))))
    return "?" not in inside and any(operator in inside for operator in (",", "||", "&&"))


def _refuse_dash(
    limit: Range, member: str, constants: Constants, parameters: Sequence[Parameter], *, is_alone: bool
) -> None:
    """Raise an error for a value such as `100-1000`, which could be two bounds as well as a subtraction."""
    for before, after in _around_dashes(member):
        try:
            low, high = (constants.evaluate(side, parameters).exact for side in (before, after))
        except ValueError:
            continue
        is_one_less = after == "1" and any(map(is_identifier, tokenize(before)))  # `MAX-1`, however small MAX is
        if low > high or is_one_less:
            continue
        try:
            difference = constants.evaluate(member, parameters).exact
        except ValueError:
            difference = low - high
        why = f"'{member}' could be the range from {low} to {high}, or a subtraction that gives {difference}."
        if is_alone:
            raise limit.mistyped(why, "{} for the range, or {} for the one value", f"{before}..{after}", f"({member})")
        raise limit.error(f"{why} A list holds only single values: name each, or write ({member}) for the subtraction.")


def _around_dashes(member: str) -> Iterator[tuple[str, str]]:
    """Yield the two sides of each subtraction that is not in parentheses."""
    masked = re.sub(_EXPONENT, _blank, _masked(member))
    for dash in _DASH.finditer(masked):
        yield member[: dash.start()].strip(), member[dash.end() :].strip()


def key_of(left: str) -> str:
    """Equal for two spellings of a range's left side, such as `*p` and `p[0]`."""
    path, measured = _parse_path(left)
    return f"length({path})" if path and measured else path or left


def sides_of(text: str) -> tuple[str, str]:
    """Return what stands to the left of a range's `=`, and what stands to its right."""
    left, _, right = text.partition("=")
    return left.strip(), right.strip()


def root_of(left: str) -> str:
    """Return the parameter or global that a range's left side starts from."""
    return root_in(_parse_path(left)[0])


def root_in(path: str) -> str:
    """Return the name that a slot's path starts with."""
    return re.split(r"[.\[]|#length", path)[0]


def spelled(path: str, *, every: bool) -> str:
    """Return a slot's path as a range would name it: for all elements, or through the pointers."""
    if every:
        return re.sub(r"\[\d+\]", "[]", path)
    path = path.replace("[0].", "->")
    return "*" + path.removesuffix("[0]") if path.endswith("[0]") else path


def _parse_path(left: str) -> tuple[str, bool]:
    """Return the path, which is empty if there is none, and whether its length is meant."""
    measured = re.fullmatch(r"\s*length\s*\((.*)\)\s*", left)
    path = _PATH.fullmatch(re.sub(r"\s*(->|[.*\[\]])\s*", r"\1", (measured[1] if measured else left).strip()))
    return path[2] + path[3].replace("->", "[0].") + "[0]" * len(path[1]) if path else "", bool(measured)


def _members(right: str) -> list[str]:
    return _split(right.removeprefix("{").removesuffix("}"), ",")


def _split(text: str, separator: str) -> list[str]:
    cuts = [0, *(at for match in re.finditer(separator, _masked(text)) for at in match.span()), len(text)]
    return [text[start:end].strip() for start, end in zip(cuts[::2], cuts[1::2], strict=True)]


def _masked(text: str) -> str:
    """Replace character constants, and all that is in parentheses, with as many letters."""
    masked = re.sub(CHARACTER, _blank, text)
    while _INNERMOST.search(masked):
        masked = _INNERMOST.sub(_blank, masked)
    return masked


def _blank(match: re.Match[str]) -> str:
    return "x" * len(match[0])


def _parts(path: str) -> list[str]:
    return re.findall(r"\[\d*\]|[^.\[]+", path)


def _above(value: float) -> float:
    """Return the next float."""
    bits: int = struct.unpack("<I", struct.pack("<f", value or 0.0))[0]
    following: float = struct.unpack("<f", struct.pack("<I", bits + (1 if value >= 0 else -1)))[0]
    return following
