"""Everything that works with Check works with Unity and cmocka, although they run all tests in one process."""

import re
import subprocess
from xml.etree import ElementTree

import pytest

from ocelot_lsp import generate

from support import SANITIZERS, generated, ocelot

FEES = """\
int fee(int amount)
{
    if (amount < 100)
        return 4711;
    return 0;
}

double rate(int level) { return level > 2 ? 0.25 : 1.0 / 3; }
const char *label(int level) { return level ? "high" : "low"; }
"""

STATEFUL = """\
#include <assert.h>
#include <stdio.h>
#include <stdlib.h>

int read_sensor(int channel);
int total, limit = 10;

int add(int amount)
{
    total += amount;
    return total > limit ? -1 : total;
}

int next_id(int step)
{
    static int last;
    return last += step > 0 ? 2 : 1;
}

int is_hot(void) { return read_sensor(1) > 80 ? 1 : 0; }

int require(int port)
{
    assert(port != 7);
    if (port < 0)
        exit(3);
    if (port == 0)
        exit(0);
    return port;
}

int *boxed(int value)
{
    int *box = malloc(sizeof *box);
    if (box)
        *box = value;
    return box;
}

void greet(int is_loud) { printf(is_loud ? "HI\\n" : "hi\\n"); }
int twice(int (*step)(int), int value) { return step(value) > 5 ? step(value) : 0; }
"""

THEIRS = {
    "unity": """\
#include "unity.h"
#include "fee.h"

void setUp(void) {}
void tearDown(void) {}

static void test_small_amounts_cost(void)
{
  TEST_ASSERT_EQUAL(4711, fee(1));
}

int main(void)
{
  UNITY_BEGIN();
  RUN_TEST(test_small_amounts_cost);
  return UNITY_END();
}
""",
    "cmocka": """\
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <cmocka.h>
#include "fee.h"

static void test_small_amounts_cost(void **state)
{
  assert_int_equal(fee(1), 4711);
}

int main(void)
{
  const struct CMUnitTest tests[] = {
    cmocka_unit_test(test_small_amounts_cost),
  };
  return cmocka_run_group_tests(tests, NULL, NULL);
}
""",
}


def edit(path, old, new):
    assert old in path.read_text()
    path.write_text(path.read_text().replace(old, new))


def test_state_stubs_and_exits_leave_no_trace_for_the_next_test(suites, write):
    report = generate(write("device.c", STATEFUL))

    assert [goal.text for each in report.functions for goal in each.branches if goal.status != "covered"] == []
    assert len(suites.assert_sound(report.test_file)) == sum(each.tests for each in report.functions)
    suites.passing(report.test_file, "-std=c99", "-Wall", "-Wextra", "-Werror")


@pytest.mark.parametrize(
    ("right", "wrong", "function"),
    [("exit(3)", "exit(4)", "require"), ("exit(0)", "return 0", "require"), ("? 2 : 1", "? 3 : 1", "next_id")],
)
def test_a_test_in_its_own_process_can_fail(suites, write, right, wrong, function):
    source = write("device.c", STATEFUL)
    path = generate(source, [function]).test_file
    edit(source, right, wrong)

    passed, failed, _ = suites.run(path)

    assert passed and failed
    assert {each.test for each in generate(source, [function]).failures} == failed


def test_a_change_is_reported_and_can_be_accepted(suites, write):
    source = write("fee.c", FEES)
    path = generate(source).test_file
    before = path.read_bytes()
    for old, new in ("4711", "9350"), ("0.25", "0.75"), ("high", "tall"):
        edit(source, old, new)

    changes = [change for failure in generate(source).failures for change in failure.changes]
    assert path.read_bytes() == before
    assert {(each.old, each.new) for each in changes} == {("4711", "9350"), ("0.25", "0.75"), ('"high"', '"tall"')}

    assert generate(source, accept=True).failures == ()
    assert "test_fee_returns_9350" in suites.passing(path)


def test_a_new_branch_adds_a_test_and_keeps_the_edited_ones(suites, write):
    source = write("fee.c", FEES)
    path = generate(source, ["fee"]).test_file
    edit(path, "test_fee_returns_4711", "test_small_amounts_cost")
    before = suites.passing(path)
    edit(source, "    return 0;", "    return amount == 777 ? 5 : 0;")

    report = generate(source, ["fee"], reuse=False)

    assert report.functions[0].new_tests == 1
    assert suites.passing(path) == before | {"test_fee_returns_5"}


def test_a_finding_has_a_failing_test(suites, write):
    report = generate(write("share.c", "int share(int total, int parts) { return total > 9 ? total / parts : 0; }\n"))

    (finding,) = report.functions[0].findings
    assert suites.run(report.findings_file, *SANITIZERS)[1] == {finding.test}
    suites.passing(report.test_file)


def test_inline_tests_leave_the_source_as_it_built(suites, write):
    source = write("fee.c", FEES + "int main(void) { return fee(100); }\n")
    generate(source, ["fee"], inline=True)

    assert "test_fee_returns_4711" in suites.passing(source, "-DOCELOT_TEST_FEE")
    subprocess.run(f"cc {source} -o plain && ./plain", shell=True, cwd=suites.root, check=True)


def test_a_hand_written_file_takes_tests_and_keeps_its_lines(suites, write):
    source, theirs = write("fee.c", FEES), write("check_fee.c", THEIRS[suites.name])
    write("fee.h", "int fee(int amount);\n")
    write("ocelot.toml", "")

    generate(source, ["fee"], output=theirs)

    assert {"test_small_amounts_cost", "test_fee_returns_0"} <= suites.passing(theirs, source)
    remaining = iter(theirs.read_text().splitlines())
    assert all(line in remaining for line in THEIRS[suites.name].splitlines())


def test_only_what_the_existing_tests_miss_is_added(suites, write):
    source, theirs = write("fee.c", FEES), write("unit/check_fee.c", THEIRS[suites.name])
    write("unit/fee.h", "int fee(int amount);\n")

    assert suites.passing(generate(source, ["fee"], existing=[theirs.parent]).test_file) == {"test_fee_returns_0"}


def test_run_reports_each_test_and_its_coverage(suites, write):
    source = write("device.c", STATEFUL)
    total = sum(each["tests"] for each in generated(suites.root, "device.c").values())
    assert ocelot("run", "--sanitize", cwd=suites.root).returncode == 0
    assert ocelot("run", "--fail-under", "90", cwd=suites.root).returncode == 0
    edit(source, "> 80 ? 1", "> 80 ? 2")

    ran = ocelot("run", "--junit", "junit.xml", cwd=suites.root)

    cases = ElementTree.parse(suites.root / "junit.xml").findall(".//testcase")
    assert (ran.returncode, len(cases)) == (1, total)
    assert [case.get("name") for case in cases if len(case)] == ["test_is_hot_returns_1"]


@pytest.mark.parametrize(
    ("system", "command"),
    [
        ("make", "make -f tests/ocelot.mk ocelot-test"),
        ("cmake", "cmake -B build && cmake --build build && ctest --test-dir build --no-tests=error"),
    ],
)
def test_fragments_build_and_run_the_suite(suites, write, system, command):
    source = write("fee.c", FEES)
    write(
        "CMakeLists.txt",
        "cmake_minimum_required(VERSION 3.16)\nproject(fee C)\nenable_testing()\ninclude(tests/ocelot.cmake)\n",
    )
    generate(source)
    assert ocelot("fragment", system, cwd=suites.root).returncode == 0

    subprocess.run(command, shell=True, cwd=suites.root, check=True)
    edit(source, "4711", "9350")
    assert subprocess.run(command, shell=True, cwd=suites.root).returncode != 0


def test_names_of_the_framework_in_the_source_do_no_harm(suites, write):
    text = "int Unity, state, tests;\nint setUp(int x) { return x > state ? 1 : tests; }\n"
    text += "int fail(int skip) { return skip ? Unity++ : 2; }\nint set_up(int x) { return x < 0 ? 1 : 3; }\n"
    report = generate(write("clash.c", text))

    assert all(each.tests >= 2 for each in report.functions)
    suites.assert_sound(report.test_file)


def test_a_test_file_keeps_its_framework(suites, write):
    path = generate(write("fee.c", FEES), ["fee"]).test_file
    write("ocelot.toml", "")
    generate(suites.root / "fee.c", ["label"])
    before = path.read_bytes()

    ran = ocelot("generate", "fee.c", "--framework", "check", cwd=suites.root)

    assert any("label" in name for name in suites.passing(path))
    assert ran.returncode == 2 and "cannot take any for Check" in ran.stderr
    assert path.read_bytes() == before


def test_the_framework_of_the_project_s_own_tests_is_suggested(suites, write):
    write("ocelot.toml", "")
    write("tests/check_fee.c", THEIRS[suites.name])

    report = generate(write("fee.c", FEES), ["fee"])

    assert "START_TEST" in report.test_file.read_text()
    assert [f"--framework {suites.name}" in note for note in report.notes] == [True]


def test_unity_outside_the_project_is_named_once(write, unity_release, tmp_path):
    write("fee.c", FEES)
    missing = ocelot("generate", "fee.c", "--framework", "unity", cwd=tmp_path)
    assert missing.returncode == 1 and "--framework-path" in missing.stderr
    assert "--framework-path" in ocelot("doctor", "--framework", "unity", cwd=tmp_path).stdout

    generated(tmp_path, "fee.c", "--framework", "unity", "--framework-path", unity_release)

    assert ocelot("run", cwd=tmp_path).returncode == 0


def test_in_a_ceedling_project_unity_s_own_script_writes_the_runner(unity, write):
    write(
        "project.yml", ":project:\n  :build_root: build\n:paths:\n  :test:\n    - +:spec/**\n  :source:\n    - src/**\n"
    )
    report = generate(write("src/device.c", STATEFUL + FEES), framework="unity")
    runner = unity.root / "runner.c"
    script = unity.root / "vendor/unity/auto/generate_test_runner.rb"
    subprocess.run(["ruby", script, report.test_file, runner], check=True, capture_output=True)

    assert report.test_file == unity.root / "spec/test_device.c"
    unity.flags.remove("-DUNITY_INCLUDE_DOUBLE")  # Ceedling does not define it
    assert len(unity.passing(report.test_file, runner)) == sum(each.tests for each in report.functions)
    assert re.search(r"(\d+) of \1 tests passed", ocelot("run", cwd=unity.root).stdout)
