"""Starts the workers for one function, and puts together what a strategy needs."""

import hashlib
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from ocelot_lsp.base.files import encode
from ocelot_lsp.base.observer import Observer
from ocelot_lsp.exploration.goals import SearchGoals
from ocelot_lsp.harness.outcome import GoalSet
from ocelot_lsp.harness.runner import Runner
from ocelot_lsp.harness.worker_build import Workers
from ocelot_lsp.inputs.plan import Plan
from ocelot_lsp.request.request import Request
from ocelot_lsp.search.archive import Archive
from ocelot_lsp.search.budget import Budget
from ocelot_lsp.search.engine import Context


@contextmanager
def searching(
    program: Workers,
    plan: Plan,
    goals: SearchGoals,
    request: Request,
    observer: Observer,
    report: Callable[[GoalSet], None],
    *,
    in_sequence: bool = False,
) -> Iterator[Context]:
    """`report` is told what is covered, from time to time."""
    function = plan.scope.function
    seed = int.from_bytes(hashlib.sha256(encode(f"{request.search.seed} {function.name}")).digest()[:8], "little")
    with Runner(program, plan.scope, in_sequence=in_sequence, seed=seed, observer=observer) as runner:
        archive = Archive(runner, goals.goals)
        budget = Budget(
            runner,
            request.search.seconds,
            request.search.evaluations,
            lambda: goals.are_met(archive.covered),
            request.search.share.of_all_work(len(function.goals)),
        )
        yield Context(
            plan,
            runner,
            archive,
            budget,
            request.search.tuning,
            seed,
            lambda: report(archive.covered),
            request.project,
            observer,
            request.search.seconds,
            request.search.effort,
            request.search.share,
        )
