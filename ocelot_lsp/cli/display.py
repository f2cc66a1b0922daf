"""What the command line shows: progress, a summary, and errors."""

import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from ocelot_lsp.base.observer import Observer
from ocelot_lsp.output.report import Report

_MOST_OPEN_GOALS = 10  # shown for one function; the report has them all


@contextmanager
def progress_bar() -> Iterator[Observer]:
    """It is drawn only on a terminal."""
    if not sys.stderr.isatty():
        yield Observer()
        return
    from rich.console import Console
    from rich.progress import BarColumn, Progress, TextColumn, TimeElapsedColumn

    columns = BarColumn(), TimeElapsedColumn(), TextColumn("{task.description}", markup=False)
    with Progress(*columns, console=Console(stderr=True), transient=True) as bar:
        task = bar.add_task("", total=1.0)

        class Drawn(Observer):
            def progress(self, message: str, fraction: float) -> None:
                bar.update(task, description=message, completed=fraction)

        yield Drawn()


def show_report(report: Report) -> None:
    for function in report.functions:
        say(f"{function.name}: {function.summary}")
        goals = [goal for goal in function.goals if goal.status == "open" and not function.problem]
        for goal in goals[:_MOST_OPEN_GOALS] if len(report.functions) == 1 else ():
            say(f"  {_near(report.source)}:{goal.line}: {goal.text}: {goal.reason}")
        for finding in (*function.findings, *(function.cautions if len(report.functions) == 1 else ())):
            level = "caution" if finding.is_caution else "finding"
            say(f"  {_near(report.source)}:{finding.line}: {level}: with {finding.input}, {finding.message}")
    for note in report.notes:
        say(f"note: {note}")
    if not any(function.model for function in report.functions):
        say("With no examples, the assertions record what the code does today, right or wrong.")
    say(f"Wrote {_near(report.test_file)}")
    if report.findings_file:
        say(f"Wrote {_near(report.findings_file)}, whose tests fail")


def complain(error: Exception | str) -> None:
    print(_printable(f"ocelot: error: {error}"), file=sys.stderr)


def say(line: str) -> None:
    print(_printable(line))


def _printable(text: str) -> str:
    """Control characters from a source or a path do not reach the terminal."""
    return "".join(char if char.isprintable() else "?" for char in text)


def _near(path: Path) -> str:
    return min(str(path), os.path.relpath(path), key=len)
