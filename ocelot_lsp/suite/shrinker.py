"""An input that is being simplified: it takes any change that keeps the goals that its test is there for."""

import time
from collections.abc import Callable, Iterable, Mapping, Sequence
from itertools import islice
from typing import Protocol

from ocelot_lsp.harness.outcome import GoalSet, Outcome
from ocelot_lsp.inputs.slots import Input, Layout, Number, Role

_BATCHES = (3, 12, 48)  # the first candidates are the likeliest, so later ones are made only if needed
_MAX_WORK = 60_000_000  # for one input; what is reached by then stands

Change = Mapping[int, Number]


class Runs(Protocol):
    """What a shrinker needs of a `Runner`."""

    own_goals: GoalSet
    ran_out_of_time: bool

    @property
    def work(self) -> int: ...
    def start(self, layout: Layout) -> Input: ...
    def first_accepted(
        self, inputs: Sequence[Input], accepts: Callable[[Outcome], bool], mutants: int = 0
    ) -> tuple[Input, Outcome] | None: ...


class Shrinker:
    def __init__(
        self,
        runner: Runs,
        given: Input,
        outcome: Outcome,
        needed: GoalSet,
        deadline: float,
        keeps: Callable[[Outcome], bool] = lambda _: True,
        mutants: int = 0,
    ) -> None:
        """It also has to keep whatever else `keeps` asks, and to kill the `mutants`."""
        self._keeps = keeps
        self._mutants = mutants
        self._runner = runner
        self._needed = needed
        self._deadline = deadline
        self._last_work = runner.work + _MAX_WORK
        self.slots, self.regions = given.layout.slots, given.layout.regions
        self.start = runner.start(given.layout)
        self.best, self.outcome = given, outcome

    def active(self, *roles: Role) -> list[int]:
        return [slot for slots in self.best.active().values() for slot in slots if self.slots[slot].role in roles]

    def keeps_goals(self, outcome: Outcome) -> bool:
        has_all = outcome.hits & self._needed == self._needed and outcome.kills == self._mutants
        return has_all and outcome.ends_like(self.outcome) and self._keeps(outcome)

    def keeps_results(self, outcome: Outcome) -> bool:
        same = outcome.state == self.outcome.state or outcome.changes == self.outcome.changes
        return same and self.keeps_goals(outcome) and not (outcome.hits ^ self.outcome.hits) & self._runner.own_goals

    def attempt(self, changes: Iterable[Change], accept: Callable[[Outcome], bool] | None = None) -> bool:
        """Take the first of the changes that is within the ranges and acceptable."""
        slots, sizes = self.slots, iter(_BATCHES)
        pending = (change for change in changes if all(slots[slot].allows(value) for slot, value in change.items()))
        while self._runner.work < self._last_work:
            if time.monotonic() >= self._deadline:
                self._runner.ran_out_of_time = True
                break
            batch = [self.best.changed(change) for change in islice(pending, next(sizes, _BATCHES[-1]))]
            if not batch:
                break
            if found := self._runner.first_accepted(batch, accept or self.keeps_goals, self._mutants):
                self.best, self.outcome = found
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
        """Find the integer nearest to the slot's simplest, by bisection."""
        bad, good = int(self.slots[slot].simplest), int(self.best[slot])
        if good != bad and not self.attempt([{slot: bad}]):
            while abs(good - bad) > 1:
                middle = (good + bad) // 2
                if self.attempt([{slot: middle}]):
                    good = middle
                else:
                    bad = middle
