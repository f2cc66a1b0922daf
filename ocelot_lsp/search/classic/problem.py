"""What a search method works on: vectors of numbers go in, and their fitness for each goal comes out."""

from collections import Counter
from collections.abc import Callable, Sequence
from contextlib import suppress
from functools import cache
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray

from ocelot_lsp.harness.outcome import ExitKind, Outcome, members
from ocelot_lsp.search.classic.approach import approach_levels, controllers
from ocelot_lsp.search.classic.space import Space, Vectors
from ocelot_lsp.search.engine import Context

EVALUATIONS_PER_BRANCH = 1000  # OCELOT's budget, for a run that is given none
_ALMOST_THERE = np.finfo(np.longdouble).tiny  # nearer than any branch distance
_LAST_CLEAN = int(ExitKind.ABORTED)
_VALIDATOR_RUNS = 16
_OF_LARGE_NUMBERS = (ExitKind.UNDEFINED, ExitKind.ENDLESS, ExitKind.MEMORY)
_NOWHERE = np.inf, np.longdouble(0)
_UNREACHED = complex(np.inf, 0)

_Ancestry = Callable[[tuple[int, ...]], tuple[NDArray[np.intp], NDArray[np.intp], NDArray[np.intp]]]


class Fitness(NamedTuple):
    """Lower is better. It is ordered as `level + d / (d + 1)` is, but exactly: that sum rounds large distances away."""

    level: float  # the approach level
    distance: np.longdouble  # the branch distance, where the run turned away

    def __float__(self) -> float:
        return self.level + float(self.distance / (self.distance + 1))


class Runs:
    """Some vectors that have been evaluated. `runs[rows]` selects some of them, and `+` joins two sets."""

    def __init__(self, vectors: Vectors, distances: Vectors, ancestry: _Ancestry) -> None:
        self.vectors = vectors
        self._distances = distances  # by run and goal: 0 for a hit, and infinite if its condition was not reached
        self._ancestry = ancestry

    def __len__(self) -> int:
        return len(self.vectors)

    def __getitem__(self, rows: Sequence[int] | NDArray[np.intp] | slice) -> "Runs":
        return Runs(self.vectors[rows], self._distances[rows], self._ancestry)

    def __add__(self, other: "Runs") -> "Runs":
        vectors, distances = np.vstack((self.vectors, other.vectors)), np.vstack((self._distances, other._distances))
        return Runs(vectors, distances, self._ancestry)

    def fitness(self, goal: int) -> list[Fitness]:
        above, levels, _ = self._ancestry((goal,))
        rows = (zip(levels.tolist(), row, strict=True) for row in self._distances.take(above, axis=1).tolist())
        return [Fitness(*min((pair for pair in row if pair[1] != np.inf), default=_NOWHERE)) for row in rows]

    def ranks(self, goals: Sequence[int]) -> NDArray[np.intp]:
        """Return, by run and goal, how many distinct fitness values are better."""
        keys, columns = self._keys(tuple(goals)), np.arange(len(goals))
        order = keys.argsort(axis=0, kind="stable")
        ordered, ranks = keys[order, columns], np.zeros(keys.shape, np.intp)
        ranks[order[1:], columns] = (ordered[1:] != ordered[:-1]).cumsum(axis=0)
        return ranks

    def near_misses(self) -> list[int]:
        """Return the goals whose conditions the first run evaluated, without covering them."""
        return [int(goal) for goal in np.flatnonzero((self._distances[0] > 0) & np.isfinite(self._distances[0]))]

    def _keys(self, goals: tuple[int, ...]) -> NDArray[np.clongdouble]:
        """NumPy orders complex numbers by their real parts first, which here are the levels."""
        above, levels, starts = self._ancestry(goals)
        distances = self._distances[:, above]
        keys = np.empty(distances.shape, np.clongdouble)
        keys.real, keys.imag = levels, distances
        keys[np.isinf(distances)] = _UNREACHED
        return np.minimum.reduceat(keys, starts, axis=1)


class _Over(BaseException):
    """Ends a method from inside `evaluate`. A method's own `except Exception` must not catch it."""


class Problem:
    """Another package's method may use what docs/strategies.md lists. The rest is for those in methods/."""

    def __init__(self, context: Context) -> None:
        self._context = context
        self.space = space = Space(context.runner.start(context.plan.layout), context.tuning.epsilon)
        self._refusals: Counter[int] = Counter()
        self._overstrained = 0  # runs
        self._open: tuple[int, list[int]] = 0, []
        self._ancestry = cache(self._find_ancestry)
        self.controllers = controllers(context.plan.scope.function.flow)
        self.tuning = context.tuning
        self.discoveries: list[Runs] = []  # each run that covered something new
        self.random = np.random.default_rng(context.seed)
        self.low, self.high, self.whole = space.low, space.high, space.whole

    @property
    def open(self) -> list[int]:
        """The goals that are still to be covered, in the order of the source."""
        if self._open[0] != (goals := self._context.archive.open):
            self._open = goals, list(members(goals))
        return self._open[1][:]

    @property
    def evaluations_left(self) -> int:
        return self._context.budget.evaluations_left

    def sample(self, count: int) -> Vectors:
        """Vectors drawn uniformly from `low` to `high`."""
        shares = self.random.integers(0, 1 << 64, (count, len(self.low)), np.uint64) / np.longdouble(2) ** 64
        drawn: Vectors = self.low + shares * (self.high - self.low + self.whole)
        return np.where(self.whole, np.floor(drawn), drawn)

    def evaluate(self, vectors: ArrayLike) -> Runs:
        """Run each row, rounded and clipped to a legal input, and keep whatever covers something new.

        When no goal is open or the budget is spent, this does not return: it ends the method.
        """
        context, space = self._context, self.space
        if not context.archive.open or context.budget.spent:
            raise _Over
        asked = np.atleast_2d(np.asarray(vectors, np.longdouble))
        if asked.shape[1:] != self.low.shape or np.isnan(asked).any():
            raise ValueError(f"each vector must be {len(self.low)} numbers")
        legal = space.legal(asked[: self.evaluations_left])
        words = space.words(legal)
        outcomes, measured = context.runner.measure(space.layout, words.tobytes(), len(words))
        distances = np.frombuffer(measured, np.longdouble).reshape(len(words), len(self.controllers))
        runs = Runs(legal, distances, self._ancestry)
        bad = [
            row
            for row, (ending, hits) in enumerate(outcomes)
            if ending > _LAST_CLEAN
            or (
                hits & context.archive.open
                and not self._offer(runs[[row]], words[row], Outcome(ExitKind(ending), 0, hits))
            )
        ]
        self._overstrained += sum(outcomes[row][0] in _OF_LARGE_NUMBERS for row in bad)
        if bad:  # the papers know no crashes. Such a run is almost there, and the nearer the plainer its values are
            complexity = 1 + np.abs(legal[bad] - space.plain).sum(axis=1, keepdims=True)
            distances[bad] = np.where(distances[bad] == 0, _ALMOST_THERE * complexity, distances[bad])
        if len(legal) < len(asked) or not len(self.low):
            raise _Over
        return runs

    def calibrate(self) -> None:
        """Code that multiplies or counts up to its integers fails on nearly all of them, and would get no test."""
        while self.space.can_narrow:
            before = self._overstrained
            self.evaluate(self.sample(_VALIDATOR_RUNS))
            if self._overstrained - before <= _VALIDATOR_RUNS // 2:
                return
            self.space.narrow()

    def _offer(self, run: Runs, words: NDArray[np.uint64], outcome: Outcome) -> bool:
        """Say whether the run stands. A goal whose inputs the replay keeps refusing gets ever fewer replays."""
        archive = self._context.archive
        news = outcome.hits & archive.open
        if self._context.budget.is_enough():
            return True
        self._refusals.update(members(news))
        if all(self._refusals[goal] > 8 and self._refusals[goal] % 64 for goal in members(news)):
            return False
        if archive.offer(self.space.input(words), outcome) & news == news:
            return False
        self.discoveries.append(run)
        self._context.report()
        return True

    def _find_ancestry(self, goals: tuple[int, ...]) -> tuple[NDArray[np.intp], NDArray[np.intp], NDArray[np.intp]]:
        found = [approach_levels(goal, self.controllers) for goal in goals]
        above = np.array([goal for levels in found for goal in levels], np.intp)
        levels = np.array([level for each in found for level in each.values()], np.intp)
        return above, levels, np.cumsum([0, *map(len, found)])[:-1]


def solve(method: Callable[[Problem], object], context: Context) -> None:
    branches = sum(goal.is_branch for goal in context.plan.scope.function.goals[1:])
    context.budget.default_to(EVALUATIONS_PER_BRANCH * max(branches, 1))
    with suppress(_Over):
        problem = Problem(context)
        problem.calibrate()
        method(problem)
