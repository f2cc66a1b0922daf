"""Random search: every vector is drawn afresh and uniformly, whatever the earlier ones did."""

from ocelot_lsp.search.classic.problem import Problem

_BATCH = 64


def search(problem: Problem) -> None:
    while True:
        problem.evaluate(problem.sample(_BATCH))
