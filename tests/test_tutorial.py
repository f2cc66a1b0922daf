"""The tutorial works as printed: its first half in an empty folder, and its second with each build system."""

import re
import subprocess

import pytest

from support import ROOT, with_ocelot_on_path

FIRST_HALF, SECOND_HALF = (ROOT / "docs/tutorial.md").read_text().split("\n## Your own project\n")
SOURCE, SHOWN_TEST = re.findall(r"(?ms)^```c\n(.*?)^```", FIRST_HALF)
# Each build gives the source a macro that it does not compile without.
PROJECTS = {
    "CMake": {
        "CMakeLists.txt": "cmake_minimum_required(VERSION 3.15)\nproject(shop C)\nadd_library(shop shipping.c)\n"
        "target_compile_definitions(shop PRIVATE FREE_FROM=5000)\n"
    },
    "Meson": {"meson.build": "project('shop', 'c')\nlibrary('shop', 'shipping.c', c_args: '-DFREE_FROM=5000')\n"},
    "Make": {"Makefile": "CFLAGS = -DFREE_FROM=5000\nshipping.o: shipping.c\n"},
    "Autotools": {
        "configure.ac": "AC_INIT([shop], [1])\nAM_INIT_AUTOMAKE([foreign])\nAC_PROG_CC\nAC_PROG_RANLIB\n"
        "AC_DEFINE([FREE_FROM], [5000])\nAC_CONFIG_FILES([Makefile])\nAC_OUTPUT\n",
        "Makefile.am": "noinst_LIBRARIES = libshop.a\nlibshop_a_SOURCES = shipping.c\n",
    },
}
BUILD_FILES = {"cmake": "CMakeLists.txt", "meson": "meson.build"}


def run(command, folder):
    return subprocess.run(
        ["bash", "-ec", command], cwd=folder, env=with_ocelot_on_path(), capture_output=True, text=True
    )


def blocks_for(system):
    """Yield the kind and the text of each block that a user of this build system follows."""
    for section in SECOND_HALF.split("\n### "):
        for part in re.split(r"(?m)^(?=With \*\*)", section):
            if not part.startswith("With **") or f"**{system}**" in part.splitlines()[0]:
                yield from re.findall(r"(?ms)^```(\w+)\n(.*?)^```", part)


def test_the_first_half_prints_what_it_shows(write, tmp_path):
    write("shipping.c", SOURCE)
    statuses = []
    for block in re.findall(r"(?ms)^```console\n(.*?)^```", FIRST_HALF):
        for step in re.split(r"(?m)^\$ ", block)[1:]:
            command, shown = step.split("\n", 1)
            ran = run(command, tmp_path)
            assert ran.stdout + ran.stderr == shown
            statuses.append(ran.returncode)

    assert statuses == [0, 0, 0, 1, 4, 0, 0]
    assert SHOWN_TEST in (tmp_path / "tests/test_shipping.c").read_text()


@pytest.mark.parametrize("system", PROJECTS)
def test_the_second_half_gives_a_build_that_catches_the_bug(write, tmp_path, system):
    source = write("shipping.c", SOURCE.replace("#define FREE_FROM 5000\n", ""))
    for name, text in PROJECTS[system].items():
        write(name, text)
    if system == "Autotools":
        assert run("autoreconf -i", tmp_path).returncode == 0

    for kind, block in blocks_for(system):
        if kind == "sh":
            ran = run(block, tmp_path)
            assert ran.returncode == 0, f"{block}{ran.stdout}{ran.stderr}"
        else:
            write(BUILD_FILES[kind], PROJECTS[system][BUILD_FILES[kind]] + block)

    source.write_text(source.read_text().replace(">= FREE_FROM", "> FREE_FROM"))
    fragment, own_build = block.split("\n", 1)
    ran = run(own_build, tmp_path)
    assert fragment.startswith("ocelot fragment")
    assert ran.returncode != 0
    assert "shipping_cost_returns_0" in ran.stdout, ran.stdout + ran.stderr
