"""The generations and test runs that are under way: their threads, and the ways to stop them."""

import asyncio
import gc
import uuid
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from enum import Enum
from pathlib import Path
from typing import Any, TypeVar

from lsprotocol import types

from ocelot_lsp.base.observer import Observer

_SECONDS_TO_ANSWER = 0.1
_THREADS = 16  # more runs than this wait for their turn

_Result = TypeVar("_Result")


class Job(Enum):
    GENERATING = "Generating tests for"
    TESTING = "Running the tests of"
    COMPARING = "Comparing"


class Run(Observer):
    """The engine's thread writes the status and reads the flag; the event loop does the reverse."""

    def __init__(self, job: Job, file: Path, function: str | None, token: types.ProgressToken | None) -> None:
        self.job = job
        self.file = file
        self.function = function  # None for the whole file
        self.subject = function or file.name
        self.token = str(uuid.uuid4()) if token is None else token
        self.token_is_ours = token is None
        self.status = ("", 0.0)
        self._cancelled = False

    def progress(self, message: str, fraction: float) -> None:
        self.status = message, fraction

    def cancelled(self) -> bool:
        return self._cancelled

    def cancel(self) -> None:
        self._cancelled = True


class RunQueue:
    def __init__(self, after_each: Callable[[], None]) -> None:
        self.stopping = False  # the server is on its way out
        self._after_each = after_each
        self._pool = ThreadPoolExecutor(_THREADS, "generation")
        self._running: dict[Run, asyncio.Future[Any]] = {}

    def __iter__(self) -> Iterator[Run]:
        return iter(self._running)

    async def carry_out(self, run: Run, work: Callable[[], _Result]) -> _Result:
        """Cancelling the caller cancels the run. Its own outcome still counts, since it may have written its file."""
        if self.stopping:
            run.cancel()
        job = asyncio.wrap_future(self._pool.submit(work))
        self._running[run] = job
        while not job.done():
            try:
                await asyncio.wait([job])
            except asyncio.CancelledError:
                run.cancel()
        del self._running[run]
        self._after_each()
        asyncio.get_running_loop().call_later(_SECONDS_TO_ANSWER, gc.collect)  # a run's cycles can hold gigabytes
        return job.result()

    async def aside(self, work: Callable[[], _Result]) -> _Result:
        """Do work on a thread. It may wait for the editor, and has to be too short to need cancelling."""
        return await asyncio.wrap_future(self._pool.submit(work))

    async def stop(self) -> None:
        """Stop every run, and wait until each has ended its processes and removed its scratch folder."""
        self.stopping = True
        for run in self._running:
            run.cancel()
        while jobs := [job for job in self._running.values() if not job.done()]:
            await asyncio.wait(jobs)
