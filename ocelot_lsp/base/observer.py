"""How progress leaves a run and how cancellation enters it."""

from collections.abc import Callable
from queue import SimpleQueue
from typing import Any, NamedTuple

from ocelot_lsp.base.errors import Cancelled


class Observer:
    """Subclass this to follow or stop a run. Both methods may be called from any thread."""

    def progress(self, message: str, fraction: float) -> None:
        """Hear that the run is doing `message`, and is about `fraction` (0 to 1) done."""

    def cancelled(self) -> bool:
        """Return True to end the run with `Cancelled`."""
        return False


class Errand(NamedTuple):
    """Work for a cluster. Its result comes back in `Director.replies`."""

    name: str
    work: Callable[[Any, Observer], object]  # it takes the request, and can be pickled
    request: Any


class Reply(NamedTuple):
    name: str  # of the errand
    result: object


class Director(Observer):
    """The observer of a run that has its process to itself, as the command line's does. Such a run may fork."""

    def __init__(self) -> None:
        self.cores = 1  # that the run may use now
        self.has_cluster = False
        self.replies: SimpleQueue[Reply] = SimpleQueue()
        self.has_results = False  # the user has been shown that a function is done
        self.wants_end = False  # the user has asked it to keep what is done, and to end
        self.is_wrapping_up = False  # the run is keeping what is done, so that wish no longer cancels it

    def delegate(self, errand: Errand) -> None:
        """Send an errand to the cluster, if it `has_cluster`."""

    def searched(self, line: str) -> None:
        """Hear the result of one function's search."""
        self.has_results = True

    def cancelled(self) -> bool:
        return self.wants_end and not self.is_wrapping_up


def stop_if_cancelled(observer: Observer | None) -> None:
    if observer and observer.cancelled():
        raise Cancelled


class Stoppable(Observer):
    """Passes another observer on. When one step of a run fails, `stop` ends those that run beside it."""

    def __init__(self, observer: Observer) -> None:
        self._observer = observer
        self._stopped = False

    def stop(self) -> None:
        self._stopped = True

    def progress(self, message: str, fraction: float) -> None:
        self._observer.progress(message, fraction)

    def cancelled(self) -> bool:
        return self._stopped or self._observer.cancelled()
