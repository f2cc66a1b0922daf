"""Leaves out the tests that would fail if a buffer's first size or the like were changed."""

from collections import Counter
from collections.abc import Sequence

from ocelot_lsp.library.code.probes import MutantSite
from ocelot_lsp.library.execution.executor import Executor
from ocelot_lsp.library.suite.scenario import Scenario

_MOST_NOTICING = 0.2  # of the tests that reach it; a constant that more notice is part of what the library does


def without_tuned(executor: Executor, mutants: Sequence[MutantSite], scenarios: Sequence[Scenario]) -> list[Scenario]:
    harmless = [at for at, each in enumerate(mutants) if each.is_harmless]
    reached = [[at for at in harmless if each.reached_mutants[at] and not each.otherwise] for each in scenarios]
    trials = [(each.program, each.checks, own) for each, own in zip(scenarios, reached, strict=True)]
    noticed = executor.try_mutants(trials) if harmless else [{}] * len(scenarios)
    reaching, noticing = (Counter(at for own in listed for at in own) for listed in (reached, noticed))
    tuning = {at for at, count in noticing.items() if count <= max(_MOST_NOTICING * reaching[at], 1)}
    return [each for each, own in zip(scenarios, noticed, strict=True) if tuning.isdisjoint(own)]
