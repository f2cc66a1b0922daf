"""Builds in which one C file includes the others."""

import subprocess

import pytest

from ocelot_lsp import generate, list_functions
from ocelot_lsp.batch.selection import Selector

from support import build_as_reported, commit, database, generated, ocelot, open_goals


@pytest.mark.parametrize(
    "configure",
    ["cmake -B build -DCMAKE_EXPORT_COMPILE_COMMANDS=ON -DCMAKE_UNITY_BUILD=ON", "meson setup build --unity=on"],
    ids=["cmake", "meson"],
)
def test_a_generated_unity_build_is_taken_apart(write, tmp_path, configure):
    write("CMakeLists.txt", "project(p C)\nadd_library(p a.c b.c)\ntarget_compile_definitions(p PRIVATE LIMIT=9)\n")
    write("meson.build", "project('p', 'c')\nstatic_library('p', 'a.c', 'b.c', c_args: '-DLIMIT=9')\n")
    source = write("a.c", "int limit(void);\nint grade(int v) { return v == limit() + 1 ? LIMIT : 0; }\n")
    other = write("b.c", "int limit(void) { return LIMIT; }\n")
    subprocess.run(configure.split(), cwd=tmp_path, check=True)
    report = generate(source)

    assert [each.path for each in Selector().sources([tmp_path / "build/compile_commands.json"])] == [source, other]
    assert "grade(10), " in report.test_file.read_text()
    assert build_as_reported(report) == 2


@pytest.fixture
def part(write):
    """It needs a type, a macro and a static function from before it, and a static function from after it."""
    write(
        "all.c",
        "#include <stdint.h>\n#define LIMIT 9\n#define LOCAL static\nstatic int bonus(void);\n"
        '#include "src/twice.c"\n#include "src/rest.c"\nint main(void) { return grade(1); }\n',
    )
    write("src/twice.c", "LOCAL int twice(int v) { return 2 * v; }\n")
    write("src/rest.c", '#include "grade.c"\nLOCAL int bonus(void) { return 70; }\n')
    return write("src/grade.c", "LOCAL int grade(uint8_t v)\n{\n    return twice(v) == LIMIT + 1 ? bonus() : 0;\n}\n")


def test_the_parts_of_a_unity_file_get_tests_within_it(part, tmp_path):
    database(tmp_path, "all.c")
    functions = generated(tmp_path, ".")

    assert sorted(functions) == ["bonus", "grade", "twice"]
    assert [(goal["line"], goal["status"]) for goal in functions["grade"]["goals"][1:]] == [(3, "covered")] * 2
    assert "grade(5), 70" in (tmp_path / "tests/test_grade.c").read_text()
    assert ocelot("run", "--fail-under", "100", cwd=tmp_path).returncode == 0

    commit(tmp_path)
    (tmp_path / "all.c").write_text((tmp_path / "all.c").read_text().replace("LIMIT 9", "LIMIT 11"))
    changed = ocelot("generate", ".", "--changed-since", "HEAD", cwd=tmp_path)

    assert changed.returncode == 4, changed.stdout + changed.stderr


def test_a_part_is_found_without_a_database(write, part):
    write("ocelot.toml", "")
    report = generate(part, assume=["v != 0"])

    assert [(each.name, each.line) for each in list_functions(part)] == [("grade", 1)]
    assert open_goals(report) == []
    assert build_as_reported(report) == 2


def test_a_source_that_compiles_alone_is_tested_alone_unless_a_database_says_otherwise(write):
    write("one.c", '#include "a.c"\n')

    assert "one.c" not in generate(write("a.c", "int one(void) { return 1; }\n")).test_file.read_text()
