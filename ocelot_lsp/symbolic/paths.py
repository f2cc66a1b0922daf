"""Lists the target's paths: the sequences of its own branches, with an input for each, or a proof that it has none."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Literal

from ocelot_lsp.base.machine import without_solver
from ocelot_lsp.frontend.tree import Is
from ocelot_lsp.harness.outcome import Outcome, trail_of
from ocelot_lsp.inputs.slots import Complexity, Input
from ocelot_lsp.search.engine import Context
from ocelot_lsp.symbolic.engines.analyses import Analyses
from ocelot_lsp.symbolic.engines.queries import OUT_OF_WORK, Refuter, solve
from ocelot_lsp.symbolic.execution import Execution, State
from ocelot_lsp.symbolic.program import BasicBlock, Jump, Program
from ocelot_lsp.symbolic.solver.child import Solver
from ocelot_lsp.symbolic.solver.messages import Satisfiability, SolverDied, SolverMissing

MAX_PATHS = 200
_WORK = 250_000  # for one stretch or one question
_OTHER_ROUNDS = 12  # of a loop that has none of the target's branches, such as a callee's

_Fork = list[tuple[BasicBlock, Jump, State]]


@dataclass(frozen=True)
class Path:
    trail: tuple[int, ...]  # an infeasible one ends with the first branch that cannot be taken
    status: Literal["feasible", "infeasible", "open"]
    reason: str = ""  # why it is open
    input: Input | None = None
    outcome: Outcome | None = None


@dataclass
class Paths:
    found: list[Path] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)  # on those that are left out


def list_paths(context: Context) -> Paths:
    solver, paths = Solver(), Paths()
    try:
        _Walk(Analyses(context, lambda: solver), paths).run()
    except SolverMissing:
        paths.notes.append(without_solver("some paths are left out"))
    except SolverDied:
        paths.notes.append("The solver died, perhaps for lack of memory, so some paths are left out.")
    finally:
        solver.close()
    return paths


class _Stretch(Execution):
    """The code from some states as far as the target's next branches."""

    def __init__(self, program: Program, rounds: int) -> None:
        super().__init__(program, _OTHER_ROUNDS)
        self._rounds = rounds
        self.forks: dict[int, _Fork] = {}
        self.went_too_often = False  # round a loop of the target's

    def bound_of(self, head: int) -> int:
        inside = self.program.blocks[head : self.program.extents[head] + 1]
        return self._rounds if any(edge.goal for block in inside for edge in block.edges) else _OTHER_ROUNDS

    def take(self, block: BasicBlock, edge: Jump, state: State) -> None:
        if edge.goal:
            self.forks.setdefault(edge.goal, []).append((block, edge, state))
        else:
            super().take(block, edge, state)

    def after(self, fork: _Fork | None) -> "_Stretch":
        """Return the stretch after a fork, or with None the one from the start."""
        if fork is None:
            self.run()
        else:
            for block, edge, state in fork:
                Execution.take(self, block, edge, state)
            self.drain()
        own = [not self.is_exhausted and self.bound_of(head) == self._rounds for head, _ in self.cut]
        self.went_too_often = any(own)
        self.cut = [cut for cut, is_own in zip(self.cut, own, strict=True) if not is_own]
        return self


class _Walk:
    """Runs two programs in step: the one for any caller, to prove with, and the one over slots, to find inputs."""

    def __init__(self, analyses: Analyses, paths: Paths) -> None:
        self._analyses = analyses
        self._paths = paths
        self._refuter = Refuter(analyses)
        self._rounds = analyses.context.tuning.rounds
        self._known = {entry.outcome.trail: entry.input for entry in analyses.context.archive.entries}
        loops = (node for node in analyses.function.body.walk() if node.kind in (Is.WHILE, Is.DO, Is.FOR))
        self._steering = {part for loop in loops for part in loop.loop_condition.walk()}
        self._notes: dict[str, None] = {}

    def run(self) -> None:
        analyses, function = self._analyses, self._analyses.function
        program = next((program for program, limited in analyses.programs() if not limited), None)
        if any(node.name == function.name for node in analyses.context.plan.scope.usage.nodes(Is.FUNCTION)):
            analyses.obstacle = "calls itself"
        elif program and analyses.slots():
            for path in self._from((), program, None, None, is_whole=True):
                if len(self._paths.found) == MAX_PATHS or not analyses.context.budget.seconds_left:
                    self._notes[f"Only the first {len(self._paths.found)} paths are listed."] = None
                    break
                self._paths.found.append(path)
            self._paths.notes += self._notes
            return
        self._paths.notes.append(f"No path is listed, since the function {analyses.obstacle or 'is too large'}.")

    def _stretch(self, program: Program, fork: _Fork | None) -> _Stretch:
        stretch = _Stretch(program, self._rounds)
        self._analyses.attempt(_WORK, lambda: stretch.after(fork))
        return stretch

    def _from(
        self, trail: tuple[int, ...], program: Program, fork: _Fork | None, over_slots: _Fork | None, *, is_whole: bool
    ) -> Iterator[Path]:
        """`is_whole` says that the states stand for every run that takes the trail."""
        goals, slots = self._analyses.function.goals, self._analyses.slots()
        assert slots
        proving, finding = self._stretch(program, fork), self._stretch(slots.program, over_slots)
        is_whole &= not proving.cut
        if proving.went_too_often:
            self._notes[f"Paths that go round a loop more than {self._rounds} times are left out."] = None
        if proving.ends or not (proving.forks or proving.went_too_often):
            yield self._complete(trail, finding)
        subjects = {goals[goal].subject for goal in proving.forks}
        for goal in (goal for goal in goals if goal.is_branch and goal.subject in subjects):
            onward, taken = (*trail, goal.id), proving.forks.get(goal.id, [])
            if not taken and goal.subject in self._steering:
                continue  # the rounds of a loop that counts are no paths of their own
            reached = proving.holds(state for _, _, state in taken)
            if self._refuter.ask([reached], _WORK) is not Satisfiability.IMPOSSIBLE:
                yield from self._from(onward, program, taken, finding.forks.get(goal.id, []), is_whole=is_whole)
            elif is_whole:
                yield Path(onward, "infeasible")
            else:
                yield Path(onward, "open", f"no run takes it within {_OTHER_ROUNDS} rounds of a loop that it calls")

    def _complete(self, trail: tuple[int, ...], finding: _Stretch) -> Path:
        analyses, slots, runner = self._analyses, self._analyses.slots(), self._analyses.context.runner
        assert slots
        given, verdict = self._known.get(trail_of(trail)), Satisfiability.POSSIBLE
        for analyses.complexity in () if given else (Complexity.ORDINARY, Complexity.TANGLED):
            verdict, given = solve(analyses, slots, [finding.holds(finding.ends)], analyses.start, _WORK)
            if verdict is not Satisfiability.IMPOSSIBLE:
                break
        if verdict is not Satisfiability.POSSIBLE or not given:
            impossible = "no input of the sizes, shapes and ranges that Ocelot makes takes it to a clean end"
            return Path(trail, "open", OUT_OF_WORK if verdict is Satisfiability.UNKNOWN else impossible)
        outcome = runner.strict.replay(given)
        if not outcome.ending.is_clean:
            return Path(trail, "open", f"the run that was found for it {outcome.ending.words}")
        if outcome.trail != trail_of(trail):
            return Path(trail, "open", "it depends on something that the solver does not know")
        analyses.context.archive.offer(given, outcome)
        return Path(trail, "feasible", input=given, outcome=outcome)
