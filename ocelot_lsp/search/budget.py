"""When a search stops. Work and evaluations are the same on every machine; real time is only a cap."""

import time
from collections.abc import Callable
from enum import Enum

from ocelot_lsp.harness.runner import Runner

DEFAULT_SECONDS = 30.0
MOST_WORK = 1_000_000_000  # some ten seconds; it ends a search that keeps making small progress
_UNLIMITED = 1 << 60


class Stop(Enum):
    COVERED = "all goals are covered"
    ENOUGH = "the search had covered what was asked for"
    STAGNATED = "the search stopped making progress"
    WORK = "the search used up its budget"
    DEATHS = "the code had killed the search too often"
    EVALUATIONS = "the search reached --max-evaluations"
    TIME = "the search reached its time limit"


class Budget:
    def __init__(
        self, runner: Runner, seconds: float | None, evaluations: int | None, is_enough: Callable[[], bool]
    ) -> None:
        self._runner = runner
        self._is_enough = is_enough
        self._started = time.monotonic()
        self._seconds = seconds or DEFAULT_SECONDS
        self._evaluations = evaluations or _UNLIMITED
        self._work = _UNLIMITED if seconds or evaluations else MOST_WORK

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
    def spent(self) -> Stop | None:
        if self._is_enough():
            return Stop.ENOUGH
        if not self.evaluations_left:
            return Stop.EVALUATIONS
        if self._runner.keeps_dying:
            return Stop.DEATHS
        if self._runner.work >= self._work:
            return Stop.WORK
        return None if self.seconds_left else Stop.TIME
