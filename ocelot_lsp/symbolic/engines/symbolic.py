"""Symbolic execution as an engine. Each level allows more rounds of a loop, and more work for a question."""

from collections.abc import Iterator
from functools import partial

from ocelot_lsp.symbolic.engines.analyses import Analyses
from ocelot_lsp.symbolic.engines.queries import OUT_OF_WORK, Refuter, find
from ocelot_lsp.symbolic.execution import Execution, State
from ocelot_lsp.symbolic.explanations import by_conflict, mystery_in
from ocelot_lsp.symbolic.program import Program
from ocelot_lsp.symbolic.slots import Slots
from ocelot_lsp.symbolic.solver.messages import Satisfiability
from ocelot_lsp.symbolic.trace import Trace

_LEVELS = ((4, 60_000), (12, 250_000), (40, 1_000_000), (150, 4_000_000), (600, 16_000_000))
_EXPLAINING_WORK = 40_000
_MAX_FLIPS = 2  # of one run's turnings to one goal


def symbolic(analyses: Analyses) -> Iterator[bool]:
    return _Engine(analyses).steps()


class _Engine:
    def __init__(self, analyses: Analyses) -> None:
        self._analyses = analyses
        self._refuter = Refuter(analyses)
        self._executions: dict[Program, Execution | None] = {}
        self._hopeless: set[tuple[object, int]] = set()  # a program and a goal, or an input's words and a goal
        self._bound = self._work = 0

    def steps(self) -> Iterator[bool]:
        analyses = self._analyses
        for self._bound, self._work in _LEVELS:
            self._executions = {program: each for program, each in self._executions.items() if each and not each.cut}
            goals = [*analyses.open_goals(), *analyses.context.archive.proofs]
            for goal in goals:
                for program, limited in analyses.programs():
                    is_wanted = goal in program.goals and analyses.wants_proof(goal, limited=limited)
                    if is_wanted and (program, goal) not in self._hopeless:
                        self._prove(program, goal, limited=limited)
                        yield False
                for search in self._flip, self._explore:
                    if analyses.is_open(goal) and (slots := analyses.slots()) and (slots, goal) not in self._hopeless:
                        search(slots, goal)
                        yield False

    def _execution(self, program: Program, *, limited: bool) -> Execution | None:
        if program not in self._executions:
            execution = Execution(program, self._bound, self._analyses.skipped(limited=limited))
            self._executions[program] = self._analyses.attempt(self._work, execution.run)
        return self._executions[program]

    def _prove(self, program: Program, goal: int, *, limited: bool) -> None:
        analyses = self._analyses
        analyses.doubts[goal] = OUT_OF_WORK
        if not (execution := self._execution(program, limited=limited)):
            return
        arrivals, ways = execution.arrivals[goal], program.leading_to(goal)
        unfinished = [state for index, state in execution.cut if index in ways]
        if unfinished and execution.is_exhausted:
            return
        reached = execution.holds(arrivals)
        verdict = self._refuter.ask([reached], self._work)
        if verdict is Satisfiability.POSSIBLE:
            analyses.doubts[goal] = mystery_in(arrivals)
            analyses.unprovable.add((program, goal))
            self._hopeless.add((program, goal))
        elif verdict is Satisfiability.IMPOSSIBLE:
            relaxed, work = self._refuter.relaxed, self._refuter.work
            if (
                unfinished
                and self._refuter.ask([execution.holds(unfinished)], self._work) is not Satisfiability.IMPOSSIBLE
            ):
                analyses.doubts[goal] = f"no run reaches it within {self._bound} rounds of a loop, but a longer one may"
            else:
                self._explain(goal, arrivals, relaxed=relaxed, work=work, limited=limited)

    def _explain(self, goal: int, arrivals: list[State], *, relaxed: bool, work: int, limited: bool) -> None:
        """Ask again about a dead goal, to learn which of the conditions on the way the proof rests on."""
        analyses, goals, needed = self._analyses, self._analyses.function.goals, None
        if len(arrivals) == 1 and work < _EXPLAINING_WORK:
            suspects = {decision.condition: decision.goal for decision in arrivals[0].path if decision.goal != goal}
            facts = [condition for condition in arrivals[0].conditions[:-1] if condition not in suspects]
            suspected = [arrivals[0].defined, *suspects]
            answer = analyses.oracle.ask(facts, 3 * work + _EXPLAINING_WORK // 4, suspects=suspected, relaxed=relaxed)
            if answer.is_impossible:
                needed = [suspects[condition] for condition in answer.needed if condition in suspects]
                needs_fault = arrivals[0].defined in answer.needed and not limited
                causes = [None if cause is None else goals[cause] for cause in needed]
                analyses.prove({goal: by_conflict(goals[goal], causes, needs_fault=needs_fault)}, limited=limited)
        if needed is None:
            analyses.prove({goal: by_conflict(goals[goal], [None], needs_fault=False)}, limited=limited)

    def _flip(self, slots: Slots, goal: int) -> None:
        """Keep to the way of the nearest input, up to the goal's condition."""
        analyses = self._analyses
        if not (nearest := analyses.nearest(goal)) or (key := (nearest.words.tobytes(), goal)) in self._hopeless:
            return
        trace = analyses.attempt(self._work, partial(Trace, slots.program, partial(slots.bits, nearest)))
        turnings = [each for each in trace.turnings if each.edge.goal == goal] if trace else []
        turnings = [each for each in turnings if each.condition.op != "const"]
        verdicts = []
        for turning in turnings[:: max(len(turnings) - 1, 1)][:_MAX_FLIPS]:
            if trace and analyses.is_open(goal):
                facts = [*trace.conditions[: turning.after], turning.condition]
                verdicts.append(find(analyses, slots, facts + trace.pinned(facts), nearest, self._work))
        if Satisfiability.UNKNOWN not in verdicts and trace and trace.end:
            self._hopeless.add(key)

    def _explore(self, slots: Slots, goal: int) -> None:
        """Look for an input that reaches a goal.

        A run that ends well is best. One that merely gets there may end well too, or show why none does.
        """
        analyses = self._analyses
        if not (execution := self._execution(slots.program, limited=True)):
            return
        reached, base = execution.holds(execution.arrivals[goal]), analyses.nearest(goal) or analyses.start
        verdict = find(analyses, slots, [reached, execution.holds(execution.ends)], base, self._work)
        if verdict is Satisfiability.IMPOSSIBLE:
            verdict = find(analyses, slots, [reached], base, self._work)
        if verdict is Satisfiability.IMPOSSIBLE and not execution.cut and not analyses.doubts.get(goal):
            analyses.doubts[goal] = "no input of the sizes and shapes that Ocelot makes reaches it, but another may"
        if verdict is not Satisfiability.UNKNOWN and not execution.cut:
            self._hopeless.add((slots, goal))
