"""Runs programs in the workers, side by side. No answer depends on which worker gave it, or on how many there are."""

import mmap
import os
import struct
from collections.abc import Iterable, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from queue import SimpleQueue
from typing import NamedTuple

from ocelot_lsp.base.errors import OcelotError
from ocelot_lsp.base.observer import Observer
from ocelot_lsp.harness.worker import Worker, WorkerDied
from ocelot_lsp.library.code.sources import LibraryCode
from ocelot_lsp.library.execution.build import Build, Builder
from ocelot_lsp.library.execution.dictionary import code_of
from ocelot_lsp.library.execution.observations import Check, Ending, Run
from ocelot_lsp.library.execution.wire import Command, Reader, Writer, operations_of
from ocelot_lsp.library.model.api import Api
from ocelot_lsp.library.program import Program
from ocelot_lsp.sandbox.sandbox import Confinement, ProgramRole

LEVELS = 4  # a feature is a goal with a level, as in runtime/corpus.h
# The layout of `struct channel` in runtime/wire.h.
_PULSE = 256
_REQUEST = _PULSE + 24
_REQUEST_BYTES = 32 << 20
_ANSWER = _REQUEST + _REQUEST_BYTES
_SIZE = _ANSWER + (64 << 20)
_MAX_BATCH = 40  # jobs

Checks = Sequence[Mapping[int, Check]]  # for each step, by slot


class Entry(NamedTuple):
    """A program of the corpus. It has no clean-up, and its last call has the features."""

    program: Program
    features: tuple[int, ...]
    types: int  # a bit for each type of which it leaves an object
    work: int


class Stretch(NamedTuple):
    """What one stretch of the search has found."""

    entries: list[Entry]
    suspects: list[tuple[int, Program]]  # programs that end in a fault, each with a mark for its place


class Hunt(NamedTuple):
    """A search, around one test, for calls that kill the mutants which it reaches."""

    seed: int
    work: int
    work_of_one: int  # the most that one run may take
    body: Program
    inspections: Program
    mutants: Sequence[int]


def _word_of(checks: Mapping[int, Check]) -> int:
    return sum(check << 2 * slot for slot, check in checks.items())


class _Connection:
    def __init__(self, program: Path, confinement: Confinement, observer: Observer) -> None:
        descriptor = os.memfd_create("ocelot")
        try:
            os.ftruncate(descriptor, _SIZE)
            self._memory = mmap.mmap(descriptor, _SIZE)
            self._worker = Worker(program, ProgramRole.FORK_SERVER, descriptor, confinement, observer)
        finally:
            os.close(descriptor)

    def ask(self, command: Command, request: bytes) -> list[Reader]:
        memory = self._memory
        memory[_REQUEST : _REQUEST + len(request)] = request
        try:
            self._worker.ask(command, lambda: struct.unpack_from("q", memory, _PULSE)[0])
        except WorkerDied:
            raise OcelotError(
                "The library ended the program before any of its functions was called. Check its constructors."
            ) from None
        answers, at = [], _ANSWER
        for _ in range(struct.unpack_from("q", memory, _PULSE + 8)[0]):
            size = 8 * struct.unpack_from("q", memory, at)[0]
            answers.append(Reader(memory[at + 8 : at + 8 + size]))
            at += 8 + size
        return answers

    def close(self) -> None:
        self._worker.close()
        self._memory.close()


class Executor:
    """A worker of each build is started when it is first needed."""

    def __init__(
        self,
        api: Api,
        code: LibraryCode,
        builder: Builder,
        driver: str,
        confinement: Confinement,
        jobs: int,
        observer: Observer,
    ) -> None:
        self.api = api
        self._code = code
        self._builder = builder
        self._driver = driver
        self._confinement = confinement
        self._jobs = jobs
        self._observer = observer
        self._pool = ThreadPoolExecutor(jobs)
        self._connections: dict[Build, list[_Connection]] = {}
        self.programs: dict[Build, Path] = {}

    def close(self) -> None:
        self._pool.shutdown(cancel_futures=True)
        for connection in (each for listed in self._connections.values() for each in listed):
            connection.close()

    def start(self, build: Build) -> list[_Connection]:
        if build not in self._connections:
            self.programs[build] = self._builder.worker(build, self._driver)
            connections = self._connections[build] = []
            mutant_count = len(self._code.mutants) if build is Build.MUTANTS else 0
            code = code_of(self._code, len(self.api.operations), mutant_count)
            for _ in range(self._jobs):
                connections.append(_Connection(self.programs[build], self._confinement, self._observer))
            self._tell(connections, Command.CODE, code)
            self._tell(connections, Command.OPERATIONS, operations_of(self.api))
        return self._connections[build]

    def use(self, api: Api) -> None:
        """Go on with a corrected model of the same operations, and with an empty corpus."""
        self.api = api
        self._tell(
            [each for listed in self._connections.values() for each in listed], Command.OPERATIONS, operations_of(api)
        )

    def add(
        self,
        entries: Sequence[Entry] = (),
        samples: Sequence[bytes] = (),
        doubted: Iterable[int] = (),
        build: Build = Build.FAST,
    ) -> None:
        """Add to the corpus. The `doubted` goals are those of programs that the sanitizers have rejected."""
        writer = Writer(len(samples))
        for sample in samples:
            writer.add_bytes(sample)
        writer.add(len(entries))
        for entry in entries:
            writer.add(entry.types, entry.work).add_list(entry.features).add_program(entry.program)
        self._tell(self.start(build), Command.ADDITIONS, writer.add_list(doubted))

    def search(self, seeds: Sequence[int], work: int, weights: Sequence[int], *, cleans_up: bool) -> list[Stretch]:
        """Run a stretch of the search for each seed. `weights` are running totals, by operation."""
        jobs = [Writer(seed, work, cleans_up, *weights) for seed in seeds]
        return [self._stretch(answer) for answer in self._map(Build.FAST, Command.SEARCH, jobs, batch=1)]

    def _stretch(self, answer: Reader) -> Stretch:
        stretch = Stretch([], [])
        while answer.has_more:
            if answer.word():
                stretch.suspects.append((answer.word(), answer.program(self.api)))
            else:
                types, work = answer.words(2)
                features = tuple(answer.words(answer.word()))
                stretch.entries.append(Entry(answer.program(self.api), features, types, work))
        return stretch

    def observe(self, programs: Sequence[Program], build: Build = Build.FAST, variant: int = 0) -> list[Run]:
        """Run programs as they are. Each variant has other addresses, another clock and other random numbers."""
        jobs = [Writer(variant).add_program(program) for program in programs]
        return [answer.run() for answer in self._map(build, Command.OBSERVE, jobs)]

    def complete(self, programs: Sequence[Program]) -> list[tuple[Program, Ending]]:
        """Return each program with its clean-up, as far as that got, and how it ends."""
        answers = self._map(Build.FAST, Command.COMPLETE, [Writer().add_program(program) for program in programs])
        results = []
        for program, answer in zip(programs, answers, strict=True):
            ending = Ending(answer.word()) if answer.has_more else Ending.CRASHED
            results.append((answer.program(self.api) if answer.has_more else program, ending))
        return results

    def shrink(self, wanted: Sequence[tuple[Program, Iterable[int]]], work: int) -> list[Program]:
        """Make each program plain, while its last call still has these features."""
        jobs = [Writer(work).add_list(features).add_program(program) for program, features in wanted]
        answers = zip(wanted, self._map(Build.FAST, Command.SHRINK, jobs, batch=8), strict=True)
        return [answer.program(self.api) if answer.has_more else program for (program, _), answer in answers]

    def try_mutants(self, trials: Sequence[tuple[Program, Checks, Sequence[int]]]) -> list[dict[int, int]]:
        """Return for each program the mutants that it kills, each with a bit for each step that notices."""
        jobs = []
        for program, checks, mutants in trials:
            jobs.append(Writer().add_program(program).add(*map(_word_of, checks)).add_list(mutants))
        kills = []
        for (_, _, mutants), answer in zip(
            trials, self._map(Build.MUTANTS, Command.MUTANTS, jobs, batch=1), strict=True
        ):
            steps = {mutant: answer.word() for mutant in mutants if answer.has_more}
            kills.append({mutant: bits for mutant, bits in steps.items() if bits})
        return kills

    def hunt(self, hunts: Sequence[Hunt], checks: Checks, weights: Sequence[int]) -> dict[int, Program]:
        """Return a program for each mutant that a hunt has killed. `checks` and `weights` are by operation."""
        jobs = [
            Writer(each.seed, each.work, each.work_of_one, *map(_word_of, checks), *weights)
            .add_program(each.body)
            .add_program(each.inspections)
            .add_list(each.mutants)
            for each in hunts
        ]
        killers: dict[int, Program] = {}
        for answer in self._map(Build.MUTANTS, Command.HUNT, jobs, batch=1):
            while answer.has_more:
                killers.setdefault(answer.word(), answer.program(self.api))
        return killers

    def _tell(self, connections: Sequence[_Connection], command: Command, request: Writer) -> None:
        data = request.words.tobytes()
        for connection in connections:
            connection.ask(command, data)

    def _map(self, build: Build, command: Command, jobs: Sequence[Writer], batch: int = _MAX_BATCH) -> list[Reader]:
        idle: SimpleQueue[_Connection] = SimpleQueue()
        for connection in self.start(build) if jobs else ():
            idle.put(connection)
        if build is Build.STRICT:  # each job has a process of its own anyway
            batch = min(batch, len(jobs) // self._jobs + 1)

        def ask(start: int) -> list[Reader]:
            own = jobs[start : start + batch]
            request = [struct.pack("q", len(own))]
            request += (struct.pack("q", len(job.words)) + job.words.tobytes() for job in own)
            connection = idle.get()
            try:
                return connection.ask(command, b"".join(request))
            finally:
                idle.put(connection)

        return [answer for answers in self._pool.map(ask, range(0, len(jobs), batch)) for answer in answers]
