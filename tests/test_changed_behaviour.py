"""An existing test that fails is kept and named, and only accepting the change alters it."""

import re

import pytest

from ocelot_lsp import ChangeReport, generate

from support import ocelot, passing_tests

FEES = """\
int fee(int amount)
{
    if (amount < 100)
        return 4711;
    return 0;
}

int twice(int x) { return 2 * x; }
"""


@pytest.fixture
def source(write):
    return write("fee.c", FEES)


def edit(path, old, new):
    assert old in path.read_text()
    path.write_text(path.read_text().replace(old, new, 1))


def block(path, name):
    return re.search(rf"(?s)ocelot:begin {name} .*?ocelot:end {name} .*?\n", path.read_text())[0]


def test_a_bug_is_reported_with_both_values_and_status_4(source):
    path = generate(source).test_file
    before = path.read_bytes()
    edit(source, "4711", "9350")

    for _ in range(2):  # the second run must not come from the cache as a success
        ran = ocelot("generate", "fee.c", "--fail-under", "100", cwd=source.parent)
        assert ran.returncode == 4
        assert re.search(r"test_fee.c:\d+: fee_returns_4711: fee\(\d+\): was 4711, now 9350", ran.stdout)
        assert path.read_bytes() == before


def test_a_failing_test_counts_for_no_coverage_and_other_functions_go_on(source):
    path = generate(source, ["fee"]).test_file
    before = block(path, "fee")
    edit(source, "return 4711", "return amount == 55 ? 1 : 9350")
    report = generate(source)
    fee, twice = report.functions

    assert block(path, "fee") == before
    assert (fee.failing_tests, fee.new_tests, twice.new_tests) == (1, 0, 1)
    assert [goal.text for goal in fee.branches if goal.status == "covered"] == ["amount < 100 is false"]
    (failure,) = report.failures
    assert path.read_text().splitlines()[failure.line - 1] == "START_TEST(fee_returns_4711)"
    assert failure.changes == (ChangeReport(failure.call, "4711", "9350"),)


def test_accepting_keeps_the_inputs_and_renames_the_test(source):
    path = generate(source).test_file
    before = path.read_text()
    edit(source, "4711", "9350")
    report = generate(source, accept=True)

    def without_checksums(text):
        return re.sub(r" v2 \w+", "", text)

    assert report.failures == ()
    assert without_checksums(path.read_text()) == without_checksums(before).replace("4711", "9350")
    assert passing_tests(path) == 3


def test_accepting_updates_an_edited_test_and_leaves_it_edited(source):
    path = generate(source, ["fee"]).test_file
    path.write_text(path.read_text().replace("fee_returns_4711", "small_amounts_cost_extra"))
    edit(source, "4711", "9350")
    generate(source, ["fee"], accept=True)
    generate(source, ["fee"], replace=True)

    assert "START_TEST(small_amounts_cost_extra)" in path.read_text()
    assert passing_tests(path) == 2


@pytest.mark.parametrize(
    ("code", "old", "new", "expected"),
    [
        ('const char *f(void) { return "old"; }', '"old"', '"n\\"ew"', '"n\\"ew"'),
        ('const char *f(void) { return "old"; }', '"old"', "0", "ck_assert_ptr_null"),
        ("double f(void) { return 0.5; }", "0.5", "0.25", "0.25"),
        ("enum e { ON, OFF };\nenum e f(void) { return ON; }", "return ON", "return OFF", "f_returns_off"),
        ("#include <stdbool.h>\nbool f(void) { return 1; }", "1", "0", "f_returns_false"),
        ("void f(int *out) { *out = 31; }", "31", "47", "47"),
        ("int total;\nvoid f(void) { total = 31; }", "31", "47", "47"),
        ("#include <stdlib.h>\nvoid f(void) { exit(3); }", "3", "5", "f_exits_with_5"),
        ('#include <stdio.h>\nvoid f(void) { puts("old"); }', "old", "new", '"new\\n"'),
    ],
)
def test_each_kind_of_value_is_accepted_in_place(write, code, old, new, expected):
    path = generate(source := write("f.c", code + "\n")).test_file
    edit(source, old, new)
    assert len(generate(source).failures) == 1
    report = generate(source, accept=True)

    assert (report.failures, report.functions[0].new_tests) == ((), 0)
    assert expected in path.read_text()
    assert passing_tests(path) == 1


def test_tests_that_no_longer_compile_are_named_until_that_is_accepted(source):
    edit(source, "int twice", "int gone(void) { return 0; }\nint twice")
    path = generate(source).test_file
    before = path.read_bytes()
    edit(source, "int gone(void) { return 0; }\n", "")
    edit(source, "twice(int x) { return 2 * x;", "twice(int x, int y) { return 2 * x + y;")
    failures = generate(source, ["fee"]).failures

    assert [each.function for each in failures] == ["gone", "twice"]
    assert all("no longer compiles" in each.message for each in failures)
    assert path.read_bytes() == before

    assert generate(source, accept=True).failures == ()
    assert "gone" not in path.read_text()
    assert passing_tests(path) == 3


def test_an_edited_test_that_cannot_be_put_right_is_never_removed(source):
    path = generate(source, ["twice"]).test_file
    edit(path, "START_TEST", "/* reviewed */\nSTART_TEST")
    before = path.read_bytes()
    edit(source, "twice(int x) { return 2 * x;", "twice(int x, int y) { return 2 * x + y;")

    assert ocelot("generate", "fee.c", "-f", "twice", "--accept", cwd=source.parent).returncode == 4
    assert path.read_bytes() == before


def test_a_new_crash_is_a_failure(source):
    path = generate(source, ["fee"]).test_file
    before = path.read_bytes()
    edit(source, "return 4711", "return *(volatile int *)0")
    (failure,) = generate(source, ["fee"]).failures

    assert "it passed before, and now" in failure.message and "signal" in failure.message
    assert path.read_bytes() == before


@pytest.mark.parametrize("place", ["inline", "handwritten"])
def test_tests_in_other_places_are_the_specification_too(source, write, place):
    suite = """\
#include <check.h>
int fee(int amount);
int main(void)
{
    Suite *s = suite_create("mine");
    SRunner *runner = srunner_create(s);
    srunner_run_all(runner, CK_NORMAL);
    return srunner_ntests_failed(runner) != 0;
}
"""
    where = {"inline": True} if place == "inline" else {"output": write("check_fee.c", suite)}
    path = generate(source, ["fee"], **where).test_file
    edit(source, "4711", "9350")

    assert [each.changes[0].new for each in generate(source, ["fee"], **where).failures] == ["9350"]
    assert generate(source, ["fee"], accept=True, **where).failures == ()
    assert "4711" not in path.read_text()
