"""A memetic algorithm: M. Harman and P. McMinn, "A theoretical and empirical study of search-based testing: local,
global, and hybrid search", IEEE TSE 36(2), 2010. After each generation, AVM improves the fittest child."""

from collections.abc import Iterator

from ocelot_lsp.search.classic.avm import descend, fittest
from ocelot_lsp.search.classic.ga import first_generation, next_generation
from ocelot_lsp.search.classic.problem import Problem, Runs
from ocelot_lsp.search.classic.pursuit import goal_by_goal


def search(problem: Problem) -> None:
    goal_by_goal(problem, optimise)


def optimise(problem: Problem, goal: int, seeds: Runs | None) -> Iterator[Runs]:
    population = first_generation(problem, seeds)
    while True:
        yield population
        improved = fittest(population[1:], goal)
        for improved in descend(problem, goal, improved, problem.space.steps):  # noqa: B020
            yield improved + population[:-1]
        population = next_generation(problem, goal, improved + population[:-1])
