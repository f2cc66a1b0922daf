"""cmocka, whose `main` holds an array of the tests."""

import re
from collections.abc import Sequence

from ocelot_lsp.frameworks.functions import start_of_definition_at
from ocelot_lsp.frameworks.one_process import OneProcessFramework, OneProcessSyntax
from ocelot_lsp.frameworks.syntax import Head, Macro, Registration
from ocelot_lsp.frontend.c_text import masked
from ocelot_lsp.frontend.snippets import line_end
from ocelot_lsp.frontend.tokens import Token
from ocelot_lsp.testcase.statements import Assert, AssertKind, Fail

_NAMES = {
    AssertKind.SIGNED: "assert_int_equal",
    AssertKind.TRUE: "assert_true",
    AssertKind.FALSE: "assert_false",
    AssertKind.NULL: "assert_null",
    AssertKind.NOT_NULL: "assert_non_null",
    AssertKind.POINTER: "assert_ptr_equal",
    AssertKind.STRING: "assert_string_equal",
    AssertKind.BYTES: "assert_memory_equal",
}
_ARRAY = re.compile(r"\bstruct\s+CMUnitTest\s+\w+\s*\[\s*\]\s*=\s*\{")
_FAILURE = re.compile(r"\[  ERROR   \] --- (.*?)\n?\[   LINE   \] --- (.*?):(\d+): error", re.DOTALL)
_ABORTED = re.compile(r"\[  ERROR   \] --- (.*)|ERROR: (.*)")


def _macro(kind: AssertKind) -> Macro:
    has_expected = _NAMES[kind].endswith("_equal")
    return Macro(kind, (0, 1) if has_expected else (0,), 2 if kind is AssertKind.BYTES else None)


class CmockaSyntax(OneProcessSyntax):
    template = "cmocka.c.j2"
    first_word = "static"
    headers = ("<setjmp.h>", "<stdarg.h>", "<stddef.h>", "<stdint.h>", "<cmocka.h>")
    marks = re.compile(r"\bcmocka_(unit_test|run_group_tests)\w*\s*\(")
    # cmocka 1.1.5 compares no doubles, so the file defines the last of these itself.
    macros = {name: _macro(kind) for kind, name in _NAMES.items()} | {
        "assert_real_equal": Macro(AssertKind.REAL, (0, 1), 2, 8)
    }
    set_up_name = "set_up"
    own_names = OneProcessSyntax.own_names | {set_up_name}
    included_headers = ("stdarg.h", "stdint.h")

    def assertion(self, statement: Assert | Fail) -> str:
        if isinstance(statement, Fail):
            return f'fail_msg("{statement.message}")'
        if statement.kind is AssertKind.NAN:
            return f"assert_true(isnan({statement.actual}))"
        if statement.kind is AssertKind.REAL:
            return f"assert_real_equal({statement.actual}, {statement.expected}, {statement.bound or 0})"
        name = _NAMES[AssertKind.SIGNED if statement.kind is AssertKind.UNSIGNED else statement.kind]
        return f"{name}({', '.join(filter(None, (statement.actual, statement.expected, statement.bound)))})"

    def entry_line(self, entry: str) -> re.Pattern[str]:
        return re.compile(rf"^[ \t]*cmocka_unit_test\w*\s*\(\s*{re.escape(entry)}\b[^()]*\),[ \t]*\r?\n", re.MULTILINE)

    def registration(self, text: str, stem: str) -> Registration:
        """New tests come first, before the user's own have changed any state."""
        code = masked(text)
        if not (array := _ARRAY.search(code)):
            raise ValueError("array of struct CMUnitTest")
        start, below = start_of_definition_at(text, array.start()), line_end(text, array.end())
        if code[array.end() : below].strip():
            return Registration(start, array.end(), " cmocka_unit_test({}),")
        indent = text[below : len(text) - len(text[below:].lstrip(" \t"))]
        return Registration(start, below, f"{indent}cmocka_unit_test({{}}),\n")

    def registration_in_main(self, body: str) -> Registration:
        found = self.registration(body, "")
        if "set_up)" not in body:
            return found
        return Registration(found.start, found.at, found.pattern.replace("({})", "_setup({}, set_up)"))

    def head_at(self, tokens: Sequence[Token], at: int) -> Head | None:
        words = [token.text for token in tokens[at : at + 10]]
        shape = [*words[:2], *words[3:7], *words[8:]]
        if shape == ["static", "void", "(", "void", "*", "*", ")", "{"] and words[2].startswith("test"):
            return Head(words[2], at + 9)
        return None


class Cmocka(OneProcessFramework):
    name = title = package = "cmocka"
    symbol = "_cmocka_run_group_tests"
    debian_package = "libcmocka-dev"
    syntax = CmockaSyntax()
    wrapped = ("_cmocka_run_group_tests",)

    def failure_in(self, output: str) -> tuple[str, int, str] | None:
        """`fail_msg` prints its text apart, and a test in a process of its own prints no place."""
        placed, bare = _FAILURE.search(output), _ABORTED.search(output)
        if bare and (bare[2] or not placed):
            return "", 0, (bare[1] or bare[2]).strip()
        return (placed[2], int(placed[3]), " ".join(placed[1].split())) if placed else None
