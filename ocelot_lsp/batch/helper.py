"""A Python process that does one task at a time for this one. Closing its socket stops it, and so does our death."""

import gc
import queue
import sys
import traceback
from collections.abc import Callable
from dataclasses import dataclass
from multiprocessing.connection import Connection
from typing import Any, Generic, TypeVar

from ocelot_lsp.base.errors import Cancelled, OcelotError, describe_bug
from ocelot_lsp.base.observer import Director, Observer
from ocelot_lsp.base.parent import SECONDS_TO_LEAVE, Directions, Message, Parent, pass_on
from ocelot_lsp.base.process import POLL_SECONDS, start_own_module
from ocelot_lsp.frontend.parsers import start_parser_early
from ocelot_lsp.request.library_request import LibraryRequest
from ocelot_lsp.request.request import Request

T = TypeVar("T")


@dataclass(frozen=True)
class Task(Generic[T]):
    work: Callable[[Any, Observer], T]  # it takes the request, and can be pickled
    request: Request | LibraryRequest


class Helper:
    def __init__(self) -> None:
        self._child, ours = start_own_module("ocelot_lsp.batch")
        self._connection = Connection(ours.detach())

    @property
    def is_usable(self) -> bool:
        return not self._connection.closed

    def do(self, task: Task[T], observer: Observer) -> T | OcelotError:
        try:
            sent = _directions_of(observer)
            self._connection.send(sent)
            self._connection.send(task)
            while not observer.cancelled():
                if sent != _directions_of(observer):
                    self._connection.send(sent := _directions_of(observer))
                while isinstance(observer, Director) and not observer.replies.empty():
                    self._connection.send(observer.replies.get())
                if self._connection.poll(POLL_SECONDS):
                    kind, content = self._connection.recv()
                    if kind is Message.RESULT:
                        result: T | OcelotError = content
                        return result
                    pass_on(kind, content, observer)
            error: OcelotError = Cancelled()
        except (EOFError, OSError):
            name = task.request.project.source.name
            error = OcelotError(
                f"The process for {name} died, perhaps for lack of memory. Run again, with fewer --jobs."
            )
        self.close()
        return error

    def close(self) -> None:
        self._connection.close()
        self._child.close(after=SECONDS_TO_LEAVE)


def _directions_of(observer: Observer) -> Directions:
    director = observer if isinstance(observer, Director) else Director()
    return Directions(director.cores, director.wants_end, director.has_cluster)


class Helpers:
    """A pool that has as many helpers as are busy at once. Any thread may use them."""

    def __init__(self) -> None:
        self._idle: queue.SimpleQueue[Helper] = queue.SimpleQueue()

    def do(self, task: Task[T], observer: Observer) -> T | OcelotError:
        try:
            helper = self._idle.get_nowait()
        except queue.Empty:
            helper = Helper()
        result = helper.do(task, observer)
        if helper.is_usable:
            self._idle.put(helper)
        return result

    def close(self) -> None:
        while not self._idle.empty():
            self._idle.get().close()


def serve(descriptor: int) -> None:
    gc.set_threshold(50_000)
    parent = Parent(Connection(descriptor))
    start_parser_early()
    while task := parent.next_job():
        try:
            result = task.work(task.request, parent)
        except OcelotError as error:
            result = error
        except Exception as error:
            trace = traceback.format_exc() if sys.flags.dev_mode else ""
            result = OcelotError(f"{task.request.project.source.name}: {describe_bug(error)}{trace}")
        parent.send(Message.RESULT, result)
        gc.collect()
    gc.freeze()
