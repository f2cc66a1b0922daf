"""The errors that users see. Each message names the cause and the next step."""

from collections.abc import Iterable
from difflib import get_close_matches


class OcelotError(Exception):
    """A file could not be given tests."""

    def __reduce__(self) -> tuple[object, ...]:
        """Errors travel between processes, and the arguments of a subclass need not be its message."""
        return _restored, (type(self), *self.args), vars(self)


def _restored(kind: type[OcelotError], *args: object) -> OcelotError:
    return kind.__new__(kind, *args)


class UsageError(OcelotError):
    """The request is wrong: an unknown function, a bad range, a misspelt setting."""


class Cancelled(OcelotError):
    """The observer asked to stop."""

    def __init__(self) -> None:
        super().__init__("Cancelled. No file was changed.")


class Untestable(OcelotError):
    """One function cannot be given tests. The other functions of its file go on."""


class NothingToTest(OcelotError):
    """The file defines no function. Among many files that is no failure."""


def describe_bug(error: Exception) -> str:
    return f"a bug in Ocelot: {error!r}. Please report it, with what PYTHONDEVMODE=1 makes this command print."


def did_you_mean(word: str, known: Iterable[str]) -> str:
    """Return a sentence that offers the nearest of `known`, with a leading space, or nothing."""
    nearest = get_close_matches(word, list(known), n=1, cutoff=0.5)
    return f" Did you mean '{nearest[0]}'?" if nearest else ""
