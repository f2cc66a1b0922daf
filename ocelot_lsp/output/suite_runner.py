"""Runs a Check program in a sandbox, and reads its log."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from ocelot_lsp.base.observer import Observer
from ocelot_lsp.base.process import Finished
from ocelot_lsp.sandbox.sandbox import Sandbox, stopped_calls

_MAX_SECONDS = 3600  # for one suite; Check has a limit for each test
_RESULT = re.compile(r"^(.*?):(-?\d+):([PFE]):([^:\n]*):([^:\n]+):\d+: ", re.MULTILINE)
_STATUSES = {"P": "passed", "F": "failed", "E": "error"}
_STOPPED_BY_SIGNAL = "(Bad system call)"


@dataclass(frozen=True)
class Verdict:
    """What Check says of one test."""

    test: str
    status: str  # "passed", "failed" or "error"
    line: int | None  # the last one that it passed, if that is in the file of tests
    message: str
    case: str = ""


@dataclass(frozen=True)
class SuiteRun:
    verdicts: Sequence[Verdict]
    process: Finished

    @property
    def problem(self) -> str:
        """Why the program failed, if no test explains that."""
        if not self.process.status or any(verdict.status != "passed" for verdict in self.verdicts):
            return ""
        if stopped := stopped_calls(self.process.errors):
            return _stop_message(stopped[-1])
        return f"it ended with status {self.process.status}: {self.process.complaint}"


def run_suite(program: Path, file: str, sandbox: Sandbox, env: Mapping[str, str], observer: Observer) -> SuiteRun:
    """`file` is the file of tests, as the compiler was given it."""
    log = sandbox.own / "log"
    log.write_bytes(b"")
    settings = {"CK_FORK": "yes", "CK_VERBOSITY": "silent", "CK_LOG_FILE_NAME": str(log)}
    process = sandbox.run(program, {**settings, **env}, observer, _MAX_SECONDS)
    stopped, verdicts = iter(stopped_calls(process.errors)), []
    for verdict in _verdicts_in(log.read_bytes(), file):
        if _STOPPED_BY_SIGNAL in verdict.message:
            verdicts.append(replace(verdict, message=_stop_message(next(stopped, "a system call"))))
        else:
            verdicts.append(verdict)
    return SuiteRun(verdicts, process)


def _stop_message(call: str) -> str:
    return f"Ocelot stopped {call}, which reaches outside the scratch folder"


def _verdicts_in(log: bytes, file: str) -> list[Verdict]:
    results = log.decode(errors="replace").rpartition("\nResults for all suites run:")[0]
    found = list(_RESULT.finditer(results))
    return [
        Verdict(
            each[5], _STATUSES[each[3]], int(each[2]) if each[1] == file else None, results[each.end() : end], each[4]
        )
        for each, end in zip(found, [*(later.start() - 1 for later in found[1:]), len(results)], strict=False)
    ]
