"""Check, which forks for each test and groups tests into test cases."""

import re
from collections.abc import Iterator, Sequence
from pathlib import Path

from ocelot_lsp.base.observer import Observer
from ocelot_lsp.frameworks.check_log import verdicts_in
from ocelot_lsp.frameworks.check_suite_function import suite_function
from ocelot_lsp.frameworks.framework import Framework, Selection
from ocelot_lsp.frameworks.results import MAX_SECONDS, SuiteRun
from ocelot_lsp.frameworks.syntax import ExpectedEnding, Head, Macro, Registration, Syntax
from ocelot_lsp.frontend.snippets import CallText, calls_in, shown
from ocelot_lsp.frontend.tokens import Token, identifiers
from ocelot_lsp.sandbox.sandbox import Sandbox, stopped_calls
from ocelot_lsp.testcase.model import Exits, TestCase
from ocelot_lsp.testcase.statements import Assert, AssertKind, Fail, Statement

_REALS = {4: "float", 8: "double", 16: "ldouble"}
_NAMES = {
    AssertKind.SIGNED: "int_eq",
    AssertKind.UNSIGNED: "uint_eq",
    AssertKind.POINTER: "ptr_eq",
    AssertKind.NULL: "ptr_null",
    AssertKind.NOT_NULL: "ptr_nonnull",
    AssertKind.STRING: "str_eq",
    AssertKind.BYTES: "mem_eq",
}
_ADDING_TEST = re.compile(r"tcase_add_\w*test\w*")
_CASE_NAME = re.compile(r'\btcase_create\s*\(\s*"([^"\\\n]*)"')
_RUNNER_LINE = re.compile(r"^.*\bsrunner_create\s*\(\s*(\w+)\s*\)", re.MULTILINE)
_ADDING_LINE = re.compile(r"^([ \t]*)suite_add_tcase\s*\(\s*(\w+)\s*,.*;.*\n", re.MULTILINE)


def _macros() -> Iterator[tuple[str, Macro]]:
    yield from ((name, Macro(AssertKind.TRUE, (0,))) for name in ("ck_assert", "ck_assert_msg"))
    for kind, name in (*_NAMES.items(), (AssertKind.STRING, "pstr_eq")):
        values = (0,) if kind in (AssertKind.NULL, AssertKind.NOT_NULL) else (0, 1)
        yield f"ck_assert_{name}", Macro(kind, values, 2 if kind is AssertKind.BYTES else None)
    for size, name in _REALS.items():
        yield f"ck_assert_{name}_eq", Macro(AssertKind.REAL, (0, 1), size=size)
        yield f"ck_assert_{name}_eq_tol", Macro(AssertKind.REAL, (0, 1), 2, size)
        yield f"ck_assert_{name}_nan", Macro(AssertKind.NAN, (0,), size=size)


def _tcase_of(block: str) -> str:
    """Return the name of the function that registers a block's tests."""
    function, _, number = block.partition("-")
    return f"{function}_tcase{number}"


class CheckSyntax(Syntax):
    template = "check.c.j2"
    first_word = "START_TEST"
    headers = ("<check.h>",)
    marks = re.compile(r"\b(START_TEST|suite_create)\s*\(")
    macros = dict(_macros())  # noqa: RUF012
    local_names = frozenset({"suite", "tcase"})
    frame_words = local_names | {"runner", "failed"}
    included_headers = ("float.h", "math.h", "stdint.h", "string.h")
    registers_in_block = isolates_tests = True

    def body_of(self, test: TestCase) -> Sequence[Statement]:
        if test.outcome == Exits(0):  # a test that returns exits with 0 too
            return *test.body, Fail(f"{test.description.function} returned")
        return test.body

    def assertion(self, statement: Assert | Fail) -> str:
        if isinstance(statement, Fail):
            return f'ck_abort_msg("{statement.message}")'
        if statement.kind is AssertKind.TRUE:
            return f"ck_assert({statement.actual})"
        if statement.kind is AssertKind.FALSE:
            return f"ck_assert(!{statement.actual})"
        if statement.kind is AssertKind.NAN:
            name = f"{_REALS[statement.size]}_nan"
        elif statement.kind is AssertKind.REAL:
            name = f"{_REALS[statement.size]}_{'eq_tol' if statement.bound else 'eq'}"
        else:
            name = _NAMES[statement.kind]
        return f"ck_assert_{name}({', '.join(filter(None, (statement.actual, statement.expected, statement.bound)))})"

    def block_fields(self, block: str) -> dict[str, str]:
        return {"tcase": _tcase_of(block)}

    def main_fields(self, entries: Sequence[str]) -> dict[str, object]:
        return {"tcases": entries}

    def exit_status(self, status: int) -> str:
        """Check compares the status as a signed character."""
        return f"(signed char){status}" if status > 127 else str(status)

    def entries(self, block: str, body: str, tests: Sequence[str]) -> list[str]:
        return [_tcase_of(block)] if _tcase_of(block) in identifiers(body) else []

    def entry_line(self, entry: str) -> re.Pattern[str]:
        return re.compile(rf"^[ \t]*suite_add_tcase\([^,\n]+, {re.escape(entry)}\(\)\);\r?\n", re.MULTILINE)

    def registration(self, text: str, stem: str) -> Registration:
        if found := suite_function(text, stem):
            return found
        raise ValueError("function that calls suite_create or suite_add_tcase")

    def registration_in_main(self, body: str) -> Registration:
        if adding := _ADDING_LINE.search(body):
            return Registration(0, adding.start(), f"{adding[1]}suite_add_tcase({adding[2]}, {{}}());\n")
        if runner := _RUNNER_LINE.search(body):
            return Registration(0, runner.start(), f"    suite_add_tcase({runner[1]}, {{}}());\n")
        raise ValueError("suite_add_tcase line")

    def head_at(self, tokens: Sequence[Token], at: int) -> Head | None:
        if at + 4 < len(tokens):
            return Head(tokens[at + 2].text, at + 4, "END_TEST")
        return None

    def is_registrar(self, tokens: Sequence[Token]) -> bool:
        return any(token.text == "tcase_create" for token in tokens)

    def registered(self, tokens: Sequence[Token]) -> list[tuple[str, CallText]]:
        calls = calls_in(tokens, _ADDING_TEST)
        return [(shown(call.arguments[1]), call) for call in calls if len(call.arguments) > 1]

    def expected_ending(self, test: str, tokens: Sequence[Token]) -> ExpectedEnding | None:
        for name, call in self.registered(tokens):
            if name == test and call.name.text in ("tcase_add_exit_test", "tcase_add_test_raise_signal"):
                return ExpectedEnding(call.name.text == "tcase_add_exit_test", call.arguments[-1])
        return None


class Check(Framework):
    name = package = debian_package = "check"
    title = "Check"
    oldest_version = "0.11"  # for ck_assert_double_eq, ck_assert_mem_eq and ck_assert_ptr_null
    symbol = "suite_create"
    syntax = CheckSyntax()

    def selections(self, block: str, body: str, tests: Sequence[str]) -> list[Selection]:
        """Select each test case of the block. The user may have renamed the block's test case, or added another."""
        return [{"CK_RUN_CASE": name} for name in _CASE_NAME.findall(body) or [block]]

    def selection_of_all(self, tests: Sequence[str]) -> Selection:
        return {}

    def run(
        self, program: Path, file: str, sandbox: Sandbox, env: Selection, observer: Observer, *, seconds: int = 0
    ) -> SuiteRun:
        log = sandbox.own / "log"
        log.write_bytes(b"")
        settings = {"CK_FORK": "yes", "CK_VERBOSITY": "silent", "CK_LOG_FILE_NAME": str(log)}
        if seconds:
            settings["CK_DEFAULT_TIMEOUT"] = str(seconds)
        process = sandbox.run(program, {**settings, **env}, observer, MAX_SECONDS)
        stopped = iter(stopped_calls(process.errors))
        return SuiteRun(list(verdicts_in(log.read_text(errors="replace"), file, stopped)), process)
