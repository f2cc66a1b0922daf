"""The files of results that options ask for, and the threshold of coverage."""

from collections.abc import Mapping
from pathlib import Path

from ocelot_lsp.base.errors import UsageError
from ocelot_lsp.base.files import check_writable
from ocelot_lsp.cli.display import say
from ocelot_lsp.project.database import COMMANDS_FILE
from ocelot_lsp.project.settings import FILE_NAME
from ocelot_lsp.project.sources import RANGES_SUFFIX


def check_places(*paths: Path | None) -> None:
    """Raise an error if a result cannot be written to its place, before any work is done."""
    given = [path for path in paths if path]
    for path in given:
        if str(path) == "-":
            raise UsageError("A report goes to a file, and not to standard output. Name a file in place of '-'.")
        if path.suffix in (".c", ".h", RANGES_SUFFIX) or path.name in (COMMANDS_FILE, FILE_NAME):
            raise UsageError(f"A report would replace {path}, which is the project's. Name another file.")
        if [other.resolve() for other in given].count(path.resolve()) > 1:
            raise UsageError(f"Two reports would go to {path}. Give each a file of its own.")
        check_writable(path.absolute())


def falls_short(least: float | None, percents: Mapping[str, float | None], *, is_measured: bool) -> bool:
    """Return whether the threshold of `--fail-under` is missed, and say how.

    `percents` has the covered share of each kind of goal, or None where the measured code has no such goals.
    """
    if least is None:
        return False
    if not is_measured:
        say(f"No source was measured, and --fail-under asks for {least:g}%")
        return True
    missed = {goals: percent for goals, percent in percents.items() if percent is not None and percent < least}
    for goals, percent in missed.items():
        say(f"{percent:g}% of the {goals} are covered, and --fail-under asks for {least:g}%")
    return bool(missed)
