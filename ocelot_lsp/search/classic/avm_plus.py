"""AVM+: K. Lakhotia, M. Harman and H. Gross, "AUSTIN: an open source tool for search based software testing of C
programs", IST 55(1), 2013. It starts from zeros, adapts the precision of reals, and sets pointers by rule."""

from collections.abc import Iterator

import numpy as np

from ocelot_lsp.search.classic.avm import Descent, descend, fittest
from ocelot_lsp.search.classic.problem import Problem, Runs
from ocelot_lsp.search.classic.pursuit import goal_by_goal

_MORE_PLACES = 12  # by then a double's digits have run out


def search(problem: Problem) -> None:
    goal_by_goal(problem, _optimise)


def _optimise(problem: Problem, goal: int, _seeds: Runs | None) -> Iterator[Runs]:
    space, start = problem.space, problem.space.plain
    while True:
        yield (best := problem.evaluate(start))
        for places in range(_MORE_PLACES + 1):  # when stuck, another decimal place, for as long as that helps
            before, steps = best, np.where(space.whole, ~space.pointers, space.steps / 10**places)
            best = yield from _set_pointers(problem, goal, best)
            best = yield from descend(problem, goal, best, steps)
            if best is before and (places or space.whole.all()):
                break
        start = np.where(space.pointers, best.vectors, space.rounded(problem.sample(1)))


def _set_pointers(problem: Problem, goal: int, best: Runs) -> Descent:
    """Try other choices for the pointers.

    A pointer has no neighbours. It is NULL, a new object or another's object: whichever the path needs.
    """
    for variable in problem.space.present(best.vectors[0]):
        if problem.space.pointers[variable]:
            vectors = best.vectors.repeat(int(problem.high[variable]) + 1, axis=0)
            vectors[:, variable] = np.arange(len(vectors))
            other = fittest(problem.evaluate(vectors), goal)
            best = other if other.fitness(goal) < best.fitness(goal) else best
            yield best
    return best
