"""Predicate analysis. One pass stands for any round of each loop, in which the loop's invariant is assumed.

The invariant is the largest set of candidate predicates that holds on entry and that a round preserves (Flanagan and
Leino's Houdini, FME 2001).
"""

from collections.abc import Container, Iterator
from dataclasses import dataclass, field, replace

from ocelot_lsp.symbolic.execution import Execution, State, TakenBranch
from ocelot_lsp.symbolic.logic.terms import Term, TooLarge
from ocelot_lsp.symbolic.program import BasicBlock, Jump, Program
from ocelot_lsp.symbolic.solver.oracle import Oracle


@dataclass(eq=False)
class Round:
    """Any round of one loop."""

    symbols: dict[Term, Term]  # for each register that the loop changes
    first: dict[Term, Term]  # what each symbol is on entry
    entered: Term
    holds: Term  # stands for the invariant. It is younger than the symbols, and older than all that the round makes.
    depth: int  # of the path at its start
    backs: list[State] = field(default_factory=list)
    following: dict[Term, Term] = field(default_factory=dict)  # what each symbol is in the next round
    repeated: Term | None = None
    invariant: list[Term] = field(default_factory=list)


class Induction(Execution):
    def __init__(self, program: Program, skipped: Container[int | None] = ()) -> None:
        super().__init__(program, 0, skipped)
        self.rounds: dict[int, Round] = {}
        if self.run().is_exhausted:
            raise TooLarge
        for head, each in self.rounds.items():
            if each.backs:
                back = self.merged(each.backs, head)
                each.repeated = self.holds([back])
                each.following = {symbol: program.evaluate(at, back.registers) for at, symbol in each.symbols.items()}

    def entered(self, index: int, state: State) -> State:
        if not (loop := self.program.loops.get(index)):
            return state
        first = [self.program.evaluate(register, state.registers) for register in loop.changed]
        symbols = {register: self.terms.symbol(register.width) for register in loop.changed}
        holds, start = self.terms.symbol(1), dict(zip(symbols.values(), first, strict=True))
        self.rounds[index] = Round(symbols, start, self.holds([state]), holds, len(state.path))
        return replace(state, registers=state.registers | symbols, path=(*state.path, TakenBranch(holds)))

    def take(self, block: BasicBlock, edge: Jump, state: State) -> None:
        if edge.to.index <= block.index:
            self.rounds[edge.to.index].backs.append(state)
        else:
            self.send(state, edge.to.index)

    @property
    def invariants(self) -> list[Term]:
        """Facts to go with any formula of this pass."""
        t = self.terms
        return [t.test("eq", each.holds, t.every(*each.invariant)) for each in self.rounds.values()]

    def infer(self, candidates: dict[Round, list[Term]], oracle: Oracle, work: int) -> Iterator[None]:
        """Yields between questions. The invariants hold only once this has run to its end."""
        t, substitute = self.terms, self.program.memories.substitute
        breaches: dict[tuple[Round, Term], Term] = {}
        for each, predicates in candidates.items():
            before, after = substitute(predicates, each.first), substitute(predicates, each.following)
            for predicate, first, following in zip(predicates, before, after, strict=True):
                fails_later = t.every(each.repeated or t.false, t.negation(following))
                if first is not t.false:
                    breaches[each, predicate] = t.some(t.every(each.entered, t.negation(first)), fails_later)
        while True:
            for each in self.rounds.values():
                each.invariant = [predicate for owner, predicate in breaches if owner is each]
            terms = list(dict.fromkeys(breaches.values()))
            answer = oracle.ask([*self.invariants, t.some(*terms)], work, wanted=terms)
            yield
            broken = {term for term, value in answer.model.items() if value}
            for term in () if answer.is_impossible or broken else terms:  # too hard together, so one at a time
                if not oracle.ask([*self.invariants, term], work // 2).is_impossible:
                    broken.add(term)
                yield
            if not broken:
                return
            breaches = {key: term for key, term in breaches.items() if term not in broken}
