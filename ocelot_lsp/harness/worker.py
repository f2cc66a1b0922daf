"""One native worker process, and the byte-at-a-time conversation with it."""

import os
import select
import time
from collections.abc import Callable
from pathlib import Path

from ocelot_lsp.base.observer import Observer, stop_if_cancelled
from ocelot_lsp.base.process import POLL_SECONDS
from ocelot_lsp.sandbox.sandbox import Confinement, ProgramRole, Sandbox

_SILENT_SECONDS = 20  # a worker has a watchdog of its own, so this long a silence means that it is deadlocked


class WorkerDied(Exception):
    """The code under test damaged the worker beyond what it can recover from."""


class Worker:
    def __init__(
        self, program: Path, role: ProgramRole, memory: int, confinement: Confinement, observer: Observer
    ) -> None:
        self._observer = observer
        their_requests, self._requests = os.pipe()
        self._answers, their_answers = os.pipe()
        descriptors = memory, their_requests, their_answers
        try:
            command = [str(program), *map(str, descriptors)]
            self._child = Sandbox(confinement).start(command, role, {"LD_BIND_NOW": "1"}, descriptors)
        except BaseException:
            self._close_pipes()
            raise
        finally:
            os.close(their_requests)
            os.close(their_answers)
        self._poll = select.poll()
        self._poll.register(self._answers, select.POLLIN)

    def ask(self, command: int, pulse: Callable[[], int]) -> int:
        """`pulse` changes for as long as the worker gets on."""
        try:
            os.write(self._requests, bytes([command]))
        except BrokenPipeError:
            raise WorkerDied from None
        last, deadline = pulse(), time.monotonic() + _SILENT_SECONDS
        while not self._poll.poll(1000 * POLL_SECONDS):
            stop_if_cancelled(self._observer)
            if pulse() != last:
                last, deadline = pulse(), time.monotonic() + _SILENT_SECONDS
            elif time.monotonic() > deadline:
                raise WorkerDied
        if answer := os.read(self._answers, 1):
            return answer[0]
        raise WorkerDied

    def close(self) -> None:
        self._child.close()
        self._close_pipes()

    def _close_pipes(self) -> None:
        os.close(self._requests)
        os.close(self._answers)
