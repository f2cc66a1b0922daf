"""The file that remembers ranges: reading it, changing it, and generating with it."""

import re
from pathlib import Path

import pytest

import ocelot_lsp
from ocelot_lsp.inputs.ranges_file import RangesFile

from support import ocelot, passing_tests

SOURCE = """\
int pick(int x, int y) { return x > 45 ? y : -y / 2; }
int other(int n) { return n > 305; }
"""
RANGES = """\
version = 1

[pick]
x = 40..50   # from the data sheet
gone = OLD_NAME
assume: y == x + 1
assume: gone > 0

[other]
n = 300..310
"""


def parsed(data):
    return RangesFile.parse(Path("a.c.ocelot"), data)


def arguments(test_file, function):
    calls = re.findall(rf"\b{function}\(([-\d, ]+)\)", test_file.read_text())
    return [tuple(map(int, call.split(","))) for call in calls]


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "latin-1", "utf-16"])
@pytest.mark.parametrize("newline", ["\n", "\r\n", "\r"])
def test_storing_touches_only_the_values(encoding, newline):
    before = "[f] # é\nc = '#'     # sign\n*p=1\ngone = 3\nz =\nassume: a # why\nassume: b\n\n# next\n[g]\nx = 1"
    after = (
        "[f] # é\nc = 'a'     # sign\ngone = 3\nz = 4\nassume: d  # why\nassume: b\nnew = 1..2\nassume: e\n"
        "\n# next\n[g]\nx = 1"
    )
    file = parsed(before.replace("\n", newline).encode(encoding))
    assert [entry.text for entry in file.ranges("f")] == ["c='#'", "*p=1", "gone=3"]
    file = file.with_values("f", {"c": "'a'", "p[0]": "", "z": "4", "new": "1..2", "unset": ""}, ["b", "d", "e"])
    assert file.data == after.replace("\n", newline).encode(encoding)


def test_filling_in_adds_only_what_is_missing():
    file = parsed(b"[f]\r\nx = 1").with_headings({"f": "int f(int x)", "g": "int g(void)"})
    file = file.with_blanks("f", {"x": "int", "y": "long"})
    assert file.text == f"[f]\r\nx = 1\r\n{'y =':28}# long\r\n\r\n[g]  # int g(void)\r\n"


@pytest.mark.parametrize(
    ("text", "complaint"),
    [
        ("version = 2\n[pick]\n", ":1: This file has version 2"),
        ("x = 1\n", ":1: Only 'version = 1' can stand here"),
        ("[other]\n[pick\nx = 1\n", ":2: This is not a heading"),
        ("[pick]\nx 1..2\n", ":2: This is neither a range nor a precondition"),
        ("[pick]\nx = 1\n[pick]\nx = 2\n", ":4: x already has a range, on line 2"),
        ("[pick]\n\nx = 9..1\n", ":3: Bad range 'x=9..1': its bounds are reversed"),
        ("[pick]\nassume: x > 0\nassume: x +\n", ":3: Bad precondition 'x +'"),
    ],
)
def test_a_bad_line_is_named(write, text, complaint):
    write("a.c.ocelot", text)
    with pytest.raises(ocelot_lsp.UsageError, match=re.escape(f"a.c.ocelot{complaint}")):
        ocelot_lsp.generate(write("a.c", SOURCE), "pick")


def test_the_command_line_reads_it_and_flags_what_is_stale(write, tmp_path):
    source, ranges, test_file = write("a.c", SOURCE), write("a.c.ocelot", RANGES), tmp_path / "tests/test_a.c"
    ran = ocelot("generate", source)
    assert "a.c.ocelot:5: 'gone=OLD_NAME' names no input of pick" in ran.stdout, ran.stderr
    assert "a.c.ocelot:7: 'gone > 0' names no input of pick" in ran.stdout and ranges.read_text() == RANGES
    assert {40 <= x <= 50 and y == x + 1 for x, y in arguments(test_file, "pick")} == {True}

    ocelot_lsp.generate(source, "pick", ranges="x=7")
    assert arguments(test_file, "pick") == [(7, 8)]
    assert ocelot("generate", source, "-f", "pick", "--no-remembered", "--range", "y=2").returncode == 0
    assert {y for _, y in arguments(test_file, "pick")} == {2}


def test_tests_that_replace_broken_ones_keep_to_the_ranges(write, tmp_path):
    source, test_file = write("a.c", SOURCE), tmp_path / "tests/test_a.c"
    write("a.c.ocelot", RANGES)
    ocelot_lsp.generate(source)
    source.write_text(SOURCE.replace("int n)", "int n, int more)"))
    ocelot_lsp.generate(source, "other", accept=True)
    assert {300 <= n <= 310 for n, _ in arguments(test_file, "other")} == {True}
    assert passing_tests(test_file) > 1
