"""The search for programs, in rounds. Each round's stretches start from the same corpus, so any worker can run any."""

import time
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass
from itertools import accumulate

from ocelot_lsp.base.cache import digest
from ocelot_lsp.base.log import log
from ocelot_lsp.base.observer import Observer
from ocelot_lsp.library.code.sources import LibraryCode
from ocelot_lsp.library.execution.build import Build
from ocelot_lsp.library.execution.executor import LEVELS, Entry, Executor
from ocelot_lsp.library.execution.observations import Ending, Run, members_of
from ocelot_lsp.library.execution.wire import signed
from ocelot_lsp.library.learning import learn_rules
from ocelot_lsp.library.model.api import Api, Role
from ocelot_lsp.library.program import Program, objects_in, without_clean_up

_STRETCHES = 8  # in a round, whatever the number of cores, so that the result does not depend on it
_LEAST_WORK, _MOST_WORK = 1_000_000, 24_000_000  # of one stretch, which grows with the library
_WORK_PER_GOAL = 8_000
_LEARNING_ROUNDS = 3
_MAX_ROUNDS = 130  # unless the user gives a time
_PATIENCE = 14  # rounds without a new goal, or half of those so far if that is more
_DEFAULT_SECONDS = 120  # only a cap, for a slow machine
_MAX_SUSPECTS = 400


@dataclass(frozen=True)
class Found:
    """A program that the sanitizers have passed."""

    program: Program  # with its clean-up
    run: Run
    goals: int  # of its last call before that


@dataclass(frozen=True)
class Finds:
    """What one search hands to another of the same library."""

    entries: Sequence[Entry]
    suspects: Mapping[object, Program]
    rounds: int
    stop: str


class Search:
    def __init__(
        self,
        executor: Executor,
        code: LibraryCode,
        seed: int,
        wanted: Collection[str],
        samples: Sequence[bytes],
        observer: Observer,
    ) -> None:
        """`wanted` are the functions to find tests for, or none for all."""
        self._executor = executor
        self._code = code
        self.seed = seed
        self._wanted = wanted
        self._samples = samples
        self._observer = observer
        self._work = min(max(_WORK_PER_GOAL * len(code.goals), _LEAST_WORK), _MOST_WORK)
        self._features: set[int] = set()
        self._reach = self._goals_in_reach()
        self.entries: list[Entry] = []
        self.found: list[Found] = []
        self.suspects: dict[object, Program] = {}
        self.covered = 0
        self.rounds = 0
        self.stop = ""

    @property
    def _api(self) -> Api:
        return self._executor.api

    def success_goal(self, operation: int) -> int:
        return len(self._code.goals) + 2 * operation

    def learn(self) -> None:
        """Search without clean-ups for a little, and correct the model by what that shows."""
        self._observer.progress("Learning how the API is used", 0.2)
        self._executor.add(samples=self._samples)
        entries: list[Entry] = []
        for number in range(_LEARNING_ROUNDS):
            new = self._new_entries(self._stretches(-1 - number, cleans_up=False))
            self._features.update(feature for entry in new for feature in entry.features)
            self._executor.add(new)
            entries += new
        self._features.clear()
        self._executor.use(learn_rules(self._executor, [entry.program for entry in entries]))
        self._executor.add(samples=self._samples)
        self.take([entry.program for entry in entries])

    def take(self, programs: Sequence[Program]) -> None:
        """Start from programs that were found earlier, or for other code."""
        entries, types = [], list(self._api.types)
        for program, run in zip(programs, self._executor.observe(programs), strict=True):
            if len(run.steps) == len(program):
                kinds = sum({1 << types.index(kind) % 64 for _, kind in objects_in(self._api, program)})
                features = tuple(goal * LEVELS for goal in members_of(run.steps[-1].goals & ~self.covered))
                entries.append(Entry(program, features, signed(kinds), run.work))
        self._admit(self._new_entries(entries))

    @property
    def finds(self) -> Finds:
        return Finds(self.entries, self.suspects, self.rounds, self.stop)

    def merge(self, finds: Finds) -> None:
        """Take what is new of another search's programs. Each is run here before it counts."""
        self._admit(self._new_entries(finds.entries))
        for mark, program in finds.suspects.items():
            self._suspect(mark, program)
        self.rounds, self.stop = max(self.rounds, finds.rounds), finds.stop

    def run(self, seconds: float | None, first_round: int = 0) -> None:
        started, last_gain = time.monotonic(), 0
        patience = _PATIENCE * (8 if seconds else 1)
        while not self.stop:
            before = self.covered
            self._admit(self._new_entries(self._stretches(first_round + self.rounds, cleans_up=True)))
            self.rounds += 1
            if self.covered != before:
                last_gain = self.rounds
            share = (time.monotonic() - started) / (seconds or _DEFAULT_SECONDS)
            if not any(self._open_goals()):
                self.stop = "covered"
            elif self.rounds - last_gain >= max(patience, last_gain):
                self.stop = "stalled"
            elif share >= 1:
                self.stop = "time"
            elif not seconds and self.rounds >= _MAX_ROUNDS:
                self.stop = "work"
            self._tell_progress(share if seconds else max(share, self.rounds / _MAX_ROUNDS))

    def _tell_progress(self, share: float) -> None:
        count, total = (self.covered & (1 << len(self._code.goals)) - 1).bit_count(), len(self._code.goals)
        self._observer.progress(f"Searching: {count} of {total} goals", 0.25 + 0.5 * min(share, 1))
        if self.stop or self.rounds % 10 == 0:
            log.info("round %d: %d of %d goals, %d programs", self.rounds, count, total, len(self.entries))

    def _goals_in_reach(self) -> list[int]:
        by_function: dict[str, int] = {}
        for goal, function in enumerate(self._code.functions_of_goals):
            by_function[function] = by_function.get(function, 0) | 1 << goal
        return [
            sum(by_function.get(name, 0) for name in self._code.flows.reach(operation.name))
            if operation.declaration
            else 0
            for operation in self._api.operations
        ]

    def _open_goals(self) -> list[int]:
        """Return for each operation how many goals it might still reach."""
        counts = []
        for index, (operation, reach) in enumerate(zip(self._api.operations, self._reach, strict=True)):
            is_wanted = (
                operation.declaration and operation.is_searched and operation.name in (self._wanted or [operation.name])
            )
            counts.append(((reach | 1 << self.success_goal(index)) & ~self.covered).bit_count() if is_wanted else 0)
        return counts

    def weights(self) -> list[int]:
        """Return how likely each operation is to be inserted into a program, as running totals."""
        weights = []
        for index, (operation, count) in enumerate(zip(self._api.operations, self._open_goals(), strict=True)):
            weight = 6 + 2 * count.bit_length()
            if count and not self.covered >> self.success_goal(index) & 1:
                weight += 20
            if count and self._wanted:
                weight += 4 * len(self._api.operations)
            if not operation.declaration and operation.with_role(Role.PATH):
                weight = len(self._api.operations) // 2
            weights.append(weight if operation.is_searched else 0)
        return list(accumulate(weights))

    def _stretches(self, number: int, *, cleans_up: bool) -> list[Entry]:
        seeds = [int(digest(f"{self.seed} {number} {stretch}")[:15], 16) for stretch in range(_STRETCHES)]
        work = self._work if cleans_up else self._work // 2
        stretches = self._executor.search(seeds, work, self.weights(), cleans_up=cleans_up)
        for mark, program in (each for stretch in stretches for each in stretch.suspects):
            self._suspect(mark, program)
        return [entry for stretch in stretches for entry in stretch.entries]

    def _suspect(self, mark: object, program: Program) -> None:
        if len(self.suspects) < _MAX_SUSPECTS:
            self.suspects.setdefault(mark, program)

    def _new_entries(self, entries: Sequence[Entry]) -> list[Entry]:
        """Return the entries that have a feature which no earlier one has, since the stretches often find the same."""
        known, new = set(self._features), []
        for entry in entries:
            if features := tuple(feature for feature in entry.features if feature not in known):
                known.update(features)
                new.append(entry._replace(features=features))
        return new

    def _admit(self, entries: Sequence[Entry]) -> None:
        """Add entries to the corpus. One with a new goal has to pass the sanitizers first."""

        def new_goals(entry: Entry) -> list[int]:
            return [feature // LEVELS for feature in entry.features if not self.covered >> feature // LEVELS & 1]

        doubtful = [entry for entry in entries if new_goals(entry)]
        completed = self._executor.complete([entry.program for entry in doubtful])
        sound = [program for program, ending in completed if ending is Ending.RETURNED]
        runs = dict(zip(sound, self._executor.observe(sound, Build.STRICT), strict=True))
        accepted, doubted = [entry for entry in entries if not new_goals(entry)], list[int]()
        for entry, (program, _) in zip(doubtful, completed, strict=True):
            run = runs.get(program)
            if run and run.is_sound:
                goals = run.steps[len(entry.program) - 1].goals
                self.found.append(Found(program, run, goals))
                self.covered |= goals
                accepted.append(
                    entry._replace(features=tuple(each for each in entry.features if goals >> each // LEVELS & 1))
                )
            else:
                doubted += new_goals(entry)
                if run and run.fault:
                    self._suspect(run.fault.frames, without_clean_up(program))
        self._features.update(feature for entry in accepted for feature in entry.features)
        self.entries += accepted
        self._executor.add(accepted, doubted=doubted)
