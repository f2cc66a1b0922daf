"""Tries the library's mutants on the tests, to see which inspections and which further tests earn their place."""

from collections import Counter
from collections.abc import Sequence

from ocelot_lsp.library.execution.executor import Executor
from ocelot_lsp.library.execution.observations import members_of
from ocelot_lsp.library.program import Purpose
from ocelot_lsp.library.suite.scenario import Scenario

_BATCH = 24  # tests that are tried at once, whatever the number of cores
_START_WORK = 3000  # of one run, beyond what its probes count


class Mutation:
    def __init__(self, executor: Executor, work: int) -> None:
        """`work` is what all the trials together may take."""
        self._executor = executor
        self._work = work
        self._tries: Counter[int] = Counter()
        self.reached: set[int] = set()
        self.killed: set[int] = set()

    @property
    def is_spent(self) -> bool:
        return self._work <= 0

    def add_work(self, work: int) -> None:
        self._work = max(self._work, 0) + work

    def kills(self, scenarios: Sequence[Scenario], most_tries: int) -> list[tuple[int, frozenset[int]]]:
        """Return for each scenario how many mutants it is the first to kill, and the inspections that this takes.

        A mutant is given up once it has survived `most_tries` tests.
        """
        results = []
        for start in range(0, len(scenarios), _BATCH):
            batch = scenarios[start : start + _BATCH]
            trials = [(each.program, each.checks, self._mutants_for(each, most_tries)) for each in batch]
            for scenario, kills in zip(batch, self._executor.try_mutants(trials), strict=True):
                new = {mutant: steps for mutant, steps in kills.items() if mutant not in self.killed}
                self.killed.update(new)
                results.append((len(new), _needed_inspections(scenario, list(new.values()))))
        return results

    def _mutants_for(self, scenario: Scenario, most_tries: int) -> list[int]:
        """Return the live mutants that a test reaches. One that every test reaches is tried by ever fewer of them."""
        reached, at, found = scenario.reached_mutants, -1, []
        while (at := reached.find(1, at + 1)) >= 0:
            if at not in self.killed:
                self._tries[at] += 1
                count = self._tries[at]
                if count <= most_tries or count % (count // most_tries) ** 2 == 0:
                    found.append(at)
                self.reached.add(at)
        self._work -= len(found) * (scenario.run.work + _START_WORK)
        return [] if self.is_spent else found


def _needed_inspections(scenario: Scenario, failing_steps: list[int]) -> frozenset[int]:
    optional = {at for at, step in enumerate(scenario.program) if step.purpose == Purpose.INSPECTION}
    optional -= scenario.sketch.shown
    open_kills = [steps for steps in map(members_of, failing_steps) if optional.issuperset(steps)]
    needed = set()
    while open_kills:
        counts = Counter(step for steps in open_kills for step in steps)
        needed.add(best := min(counts, key=lambda step: (-counts[step], step)))
        open_kills = [steps for steps in open_kills if best not in steps]
    return frozenset(needed)
