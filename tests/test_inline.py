"""Tests inside their own source."""

import json
import re
import subprocess

import pytest

import ocelot_lsp

from support import build_as_reported, ocelot, passing_tests

PLAIN = """\
static int clamp(int x)
{
\tif (x > 9)
\t\treturn 9;
\treturn x;
}

int twice(int x) { return 2 * clamp(x); }"""

PROGRAM = """\
/* A licence. */

#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

static int fail(int code) { return -code; }

static int discard(const char *path)
{
    char *note = malloc(8);

    if (!note)
        return __LINE__;
    free(note);
    if (unlink(path))
        return fail(__LINE__);
    return 0;
}

int main(void)
{
    puts("the program");
    return discard("no such file") == 0;
}
"""


def without_guarded(source):
    return re.sub(
        r"(?s)#ifdef OCELOT_TEST_.*?#endif /\* OCELOT_TEST_\w+ \*/\r?\n(\r?\n)?", "", source.read_bytes().decode()
    )


def line_in_comment(source):
    return re.search(r"(?s)Build:\s+\*\s+(.*?)\s+\*/", source.read_text())[1].replace("\n *", "\n")


def test_tests_follow_the_files_ways_and_can_be_inserted_again(write, tmp_path):
    text = PLAIN.replace("\n", "\r\n")
    source = write("my clamp.c", text)
    first = ocelot_lsp.generate(source, "clamp", inline=True)
    once = source.read_bytes()
    assert (first.test_file, first.notes, list(tmp_path.iterdir())) == (source, (), [source])
    assert once.startswith(text.encode() + b"\r\n\r\n#ifdef OCELOT_TEST_MY_CLAMP\r\n")
    assert once.count(b"\n") == once.count(b"\r\n") and b"\n\tck_assert" in once and b"\n    " not in once
    subprocess.run(f"{line_in_comment(source)} && ./a.out", shell=True, cwd=tmp_path, check=True)

    ocelot_lsp.generate(source, "clamp", inline=True)
    assert source.read_bytes() == once

    source.write_bytes(once + b"\r\nint later(int x) { return x ? 1 : 2; }\r\n")
    later = ocelot_lsp.generate(source, "later", inline=True, skeleton=True)
    assert build_as_reported(later) == first.functions[0].tests + 2
    assert without_guarded(source) == text + "\r\n\r\nint later(int x) { return x ? 1 : 2; }\r\n\r\n"


def test_a_program_with_stubs_and_clashes_builds_both_ways(write, tmp_path):
    source = write("program.c", PROGRAM)
    (function,) = (report := ocelot_lsp.generate(source, "discard", inline=True)).functions
    lines = source.read_text().split("\n")
    assert function.summary.startswith("3 tests, 4 of 4 branches") and build_as_reported(report) == 3
    assert {lines[goal.line - 1].strip() for goal in function.goals[1:]} == {"if (!note)", "if (unlink(path))"}
    assert lines[:3] == ["/* A licence. */", "", "#ifdef OCELOT_TEST_PROGRAM"]
    assert without_guarded(source) == PROGRAM + "\n"
    subprocess.run(["gcc", "-Wall", "-Werror", source], cwd=tmp_path, check=True)
    assert subprocess.check_output(tmp_path / "a.out", cwd=tmp_path) == b"the program\n"


def test_an_ordinary_generation_ignores_inline_tests_even_if_the_database_builds_them(write, tmp_path):
    source = write("src/clamp.c", PLAIN)
    assert ocelot("generate", source, "--inline", "-f", "clamp").returncode == 0
    inlined = source.read_bytes()
    entry = {"directory": str(tmp_path), "file": "src/clamp.c", "command": "cc -DOCELOT_TEST_CLAMP -c src/clamp.c"}
    write("compile_commands.json", json.dumps([entry]))
    assert [function.name for function in ocelot_lsp.list_functions(source)] == ["clamp", "twice"]
    assert ocelot("generate", tmp_path / "src").returncode == 0
    assert passing_tests(tmp_path / "tests/test_clamp.c") == 2 and source.read_bytes() == inlined


def test_edited_inline_tests_stay(write):
    source = write("clamp.c", PLAIN)
    ocelot_lsp.generate(source, "clamp", inline=True, ranges="x=0..5")
    source.write_text(source.read_text().replace("END_TEST", "END_TEST /* mine */"))
    report = ocelot_lsp.generate(source, "clamp", inline=True)
    assert report.functions[0].summary.startswith("2 tests (1 new), 2 of 2 branches")
    assert "/* mine */" in source.read_text() and build_as_reported(report) == 2


@pytest.mark.parametrize(
    ("name", "text", "complaint"),
    [
        ("clamp.h", PLAIN, "is a header"),
        ("clamp.c", PLAIN + "\n/* ocelot:begin clamp */\n/* ocelot:end clamp v1 0 */\n", "outside the #ifdef"),
    ],
)
def test_what_cannot_take_inline_tests_is_left_alone(write, name, text, complaint):
    source = write(name, text)
    with pytest.raises(ocelot_lsp.OcelotError, match=complaint):
        ocelot_lsp.generate(source, "clamp", inline=True)
    assert source.read_text() == text
