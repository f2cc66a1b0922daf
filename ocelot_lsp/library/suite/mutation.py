"""Tries the library's mutants on the tests, to see which inspections and which further tests earn their place."""

import math
from collections import Counter
from collections.abc import Container, Sequence
from typing import NamedTuple

from ocelot_lsp.library.code.probes import MutantSite
from ocelot_lsp.library.execution.executor import Executor
from ocelot_lsp.library.execution.observations import members_of
from ocelot_lsp.library.program import Program, Purpose
from ocelot_lsp.library.suite.scenario import Scenario

_BATCH = 24  # tests that are tried at once, whatever the number of cores
_LEAST_TRIALS = 6  # for each test, even if the work is spent
_START_WORK = 3000  # of one run, beyond what its probes count


class Kills(NamedTuple):
    """The mutants that a test is the first to kill."""

    mutants: frozenset[int]
    operators: int  # how many of them change an operator
    inspections: frozenset[int]  # the steps that it takes


class Mutation:
    def __init__(self, executor: Executor, mutants: Sequence[MutantSite], work: int) -> None:
        """`work` is what all the trials together may take."""
        self._executor = executor
        self._mutants = mutants
        self._work = work
        self._tries: Counter[int] = Counter()
        self.reached: set[int] = set()
        self.killed: set[int] = set()
        self.aims: dict[Program, int] = {}  # the mutant that a body was found for

    @property
    def _operators(self) -> list[int]:
        return [at for at in self.reached if self._mutants[at].is_operator]

    def lacking(self, share: float) -> int:
        """Return how many more of the changed operators have to be killed for this share of them."""
        return math.ceil(share * len(self._operators)) - len(self.killed.intersection(self._operators))

    @property
    def score(self) -> str:
        return f"{len(self.killed.intersection(self._operators))} of {len(self._operators)} changed operators killed"

    @property
    def survivors(self) -> set[int]:
        return self.reached - self.killed

    def add_work(self, work: int) -> None:
        self._work = max(self._work, 0) + work

    def kills(self, scenarios: Sequence[Scenario], most_tries: int) -> dict[Scenario, Kills]:
        """Try the live mutants on each scenario, the quickest first.

        A mutant that has survived `most_tries` tests is tried by ever fewer of the others. A test gets a further
        inspection only for a mutant that no test kills as it stands.
        """
        results: dict[Scenario, dict[int, int]] = {each: {} for each in scenarios}
        ordered = sorted(scenarios, key=lambda each: each.run.work)
        by_inspection: dict[int, tuple[Scenario, int]] = {}
        self._tries.clear()
        for start in range(0, len(ordered), _BATCH):
            batch = ordered[start : start + _BATCH]
            trials = [
                (each.program, each.checks, self._mutants_for(each, most_tries, len(ordered) - start)) for each in batch
            ]
            for scenario, kills in zip(batch, self._executor.try_mutants(trials), strict=True):
                optional = _optional_steps(scenario)
                for mutant, steps in kills.items():
                    if optional.issuperset(members_of(steps)):
                        by_inspection.setdefault(mutant, (scenario, steps))
                    elif mutant not in self.killed:
                        self.killed.add(mutant)
                        results[scenario][mutant] = steps
        for mutant, (scenario, steps) in by_inspection.items():
            if mutant not in self.killed:
                self.killed.add(mutant)
                results[scenario][mutant] = steps
        return {
            scenario: Kills(
                frozenset(own),
                sum(self._mutants[mutant].is_operator for mutant in own),
                _needed_inspections(scenario, list(own.values())),
            )
            for scenario, own in results.items()
        }

    def unnoticed_functions(self, public: Container[str]) -> dict[int, str]:
        """Return the mutants of the public functions that could be broken in every way without a test failing."""
        noticed = {self._mutants[at].function for at in self.killed}
        functions = {at: self._mutants[at].function for at in self.survivors}
        return {at: name for at, name in functions.items() if name in public and name not in noticed}

    def _mutants_for(self, scenario: Scenario, most_tries: int, tests_left: int) -> list[int]:
        """Return the live mutants that a test reaches. If its share of the work is small, the least tried go first."""
        reached, at, found = scenario.reached_mutants, -1, []
        aimed_at = self.aims.get(scenario.sketch.program[: scenario.sketch.anchor + 1])
        while (at := reached.find(1, at + 1)) >= 0:
            if at not in self.killed and not self._mutants[at].is_harmless:
                self._tries[at] += 1
                count = self._tries[at]
                if count <= most_tries or count % (count // most_tries + 1) == 0 or at == aimed_at:
                    found.append(at)
        self.reached.update(found)
        cost = scenario.run.work + _START_WORK
        found.sort(
            key=lambda each: (each != aimed_at, self._tries[each] * (1 if self._mutants[each].is_operator else 4))
        )
        del found[max(2 * self._work // (tests_left + 1) // cost, _LEAST_TRIALS) :]
        self._work -= len(found) * cost
        return found


def _optional_steps(scenario: Scenario) -> set[int]:
    return {
        at for at, step in enumerate(scenario.program) if step.purpose == Purpose.INSPECTION
    } - scenario.sketch.shown


def _needed_inspections(scenario: Scenario, failing_steps: list[int]) -> frozenset[int]:
    optional = _optional_steps(scenario)
    open_kills = [steps for steps in map(members_of, failing_steps) if optional.issuperset(steps)]
    needed = set()
    while open_kills:
        counts = Counter(step for steps in open_kills for step in steps)
        needed.add(best := min(counts, key=lambda step: (-counts[step], step)))
        open_kills = [steps for steps in open_kills if best not in steps]
    return frozenset(needed)
