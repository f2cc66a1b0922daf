"""What the command line shows: progress, lines and errors."""

import logging
import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from ocelot_lsp.base.log import log
from ocelot_lsp.base.observer import Observer
from ocelot_lsp.base.text import printable


@contextmanager
def progress_bar() -> Iterator[Observer]:
    """It is drawn only on a terminal."""
    if not sys.stderr.isatty():
        yield Observer()
        return
    from rich.console import Console
    from rich.progress import BarColumn, Progress, TextColumn, TimeElapsedColumn

    columns = BarColumn(), TimeElapsedColumn(), TextColumn("{task.description}", markup=False)
    with Progress(*columns, console=Console(stderr=True), transient=True, redirect_stdout=sys.stdout.isatty()) as bar:
        task = bar.add_task("", total=1.0)

        class Drawn(Observer):
            def progress(self, message: str, fraction: float) -> None:
                bar.update(task, description=message, completed=fraction)

        yield Drawn()


def complain(error: Exception | str) -> None:
    print(printable(f"ocelot: error: {error}"), file=sys.stderr)


def note(text: str) -> None:
    say(f"note: {text}")


def say(line: str) -> None:
    print(printable(line), flush=True)


def near(path: Path) -> str:
    return min(str(path), os.path.relpath(path), key=len)


def show_log(_context: object, _option: object, is_verbose: bool) -> None:
    """Send the log to standard error. Click calls this for `-v`."""
    if is_verbose:
        log.addHandler(logging.StreamHandler())
        log.setLevel(logging.INFO)
