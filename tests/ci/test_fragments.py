"""The fragments build and run the suites under real CMake and Make."""

import json
import shutil
import subprocess

import pytest

from support import generated, ocelot

MAKE = ["make", "-j2", "-f", "tests/ocelot.mk", "ocelot-test"]
INCLUDING = 'enable_testing()\ninclude("tests/ocelot.cmake")\n'


def shell(command, folder):
    return subprocess.run(command, cwd=folder, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True)


def ctest(root):
    with (root / "CMakeLists.txt").open("a") as stream:
        stream.write(INCLUDING)
    for command in ["cmake", "-B", "out"], ["cmake", "--build", "out", "-j2"], ["ctest", "--test-dir", "out"]:
        ran = shell(command, root)
        assert ran.returncode == 0, ran.stdout
    return ran.stdout


def test_the_cmake_fragment_works_in_another_checkout_and_build_folder(project, tmp_path):
    assert 'include("tests/ocelot.cmake")' in ocelot("fragment", "cmake", cwd=project).stdout
    shutil.rmtree(project / "build")

    assert "0 tests failed out of 2" in ctest(project.rename(tmp_path / "elsewhere"))


def test_the_make_fragment_follows_the_source_and_keeps_the_default_goal(project):
    assert ocelot("fragment", "make", cwd=project).returncode == 0
    (project / "Makefile").write_text("include tests/ocelot.mk\nall:\n\t@echo mine\n")

    assert shell(["make", "-s"], project).stdout == "mine\n"
    assert shell(MAKE, project).stdout.count("100%: Checks") == 2
    with (project / "sensor/include/sensor.h").open("a") as stream:
        stream.write("#error changed\n")
    assert "#error changed" in shell(MAKE, project).stdout


ODD_TEXT = "a 'b' \"c\" $(touch made) `touch made` ${HOME} #d \\"


@pytest.mark.parametrize("system", ["make", "cmake"])
def test_odd_paths_and_flags_stay_text(write, tmp_path, system):
    text = ODD_TEXT if system == "make" else ODD_TEXT.replace("$(touch made)", "$d").replace("#d", "")
    write("my côde & $co/it's.c", "const char *words(void) { return WORDS; }\n")
    write("ocelot.toml", f"flags = [{json.dumps(f'-DWORDS={json.dumps(text)}')}]\n")
    write("CMakeLists.txt", "cmake_minimum_required(VERSION 3.13)\nproject(odd C)\n")
    generated(tmp_path, ".")
    assert ocelot("fragment", system, cwd=tmp_path).stderr == ""

    assert "100%" in (shell(MAKE, tmp_path).stdout if system == "make" else ctest(tmp_path))
    assert not list(tmp_path.rglob("made"))


def test_what_a_build_system_cannot_take_is_refused_and_an_edit_is_kept(write, tmp_path):
    generated(tmp_path, write("one.c", "int one(void) { return 1; }\n"))
    assert "Make cannot take '\\n'" in ocelot("fragment", "make", "--", "-DA=1\n", cwd=tmp_path).stderr
    assert "CMake cannot take ';'" in ocelot("fragment", "cmake", "--", "-DA=;", cwd=tmp_path).stderr

    assert [ocelot("fragment", "make", cwd=tmp_path).returncode for _ in range(2)] == [0, 0]
    edited = write("tests/ocelot.mk", (tmp_path / "tests/ocelot.mk").read_text() + "mine:\n")
    assert "was edited" in ocelot("fragment", "make", cwd=tmp_path).stderr
    assert edited.read_text().endswith("mine:\n")
