"""Follows one input through the program, and keeps the conditions of the way it took and of the turns it left out."""

import ctypes
from collections.abc import Callable
from contextlib import suppress
from functools import cache
from typing import Any, NamedTuple

from ocelot_lsp.symbolic.logic.arithmetic import compute, from_float, to_float
from ocelot_lsp.symbolic.logic.terms import Term, TooLarge, below
from ocelot_lsp.symbolic.program import BasicBlock, End, Jump, Program, Require


class Turning(NamedTuple):
    """A goal that the run passed by."""

    edge: Jump
    condition: Term
    after: int  # of the run's conditions
    operands: tuple[Term, ...]
    is_certain: bool  # no guess decided the way there


class Trace:
    """`given` has the value of each symbol that is known. What is not known counts as zero."""

    def __init__(self, program: Program, given: Callable[[Term], int | None]) -> None:
        self._program = program
        self._given = given
        self._values: dict[Term, int] = {}
        self.guessed: set[Term] = set()  # terms whose value rests on something unknown
        self.registers = dict(program.start)
        self.conditions: list[Term] = []
        self.goals: list[int] = []
        self.turnings: list[Turning] = []
        self.end: End | None = None  # None if it did not get that far
        self.is_certain = True  # no guess decided the way
        block: BasicBlock | None = program.blocks[0]
        with suppress(TooLarge):
            while block:
                block = self._run(block)

    def _run(self, block: BasicBlock) -> BasicBlock | None:
        program, registers = self._program, self.registers
        program.terms.spend(2)
        for step in block.steps:
            if not isinstance(step, Require):
                program.perform(step, registers)
            elif not self._passes(program.evaluate(step.condition, registers)):
                self.end = End.FAULT
                return None
        self.end, before, taken = block.end, len(self.conditions), None
        for edge in block.edges:
            condition = program.evaluate(edge.condition, registers)
            if self._passes(condition):
                taken = edge.to
                self.goals += [] if edge.goal is None else [edge.goal]
            elif edge.goal is not None:
                operands = tuple(program.evaluate(operand, registers) for operand in edge.operands)
                self.turnings.append(Turning(edge, condition, before, operands, self.is_certain))
        return taken

    def _passes(self, condition: Term) -> bool:
        holds = bool(self.value(condition))
        self.is_certain &= condition not in self.guessed
        if holds and condition.op != "const":
            self.conditions.append(condition)
        return holds

    def value(self, root: Term) -> int:
        values, pending = self._values, [root]
        while pending:
            term = pending[-1]
            args = () if term.op == "load" else term.args
            if term.op == "ite" and args[0] in values:
                args = args[0], args[2 - values[args[0]]]
            if missing := [
                part
                for part in (args[:1] if term.op == "ite" and args[0] not in values else args)
                if part not in values
            ]:
                pending += missing
                continue
            pending.pop()
            if term not in values:
                self._program.terms.work += 1
                value = values[args[1]] if term.op == "ite" else self._own_value(term, [values[part] for part in args])
                values[term] = value or 0
                if value is None or not self.guessed.isdisjoint(args):
                    self.guessed.add(term)
        return values[root]

    def _own_value(self, term: Term, operands: list[int]) -> int | None:
        if term.op == "symbol":
            return self._given(term)
        if term.op in ("const", "address"):
            value: int | None = term.data if term.op == "const" else term.data.place
            return value
        if term.op == "call":
            return library_value(term, operands)
        return compute(term.op, term.width, term.data, operands, term.args[-1].width) if operands else None

    def pinned(self, facts: list[Term]) -> list[Term]:
        """Return facts that give each library call among these the arguments and the result that it had in this run."""
        calls = (term for term in below(facts) if term.op == "call")
        return [self._program.terms.test("eq", part, self.value(part)) for call in calls for part in (call, *call.args)]


def library_value(call: Term, arguments: list[int]) -> int | None:
    function = _library_function(call.data, call.width, len(arguments))
    return function and from_float(function(*(to_float(bits, call.width) for bits in arguments)), call.width)


@cache
def _library_function(name: str, width: int, count: int) -> Any:
    try:
        function = ctypes.CDLL("libm.so.6")[name]
    except (OSError, AttributeError):
        return None
    function.restype = ctypes.c_float if width == 32 else ctypes.c_double
    function.argtypes = [function.restype] * count
    return function
