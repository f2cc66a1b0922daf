"""A project's own flags, files and settings."""

import json
import re

import pytest

from ocelot_lsp import OcelotError, UsageError, generate, list_functions
from ocelot_lsp.project.database import load_database
from ocelot_lsp.project.settings import Settings, load_settings

from support import build_as_reported, cmake_project, ocelot, open_goals, passing_tests

NEEDS_FLAGS = '#include "limit.h"\nint over(int x) { return x == BASE + LIMIT ? 1 : 0; }\n'


@pytest.fixture
def source(write):
    write("include dir/limit.h", "#define LIMIT 70\n")
    return write("src/over.c", NEEDS_FLAGS)


def database(write, name="build/compile_commands.json", **entry):
    return write(name, json.dumps([{"directory": ".", "file": "../src/over.c", **entry}]))


def script(write, name, text):
    path = write(name, f"#!/bin/sh\n{text}\n")
    path.chmod(0o755)
    return path


def test_a_cmake_project_needs_no_settings(tmp_path):
    root = cmake_project(tmp_path)
    assert ocelot("generate", "control/thermostat.c", cwd=root).returncode == 0
    report = generate(root / "control/thermostat.c")
    text = report.test_file.read_text()

    assert report.test_file == root / "tests/test_thermostat.c"
    assert (open_goals(report), report.notes) == ([], ())
    assert "sensor/sensor.c" in text and "stub" not in text and str(tmp_path) not in text
    assert 'ck_assert_str_eq(unit, "deg C");' in text
    assert build_as_reported(report) == 4


def test_a_function_in_a_header_uses_the_flags_of_a_file_that_includes_it(write, source):
    header = write("include dir/limit.h", "static inline int is_base(int x) { return x == BASE ? 1 : 0; }\n")
    write("src/aaa.c", "int unrelated;\n")
    entries = [("aaa.c", "-DBASE=1"), ("over.c", "-DBASE=777 '-I../include dir'")]
    commands = [{"directory": "src", "file": file, "command": f"cc {flags} -c {file}"} for file, flags in entries]
    write("compile_commands.json", json.dumps(commands))
    report = generate(header)

    assert "-DBASE=777" in report.build
    assert build_as_reported(report) == 2


@pytest.mark.parametrize(
    "entry",
    [
        {"command": "ccache /usr/bin/gcc -DBASE=7 -I'../include dir' -MD -MF deps.d -o over.o -c ../src/over.c"},
        {"arguments": ["gcc", "-D", "BASE=7", "-I", "../include dir", "-fconserve-stack", "-c", "../src/over.c"]},
        {"arguments": ["cc", "@flags.rsp", "-c", "../src/over.c"]},
    ],
)
def test_forms_of_a_compilation_database(write, source, tmp_path, entry):
    write("build/flags.rsp", '-DBASE=7\r\n-I"../include dir"\r\n')
    database(write, **entry)
    report = generate(source)

    assert "over(77), 1" in report.test_file.read_text()
    assert build_as_reported(report) == 2
    assert not list(tmp_path.rglob("*.[od]"))


def test_compile_flags_txt(write, source):
    write("compile_flags.txt", "-DBASE=7\r\n-I\r\ninclude dir\r\n\r\n")

    assert "over(77), 1" in generate(source).test_file.read_text()


def test_flags_that_the_compiler_lacks_are_dropped_with_a_note(write, source, monkeypatch):
    monkeypatch.setenv("CC", "clang")
    database(write, command="gcc -DBASE=7 '-I../include dir' -fconserve-stack -c ../src/over.c")
    report = generate(source)

    assert report.notes == ("These flags of the project do not suit clang and were dropped: -fconserve-stack.",)


def test_the_tests_for_a_cross_compiler_build_with_the_hosts(write, source):
    cross = script(write, "bin/arm-none-eabi-gcc", 'exec clang --target=armv7m-none-eabi "$@"')
    database(write, command=f"{cross} -mcpu=cortex-m3 -mthumb -DBASE=7 '-I../include dir' -c ../src/over.c")
    report = generate(source)

    assert report.notes == ()
    assert build_as_reported(report) == 2


def test_listing_runs_nothing_that_the_repository_names(write, source, tmp_path):
    spy = script(write, "spy", f'touch "{tmp_path}/ran"\nexec gcc "$@"')
    flags = ["-wrapper", str(spy), f"-fplugin={spy}", f"-B{tmp_path}", "-Xclang", "-load", f"-specs={spy}"]
    database(write, arguments=[str(spy), *flags, "-DBASE=7", "-DEXTRA", "-I../include dir", "../src/over.c"])
    write("ocelot.toml", f'compiler = "./spy"\nflags = {json.dumps(flags)}\n')
    source.write_text(NEEDS_FLAGS + "#ifdef EXTRA\nvoid extra(void) {}\n#endif\n")

    assert [function.name for function in list_functions(source)] == ["over", "extra"]
    assert not (tmp_path / "ran").exists()

    database(write, arguments=[str(spy), "-DBASE=7", "-I../include dir", "../src/over.c"])
    write("ocelot.toml", 'compiler = "./spy"\n')
    generate(source)
    assert (tmp_path / "ran").exists()


def test_linked_files_bring_their_own_needs(write):
    write("api.h", "int scale(int x);\nint adc_read(void);\nint offset(void);\n")
    source = write(
        "top.c", '#include "api.h"\nint offset(void) { return 5; }\nint top(int x) { return scale(x) == 35 ? 1 : 0; }\n'
    )
    write(
        "scale.c",
        '#include "api.h"\nint factor(void);\nint scale(int x) { return x * factor() + offset() + 0 * adc_read(); }\n',
    )
    write("tool.c", "int factor(void) { return 10; }\nint main(void) { return 0; }\n")
    files = "top.c", "scale.c", "tool.c"
    write("compile_commands.json", json.dumps([{"directory": ".", "file": f, "command": f"cc -c {f}"} for f in files]))
    report = generate(source, ["top"])

    assert "ck_assert_int_eq(top(3), 1);" in report.test_file.read_text()
    assert build_as_reported(report) == 2


def test_a_file_can_be_linked_and_a_library_function_stubbed(write):
    source = write(
        "a.c", "#include <math.h>\nint half(int);\nint f(int x) { return half(x) == 21 && cos(x) > 2 ? 1 : 0; }\n"
    )
    report = generate(source, link=[write("b.c", "int half(int x) { return x / 2; }\n")], stub=["cos"])

    assert open_goals(report) == []
    assert re.search(
        r"cos_stub.reply\[0\].result = .*\n\n +record_calls\(\);\n.*f\(4[23]\), 1", report.test_file.read_text()
    )
    assert build_as_reported(report) == report.functions[0].tests >= 3


def test_settings(write, source, tmp_path):
    write(
        "ocelot.toml", '\ufeffversion = 1\r\ntests = "checks"\r\nflags = ["-DBASE=7", "-Iinclude dir"]\r\nseed = 3\r\n'
    )
    report = generate(source)

    assert report.test_file == tmp_path / "checks/test_over.c"
    assert passing_tests(report.test_file, "-DBASE=7", f"-I{tmp_path}/include dir") == 2


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("flgas = []", "unknown key 'flgas'. Did you mean 'flags'?"),
        ('flags = "-DX"', "Make it a list of strings"),
        ("version = 2", "has version 2"),
        ("seed = ", "is not valid TOML"),
    ],
)
def test_bad_settings(write, source, text, message):
    write("ocelot.toml", text)

    with pytest.raises(UsageError, match=re.escape(message)):
        generate(source)


def test_settings_that_were_pasted_with_no_break_spaces(write, tmp_path):
    write("ocelot.toml", "seed\xa0=\xa03 # it's\nflags = [\n\xa0\xa0'-DA=\xa0',\xa0\"-DB=\\\"\xa0\",\n]\n")

    assert load_settings(tmp_path) == Settings(seed=3, flags=("-DA=\xa0", '-DB="\xa0'))


def test_a_database_that_was_typed_with_comments_and_last_commas(write):
    text = """// typed in an editor
        [ /* the "only" file,
        ] */ {"file":\xa0"a.c", # no directory
              "arguments": ["cc", "-DURL=a://b/*#,]", "-DQ=\\"", "a.c",],},
        ]"""

    (command,) = load_database(write("compile_commands.json", text)).commands

    assert command.flags.words() == ["-DURL=a://b/*#,]", '-DQ="']


@pytest.mark.parametrize("text", ["[{", "{}", '[{"file": "a.c"}]'])
def test_a_damaged_database_is_named(write, source, text):
    write("compile_commands.json", text)

    with pytest.raises(OcelotError, match=r"compile_commands\.json is not a compilation database"):
        generate(source)
