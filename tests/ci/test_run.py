"""`ocelot run`, with its JUnit and LCOV files and its exit statuses."""

import re
from xml.etree import ElementTree

import pytest

from ocelot_lsp import generate

from support import ocelot

SOURCE = """\
#include <assert.h>
int digit(int c)
{
    assert(c >= 0);
    if ((c & 15) > 15)
        return -1;
    return c & 15;
}
"""


def test_a_project_is_built_with_its_flags_and_linked_files(project):
    ran = ocelot("run", "--sanitize", "--junit", "junit.xml", cwd=project)
    results = ElementTree.parse(project / "junit.xml").getroot()

    assert (ran.returncode, ran.stderr) == (0, "")
    assert [suite.get("name") for suite in results] == ["tests/test_sensor.c", "tests/test_thermostat.c"]
    written = [
        name for file in project.glob("tests/test_*.c") for name in re.findall(r"START_TEST\((\w+)", file.read_text())
    ]
    assert sorted(case.get("name") for case in results.iter("testcase")) == sorted(written)
    assert results.attrib == {"tests": str(len(written)), "failures": "0", "errors": "0"}


@pytest.mark.parametrize("compiler", ["gcc", "clang"])
def test_lcov_has_the_source_alone_and_counts_tests_that_abort(write, tmp_path, monkeypatch, compiler):
    monkeypatch.setenv("CC", compiler)
    generate(write("digit.c", SOURCE.replace("(c & 15) > 15", "c < 0")))
    ran = ocelot("run", "--lcov", "lcov.info", "--fail-under", 75, cwd=tmp_path)
    rows = (tmp_path / "lcov.info").read_text().splitlines()

    assert ran.returncode == 0, ran.stdout + ran.stderr
    assert [row for row in rows if row.startswith("SF:")] == ["SF:digit.c"]
    assert {"FN:2,digit", "BRF:4", "BRH:3", "DA:6,0", "end_of_record"} <= set(rows)


def test_fail_under_exits_with_3(write, tmp_path):
    write("digit.c", SOURCE.replace("(c & 15) > 15", "c > 500"))
    assert ocelot("generate", "digit.c", "--fail-under", 100, cwd=tmp_path).returncode == 0
    for command in ["generate", "digit.c", "--range", "c=-5..9"], ["run"]:
        ran = ocelot(*command, "--fail-under", 80, cwd=tmp_path)
        assert ran.returncode == 3
        assert ran.stdout.endswith("75% of the branches are covered, and --fail-under asks for 80%\n")


def test_dead_branches_do_not_count_against_a_generation(write):
    assert ocelot("generate", write("digit.c", SOURCE), "--fail-under", 100).returncode == 0


def test_a_failure_and_a_broken_suite_are_reported_as_text(write, tmp_path):
    write("ocelot.toml", "")
    generate(name := write("name.c", 'const char *name(void) { return "a"; }\n'))
    generate(other := write("other.c", "int other(void) { return 1; }\n"))
    name.write_text(r'const char *name(void) { return "]]><b a=\"&\">\x1b\xff"; }')
    other.write_text("int other(int more) { return more; }\n")
    ran = ocelot("run", "--junit", "junit.xml", cwd=tmp_path)
    results = ElementTree.parse(tmp_path / "junit.xml").getroot()

    assert ran.returncode == 1 and "\x1b" not in ran.stdout
    assert "tests/test_other.c: it does not build" in ran.stderr
    assert results.attrib == {"tests": "2", "failures": "1", "errors": "1"}
    assert ']]><b a="&">' in results.find(".//failure").text


def test_with_no_suite_it_says_what_to_do(tmp_path):
    ran = ocelot("run", cwd=tmp_path)

    assert ran.returncode == 1 and "Write some with `ocelot generate`" in ran.stderr
