"""Symbolic execution. Paths that meet are merged, so one pass gives a formula for each goal over all ways to it."""

import heapq
from collections import defaultdict
from collections.abc import Container, Iterable
from dataclasses import dataclass, field, replace
from typing import NamedTuple

from ocelot_lsp.symbolic.logic.terms import Term, TooLarge
from ocelot_lsp.symbolic.program import BasicBlock, End, Jump, Program, Require

_MAX_VISITS = 5000  # of one loop's head, for loops whose rounds decide nothing


class TakenBranch(NamedTuple):
    condition: Term
    goal: int | None = None


@dataclass
class State:
    registers: dict[Term, Term]
    path: tuple[TakenBranch, ...]  # no two states at one point can both hold
    defined: Term  # nothing undefined has happened so far
    rounds: dict[int, tuple[int, TakenBranch | None]] = field(default_factory=dict)  # and the last decision before them

    @property
    def conditions(self) -> list[Term]:
        return [*(decision.condition for decision in self.path), self.defined]


class Execution:
    """A loop is left after `bound` rounds that depend on the input. What is left so, or for lack of work, is `cut`."""

    def __init__(self, program: Program, bound: int, skipped: Container[int | None] = ()) -> None:
        self.program = program
        self.terms = program.terms
        self.arrivals: dict[int, list[State]] = defaultdict(list)
        self.ends: list[State] = []
        self.cut: list[tuple[int, State]] = []
        self.is_exhausted = False
        self._bound = bound
        self._skipped = skipped  # goals that are known to be dead
        self._waiting: dict[int, list[State]] = {}
        self._order: list[int] = []
        self._visits: dict[int, int] = defaultdict(int)

    def run(self) -> "Execution":
        self.send(State(dict(self.program.start), (), self.terms.true), 0)
        self.drain()
        return self

    def drain(self) -> None:
        while self._order:
            states = self._waiting.pop(index := heapq.heappop(self._order))
            try:
                self._block(self.program.blocks[index], self.entered(index, self.merged(states, index)))
            except TooLarge:
                self.is_exhausted = True
                self.cut += [(index, state) for state in states]
                self.cut += [(at, state) for at, others in self._waiting.items() for state in others]
                break

    def bound_of(self, head: int) -> int:
        return self._bound

    def holds(self, states: Iterable[State]) -> Term:
        """Return the condition that a run is in one of the states."""
        t = self.terms
        return t.some(*(t.every(*state.conditions) for state in states))

    def final(self, register: Term) -> Term:
        """Return the value that one of the program's outputs has when a run ends."""
        *others, last = self.ends
        value = self.program.evaluate(register, last.registers)
        for state in others:
            value = self.terms.ite(self.holds([state]), self.program.evaluate(register, state.registers), value)
        return value

    def entered(self, index: int, state: State) -> State:
        return state

    def take(self, block: BasicBlock, edge: Jump, state: State) -> None:
        to = edge.to.index
        if to in self.program.extents:
            last = state.path[-1] if state.path else None
            rounds, before = state.rounds.get(to, (0, last)) if to <= block.index else (0, last)
            state.rounds = state.rounds | {to: (rounds if last == before else rounds + 1, last)}
            self._visits[to] += 1
            if state.rounds[to][0] > self.bound_of(to) or self._visits[to] > _MAX_VISITS:
                self.cut.append((to, state))
                return
        self.send(state, to)

    def send(self, state: State, index: int) -> None:
        if index not in self._waiting:
            heapq.heappush(self._order, index)
        self._waiting.setdefault(index, []).append(state)

    def _block(self, block: BasicBlock, state: State) -> None:
        program, t, registers, defined = self.program, self.terms, state.registers, state.defined
        t.spend(2 + len(registers) // 50)
        for step in block.steps:
            if not isinstance(step, Require):
                program.perform(step, registers)
            elif (defined := t.every(defined, program.evaluate(step.condition, registers))) is t.false:
                return
        if block.end is End.CLEAN:
            self.ends.append(replace(state, defined=defined))
        conditions = [program.evaluate(edge.condition, registers) for edge in block.edges]
        settled = {decision.condition for decision in state.path} if len(conditions) > 1 else ()
        for edge, condition in zip(block.edges, conditions, strict=True):
            if condition is t.false or t.negation(condition) in settled or edge.goal in self._skipped:
                continue
            is_known = condition is t.true or condition in settled
            path = state.path if is_known else (*state.path, TakenBranch(condition, edge.goal))
            onward = State(registers if len(conditions) == 1 else registers.copy(), path, defined, state.rounds)
            if edge.goal is not None:
                self.arrivals[edge.goal].append(State({}, path, defined))
            self.take(block, edge, onward)

    def merged(self, states: list[State], index: int) -> State:
        """Merge states into one. Those that parted last are merged first, so that their conditions cancel."""
        stack: list[State] = []
        for state in states:
            while len(stack) > 1 and _shared(stack[-2], stack[-1]) >= _shared(stack[-1], state):
                stack[-2:] = [self._merge(stack[-2], stack[-1], index)]
            stack.append(state)
        while len(stack) > 1:
            stack[-2:] = [self._merge(stack[-2], stack[-1], index)]
        return stack[0]

    def _merge(self, one: State, other: State, index: int) -> State:
        t, shared, live = self.terms, _shared(one, other), self.program.live[index]
        first, second = (t.every(*(decision.condition for decision in state.path[shared:])) for state in (one, other))
        registers = {}
        for register in (register for register in one.registers | other.registers if register in live):
            a, b = (self.program.evaluate(register, state.registers) for state in (one, other))
            registers[register] = a if a is b else t.ite(first, a, b)
        either = t.some(first, second)
        path = one.path[:shared] + ((TakenBranch(either),) if either is not t.true else ())
        rounds = one.rounds | {
            head: own for head, own in other.rounds.items() if own[0] >= one.rounds.get(head, own)[0]
        }
        return State(registers, path, t.ite(first, one.defined, other.defined), rounds)


def _shared(one: State, other: State) -> int:
    pairs = enumerate(zip(one.path, other.path, strict=False))
    return next((at for at, (a, b) in pairs if a.condition is not b.condition), min(len(one.path), len(other.path)))
