"""What a run of a suite came to, in any framework."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

from ocelot_lsp.base.process import Finished
from ocelot_lsp.sandbox.sandbox import stopped_calls

MAX_SECONDS = 3600  # for one suite; each test has a limit of its own


@dataclass(frozen=True)
class Verdict:
    test: str
    status: Literal["passed", "failed", "error"]
    line: int | None  # where it failed or last passed, if that is in the file of tests
    message: str
    case: str = ""  # the group that the framework reports it under
    is_assertion: bool = False  # the message is that of an assertion
    exit_status: int | None = None  # if it ended by exiting when it should not have, or with another status
    has_returned: bool = False  # although it was expected to exit or to raise a signal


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
            return stop_message(stopped[-1])
        return f"it ended with status {self.process.status}: {self.process.complaint}"


def stop_message(call: str) -> str:
    return f"Ocelot stopped {call}, which reaches outside the scratch folder"
