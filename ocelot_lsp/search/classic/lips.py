"""LIPS: S. Scalabrino et al., "Search-based testing of procedural programs: iterative single-target or multi-target
approach?", SSBSE 2016. Each path that is found offers its untaken branches as the next goals."""

from ocelot_lsp.search.classic import avm, ga, memetic
from ocelot_lsp.search.classic.approach import approach_levels
from ocelot_lsp.search.classic.problem import Problem, Runs
from ocelot_lsp.search.classic.pursuit import Pursuit

_OPTIMISERS = {"ga": ga.optimise, "avm": avm.optimise, "memetic": memetic.optimise}


def search(problem: Problem) -> None:
    pursuit = Pursuit(problem, _OPTIMISERS[problem.tuning.optimiser])
    population = problem.evaluate(problem.sample(1))
    worklist, fed = _branching_off(problem, population), len(problem.discoveries)
    while untried := pursuit.untried():
        worklist = [(goal, run) for goal, run in worklist if goal in untried]
        goal, run = worklist.pop() if worklist else (untried[0], population[:1])  # no known path comes near the rest
        population = pursuit.pursue(goal, run + population)
        for discovery in problem.discoveries[fed:]:
            worklist += _branching_off(problem, discovery)
        fed = len(problem.discoveries)


def _branching_off(problem: Problem, run: Runs) -> list[tuple[int, Runs]]:
    """Return the outcomes that the run's path did not take, the deepest last."""
    goals = sorted(run.near_misses(), key=lambda goal: max(approach_levels(goal, problem.controllers).values()))
    return [(goal, run) for goal in goals]
