"""One target's two workers and the memory that they share with us. A worker that dies is replaced."""

import os
from array import array
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any

from ocelot_lsp.base.errors import Untestable
from ocelot_lsp.base.observer import Observer, stop_if_cancelled
from ocelot_lsp.harness.lines import lines_at
from ocelot_lsp.harness.outcome import Blame, ExitKind, Fault, GoalSet, Outcome
from ocelot_lsp.harness.sequence_code import sequence_key, write_api_model
from ocelot_lsp.harness.shared import SharedMemory
from ocelot_lsp.harness.worker import Worker, WorkerDied
from ocelot_lsp.harness.worker_build import Workers
from ocelot_lsp.inputs.invariants.model import NO_EXAMPLES
from ocelot_lsp.inputs.scope import FunctionScope
from ocelot_lsp.inputs.slots import Input, Layout
from ocelot_lsp.sandbox.sandbox import ProgramRole

_MAX_DEATHS = 20
_DEATH_WORK = 20_000_000  # so that code which keeps killing the worker soon uses up its budget


class Channel:
    def __init__(self, program: Workers, scope: FunctionScope, observer: Observer, *, in_sequence: bool) -> None:
        self.program = program
        self.api_model = scope.api_model if in_sequence else None
        self.target = sequence_key(scope.function.name) if in_sequence else scope.function.name
        self.deaths = 0
        self._scope = scope
        self._function = scope.function
        self._observer = observer
        self._memory = SharedMemory()
        self.view, self.names, self.ffi = self._memory.view, self._memory.names, self._memory.ffi
        self._workers: dict[Path, Worker] = {}
        self._loaded: set[Path] = set()
        self._layout: Layout | None = None
        self._hit_bytes = len(scope.function.all_goals) // 8 + 1

    def close(self) -> None:
        for worker in self._workers.values():
            worker.close()
        self._memory.close()

    @property
    def keeps_dying(self) -> bool:
        return self.deaths > _MAX_DEATHS

    def reload(self, program: Path) -> None:
        """Have a worker start afresh with the next request."""
        self._loaded.discard(program)

    def lines_at(self, program: Path, addresses: Sequence[int]) -> list[tuple[str, int]]:
        return lines_at(program, addresses, self._observer)

    def ask(self, program: Path, layout: Layout, command: int) -> int | None:
        """Return the answer, or None if the worker died. Another is then started when one is needed."""
        stop_if_cancelled(self._observer)
        if layout is not self._layout:
            self._memory.write_layout(layout, self.program.driver, self.target, self._function)
            self.view.layout.hides_call_outs = self.program.hides_call_outs
            write_api_model(self.view.layout, self.api_model)
            is_made_up = self._scope.api_model and not self.api_model  # it may break what its API model keeps true
            (NO_EXAMPLES if is_made_up else self._scope.examples).write_to(self.view.layout)
            self._layout, self._loaded = layout, set()
        self._start({self.program.fast, self.program.strict, program} - self._workers.keys())
        try:
            if program not in self._loaded:
                self._workers[program].ask(self.names.OC_LOAD, lambda: int(self.view.work))
                self._loaded.add(program)
            return self._workers[program].ask(command, lambda: int(self.view.work))
        except WorkerDied:
            self._bury(program)
            return None

    def _start(self, programs: set[Path]) -> None:
        """Start these workers side by side, and wait for them.

        They share the sandbox's tally, so a call that is refused while one starts would count against another's run.
        """
        for each in programs:
            role = ProgramRole.WORKER if each == self.program.fast else ProgramRole.FORK_SERVER
            self._workers[each] = Worker(each, role, self._memory.descriptor, self.program.confinement, self._observer)
        for each in programs:
            with suppress(WorkerDied):  # the first request to it finds that out
                self._workers[each].ask(self.names.OC_PING, lambda: 0)

    def _bury(self, program: Path) -> None:
        self._workers.pop(program).close()
        self.deaths += 1
        if self.deaths > 3 * _MAX_DEATHS or (self.deaths > 2 and program not in self._loaded):
            cause = (
                "keeps killing the process that runs it" if program in self._loaded else "fails before main() starts"
            )
            if stopped := os.fsdecode(self.ffi.string(self.view.tally.stopped)):
                cause += f", after Ocelot stopped {stopped}"
            raise Untestable(f"the code {cause}. Check its constructors and libraries, or stub what it calls.")
        self._layout = None  # the worker may have scribbled over the table too
        self.view.seed = (self.view.seed + 1) % (1 << 64)
        self.view.work += _DEATH_WORK

    def put(self, inputs: Sequence[Input]) -> None:
        data = b"".join([given.words for given in inputs])
        self.ffi.memmove(self.view.vectors, data, len(data))
        self.view.count = len(inputs)

    def take(self, layout: Layout, index: int) -> Input:
        size = len(layout.slots)
        return Input(layout, array("Q", self.ffi.buffer(self.view.vectors + index * size, 8 * size)[:]))

    def outcome(self, index: int) -> Outcome:
        raw = self.view.outcomes[index]
        ending, blame = ExitKind(raw.ending), None
        if raw.fault:
            blame = Blame(Fault(raw.fault), raw.site, os.fsdecode(self.ffi.string(raw.file)), raw.line, raw.region)
        kills = int.from_bytes(self.ffi.buffer(raw.kills), "little") if self.view.mutating and ending.is_clean else 0
        return Outcome(
            ending, raw.status, self.hits(raw), raw.state, raw.changes, raw.trail, blame, kills, bool(raw.is_failure)
        )

    def hits(self, raw: Any) -> GoalSet:
        return int.from_bytes(self.ffi.buffer(raw.hits, self._hit_bytes)[:], "little")
