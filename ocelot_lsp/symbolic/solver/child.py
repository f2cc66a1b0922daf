"""The solver's process. The searches of one generation share one, which starts with the first question."""

import pickle
import select
import socket
import threading
import time

from ocelot_lsp.base.machine import has_solver
from ocelot_lsp.base.observer import Observer, stop_if_cancelled
from ocelot_lsp.base.process import POLL_SECONDS, Child, start_own_module
from ocelot_lsp.symbolic.solver.messages import Question, Reply, Satisfiability, SolverDied, SolverMissing

MAX_BYTES = 256 << 20


class Solver:
    def __init__(self) -> None:
        self._turn = threading.Lock()
        self._running: tuple[Child, socket.socket] | None = None

    def ask(self, question: Question, seconds: float, observer: Observer) -> Reply:
        """Put a question to the solver.

        Each answer depends on its question alone. So if a child dies that had earlier ones, a new one is asked.
        """
        if not has_solver():
            raise SolverMissing
        deadline = time.monotonic() + seconds
        with self._turn:
            for _ in range(2 if self._running else 1):
                stop_if_cancelled(observer)
                try:
                    return self._exchange(question, deadline, observer)
                except BaseException as error:
                    self.close()
                    if not isinstance(error, OSError | EOFError | pickle.UnpicklingError):
                        raise
        raise SolverDied

    def _exchange(self, question: Question, deadline: float, observer: Observer) -> Reply:
        self._running = self._running or start_own_module(__package__, str(MAX_BYTES), env={"MALLOC_ARENA_MAX": "1"})
        channel = self._running[1]
        channel.sendall(pickle.dumps(question), socket.MSG_NOSIGNAL)
        while not select.select([channel], [], [], POLL_SECONDS)[0]:
            stop_if_cancelled(observer)
            if time.monotonic() > deadline:
                self.close()
                return Reply(Satisfiability.UNKNOWN, [], question.work)
        with channel.makefile("rb") as stream:
            reply: Reply = pickle.load(stream)
        return reply

    def close(self) -> None:
        if self._running:
            for part in self._running:
                part.close()
            self._running = None
