"""A layout's slots as a vector of numbers, which is what the published search methods work on.

The numbers are long doubles, which hold every 64-bit integer and every double exactly.
"""

from array import array

import numpy as np
from numpy.typing import NDArray

from ocelot_lsp.inputs.slots import Aim, Complexity, Domain, Input, Layout, Number, Role, Slot

Vectors = NDArray[np.longdouble]

REAL_SPAN = 1000  # no distribution over all reals is uniform, so one without a range is drawn from -1000 to 1000
_DIGITS = 5  # of a real number's range that the methods with a fixed precision tell apart
_NARROWEST = 1 << 14
_WRAP = np.longdouble(2) ** 64


class Space:
    def __init__(self, start: Input, epsilon: float | None) -> None:
        self.layout = layout = start.layout
        self._start = np.array(start.words, np.uint64)
        self.slots = [index for index, slot in enumerate(layout.slots) if _is_variable(slot)]
        slots = [layout.slots[index] for index in self.slots]
        listed = [_listed(slot) for slot in slots]
        bounds = [(0, len(each) - 1) if each else _bounds(s, layout) for s, each in zip(slots, listed, strict=True)]
        self._least, self._most = (np.array([pair[side] for pair in bounds], np.longdouble) for side in (0, 1))
        self.whole = np.array([bool(each) or not s.is_float for s, each in zip(slots, listed, strict=True)], bool)
        self.pointers = np.array([slot.role is Role.POINTER for slot in slots], bool)
        self.low = np.where(np.isfinite(self._least), self._least, np.minimum(self._most, 0) - REAL_SPAN)
        self.high = np.where(np.isfinite(self._most), self._most, np.maximum(self._least, 0) + REAL_SPAN)
        self.plain = self.legal(
            np.array([_plain(*pair, layout) for pair in zip(slots, listed, strict=True)], np.longdouble)
        )
        digits = np.floor(np.log10(np.where(self.high > self.low, self.high - self.low, 1))) - _DIGITS
        self.steps: Vectors = np.where(self.whole, 1, epsilon or 10**digits).astype(np.longdouble)
        self._unranged = self.whole & np.array([slot.role is Role.VALUE and not slot.bounded for slot in slots], bool)
        self._columns = np.array(self.slots, np.intp)
        self._has_integers = bool(self.whole.any())
        self._singles = [at for at, slot in enumerate(slots) if slot.domain is Domain.FLOAT and not self.whole[at]]
        self._tables = {  # a list of 0, 1, 2 and so on needs no table
            at: np.array([slots[at].encode(value) for value in each], np.uint64)
            for at, each in enumerate(listed)
            if slots[at].is_float or each != list(range(len(each)))
            if each
        }

    def legal(self, vectors: Vectors) -> Vectors:
        return np.minimum(np.maximum(np.where(self.whole, np.rint(vectors), vectors), self._least), self._most)

    def narrow(self) -> None:
        """Draw the integers that have no range from half as many bits."""
        wide = self._unranged & (self.high >= _NARROWEST)
        self.high[wide] = np.floor(np.sqrt(self.high[wide]))
        self.low[wide] = np.maximum(self.low[wide], -self.high[wide])

    @property
    def can_narrow(self) -> bool:
        return bool((self._unranged & (self.high >= _NARROWEST)).any())

    def rounded(self, vectors: Vectors) -> Vectors:
        """Round vectors to whole steps. Without that, no method could ever make a real number equal another."""
        return np.asarray(np.rint(vectors / self.steps) * self.steps)

    def words(self, vectors: Vectors) -> NDArray[np.uint64]:
        """Return the worker's form of legal vectors."""
        with np.errstate(all="ignore"):  # each conversion also sees the numbers that the others are for
            encoded = vectors.astype(np.float64).view(np.uint64)
            if self._singles:
                encoded[:, self._singles] = (
                    vectors[:, self._singles].astype(np.float32).astype(np.float64).view(np.uint64)
                )
            if self._has_integers:
                encoded = np.where(self.whole, (vectors + _WRAP * (vectors < 0)).astype(np.uint64), encoded)
        for at, table in self._tables.items():
            encoded[:, at] = table[encoded[:, at]]
        words = self._start[np.newaxis].repeat(len(vectors), axis=0)
        words[:, self._columns] = encoded
        return words

    def input(self, words: NDArray[np.uint64]) -> Input:
        return Input(self.layout, array("Q", words.tobytes()))

    def present(self, vector: Vectors) -> list[int]:
        """Return the variables that exist in this vector: not those behind a NULL, or beyond a length."""
        active = {slot for slots in self.input(self.words(vector[np.newaxis])[0]).active().values() for slot in slots}
        return [at for at, slot in enumerate(self.slots) if slot in active]


def _is_variable(slot: Slot) -> bool:
    extends_a_number = slot.path.endswith(("#low", "#high", "#exponent"))
    return slot.low != slot.high and slot.role is not Role.ROOM and not extends_a_number


def _listed(slot: Slot) -> list[Number]:
    """Return the values of a slot that has only a few. Its variable is a position in this list."""
    if slot.choices:
        return [at for at, choice in enumerate(slot.choices) if choice.odd < Complexity.TANGLED or not at]
    is_listed = slot.closed or (slot.type.enumerators and not slot.is_flags)
    return sorted(filter(slot.allows, slot.options)) if is_listed else []


def _bounds(slot: Slot, layout: Layout) -> tuple[Number, Number]:
    if slot.role is not Role.LENGTH:
        return slot.low, slot.high
    return min(max(slot.low, 0), slot.high), max(min(slot.high, layout.regions[slot.sizes].capacity), slot.low)


def _plain(slot: Slot, listed: list[Number], layout: Layout) -> Number:
    """Zero; for a pointer an object of its own, unless that would start a chain."""
    for at, value in enumerate(listed if slot.choices and slot.choices[0].aim is not Aim.KEEP else ()):
        choice = slot.choices[int(value)]
        is_link = choice.aim is Aim.REGION and slot.region and "#" in layout.regions[choice.region].path
        if choice.aim is not Aim.NULL and not (choice.odd or choice.alias or is_link):
            return at
    return 0
