"""What is known of one value: as an integer, its intervals and bits; as a float, its interval and whether it is NaN."""

import math
from typing import NamedTuple

from ocelot_lsp.symbolic.logic.arithmetic import from_float, signed, to_float


class Impossible(Exception):
    """No value is left, so no run gets here."""


class Ints(NamedTuple):
    width: int
    low: int  # read as unsigned
    high: int
    least: int  # read as signed
    most: int
    zeros: int
    ones: int

    def meet(self, other: "Ints") -> "Ints":
        if self == other:
            return self
        unsigned = max(self.low, other.low), min(self.high, other.high)
        as_signed = max(self.least, other.least), min(self.most, other.most)
        return ints(self.width, unsigned, as_signed, self.zeros | other.zeros, self.ones | other.ones)

    def join(self, other: "Ints") -> "Ints":
        return Ints(
            self.width,
            min(self.low, other.low),
            max(self.high, other.high),
            min(self.least, other.least),
            max(self.most, other.most),
            self.zeros & other.zeros,
            self.ones & other.ones,
        )

    def widened(self, later: "Ints") -> "Ints":
        """Widen the bounds, so that a loop's analysis ends.

        Each bound that has moved is given up. So are all bits but the lowest, which a stride may keep.
        """
        half, both = 1 << self.width - 1, self.join(later)
        if both == self:
            return self
        known = both.zeros | both.ones
        lowest = (known + 1 & ~known) - 1
        return ints(
            self.width,
            (self.low if both.low == self.low else 0, self.high if both.high == self.high else 2 * half),
            (self.least if both.least == self.least else -half, self.most if both.most == self.most else half),
            both.zeros & lowest,
            both.ones & lowest,
        )

    def without(self, value: int) -> "Ints":
        number = signed(value, self.width)
        unsigned = _trimmed(self.low, self.high, value)
        as_signed = _trimmed(self.least, self.most, number)
        return ints(self.width, unsigned, as_signed, self.zeros, self.ones)

    def allows(self, value: int) -> bool:
        in_range = self.low <= value <= self.high and self.least <= signed(value, self.width) <= self.most
        return in_range and not value & self.zeros and value & self.ones == self.ones


Span = tuple[int, int]


def ints(
    width: int, unsigned: Span | None = None, as_signed: Span | None = None, zeros: int = 0, ones: int = 0
) -> Ints:
    """Return the bounds of an integer. Each of the three views tightens the others."""
    size, half = 1 << width, 1 << width - 1
    low, high = unsigned or (0, size - 1)
    least, most = as_signed or (-half, half - 1)
    zeros, ones = zeros & size - 1, ones & size - 1
    low, high = max(low, ones), min(high, size - 1 - zeros)
    # The values with the sign bit clear, and those with it set.
    a, b = max(low, least, 0), min(high, most, half - 1 & ~zeros)
    c, d = max(low, least + size, half | ones), min(high, most + size)
    if zeros & ones or (a > b and c > d):
        raise Impossible
    low, high = a if a <= b else c, d if c <= d else b
    least, most = c - size if c <= d else a, b if a <= b else d - size
    shared = size - (1 << (low ^ high).bit_length())
    if ~low & shared & ones or low & shared & zeros:
        raise Impossible
    return Ints(width, low, high, least, most, zeros | ~low & shared, ones | low & shared)


def exactly(value: int, width: int) -> Ints:
    number = signed(value, width)
    return Ints(width, value, value, number, number, (1 << width) - 1 - value, value)


def wrapped(width: int, *spans: Span, zeros: int = 0, ones: int = 0) -> Ints:
    """Return the bounds of a value that equals some member of each span, modulo its size."""
    size, half = 1 << width, 1 << width - 1
    low, high, least, most = 0, size - 1, -half, half - 1
    for first, last in spans:
        if first // size == last // size:
            low, high = max(low, first % size), min(high, last % size)
        if (first + half) // size == (last + half) // size:
            least, most = max(least, (first + half) % size - half), min(most, (last + half) % size - half)
    return ints(width, (low, high), (least, most), zeros, ones)


class Floats(NamedTuple):
    """The two zeros count as one. With `low` above `high` it is only NaN."""

    low: float = -math.inf
    high: float = math.inf
    nan: bool = True

    @property
    def has_numbers(self) -> bool:
        return self.low <= self.high

    @property
    def has_zero(self) -> bool:
        return self.low <= 0 <= self.high

    @property
    def has_infinity(self) -> bool:
        return self.has_numbers and (math.isinf(self.low) or math.isinf(self.high))

    def meet(self, other: "Floats") -> "Floats":
        both = Floats(max(self.low, other.low), min(self.high, other.high), self.nan and other.nan)
        if not (both.has_numbers or both.nan):
            raise Impossible
        return both if both.has_numbers else ONLY_NAN

    def join(self, other: "Floats") -> "Floats":
        return Floats(min(self.low, other.low), max(self.high, other.high), self.nan or other.nan)

    def widened(self, later: "Floats") -> "Floats":
        low, high = self.low, self.high
        if not later.low >= low:
            low = 0.0 if later.low >= 0 else -math.inf
        if not later.high <= high:
            high = 0.0 if later.high <= 0 else math.inf
        return Floats(low, high, self.nan or later.nan)


ONLY_NAN = Floats(math.inf, -math.inf)


def as_floats(bits: Ints) -> Floats:
    """Floats of one sign are ordered as their bits are."""
    width, half = bits.width, 1 << bits.width - 1
    infinity, found = from_float(math.inf, width), Floats(math.inf, -math.inf, nan=False)
    halves = (1, bits.low, min(bits.high, bits.most)), (-1, max(bits.low - half, bits.least + half), bits.high - half)
    for sign, low, high in halves:
        low = max(low, bits.least if sign > 0 else 0, 0)
        if low <= high:
            ends = sorted(sign * to_float(min(end, infinity), width) for end in (low, high))
            found = found.join(Floats(ends[0], ends[1], high > infinity) if low <= infinity else ONLY_NAN)
    return found


def as_ints(value: Floats, width: int) -> Ints:
    if value.nan or value.has_zero:
        return ints(width)
    low, high = sorted(from_float(end, width) for end in (value.low, value.high))
    return ints(width, (low, high))


def beside(value: float, width: int, direction: int) -> float:
    """Return the next float above or below. There is none beyond an infinity, which is then returned."""
    if math.isinf(value) and value * direction > 0:
        return value
    if not value:
        return direction * to_float(1, width)
    return to_float(from_float(value, width) + (1 if value * direction > 0 else -1), width)


def _trimmed(low: int, high: int, excluded: int) -> tuple[int, int]:
    """Return an interval without a value, if that is at one of its ends."""
    return low + 1 if low == excluded else low, high - 1 if high == excluded else high
