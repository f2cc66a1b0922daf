"""Makes an input easy to read while it keeps the goals that its test is there for."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping
from itertools import islice

from ocelot_lsp.harness.outcome import GoalSet, Outcome
from ocelot_lsp.harness.runner import Runner
from ocelot_lsp.inputs.slots import NONE, Aim, Home, Input, Number, Region, Role
from ocelot_lsp.suite.wishes import candidates, wish

_ROUNDS = 3
_BATCHES = (3, 12, 48)  # the first candidates are the likeliest, so later ones are made only if needed
_MOST_WORK = 60_000_000  # for one input; what is reached by then stands

Change = Mapping[int, Number]


def simplify(runner: Runner, given: Input, outcome: Outcome, needed: GoalSet) -> Input:
    return _Simplifier(runner, given, outcome, needed).run()


class _Simplifier:
    def __init__(self, runner: Runner, given: Input, outcome: Outcome, needed: GoalSet) -> None:
        self.runner = runner
        self.slots, self.regions = given.layout.slots, given.layout.regions
        self.start = runner.start(given.layout)
        self.needed = needed
        self.best, self.outcome = given, outcome
        self.last_work = runner.work + _MOST_WORK

    def run(self) -> Input:
        if not self.attempt([{}]):
            return self.best
        for _ in range(_ROUNDS):
            before = self.best.words
            self.shorten()
            self.choose_values()
            if self.best.words == before:
                break
        self.drop_what_does_not_matter()
        for slot in self.active(Role.ROOM):
            self.descend(slot)
        return self.best

    def active(self, *roles: Role) -> list[int]:
        return [slot for slots in self.best.active().values() for slot in slots if self.slots[slot].role in roles]

    def keeps_goals(self, outcome: Outcome) -> bool:
        return outcome.ends_like(self.outcome) and outcome.hits & self.needed == self.needed

    def keeps_results(self, outcome: Outcome) -> bool:
        same = outcome.state == self.outcome.state or outcome.changes == self.outcome.changes
        return same and outcome.ends_like(self.outcome) and outcome.hits == self.outcome.hits

    def attempt(self, changes: Iterable[Change], accept: Callable[[Outcome], bool] | None = None) -> bool:
        """Take the first of the changes that is acceptable."""
        pending, sizes = iter(changes), iter(_BATCHES)
        while self.runner.work < self.last_work:
            batch = [self.best.changed(change) for change in islice(pending, next(sizes, _BATCHES[-1]))]
            if not batch:
                break
            for given, outcome in zip(batch, self.runner.run(batch, careful=True), strict=True):
                if (accept or self.keeps_goals)(outcome):
                    self.best, self.outcome = given, outcome
                    return True
        return False

    def settle(self, wanted: Change, accept: Callable[[Outcome], bool] | None = None) -> list[int]:
        """Give as many slots as can be their wanted values, by halving. Returns the others."""
        pending = [[slot for slot, value in wanted.items() if self.slots[slot].encode(value) != self.best.words[slot]]]
        refused = []
        while pending:
            group = pending.pop()
            if group and not self.attempt([{slot: wanted[slot] for slot in group}], accept):
                if len(group) == 1:
                    refused += group
                else:
                    pending += group[len(group) // 2 :], group[: len(group) // 2]
        return refused

    def descend(self, slot: int) -> None:
        """The integer nearest to the slot's simplest, by bisection."""
        bad, good = int(self.slots[slot].simplest), int(self.best[slot])
        if good != bad and not self.attempt([{slot: bad}]):
            while abs(good - bad) > 1:
                middle = (good + bad) // 2
                if self.slots[slot].allows(middle) and self.attempt([{slot: middle}]):
                    good = middle
                else:
                    bad = middle

    def shorten(self) -> None:
        """Fewer objects, and shorter arrays."""
        for slot in self.settle(dict.fromkeys(self.active(Role.POINTER), 0)):
            if slot in self.active(Role.POINTER):
                self.attempt(self.relinkings(slot))
        for slot in self.settle({slot: self.slots[slot].simplest for slot in self.active(Role.SHAPE)}):
            self.descend(slot)
        for index in self.best.active():
            region = self.regions[index]
            if region.length != NONE and (region.run or self.slots[region.length].role is Role.LENGTH):
                self.cut(region)
            if region.scale != NONE:
                self.descend(region.scale)

    def relinkings(self, slot: int) -> Iterator[Change]:
        """NULL; the node after this one; or an object of its own in place of an alias."""
        choices, chosen, active = self.slots[slot].choices, self.best.choice(slot), self.best.active()
        yield from ({slot: at} for at, choice in enumerate(choices[: self.best.words[slot]]) if choice.region == NONE)
        if chosen.aim is not Aim.REGION:
            return
        onward = {
            self.best.choice(s).region for s in active[chosen.region] if self.slots[s].kin == self.slots[slot].kin
        }
        yield from ({slot: at} for at, choice in enumerate(choices) if choice.region in onward - {NONE, chosen.region})
        pointers = [s for slots in active.values() for s in slots if self.slots[s].choices]
        if sum(self.best.choice(s).region == chosen.region for s in pointers) > 1:
            fresh = (at for at, c in enumerate(choices) if c.aim is Aim.REGION and not c.odd and c.region not in active)
            for at in islice(fresh, 1):
                own, shared = self.regions[choices[at].region].slots, self.regions[chosen.region].slots
                yield {slot: at} | {s: self.start[s] for s in own}
                if len(own) == len(shared):
                    copied = {a: self.best[b] for a, b in zip(own, shared, strict=True) if not self.slots[a].choices}
                    yield (
                        {slot: at}
                        | {s: self.start[s] for s in own}
                        | {a: v for a, v in copied.items() if self.slots[a].allows(v)}
                    )

    def cut(self, region: Region) -> None:
        length = self.slots[region.length]
        current = self.best[region.length]
        self.attempt({region.length: value} for value in candidates(length, current, length.simplest, set()))
        if abs(self.best[region.length]) > 16:
            self.descend(region.length)
        if not region.per_element or region.scale != NONE or self.best[region.length] > region.capacity:
            return
        size = self.best.count(region) // 2
        while size:
            while self.attempt(self.deletions(region, size)):
                pass
            size = size - 1 if size <= 4 else size // 2

    def deletions(self, region: Region, size: int) -> Iterator[Change]:
        count, per = self.best.count(region), region.per_element
        if count - size < region.least or not self.slots[region.length].allows(count - size):
            return
        values = [self.best[slot] for slot in region.run[: count * per]]
        for at in range(0, count - size + 1, 1 if size <= 4 else size):
            moved = dict(zip(region.run[at * per :], values[(at + size) * per :], strict=False))
            if all(self.slots[slot].allows(value) for slot, value in moved.items()):
                yield moved | {region.length: count - size}

    def wanted_values(self) -> dict[int, Number]:
        wanted = {}
        for ordinal, slot in enumerate(self.active(Role.VALUE, Role.TEXT)):
            region = self.regions[self.slots[slot].region]
            is_argument = region.home is Home.FRAME and len(self.slots[slot].steps) == 2
            value = None if region.preset else wish(self.slots[slot], ordinal, is_argument=is_argument)
            wanted[slot] = self.start[slot] if value is None else value
        return wanted

    def choose_values(self) -> None:
        wanted = self.wanted_values()
        alike: dict[tuple[bool, int], list[int]] = defaultdict(list)
        for slot in self.settle(wanted):
            taken = {self.best[other] for other in islice(wanted, 32) if other != slot}
            self.attempt({slot: value} for value in candidates(self.slots[slot], self.best[slot], wanted[slot], taken))
            if self.slots[slot].is_flags:
                self.clear_bits(slot)
            elif (
                self.slots[slot].role is Role.VALUE
                and not self.slots[slot].is_float
                and len(str(self.best[slot]).rstrip("0")) > 3
            ):
                self.descend(slot)
        for slot in wanted:
            alike[self.slots[slot].is_float, self.best.words[slot]].append(slot)
        for first, *others in alike.values():  # values that have to be equal can only change together
            if others:
                values = candidates(self.slots[first], self.best[first], wanted[first], set())
                allowed = (value for value in values if all(self.slots[slot].allows(value) for slot in others))
                if wanted[first] or abs(self.best[first]) > 20:
                    self.attempt(dict.fromkeys((first, *others), value) for value in allowed)

    def clear_bits(self, slot: int) -> None:
        bits = self.slots[slot].width or 8 * min(self.slots[slot].type.size, 8)
        while True:
            value = int(self.best[slot]) & (1 << bits) - 1
            fewer = (value & ~(1 << bit) for bit in reversed(range(bits)) if value >> bit & 1)
            signed = (v - (1 << bits) if v > self.slots[slot].high else v for v in fewer)
            if not self.attempt({slot: v} for v in signed if self.slots[slot].allows(v)):
                return

    def drop_what_does_not_matter(self) -> None:
        """A field that changes no result goes back to its default, and an integer that only acts as a truth becomes 1."""
        values = self.active(Role.VALUE, Role.TEXT)
        plain = [slot for slot in values if self.slots[slot].role is Role.VALUE or len(self.slots[slot].steps) > 1]
        inner = [slot for slot in plain if self.slots[slot].region or len(self.slots[slot].steps) > 2]
        self.settle({slot: self.start[slot] for slot in inner if not self.is_listed(slot)}, self.keeps_results)
        integers = (slot for slot in values if self.slots[slot].role is Role.VALUE and not self.slots[slot].is_float)
        truths = (
            slot
            for slot in integers
            if not (self.slots[slot].computed or any(self.slots[slot].options) or self.is_listed(slot))
        )
        self.settle(
            {slot: 1 for slot in truths if self.best[slot] not in (0, self.start[slot]) and self.slots[slot].allows(1)},
            self.keeps_results,
        )

    def is_listed(self, slot: int) -> bool:
        """Whether it is an element of a constant array of numbers, where a zero would be no shorter to write."""
        region = self.regions[self.slots[slot].region]
        return region.home is Home.FRESH and region.capacity > 1 and region.type.is_number and region.type.const
