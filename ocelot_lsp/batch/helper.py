"""A Python process that does one task at a time for this one. Closing its socket stops it, and so does our death."""

import gc
import logging
import os
import queue
import socket
import sys
import threading
import traceback
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from enum import Enum, auto
from multiprocessing.connection import Connection
from typing import Any, Generic, TypeVar

from ocelot_lsp.base.errors import Cancelled, OcelotError, describe_bug
from ocelot_lsp.base.log import log
from ocelot_lsp.base.observer import Observer
from ocelot_lsp.base.process import POLL_SECONDS, Child, own_module
from ocelot_lsp.request.library_request import LibraryRequest
from ocelot_lsp.request.request import Request

T = TypeVar("T")

_SECONDS_TO_LEAVE = 3


class _Message(Enum):
    """What a helper sends to its parent."""

    PROGRESS = auto()
    LOG_LINE = auto()
    RESULT = auto()


@dataclass(frozen=True)
class Task(Generic[T]):
    work: Callable[[Any, Observer], T]  # it takes the request, and can be pickled
    request: Request | LibraryRequest


class Helper:
    def __init__(self) -> None:
        ours, theirs = socket.socketpair()
        with theirs:
            command, environment = own_module("ocelot_lsp.batch", str(theirs.fileno()))
            self._child = Child(command, env=environment, keep_fds=[theirs.fileno()], piped=False)
        self._connection = Connection(ours.detach())

    @property
    def is_usable(self) -> bool:
        return not self._connection.closed

    def do(self, task: Task[T], observer: Observer) -> T | OcelotError:
        try:
            self._connection.send(task)
            while not observer.cancelled():
                if self._connection.poll(POLL_SECONDS):
                    kind, content = self._connection.recv()
                    if kind is _Message.RESULT:
                        result: T | OcelotError = content
                        return result
                    if kind is _Message.PROGRESS:
                        observer.progress(*content)
                    else:
                        log.info("%s", content)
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
        self._child.close(after=_SECONDS_TO_LEAVE)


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


class _Parent(Observer):
    """The other end, as the helper sees it."""

    def __init__(self, connection: Connection) -> None:
        self._connection = connection
        self._lock = threading.Lock()
        self._is_gone = False
        self.tasks: queue.SimpleQueue[Task[Any] | None] = queue.SimpleQueue()
        threading.Thread(target=self._listen, daemon=True).start()

    def _listen(self) -> None:
        try:
            with suppress(EOFError, OSError):
                while True:
                    self.tasks.put(self._connection.recv())
        finally:
            self._is_gone = True
            self.tasks.put(None)
        threading.Event().wait(_SECONDS_TO_LEAVE)
        os._exit(1)

    def send(self, kind: _Message, content: object) -> None:
        with self._lock, suppress(OSError):
            self._connection.send((kind, content))

    def progress(self, message: str, fraction: float) -> None:
        self.send(_Message.PROGRESS, (message, fraction))

    def cancelled(self) -> bool:
        return self._is_gone


class _LogToParent(logging.Handler):
    """The parent decides whether anybody sees the lines."""

    def __init__(self, parent: _Parent) -> None:
        super().__init__()
        self._parent = parent

    def emit(self, record: logging.LogRecord) -> None:
        self._parent.send(_Message.LOG_LINE, record.getMessage())


def serve(descriptor: int) -> None:
    gc.set_threshold(50_000)
    parent = _Parent(Connection(descriptor))
    log.addHandler(_LogToParent(parent))
    log.setLevel(logging.INFO)
    while task := parent.tasks.get():
        try:
            result = task.work(task.request, parent)
        except Cancelled:
            break
        except OcelotError as error:
            result = error
        except Exception as error:
            trace = traceback.format_exc() if sys.flags.dev_mode else ""
            result = OcelotError(f"{task.request.project.source.name}: {describe_bug(error)}{trace}")
        parent.send(_Message.RESULT, result)
        gc.collect()
    gc.freeze()
