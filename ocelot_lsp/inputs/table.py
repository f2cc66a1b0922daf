"""A layout under construction: it collects slots and regions, applies the user's ranges, and ties loose ends."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cache

from ocelot_lsp.inputs.access_paths import AccessPath
from ocelot_lsp.inputs.ranges import Range
from ocelot_lsp.inputs.slots import NONE, Aim, Choice, Complexity, Home, Look, Region, Role, Slot, Store

_MAX_ALIASES = 24


@dataclass(frozen=True)
class Link:
    """What a region's size depends on, by path: those slots may not exist yet."""

    pointer: str
    length: str = ""
    scale: str = ""
    positive: bool = False


class Table:
    def __init__(self, ranges: Sequence[Range]) -> None:
        self.slots: list[Slot] = []
        self.regions: list[Region] = []
        self.links: dict[int, Link] = {}
        self.positions: dict[int, tuple[Aim, str]] = {}  # a slot that points into the buffer of another pointer
        self.aliasing: dict[int, str] = {}  # a slot that may point to any region of this type
        self.shareable: dict[int, str] = {}  # and such regions
        self.made: dict[str, str] = {}  # the path of a made object, and the path by which a range names that object
        self.stated_lengths: dict[int, str] = {}  # a region of one fixed string, and the path of its pointer's length
        self.used: set[Range] = set()
        self._ranges = ranges
        self._kin: dict[object, int] = {}

    def kin(self, key: object) -> int:
        return self._kin.setdefault(key, len(self._kin) + 1)

    def as_named(self, path: str) -> str:
        """Return a slot's path in the form that ranges have."""
        head, dot, fields = path.partition(".")
        return without_call(self.made.get(head, head) + dot + fields)

    def naming(self, path: str, *, of_length: bool = False) -> list[Range]:
        if not self._ranges:
            return []
        found = [r for r in self._ranges if r.of_length == of_length and r.names(self.as_named(path))]
        self.used.update(found)
        return found

    def string_ranges(self, path: str) -> list[Range]:
        found = [limit for limit in self._ranges if limit.strings and limit.names(self.as_named(path))]
        self.used.update(found)
        return found

    def below(self, path: str) -> list[Range]:
        return [limit for limit in self._ranges if limit.is_below(self.as_named(path))]

    def add(self, slot: Slot, *extensions: Slot) -> int:
        """Add a number, within its ranges."""
        for limit in self.naming(slot.path):
            slot = limit.applied(slot)
        self.slots.append(slot)
        self.slots += (replace(part, low=0, high=0) if slot.bounded else part for part in extensions)
        return len(self.slots) - 1 - len(extensions)

    def numbers_since(self, first: int) -> range:
        """Return the slots from `first` on, if the next element of an array would get just the same. Else none."""
        own = range(first, len(self.slots))
        return range(0) if self._ranges or any(self.slots[at].store is Store.POINTER for at in own) else own

    def repeat(self, pattern: range, array: AccessPath, index: int, bits: int, element: int | None = None) -> None:
        """Add the slots of one element of an array, as copies of the first's. That is ten times as quick."""
        path, depth = f"{array.path}[{index}]", len(array.steps)
        start, shift, moved = len(array.path) + len("[0]"), len(self.slots) - pattern.start, index * bits
        for first in self.slots[pattern.start : pattern.stop]:
            slot = first.copy()
            slot.path = path + first.path[start:]
            if first.steps:
                slot.steps = (*array.steps, index, *first.steps[depth + 1 :])
                slot.bit_offset += moved
            if first.guard in pattern:
                slot.guard += shift
            if element is not None:
                slot.element = element
            self.slots.append(slot)

    def finish(self) -> None:
        by_path = {slot.path: index for index, slot in enumerate(self.slots)}
        for index, link in self.links.items():
            self._tie(index, link, by_path)
        for path in dict.fromkeys(self.stated_lengths.values()):
            if path in by_path:
                self._state_length(by_path[path], [index for index, own in self.stated_lengths.items() if own == path])
        for index, (aim, buffer) in self.positions.items():
            slot, choices = self.slots[index], self.slots[by_path[buffer]].choices if buffer in by_path else ()
            into = [Choice(aim, choice.region) for choice in choices if choice.aim is Aim.REGION][:1]
            kept = [choice for choice in slot.choices if choice.aim is Aim.KEEP]
            nulls = [choice for choice in slot.choices if choice.aim is not Aim.KEEP]
            into = [] if any(limit.null for limit in self.naming(slot.path)) else into
            self.slots[index] = replace(slot, choices=(*kept, *into, *nulls) or (Choice(Aim.NULL),))
        for index, identity in self.aliasing.items():
            slot = self.slots[index]
            taken = {choice.region for choice in slot.choices}
            others = [region for region, kind in self.shareable.items() if kind == identity and region not in taken]
            odds = ((region, self._complexity(slot, region)) for region in others[:_MAX_ALIASES])
            slot.choices += tuple(_alias(region, odd) for region, odd in odds)
        for slot in self.slots:
            if slot.choices:
                slot.high = len(slot.choices) - 1

    def _state_length(self, number: int, regions: Sequence[int]) -> None:
        """Keep a length to those of a pointer's fixed strings. The worker rejects one that is another string's."""
        slot = self.slots[number]
        lengths = tuple(sorted({self.regions[index].least for index in regions}))
        if not (allowed := tuple(filter(slot.allows, lengths))):
            raise self.naming(slot.path)[0].error("it is the length of none of the strings. Leave this range out.")
        self.slots[number] = replace(slot, low=allowed[0], high=allowed[-1], options=allowed, closed=True, bounded=True)
        for index in regions:
            self.regions[index] = replace(self.regions[index], stated_length=number)

    def _complexity(self, pointer: Slot, region: int) -> Complexity:
        joins_arguments = not pointer.region and not re.search(r"[#.\[]", self.regions[region].path)
        return Complexity.TANGLED if region == pointer.region or joins_arguments else Complexity.SHARED

    def _tie(self, index: int, link: Link, by_path: dict[str, int]) -> None:
        region = self.regions[index]
        if link.length in by_path:
            region = replace(region, length=by_path[link.length], scale=by_path.get(link.scale, NONE))
        for number in {region.length, region.scale} - {NONE}:
            slot = self.slots[number]
            if slot.role is not Role.ROOM:
                slot = replace(slot, role=Role.LENGTH, sizes=index if slot.sizes == NONE else slot.sizes)
            if link.positive:  # and a variable-length array is never larger than its storage
                most = int(region.capacity**0.5) if region.look is Look.MATRIX else region.capacity
                slot = replace(slot, low=max(slot.low, 1), high=max(min(slot.high, most), slot.low, 1))
            for limit in self.naming(link.pointer, of_length=True) if number == region.length else ():
                slot = limit.applied(slot)
            self.slots[number] = slot
        if region.length == NONE and region.home is Home.FRESH:
            for limit in self.naming(link.pointer, of_length=True):
                raise limit.error(f"it always has {region.capacity} element(s). Leave its length out.")
        self.regions[index] = region


@cache
def _alias(region: int, odd: Complexity) -> Choice:
    return Choice(Aim.REGION, region, odd=odd, alias=True)


def without_call(path: str) -> str:
    """Remove the number of the call from a path.

    The later calls of a test have paths such as `2:x`. A range holds for all of them.
    """
    return re.sub(r"^\d+:", "", path)
