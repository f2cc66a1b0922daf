"""What a comparison of two versions came to, as the Python API returns it and as JSON."""

import json
from collections import Counter
from collections.abc import Iterable
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Literal

from ocelot_lsp.output.report import VERSION, counted

Verdict = Literal["differs", "equivalent", "undecided"]
Side = Literal["old", "new"]  # the version whose result a test expects

UNCHANGED = "nothing that it depends on has changed"


@dataclass(frozen=True)
class DifferenceReport:
    call: str
    place: str  # what differs; empty for the result, and for how the call ends
    old: str
    new: str
    line: int  # of the new source: the changed code that the call runs
    test: str = ""  # if one was written for it

    def __str__(self) -> str:
        was = f"before, {self.old}" if self.old.startswith("it ") else f"{self.place} was {self.old}".lstrip()
        return f"{self.call}: {was}{';' if self.old.startswith('it ') else ','} now {self.new}"


@dataclass(frozen=True)
class BranchCoverage:
    covered: int = 0
    branches: int = 0

    def __str__(self) -> str:
        return f"{self.covered} of {self.branches}"


@dataclass(frozen=True)
class FunctionComparison:
    name: str
    verdict: Verdict
    reason: str = ""
    difference: DifferenceReport | None = None
    mended: DifferenceReport | None = None  # an input on which only the old version faults
    inputs: int = 0  # that both versions ran
    old_coverage: BranchCoverage = BranchCoverage()
    new_coverage: BranchCoverage = BranchCoverage()

    @property
    def summary(self) -> str:
        if self.difference:
            return f"differs: {self.difference}"
        parts = [self.reason] if self.reason else []
        if self.inputs:
            has_branches = self.old_coverage.branches or self.new_coverage.branches
            covering = f", which cover {self.old_coverage} old branches and {self.new_coverage} new ones"
            parts.append(f"{self.inputs:,} inputs were tried{covering if has_branches else ''}")
        return f"{self.verdict}: {'; '.join(parts)}"


@dataclass(frozen=True)
class Comparison:
    source: Path
    root: Path
    baseline: str  # the old version's file or commit
    functions: tuple[FunctionComparison, ...]
    notes: tuple[str, ...] = ()
    test_file: Path | None = None  # if tests were written

    @property
    def differences(self) -> list[tuple[str, DifferenceReport]]:
        return [(each.name, each.difference) for each in self.functions if each.difference]


def totals(comparisons: Iterable[Comparison]) -> str:
    verdicts = Counter(each.verdict for comparison in comparisons for each in comparison.functions)
    differ = f"{verdicts['differs']} {'differs' if verdicts['differs'] == 1 else 'differ'}"
    rest = f"{verdicts['equivalent']} equivalent, {verdicts['undecided']} undecided"
    return f"{counted(verdicts.total(), 'function')}: {differ}, {rest}"


def comparisons_to_json(comparisons: Iterable[Comparison]) -> str:
    files, functions = [], []
    for each in comparisons:
        paths = {
            "source": str(each.source),
            "root": str(each.root),
            "test_file": each.test_file and str(each.test_file),
        }
        files.append({**paths, "baseline": each.baseline, "notes": list(each.notes)})
        functions += [{**asdict(function), "source": str(each.source)} for function in each.functions]
    return json.dumps({"version": VERSION, "files": files, "functions": functions}, indent=2) + "\n"
