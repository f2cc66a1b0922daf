"""Simplifies the values that the registers give: fewer rounds of a wait, and only the bits that matter."""

from collections.abc import Iterator

from ocelot_lsp.frontend.origin import READ_REGISTER
from ocelot_lsp.inputs.slots import Role
from ocelot_lsp.suite.shrinker import Change, Shrinker

_RUNS = (16, 8, 4, 2, 1)  # replies that are left out at once


def is_register_reply(shrinker: Shrinker, slot: int) -> bool:
    region = shrinker.regions[shrinker.slots[slot].region]
    return region.tallied and region.name.removesuffix("_stub") == READ_REGISTER


def shorten_waits(shrinker: Shrinker) -> None:
    slots = [slot for slot in shrinker.active(Role.VALUE) if is_register_reply(shrinker, slot)]
    while slots and shrinker.attempt(_with_fewer_replies(shrinker, slots)):
        pass


def _with_fewer_replies(shrinker: Shrinker, slots: list[int]) -> Iterator[Change]:
    """Leave out a run of replies, so that the later ones come sooner."""
    values = [shrinker.best[slot] for slot in slots]
    per_reply = sum(shrinker.slots[slot].call == 0 for slot in slots)
    last = max((at for at, value in enumerate(values) if value), default=0)
    for size in (run * per_reply for run in _RUNS):
        for start in range(0, last - size + 1, size):
            yield dict(zip(slots, [*values[:start], *values[start + size :], *[0] * size], strict=True))
