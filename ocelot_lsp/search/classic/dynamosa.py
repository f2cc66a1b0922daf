"""DynaMOSA: A. Panichella, F. M. Kifetew and P. Tonella, "Automated test case generation as a many-objective
optimisation problem with dynamic selection of the targets", IEEE TSE 44(2), 2018.

It is MOSA, but a goal becomes an objective only once a goal that controls it is covered.
"""

from ocelot_lsp.search.classic.mosa import evolve
from ocelot_lsp.search.classic.problem import Problem


def search(problem: Problem) -> None:
    def objectives() -> list[int]:
        waiting = set(problem.open)
        return [goal for goal in problem.open if not waiting.issuperset(problem.controllers[goal])] or problem.open[:1]

    evolve(problem, objectives)
