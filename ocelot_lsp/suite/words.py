"""Turns strings that are empty, or have one character, into words, where that changes no branch."""

from collections import defaultdict
from string import ascii_lowercase, digits

from ocelot_lsp.harness.outcome import Outcome
from ocelot_lsp.inputs.slots import NONE, Home, Look, Region, Role
from ocelot_lsp.suite.shrinker import Change, Shrinker

WORD_LENGTH = 3  # a loop over fewer characters hides faults


def lengthen_words(shrinker: Shrinker) -> None:
    """Equal strings change together, since the code may compare them."""
    alike: dict[str, list[Region]] = defaultdict(list)
    for region in (shrinker.regions[index] for index in shrinker.best.active()):
        if _is_one_character(shrinker, region):
            alike[chr(int(shrinker.best[region.run[0]]) & 0xFF)].append(region)
    hits = shrinker.outcome.hits

    def takes_same_branches(outcome: Outcome) -> bool:
        return shrinker.keeps_goals(outcome) and outcome.hits & hits == hits

    for number, (first, regions) in enumerate(alike.items()):
        if first in digits:
            words = [first + "23"]
        elif first in ascii_lowercase:
            own = (2 * ascii_lowercase)[WORD_LENGTH * number % 26 :][:WORD_LENGTH]
            words = [own, first + own[1:]]
        else:
            continue
        shrinker.attempt((_filled(regions, word) for word in words), takes_same_branches)


def fill_empty_strings(shrinker: Shrinker) -> None:
    """Give the empty strings of the calls that make objects a word. Those that have to be equal get the same."""
    strings: dict[tuple[object, ...], list[int]] = defaultdict(list)
    for slot in shrinker.active(Role.TEXT):
        own = shrinker.slots[slot]
        if own.region in shrinker.best.layout.setups and isinstance(own.steps[-1], int):
            strings[own.region, *own.steps[:-1]].append(slot)
    if empty := [slots for slots in strings.values() if not shrinker.best[slots[0]]]:
        shrinker.attempt([{slot: byte for slots in empty for slot, byte in zip(slots, b"key\0", strict=False)}])


def _is_one_character(shrinker: Shrinker, region: Region) -> bool:
    is_text = region.look is Look.TEXT and region.home is Home.FRESH and region.per_element == 1
    can_grow = region.length != NONE and region.scale == NONE and region.capacity >= WORD_LENGTH
    return (
        is_text and can_grow and shrinker.slots[region.length].role is Role.LENGTH and shrinker.best[region.length] == 1
    )


def _filled(regions: list[Region], word: str) -> Change:
    change = {region.length: len(word) for region in regions}
    return change | {slot: ord(letter) for region in regions for slot, letter in zip(region.run, word, strict=False)}
