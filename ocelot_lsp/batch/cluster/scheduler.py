"""Tasks on Dask. Each is given to one worker that was found fit, and to another if that one is lost."""

import logging
import time
import warnings
from collections import Counter, deque
from collections.abc import Callable, Generator, Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from pathlib import Path
from queue import Empty, SimpleQueue
from typing import Any, Generic

from distributed import Client, wait

from ocelot_lsp.base.errors import OcelotError, UsageError
from ocelot_lsp.base.observer import Director, Errand, Observer, Reply, stop_if_cancelled
from ocelot_lsp.batch.cluster.bundle import Bundle, bundle_for
from ocelot_lsp.batch.cluster.machine import difference, facts_of
from ocelot_lsp.batch.cluster.mirror import Mirror, for_travel
from ocelot_lsp.batch.helper import T, Task

_SECONDS_TO_CONNECT, _SECONDS_FOR_A_WORKER, _POLL_SECONDS = 10, 60, 0.25
_MAX_LOSSES = 3  # of workers under one task, which may be what kills them


def _connected(address: str) -> Any:
    logging.getLogger("distributed").setLevel(logging.CRITICAL)
    warnings.filterwarnings("ignore", module=r"distributed\b")
    try:
        return Client(address, timeout=_SECONDS_TO_CONNECT, set_as_default=False)
    except ValueError as error:
        raise UsageError(f"'{address}' is no scheduler's address: {error}. Write it as tcp://HOST:8786.") from None
    except OSError:
        raise OcelotError(f"No scheduler answers at {address}. Check it, or start one with `dask scheduler`.") from None


def threads_of_cluster(address: str) -> int:
    with _connected(address) as client:
        return sum(client.nthreads().values())


@contextmanager
def _dispatch_for(
    address: str, tasks: Sequence[Task[T]], observer: Observer, warn: Callable[[str], None]
) -> Iterator["_Dispatch[Any]"]:
    """Connect to the cluster, and pack the files that the tasks read."""
    with _connected(address) as client:
        observer.progress("Packing the sources", 0.0)
        yield _Dispatch(client, bundle_for([task.request for task in tasks], observer), warn)


def run_on_cluster(
    address: str, tasks: Sequence[Task[T]], observer: Observer, warn: Callable[[str], None]
) -> Generator[tuple[int, T | OcelotError], None, None]:
    with _dispatch_for(address, tasks, observer, warn) as dispatch:
        for task in tasks:
            dispatch.add(task)
        while dispatch.is_busy:
            stop_if_cancelled(observer)
            yield from dispatch.step()


class Errands:
    """Does errands on a cluster as they come. Any thread may add one, and the one that made it calls `step`."""

    def __init__(self, dispatch: "_Dispatch[object]") -> None:
        self._dispatch = dispatch
        self._new: SimpleQueue[tuple[Errand, Director]] = SimpleQueue()
        self._senders: dict[int, tuple[str, Director]] = {}

    def add(self, errand: Errand, sender: Director) -> None:
        self._new.put((errand, sender))

    def step(self) -> None:
        """This waits for a moment at most."""
        with suppress(Empty):
            while True:
                errand, sender = self._new.get(block=not self._dispatch.is_busy, timeout=_POLL_SECONDS)
                self._senders[self._dispatch.add(Task(errand.work, errand.request))] = errand.name, sender
        for index, result in self._dispatch.step() if self._dispatch.is_busy else ():
            name, sender = self._senders.pop(index)
            sender.replies.put(Reply(name, result))


@contextmanager
def errands_for(
    address: str, tasks: Sequence[Task[T]], observer: Observer, warn: Callable[[str], None]
) -> Iterator[Errands]:
    """The errands may read what these tasks do."""
    with _dispatch_for(address, tasks, observer, warn) as dispatch:
        yield Errands(dispatch)


@dataclass
class _Worker:
    threads: int
    vetting: Any  # a future
    mirror: Any = None  # a future, once it was found fit
    source: Path | None = None  # of its last task
    running: dict[Any, int] = field(default_factory=dict)  # futures, with the indexes of their tasks


class _Dispatch(Generic[T]):
    def __init__(self, client: Any, bundle: Bundle, warn: Callable[[str], None]) -> None:
        self._client = client
        self._bundle = bundle
        self._tasks: list[Task[T]] = []
        self._warn = warn
        self._facts = facts_of(bundle.needs)
        self._waiting: deque[int] = deque()
        self._workers: dict[str, _Worker] = {}
        self._refused: set[str] = set()
        self._losses: Counter[int] = Counter()
        self._had_workers_at = time.monotonic()
        self._had_fit_worker = False

    def add(self, task: Task[T]) -> int:
        """Return the task's index."""
        if not self.is_busy:
            self._had_workers_at = time.monotonic()
        self._waiting.append(index := len(self._tasks))
        self._tasks.append(task)
        return index

    @property
    def is_busy(self) -> bool:
        return bool(self._waiting or any(worker.running for worker in self._workers.values()))

    def step(self) -> Generator[tuple[int, T | OcelotError], None, None]:
        present = self._present()
        for address in sorted(present.keys() - self._workers.keys() - self._refused):
            self._workers[address] = _Worker(present[address], self._submit(address, facts_of, self._bundle.needs))
        for address, worker in list(self._workers.items()):
            if address not in present:
                yield from self._lose(address)
            elif worker.mirror:
                yield from self._collect(address, worker)
            elif worker.vetting.done():
                self._vet(address, worker)
        self._check_hope()
        for address, worker in self._workers.items():
            while worker.mirror and self._waiting and len(worker.running) < worker.threads:
                task = self._tasks[index := self._next_for(worker)]
                worker.running[self._submit(address, Mirror.do, worker.mirror, for_travel(task))] = index
        awaited = [each for w in self._workers.values() for each in (w.running if w.mirror else [w.vetting])]
        if awaited:
            with suppress(Exception):  # the next step sees what became of them
                wait(awaited, timeout=_POLL_SECONDS, return_when="FIRST_COMPLETED")
        elif self._waiting:
            time.sleep(_POLL_SECONDS)

    def _next_for(self, worker: _Worker) -> int:
        """A worker stays with one source for as long as it can, since it has to read and build each."""
        sources = ((index, self._tasks[index].request.project.source) for index in self._waiting)
        index = next((index for index, source in sources if source == worker.source), self._waiting[0])
        self._waiting.remove(index)
        worker.source = self._tasks[index].request.project.source
        return index

    def _present(self) -> dict[str, int]:
        try:
            threads: dict[str, int] = self._client.nthreads()
        except (OSError, RuntimeError, AttributeError):
            raise OcelotError("The scheduler is gone. Run again: what was finished is kept.") from None
        return threads

    def _submit(self, address: str, function: Callable[..., object], *arguments: object) -> Any:
        return self._client.submit(function, *arguments, workers=[address], pure=False)

    def _vet(self, address: str, worker: _Worker) -> None:
        try:
            reason = difference(self._facts, worker.vetting.result(timeout=_SECONDS_TO_CONNECT))
        except Exception as error:  # whatever keeps it from loading our code
            reason = f"it cannot run this Ocelot: {error!r}"
        if reason:
            self._refuse(address, reason)
        else:
            worker.mirror, self._had_fit_worker = self._submit(address, Mirror, self._bundle), True

    def _refuse(self, address: str, reason: str) -> None:
        self._warn(f"The worker {address} was refused: {reason}.")
        self._refused.add(address)
        self._waiting.extendleft(self._workers.pop(address).running.values())

    def _collect(self, address: str, worker: _Worker) -> Generator[tuple[int, T | OcelotError], None, None]:
        if worker.mirror.status == "error":
            self._refuse(address, f"it cannot unpack the sources: {worker.mirror.exception()}")
            return
        for future in [future for future in worker.running if future.done()]:
            index = worker.running.pop(future)
            try:
                done = future.result(timeout=_SECONDS_TO_CONNECT)
            except Exception as error:  # the worker went away meanwhile, or is in trouble
                yield from self._again(index, repr(error))
            else:
                yield index, done

    def _lose(self, address: str) -> Generator[tuple[int, OcelotError], None, None]:
        self._warn(f"The worker {address} was lost. Its work goes to the others.")
        for index in self._workers.pop(address).running.values():
            yield from self._again(index, "the worker was lost")

    def _again(self, index: int, why: str) -> Generator[tuple[int, OcelotError], None, None]:
        self._losses[index] += 1
        if self._losses[index] < _MAX_LOSSES:
            self._waiting.appendleft(index)
        else:
            name = self._tasks[index].request.project.source.name
            yield (
                index,
                OcelotError(f"{name} failed {_MAX_LOSSES} times on the cluster: {why}. Try it on this machine."),
            )

    def _check_hope(self) -> None:
        if self._workers or not self._waiting:
            self._had_workers_at = time.monotonic()
        elif self._refused and not self._had_fit_worker:
            raise OcelotError("Every worker was refused. Give them this machine's Ocelot, compiler and libraries.")
        elif time.monotonic() - self._had_workers_at > _SECONDS_FOR_A_WORKER:
            raise OcelotError(
                f"The cluster had no fit worker for {_SECONDS_FOR_A_WORKER} s. Start one with `dask worker`."
            )
