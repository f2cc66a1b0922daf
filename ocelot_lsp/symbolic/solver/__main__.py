"""The solver's child process: it answers pickled questions on a socket, until that is closed."""

import gc
import os
import pickle
import resource
import socket
import sys
import threading
from typing import Any

from bitwuzla import Bitwuzla, Option, Options, Result

from ocelot_lsp.symbolic.solver.encoding import Encoding
from ocelot_lsp.symbolic.solver.messages import Question, Reply, Satisfiability
from ocelot_lsp.symbolic.solver.relaxation import Relaxation

_STACK_BYTES = 64 << 20  # encoding recurses as deeply as a term is nested
_MAX_CLAUSES = 600_000  # about 200 MB
_POLLS_BETWEEN_LOOKS = 256


class _Meter:
    """Counts work without a clock: by the clauses made, and by how often the solver asks whether to stop."""

    def __init__(self, solver: Any, limit: int) -> None:
        self._solver = solver
        self._limit = limit
        self._polls = 0
        self._clauses = 0
        self._searching = 0

    @property
    def work(self) -> int:
        return self._searching + self._clauses * 2 // 3

    def look(self) -> None:
        self._clauses = int(self._solver.statistics().get("solver::bv::bitblast::cnf::num_clauses", 0))

    def __call__(self) -> bool:
        self._polls += 1
        self._searching += 12 + self._clauses // 6000
        if self._polls % _POLLS_BETWEEN_LOOKS == 0:
            self.look()
        return self.work > self._limit or self._clauses > _MAX_CLAUSES


def answer(question: Question) -> Reply:
    encoding, options = (Relaxation if question.relaxed else Encoding)(question.nodes), Options()
    options.set(Option.PRODUCE_MODELS, bool(question.wanted))
    options.set(Option.PRODUCE_UNSAT_ASSUMPTIONS, bool(question.suspects))
    solver = Bitwuzla(encoding.manager, options)
    facts, wanted = list(map(encoding.truth, question.facts)), list(map(encoding.bits, question.wanted))
    suspects = dict(enumerate(map(encoding.truth, question.suspects)))
    solver.assert_formula(*facts, *encoding.axioms, encoding.manager.mk_true())
    solver.configure_terminator(meter := _Meter(solver, question.work))
    result = solver.check_sat(*suspects.values())
    if result == Result.SAT:
        verdict, values = Satisfiability.POSSIBLE, [int(solver.get_value(term).value(16), 16) for term in wanted]
    elif result == Result.UNSAT:
        verdict, values = Satisfiability.IMPOSSIBLE, _needed(solver, suspects)
    else:
        verdict, values = Satisfiability.UNKNOWN, []
    meter.look()
    return Reply(verdict, values, meter.work)


def _needed(solver: Any, suspects: dict[int, Any]) -> list[int]:
    """Drops each suspect in turn that the contradiction can do without."""
    needed = {at: term for at, term in suspects.items() if solver.is_unsat_assumption(term)}
    for dropped in list(needed):
        rest = {at: term for at, term in needed.items() if at != dropped}
        if solver.check_sat(*rest.values()) == Result.UNSAT:
            needed = rest
    return list(needed)


def serve(descriptor: int) -> None:
    with socket.socket(fileno=descriptor).makefile("rwb") as stream:
        while stream.peek(1):
            pickle.dump(answer(pickle.load(stream)), stream)
            stream.flush()
            gc.collect()  # an encoding refers to itself, and holds far more memory than Python knows


if __name__ == "__main__":
    most = int(sys.argv[2]) + _STACK_BYTES
    resource.setrlimit(resource.RLIMIT_DATA, (most, most))
    resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
    sys.setrecursionlimit(60_000)
    threading.stack_size(_STACK_BYTES)
    gc.freeze()
    thread = threading.Thread(target=serve, args=(int(sys.argv[1]),))
    thread.start()
    thread.join()
    os._exit(0)
