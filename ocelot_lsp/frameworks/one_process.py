"""What Unity and cmocka have in common: they run all tests in one process, and `main` lists each test.

A test that has to end its process, or that meets state which cannot be put back, starts with a macro that forks.
Ocelot's own runs link templates/test_runner.c.j2 in, which selects tests and outlives one that crashes.
"""

import re
import signal
from abc import abstractmethod
from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path
from typing import ClassVar

from ocelot_lsp.base.cache import cached
from ocelot_lsp.base.errors import OcelotError
from ocelot_lsp.base.observer import Observer
from ocelot_lsp.base.process import run
from ocelot_lsp.base.templates import Templates
from ocelot_lsp.frameworks.framework import Framework, Selection
from ocelot_lsp.frameworks.results import MAX_SECONDS, SuiteRun, Verdict, stop_message
from ocelot_lsp.frameworks.syntax import ExpectedEnding, Syntax
from ocelot_lsp.frontend.snippets import calls_in, shown
from ocelot_lsp.frontend.tokens import Token
from ocelot_lsp.project.dependencies import read_by_compiler
from ocelot_lsp.project.flags import Flags
from ocelot_lsp.sandbox.sandbox import Sandbox, stopped_calls
from ocelot_lsp.testcase.model import Exits, Signals, TestCase

_EXPECTING = re.compile(r"EXPECT_(EXIT|SIGNAL)")
_REPORT = re.compile(r"^@ocelot begin (\S+)\n(.*?)(?:^@ocelot ended (\d+) (\d+)$|\Z)", re.MULTILINE | re.DOTALL)
_RETURNED = re.compile(r"^@ocelot returned (\d+)$", re.MULTILINE)
_OWN_PROCESS = re.compile(r"The test (?:returned|exited with status (\d+)|was ended by signal (\d+))")


class OneProcessSyntax(Syntax):
    test_prefix = "test_"
    own_names = frozenset({"in_own_process", "ending_of", "assert_ending", "TEST_RETURNED", "TEST_FAILED", "BY_SIGNAL"})
    frame_words = frozenset(
        {"message", "ending", "status", "test", "tests", "RESET_VARIABLE", "EXPECT_EXIT", "EXPECT_SIGNAL"}
    )
    own_process_headers = ("signal.h", "stdio.h", "stdlib.h", "sys/wait.h", "unistd.h")

    def opening(self, test: TestCase) -> list[str]:
        if isinstance(test.outcome, Exits):
            return [f"EXPECT_EXIT({test.name}, {test.outcome.status});"]
        if isinstance(test.outcome, Signals):
            return [f"EXPECT_SIGNAL({test.name}, {test.outcome.signal});"]
        if test.needs_own_process:
            return [f"RUN_IN_OWN_PROCESS({test.name});"]
        return [f"memset(&{stub}, 0, sizeof {stub});" for stub in test.stubs]

    def entries(self, block: str, body: str, tests: Sequence[str]) -> list[str]:
        return list(tests)

    def expected_ending(self, test: str, tokens: Sequence[Token]) -> ExpectedEnding | None:
        for call in calls_in(tokens, _EXPECTING):
            if shown(call.arguments[0]) == test:
                return ExpectedEnding(call.name.text == "EXPECT_EXIT", call.arguments[-1])
        return None


class OneProcessFramework(Framework):
    wrapped: ClassVar[tuple[str, ...]]  # the library's functions that the runner stands in for

    @abstractmethod
    def failure_in(self, output: str) -> tuple[str, int, str] | None:
        """Return the file, the line and the message of the first failure in what a test printed."""

    def runner_flags(self, scratch: Path) -> Flags:
        source = scratch / f"{self.name}-runner.c"
        source.write_text(Templates().render("test_runner.c.j2", framework=self.name))
        runner = self._compiled(source, scratch, source.read_text())
        return Flags(((str(runner),), *((f"-Wl,--wrap={name}",) for name in self.wrapped)))

    def _compiled(self, source: Path, scratch: Path, text: str = "") -> Path:
        """Compile a file of the framework's, or the runner, whose `text` is given.

        The project's macros apply. Its folders are searched last, so that its headers hide none of the system's.
        """
        compiler, target = self.project.compiler, scratch / f"{source.stem}.o"
        own = (
            ("-idirafter", flag[1]) if flag[0] in ("-I", "-isystem") else flag
            for flag in self.project.flags.harmless.items
        )
        flags = Flags(tuple(own)) + self.flags.compiling
        arguments = ["-c", "-w", "-fPIC", "-g1", *flags.where(lambda flag: flag[0] != "-include").words()]

        def make() -> bytes:
            result = run([*compiler.command, *arguments, "-std=gnu11", source, "-o", target], cwd=scratch)
            if result.status:
                raise OcelotError(f"{self.title} does not compile: {result.complaint}. Check its folder and flags.")
            return target.read_bytes()

        read = read_by_compiler(compiler, flags, source)
        contents = (content for path, content in read.files if not path.startswith(str(scratch))) if read else ()
        target.write_bytes(cached([compiler.identity, *arguments, text, *contents], make) if read else make())
        return target

    def selections(self, block: str, body: str, tests: Sequence[str]) -> list[Selection]:
        return [_only(tests)]

    def in_one_process(self) -> Selection:
        return {"OCELOT_ORDER": "forwards"}

    def orders(self, tests: Sequence[str]) -> list[Selection]:
        return [{"OCELOT_ORDER": order, **_only(tests)} for order in ("forwards", "backwards")]

    def run(
        self, program: Path, file: str, sandbox: Sandbox, env: Selection, observer: Observer, *, seconds: int = 0
    ) -> SuiteRun:
        process = sandbox.run(program, {"OCELOT_SECONDS": str(seconds or 4), **env}, observer, MAX_SECONDS)
        output, stopped = process.output.decode(errors="replace"), iter(stopped_calls(process.errors))
        verdicts = [self._verdict(each, file, stopped) for each in _REPORT.finditer(output)]
        return SuiteRun(verdicts, replace(process, errors=process.errors + output))  # the runner has joined the two

    def _verdict(self, report: re.Match[str], file: str, stopped: Iterator[str]) -> Verdict:
        name, output, status, number = report[1], report[2], int(report[3] or 0), int(report[4] or 0)
        returned = _RETURNED.search(output)
        if returned and returned[1] != "0":
            place, line, message = self.failure_in(output) or ("", 0, "It failed")
            ending = _OWN_PROCESS.search(message)
            if ending and ending[2] == str(signal.SIGSYS.value):
                message = stop_message(next(stopped, "a system call"))
            return Verdict(
                name,
                "error" if ending else "failed",
                line if place == file and not ending else None,
                message,
                is_assertion=not ending,
                exit_status=int(ending[1]) if ending and ending[1] else None,
                has_returned=bool(ending and not (ending[1] or ending[2])),
            )
        if number == signal.SIGSYS:
            return Verdict(name, "error", None, stop_message(next(stopped, "a system call")))
        if number == signal.SIGALRM:
            return Verdict(name, "error", None, "The test ran out of time")
        if number:
            return Verdict(name, "error", None, f"The test was ended by signal {number} ({signal.strsignal(number)})")
        if report[3] is None:
            return Verdict(name, "error", None, "The test ended the whole program")
        if status or not returned:
            return Verdict(name, "error", None, f"The test exited with status {status}", exit_status=status)
        return Verdict(name, "passed", None, "Passed")


def _only(tests: Sequence[str]) -> Selection:
    return {"OCELOT_TESTS": f" {' '.join(tests)} "}
