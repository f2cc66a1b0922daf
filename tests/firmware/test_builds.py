"""Make and CTest make the host copy again by themselves, and the coverage is of the real source."""

import subprocess

import pytest

from support import ocelot, with_ocelot_on_path

DRIVER = """#include <avr/io.h>
#include "pins.h"
int scaled(int level);
void show(uint8_t level)
{
    if (level > 9)
        PORTB = scaled(LED);
}
"""
BUILDS = {
    "meson": "meson setup out && meson test -v -C out",
    "make": "make -sf tests/ocelot.mk ocelot-test",
    "cmake": "cmake -B out && cmake --build out && ctest --test-dir out --output-on-failure",
}


@pytest.fixture
def project(board):
    board.for_avr(DRIVER, pins_h="#define LED 4\n", scale_c="int scaled(int level) { return level * 2; }\n")
    board.generate()
    return board


def shell(command, folder):
    return subprocess.run(command, shell=True, cwd=folder, env=with_ocelot_on_path(), capture_output=True, text=True)


@pytest.mark.parametrize("system", BUILDS)
def test_a_build_notices_an_edit(project, system):
    root = project.root
    lines = "cmake_minimum_required(VERSION 3.13)", "project(p C)", "enable_testing()", "include(tests/ocelot.cmake)"
    (root / "CMakeLists.txt").write_text("\n".join(lines))
    (root / "meson.build").write_text("project('p', 'c')\nsubdir('tests/ocelot')\n")
    assert ocelot("fragment", system, cwd=root).returncode == 0

    for file, old, new in ("pins.h", "4", "5"), ("scale.c", "* 2", "* 3"):
        ran = shell(BUILDS[system], root)
        assert ran.returncode == 0, ran.stdout + ran.stderr
        text = (root / file).read_text()
        (root / file).write_text(text.replace(old, new))
        assert "Failures: 1" in shell(BUILDS[system], root).stdout
        (root / file).write_text(text)


def test_the_coverage_and_the_build_line(project):
    root = project.root
    assert ocelot("run", "--lcov", "cover.info", "--fail-under", "100", cwd=root).returncode == 0
    own = (root / "cover.info").read_text().partition("SF:driver.c\n")[2].partition("end_of_record")[0]
    assert "BRDA:7,0,0," in own and "DA:8," in own

    heading = project.suite.partition("root:\n")[2].partition("*/")[0].replace(" *", "")
    ran = shell(heading.replace("THIS_FILE.c", "tests/test_driver.c").strip() + " && ./a.out", root)
    assert "100%: Checks" in ran.stdout, ran.stderr


def test_a_file_that_is_no_copy_is_never_overwritten(project):
    ran = ocelot("host-copy", "tests/test_driver.c", "-o", "driver.c", cwd=project.root)

    assert ran.returncode == 1 and "left alone" in ran.stderr
    assert DRIVER in (project.root / "driver.c").read_text()


def test_an_edited_prelude_gets_the_copy_when_the_source_comes_to_need_one(board):
    board.write("int half(int x) { return x / 2; }\n", "cc")
    board.generate()
    edited = board.suite.replace('#include "../driver.c"\n', '#include "../driver.c"\n#define MINE 1\n')
    (board.root / "tests/test_driver.c").write_text(edited)
    board.edit("int half", "void reset(void) { *(volatile uint32_t *)0xE000ED0C = 4; }\nint half")
    board.generate()

    assert "#define MINE 1" in board.suite and "assert_written(REGISTER32(0xE000ED0C), 0x04);" in board.suite


def test_a_change_in_an_arm_that_only_the_target_builds_is_noticed(board):
    board.for_avr("#ifdef __AVR__\nint half(int x) { return x / 2; }\n#endif\nint same(int x) { return x; }\n")
    shell("git init -q && git add . && git -c user.name=t -c user.email=t@localhost commit -qm start", board.root)
    board.edit("x / 2", "x / 3")

    assert list(board.generate("--changed-since", "HEAD")) == ["half"]
