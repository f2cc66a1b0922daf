"""`ocelot init`, with real build systems."""

import subprocess
import tomllib

import pytest

from ocelot_lsp import list_functions

from support import ocelot

SOURCE = "#if SCALE == 3\nint scaled(int x) { return x * SCALE; }\n#endif\n"
BUILD_FILES = {
    "CMakeLists.txt": "project(p C)\nadd_library(p src/scale.c)\ntarget_compile_definitions(p PRIVATE SCALE=3)\n",
    "meson.build": "project('p', 'c')\nlibrary('p', 'src/scale.c', c_args: '-DSCALE=3')\n",
}


def settings_in(root):
    return tomllib.loads((root / "ocelot.toml").read_text())


def has_its_flags(source):
    return [function.name for function in list_functions(source)] == ["scaled"]


@pytest.mark.parametrize("name", BUILD_FILES)
def test_a_project_is_configured_in_a_folder_that_holds_nothing_of_the_users(write, name):
    root = write(f"my project/{name}", BUILD_FILES[name]).parent
    source = write("my project/src/scale.c", SOURCE)
    own = write("my project/build/Makefile", "mine:\n")
    write(
        "my project/unit_tests/a.c", "#include <cmocka.h>\nint main(void) { return cmocka_run_group_tests(t, 0, 0); }"
    )
    ran = ocelot("init", cwd=source.parent)

    assert (ran.returncode, ran.stderr) == (0, "")
    assert has_its_flags(source) and settings_in(root)["framework"] == "cmocka"
    assert list(own.parent.iterdir()) == [own] and own.read_text() == "mine:\n"


def test_for_make_the_printed_line_gets_the_flags_even_after_a_build(write, tmp_path):
    source = write("scale.c", SOURCE)
    write("Makefile", "CFLAGS = -DSCALE=3\nall: scale.o\n")
    subprocess.run(["make", "-s"], cwd=tmp_path, check=True)
    write("compile_commands.json", "[]")
    line = ocelot("init", cwd=tmp_path).stdout.partition("Next:\n")[2].splitlines()[0]
    subprocess.run(line, shell=True, cwd=tmp_path, check=True)

    assert has_its_flags(source)
    assert settings_in(tmp_path) == {"version": 1, "framework": "check"}


@pytest.mark.parametrize(
    ("files", "line"),
    [
        (["configure.ac"], "    autoreconf -i && ./configure && bear -- make "),
        (["configure", "out/config.status"], "    make -C out clean && bear -- make -C out "),
        (["platformio.ini", "CMakeLists.txt"], "    pio run -t compiledb "),
    ],
)
def test_a_build_that_changes_the_project_is_left_to_the_user(write, tmp_path, files, line):
    for name in "scale.c", *files:
        write(name, "")

    assert line in ocelot("init", cwd=tmp_path).stdout


def test_existing_settings_are_kept_and_a_failure_is_shown(write, tmp_path):
    write("scale.c", SOURCE)
    write("CMakeLists.txt", 'message(FATAL_ERROR "libfoo is missing")\n')
    settings = write("ocelot.toml", "seed = 7 # mine\n")
    ran = ocelot("init", "--framework", "cmocka", cwd=tmp_path)

    assert ran.returncode == 1 and "libfoo is missing" in ran.stdout
    assert 'framework = "cmocka"' in ran.stdout and settings.read_text() == "seed = 7 # mine\n"
