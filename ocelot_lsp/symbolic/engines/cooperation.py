"""Engines take turns over one set of open goals, as in CoVeriTest (Beyer and Jakobs, FASE 2019).

An analysis is a generator that yields after each step, and True to end its turn. Those that need a solver are imported
when their turn first comes, which for an easy function is never.
"""

import threading
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cached_property
from typing import TYPE_CHECKING

from ocelot_lsp.base.errors import OcelotError
from ocelot_lsp.base.machine import has_solver, without_solver
from ocelot_lsp.harness.outcome import members
from ocelot_lsp.inputs.slots import Complexity
from ocelot_lsp.search.climber import Climber
from ocelot_lsp.search.engine import Context, TimeSlice
from ocelot_lsp.search.schedule import in_stages

if TYPE_CHECKING:
    from ocelot_lsp.symbolic.engines.analyses import Analyses
    from ocelot_lsp.symbolic.solver.child import Solver

# The work that takes about a millisecond, which is what the settings count in.
_SEARCH_WORK, _REASONING_WORK = 125_000, 500
_DEFAULT_REASONING, _NAMED_REASONING = 1500, 10_000
_MAX_SECONDS = 3600
_NEED_SOLVER = ("symbolic", "predicates")
_ALONE = 1000  # the slice of an engine that has no one to take turns with


class Cooperative:
    """A strategy. Without `alone`, the settings say which engines it has. It serves all searches of one generation."""

    def __init__(self, alone: str = "") -> None:
        if alone in _NEED_SOLVER and not has_solver():
            raise OcelotError(without_solver(f"the strategy '{alone}' cannot run"))
        self._alone = alone
        self._lock = threading.Lock()
        self._users = 0
        self._solver: Solver | None = None

    def __call__(self, context: Context) -> None:
        listed = (turn.strip().split(":") for turn in context.tuning.turns.split(","))
        turns = [(self._alone, _ALONE)] if self._alone else [(name, int(slice_)) for name, slice_ in listed]
        bought = 1000 * min(context.seconds or 0, _MAX_SECONDS)
        usual = _NAMED_REASONING if self._alone else _DEFAULT_REASONING * context.share_for_reasoning
        reasoning = context.tuning.reasoning or bought or usual
        with self.using_solver():
            _Team(context, turns, int(reasoning * context.effort * _REASONING_WORK), self).run()

    def solver(self) -> "Solver":
        from ocelot_lsp.symbolic.solver.child import Solver

        with self._lock:
            self._solver = self._solver or Solver()
            return self._solver

    @contextmanager
    def using_solver(self) -> Iterator[None]:
        with self._lock:
            self._users += 1
        try:
            yield
        finally:
            with self._lock:
                self._users -= 1
                if self._solver and not self._users:
                    self._solver.close()


class _Team:
    """The climber's slice is how long it may go without covering anything. The others' slices double each time."""

    def __init__(self, context: Context, turns: list[tuple[str, int]], work: int, owner: Cooperative) -> None:
        self._context = context
        self._turns = turns
        self._work = work
        self._owner = owner
        self._position = 0  # counts on through the cycles
        self._climber = Climber(context)
        self._last: TimeSlice | None = None
        self._stalled = 0
        self._in_progress: dict[str, Iterator[bool]] = {}
        self._taken: dict[str, int] = {
            name: 0 for name, _ in turns if name != "climber"
        }  # of those that have more to do

    @cached_property
    def _analyses(self) -> "Analyses":
        from ocelot_lsp.symbolic.engines.analyses import Analyses

        return Analyses(self._context, self._owner.solver, self._work)

    def run(self) -> None:
        context, archive = self._context, self._context.archive
        if any(name == "climber" for name, _ in self._turns):
            in_stages(lambda _: self)(context)
        else:
            self._analyses.replay([self._analyses.start])
        self._finish()
        if not self._last and self._is_wanted() and context.plan.layout.can_grow and context.share.of_slots == 1:
            self._analyses.layout = context.plan.grown(
                context.plan.scope.function.goals[g] for g in members(archive.open)
            )
            self._in_progress, self._taken = {}, {name: 0 for name, _ in self._turns}
            self._finish()
        if archive.open:
            from ocelot_lsp.symbolic.engines.remarks import remark_on_open_goals

            self._follow_climber()
            remark_on_open_goals(self._analyses)

    def take(self, turn: TimeSlice) -> None:
        """Use a time slice of the schedule: for the analyses that are due, and then for the climber."""
        runner, archive = self._context.runner, self._context.archive
        if self._last and self._last.complexity < Complexity.TANGLED <= turn.complexity and self._due[0] != "climber":
            self._position -= 1  # aliases are new to the climber, and much cheaper for it than for a solver
        self._last = turn
        while (
            archive.open
            and (name := self._due[0]) != "climber"
            and (name == "values" or turn.complexity >= Complexity.TANGLED)
        ):
            self._next_turn()
        covered, work = archive.covered, runner.work
        self._climber.take(turn)
        self._stalled = self._stalled + runner.work - work if archive.covered == covered else 0
        if self._due[0] == "climber" and self._stalled >= self._due[1] * _SEARCH_WORK:
            self._position, self._stalled = self._position + 1, 0

    @property
    def _due(self) -> tuple[str, int]:
        return self._turns[self._position % len(self._turns)]

    def _is_wanted(self) -> bool:
        archive = self._context.archive
        is_unsettled = archive.open or any(proof.limited for proof in archive.proofs.values())
        return bool(is_unsettled and not self._context.budget.spent and self._analyses.work_left)

    def _finish(self) -> None:
        """Run the analyses after the climber has given up. It comes back only to go on from what they cover."""
        archive, runner, seen = self._context.archive, self._context.runner, self._context.archive.covered
        while self._taken and self._is_wanted():
            name, size = self._due
            if name == "climber" and self._last and archive.covered != seen:
                work = min(size * _SEARCH_WORK, max(runner.work, self._last.work))
                self._climber.take(TimeSlice(self._last.layout, work, self._last.plain, self._last.complexity))
                seen = archive.covered
            self._next_turn()

    def _follow_climber(self) -> None:
        if self._last:
            self._analyses.layout, self._analyses.complexity = self._last.layout, self._last.complexity

    def _next_turn(self) -> None:
        name, size = self._due
        self._position += 1
        if name not in self._taken or not self._work:
            return
        if name in _NEED_SOLVER and not has_solver():  # the file's report says so once, if goals stay open
            del self._taken[name]
            return
        from ocelot_lsp.symbolic.logic.terms import TooLarge
        from ocelot_lsp.symbolic.solver.messages import SolverDied

        self._follow_climber()
        terms, resumes = self._analyses.terms, self._context.tuning.sharing in ("both", "resume")
        end = terms.work + (size * _REASONING_WORK << min(self._taken[name], 20))
        if name not in self._in_progress or not resumes:
            self._in_progress[name] = self._start(name)
        self._taken[name] += 1
        try:
            while terms.work < end and self._is_wanted() and not (next(self._in_progress[name]) and resumes):
                pass
        except (StopIteration, RecursionError, TooLarge):
            del self._taken[name]
        except SolverDied:
            self._taken = {name: taken for name, taken in self._taken.items() if name == "values"}
            self._context.archive.notes.append(
                "the solver died, perhaps for lack of memory, and the search went on without it."
            )
        self._context.report()

    def _start(self, name: str) -> Iterator[bool]:
        if name == "values":
            from ocelot_lsp.symbolic.engines.values import values

            return values(self._analyses)
        from ocelot_lsp.symbolic.engines.predicates import predicates
        from ocelot_lsp.symbolic.engines.symbolic import symbolic

        after_symbolic = any(other == "symbolic" for other, _ in self._turns)
        return (
            symbolic(self._analyses)
            if name == "symbolic"
            else predicates(self._analyses, after_symbolic=after_symbolic)
        )
