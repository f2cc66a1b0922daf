"""Asks the solver for inputs on which two versions differ. Its answers are guesses until both have run them."""

import math
from collections.abc import Iterator
from contextlib import suppress
from itertools import islice

from ocelot_lsp.base.observer import Observer
from ocelot_lsp.harness.outcome import GoalSet, members
from ocelot_lsp.inputs.slots import Complexity, Input, Store
from ocelot_lsp.symbolic.equivalence import Version, run_each, same_number
from ocelot_lsp.symbolic.execution import Execution
from ocelot_lsp.symbolic.logic.terms import Term, Terms, TooLarge, below
from ocelot_lsp.symbolic.lowering.dialect import dialect_of
from ocelot_lsp.symbolic.lowering.target import LoweredTarget
from ocelot_lsp.symbolic.program import Unsupported
from ocelot_lsp.symbolic.slots import Slots
from ocelot_lsp.symbolic.solver.child import Solver
from ocelot_lsp.symbolic.solver.messages import SolverDied
from ocelot_lsp.symbolic.solver.oracle import Oracle

_BOUNDS = (3, 10)  # on the rounds of a loop
_WORK = 400_000  # for one function, which is about a second
_MAX_OUTPUTS = 32
_NUMBERS = (Store.INTEGER, Store.FLOAT, Store.DOUBLE)


def differing_inputs(
    old: Version, new: Version, base: Input, unreached: GoalSet, solver: Solver, observer: Observer, effort: int
) -> Iterator[Input]:
    """Yield inputs that may differ, and then some for the new version's `unreached` goals.

    The layouts of the two plans have the same slots. What the solver leaves open is as in `base`.
    """
    terms = Terms()
    terms.limit = _WORK * effort
    oracle = Oracle(terms, solver, observer, lambda: math.inf)
    with suppress(Unsupported, TooLarge, RecursionError, SolverDied):
        after = _Side(new, terms, None)
        before = _Side(old, terms, after.slots)
        for bound in _BOUNDS:
            runs = run_each((before.slots.program, after.slots.program), bound, terms)
            if any(run.is_exhausted for run in runs):
                break
            for facts in _questions(before, after, runs, unreached):
                facts += after.slots.limits(facts, Complexity.SHARED)
                wanted = list(filter(after.slots.is_slot, below(facts)))
                answer = oracle.ask(facts, (terms.limit - terms.work) * 2 // 3, wanted=wanted)
                if answer.is_possible:
                    yield after.slots.input(base, answer.model)
                terms.spend(0)
            if not any(run.cut for run in runs):
                break


class _Side:
    def __init__(self, version: Version, terms: Terms, twin: Slots | None) -> None:
        plan, project = version
        if twin and any(a.type.size != b.type.size for a, b in zip(plan.layout.slots, twin.layout.slots, strict=True)):
            raise Unsupported("has inputs of other sizes")
        whole = LoweredTarget(plan, terms, dialect_of(plan.scope.unit, project), proving=False)
        self.result = plan.scope.function.signature.result
        self.memory = whole.code.memory
        self.slots = Slots(whole, plan.layout, twin)
        self.slots.program.outputs = {self.slots.program.result, self.memory}


def _questions(before: _Side, after: _Side, runs: list[Execution], unreached: GoalSet) -> Iterator[list[Term]]:
    old, new = runs
    t, is_defined = old.terms, old.holds(old.ends)
    if old.ends and new.ends:
        yield [is_defined, new.holds(new.ends), t.negation(t.every(*_likenesses(before, after, old, new)))]
    yield [is_defined, t.negation(new.holds([*new.ends, *(state for _, state in new.cut)]))]
    for goal in members(unreached):
        yield [is_defined, new.holds(new.arrivals[goal])]


def _likenesses(before: _Side, after: _Side, old: Execution, new: Execution) -> Iterator[Term]:
    t, layout = old.terms, after.slots.layout
    if after.result.is_number and after.result.identity == before.result.identity:
        yield same_number(t, old.final(old.program.result), new.final(new.program.result), after.result)
    assert layout.views
    written = (region for at, region in enumerate(layout.regions) if region.written and layout.views.of_regions[at])
    numbers = (index for region in written for index in region.slots if layout.slots[index].store in _NUMBERS)
    left, right = old.final(before.memory), new.final(after.memory)
    for index in islice(numbers, _MAX_OUTPUTS):
        values = before.slots.value_in(left, index), after.slots.value_in(right, index)
        yield same_number(t, *values, layout.slots[index].type)
