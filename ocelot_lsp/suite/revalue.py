"""Simplifies an input's numbers: small, distinct and not zero where they matter, and the default where they do not."""

import errno
from collections import defaultdict
from collections.abc import Iterator
from itertools import combinations, count, islice, takewhile

from ocelot_lsp.inputs import libc
from ocelot_lsp.inputs.slots import NONE, Aim, Home, Number, Role, Slot
from ocelot_lsp.suite.preferred_values import candidates, preferred
from ocelot_lsp.suite.register_replies import is_register_reply, shorten_waits
from ocelot_lsp.suite.shrinker import Change, Shrinker
from ocelot_lsp.suite.words import WORD_LENGTH

_LARGE = 100
_MAX_LARGE = 8  # integers that are scaled down together
_SHORT_LIST = 16
_FIRST_DESCRIPTOR = 3
_SEPARATOR = ord(";")  # for a character that the set-up passes
_REGISTER_VALUE = 0x12  # where a register's value matters, a zero would hide that it is passed on
_NEIGHBOURS = 32  # values that a new one should differ from


def revalue(shrinker: Shrinker) -> None:
    shorten_waits(shrinker)
    slots, wanted = shrinker.slots, _wanted(shrinker)
    while shrinker.attempt(_scalings(shrinker, list(wanted))):
        pass
    for slot in shrinker.settle(wanted):
        taken = {shrinker.best[other] for other in islice(wanted, _NEIGHBOURS) if other != slot}
        shrinker.attempt({slot: value} for value in candidates(slots[slot], shrinker.best[slot], wanted[slot], taken))
        if slots[slot].is_flags and shrinker.best[slot] not in (0, 1):
            while shrinker.attempt(_with_fewer_bits(shrinker, slot)):
                pass
        elif _is_integer(shrinker, slot) and len(str(abs(shrinker.best[slot])).rstrip("0")) > 2:
            shrinker.descend(slot)

    for change in _words_for_equal_strings(shrinker, wanted):
        shrinker.attempt([change])

    alike: dict[tuple[bool, int], list[int]] = defaultdict(list)
    for slot in sorted(wanted, key=lambda slot: wanted[slot] != _SEPARATOR):  # the first has its way
        alike[slots[slot].is_float, shrinker.best.words[slot]].append(slot)
    for first, *others in alike.values():  # values that have to be equal can only change together
        if others and (wanted[first] or abs(shrinker.best[first]) > 20):
            values = candidates(slots[first], shrinker.best[first], wanted[first], set())
            shrinker.attempt(dict.fromkeys((first, *others), value) for value in values)


def drop_what_does_not_matter(shrinker: Shrinker) -> None:
    """Give a field that changes no result its default, and an integer that only acts as a truth the value 1."""
    slots, start = shrinker.slots, shrinker.start
    values = [slot for slot in shrinker.active(Role.VALUE, Role.TEXT) if not _is_listed(shrinker, slot)]
    shrinker.settle({slot: start[slot] for slot in values if not _is_argument(shrinker, slot)}, shrinker.keeps_results)
    for slot in shrinker.active(Role.POINTER):
        shrinker.attempt(_without_buffer(shrinker, slot), shrinker.keeps_results)
    present = shrinker.best.active()
    lengths = (slot for slot in shrinker.active(Role.LENGTH) if slots[slot].sizes not in present)
    shrinker.settle({slot: start[slot] for slot in lengths})
    for slot in (slot for slot in values if _is_transferred_count(shrinker, slot)):
        smaller = range(1, min(int(shrinker.best[slot]), _LARGE))
        shrinker.attempt(({slot: value} for value in smaller), shrinker.keeps_results)
    for slot in (slot for slot in values if is_register_reply(shrinker, slot)):
        while shrinker.attempt(_with_fewer_bits(shrinker, slot), shrinker.keeps_results):
            pass
    truths = (
        slot
        for slot in values
        if _is_integer(shrinker, slot) and not (slots[slot].computed or {*slots[slot].options} - {0, 1})
    )
    shrinker.settle({slot: 1 for slot in truths if shrinker.best[slot] not in (0, start[slot])}, shrinker.keeps_results)


def _without_buffer(shrinker: Shrinker, slot: int) -> Iterator[Change]:
    """Make a field's buffer NULL, and its length 0 unless another buffer has that length too."""
    best, active, described = shrinker.best, shrinker.best.active(), shrinker.slots[slot]
    is_field = described.region and isinstance(described.steps[-1], str) and slot in active.get(described.region, ())
    if not is_field or (buffer := best.choice(slot).region) == NONE:
        return
    length = shrinker.regions[buffer].length
    if length in active[described.region]:
        is_shared = sum(shrinker.regions[index].length == length for index in active) > 1
        for at in (at for at, choice in enumerate(described.choices) if choice.aim in (Aim.NULL, Aim.KEEP)):
            yield {slot: at} if is_shared else {slot: at, length: 0}


def _is_transferred_count(shrinker: Shrinker, slot: int) -> bool:
    """Say whether it is the result of a stub such as `write`, which never returns more than it was asked for."""
    region = shrinker.regions[shrinker.slots[slot].region]
    is_transfer = region.tallied and region.name.removesuffix("_stub") in libc.TRANSFER
    return is_transfer and shrinker.slots[slot].steps[-1] == "result"


def _is_integer(shrinker: Shrinker, slot: int) -> bool:
    return shrinker.slots[slot].role is Role.VALUE and not shrinker.slots[slot].is_float


def _is_argument(shrinker: Shrinker, slot: int) -> bool:
    """Say whether the slot is an argument of the target, or of a call that makes an object."""
    region = shrinker.slots[slot].region
    return (region == 0 and len(shrinker.slots[slot].steps) == 2) or region in shrinker.best.layout.setups


def _is_listed(shrinker: Shrinker, slot: int) -> bool:
    """Say whether it is part of a string or of a list of numbers, where a zero would be no shorter to write."""
    region = shrinker.regions[shrinker.slots[slot].region]
    is_list = region.home is not Home.FRAME and region.capacity > 1 and region.type.is_number
    is_short = region.type.const and shrinker.best.count(region) <= _SHORT_LIST
    return is_list and (is_short or shrinker.slots[slot].role is Role.TEXT)


def _wanted(shrinker: Shrinker) -> dict[int, Number]:
    wanted, ordinals = {}, count()
    ordinal = next(ordinals)
    strings: dict[int, int] = {}  # each starts with another letter, which shows if two change places
    words: dict[tuple[object, ...], int] = {}
    for slot in sorted(shrinker.active(Role.VALUE, Role.TEXT), key=lambda slot: shrinker.slots[slot].call):
        region = shrinker.regions[shrinker.slots[slot].region]
        stands_out = _is_argument(shrinker, slot) or (region.home is not Home.GLOBAL and region.type.is_number)
        is_letter = stands_out and shrinker.slots[slot].role is Role.TEXT and region.home is Home.FRESH
        shift = strings.setdefault(shrinker.slots[slot].region, len(strings)) if is_letter else 0
        value: Number | None
        if (region.preset and not shrinker.slots[slot].is_base) or region.producer:
            value = None
        elif shrinker.slots[slot].region in shrinker.best.layout.setups and shrinker.slots[slot].role is Role.TEXT:
            value = _letter_for_producer(shrinker.slots[slot], words)
        elif is_register_reply(shrinker, slot):
            value = None if shrinker.slots[slot].type.is_truth else _REGISTER_VALUE
        elif region.tallied and (usual := _usual_reply(shrinker, slot)):
            value = usual
        else:
            value = preferred(shrinker.slots[slot], ordinal, stands_out=stands_out, first_letter=shift)
        wanted[slot] = shrinker.start[slot] if value is None else value
        if value is not None and shrinker.slots[slot].role is Role.VALUE:
            ordinal = next(ordinals)
    return wanted


def _words_for_equal_strings(shrinker: Shrinker, wanted: Change) -> Iterator[Change]:
    """Give two strings of the set-up a new word together, since the code may need them equal, as it does two keys."""
    strings: dict[tuple[object, ...], list[int]] = defaultdict(list)
    for slot in (slot for slot in wanted if shrinker.slots[slot].region in shrinker.best.layout.setups):
        described = shrinker.slots[slot]
        if described.role is Role.TEXT and isinstance(described.steps[-1], int):
            strings[described.region, *described.steps[:-1]].append(slot)

    def text(string: list[int]) -> list[Number]:
        return list(takewhile(bool, map(shrinker.best.__getitem__, string)))

    for first, second in combinations(strings.values(), 2):
        if text(first) == text(second) and sum(text(each) == text(first) for each in strings.values()) > 2:
            yield {slot: wanted[own] for string in (first, second) for slot, own in zip(string, second, strict=True)}


def _letter_for_producer(slot: Slot, words: dict[tuple[object, ...], int]) -> int:
    """Give each string of the set-up a word of its own: "abc", "def", and so on. `words` numbers those seen so far."""
    position = slot.steps[-1]
    if not isinstance(position, int):
        return _SEPARATOR
    number = words.setdefault((slot.region, *slot.steps[:-1]), len(words))
    return ord("a") + (WORD_LENGTH * number + position) % 26 if position < WORD_LENGTH else 0


def _usual_reply(shrinker: Shrinker, slot: int) -> int:
    """Return a descriptor that is no standard stream's, or the `errno` of a call that fails. Else return 0."""
    own = shrinker.slots[slot]
    region = shrinker.regions[own.region]
    function = region.name.removesuffix("_stub")
    if own.steps[-1] == "result" and function in libc.OPENS_DESCRIPTOR:
        return _FIRST_DESCRIPTOR + own.call
    if own.steps[-1] != "error":
        return 0
    result = next((at for at in region.slots if shrinker.slots[at].steps == (*own.steps[:-1], "result")), None)
    if result is None:
        return 0
    best = shrinker.best
    has_failed = best.choice(result).aim is Aim.NULL if shrinker.slots[result].choices else best[result] < 0
    if not has_failed:
        return 0
    return errno.ENOENT if "open" in function else errno.EIO


def _scalings(shrinker: Shrinker, slots: list[int]) -> Iterator[Change]:
    """Large integers that depend on each other can only shrink together."""
    large = {
        slot: int(shrinker.best[slot])
        for slot in slots
        if _is_integer(shrinker, slot) and abs(shrinker.best[slot]) > _LARGE
    }
    if 1 < len(large) <= _MAX_LARGE:
        least = min(large.values(), key=abs)
        if all((value > 0) == (least > 0) for value in large.values()):
            yield {slot: value - least for slot, value in large.items()}
        for divisor in (1_000_000, 1000, 10, 2):
            yield {slot: abs(value) // divisor * (1 if value > 0 else -1) for slot, value in large.items()}


def _with_fewer_bits(shrinker: Shrinker, slot: int) -> Iterator[Change]:
    described = shrinker.slots[slot]
    bits = described.width or 8 * min(described.type.size, 8)
    value = int(shrinker.best[slot]) & (1 << bits) - 1
    for fewer in (value & ~(1 << bit) for bit in reversed(range(bits)) if value >> bit & 1):
        yield {slot: fewer - (1 << bits) if described.type.signed and fewer >> bits - 1 else fewer}
