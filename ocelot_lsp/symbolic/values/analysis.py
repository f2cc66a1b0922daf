"""Abstract interpretation: registers hold terms, and a `Knowledge` bounds those. Loops run to a fixed point."""

from collections import defaultdict
from contextlib import suppress
from dataclasses import dataclass, field
from typing import NamedTuple

from ocelot_lsp.symbolic.logic.terms import MEMORY, Term
from ocelot_lsp.symbolic.program import BasicBlock, Program, Require
from ocelot_lsp.symbolic.values.bounds import Floats, Impossible, Ints
from ocelot_lsp.symbolic.values.knowledge import Knowledge, is_possible

_PATIENT_ROUNDS = 2  # before a loop's bounds are widened; enough for a flag or a small state machine
_MAX_ROUNDS = 8  # after which a bound that still moves is given up wholly

Bounds = Ints | Floats


class AbstractState(NamedTuple):
    registers: dict[Term, Term]
    knowledge: Knowledge


@dataclass
class ValueFacts:
    reached: dict[int, Knowledge] = field(default_factory=dict)  # what is known on one way to each goal
    refused: dict[int, list[tuple[AbstractState, tuple[Term, ...]]]] = field(
        default_factory=dict
    )  # and the goal's operands
    invariants: dict[int, dict[Term, Bounds]] = field(default_factory=dict)  # of the registers, at each loop's head

    def add(self, other: "ValueFacts") -> None:
        self.reached |= other.reached
        self.invariants |= other.invariants
        for goal, refusals in other.refused.items():
            self.refused.setdefault(goal, []).extend(refusals)


Waiting = defaultdict[int, list[AbstractState]]


def analyse(program: Program, *, defined: bool = True) -> ValueFacts:
    """Find the bounds of all values.

    A goal of the program that is not among the reached is dead. Unless `defined`, runs go on after a fault.
    """
    waiting: Waiting = defaultdict(list)
    waiting[0].append(AbstractState(dict(program.start), Knowledge(program.terms)))
    findings = ValueFacts()
    _Analysis(program, defined).run(0, len(program.blocks) - 1, waiting, findings)
    return findings


class _Analysis:
    def __init__(self, program: Program, defined: bool) -> None:
        self._program = program
        self._terms = program.terms
        self._defined = defined

    def run(self, index: int, last: int, waiting: Waiting, findings: ValueFacts) -> None:
        while index <= last:
            loop, state = self._program.loops.get(index), self._joined(waiting.pop(index, []), index)
            if state and loop:
                self._loop(index, state, waiting, findings)
            elif state:
                self._block(self._program.blocks[index], state, waiting, findings)
            index = (loop.last if loop else index) + 1

    def _block(self, block: BasicBlock, state: AbstractState, waiting: Waiting, findings: ValueFacts) -> None:
        program, (registers, knowledge) = self._program, state
        for step in block.steps:
            if not isinstance(step, Require):
                program.perform(step, registers)
            elif self._defined and not is_possible(knowledge, program.evaluate(step.condition, registers)):
                return
        for edge in block.edges:
            onward = state if len(block.edges) == 1 else AbstractState(registers.copy(), knowledge.copy())
            if is_possible(onward.knowledge, program.evaluate(edge.condition, registers)):
                waiting[edge.to.index].append(onward)
                if edge.goal is not None:
                    findings.reached[edge.goal] = onward.knowledge.copy()
            elif edge.goal is not None:
                operands = tuple(program.evaluate(operand, registers) for operand in edge.operands)
                findings.refused.setdefault(edge.goal, []).append((state, operands))

    def _joined(self, states: list[AbstractState], index: int) -> AbstractState | None:
        while len(states) > 1:
            try:
                states[-2:] = [self._join(states[-2], states[-1], index)]
            except _Empty as empty:
                states.remove(empty.state)
        return states[0] if states else None

    def _join(self, one: AbstractState, other: AbstractState, index: int) -> AbstractState:
        t, registers, learnt = self._terms, {}, {}
        choice, live = t.symbol(1), self._program.live[index]
        for register, value in one.registers.items():
            if register not in live or (theirs := other.registers.get(register)) is None:
                continue
            if value is theirs or value.width == MEMORY:
                registers[register] = t.ite(choice, value, theirs)
            else:
                registers[register] = t.symbol(value.width)
                learnt[registers[register]] = _join(_bounds(one, register), _bounds(other, register))
        knowledge = one.knowledge.join(other.knowledge)
        for symbol, bounds in learnt.items():
            knowledge.set(symbol, bounds)
        return AbstractState(registers, knowledge)

    def _loop(self, head: int, entry: AbstractState, waiting: Waiting, findings: ValueFacts) -> None:
        """Guess bounds for what the loop changes, and loosen them until one more round stays within them."""
        changed = [register for register in self._program.loops[head].changed if register in entry.registers]
        try:
            first = guess = {register: _bounds(entry, register) for register in changed if register.width != MEMORY}
        except _Empty:
            return
        rounds = 0
        while True:
            exits, found, needed = self._round(head, entry, guess, first)
            moved = [register for register in guess if _join(guess[register], needed[register]) != guess[register]]
            if not moved:
                break
            rounds += 1
            loosen = _join if rounds <= _PATIENT_ROUNDS else _widen
            guess = guess | {register: loosen(guess[register], needed[register]) for register in moved}
            if rounds > _MAX_ROUNDS:
                guess = {register: bounds for register, bounds in guess.items() if register not in moved}
        if any(needed[register] != guess[register] for register in guess):  # what one round gives holds too
            guess = {register: needed[register] for register in guess}
            exits, found, _ = self._round(head, entry, guess, first)
        findings.add(found)
        findings.invariants[head] = guess
        for index, states in exits.items():
            waiting[index] += states

    def _round(
        self, head: int, entry: AbstractState, guess: dict[Term, Bounds], first: dict[Term, Bounds]
    ) -> tuple[Waiting, ValueFacts, dict[Term, Bounds]]:
        loop, state = self._program.loops[head], AbstractState(entry.registers.copy(), entry.knowledge.copy())
        for register in loop.changed:
            state.registers[register] = self._terms.symbol(register.width)
            if register in guess:
                state.knowledge.set(state.registers[register], guess[register])
        waiting: Waiting = defaultdict(list)
        findings, needed = ValueFacts(), first
        self._block(self._program.blocks[head], state, waiting, findings)
        self.run(head + 1, loop.last, waiting, findings)
        for back in waiting.pop(head, []):
            for register in first:
                self._program.evaluate(register, back.registers)
            with suppress(_Empty):
                needed = {register: _join(bounds, _bounds(back, register)) for register, bounds in needed.items()}
        return waiting, findings, needed


class _Empty(Exception):
    """A closer look has shown that no run is in this state."""

    def __init__(self, state: AbstractState) -> None:
        self.state = state


def _bounds(state: AbstractState, register: Term) -> Bounds:
    try:
        return state.knowledge.bounds(
            state.registers[register], is_float=register.data.is_float and register.width <= 64
        )
    except Impossible:
        raise _Empty(state) from None


def _join(one: Bounds, other: Bounds) -> Bounds:
    return one.join(other)  # type: ignore[arg-type]


def _widen(one: Bounds, other: Bounds) -> Bounds:
    return one.widened(other)  # type: ignore[arg-type]
