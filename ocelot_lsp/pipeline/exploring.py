"""For each target: search, choose the tests, and observe their results."""

import os
from collections.abc import Callable, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field, replace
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
from ocelot_lsp.inputs.script_layout import script_layout
from ocelot_lsp.pipeline.aims import aims_for
from ocelot_lsp.pipeline.composing import Composition
from ocelot_lsp.pipeline.request import Request, Tools
from ocelot_lsp.pipeline.searching import searching
from ocelot_lsp.pipeline.sequencing import search_scripts
from ocelot_lsp.search.archive import Proof, Remark
from ocelot_lsp.search.budget import Stop
from ocelot_lsp.search.engine import Strategy
from ocelot_lsp.suite.cases import Case
from ocelot_lsp.suite.findings import Faults, Inquiry
from ocelot_lsp.suite.script_findings import ScriptInquiry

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
    faults: Faults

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
class _Scripted:
    cases: Sequence[Case] = ()
    faults: Faults = field(default_factory=Faults)
    evaluations: int = 0
    seconds: float = 0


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
        """What sequences of calls cover gets no test with a struct that is filled in by hand."""
        request, module = self.request, plan.scene.module
        scripted = self._by_calls(plan, kept, report) if module else _Scripted()
        given = reduce(or_, (case.outcome.hits for case in scripted.cases), kept)
        aims = aims_for(request, plan, given)
        with searching(self.program, plan, aims, request, self.tools, lambda hits: report(hits | given)) as context:
            runner, archive, budget = context.runner, context.archive, context.budget
            self.strategy(context)
            stop = (budget.spent or Stop.STAGNATED) if archive.open else Stop.COVERED
            stop = Stop.SETTLED if stop is Stop.COVERED and archive.proofs else stop
            evaluations, seconds = runner.evaluations + scripted.evaluations, budget.elapsed + scripted.seconds
            endings = {goal: archive.refused.get(goal) or runner.spoiled(goal) for goal in members(archive.open)}
            spoiled = {goal: ending for goal, ending in endings.items() if not ending.is_clean}
            suite, paths, faults = Composition(context, request), None, scripted.faults
            if "paths" in request.criteria:
                from ocelot_lsp.symbolic.paths import list_paths

                paths = list_paths(context)
            suite.cover(aims.needing_tests(archive.covered))
            if paths:
                suite.follow(paths)
            if request.checks_faults:
                if not (
                    kept or (scripted.cases and module and module.is_opaque)
                ):  # what edited tests kill is not known
                    suite.strengthen(scripted.cases)
                unstable = [each for each, case in zip(suite.inputs, suite.cases, strict=True) if case.unstable]
                faults += Inquiry(context, request.project.source).run(unstable)
        cases = (*scripted.cases, *suite.cases)
        reached = reduce(or_, (case.outcome.hits for case in cases), archive.covered)
        refuted = tuple(goal for goal in archive.proofs if reached >> goal & 1)
        return Explored(
            plan,
            cases,
            kept,
            spoiled | suite.unstable,
            stop,
            evaluations,
            seconds,
            {} if refuted else archive.proofs,  # after one false proof, none is to be trusted
            archive.remarks,
            refuted,
            (*archive.notes, *(paths.notes if paths else ())),
            paths.found if paths else (),
            () if kept else suite.mutants,
            faults,
        )

    def _by_calls(self, plan: Plan, kept: GoalSet, report: Callable[[GoalSet], None]) -> _Scripted:
        assert plan.scene.module
        request, plan = self.request, replace(plan, layout=script_layout(plan.scene.module, plan.layout))
        aims = aims_for(request, plan, kept, scripted=True)
        aims = replace(aims, goals=aims.goals & aims.branches) if kept else aims  # edited tests may have the states
        with searching(self.program, plan, aims, request, self.tools, report, scripted=True) as context:
            search_scripts(context)
            suite, spent = Composition(context, request), (context.runner.evaluations, context.budget.elapsed)
            suite.cover(aims.needing_tests(context.archive.covered))
            if not kept:
                suite.strengthen()
            return _Scripted(suite.cases, ScriptInquiry(context, request.project.source).run(), *spent)
