"""The default engine: the worker's own hill climber (runtime/fast/climber.c), steered from here."""

from collections import Counter

from ocelot_lsp.harness.outcome import members
from ocelot_lsp.search.engine import Context, TimeSlice


class Climber:
    def __init__(self, context: Context) -> None:
        self._runner = context.runner
        self._archive = context.archive
        self._budget = context.budget
        self._turns = 0
        self._refusals: Counter[int] = Counter()
        self._resting: dict[int, int] = {}  # a goal whose inputs the replay keeps refusing waits until this turn

    def take(self, turn: TimeSlice) -> None:
        runner, archive = self._runner, self._archive
        self._turns += 1
        end = runner.work + turn.work
        while (
            (archive.open or (turn.for_return and archive.only_ends)) and runner.work < end and not self._budget.spent
        ):
            awake = ~sum(1 << goal for goal, until in self._resting.items() if until > self._turns)
            runner.want(archive.open & awake, archive.goals & ~archive.returned & awake)
            limits = end - runner.work, self._budget.evaluations_left, self._budget.seconds_left
            found = runner.climb(turn.layout, *limits, plain=turn.plain, complexity=turn.complexity)
            for goal in members(archive.offer(*found) if found else 0):
                self._refusals[goal] += 1
                self._resting[goal] = self._turns + self._refusals[goal] // 4
