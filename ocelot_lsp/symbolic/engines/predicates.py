"""The predicate analysis as an engine: for goals in and behind loops, however long those run."""

from collections.abc import Generator, Iterator
from functools import partial

from ocelot_lsp.symbolic.engines.analyses import Analyses
from ocelot_lsp.symbolic.engines.queries import Refuter, find
from ocelot_lsp.symbolic.explanations import by_conflict, by_induction
from ocelot_lsp.symbolic.induction import Induction
from ocelot_lsp.symbolic.logic.terms import Term
from ocelot_lsp.symbolic.predicates import candidates
from ocelot_lsp.symbolic.program import Program
from ocelot_lsp.symbolic.solver.messages import Satisfiability

_LEVELS = ((False, 60_000), (True, 250_000), (True, 2_000_000))  # whether predicates are refined, and work


def predicates(analyses: Analyses, *, after_symbolic: bool) -> Iterator[bool]:
    return _Engine(analyses, leaves_straight_code=after_symbolic and analyses.skips).steps()


class _Engine:
    def __init__(self, analyses: Analyses, *, leaves_straight_code: bool) -> None:
        self._analyses = analyses
        self._leaves_straight_code = leaves_straight_code  # where symbolic execution asks the very same questions
        self._refuter = Refuter(analyses)
        self._refined, self._work = _LEVELS[0]

    def steps(self) -> Iterator[bool]:
        for self._refined, self._work in _LEVELS:
            for program, limited in self._analyses.programs():
                yield from self._prove(program, limited=limited)
            yield from self._find()

    def _prove(self, program: Program, *, limited: bool) -> Iterator[bool]:
        analyses = self._analyses
        goals = analyses.unproved(program, limited=limited)
        goals = self._chosen(
            program, [g for g in goals if not (analyses.skips and (program, g) in analyses.unprovable)]
        )
        induction = yield from self._inferred(program, goals, limited=limited)
        for goal in goals:
            if induction and analyses.wants_proof(goal, limited=limited):
                facts = [induction.holds(induction.arrivals[goal]), *induction.invariants]
                if self._refuter.ask(facts, self._work) is Satisfiability.IMPOSSIBLE:
                    subject = analyses.function.goals[goal]
                    reason = (
                        by_induction(subject) if induction.rounds else by_conflict(subject, [None], needs_fault=False)
                    )
                    analyses.prove({goal: reason}, limited=limited)
                yield False

    def _find(self) -> Iterator[bool]:
        """Look for inputs. Where the invariants say enough, as of a counter, a model of them is an input."""
        analyses = self._analyses
        if not (analyses.open_goals() and (slots := analyses.slots())):
            return
        goals = self._chosen(slots.program, analyses.open_goals())
        induction = yield from self._inferred(slots.program, goals, limited=True)
        for goal in goals:
            if induction and analyses.is_open(goal) and slots.layout is analyses.layout:
                facts = [induction.holds(induction.arrivals[goal]), induction.holds(induction.ends)]
                find(
                    analyses,
                    slots,
                    [*facts, *induction.invariants],
                    analyses.nearest(goal) or analyses.start,
                    self._work,
                )
                yield False

    def _chosen(self, program: Program, goals: list[int]) -> list[int]:
        if not self._leaves_straight_code:
            return goals
        return [goal for goal in goals if not program.leading_to(goal).isdisjoint(program.extents)]

    def _inferred(
        self, program: Program, goals: list[int], *, limited: bool
    ) -> Generator[bool, None, Induction | None]:
        analyses = self._analyses
        induction = (
            analyses.attempt(self._work, partial(Induction, program, analyses.skipped(limited=limited)))
            if goals
            else None
        )
        if not induction:
            return None
        targets: list[Term] = [d.condition for goal in goals for state in induction.arrivals[goal] for d in state.path]
        findings = analyses.findings.get(program) if analyses.skips else None
        known = findings.invariants if findings else {}
        guesses = {
            each: candidates(induction, each, targets, known.get(head, {}), refined=self._refined)
            for head, each in induction.rounds.items()
        }
        for _ in induction.infer(guesses, analyses.oracle, self._work):
            yield False
        return induction
