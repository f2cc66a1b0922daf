"""The time and the peak memory of a command, with all the processes that it starts."""

import os
import select
import subprocess
import time
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path


@dataclass(frozen=True)
class Measured:
    seconds: float
    megabytes: float


def family(process: int) -> list[int]:
    members = [process]
    for member in members:
        try:
            for listing in Path(f"/proc/{member}/task").glob("*/children"):
                members += map(int, listing.read_text().split())
        except OSError:
            continue
    return members


def megabytes(processes: Sequence[int]) -> float:
    """The sum of their proportional set sizes."""
    total = 0
    for process in processes:
        try:
            total += int(Path(f"/proc/{process}/smaps_rollup").read_text().partition("\nPss:")[2].split()[0])
        except (OSError, IndexError):
            continue
    return total / 1024


def measured(
    command: Sequence[str | Path], folder: Path, environment: Mapping[str, str], log: Path | None = None
) -> Measured:
    started, peak = time.monotonic(), 0.0
    with (
        (log or Path(os.devnull)).open("w") as output,
        subprocess.Popen(command, cwd=folder, env=os.environ | dict(environment), stdout=output) as child,
    ):
        ending = os.pidfd_open(child.pid)  # waiting on it, unlike a sleep, adds nothing to a short command's time
        while child.poll() is None:
            peak = max(peak, megabytes(family(child.pid)))
            select.select([ending], [], [], min(0.02 + (time.monotonic() - started) / 100, 0.5))
        os.close(ending)
    return Measured(time.monotonic() - started, peak)
