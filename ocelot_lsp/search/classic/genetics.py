"""The operators of OCELOT's genetic algorithms: binary tournament, SBX, and polynomial mutation (Deb, 2001)."""

import numpy as np
from numpy.typing import NDArray

from ocelot_lsp.search.classic.problem import Problem
from ocelot_lsp.search.classic.space import Vectors

_SPREAD = 1 / 21  # of both distributions: 1 / (1 + their usual index of 20)
_FEW_VALUES = 16  # a variable with no more than these is drawn afresh, since a small move would be rounded away


def offspring(problem: Problem, parents: Vectors, ranks: NDArray[np.intp]) -> Vectors:
    """Return a generation of children. The lower a parent's rank, the fitter it is."""
    size = problem.tuning.population
    one, other = problem.random.integers(len(parents), size=(2, size + size % 2))
    winners = parents[np.where(ranks[one] <= ranks[other], one, other)]
    return problem.space.rounded(_mutated(problem, _crossed(problem, winners[::2], winners[1::2])[:size]))


def _crossed(problem: Problem, mothers: Vectors, fathers: Vectors) -> Vectors:
    random = problem.random
    chance = random.random(mothers.shape)
    beta = np.where(chance <= 0.5, 2 * chance, 1 / (2 * (1 - chance))) ** _SPREAD * random.choice((-1, 1), chance.shape)
    crossing = (random.random((len(mothers), 1)) < problem.tuning.crossover) & (random.random(chance.shape) < 0.5)
    shift = np.where(crossing, (1 - beta) / 2, 0) * (fathers - mothers)
    return np.vstack((mothers + shift, fathers - shift))


def _mutated(problem: Problem, vectors: Vectors) -> Vectors:
    random, span = problem.random, problem.high - problem.low
    rate = 1 / max(len(span), 1) if problem.tuning.mutation is None else problem.tuning.mutation
    chance = random.random(vectors.shape)
    delta = np.where(chance < 0.5, (2 * chance) ** _SPREAD - 1, 1 - (2 * (1 - chance)) ** _SPREAD)
    moved = np.where(problem.whole & (span <= _FEW_VALUES), problem.sample(len(vectors)), vectors + delta * span)
    return np.where(random.random(vectors.shape) < rate, moved, vectors)
