"""A generational genetic algorithm for one goal, as in S. Scalabrino et al., "OCELOT: a search-based test-data
generation tool for C", ASE 2018."""

from collections.abc import Iterator

from ocelot_lsp.search.classic.avm import fittest
from ocelot_lsp.search.classic.genetics import offspring
from ocelot_lsp.search.classic.problem import Problem, Runs
from ocelot_lsp.search.classic.pursuit import goal_by_goal


def search(problem: Problem) -> None:
    goal_by_goal(problem, optimise)


def optimise(problem: Problem, goal: int, seeds: Runs | None) -> Iterator[Runs]:
    population = first_generation(problem, seeds)
    while True:
        yield population
        population = next_generation(problem, goal, population)


def first_generation(problem: Problem, seeds: Runs | None) -> Runs:
    """Return a first population.

    At least half of it is new, since one that has closed in on a goal has no variety left.
    """
    size = problem.tuning.population
    kept = seeds[: size // 2] if seeds else None
    fresh = problem.evaluate(problem.sample(size - len(kept or ())))
    return kept + fresh if kept else fresh


def next_generation(problem: Problem, goal: int, population: Runs) -> Runs:
    """Breed the next population. The fittest parent lives on, and stands first."""
    children = offspring(problem, population.vectors, population.ranks([goal])[:, 0])
    return fittest(population, goal) + problem.evaluate(children[1:])
