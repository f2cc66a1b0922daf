"""`runs.csv`: a row for each finished run. It is only ever added to, which is what lets an experiment resume."""

import csv
import io
from dataclasses import astuple, dataclass, fields
from pathlib import Path

from ocelot_lsp.base.errors import UsageError
from ocelot_lsp.base.files import read_text

FILE_NAME = "runs.csv"


@dataclass(frozen=True)
class Trial:
    """What identifies a run."""

    source: str  # from the experiment's folder
    function: str
    strategy: str
    seed: int
    setup: str  # a hash of the source's text and of every setting, so that unlike runs are never mixed


@dataclass(frozen=True)
class RunRecord:
    trial: Trial
    branches: int
    covered: int
    budget: int
    evaluations: int
    seconds: float
    curve: tuple[tuple[int, int], ...]  # after how many evaluations how many branches were covered

    @property
    def coverage(self) -> float:
        """A function with no branches is covered by one call."""
        return self.share(self.covered) if self.curve else 0.0

    def share(self, covered: int) -> float:
        return covered / self.branches if self.branches else 1.0


_COLUMNS = [
    *(field.name for field in fields(Trial)),
    *("branches", "covered", "budget", "evaluations", "seconds", "curve", "coverage"),
]


class Records:
    def __init__(self, folder: Path) -> None:
        self.path = folder / FILE_NAME
        self._text = read_text(self.path) if self.path.exists() else ""
        rows = list(csv.reader(io.StringIO(self._text, newline="")))
        if rows and rows[0] != _COLUMNS:
            raise UsageError(f"{self.path} is not the table of an experiment. Choose another folder.")
        self.known = {record.trial: record for record in map(_parsed, rows[1:]) if record}

    def add(self, record: RunRecord) -> None:
        curve = " ".join(f"{evaluations}/{covered}" for evaluations, covered in record.curve)
        with self.path.open("a", newline="", encoding="utf-8", errors="backslashreplace") as file:
            file.write("" if self._text[-1:] in ("", "\n") else "\n")  # after a row that was cut off
            writer = csv.writer(file, lineterminator="\n")
            writer.writerows([] if self._text else [_COLUMNS])
            writer.writerow([*astuple(record.trial), *astuple(record)[1:-1], curve, f"{record.coverage:.4f}"])
        self._text = "\n"
        self.known[record.trial] = record


def _parsed(row: list[str]) -> RunRecord | None:
    """Return the row's record, or None if it was cut off or damaged. Its run is made again."""
    try:
        source, function, strategy, seed, setup, branches, covered, budget, evaluations, seconds, curve, _ = row
        points = tuple((int(at), int(count)) for at, count in (point.split("/") for point in curve.split()))
        trial = Trial(source, function, strategy, int(seed), setup)
        return RunRecord(trial, int(branches), int(covered), int(budget), int(evaluations), float(seconds), points)
    except ValueError:
        return None
