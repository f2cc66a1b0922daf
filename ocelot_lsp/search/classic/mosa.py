"""MOSA: A. Panichella, F. M. Kifetew and P. Tonella, "Reformulating branch coverage as a many-objective optimization
problem", ICST 2015. Every open goal is an objective, and the archive keeps what covers one."""

from collections.abc import Callable, Iterator

import numpy as np
from numpy.typing import NDArray

from ocelot_lsp.search.classic.genetics import offspring
from ocelot_lsp.search.classic.problem import Problem


def search(problem: Problem) -> None:
    evolve(problem, lambda: problem.open)


def evolve(problem: Problem, objectives: Callable[[], list[int]]) -> None:
    size = problem.tuning.population
    population = problem.evaluate(problem.sample(size))
    while goals := objectives():
        population = population[_survivors(population.ranks(goals), size)]
        population = problem.evaluate(offspring(problem, population.vectors, np.arange(size))) + population


def _survivors(ranks: NDArray[np.intp], size: int) -> list[int]:
    """Front by front, and within one the loneliest first."""
    chosen: list[int] = []
    for front in _preference_sorted(ranks):
        chosen += front[np.argsort(-_crowding_distances(ranks[front]), kind="stable")].tolist()
        if len(chosen) >= size:
            break
    return chosen[:size]


def _preference_sorted(ranks: NDArray[np.intp]) -> Iterator[NDArray[np.intp]]:
    """First the best run for each goal, and then the others by non-dominated sorting."""
    left = np.ones(len(ranks), bool)
    no_worse = np.asarray((ranks[:, np.newaxis] <= ranks[np.newaxis]).all(axis=2))
    dominates, front = no_worse & ~no_worse.T, np.unique(ranks.argmin(axis=0))
    while len(front):
        yield front
        left[front] = False
        front = np.flatnonzero(left & ~dominates[left].any(axis=0))


def _crowding_distances(ranks: NDArray[np.intp]) -> NDArray[np.float64]:
    if len(ranks) <= 2:
        return np.zeros(len(ranks))
    order, columns = ranks.argsort(axis=0, kind="stable"), np.arange(ranks.shape[1])
    ordered = ranks[order, columns]
    spread = ordered[-1] - ordered[0]
    gaps = np.where(spread, np.inf, 0)[np.newaxis].repeat(len(ranks), axis=0)
    gaps[order[1:-1], columns] = (ordered[2:] - ordered[:-2]) / np.maximum(spread, 1)
    distances: NDArray[np.float64] = gaps.sum(axis=1)
    return distances
