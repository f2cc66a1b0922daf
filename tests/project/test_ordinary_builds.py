"""A source that builds with its own flags gets tests, and those flags leave nothing behind."""

import json
import subprocess

import pytest

from ocelot_lsp import OcelotError, generate
from ocelot_lsp.project.flags import Flags

from support import build_as_reported, database, ocelot, open_goals, passing_tests, snapshot

SIGN = "int sign(int x) { if (x < 0) return -1; return x > 0; }\n"


def cmake(root, *options):
    subprocess.run(["cmake", "-B", "build", "-DCMAKE_EXPORT_COMPILE_COMMANDS=ON", *options], cwd=root, check=True)


def test_a_warning_that_is_an_error_by_default_can_be_turned_off(write, monkeypatch):
    monkeypatch.setenv("CC", "clang")
    source = write("old.c", "int reset(void) { return; }\nint legacy(int x) { if (x == 3) reset(); return x; }\n")

    assert build_as_reported(generate(source, ["legacy"], flags=["-Wno-return-type"])) == 2


@pytest.mark.parametrize(
    "flags",
    [
        "gcc -fdiagnostics-color=always -fno-diagnostics-show-option -fno-show-column -Wfatal-errors -CC -MD -MF {}/a.d"
        " --coverage -fprofile-dir={} -aux-info {}/aux.txt -save-temps=cwd -fdump-tree-all -fdump-rtl-expand={}/rtl"
        " -fstack-usage -fopt-info-all={}/opt.txt -Wa,-adhln={}/a.lst -Wp,-MMD,{}/b.d,-DSTEP=1 -gsplit-dwarf -pg",
        "clang -fcolor-diagnostics -ftime-trace --serialize-diagnostics {}/a.dia -MJ {}/a.json -save-stats -DSTEP=1"
        " -fprofile-instr-generate={}/a.profraw -fcoverage-mapping -Xclang -dependency-file -Xclang {}/c.d",
    ],
    ids=["gcc", "clang"],
)
def test_flags_for_messages_and_side_files_have_no_effect(write, tmp_path, flags):
    write(
        "a.c", f"int next(int);\n__attribute__((deprecated)) {SIGN}int after(int x) {{ return x == 4 ? next(x) : 0; }}"
    )
    write("b.c", "int next(int x) { return x + STEP; }\n")
    command = f"{flags.replace('{}', str(tmp_path))} -Wall -Werror -c"
    write(
        "compile_commands.json", json.dumps([{"file": name, "command": f"{command} {name}"} for name in ("a.c", "b.c")])
    )
    before = snapshot(tmp_path)
    generated = ocelot("generate", "a.c", "--fail-under", "100", "--", f"-Wl,-Map={tmp_path}/a.map", cwd=tmp_path)

    assert generated.returncode == 0, generated.stdout + generated.stderr
    assert "after(4), 5" in (tmp_path / "tests/test_a.c").read_text()
    assert ocelot("run", cwd=tmp_path).returncode == 0
    assert [str(path) for path in snapshot(tmp_path).keys() - before.keys()] == ["tests/test_a.c"]


def test_only_the_words_that_name_output_are_taken_from_a_tools_options(tmp_path):
    words = ["-Wl,-Map,out.map,--as-needed", "-Xlinker", "-Map", "-Xlinker", "b.map", "-Wa,-al,--noexecstack", "-Wall"]

    assert Flags.parse(words, tmp_path).words() == ["-Wl,--as-needed", "-Wa,--noexecstack", "-Wall"]


@pytest.mark.parametrize("build", ["cmake clang", "meson clang", "meson gcc"])
def test_precompiled_headers(write, tmp_path, monkeypatch, build):
    system, compiler = build.split()
    write("pch/common.h", "#include <stdint.h>\n#define BIG 10\n")
    source = write("m.c", "int is_big(int32_t x) { if (x > BIG) return 1; return 0; }\n")
    write("CMakeLists.txt", "project(p C)\nadd_library(m m.c)\ntarget_precompile_headers(m PRIVATE pch/common.h)\n")
    write("meson.build", "project('p', 'c')\nstatic_library('m', 'm.c', c_pch: 'pch/common.h')\n")
    monkeypatch.setenv("CC", compiler)
    if system == "cmake":
        cmake(tmp_path, "-GNinja")
    else:
        subprocess.run(["meson", "setup", "build"], cwd=tmp_path, check=True)
    subprocess.run(["ninja", "-C", "build"], cwd=tmp_path, check=True)
    report = generate(source)

    assert (open_goals(report), report.notes) == ([], ())
    assert build_as_reported(report) >= 2


@pytest.mark.parametrize("framework", ["check", "cmocka"])
def test_own_headers_that_are_named_like_the_frameworks_or_the_c_librarys(write, tmp_path, framework):
    write(
        f"include/{framework}.h", "#ifndef CHECK_H\n#define CHECK_H\n#define REQUIRE(c) if (!(c)) return -1\n#endif\n"
    )
    write("include/string.h", "#ifndef _STRING_H\n#define _STRING_H\nstruct text { int length; };\n#endif\n")
    write("include/math.h", "#pragma once\n#define HALF(x) ((x) / 2)\n")
    write("include/signal.h", "#pragma once\nenum light { RED, GREEN };\n")
    write(
        "src/half.c",
        f'#include "{framework}.h"\n#include "math.h"\n#include "signal.h"\n#include <string.h>\n'
        "double half(const struct text *t) { REQUIRE(t->length >= 0); return HALF(t->length + 0.1); }\n"
        'const char *colour(enum light l) { return l == RED ? "red" : "green"; }\n',
    )
    database(tmp_path, "src/half.c", flags=["-Iinclude", "-Wall", "-Werror"])
    generated = ocelot("generate", ".", "--framework", framework, "--fail-under", "100", cwd=tmp_path)

    assert generated.returncode == 0, generated.stdout + generated.stderr
    assert ocelot("run", "--fail-under", "100", cwd=tmp_path).returncode == 0


def test_a_check_that_is_too_old(write, tmp_path, monkeypatch):
    write("check.pc", "Name: Check\nDescription: old\nVersion: 0.10.0\n")
    monkeypatch.setenv("PKG_CONFIG_PATH", str(tmp_path))

    with pytest.raises(OcelotError, match=r"need Check 0\.11 or later, and pkg-config found 0\.10\.0"):
        generate(write("sign.c", SIGN))


def test_tests_give_no_warning_under_the_projects_flags(write):
    text = (
        "#include <errno.h>\nint limit;\nint check(int x) { if (x > limit) { errno = EDOM; return -1; } return 0; }\n"
    )
    warning = "-Wdeclaration-after-statement"
    report = generate(write("check.c", text), flags=[warning])
    assert "int result = " in report.test_file.read_text()
    passing_tests(report.test_file, warning, "-Werror")


def test_code_with_no_space_after_a_keyword(write):
    text = """\
int last(const unsigned char *at, int *out, int n) {
    if (n > 9) return(*at & 0x80) != 0;
    if (n == 3) *out = 1; else*out = 2;
    switch (n) { case'a': return-n < *out; }
    return!n || (n + 1) / 2;
}
"""
    (function,) = generate(write("tight.c", text)).functions
    assert not function.problem and function.mutation.killed > 0


def test_unset_memory_behind_a_changed_global_is_only_a_caution(write):
    text = "int mode;\nint level(void) { int value; if (mode != 77) value = 1; return value; }\n"
    (function,) = generate(write("level.c", text)).functions
    assert [each.kind for each in function.cautions] == ["uninitialised"] and not function.findings
