"""How progress leaves a run and how cancellation enters it."""

from ocelot_lsp.base.errors import Cancelled


class Observer:
    """Subclass this to follow or stop a run. Both methods may be called from any thread."""

    def progress(self, message: str, fraction: float) -> None:
        """Hear that the run is doing `message`, and is about `fraction` (0 to 1) done."""

    def cancelled(self) -> bool:
        """Return True to end the run with `Cancelled`."""
        return False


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
