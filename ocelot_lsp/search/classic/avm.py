"""The alternating variable method: B. Korel, "Automated software test data generation", IEEE TSE 16(8), 1990."""

from collections.abc import Generator, Iterator

import numpy as np

from ocelot_lsp.search.classic.problem import Problem, Runs
from ocelot_lsp.search.classic.pursuit import goal_by_goal
from ocelot_lsp.search.classic.space import Vectors

Descent = Generator[Runs, None, Runs]  # yields its best run after each evaluation, and returns the last


def search(problem: Problem) -> None:
    goal_by_goal(problem, optimise)


def optimise(problem: Problem, goal: int, seeds: Runs | None) -> Iterator[Runs]:
    """Descend to a local optimum, and start again from a random point."""
    best = fittest(seeds, goal) if seeds else None
    while True:
        best = best or problem.evaluate(problem.space.rounded(problem.sample(1)))
        yield best
        yield from descend(problem, goal, best, problem.space.steps)
        best = None


def descend(problem: Problem, goal: int, best: Runs, steps: Vectors) -> Descent:
    """Take the variables in turn, until none of them helps. One whose least step is 0 is left alone."""
    before = None
    while best is not before:
        before = best
        for variable in problem.space.present(best.vectors[0]):
            if steps[variable]:
                best = yield from _along(problem, goal, best, variable, steps[variable])
    return best


def _along(problem: Problem, goal: int, best: Runs, variable: int, least: np.longdouble) -> Descent:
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
