"""A function with its callees inlined, as blocks of assignments to registers. Every analysis runs this one form."""

from dataclasses import dataclass, field
from enum import Enum, auto
from functools import cached_property
from typing import NamedTuple

from ocelot_lsp.symbolic.logic.memory import Memories, MemoryObject
from ocelot_lsp.symbolic.logic.terms import WORD, Term, Terms, below


class Unsupported(Exception):
    """The code does something that is not modelled. The message completes "it …"."""


class Register(NamedTuple):
    name: str
    is_float: bool = False


class Mystery(NamedTuple):
    """The data of a symbol that stands for something unmodelled."""

    words: str  # completes "a proof would have to know …"


class SetRegister(NamedTuple):
    register: Term
    value: Term


class Require(NamedTuple):
    """A run goes on only if this holds: otherwise its behaviour is undefined, or it breaks a precondition."""

    condition: Term


class Allocate(NamedTuple):
    register: Term
    size: Term


Step = SetRegister | Require | Allocate


class Jump(NamedTuple):
    condition: Term
    to: "BasicBlock"
    goal: int | None = None
    operands: tuple[Term, ...] = ()  # of the goal's comparison, or its one value; for explanations


class End(Enum):
    CLEAN = auto()  # a return, an exit or an abort
    FAULT = auto()


@dataclass(eq=False)
class BasicBlock:
    steps: list[Step] = field(default_factory=list)
    edges: list[Jump] = field(default_factory=list)  # exactly one of their conditions holds
    end: End | None = None
    index: int = -1


class Loop(NamedTuple):
    last: int
    changed: tuple[Term, ...]  # the registers that one round can hand on to the next


class Program:
    """Blocks stand in the order of the source, so every cycle has an edge that leads backwards."""

    def __init__(
        self, terms: Terms, memories: Memories, blocks: list[BasicBlock], start: dict[Term, Term], result: Term
    ) -> None:
        self.terms = terms
        self.memories = memories
        self.start = start  # the registers that have a value on entry
        self.result = result  # the register that holds what the target returns
        self.outputs: set[Term] = set()  # the registers whose values are wanted at the end
        self.goals = {edge.goal for block in blocks for edge in block.edges if edge.goal is not None}
        reached, pending = {blocks[0]}, [blocks[0]]
        while pending:
            new = {edge.to for edge in pending.pop().edges} - reached
            reached |= new
            pending += new
        self.blocks = [block for block in blocks if block in reached]
        for index, block in enumerate(self.blocks):
            block.index = index

    @cached_property
    def extents(self) -> dict[int, int]:
        """The last block of each loop, by its first. Loops nest."""
        edges = ((block.index, edge.to.index) for block in self.blocks for edge in block.edges)
        lasts = {to: index for index, to in edges if to <= index}
        for head in sorted(lasts, reverse=True):
            for inner in sorted(lasts):
                if head < inner <= lasts[head]:
                    lasts[head] = max(lasts[head], lasts[inner])
        return lasts

    @cached_property
    def loops(self) -> dict[int, Loop]:
        """The loops, for analyses that enter a loop only at its head."""
        loops = {}
        for head, last in self.extents.items():
            outside = (*self.blocks[:head], *self.blocks[last + 1 :])
            if any(head < edge.to.index <= last for block in outside for edge in block.edges):
                raise Unsupported("jumps into a loop")
            steps = (step for block in self.blocks[head : last + 1] for step in block.steps)
            changed = dict.fromkeys(step.register for step in steps if not isinstance(step, Require))
            loops[head] = Loop(last, tuple(register for register in changed if register in self.live[head]))
        return loops

    @cached_property
    def live(self) -> list[set[Term]]:
        """For each block, the registers that may be read after its start before they are assigned."""
        live, assigned = [], []
        for block in self.blocks:
            read, written = _registers_in(*(edge.condition for edge in block.edges)), set()
            read |= self.outputs if block.end is End.CLEAN else set()
            for step in reversed(block.steps):
                if not isinstance(step, Require):
                    read.discard(step.register)
                    written.add(step.register)
                read |= _registers_in(step[-1])
            live.append(read)
            assigned.append(written)
        again = True
        while again:
            again = False
            for block in reversed(self.blocks):
                own = live[block.index]
                size = len(own)
                for edge in block.edges:
                    own |= live[edge.to.index] - assigned[block.index]
                self.terms.spend(1 + len(own) // 32)
                again |= len(own) > size and block.index in self.extents
        return live

    def leading_to(self, goal: int) -> set[int]:
        """Return the blocks from which some edges lead to the goal."""
        pending = [block.index for block in self.blocks if any(edge.goal == goal for edge in block.edges)]
        found = set(pending)
        while pending:
            new = self._sources[pending.pop()] - found
            found |= new
            pending += new
        return found

    @cached_property
    def _sources(self) -> list[set[int]]:
        sources: list[set[int]] = [set() for _ in self.blocks]
        for block in self.blocks:
            for edge in block.edges:
                sources[edge.to.index].add(block.index)
        return sources

    def evaluate(self, term: Term, registers: dict[Term, Term]) -> Term:
        """Return a term's value. A register that has no value yet gets an unknown one."""
        if term.op == "register":
            if term not in registers:
                registers[term] = self.terms.symbol(term.width)
            return registers[term]
        if not term.args:
            return self.terms.symbol(term.width, term.data) if term.op == "unknown" else term
        return self.memories.rebuild(term, tuple([self.evaluate(part, registers) for part in term.args]))

    def perform(self, step: SetRegister | Allocate, registers: dict[Term, Term]) -> None:
        value = self.evaluate(step[1], registers)
        if isinstance(step, Allocate):
            made = MemoryObject("allocation", value, lambda: self.memories.zeros, local=True)
            value = address_of(self.terms, made, placed=True)
        registers[step.register] = value


def address_of(terms: Terms, target: MemoryObject, *, placed: bool) -> Term:
    """Return an object's address. An object that is `placed` gets a fixed address, far from any other."""
    address = terms.fresh("address", WORD, target)
    target.place = address.id << 32 if placed else None
    return address


def _registers_in(*terms: Term) -> set[Term]:
    return {term for term in below(terms, into_memory=True) if term.op == "register"}
