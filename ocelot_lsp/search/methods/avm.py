"""The alternating variable method: B. Korel, "Automated software test data generation", IEEE TSE 16(8), 1990."""

from collections.abc import Generator, Iterator

import numpy as np

from ocelot_lsp.search.methods.pursuit import goal_by_goal
from ocelot_lsp.search.problem import Problem, Runs
from ocelot_lsp.search.space import Vectors

Descent = Generator[Runs, None, Runs]  # yields its best run after each evaluation, and returns the last


def search(problem: Problem) -> None:
    goal_by_goal(problem, optimise)


def optimise(problem: Problem, goal: int, seeds: Runs | None) -> Iterator[Runs]:
    """Descend to a local optimum, and start again from a random point."""
    best = fittest(seeds, goal) if seeds else None
    while True:
        best = best or problem.evaluate(on_grid(problem, problem.sample(1), problem.tuning.epsilon))
        yield best
        yield from descend(problem, goal, best, problem.tuning.epsilon)
        best = None


def descend(problem: Problem, goal: int, best: Runs, epsilon: float, skipped: Vectors | None = None) -> Descent:
    """Take the variables in turn, until none of them helps."""
    before = None
    while best is not before:
        before = best
        for variable in problem.space.present(best.vectors[0]):
            if skipped is None or not skipped[variable]:
                best = yield from _along(problem, goal, best, variable, 1 if problem.whole[variable] else epsilon)
    return best


def _along(problem: Problem, goal: int, best: Runs, variable: int, least: float) -> Descent:
    """Probe a step to each side. Go on in the better direction with doubled steps, and probe again on overshooting."""
    fitness, steps = best.fitness(goal)[0], [-1, 1]
    while True:
        vectors = best.vectors.repeat(len(steps), axis=0)
        vectors[:, variable] = (np.rint(vectors[:, variable] / least) + np.array(steps, np.longdouble)) * least
        runs = problem.evaluate(vectors)
        found, row = min((value, row) for row, value in enumerate(runs.fitness(goal)))
        is_better = found < fitness
        if is_better:
            best, fitness = runs[row : row + 1], found
        yield best
        if not is_better and len(steps) == 2:
            return best
        steps = [2 * steps[row]] if is_better and abs(steps[row]) < 2**1000 else [-1, 1]


def fittest(runs: Runs, goal: int) -> Runs:
    return runs[[int(runs.ranks([goal]).argmin())]]


def on_grid(problem: Problem, vectors: Vectors, epsilon: float) -> Vectors:
    return np.where(problem.whole, vectors, np.rint(vectors / epsilon) * epsilon)
