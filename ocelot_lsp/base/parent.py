"""What a child process of Ocelot's sees of its parent: jobs come in, and progress, log lines and results go out."""

import logging
import os
import queue
import threading
from contextlib import suppress
from enum import Enum, auto
from multiprocessing.connection import Connection
from typing import Any, NamedTuple

from ocelot_lsp.base.log import log
from ocelot_lsp.base.observer import Director, Errand, Observer, Reply

SECONDS_TO_LEAVE = 3


class Message(Enum):
    """What a child sends to its parent."""

    PROGRESS = auto()
    SEARCHED = auto()
    ERRAND = auto()
    LOG_LINE = auto()
    RESULT = auto()


class Directions(NamedTuple):
    """What a parent may send at any time. It may also send a `Reply`, and anything else is a job."""

    cores: int
    wants_end: bool
    has_cluster: bool


def pass_on(kind: Message, content: Any, observer: Observer) -> None:
    """Give a child's message, which is not its result, to whom it is meant for."""
    if kind is Message.PROGRESS:
        observer.progress(*content)
    elif kind is Message.LOG_LINE:
        log.info("%s", content)
    elif kind is Message.ERRAND and isinstance(observer, Director):
        observer.delegate(content)
    elif isinstance(observer, Director):
        observer.searched(content)


class Parent(Director):
    """Closing the other end of the connection stops this process, and so does the parent's death."""

    def __init__(self, connection: Connection) -> None:
        super().__init__()
        self._connection = connection
        self._lock = threading.Lock()
        self._is_gone = False
        self._jobs: queue.SimpleQueue[Any] = queue.SimpleQueue()
        log.handlers = [_LogToParent(self)]
        log.setLevel(logging.INFO)
        threading.Thread(target=self._listen, daemon=True).start()

    def next_job(self) -> Any:
        """Wait for a job. Return None once the parent is gone."""
        job = self._jobs.get()
        self.replies = queue.SimpleQueue()  # a job that failed may have left some
        self.has_results = self.is_wrapping_up = False
        return job

    def _listen(self) -> None:
        try:
            with suppress(EOFError, OSError):
                while True:
                    if isinstance(received := self._connection.recv(), Directions):
                        self.cores, self.wants_end, self.has_cluster = received
                    elif isinstance(received, Reply):
                        self.replies.put(received)
                    else:
                        self._jobs.put(received)
        finally:
            self._is_gone = True
            self._jobs.put(None)
        threading.Event().wait(SECONDS_TO_LEAVE)
        os._exit(1)

    def send(self, kind: Message, content: object) -> None:
        with self._lock, suppress(OSError):
            self._connection.send((kind, content))

    def progress(self, message: str, fraction: float) -> None:
        self.send(Message.PROGRESS, (message, fraction))

    def delegate(self, errand: Errand) -> None:
        self.send(Message.ERRAND, errand)

    def searched(self, line: str) -> None:
        super().searched(line)
        self.send(Message.SEARCHED, line)

    def cancelled(self) -> bool:
        return self._is_gone or super().cancelled()


class _LogToParent(logging.Handler):
    """The parent decides whether anybody sees the lines."""

    def __init__(self, parent: Parent) -> None:
        super().__init__()
        self._parent = parent

    def emit(self, record: logging.LogRecord) -> None:
        self._parent.send(Message.LOG_LINE, record.getMessage())
