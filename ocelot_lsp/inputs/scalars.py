"""Makes the slots for one number of an input: its limits, and the values that are worth trying."""

import math
from dataclasses import replace
from functools import lru_cache

from ocelot_lsp.frontend.ctype import CType, Kind
from ocelot_lsp.inputs.access_paths import AccessPath
from ocelot_lsp.inputs.slots import Domain, Number, Role, Slot, Store
from ocelot_lsp.inputs.usage import Facts

EXTRA_BITS = 11  # of an x87 long double's significand, beyond a double's
_EXTRA_EXPONENT = 15_000
_MAX_OPTIONS = 128


def slot_at(access: AccessPath, low: int, high: int, role: Role, suffix: str = "") -> Slot:
    """Return a whole number that is not stored, and that exists when `access` does."""
    domain = Domain.SIGNED if low < 0 else Domain.UNSIGNED
    return Slot(
        access.path + suffix,
        access.region,
        domain,
        low,
        high,
        role,
        element=access.element,
        guard=access.guard,
        arm=access.arm,
        call=access.call,
    )


def number_slots(ctype: CType, access: AccessPath, facts: Facts, kin: int) -> list[Slot]:
    """Return one slot, and for a number wider than 64 bits the ones that extend it."""
    low: Number
    high: Number
    options: tuple[Number, ...]
    extra: list[Slot] = []
    if ctype.kind is Kind.FLOAT:
        low, high, options = -math.inf, math.inf, facts.reals
        domain = Domain.FLOAT if ctype.size == 4 else Domain.DOUBLE
        store = {4: Store.FLOAT, 8: Store.DOUBLE}.get(ctype.size, Store.EXTENDED)
        if store is Store.EXTENDED:
            extra.append(slot_at(access, 0, (1 << EXTRA_BITS) - 1, Role.SHAPE, "#low"))
            extra.append(slot_at(access, -_EXTRA_EXPONENT, _EXTRA_EXPONENT, Role.SHAPE, "#exponent"))
    else:
        low, high = ctype.limits(access.width or min(8 * ctype.size, 64))
        domain = Domain.SIGNED if ctype.signed else Domain.UNSIGNED
        store = Store.WIDE if ctype.size > 8 and not access.width else Store.INTEGER
        named = tuple(dict.fromkeys(value for _, value in ctype.enumerators if low <= value <= high))
        options = named if ctype.enumerators else facts.integers_within(low, high)
        if store is Store.WIDE:
            extra.append(slot_at(access, low, high, Role.SHAPE, "#high"))
    main = Slot(
        access.path,
        access.region,
        domain,
        low,
        high,
        options=options[:_MAX_OPTIONS],
        kin=kin,
        store=store,
        type=ctype,
        steps=access.steps,
        bit_offset=access.bit_offset,
        width=access.width,
        element=access.element,
        guard=access.guard,
        arm=access.arm,
        call=access.call,
        computed=facts.computed,
        is_flags=facts.masked and not facts.computed,
        constants=facts.names,
    )
    return [main, *(replace(slot, weight=1) for slot in extra)]


def make_character(slot: Slot, bounds: tuple[int, int] | None) -> None:
    """Turn the slot into a character. With `bounds` it belongs to a string, and so is never NUL."""
    slot.role = Role.TEXT
    if bounds:
        mask = (1 << 8 * slot.type.size) - 1
        slot.domain, (slot.low, slot.high) = Domain.UNSIGNED, bounds
        slot.options = _codes(slot.options, mask, *bounds)


@lru_cache(maxsize=64)
def _codes(options: tuple[Number, ...], mask: int, low: int, high: int) -> tuple[int, ...]:
    return tuple(code for option in options if low <= (code := int(option) & mask) <= high)
