"""Where a source's functions are searched: on threads, in forks if the run has a process to itself, or on a cluster.

Threads share one interpreter, so only the native half of their searches runs side by side.
"""

import sys
import time
import traceback
from collections import deque
from collections.abc import Callable, Generator, Iterable, Mapping
from concurrent.futures import ThreadPoolExecutor, as_completed
from contextlib import ExitStack
from functools import partial
from multiprocessing.connection import Connection, wait
from typing import NamedTuple

from ocelot_lsp.base.errors import OcelotError
from ocelot_lsp.base.fork import Fork
from ocelot_lsp.base.observer import Director, Errand, Observer, stop_if_cancelled
from ocelot_lsp.base.parent import Message, Parent, pass_on
from ocelot_lsp.base.process import POLL_SECONDS, cores
from ocelot_lsp.caching.packed_results import Packed, Packer
from ocelot_lsp.exploration.explorer import Bug, Explorer
from ocelot_lsp.exploration.result import Covered, SearchResult
from ocelot_lsp.harness.worker_build import Workers
from ocelot_lsp.inputs.plan import Plan
from ocelot_lsp.preparation.tools import Tools
from ocelot_lsp.request.request import Request

_SEARCHES_OF_A_FORK = 100  # then a new one takes over, since each search leaves it with a copy of the plan's memory


class Finished(NamedTuple):
    name: str
    result: SearchResult | str | Bug
    packed: Packed | None = None  # if it came so from another process


class Searchers:
    def __init__(
        self,
        workers: Workers,
        plans: Mapping[str, Plan],
        request: Request,
        tools: Tools,
        packer: Packer,
        observer_for: Callable[[str], Observer],
    ) -> None:
        self.workers = workers
        self._plans = plans
        self._request = request
        self._tools = tools
        self._packer = packer
        self._observer_for = observer_for
        self._held = ExitStack()
        self._explorer = self._held.enter_context(Explorer(workers, request))
        self._idle: list[Fork] = []
        self._searches_of: dict[Fork, int] = {}  # each fork that is alive

    def close(self) -> None:
        while self._searches_of:
            self._searches_of.popitem()[0].close()
        self._held.close()

    def search(self, covered: Mapping[str, Covered]) -> Generator[Finished, None, None]:
        """Search these functions, the longest first, and yield each as it finishes."""
        names = _longest_first(covered, self._plans)
        if director := self._tools.director:
            return self._in_forks(deque(names), covered, director)
        return self._on_threads(names, covered)

    def _here(self, name: str, covered: Covered) -> Finished:
        return Finished(name, self._explorer.search(self._plans[name], covered, self._observer_for(name)))

    def _on_threads(self, names: list[str], covered: Mapping[str, Covered]) -> Generator[Finished, None, None]:
        with ThreadPoolExecutor(cores()) as pool:
            try:
                for future in as_completed([pool.submit(self._here, name, covered[name]) for name in names]):
                    yield future.result()
            except BaseException:
                self._tools.observer.stop()
                pool.shutdown(cancel_futures=True)
                raise

    def _in_forks(
        self, waiting: deque[str], covered: Mapping[str, Covered], director: Director
    ) -> Generator[Finished, None, None]:
        busy: dict[Connection, tuple[Fork, str]] = {}
        while waiting or busy:
            stop_if_cancelled(self._tools.observer)
            if not (busy or self._idle) and min(director.cores, len(waiting)) == 1:
                yield self._here(name := waiting.popleft(), covered[name])
                continue
            while waiting and len(busy) < director.cores:
                fork, name = self._idle.pop() if self._idle else self._new_fork(), waiting.popleft()
                busy[fork.connection] = fork, name
                fork.connection.send((name, covered[name]))
            ready = wait(list(busy), POLL_SECONDS)
            for connection in [each for each in busy if each in ready]:
                fork, name = busy[connection]
                if finished := self._heard_from(fork, name):
                    del busy[connection]
                    self._dismiss_or_keep(fork)
                    yield finished

    def _new_fork(self) -> Fork:
        self._searches_of[fork := Fork(self._serve)] = 0
        return fork

    def _dismiss_or_keep(self, fork: Fork) -> None:
        self._searches_of[fork] += 1
        if self._searches_of[fork] < _SEARCHES_OF_A_FORK:
            self._idle.append(fork)
        else:
            del self._searches_of[fork]
            fork.close()

    def _heard_from(self, fork: Fork, name: str) -> Finished | None:
        try:
            kind, content = fork.connection.recv()
        except (EOFError, OSError):
            raise OcelotError(
                f"The search of {name} died, perhaps for lack of memory. Run again, with fewer --jobs."
            ) from None
        if kind is not Message.RESULT:
            pass_on(kind, content, self._observer_for(name))
            return None
        return _finished(self._plans[name], content, self._packer)

    def _serve(self, parent: Parent) -> None:
        """This runs in a fork, which needs a solver of its own."""
        with Explorer(self.workers, self._request) as explorer:
            while job := parent.next_job():
                name, covered = job
                try:
                    result = explorer.search(self._plans[name], covered, parent)
                    parent.send(
                        Message.RESULT, self._packer.pack(result) if isinstance(result, SearchResult) else result
                    )
                except Exception as error:
                    error.add_note(traceback.format_exc() if sys.flags.dev_mode else "")
                    parent.send(Message.RESULT, error)


def search_on_cluster(
    covered: Mapping[str, Covered], plans: Mapping[str, Plan], request: Request, director: Director, packer: Packer
) -> Generator[Finished, None, None]:
    from ocelot_lsp.pipeline.remote_search import search_remotely

    for name in _longest_first(covered, plans):
        director.delegate(Errand(name, partial(search_remotely, name, covered[name], plans[name].seeds), request))
    for _ in covered:
        while director.replies.empty():
            stop_if_cancelled(director)
            time.sleep(POLL_SECONDS)
        name, result = director.replies.get()
        yield _finished(plans[name], result, packer)


def _finished(plan: Plan, sent: object, packer: Packer) -> Finished:
    """Take what another process has sent as a function's result."""
    name = plan.scope.function.name
    if isinstance(sent, Exception):
        raise sent
    if isinstance(sent, Packed):
        return Finished(name, packer.unpack(sent.data, plan), sent)
    assert isinstance(sent, str | Bug)
    return Finished(name, sent)


def _longest_first(names: Iterable[str], plans: Mapping[str, Plan]) -> list[str]:
    def length(name: str) -> int:
        return len(plans[name].scope.function.all_goals) * (100 + len(plans[name].layout.slots))

    return sorted(names, key=length, reverse=True)
