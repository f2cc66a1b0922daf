"""Makes single runs, in a helper's process."""

import atexit
from contextlib import ExitStack

from ocelot_lsp.base.observer import Observer
from ocelot_lsp.experiment.records import RunRecord, Trial
from ocelot_lsp.exploration.strategies import strategy_named
from ocelot_lsp.pipeline.search_build import SearchBuild, search_build_for
from ocelot_lsp.request.request import Request

_open = ExitStack()
atexit.register(_open.close)
_builds: dict[tuple[str, str], SearchBuild] = {}  # the last source that this process built; runs come source by source


def run_trial(trial: Trial, per_branch: int, request: Request, observer: Observer) -> RunRecord:
    if (key := (trial.source, trial.setup)) not in _builds:
        _builds.clear()
        _open.close()
        _builds[key] = _open.enter_context(search_build_for(request, observer))
    search_build = _builds[key]
    branches = len(search_build.plans[trial.function].scope.function.goals) - 1
    budget = per_branch * max(branches, 1)
    with search_build.search(trial.function, seed=trial.seed, evaluations=budget) as context:
        strategy_named(trial.strategy)(context)
        covered, curve = 0, []
        for entry in context.archive.entries:
            covered |= entry.outcome.hits
            curve.append((entry.evaluations, (covered >> 1).bit_count()))
        spent = context.runner.evaluations, round(context.budget.elapsed, 3)
    return RunRecord(trial, branches, (covered >> 1).bit_count(), budget, *spent, tuple(curve))
