"""For each target: search, choose the tests, and observe their results."""

import os
from collections.abc import Callable, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from functools import partial, reduce
from operator import or_
from typing import TYPE_CHECKING

from ocelot_lsp.base.errors import Untestable
from ocelot_lsp.frontend.goals import Flow
from ocelot_lsp.frontend.mutants import Mutant
from ocelot_lsp.frontend.wording import Wording
from ocelot_lsp.harness.build import Program
from ocelot_lsp.harness.outcome import Ending, GoalSet, members
from ocelot_lsp.inputs.plan import Plan
from ocelot_lsp.pipeline.aims import aims_for
from ocelot_lsp.pipeline.composing import Composition
from ocelot_lsp.pipeline.request import Request, Tools
from ocelot_lsp.pipeline.searching import searching
from ocelot_lsp.search.archive import Proof, Remark
from ocelot_lsp.search.budget import Stop
from ocelot_lsp.search.engine import Strategy
from ocelot_lsp.suite.cases import Case
from ocelot_lsp.suite.findings import Finding, find_faults

if TYPE_CHECKING:
    from ocelot_lsp.symbolic.paths import Path


@dataclass(frozen=True)
class Explored:
    plan: Plan
    cases: tuple[Case, ...]
    kept: GoalSet  # covered by the user's edited tests
    spoiled: Mapping[int, Ending]  # goals that only bad runs reached
    stop: Stop
    evaluations: int
    seconds: float
    proofs: Mapping[int, Proof]
    remarks: Mapping[int, Remark]
    refuted: tuple[int, ...]  # goals that were proved dead and then reached, which is a fault of Ocelot's
    notes: tuple[str, ...]
    paths: Sequence["Path"]
    mutants: tuple[Mutant, ...]  # those that the cases were tried on
    findings: Sequence[Finding]

    def is_dead(self, goal: int) -> bool:
        return goal in self.proofs and not self.proofs[goal].limited

    def reasons(self, covered: GoalSet, wording: Wording) -> dict[int, str]:
        """Why each goal outside `covered` is open or unreachable."""
        scene = self.plan.scene
        flow: Flow = scene.function.flow
        found = 0
        for case in self.cases:
            found |= case.outcome.hits
        blockers = flow.frontier({*members(covered | found), *self.spoiled})
        limits = " and ".join(
            ["the ranges"] * bool(self.plan.used_ranges) + ["the preconditions"] * bool(scene.assumption)
        )
        reasons = {}
        for goal in (goal.id for goal in flow.goals if not covered >> goal.id & 1):
            if found >> goal & 1:
                reasons[goal] = "its test did not build or pass outside Ocelot, and was left out"
            elif proof := self.proofs.get(goal):
                reasons[goal] = f"no input within {limits} reaches it: " * proof.limited + wording.say(proof.reason)
            elif goal in self.spoiled:
                reasons[goal] = f"every run that reached it {self.spoiled[goal].words}"
            elif (blocker := blockers.get(goal, goal)) != goal and blocker not in self.proofs:
                reasons[goal] = f"it lies behind the open branch on line {flow.goals[blocker].line}"
            else:
                reasons[goal] = f"no input {f'within {limits} ' if limits else ''}reached it before {self.stop.value}"
                obstacle = wording.say(self.remarks.get(goal, Remark()).obstacle)
                reasons[goal] += f"; {obstacle}" if obstacle else ""
        return reasons


@dataclass(frozen=True)
class Explorer:
    program: Program
    strategy: Strategy
    request: Request
    tools: Tools

    def explore(
        self, plans: Mapping[str, Plan], kept: Mapping[str, GoalSet]
    ) -> tuple[dict[str, Explored], dict[str, str]]:
        """Side by side, since each search mostly waits for its worker. Also returns why any function failed."""
        explored, problems = {}, {}
        shares = dict.fromkeys(plans, 0.0)

        def report(name: str, covered: GoalSet) -> None:
            total = len(plans[name].scene.function.goals)
            shares[name] = covered.bit_count() / total
            message = f"{name}: {max(covered.bit_count() - 1, 0)} of {total - 1} branches"
            self.tools.observer.progress(message, 0.3 + 0.6 * sum(shares.values()) / len(shares))

        with ThreadPoolExecutor(len(os.sched_getaffinity(0))) as pool:
            try:
                searches = {
                    name: pool.submit(self._one, plans[name], kept[name], partial(report, name)) for name in plans
                }
                for name, search in searches.items():
                    try:
                        explored[name] = search.result()
                    except Untestable as error:
                        problems[name] = str(error)
            except BaseException:
                self.tools.observer.stop()
                pool.shutdown(cancel_futures=True)
                raise
        return explored, problems

    def _one(self, plan: Plan, kept: GoalSet, report: Callable[[GoalSet], None]) -> Explored:
        request, tools = self.request, self.tools
        aims = aims_for(request, plan, kept)
        with searching(self.program, plan, aims, request, tools, report) as context:
            runner, archive, budget = context.runner, context.archive, context.budget
            self.strategy(context)
            stop = (budget.spent or Stop.STAGNATED) if archive.open else Stop.COVERED
            stop = Stop.SETTLED if stop is Stop.COVERED and archive.proofs else stop
            evaluations, seconds = runner.evaluations, budget.elapsed
            endings = {goal: archive.refused.get(goal) or runner.spoiled(goal) for goal in members(archive.open)}
            spoiled = {goal: ending for goal, ending in endings.items() if not ending.is_clean}
            suite, paths = Composition(context, request), None
            if "paths" in request.criteria:
                from ocelot_lsp.symbolic.paths import list_paths

                paths = list_paths(context)
            suite.cover(aims.needing_tests(archive.covered))
            if paths:
                suite.follow(paths)
            findings = []
            if request.checks_faults:
                if not kept:  # what the user's own tests kill is not known
                    suite.strengthen()
                unstable = [given for given, case in zip(suite.inputs, suite.cases, strict=True) if case.unstable]
                findings = find_faults(context, unstable, request.project.source, request.effort)
        reached = reduce(or_, (case.outcome.hits for case in suite.cases), archive.covered)
        refuted = tuple(goal for goal in archive.proofs if reached >> goal & 1)
        proofs = {} if refuted else archive.proofs  # after one false proof, none is to be trusted
        return Explored(
            plan,
            tuple(suite.cases),
            kept,
            spoiled | suite.unstable,
            stop,
            evaluations,
            seconds,
            proofs,
            archive.remarks,
            refuted,
            (*archive.notes, *(paths.notes if paths else ())),
            paths.found if paths else (),
            () if kept else suite.mutants,
            findings,
        )
