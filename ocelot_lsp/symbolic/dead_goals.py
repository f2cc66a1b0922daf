"""Proves, with no search, that no caller can take a branch or a way through a decision."""

import math
from collections.abc import Iterator
from contextlib import suppress

from ocelot_lsp.base.observer import Observer
from ocelot_lsp.frontend.goals import Goal, GoalKind, Vector
from ocelot_lsp.frontend.unit import Function
from ocelot_lsp.harness.outcome import GoalSet, members
from ocelot_lsp.inputs.plan import Plan
from ocelot_lsp.project.project import Project
from ocelot_lsp.symbolic.callers import for_any_caller
from ocelot_lsp.symbolic.induction import Induction
from ocelot_lsp.symbolic.logic.terms import Terms, TooLarge
from ocelot_lsp.symbolic.lowering.dialect import dialect_of
from ocelot_lsp.symbolic.lowering.target import LoweredTarget
from ocelot_lsp.symbolic.predicates import candidates
from ocelot_lsp.symbolic.program import Unsupported
from ocelot_lsp.symbolic.solver.child import Solver
from ocelot_lsp.symbolic.solver.messages import SolverDied
from ocelot_lsp.symbolic.solver.oracle import Oracle

_WORK = 1_500_000  # for one function, which is some three seconds
_QUESTION_WORK = 100_000


def dead_goals(plan: Plan, wanted: GoalSet, project: Project, observer: Observer) -> GoalSet:
    """Return those of the wanted goals that are proved dead."""
    dead, terms, solver = 0, Terms(), Solver()
    terms.limit = _WORK
    try:
        with suppress(Unsupported, TooLarge, RecursionError, SolverDied):
            whole = LoweredTarget(plan, terms, dialect_of(plan.scope.unit, project), proving=True)
            for goal in _proved(whole, wanted, Oracle(terms, solver, observer, lambda: math.inf)):
                dead |= 1 << goal
    finally:
        solver.close()
    return dead


def _proved(whole: LoweredTarget, wanted: GoalSet, oracle: Oracle) -> Iterator[int]:
    """One pass stands for any round of each loop, so it holds every single evaluation of a decision."""
    function, program = whole.plan.scope.function, for_any_caller(whole)
    induction = Induction(program)
    needs = {goal: _branches_for(function.goals[goal], function) & program.goals for goal in members(wanted)}
    arrivals = [
        state for branches in needs.values() for branch in sorted(branches) for state in induction.arrivals[branch]
    ]
    conditions = [taken.condition for state in arrivals for taken in state.path]
    guesses = {each: candidates(induction, each, conditions, {}, refined=False) for each in induction.rounds.values()}
    for _ in induction.infer(guesses, oracle, _QUESTION_WORK):
        program.terms.spend(0)
    for goal, branches in needs.items():
        facts = [induction.holds(induction.arrivals[branch]) for branch in sorted(branches)]
        if facts and oracle.ask([*facts, *induction.invariants], _QUESTION_WORK).is_impossible:
            yield goal
        program.terms.spend(0)


def _branches_for(goal: Goal, function: Function) -> set[int]:
    """Return branches that a run has to take for the goal."""
    if not isinstance(goal.detail, Vector):
        return {goal.id} if goal.is_branch else set()
    values = dict(zip(goal.detail.conditions, goal.detail.values, strict=True))
    taken = {GoalKind.TRUE: True, GoalKind.FALSE: False}
    return {each.id for each in function.goals if each.kind in taken and values.get(each.subject) is taken[each.kind]}
