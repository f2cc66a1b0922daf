"""The errors that users see. Each message names the cause and the next step."""

import sys
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from difflib import get_close_matches

A_BUG = "a bug in Ocelot"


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


class BugInFile(OcelotError):
    """Ocelot has failed in a step that all functions of a file share."""

    def __init__(self, symptom: str) -> None:
        super().__init__(f"{A_BUG}: {symptom}. Please report it.")


class BugInFunctions(OcelotError):
    """Ocelot has failed on some functions. A generation sets them aside, and starts again for the others."""

    def __init__(self, problems: Mapping[str, str]) -> None:
        super().__init__(" ".join(f"No tests for {name}: {problem}" for name, problem in problems.items()))
        self.problems = dict(problems)


@contextmanager
def working_on(function: str) -> Iterator[None]:
    """Put an unexpected exception down to this function, so that it does not cost the rest of the file."""
    try:
        yield
    except (OcelotError, OSError):
        raise
    except Exception as error:
        if sys.flags.dev_mode:
            raise
        raise BugInFunctions({function: describe_bug(error)}) from error


def describe_bug(error: Exception) -> str:
    if isinstance(error, BugInFile):
        return str(error)
    return f"{A_BUG}: {error!r}. Please report it, with what PYTHONDEVMODE=1 makes this command print."


def is_bug(problem: str) -> bool:
    return problem.startswith(A_BUG)


def did_you_mean(word: str, known: Iterable[str]) -> str:
    """Return a sentence that offers the nearest of `known`, with a leading space, or nothing."""
    nearest = get_close_matches(word, list(known), n=1, cutoff=0.5)
    return f" Did you mean '{nearest[0]}'?" if nearest else ""
