"""For one target: search, choose the tests, and observe their results."""

import hashlib
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass

from ocelot_lsp.base.files import encode
from ocelot_lsp.frontend.goals import Flow
from ocelot_lsp.harness.build import Program
from ocelot_lsp.harness.outcome import Ending, GoalSet, members
from ocelot_lsp.harness.runner import Runner
from ocelot_lsp.inputs import libc
from ocelot_lsp.inputs.plan import Plan
from ocelot_lsp.pipeline.request import Request, Tools
from ocelot_lsp.search.budget import Budget, Stop
from ocelot_lsp.search.engine import EngineMaker
from ocelot_lsp.search.schedule import Search
from ocelot_lsp.suite.cases import Case
from ocelot_lsp.suite.choose import choose
from ocelot_lsp.suite.observe import observe


@dataclass(frozen=True)
class Explored:
    plan: Plan
    cases: tuple[Case, ...]
    kept: GoalSet  # covered by the user's edited tests
    spoiled: Mapping[int, Ending]  # goals that only bad runs reached
    stop: Stop
    evaluations: int
    seconds: float

    def reasons(self, covered: GoalSet) -> dict[int, str]:
        """Why each goal outside `covered` is open."""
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
            elif goal in self.spoiled:
                reasons[goal] = f"every run that reached it {self.spoiled[goal].words}"
            elif blockers.get(goal, goal) != goal:
                reasons[goal] = f"it lies behind the open branch on line {flow.goals[blockers[goal]].line}"
            else:
                reasons[goal] = f"no input {f'within {limits} ' if limits else ''}reached it before {self.stop.value}"
        return reasons


def explore(
    plan: Plan,
    program: Program,
    kept: GoalSet,
    engines: Sequence[EngineMaker],
    request: Request,
    tools: Tools,
    report: Callable[[GoalSet], None],
) -> Explored:
    function = plan.scene.function
    seed = int.from_bytes(hashlib.sha256(encode(f"{request.seed} {function.name}")).digest()[:8], "little")
    effects = sum({libc.HARMFUL[name].value for name in (*request.allow, *request.project.settings.allow)})
    goals = ((1 << len(function.goals)) - 1) & ~kept
    with Runner(
        program, function, tools.scratch, seed=seed, allowed_effects=effects, observer=tools.observer
    ) as runner:
        found = Search(plan, runner, Budget(runner, request.seconds, request.evaluations), goals, engines).run(report)
        spoiled = {
            goal: runner.spoiled(goal) for goal in members(found.archive.open) if not runner.spoiled(goal).is_clean
        }
        spoiled |= {goal: ending for goal, ending in found.archive.refused.items() if found.archive.open >> goal & 1}
        cases = []
        for chosen in choose(found.archive, runner, function.goals):
            case = observe(chosen, plan.scene, runner, request.project.source)
            cases += [case] if case else []
            spoiled |= dict.fromkeys(members(chosen.purpose & ~(case.outcome.hits if case else 0)), Ending.UNSTABLE)
    return Explored(plan, tuple(cases), kept, spoiled, found.stop, found.evaluations, found.seconds)
