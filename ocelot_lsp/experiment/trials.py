"""Makes single runs, in a process of the experiment's pool."""

import multiprocessing
import os
import signal
import tempfile
import threading
from contextlib import ExitStack

from ocelot_lsp.base.observer import Observer
from ocelot_lsp.experiment.records import Record, Trial
from ocelot_lsp.pipeline.request import Request
from ocelot_lsp.pipeline.rig import Rig, rig_for
from ocelot_lsp.pipeline.strategies import strategy_named

_open = ExitStack()
_rigs: dict[tuple[str, str], Rig] = {}  # the last source that this process built; runs come source by source


def prepare_process(scratch: str) -> None:
    """The parent removes `scratch`, and decides about Ctrl+C. If it dies, this process does too."""
    tempfile.tempdir = scratch
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    threading.Thread(target=_leave_with_parent, daemon=True).start()


def _leave_with_parent() -> None:
    if parent := multiprocessing.parent_process():
        parent.join()
        os._exit(1)


def run_trial(trial: Trial, request: Request, per_branch: int) -> Record:
    if (key := (trial.source, trial.setup)) not in _rigs:
        _rigs.clear()
        _open.close()
        _rigs[key] = _open.enter_context(rig_for(request, Observer()))
    rig = _rigs[key]
    branches = len(rig.plans[trial.function].scene.function.goals) - 1
    budget = per_branch * max(branches, 1)
    with rig.search(trial.function, seed=trial.seed, evaluations=budget) as context:
        strategy_named(trial.strategy)(context)
        covered, curve = 0, []
        for entry in context.archive.entries:
            covered |= entry.outcome.hits
            curve.append((entry.evaluations, (covered >> 1).bit_count()))
        spent = context.runner.evaluations, round(context.budget.elapsed, 3)
    return Record(trial, branches, (covered >> 1).bit_count(), budget, *spent, tuple(curve))
