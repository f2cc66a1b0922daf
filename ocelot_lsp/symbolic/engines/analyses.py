"""What the analyses of one function have in common: its programs, the solver, and the way into the archive."""

from collections.abc import Callable, Sequence
from functools import cached_property
from typing import TYPE_CHECKING, TypeVar

from ocelot_lsp.frontend.wording import LineOf, Phrase
from ocelot_lsp.harness.outcome import Outcome, members
from ocelot_lsp.inputs.slots import Complexity, Input, Layout
from ocelot_lsp.search.archive import Proof
from ocelot_lsp.search.engine import Context
from ocelot_lsp.symbolic.callers import for_any_caller
from ocelot_lsp.symbolic.logic.terms import Terms, TooLarge
from ocelot_lsp.symbolic.lowering.dialect import Dialect, dialect_of
from ocelot_lsp.symbolic.lowering.target import LoweredTarget
from ocelot_lsp.symbolic.program import Program, Unsupported
from ocelot_lsp.symbolic.slots import Slots
from ocelot_lsp.symbolic.values.analysis import ValueFacts

if TYPE_CHECKING:
    from ocelot_lsp.symbolic.solver.child import Solver
    from ocelot_lsp.symbolic.solver.oracle import Oracle

_LOWERING_WORK = 250_000
_LAST_STEP_WORK = 100_000  # beyond the budget, to finish a step and word its result
_UNLIMITED = 1 << 60

T = TypeVar("T")


class Analyses:
    def __init__(self, context: Context, solver: Callable[[], "Solver"], work: int = _UNLIMITED) -> None:
        self.context = context
        self.function = context.plan.scope.function
        self.terms = Terms()
        self.layout = context.plan.layout
        self.complexity = Complexity.TANGLED
        self.obstacle = ""  # why the function cannot be analysed; it completes "it …"
        self.doubts: dict[int, str] = {}  # why a goal has no proof
        # What one engine may take from another, if the settings say so:
        self.skips = context.tuning.sharing in ("both", "skip")
        self.unprovable: set[tuple[Program, int]] = set()  # a run of the program reaches the goal
        self.findings: dict[Program, ValueFacts] = {}
        self._work = work
        self._limit_steps()
        self._solver = solver
        self._programs: dict[bool, Program | None] = {}
        self._slots: dict[Layout, Slots | None] = {}

    @property
    def work_left(self) -> int:
        return max(self._work - self.terms.work, 0)

    def allow_more(self, work: int) -> None:
        self._work = self.terms.work + work
        self._limit_steps()

    def _limit_steps(self) -> None:
        """Terms that are made outside `attempt` have a limit too, or one step could run and grow without end."""
        self.terms.limit = self._work + _LAST_STEP_WORK

    @cached_property
    def oracle(self) -> "Oracle":
        from ocelot_lsp.symbolic.solver.oracle import Oracle

        return Oracle(self.terms, self._solver(), self.context.observer, lambda: self.context.budget.seconds_left)

    @cached_property
    def dialect(self) -> Dialect:
        return dialect_of(self.context.plan.scope.unit, self.context.project)

    def attempt(self, work: int, action: Callable[[], T]) -> T | None:
        """Do an action. Return None if it takes more work than that, or cannot be done."""
        self.terms.limit = self.terms.work + min(work, self.work_left)
        try:
            return action()
        except Unsupported as error:
            self.obstacle = str(error)
        except (TooLarge, RecursionError):
            pass
        finally:
            self._limit_steps()
        return None

    def whole(self, *, proving: bool) -> LoweredTarget:
        return LoweredTarget(self.context.plan, self.terms, self.dialect, proving=proving)

    def programs(self) -> list[tuple[Program, bool]]:
        """The programs for proofs, each with whether it is limited to the user's ranges and preconditions."""
        plan = self.context.plan
        for limited in (False, True) if plan.used_ranges or plan.scope.assumption else (False,):
            if limited not in self._programs:
                self._programs[limited] = self._lowered(limited)
        return [(program, limited) for limited, program in self._programs.items() if program]

    def _lowered(self, limited: bool) -> Program | None:
        program = self.attempt(_LOWERING_WORK, lambda: for_any_caller(self.whole(proving=True), limited=limited))
        self.obstacle = self.obstacle or ("" if program else "is too large")
        return program

    def slots(self) -> Slots | None:
        layout = self.layout
        if layout not in self._slots:
            self._slots[layout] = self.attempt(_LOWERING_WORK, lambda: Slots(self.whole(proving=False), layout))
        return self._slots[layout]

    def is_open(self, goal: int) -> bool:
        return bool(self.context.archive.open >> goal & 1)

    def open_goals(self) -> list[int]:
        """Return the open goals, with those first that the inputs so far come next to."""
        goals = [goal for goal in members(self.context.archive.open) if self.function.goals[goal].is_branch]
        blockers = self.function.flow.frontier(set(members(self.context.archive.covered)))
        return sorted(goals, key=lambda goal: blockers.get(goal) != goal)

    def wants_proof(self, goal: int, *, limited: bool) -> bool:
        """Say whether a goal still needs a proof.

        A goal that is dead within the user's limits may be dead without them too.
        """
        proof = self.context.archive.proofs.get(goal)
        return self.is_open(goal) or bool(proof and proof.limited and not limited)

    def unproved(self, program: Program, *, limited: bool) -> list[int]:
        goals = [*self.open_goals(), *self.context.archive.proofs]
        return [goal for goal in goals if goal in program.goals and self.wants_proof(goal, limited=limited)]

    def skipped(self, *, limited: bool) -> set[int | None]:
        proofs = self.context.archive.proofs if self.skips else {}
        return {goal for goal, proof in proofs.items() if limited or not proof.limited}

    def prove(self, reasons: dict[int, Phrase], *, limited: bool) -> None:
        """Record that goals are dead, and so is all that lies behind them."""
        archive, flow = self.context.archive, self.function.flow
        dead = {*reasons, *(goal for goal, proof in archive.proofs.items() if limited or not proof.limited)}
        word = "excluded" if limited else "unreachable"
        behind: dict[int, Phrase] = {
            goal: (f"it lies behind the {word} branch on line ", LineOf(flow.goals[cause]))
            for goal, cause in flow.cut_off(dead).items()
        }
        for goal, reason in (reasons | behind).items():
            known = archive.proofs.get(goal)
            if not known or (known.limited and not limited):
                archive.prove(goal, Proof(reason, limited))

    def nearest(self, goal: int) -> Input | None:
        """Return the climber's nearest input, or else one that got as far as the goal's condition."""
        runner, goals = self.context.runner, self.function.goals
        runner.want(1 << goal, 0)
        beside = sum(1 << other.id for other in goals if other.subject is goals[goal].subject and other.is_branch)
        passing = (entry.input for entry in reversed(self.context.archive.entries) if entry.outcome.hits & beside)
        found = next(iter(runner.nearest(self.layout)), None) or next(passing, None)
        return found and found.carried_to(self.start)

    @property
    def start(self) -> Input:
        return self.context.runner.start(self.layout)

    def replay(self, inputs: Sequence[Input]) -> list[Outcome]:
        """Run inputs, and let the climber learn of them too."""
        runner, archive = self.context.runner, self.context.archive
        if not (inputs := inputs[: self.context.budget.evaluations_left]):
            return []
        runner.want(archive.open, 0)
        outcomes = runner.run(inputs, learn=True)
        for given, outcome in zip(inputs, outcomes, strict=True):
            archive.offer(given, outcome)
        return outcomes
