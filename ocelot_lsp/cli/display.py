"""What the command line shows: progress, lines and errors."""

import logging
import os
import signal
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path

from ocelot_lsp.base.log import log
from ocelot_lsp.base.observer import Director
from ocelot_lsp.base.text import printable


class _Terminal(Director):
    draw: Callable[[str, float], None] | None = None

    def progress(self, message: str, fraction: float) -> None:
        if self.draw:
            self.draw(message, fraction)

    def searched(self, line: str) -> None:
        super().searched(line)
        say(line)


@contextmanager
def progress_bar() -> Iterator[Director]:
    """It is drawn only on a terminal."""
    director = _Terminal()
    if not sys.stderr.isatty():
        yield director
        return
    from rich.console import Console
    from rich.progress import BarColumn, Progress, TextColumn, TimeElapsedColumn, TimeRemainingColumn

    times = TimeElapsedColumn(), TimeRemainingColumn(compact=True), TextColumn("left")
    columns = BarColumn(), *times, TextColumn("{task.description}", markup=False)
    with Progress(*columns, console=Console(stderr=True), transient=True, redirect_stdout=sys.stdout.isatty()) as bar:
        task = bar.add_task("", total=1.0)
        director.draw = lambda message, fraction: bar.update(task, description=message, completed=fraction)
        yield director


@contextmanager
def ending_on_interrupt(director: Director) -> Iterator[None]:
    """Have the first Ctrl+C ask the run to keep what is done, if anything is. A second one ends it at once."""

    def ask_to_end(*_: object) -> None:
        if not director.has_results:
            raise KeyboardInterrupt
        director.wants_end = True
        signal.signal(signal.SIGINT, before)

    before = signal.getsignal(signal.SIGINT)
    if before is signal.default_int_handler:
        signal.signal(signal.SIGINT, ask_to_end)
    try:
        yield
    finally:
        if before is signal.default_int_handler:
            signal.signal(signal.SIGINT, before)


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
