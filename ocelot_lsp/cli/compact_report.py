"""The compact report of `ocelot generate --summary`: the totals, and only what someone has to act on."""

import json
import os
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from ocelot_lsp.base.errors import OcelotError
from ocelot_lsp.base.files import write_atomically
from ocelot_lsp.output.report import FunctionReport, Report, Tally

VERSION = 1


@dataclass
class CompactReport:
    """Collects the outcome of a run. Unlike the full report, it is also written when the run fails."""

    path: Path | None
    reports: list[Report] = field(default_factory=list)
    errors: list[dict[str, str | None]] = field(default_factory=list)

    def add_error(self, error: OcelotError, source: Path | None = None) -> None:
        self.errors.append({"source": os.path.relpath(source) if source else None, "message": str(error)})

    def write(self, status: int) -> None:
        if self.path:
            write_atomically(self.path, (json.dumps(self._document(status), indent=2) + "\n").encode())

    def _functions(self) -> Iterator[tuple[dict[str, str], FunctionReport]]:
        """Yield each function, after the fields that name it."""
        for report in self.reports:
            for function in report.functions:
                yield {"source": os.path.relpath(report.source), "function": function.name}, function

    def _document(self, status: int) -> dict[str, Any]:
        functions = list(self._functions())
        tally = Tally.of(function for _, function in functions)
        return {
            "version": VERSION,
            "status": status,
            "functions": tally.functions,
            "tested_functions": tally.tested,
            "tests": tally.tests,
            "new_tests": sum(function.new_tests for _, function in functions),
            "branches": {"covered": tally.covered, "unreachable": tally.dead, "open": tally.open},
            "errors": sorted(self.errors, key=lambda error: error["source"] or ""),
            "failures": [
                {
                    "test_file": os.path.relpath(failure.test_file or report.test_file),
                    "line": failure.line,
                    "function": failure.function,
                    "test": failure.test,
                    "message": failure.detail,
                }
                for report in self.reports
                for failure in report.failures
            ],
            "findings": [
                {**names, "line": finding.line, "kind": finding.kind, "input": finding.input}
                for names, function in functions
                for finding in function.findings
            ],
            "untested": [{**names, "problem": function.problem} for names, function in functions if function.problem],
            "open": [{**names, "lines": lines} for names, function in functions if (lines := _open_lines(function))],
            "warnings": list(dict.fromkeys(text for report in self.reports for text in report.warnings)),
        }


def _open_lines(function: FunctionReport) -> list[int]:
    """Return the lines with open goals. A function without tests is listed once, as untested."""
    if function.problem:
        return []
    return sorted({goal.line for goal in function.goals if goal.status == "open"})
