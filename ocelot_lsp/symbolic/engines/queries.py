"""The two questions that the engines put to the solver: for an input, and for a proof."""

from collections.abc import Sequence

from ocelot_lsp.inputs.slots import Input
from ocelot_lsp.symbolic.engines.analyses import Analyses
from ocelot_lsp.symbolic.logic.terms import Term, below
from ocelot_lsp.symbolic.slots import Slots
from ocelot_lsp.symbolic.solver.messages import Satisfiability
from ocelot_lsp.symbolic.solver.oracle import can_relax
from ocelot_lsp.symbolic.trace import library_value

OUT_OF_WORK = "the solver ran out of work"


def solve(analyses: Analyses, slots: Slots, facts: list[Term], base: Input, work: int) -> tuple[Satisfiability, Input]:
    """Solve for an input.

    The solver knows nothing of `cos` and its kin. So it is asked again, with their values at its first answer.
    """
    t = analyses.terms
    facts = [*facts, *slots.limits(facts, analyses.complexity)]
    calls = [term for term in below(facts) if term.op == "call"]
    wanted = [*filter(slots.is_slot, below(facts)), *(part for call in calls for part in (call, *call.args))]
    answer = analyses.oracle.ask(facts, min(work, analyses.work_left), wanted=wanted)
    model = answer.model
    values = {call: library_value(call, [model[part] for part in call.args]) for call in calls if model}
    if any(value != model[call] for call, value in values.items()):
        facts += (t.test("eq", part, model[part]) for call in calls for part in call.args)
        facts += (t.test("eq", call, value) for call, value in values.items() if value is not None)
        model = analyses.oracle.ask(facts, min(work, analyses.work_left), wanted=wanted).model or model
    return answer.verdict, slots.input(base, model)


def find(analyses: Analyses, slots: Slots, facts: list[Term], base: Input, work: int) -> Satisfiability:
    verdict, given = solve(analyses, slots, facts, base, work)
    if verdict is Satisfiability.POSSIBLE:
        analyses.replay([given])
    return verdict


class Refuter:
    """Tries the relaxed arithmetic first, for as long as that may still settle a question."""

    def __init__(self, analyses: Analyses) -> None:
        self._analyses = analyses
        self._too_loose: set[tuple[Term, ...]] = set()
        self.relaxed = False  # whether the last answer came from it
        self.work = 0  # that the last answer took

    def ask(self, facts: Sequence[Term], work: int) -> Satisfiability:
        analyses = self._analyses
        ways = (True, False) if tuple(facts) not in self._too_loose and can_relax(facts) else (False,)
        for self.relaxed in ways:
            before = analyses.terms.work
            verdict = analyses.oracle.ask(facts, min(work, analyses.work_left), relaxed=self.relaxed).verdict
            self.work = analyses.terms.work - before
            if verdict is not Satisfiability.POSSIBLE:
                break
            self._too_loose.add(tuple(facts))
        return verdict
