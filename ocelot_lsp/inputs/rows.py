"""A function's inputs as a person sees them: one row for each path that a range can name."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Literal

from ocelot_lsp.base.text import shortened_list
from ocelot_lsp.frontend.ctype import Kind
from ocelot_lsp.frontend.tokens import is_identifier
from ocelot_lsp.frontend.wording import Wording
from ocelot_lsp.inputs.access_paths import LARGEST_BUFFER
from ocelot_lsp.inputs.plan import Plan
from ocelot_lsp.inputs.ranges import key_of, spelled
from ocelot_lsp.inputs.slots import Aim, Look, Slot, Store
from ocelot_lsp.inputs.stubs import FAILING_ALLOCATION

_MAX_ROWS = 200  # slots come breadth first, so it is the deepest that are left out
_MAX_NAMED = 6  # enumerators in a row's limits; its suggestions have them all
_STEP = re.compile(r"\[\d*\]|[.#]?[^.#\[]+")
_LENGTH = "#length"
_WHOLE_TYPES = {
    (4, True): "INT_MIN..INT_MAX",
    (4, False): "0..UINT_MAX",
    (8, True): "INT64_MIN..INT64_MAX",
    (8, False): "0..UINT64_MAX",
}


@dataclass(frozen=True)
class Row:
    path: str
    type: str
    origin: Literal["parameter", "global"]
    depth: int  # how many of the rows above hold it
    limits: str
    suggestions: tuple[str, ...]  # each is a valid range


def rows_of(plan: Plan, wording: Wording) -> list[Row]:
    """Return a row for each input, in the order of a tree. A path that one of the plan's ranges names has a row too."""
    slots = dict(_shown(plan))
    for limit in plan.scope.ranges:
        suffix = _LENGTH if limit.of_length else ""
        path = limit.path + suffix
        named = (slot for slot in plan.layout.slots if limit.names(slot.path.removesuffix(suffix)))
        if path not in slots and (slot := next((s for s in named if ("#" in s.path) == limit.of_length), None)):
            slots[path] = slot
        elif path not in slots and limit.of_length:  # another input holds this length
            slots[path] = None
    parameters = [name for name, _ in plan.scope.parameters]
    order = {(name,): number for number, name in enumerate(parameters)}
    chains = {}
    for path in slots:
        steps = tuple(_STEP.findall(path))
        chains[path] = [order.setdefault(steps[:end], len(order)) for end in range(1, len(steps) + 1)]
    rows = []
    present = {tuple(chain) for chain in chains.values()}
    for path in sorted(slots, key=chains.__getitem__):
        chain, slot = chains[path], slots[path]
        depth = sum(tuple(chain[:end]) in present for end in range(1, len(chain)))
        origin: Literal["parameter", "global"] = "parameter" if chain[0] < len(parameters) else "global"
        name = _spelled(path.removesuffix(_LENGTH), slots)
        if slot and not path.endswith(_LENGTH):
            rows.append(Row(name, _type(slot), origin, depth, *_values(slot, wording)))
        else:
            rows.append(Row(f"length({name})", "length", origin, depth, f"0..{LARGEST_BUFFER}", ("1..8",)))
    return list({key_of(row.path): row for row in rows}.values())


def _shown(plan: Plan) -> Iterator[tuple[str, Slot | None]]:
    """Yield the first slot for each path, with `[]` for the elements of an array. Stubs' replies are no part of it."""
    layout = plan.layout
    roots = {name for name, _ in plan.scope.parameters}
    roots |= {region.path for region in layout.regions if not region.tallied and is_identifier(region.path)}
    roots -= {FAILING_ALLOCATION}
    arrays = {_general(region.path) for region in layout.regions if region.capacity > 1 and not region.header}
    arrays |= {_general(slot.path[: at.start()]) for slot in layout.slots for at in re.finditer(r"\[1\]", slot.path)}
    arrays -= {_general(region.path) for region in layout.regions if region.look is Look.FLEXIBLE}
    seen: set[str] = set()
    for slot in layout.slots:
        is_length = slot.path.endswith(_LENGTH) and layout.regions[slot.region].look is not Look.FLEXIBLE
        steps = _STEP.findall(slot.path)
        if not (is_length or slot.store is not Store.NOTHING) or steps[0] not in roots:
            continue
        path = ""
        for step in steps:
            path += "[]" if step[0] == "[" and _general(path) in arrays else step
        if path not in seen and len(seen) < _MAX_ROWS and "#" not in path.removesuffix(_LENGTH):
            seen.add(path)
            yield path, slot


def _general(path: str) -> str:
    return spelled(path, every=True)


def _spelled(path: str, slots: dict[str, Slot | None]) -> str:
    """Spell a path for the user. The first element of an array is `a[0]`, and not `*a`."""
    is_element = path.endswith("[0]") and f"{path.removesuffix('[0]')}[]" in slots
    return path.replace("[0].", "->") if is_element else spelled(path, every=False)


def _type(slot: Slot) -> str:
    return slot.type.declare() + (f" : {slot.width}" if slot.width else "")


def _values(slot: Slot, wording: Wording) -> tuple[str, tuple[str, ...]]:
    """Return what its type can hold, and ranges to offer."""
    ctype = slot.type
    if slot.store is Store.POINTER:
        if slot.choices and all(choice.aim in (Aim.NULL, Aim.KEEP) for choice in slot.choices):
            return "nonnull or NULL", ("NULL",)
        return "nonnull or NULL", ("nonnull", "NULL")
    constants = [(wording.quote(node), node.value) for node in slot.constants if isinstance(node.value, int | float)]
    constants = [(name, value) for name, value in constants if is_identifier(name)]
    if ctype.kind is Kind.FLOAT:
        finite = "-FLT_MAX..FLT_MAX" if ctype.size == 4 else "-DBL_MAX..DBL_MAX"
        return f"{finite}, infinities, NaN", tuple(dict.fromkeys([*(name for name, _ in constants), "0..1", finite]))
    low, high = ctype.limits(slot.width or min(8 * ctype.size, 64))
    names = [name for name, value in ctype.enumerators or constants if low <= value <= high]
    if ctype.enumerators and names:
        listed = shortened_list(names, _MAX_NAMED)
        return listed, tuple(dict.fromkeys([*names, ", ".join(names)]))
    whole = f"{low}..{high}"
    named = whole if slot.width else _WHOLE_TYPES.get((min(ctype.size, 8), ctype.signed), whole)
    return whole, tuple(dict.fromkeys([*names, *(["0", "1"] if high - low == 1 and not low else []), named]))
