"""Tests added to a Check file that a person wrote."""

import re
from difflib import ndiff

import pytest

import ocelot_lsp
from ocelot_lsp.frameworks.check_suite_function import suite_function

from support import build_as_reported, ocelot, passing_tests

SOURCE = """\
#include <errno.h>
#include <unistd.h>
#include "money.h"

#define LIMIT 1000
static int calls;

static int odd(int x) { return x & 1 ? 7 : 8; }

int money_add(int a, int b)
{
    calls++;
    if (a == LIMIT) {
        errno = ERANGE;
        return TOO_MUCH;
    }
    return a ^ b;
}

long money_undeclared(long a) { return a > 5 ? 1L << 40 : odd(2); }

int money_forget(const char *path) { return unlink(path); }
"""

CHECK = """\
#include <stdlib.h>
#include <check.h>
#include "money.h"

START_TEST(test_own)
{
  ck_assert_int_eq(money_add(1, 2), 3);
}
END_TEST

/* The suite. */
Suite *money_suite(void)
{
  Suite *s = suite_create("Money");
  TCase *core = tcase_create("Core");

  tcase_add_test(core, test_own);
  suite_add_tcase(s, core); /* always */
#ifdef SLOW
  suite_add_tcase(s, tcase_create("Slow"));
#endif
  return s;
}

int main(void)
{
  SRunner *runner = srunner_create(money_suite());

  srunner_run_all(runner, CK_NORMAL);
  return srunner_ntests_failed(runner) != 0;
}
"""


@pytest.fixture
def source(write):
    write("Makefile", "")
    write("src/money.h", "#define TOO_MUCH (-9)\nint money_add(int a, int b);\n")
    return write("src/money.c", SOURCE)


def test_a_file_that_links_with_the_source(source, write):
    text = CHECK.replace("\n", "\r\n")
    check = write("tests/check_money.c", text)
    report = ocelot_lsp.generate(source, output=check, flags=["-Wall", "-Werror"])
    new = check.read_bytes().decode()
    assert {function.name: function.tests for function in report.functions if not function.problem} == {
        "odd": 0,
        "money_add": 3,
        "money_undeclared": 3,
    }
    assert report.functions[0].covered_by and "stub for unlink" in report.functions[3].problem
    assert build_as_reported(report) == 7 and report.notes == ()
    assert not [line for line in ndiff(text.splitlines(), new.splitlines()) if line[0] == "-"]
    assert (
        "/* always */\r\n  suite_add_tcase(s, money_add_tcase());\r\n" in new and "\r\n/* The suite. */\r\nSuite" in new
    )
    assert new.count("\n") == new.count("\r\n") and "\n    " not in new
    assert "TOO_MUCH" in new and "LIMIT," not in new

    ocelot_lsp.generate(source, "money_add", output=check, flags=["-Wall", "-Werror"])
    assert check.read_bytes().decode() == new


def test_an_edited_block_gets_only_what_it_misses(source, write):
    check = write("tests/check_money.c", CHECK)
    ocelot_lsp.generate(source, "money_add", output=check, ranges="a=1..5")
    check.write_text(check.read_text().replace("static TCase *money_add", "/* mine */\nstatic TCase *money_add"))
    report = ocelot_lsp.generate(source, "money_add", output=check)
    assert report.functions[0].summary.startswith("3 tests (1 new), 2 of 2 branches")
    assert build_as_reported(report) == 4 and "/* mine */" in check.read_text()


def test_a_file_that_includes_the_source_and_has_its_main_elsewhere(source, write):
    text = CHECK.replace('"money.h"', '"../src/money.c"').replace("  ", "\t").replace("money_add(1, 2)", "elsewhere()")
    suite, _, main = text.partition("int main")
    check = write("tests/check_money.c", "int elsewhere(void);\n" + suite)
    ran = ocelot("generate", source, "-f", "odd", "-o", check)
    assert ran.returncode == 0, ran.stderr
    runner = write(
        "main.c", f"#include <check.h>\nSuite *money_suite();\nint elsewhere() {{ return 3; }}\nint main{main}"
    )
    assert passing_tests(check, runner) == 3 and not re.search(r"(?m)^  ", check.read_text())


def test_a_file_with_no_suite_is_left_alone(source, write):
    check = write("check.c", text := CHECK.partition("/* The suite")[0])
    with pytest.raises(ocelot_lsp.OcelotError, match="no function that calls suite_create"):
        ocelot_lsp.generate(source, "money_add", output=check)
    assert check.read_text() == text


@pytest.mark.parametrize(
    "marked",
    [
        '^Suite *f(void) { Suite *s = suite_create("a"); $return s; }',
        'int x;\n\n^int main(void)\n{\n\tSuite *s = suite_create("}");\n$\tsrunner_run_all(srunner_create(s), 1);\n}',
        "void a(Suite *s) { suite_add_tcase(s, t); }\n^void money(Suite *s) {\n  suite_add_tcase(s, t);\n$}",
        "#include <check.h>\n^/* doc */\nvoid f(Suite *s) {\n suite_add_tcase(s,\n t); /* a\n b */\n$"
        " if (x) suite_add_tcase(s, u);\n for (;;) { suite_add_tcase(s, v); }\n // suite_add_tcase(s, w);\n}",
    ],
)
def test_where_tests_and_their_registration_go(marked):
    """`^` marks the place for the tests, and `$` that for the statement."""
    found = suite_function(marked.replace("^", "").replace("$", ""), "money")
    assert (found.start, found.at) == (marked.index("^"), marked.index("$") - 1)
    assert "suite_add_tcase(s, " in found.pattern
