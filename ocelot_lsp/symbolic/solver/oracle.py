"""Puts terms to the solver, and charges its work to theirs."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

from ocelot_lsp.base.observer import Observer
from ocelot_lsp.symbolic.logic.terms import MEMORY, Term, Terms, below
from ocelot_lsp.symbolic.solver.child import Solver
from ocelot_lsp.symbolic.solver.messages import Question, Satisfiability, TermRecord, is_relaxed

_QUESTION_WORK = 500
_NODE_WORK = 8
# The solver cannot be stopped while it makes clauses, so their work is estimated first. For 64 bits:
_CLAUSE_WORK = {"fadd": 6000, "fsub": 6000, "fmul": 5000, "fdiv": 6000, "fsqrt": 60_000, "fround": 4000, "load": 300}
_CLAUSE_WORK |= dict.fromkeys(("itof", "utof", "ftoi", "ftou", "fcast", "mulo"), 2000)
_CLAUSE_WORK |= dict.fromkeys(("add", "sub", "offset", "mul", "udiv", "urem", "sdiv", "srem"), 400)
_OTHER_WORK = 60


class Answer(NamedTuple):
    verdict: Satisfiability
    model: dict[Term, int]
    needed: list[Term]  # the suspects that the contradiction rests on

    @property
    def is_impossible(self) -> bool:
        return self.verdict is Satisfiability.IMPOSSIBLE

    @property
    def is_possible(self) -> bool:
        return self.verdict is Satisfiability.POSSIBLE


UNKNOWN = Answer(Satisfiability.UNKNOWN, {}, [])


def can_relax(facts: Sequence[Term]) -> bool:
    return any(is_relaxed(term.op, [part.op for part in term.args]) for term in below(facts))


class Oracle:
    def __init__(self, terms: Terms, solver: Solver, observer: Observer, seconds_left: Callable[[], float]) -> None:
        self._terms = terms
        self._solver = solver
        self._observer = observer
        self._seconds_left = seconds_left

    def ask(
        self,
        facts: Sequence[Term],
        work: int,
        *,
        wanted: Sequence[Term] = (),
        suspects: Sequence[Term] = (),
        relaxed: bool = False,
    ) -> Answer:
        """Say whether the facts and the suspects can all hold. If so, the model has the values of the wanted terms."""
        t = self._terms
        if t.false in facts:
            return Answer(Satisfiability.IMPOSSIBLE, {}, [])
        if not (wanted or suspects) and all(fact is t.true for fact in facts):
            return Answer(Satisfiability.POSSIBLE, {}, [])
        order = list(below([*facts, *suspects, *wanted]))
        t.work += len(order) // 2
        if sum(map(_estimate, order)) > work or not self._seconds_left():
            return UNKNOWN
        at = {term: index for index, term in enumerate(order)}
        nodes = [_node(term, at) for term in order]
        known, doubted, asked = ([at[term] for term in terms] for terms in (facts, suspects, wanted))
        question = Question(nodes, known, doubted, asked, work, relaxed)
        reply = self._solver.ask(question, self._seconds_left(), self._observer)
        t.work += reply.work + _QUESTION_WORK + _NODE_WORK * len(nodes)
        if reply.verdict is Satisfiability.POSSIBLE:
            return Answer(reply.verdict, dict(zip(wanted, reply.values, strict=True)), [])
        return Answer(reply.verdict, {}, [suspects[index] for index in reply.values])


def _estimate(term: Term) -> int:
    if not term.args or term.width == MEMORY:
        return 0
    return (
        _CLAUSE_WORK.get(term.op, _OTHER_WORK) * max(term.width, term.args[-1].width) * max(len(term.args) - 2, 1) // 64
    )


def _node(term: Term, at: dict[Term, int]) -> TermRecord:
    if term.op == "address" and term.data.place is not None:
        return TermRecord("const", term.width, (), term.data.place)
    if term.width == MEMORY or term.op in ("symbol", "address"):
        return TermRecord(term.op, term.width, (), None)
    return TermRecord(term.op, term.width, tuple(at[part] for part in term.args), term.data)
