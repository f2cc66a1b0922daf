"""The slots of one number."""

import math
from dataclasses import replace

from ocelot_lsp.frontend.ctype import CType, Kind
from ocelot_lsp.inputs.access_paths import Spot
from ocelot_lsp.inputs.slots import Domain, Number, Role, Slot, Store
from ocelot_lsp.inputs.usage import Facts

EXTRA_BITS = 11  # of an x87 long double's significand, beyond a double's
_EXTRA_EXPONENT = 15_000
_MOST_OPTIONS = 128


def slot_at(spot: Spot, low: int, high: int, role: Role, suffix: str = "") -> Slot:
    """A whole number that is not stored, and that exists when `spot` does."""
    domain = Domain.SIGNED if low < 0 else Domain.UNSIGNED
    where = {"element": spot.element, "guard": spot.guard, "arm": spot.arm, "call": spot.call}
    return replace(Slot(spot.path + suffix, spot.region, domain, low, high, role), **where)  # type: ignore[arg-type]


def number_slots(ctype: CType, spot: Spot, facts: Facts, kin: int) -> list[Slot]:
    """One slot, and for a number wider than 64 bits the ones that extend it."""
    low: Number
    high: Number
    extra: list[Slot] = []
    compared = [node.value for node in facts.distinct_constants if isinstance(node.value, int | float)]
    if ctype.kind is Kind.FLOAT:
        low, high, options = -math.inf, math.inf, [float(value) for value in compared if not math.isnan(value)]
        domain = Domain.FLOAT if ctype.size == 4 else Domain.DOUBLE
        store = {4: Store.FLOAT, 8: Store.DOUBLE}.get(ctype.size, Store.EXTENDED)
        if store is Store.EXTENDED:
            extra.append(slot_at(spot, 0, (1 << EXTRA_BITS) - 1, Role.SHAPE, "#low"))
            extra.append(slot_at(spot, -_EXTRA_EXPONENT, _EXTRA_EXPONENT, Role.SHAPE, "#exponent"))
    else:
        low, high = ctype.limits(spot.width or min(8 * ctype.size, 64))
        domain = Domain.SIGNED if ctype.signed else Domain.UNSIGNED
        store = Store.WIDE if ctype.size > 8 and not spot.width else Store.INTEGER
        candidates = [value for _, value in ctype.enumerators] or compared
        options = [value for value in candidates if isinstance(value, int) and low <= value <= high]
        if store is Store.WIDE:
            extra.append(slot_at(spot, low, high, Role.SHAPE, "#high"))
    main = Slot(
        spot.path,
        spot.region,
        domain,
        low,
        high,
        options=tuple(dict.fromkeys(options))[:_MOST_OPTIONS],
        kin=kin,
        store=store,
        type=ctype,
        steps=spot.steps,
        bit_offset=spot.bit_offset,
        width=spot.width,
        element=spot.element,
        guard=spot.guard,
        arm=spot.arm,
        call=spot.call,
        computed=facts.computed,
        is_flags=facts.masked and not facts.computed,
        constants=facts.names,
    )
    return [main, *(replace(slot, weight=1) for slot in extra)]


def as_character(slot: Slot, bounds: tuple[int, int] | None) -> Slot:
    """A character. With `bounds` it belongs to a string, and so is never NUL."""
    if not bounds:
        return replace(slot, role=Role.TEXT)
    low, high = bounds
    mask = (1 << 8 * slot.type.size) - 1
    options = tuple(code for option in slot.options if low <= (code := int(option) & mask) <= high)
    return replace(slot, role=Role.TEXT, domain=Domain.UNSIGNED, low=low, high=high, options=options)
