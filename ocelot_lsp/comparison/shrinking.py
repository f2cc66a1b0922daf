"""Makes an input on which the versions differ as small as it gets."""

import math
import time
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from itertools import groupby

from ocelot_lsp.comparison.pairing import Pairing
from ocelot_lsp.harness.digests import Digest
from ocelot_lsp.harness.outcome import ExitKind, Outcome
from ocelot_lsp.harness.runner import Runner
from ocelot_lsp.inputs.slots import Input, Layout, Number, Role, Slot
from ocelot_lsp.suite.sequences import simplify_sequence
from ocelot_lsp.suite.shorten import shorten
from ocelot_lsp.suite.shrinker import Shrinker

_SECONDS = 15  # only code that is slow in a library comes near this
_ROUNDS = 3
_BATCH_WORK = 100_000_000
_MAX_ONE_BY_ONE = 64  # values

Symptom = tuple[ExitKind, ExitKind, int]  # the two endings, and the first part of the digests that differs


def symptom_of(old: Digest, new: Digest) -> Symptom | None:
    if not (old.ending.is_clean or new.ending.is_clean) or ExitKind.REJECTED in (old.ending, new.ending):
        return None
    part = next((at for at, (a, b) in enumerate(zip(old.parts, new.parts, strict=True)) if a != b), -1)
    return None if part < 0 and old.ending is new.ending else (old.ending, new.ending, part)


class _BothVersions:
    """Stands in for a runner. An input kills its one mutant if the versions still differ in the same way."""

    own_goals = 0
    ran_out_of_time = False

    def __init__(self, old: Runner, new: Runner, pairing: Pairing, symptom: Symptom) -> None:
        self._sides = (old, pairing.old), (new, pairing.new)
        self.owner, self.layout = self._sides[0 if pairing.has_inputs_of_old_alone else 1]
        self._symptom = symptom

    @property
    def work(self) -> int:
        return sum(runner.work for runner, _ in self._sides)

    def start(self, layout: Layout) -> Input:
        return self.owner.start(layout)

    def first_accepted(
        self, inputs: Sequence[Input], accepts: Callable[[Outcome], bool], mutants: int = 0
    ) -> tuple[Input, Outcome] | None:
        size = self.owner.digester.capacity(inputs[0].layout)
        for batch in (inputs[at : at + size] for at in range(0, len(inputs), size)):
            vectors = b"".join(each.words.tobytes() for each in batch)
            old, new = (
                runner.digester.follow(layout, vectors, len(batch), _BATCH_WORK, learn=False)
                for runner, layout in self._sides
            )
            for at in range(len(batch)):
                is_kept = at < min(len(old), len(new)) and symptom_of(old[at], new[at]) == self._symptom
                if accepts(outcome := Outcome(ExitKind.RETURNED, kills=int(is_kept))):
                    return batch[at], outcome
        return None


def smallest(given: Input, symptom: Symptom, pairing: Pairing, old: Runner, new: Runner) -> Input:
    both = _BothVersions(old, new, pairing, symptom)
    shrinker = Shrinker(
        both, Input(both.layout, given.words), Outcome(ExitKind.RETURNED), 0, time.monotonic() + _SECONDS, mutants=1
    )
    if new.api_model:
        simplify_sequence(shrinker, new.api_model)
        return shrinker.best
    for _ in range(_ROUNDS):
        before = shrinker.best.words
        shorten(shrinker)
        for slot in shrinker.active(Role.LENGTH):
            shrinker.attempt({slot: shorter} for shorter in range(min(int(shrinker.best[slot]), 4)))
        _simplify_values(shrinker)
        if shrinker.best.words == before:
            break
    return Input(pairing.new, shrinker.best.words)


def _simplify_values(shrinker: Shrinker) -> None:
    slots, start = shrinker.slots, shrinker.start
    wanted = {slot: start[slot] for slot in shrinker.active(Role.VALUE)}
    letters = {slot: ord("a") for slot in shrinker.active(Role.TEXT) if slots[slot].allows(ord("a"))}
    wanted |= {slot: letters[slot] if not slots[slot].allows(0) or not slots[slot].region else 0 for slot in letters}
    for region in {slots[slot].region for slot in wanted}:
        own = [slot for slot in wanted if slots[slot].region == region]
        if (
            len(own) > _MAX_ONE_BY_ONE
            and shrinker.regions[region].type.is_number
            and _are_made_equal(shrinker, own, wanted[own[0]])
        ):
            wanted = {slot: value for slot, value in wanted.items() if slots[slot].region != region}
    left = shrinker.settle(wanted)
    for _, equal in groupby(sorted(left, key=shrinker.best.words.__getitem__), shrinker.best.words.__getitem__):
        if len(group := list(equal)) > 1:
            shrinker.attempt(
                dict.fromkeys(group, value) for value in _simpler(slots[group[0]], shrinker.best[group[0]])
            )
    for slot in left[:_MAX_ONE_BY_ONE]:
        is_plain = shrinker.attempt({slot: value} for value in _simpler(slots[slot], shrinker.best[slot]))
        if not (is_plain or slots[slot].is_float) and slots[slot].role is Role.VALUE:
            shrinker.descend(slot)


def _are_made_equal(shrinker: Shrinker, elements: Sequence[int], plainest: Number) -> bool:
    """A long input reads best if its elements are equal."""
    common = Counter(shrinker.best[slot] for slot in elements).most_common(1)[0][0]
    values = (plainest, common, max(shrinker.best[slot] for slot in elements))
    shrinker.attempt(dict.fromkeys(elements, value) for value in values)
    return len({shrinker.best[slot] for slot in elements}) == 1


def _simpler(slot: Slot, value: Number) -> Iterator[Number]:
    """Yield plainer values than this one, the plainest first."""
    if not slot.is_float:
        yield from (each for each in (1, -1, 2, -2, 3) if abs(each) < abs(value) and slot.role is Role.VALUE)
        return
    plain = (1.0, -1.0, 2.0, 0.5)
    yield from plain[: plain.index(value)] if value in plain else plain
    if math.isfinite(value) and value not in plain:
        yield from (short for digits in range(1, 17) if (short := float(f"{value:.{digits}g}")) != value)
