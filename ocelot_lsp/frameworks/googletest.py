"""GoogleTest. Its tests are C++, so they can include a library's headers and not its sources."""

import re
from collections.abc import Sequence
from dataclasses import replace
from functools import cached_property
from pathlib import Path

from ocelot_lsp.base.observer import Observer
from ocelot_lsp.frameworks.framework import Framework, Selection
from ocelot_lsp.frameworks.results import SuiteRun, Verdict, stop_message
from ocelot_lsp.frameworks.syntax import ExpectedEnding, Head, Macro, Registration, RenderedTest, Syntax
from ocelot_lsp.frontend.tokens import Token
from ocelot_lsp.project.flags import Flags
from ocelot_lsp.project.project import Project
from ocelot_lsp.sandbox.sandbox import Sandbox, stopped_calls
from ocelot_lsp.testcase.model import TestCase
from ocelot_lsp.testcase.statements import Assert, AssertKind, Fail

_SECONDS = 300  # for one run; GoogleTest has no limit for a test
_ONLY_FOR_C = re.compile(r"-(std=.*|ansi|W(no-)?(error=)?(c\+\+-compat|.*prototypes|old-style.*|declaration-after.*))$")
_REPORT = re.compile(r"^\[ RUN +\] \w+\.(\w+)\n(.*?)(?:\[ +(OK|FAILED) +\] \w+\.\1\b|\Z)", re.MULTILINE | re.DOTALL)
_FAILURE = re.compile(r"^(.*):(\d+): Failure\n((?:.+\n?)*)", re.MULTILINE)
_ZEROED = re.compile(r" = \{0\};$", re.MULTILINE)
_FORMS = {
    AssertKind.SIGNED: "EQ({actual}, {expected})",
    AssertKind.UNSIGNED: "EQ({actual}, {expected})",
    AssertKind.TRUE: "TRUE({actual})",
    AssertKind.FALSE: "FALSE({actual})",
    AssertKind.NULL: "EQ({actual}, nullptr)",
    AssertKind.NOT_NULL: "NE({actual}, nullptr)",
    AssertKind.POINTER: "EQ((const void *)({actual}), (const void *)({expected}))",
    AssertKind.STRING: "STREQ({actual}, {expected})",
    AssertKind.BYTES: "BYTES_EQ({actual}, {expected}, {bound})",
    AssertKind.REAL: "NEAR({actual}, {expected}, {bound})",
    AssertKind.NAN: "TRUE(isnan({actual}))",
}


class GoogleTestSyntax(Syntax):
    template = "googletest.cc.j2"
    suffix = ".cc"
    first_word = "TEST"
    headers = ("<gtest/gtest.h>",)
    marks = re.compile(r"\bRUN_ALL_TESTS\s*\(")
    macros = {  # noqa: RUF012
        "ASSERT_EQ": Macro(AssertKind.SIGNED, (0, 1)),
        "ASSERT_TRUE": Macro(AssertKind.TRUE, (0,)),
        "ASSERT_FALSE": Macro(AssertKind.FALSE, (0,)),
        "ASSERT_STREQ": Macro(AssertKind.STRING, (0, 1)),
        "ASSERT_BYTES_EQ": Macro(AssertKind.BYTES, (0, 1), 2),
        "ASSERT_DOUBLE_EQ": Macro(AssertKind.REAL, (0, 1), size=8),
        "ASSERT_NEAR": Macro(AssertKind.REAL, (0, 1), 2, 8),
    }
    own_process_headers = ("stdio.h", "stdlib.h", "sys/wait.h", "unistd.h")

    def rendered(self, test: TestCase) -> RenderedTest:
        """C++ takes no 0 for a struct's first member if that is an enum."""
        rendered = super().rendered(test)
        declarations, body = (
            [_ZEROED.sub(" = {};", line) for line in lines] for lines in (rendered.declarations, rendered.body)
        )
        return replace(rendered, declarations=declarations, body=body)

    def opening(self, test: TestCase) -> list[str]:
        return ["RUN_IN_OWN_PROCESS();"] if test.needs_own_process else []

    def assertion(self, statement: Assert | Fail) -> str:
        if isinstance(statement, Fail):
            return f'FAIL() << "{statement.message}"'
        expected = statement.expected
        if statement.kind is AssertKind.REAL and not statement.bound:
            return f"ASSERT_DOUBLE_EQ({statement.actual}, {expected})"
        if statement.kind is AssertKind.UNSIGNED and expected.isdigit():
            expected += "u"  # or the compiler warns of mixed signs
        if statement.kind is AssertKind.BYTES and expected.startswith("(("):  # C++ has no compound literals
            listed = re.findall(r"0x(\w\w)", expected)
            expected = (
                '"' + "".join(f"\\x{digits}" for digits in listed) + r"\0" * (int(statement.bound) - len(listed)) + '"'
            )
        return "ASSERT_" + _FORMS[statement.kind].format(
            actual=statement.actual, expected=expected, bound=statement.bound
        )

    def assertion_in_helper(self, statement: Assert | Fail) -> str:
        """An ASSERT macro returns, which only a function with no result can do."""
        return self.assertion(statement).replace("ASSERT_", "EXPECT_", 1)

    def entries(self, block: str, body: str, tests: Sequence[str]) -> list[str]:
        return []  # a test registers itself

    def entry_line(self, entry: str) -> re.Pattern[str]:
        return re.compile("(?!)")

    def registration(self, text: str, stem: str) -> Registration:
        return Registration(len(text), len(text), "")

    def head_at(self, tokens: Sequence[Token], at: int) -> Head | None:
        words = [token.text for token in tokens[at + 1 : at + 7]]
        return Head(words[3], at + 6) if [*words[0:5:2], *words[5:]] == ["(", ",", ")", "{"] else None

    def expected_ending(self, test: str, tokens: Sequence[Token]) -> ExpectedEnding | None:
        return None


class GoogleTest(Framework):
    name = "googletest"
    title = "GoogleTest"
    package = "gtest"
    debian_package = "libgtest-dev g++"
    symbol = "RUN_ALL_TESTS"
    syntax = GoogleTestSyntax()
    more_libraries = Flags((("-l", "stdc++"),))

    def __init__(self, project: Project, text: str = "") -> None:
        super().__init__(replace(project, flags=project.flags.where(lambda flag: not _ONLY_FOR_C.match(flag[0]))), text)

    @cached_property
    def flags(self) -> Flags:
        return super().flags + self.more_libraries

    @property
    def shown_flags(self) -> str:
        return f"{super().shown_flags} -lstdc++"

    def selections(self, block: str, body: str, tests: Sequence[str]) -> list[Selection]:
        return [_only(tests)]

    def orders(self, tests: Sequence[str]) -> list[Selection]:
        return [_only(tests), {**_only(tests), "GTEST_SHUFFLE": "1", "GTEST_RANDOM_SEED": "1"}]

    def run(
        self, program: Path, file: str, sandbox: Sandbox, env: Selection, observer: Observer, *, seconds: int = 0
    ) -> SuiteRun:
        """A test that crashes ends the program, so that is run again without the tests that have had their turn."""
        verdicts: list[Verdict] = []
        errors = ""
        while True:
            done = "".join(f"*.{each.test}:" for each in verdicts)
            chosen = {"GTEST_FILTER": f"{env.get('GTEST_FILTER', '*')}-{done}"}
            process = sandbox.run(program, {**env, **chosen}, observer, _SECONDS)
            reports = list(_REPORT.finditer(process.output.decode(errors="replace")))
            verdicts += (_verdict(each, file, process.status, process.errors) for each in reports)
            errors += process.errors
            if not reports or reports[-1][3]:
                return SuiteRun(verdicts, replace(process, errors=errors))


def _only(tests: Sequence[str]) -> Selection:
    return {"GTEST_FILTER": ":".join(f"*.{name}" for name in tests)}


def _verdict(report: re.Match[str], file: str, status: int, errors: str) -> Verdict:
    name, output, outcome = report.groups()
    if outcome == "OK":
        return Verdict(name, "passed", None, "Passed")
    if failure := _FAILURE.search(output):
        line = int(failure[2]) if failure[1] == file else None
        return Verdict(name, "failed", line, " ".join(failure[3].split()), is_assertion=True)
    if stopped := stopped_calls(errors):
        return Verdict(name, "error", None, stop_message(stopped[-1]))
    return Verdict(name, "error", None, f"The test ended the program with status {status}")
