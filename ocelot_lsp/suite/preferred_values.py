"""For one slot, the values that a careful person would choose, best first."""

import math
import sys
from collections.abc import Iterator

from ocelot_lsp.frontend.float32 import FLT_MAX
from ocelot_lsp.inputs.slots import Domain, Number, Role, Slot

_FRACTIONS = (0.25, 0.5, 0.75, 0.125, 0.375, 0.625, 0.875, 1.5, 2.5, 0.1, 0.2, 0.9)
_CHARACTERS = b"abc123xyzABC0 ._-/"
_PERIPHERALS = 0x40000000  # where many chips have their registers
_FIRST_PREFERRED = 3  # 0, 1 and 2 hide faults: 1 * x is x, and 2 * 2 is 2 + 2


def preferred(slot: Slot, ordinal: int, *, stands_out: bool, first_letter: int = 0) -> Number | None:
    """Return the value to try first, or None if its default should be. An argument or a list's element `stands_out`."""
    if slot.role is Role.TEXT:
        if not stands_out:
            return None
        return ord("a") + (first_letter + slot.element if slot.region else 0) % 26
    if slot.is_base and slot.allows(base := _PERIPHERALS + (0x10000 << ordinal % 12)):
        return base
    if slot.closed or slot.type.enumerators or slot.is_flags or not (stands_out or slot.is_float or slot.computed):
        return None
    value: Number = _FIRST_PREFERRED + ordinal % 48
    if slot.is_float and slot.bounded and slot.high <= 1:
        value = _FRACTIONS[ordinal % 7]
    return value if slot.allows(value) else None


def candidates(slot: Slot, current: Number, first: Number, taken: set[Number]) -> list[Number]:
    """Return what to try instead of `current`. `taken` are the values of the other slots, which are less welcome."""
    values = _characters(slot)
    if slot.role is Role.VALUE:
        values = _reals(slot, current, taken) if slot.is_float else _integers(slot, int(current), taken)
    better: dict[int, Number] = {}
    for value in (first, *values):
        if slot.allows(value):
            if slot.encode(value) == slot.encode(current):
                break
            better.setdefault(slot.encode(value), value)
    return list(better.values())


def _characters(slot: Slot) -> Iterator[Number]:
    yield from _CHARACTERS
    yield from (option for option in slot.options if ord(" ") <= option <= ord("~"))
    yield from range(ord(" "), ord("~") + 1)
    yield from (0, ord("\n"), ord("\t"), *slot.options, 1)


def _small(taken: set[Number]) -> Iterator[int]:
    unused = [value for value in range(2, 12) if value not in taken]
    yield from unused[:3]
    yield from (-value for value in range(2, 6) if -value not in taken)


def _integers(slot: Slot, current: int, taken: set[Number]) -> Iterator[Number]:
    if slot.type.enumerators or slot.closed or slot.is_flags:
        yield from sorted(slot.options, key=lambda value: (int(value).bit_count() > 1, abs(value)))
    if not slot.is_flags:
        yield from _small(taken)
    yield from (1, -1, 0)
    yield from (value + step for value in sorted(slot.options, key=abs)[:24] for step in (0, 1, -1))
    yield from (value for size in range(2, 21) for value in (size, -size))
    sign = -1 if current < 0 else 1
    yield from (
        sign * size for size in (50, 100, 200, 255, 256, 500, 1000, 10_000, 100_000, 1_000_000) if size < abs(current)
    )
    if abs(current) > 0xFF:  # the code may look only at some of its bits
        yield from (current & 0xFF, current & 0xFFF, current & 0xFFFF)
    if abs(current) > 1 << 20:
        yield from (slot.high, slot.low)
    digits = len(str(abs(current)))
    for kept in range(1, digits):
        unit = 10 ** (digits - kept)
        yield from (sign * (abs(current) // unit + up) * unit for up in (0, 1))


def _reals(slot: Slot, current: float, taken: set[Number]) -> Iterator[Number]:
    yield from map(float, _small(taken))
    yield from (sign * value for sign in (1, -1) for value in _FRACTIONS if sign * value not in taken)
    yield from (1.0, -1.0, 0.0, *(sign * value for value in (2.0, 3.0, 4.0, 0.5) for sign in (1, -1)))
    yield from sorted(slot.options, key=lambda value: len(repr(value)))[:16]
    yield from (sign * value for value in (10.0, 20.0, 50.0, 100.0, 1000.0, 0.01, 0.001) for sign in (1, -1))
    if not math.isfinite(current) or not current:
        yield from (-0.0, math.inf, -math.inf, math.nan)
        return
    exponent = math.floor(math.log10(abs(current)))
    powers = [power for power in (5, 10, 20, 30, 50, 100, 200, 300) if power < abs(exponent)]
    for power in (*(power if exponent > 0 else -power for power in powers), exponent, exponent + 1):
        yield from (sign * float(f"1e{power}") for sign in (1, -1))
    single = slot.domain is Domain.FLOAT
    yield from (FLT_MAX, 2.0**-126) if single else (sys.float_info.max, sys.float_info.min)
    for digits in range(9 if single else 17):
        rounded = float(f"{current:.{digits}e}")
        yield from (abs(rounded), rounded)
        yield from (float(f"{rounded + step * 10.0 ** (exponent - digits):.{digits}e}") for step in (1, -1))
