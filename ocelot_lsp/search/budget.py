"""When a search stops. Work and evaluations are the same on every machine; real time and memory are only caps."""

import copy
import time
from collections.abc import Callable
from enum import Enum

from ocelot_lsp.base.process import resident_bytes
from ocelot_lsp.harness.runner import Runner

DEFAULT_SECONDS = 30.0
MAX_WORK = 1_000_000_000  # some ten seconds; it ends a search that keeps making small progress
MAX_GROWTH_BYTES = 1 << 30  # of this process during one search; the limits on work keep it far below that
_UNLIMITED = 1 << 60


class Stop(Enum):
    COVERED = "all goals are covered"
    SETTLED = "all goals are covered or proved dead"
    ENOUGH = "the search had covered what was asked for"
    STAGNATED = "the search stopped making progress"
    WORK = "the search used up its budget"
    DEATHS = "the code had killed the search too often"
    EVALUATIONS = "the search reached --max-evaluations"
    TIME = "the search reached its time limit"
    MEMORY = "the search reached its memory limit"


class Budget:
    def __init__(
        self,
        runner: Runner,
        seconds: float | None,
        evaluations: int | None,
        is_enough: Callable[[], bool],
        share: float = 1,
    ) -> None:
        self._runner = runner
        self.is_enough = is_enough
        self._started = time.monotonic()
        self._max_bytes = resident_bytes() + MAX_GROWTH_BYTES
        self._seconds = seconds or DEFAULT_SECONDS
        self._evaluations = evaluations or _UNLIMITED
        self._is_given = bool(seconds or evaluations)
        self._work = _UNLIMITED if self._is_given else int(MAX_WORK * share)
        self._last_evaluation = Stop.EVALUATIONS

    def default_to(self, evaluations: int) -> None:
        """Allow this many more, unless the user has set a limit."""
        if not self._is_given:
            self._evaluations, self._last_evaluation = self._runner.evaluations + evaluations, Stop.WORK

    def part(self, parts: int) -> "Budget":
        """Return one of so many equal parts of what is left. What it spends, this one has spent too."""
        part = copy.copy(self)
        part._seconds = self.elapsed + self.seconds_left / parts
        part._evaluations = self._runner.evaluations + self.evaluations_left // parts
        return part

    def with_work(self, work: int) -> "Budget":
        """Return this budget, but with exactly this much work left."""
        other = copy.copy(self)
        other._work = self._runner.work + work
        return other

    @property
    def elapsed(self) -> float:
        return time.monotonic() - self._started

    @property
    def seconds_left(self) -> float:
        return max(self._seconds - self.elapsed, 0)

    @property
    def evaluations_left(self) -> int:
        return max(self._evaluations - self._runner.evaluations, 0)

    @property
    def is_capped(self) -> bool:
        """Whether a limit that the user can set has been reached, or the code keeps killing the worker."""
        return not (self.evaluations_left and self.seconds_left) or self._runner.keeps_dying

    @property
    def spent(self) -> Stop | None:
        if self.is_enough():
            return Stop.ENOUGH
        if not self.evaluations_left:
            return self._last_evaluation
        if self._runner.keeps_dying:
            return Stop.DEATHS
        if self._runner.work >= self._work:
            return Stop.WORK
        if resident_bytes() > self._max_bytes:
            return Stop.MEMORY
        return None if self.seconds_left else Stop.TIME
