"""The fragments build and run the suites under real CMake and Make."""

import json
import shutil
import subprocess

import pytest

from support import database, generated, ocelot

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


SCALE = (
    '#include "made.h"\nint offset(void);\nint scaled(int x) { return x == 1 ? SCALE + STEP + MADE + offset() : 0; }\n'
)
CMAKE_FOLDER = """\
add_definitions(-DSTEP=10)
add_custom_command(OUTPUT made.h COMMAND cp ${CMAKE_CURRENT_SOURCE_DIR}/made.in made.h)
add_library(demo scale.c $<$<BOOL:1>:offset.c> made.h)
target_include_directories(demo PRIVATE ${CMAKE_CURRENT_BINARY_DIR})
target_compile_options(demo PRIVATE $<$<COMPILE_LANGUAGE:C>:-fsanitize=undefined>)
add_library(settings INTERFACE)
target_compile_definitions(settings INTERFACE SCALE=3)
target_link_libraries(demo PRIVATE settings)
set_source_files_properties(offset.c PROPERTIES COMPILE_DEFINITIONS OFFSET=100)
"""
MESON_FOLDER = """\
made = custom_target(input: 'made.in', output: 'made.h', command: ['cp', '@INPUT@', '@OUTPUT@'])
static_library('demo', 'scale.c', 'offset.c', made,
  c_args: ['-DSCALE=3', '-DSTEP=10', '-DOFFSET=100', '-fsanitize=undefined'])
"""
BUILDS = {
    "cmake": (
        "CMakeLists.txt",
        "cmake_minimum_required(VERSION 3.5)\nproject(demo C)\nadd_subdirectory(lib)\n",
        CMAKE_FOLDER,
        ["cmake --build build", "ctest --test-dir build --output-on-failure"],
    ),
    "meson": (
        "meson.build",
        "project('demo', 'c')\nsubdir('lib')\n",
        MESON_FOLDER,
        ["meson compile -C build", "meson test -C build --print-errorlogs"],
    ),
}


@pytest.mark.parametrize("system", BUILDS)
def test_a_suite_is_built_with_the_flags_that_its_source_has_now(write, system):
    name, top, inner, (building, testing) = BUILDS[system]
    root = write(f"a project/{name}", top).parent
    for file, text in (name, inner), ("scale.c", SCALE), ("made.in", "#define MADE 1000\n"):
        write(f"a project/lib/{file}", text)
    offset = write("a project/lib/offset.c", "int offset(void) { return OFFSET; }\n")

    def tested():
        built = shell(building.split(), root)
        assert built.returncode == 0, built.stdout
        return shell(testing.split(), root)

    assert ocelot("init", cwd=root).returncode == 0 and shell(building.split(), root).returncode == 0
    generated(root, "lib/scale.c")
    lines = [line for line in ocelot("fragment", system, cwd=root).stdout.splitlines() if line.startswith(" ")]
    (root / name).write_text(top + "\n".join(lines))
    assert (ran := tested()).returncode == 0 and "test_scale" in ran.stdout, ran.stdout

    changed = inner.replace("SCALE=3", "SCALE=4").replace("STEP=10", "STEP=20").replace("OFFSET=100", "OFFSET=200")
    (root / "lib" / name).write_text(changed)
    assert (ran := tested()).returncode != 0 and "== 1224" in ran.stdout, ran.stdout

    offset.rename(offset.with_name("moved.c"))  # the project itself still builds
    (root / "lib" / name).write_text(inner.replace("offset.c", "moved.c"))
    assert (ran := tested()).returncode != 0 and f"`ocelot fragment {system}`" in ran.stdout, ran.stdout


def test_the_make_fragment_says_when_its_flags_are_stale(write, tmp_path):
    source = write("author/scale.c", "int scaled(void) { return SCALE; }\n")
    makefile = write("author/Makefile", "CFLAGS = -DSCALE=3\nall: scale.o\n")
    settings = write("author/ocelot.toml", 'flags = ["-g"]\n')
    database(source.parent, source, flags=["-DSCALE=3", f"-DDATA={source.parent}"])
    generated(source.parent, "scale.c")
    assert ocelot("fragment", "make", cwd=source.parent).returncode == 0
    makefile.write_text(makefile.read_text() + "\n# Tests\ninclude tests/ocelot.mk\n", newline="\r\n")
    settings.write_text(settings.read_text() + 'exclude = ["vendor/"]\n')
    root = source.parent.rename(tmp_path / "colleague")
    database(root, root / "scale.c", flags=["-DSCALE=3", f"-DDATA={root}"])
    assert "stale" not in (ran := shell(MAKE, root)).stdout and ran.returncode == 0

    database(root, root / "scale.c", flags=["-DSCALE=4", f"-DDATA={root}"])
    (root / "Makefile").write_text("CFLAGS = -DSCALE=4\nall: scale.o\n")
    (root / "ocelot.toml").write_text('flags = [\n    "-DMORE",\n]\n')
    warnings = [line for line in shell(MAKE, root).stdout.splitlines() if "stale" in line]
    assert {line.split()[1] for line in warnings} == {"Makefile", "compile_commands.json", "ocelot.toml"}


ODD_TEXT = "a 'b' \"c\" $(touch made) `touch made` ${HOME} #d \\"


@pytest.mark.parametrize("system", ["make", "cmake", "meson"])
def test_odd_paths_and_flags_stay_text(write, tmp_path, system):
    text = ODD_TEXT if system != "cmake" else ODD_TEXT.replace("$(touch made)", "$d").replace("#d", "")
    write("my côde & $co/it's.c", "const char *words(void) { return WORDS; }\n")
    write("ocelot.toml", f"flags = [{json.dumps(f'-DWORDS={json.dumps(text)}')}]\n")
    write("CMakeLists.txt", "cmake_minimum_required(VERSION 3.13)\nproject(odd C)\n")
    generated(tmp_path, ".")
    assert ocelot("fragment", system, cwd=tmp_path).stderr == ""

    if system == "meson":
        write("meson.build", "project('odd', 'c')\nsubdir('tests/ocelot')\n")
        assert "100%" in shell(["sh", "-c", "meson setup out && meson test -v -C out"], tmp_path).stdout
    else:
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
