"""For each target: search, choose the tests, and observe their results."""

import gc
import sys
from collections.abc import Callable, Sequence
from contextlib import ExitStack
from dataclasses import dataclass, field, replace
from functools import reduce
from operator import or_

from ocelot_lsp.base.errors import OcelotError, Untestable, describe_bug
from ocelot_lsp.base.log import phase
from ocelot_lsp.base.observer import Observer
from ocelot_lsp.exploration.context import searching
from ocelot_lsp.exploration.goals import goals_for
from ocelot_lsp.exploration.result import Covered, SearchResult
from ocelot_lsp.exploration.strategies import strategy_named
from ocelot_lsp.exploration.test_selection import TestSelection
from ocelot_lsp.harness.outcome import GoalSet, members
from ocelot_lsp.harness.worker_build import Workers
from ocelot_lsp.inputs.plan import Plan
from ocelot_lsp.inputs.sequence_layout import sequence_layout
from ocelot_lsp.preparation.call_sequences import search_sequences
from ocelot_lsp.request.request import Request
from ocelot_lsp.search.budget import Stop
from ocelot_lsp.search.engine import Context
from ocelot_lsp.search.schedule import search_helpers
from ocelot_lsp.suite.cases import Case
from ocelot_lsp.suite.findings import CrashTriage, Faults
from ocelot_lsp.suite.redundancy import without_redundant
from ocelot_lsp.suite.sequence_findings import SequenceTriage
from ocelot_lsp.symbolic.engines.cooperation import Cooperative

_SPARE_BLOCKS = 1_000_000


@dataclass(frozen=True)
class _SequenceResult:
    cases: Sequence[Case] = ()
    faults: Faults = field(default_factory=Faults)
    evaluations: int = 0
    seconds: float = 0
    cut_short: Stop | None = None


@dataclass(frozen=True)
class Bug:
    """A search that failed by a fault of Ocelot's."""

    message: str


class Explorer:
    """Searches functions, on any number of threads. Leaving its `with` block ends the solver that they share."""

    def __init__(self, program: Workers, request: Request) -> None:
        self.program = program
        self.request = request
        self._strategy = strategy_named(request.search.strategy)
        self._held = ExitStack()
        self._most_blocks = 3 * sys.getallocatedblocks() // 2 + _SPARE_BLOCKS

    def __enter__(self) -> "Explorer":
        if isinstance(self._strategy, Cooperative):
            self._held.enter_context(self._strategy.using_solver())
        return self

    def __exit__(self, *_: object) -> None:
        self._held.close()

    def search(self, plan: Plan, covered: Covered, observer: Observer) -> SearchResult | str | Bug:
        """Return the function's result, or why it has none. The observer hears how much of it is covered."""
        function = plan.scope.function

        def report(hits: GoalSet) -> None:
            count, total = (hits & function.own_goal_set).bit_count(), len(function.goals)
            observer.progress(f"{function.name}: {max(count - 1, 0)} of {total - 1} branches", count / total)

        if sys.getallocatedblocks() > self._most_blocks:  # the analyses leave millions of terms, held by a few cycles
            gc.collect()
        try:
            return self._one(plan, covered, observer, report)
        except Untestable as error:
            return str(error)
        except (OcelotError, OSError):
            raise
        except Exception as error:
            if sys.flags.dev_mode:
                raise
            return Bug(describe_bug(error))

    def _one(self, plan: Plan, covered: Covered, observer: Observer, report: Callable[[GoalSet], None]) -> SearchResult:
        """Search one function. What sequences of calls cover gets no test with a struct that is filled in by hand."""
        request, api_model, name = self.request, plan.scope.api_model, plan.scope.function.name
        in_sequence, kept, function = _SequenceResult(), covered.by_user, plan.scope.function
        is_spared = bool(covered.elsewhere & function.own_goal_set)
        if api_model:
            with phase(name, "call sequences"):
                in_sequence = self._by_calls(plan, covered, observer, report)
        given = reduce(or_, (case.outcome.hits for case in in_sequence.cases), kept)
        goals = goals_for(request, plan, given)
        with searching(self.program, plan, goals, request, observer, lambda hits: report(hits | given)) as context:
            runner, archive, budget = context.runner, context.archive, context.budget
            archive.optional = covered.elsewhere & function.own_goal_set & ~1
            with phase(name, "searching"):
                self._strategy(context)
            stop = (budget.spent or Stop.STAGNATED) if archive.open else Stop.COVERED
            stop = Stop.SETTLED if stop is Stop.COVERED and archive.proofs else stop
            evaluations, seconds = runner.evaluations + in_sequence.evaluations, budget.elapsed + in_sequence.seconds
            endings = {goal: archive.refused.get(goal) or runner.spoiled(goal) for goal in members(archive.open)}
            spoiled = {goal: ending for goal, ending in endings.items() if not ending.is_clean}
            suite, paths, faults = TestSelection(context, request), None, in_sequence.faults
            if "paths" in request.selection.criteria:
                from ocelot_lsp.symbolic.paths import list_paths

                paths = list_paths(context)
            in_helpers = function.helper_goal_set & ~(given | covered.elsewhere)
            if in_helpers:
                with phase(name, "searching the helpers"):
                    search_helpers(context, in_helpers)
            with phase(name, "choosing tests"):
                needed = goals.needing_tests(archive.covered) & ~covered.elsewhere | archive.covered & in_helpers
                suite.cover(needed, needs_success=request.search.checks_faults and not (given or is_spared))
            if paths:
                suite.follow(paths)
            if request.search.checks_faults:
                is_opaque = in_sequence.cases and api_model and api_model.is_opaque
                if not (kept or is_spared or is_opaque):  # what other tests kill is not known
                    with phase(name, "killing mutants"):
                        suite.strengthen(in_sequence.cases)
                unstable = [each for each, case in zip(suite.inputs, suite.cases, strict=True) if case.unstable]
                with phase(name, "searching for faults"):
                    faults += CrashTriage(context, request.project.source).run(unstable)
            cut_short = stop if stop is Stop.MEMORY else _cut_short(context) or in_sequence.cut_short
        cases = (*in_sequence.cases, *(case for case in suite.cases if not faults.is_shown_by(case)))
        if not paths:
            cases = tuple(without_redundant(cases))
        for case in filter(faults.is_shown_by, suite.cases):
            spoiled |= dict.fromkeys(members(case.outcome.hits & function.own_goal_set), case.outcome.ending)
        reached = reduce(or_, (case.outcome.hits for case in cases), archive.covered)
        refuted = tuple(goal for goal in archive.proofs if reached >> goal & 1)
        return SearchResult(
            plan,
            cases,
            kept,
            covered.elsewhere,
            spoiled | suite.unstable,
            stop,
            evaluations,
            seconds,
            {} if refuted else archive.proofs,  # after one false proof, none is to be trusted
            archive.remarks,
            refuted,
            (*archive.notes, *(paths.notes if paths else ())),
            paths.found if paths else (),
            () if kept or is_spared else suite.mutants,
            faults,
            cut_short,
        )

    def _by_calls(
        self, plan: Plan, covered: Covered, observer: Observer, report: Callable[[GoalSet], None]
    ) -> _SequenceResult:
        assert plan.scope.api_model
        request, plan = self.request, replace(plan, layout=sequence_layout(plan.scope.api_model, plan.layout))
        function, goals = plan.scope.function, goals_for(request, plan, covered.by_user, in_sequence=True)
        has_other_tests = (covered.by_user | covered.elsewhere) & function.own_goal_set
        if has_other_tests:  # they may have the boundary states too
            goals = replace(goals, goals=goals.goals & goals.branches)
        in_helpers = function.helper_goal_set & ~covered.elsewhere
        goals = replace(goals, goals=goals.goals | in_helpers)
        with searching(self.program, plan, goals, request, observer, report, in_sequence=True) as context:
            search_sequences(context)
            suite, spent = TestSelection(context, request), (context.runner.evaluations, context.budget.elapsed)
            suite.cover(goals.needing_tests(context.archive.covered) & ~covered.elsewhere)
            faults = Faults()
            if request.search.checks_faults:
                if not has_other_tests:
                    suite.strengthen()
                faults = SequenceTriage(context, request.project.source).run()
            return _SequenceResult(suite.cases, faults, *spent, _cut_short(context))


def _cut_short(context: Context) -> Stop | None:
    return Stop.TIME if context.runner.ran_out_of_time or not context.budget.seconds_left else None
