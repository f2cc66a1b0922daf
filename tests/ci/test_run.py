"""`ocelot run`, with its JUnit and LCOV files and its exit statuses."""

import re
from xml.etree import ElementTree

import pytest

from ocelot_lsp import generate
from ocelot_lsp.ci.coverage import gcov_for
from ocelot_lsp.project.toolchain import find_compiler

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


@pytest.mark.parametrize("compiler", ["gcc", "clang"])
def test_sanitizers_and_mapped_paths_do_not_change_the_coverage(write, tmp_path, monkeypatch, compiler):
    monkeypatch.setenv("CC", compiler)
    write("ocelot.toml", "")
    text = "int next(const int *p) { return *p > 9 ? 0 : *p + 1; }\nint untested(int a) { return a ? next(&a) : 2; }\n"
    generate(write("src/next.c", text), functions=["next"])
    maps = [f"-f{kind}-prefix-map={tmp_path}=." for kind in ("file", "debug")]
    listings = []
    for options in [], ["--sanitize"], ["--", *maps, "-fsanitize=undefined", f"-fprofile-dir={tmp_path}/counts"]:
        ran = ocelot("run", "--lcov", "lcov.info", "--fail-under", 51, *options, cwd=tmp_path)
        assert ran.returncode == 3 and "50% of the branches" in ran.stdout, ran.stdout + ran.stderr
        listings.append((tmp_path / "lcov.info").read_text())

    assert len(set(listings)) == 1 and "SF:src/next.c\n" in listings[0]


def test_no_gate_passes_on_nothing(write, tmp_path):
    text = "int one(void) { return 1; }\n"
    suite = generate(source := write("one.c", text)).test_file
    ran = ocelot("run", "--fail-under", 100, cwd=tmp_path)
    assert ran.returncode == 0 and ran.stdout.endswith("1 of 1 tests passed, no branches\n")

    source.write_text('#line 1 "/nowhere/one.y"\n' + text)
    ran = ocelot("run", "--fail-under", 0, cwd=tmp_path)
    assert ran.returncode == 3 and "No source was measured" in ran.stdout and "100%" not in ran.stdout

    source.write_text(text + "void exit(int);\n__attribute__((constructor)) static void leave(void) { exit(0); }\n")
    ran = ocelot("run", cwd=tmp_path)
    assert ran.returncode == 1 and "without running a test" in ran.stderr

    source.write_text(text)
    suite.write_text(re.sub(r"(?s)START_TEST.*?END_TEST|tcase_add_test\(.*?;", "", suite.read_text()))
    ran = ocelot("run", cwd=tmp_path)
    assert ran.returncode == 1 and "No test ran" in ran.stderr


def test_functions_without_tests_are_not_fully_covered(write, tmp_path):
    for name in "ab":
        write(f"{name}.c", f"int {name}(void) {{ return no_such_name; }}\n")
    ran = ocelot("generate", ".", "--fail-under", 1, "--html", "page.html", "-j", 1, cwd=tmp_path)

    assert ran.returncode == 1 and "2 files: 0 of 2 functions, 0 tests\nNo source was measured" in ran.stdout
    assert "100%<" not in (tmp_path / "page.html").read_text()


def test_with_mcdc_fail_under_counts_the_pairs_that_are_not_proved_impossible(write, tmp_path):
    """Each outcome of the second `A` is reached, but the first `A` never changes alone."""
    text = "int either(const char *s, _Bool a, _Bool b, _Bool c) { return (A && b) || (A && c) ? 3 : 4; }\n"
    write("proved.c", text.replace("A", "a"))
    write("either.c", "#include <stdlib.h>\n" + text.replace("A", "atoi(s)"))
    assert ocelot("generate", "proved.c", "--criterion", "mcdc", "--fail-under", 100, cwd=tmp_path).returncode == 0
    ran = ocelot("generate", "either.c", "--criterion", "mcdc", "--fail-under", 100, cwd=tmp_path)

    assert "8 of 8 branches" in ran.stdout
    assert ran.returncode == 3 and "% of the MC/DC pairs are covered, and --fail-under asks for 100%" in ran.stdout


@pytest.mark.parametrize("framework", ["check", "cmocka"])
def test_only_the_named_functions_tests_run(write, tmp_path, framework):
    write("ocelot.toml", "")
    text = "int one(void) { return 1; }\nint sign(int n) { return n < 0 ? 7 : 8; }\n"
    report = generate(source := write("two.c", text), framework=framework)
    source.write_text(text.replace("return 1", "return 2"))
    ran, tests = ocelot("run", "-f", "sign", cwd=tmp_path), report.functions[1].tests

    assert ran.returncode == 0 and f"1 suite: {tests} of {tests} tests passed" in ran.stdout
    assert "0 of 1 tests passed" in ocelot("run", "-f", "one", cwd=tmp_path).stdout
    ran = ocelot("run", "-f", "sing", cwd=tmp_path)
    assert ran.returncode == 2 and "'sign'" in ran.stderr


def test_gcov_is_the_one_beside_the_compiler(tmp_path):
    for name in "gcc-99", "gcov-99":
        (tmp_path / f"own-{name}").write_text('#!/bin/sh\nexec gcc "$@"\n')
        (tmp_path / f"own-{name}").chmod(0o755)

    assert gcov_for(find_compiler(str(tmp_path / "own-gcc-99"))) == [str(tmp_path / "own-gcov-99")]
