"""Simplifies an input's shape: fewer objects and links, shorter arrays, and the union member that the code reads."""

import struct
from collections.abc import Collection, Iterator
from itertools import islice

from ocelot_lsp.inputs.slots import NONE, Aim, Complexity, Home, Number, Region, Role, Slot, Store
from ocelot_lsp.suite.decode import number_from
from ocelot_lsp.suite.shrinker import Change, Shrinker

_LONGEST_TRIED = 16  # lengths up to this are tried one by one, and longer ones by bisection
_GOOD_ARRAY_LENGTH = 3  # a loop over fewer numbers hides faults
_MAX_OFFSETS = 4


def shorten(shrinker: Shrinker) -> None:
    for slot in shrinker.settle(dict.fromkeys(shrinker.active(Role.POINTER), 0)):
        if slot in shrinker.active(Role.POINTER):
            shrinker.attempt(_relinkings(shrinker, slot))
    for slot in shrinker.settle({slot: shrinker.slots[slot].simplest for slot in shrinker.active(Role.SHAPE)}):
        shrinker.descend(slot)
    for index in shrinker.best.active():
        region = shrinker.regions[index]
        if region.length != NONE and (region.run or shrinker.slots[region.length].role is Role.LENGTH):
            _cut(shrinker, region)
        if region.scale != NONE:
            shrinker.descend(region.scale)


def _relinkings(shrinker: Shrinker, slot: int) -> Iterator[Change]:
    """NULL; the node after this one; or an object of its own in place of an alias."""
    best, slots = shrinker.best, shrinker.slots
    choices, chosen, active = slots[slot].choices, best.choice(slot), best.active()
    yield from ({slot: at} for at, choice in enumerate(choices[: best.words[slot]]) if choice.region == NONE)
    if chosen.aim is not Aim.REGION:
        return
    onward = {best.choice(link).region for link in active[chosen.region] if slots[link].kin == slots[slot].kin}
    onward -= {NONE, chosen.region, slots[slot].region}
    yield from ({slot: at} for at, c in enumerate(choices) if c.region in onward and c.odd < Complexity.TANGLED)
    yield from _with_own_object(shrinker, slot)
    if sum(best.choice(link).region == chosen.region for link in shrinker.active(Role.POINTER)) > 1:
        unused = (at for at, c in enumerate(choices) if c.aim is Aim.REGION and not c.alias and c.region not in active)
        for at in islice((at for at in unused if not shrinker.regions[choices[at].region].producer), 1):
            own, shared = shrinker.regions[choices[at].region].slots, shrinker.regions[chosen.region].slots
            fresh = {slot: at} | {each: shrinker.start[each] for each in own}
            yield fresh
            if len(own) == len(shared):
                yield fresh | {
                    to: best[source] for to, source in zip(own, shared, strict=True) if not slots[to].choices
                }
                yield fresh | _copy_without_links(shrinker, own, shared)


def _with_own_object(shrinker: Shrinker, slot: int) -> Iterator[Change]:
    """Give an argument that is an alias its own object, and have the other aliases follow it there."""
    best, slots = shrinker.best, shrinker.slots
    shared, active = best.choice(slot), best.active()
    links = [link for link in shrinker.active(Role.POINTER) if best.choice(link).region == shared.region]
    aliases = [link for link in links if best.choice(link).alias]
    for own in slots[slot].choices if shared.alias and len(aliases) > 1 else ():
        if own.aim is Aim.REGION and not own.alias and own.region not in active:
            options = ((link, at, choice) for link in aliases for at, choice in enumerate(slots[link].choices))
            yield {link: at for link, at, choice in options if choice.region == own.region}


def _copy_without_links(shrinker: Shrinker, targets: range, sources: range) -> dict[int, Number]:
    """Copy an object with its strings and buffers, but with no pointers to other structs."""
    best, change = shrinker.best, dict[int, Number]()
    for target, source in zip(targets, sources, strict=True):
        if not shrinker.slots[source].choices:
            change[target] = best[source]
        elif (origin := best.choice(source).region) != NONE and shrinker.regions[origin].type.is_number:
            own = (at for at, choice in enumerate(shrinker.slots[target].choices) if choice.aim is Aim.REGION)
            for at in islice(own, 1):
                to = shrinker.regions[shrinker.slots[target].choices[at].region]
                change |= {target: at} | dict(
                    zip(to.slots, map(best.__getitem__, shrinker.regions[origin].slots), strict=False)
                )
    return change


def _cut(shrinker: Shrinker, region: Region) -> None:
    """Shorten an array, but not to nothing where that can be helped, since an empty input tests little."""
    good = _good_length(shrinker, region)
    lengths = [*range(good, -1, -1), *range(good + 1, _LONGEST_TRIED + 1), -1]
    current = shrinker.best[region.length]
    shrinker.attempt({region.length: n} for n in lengths[: lengths.index(int(current)) if current in lengths else None])
    if abs(shrinker.best[region.length]) > _LONGEST_TRIED:
        shrinker.descend(region.length)
    if not region.per_element or region.scale != NONE or shrinker.best[region.length] > region.capacity:
        return
    size = (shrinker.best.count(region) + 1) // 2
    while size:
        while shrinker.best.count(region) - size >= max(good, region.least) and shrinker.attempt(
            _deletions(shrinker, region, size)
        ):
            pass
        size = size - 1 if size <= 4 else size // 2


def _good_length(shrinker: Shrinker, region: Region) -> int:
    if region.home in (Home.STREAM, Home.STDIN):
        return 0
    if region.home is Home.FRAME or shrinker.slots[region.length].role is Role.ROOM or not region.type.is_number:
        return 1
    if not region.type.is_byte:
        return _GOOD_ARRAY_LENGTH
    return 1 if region.run else _LONGEST_TRIED


def _deletions(shrinker: Shrinker, region: Region, size: int) -> Iterator[Change]:
    best, count, per = shrinker.best, shrinker.best.count(region), region.per_element
    for at in range(0, count - size + 1, 1 if size <= 4 else size):
        change = _moved(shrinker, region.run[at * per :], region.run[(at + size) * per : count * per])
        change[region.length] = count - size
        yield change
        if at == 0:  # a position in the buffer has to move with it
            owner = shrinker.regions[shrinker.slots[region.length].region].slots
            numbers = (
                slot for slot in owner if shrinker.slots[slot].role is Role.VALUE and not shrinker.slots[slot].is_float
            )
            for slot in islice((slot for slot in numbers if size <= best[slot] <= count), _MAX_OFFSETS):
                yield change | {slot: best[slot] - size}


def _moved(shrinker: Shrinker, targets: range, sources: range) -> dict[int, Number]:
    """Copy slots, and with a pointer the object that only it can point to."""
    best, change = shrinker.best, {}
    for target, source in zip(targets, sources, strict=False):
        if shrinker.slots[target].role is not shrinker.slots[source].role:
            break  # once a layout is full, later objects lack the slots of some pointers
        change[target] = best[source]
        choices = shrinker.slots[target].choices
        if best.words[source] < len(choices) and choices[best.words[source]].aim is Aim.REGION:
            to, origin = choices[best.words[source]].region, best.choice(source).region
            if origin not in (to, NONE) and min(to, origin) > max(
                shrinker.slots[target].region, shrinker.slots[source].region
            ):
                change |= _moved(shrinker, shrinker.regions[to].slots, shrinker.regions[origin].slots)
    return change


def choose_arms(shrinker: Shrinker, tested: Collection[str]) -> None:
    """Say a union's bytes through a member that the code looks at. `tested` are the fields that its conditions name."""
    slots = shrinker.slots
    for selector in shrinker.active(Role.SHAPE):
        members = shrinker.best.layout.guarded.get(selector, [])
        arms = [slots[slot].arm for slot in members if any(step in tested for step in slots[slot].steps[-2:])]
        current = [slot for slot in members if slots[slot].arm == shrinker.best[selector]]
        if arms and shrinker.best[selector] not in arms and all(_is_plain_number(slots[slot]) for slot in current):
            bits = sum(_bits(slots[slot], shrinker.best[slot]) << slots[slot].bit_offset for slot in current)
            shrinker.attempt(
                {selector: arm} | {slot: _read(slots[slot], bits) for slot in members if slots[slot].arm == arm}
                for arm in dict.fromkeys(arms)
                if all(_is_plain_number(slots[slot]) for slot in members if slots[slot].arm == arm)
            )


def _is_plain_number(slot: Slot) -> bool:
    return slot.store in (Store.INTEGER, Store.FLOAT, Store.DOUBLE)


def _bits(slot: Slot, value: Number) -> int:
    if slot.is_float:
        return int.from_bytes(struct.pack("<f" if slot.store is Store.FLOAT else "<d", value), "little")
    return int(value) & (1 << (slot.width or 8 * slot.type.size)) - 1


def _read(slot: Slot, bits: int) -> Number:
    data = (bits >> slot.bit_offset & (1 << 8 * slot.type.size) - 1).to_bytes(slot.type.size, "little")
    value = number_from(data, slot.type, width=slot.width)
    return value if isinstance(value, int) else float(value)
