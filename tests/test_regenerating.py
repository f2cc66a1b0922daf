"""Generating again never loses what the user wrote."""

import re
import subprocess

import pytest

from ocelot_lsp import Cancelled, Observer, OcelotError, api, generate
from ocelot_lsp.base.workspace import Workspace
from ocelot_lsp.request.options import Options

from support import build_as_reported, open_goals, passing_tests

SOURCE = """\
int sign(int x)
{
    if (x < 0)
        return -1;
    return x == 0 ? 0 : 1;
}

int twice(int x) { return 2 * x; }
"""


@pytest.fixture
def source(write):
    return write("sign.c", SOURCE)


def edit(path, old, new):
    text = path.read_bytes().decode("latin-1")
    assert old in text
    path.write_bytes(text.replace(old, new, 1).encode("latin-1"))


def test_the_same_run_changes_nothing(source):
    path = generate(source).test_file
    before = path.read_bytes()
    generate(source, ["sign"], reuse=False)

    assert path.read_bytes() == before


def test_moved_code_and_another_seed_change_nothing(source):
    path = generate(source).test_file
    before = path.read_bytes()
    edit(source, "int sign", "/* Which side of zero. */\n\nint sign")
    report = generate(source, seed=5)

    assert path.read_bytes() == before
    assert report.functions[0].summary.startswith("3 tests kept, 4 of 4 branches")


def test_a_new_branch_gets_a_test_and_the_others_stay(source):
    path = generate(source, ["sign"]).test_file
    before = re.findall(r"(?s)START_TEST.*?END_TEST", path.read_text())
    edit(source, "    if (x < 0)", "    if (x == 4711)\n        return 9;\n    if (x < 0)")
    (function,) = generate(source, ["sign"]).functions

    assert re.findall(r"(?s)START_TEST.*?END_TEST", path.read_text())[:-1] == before
    assert (function.tests, function.new_tests) == (4, 1)
    assert passing_tests(path) == 4


def test_replacing_writes_untouched_tests_afresh_and_keeps_other_text(source):
    path = generate(source, ["sign"]).test_file
    edit(path, "/* ocelot:begin (main) */", "/* caf\xe9, in Latin-1 */\n/* ocelot:begin (main) */")
    edit(source, "return -1", "return -7")
    generate(source, replace=True)

    assert b"/* caf\xe9, in Latin-1 */" in path.read_bytes()
    assert b"sign_returns_minus_7" in path.read_bytes()
    assert b"minus_1" not in path.read_bytes()
    assert passing_tests(path) == 4


def test_replacing_keeps_edited_tests(source):
    path = generate(source, ["sign"]).test_file
    edit(path, "START_TEST", "/* reviewed */\nSTART_TEST")
    before = path.read_bytes()
    generate(source, ["sign"], replace=True)

    assert path.read_bytes() == before


@pytest.mark.parametrize("style", ["LLVM", "GNU", "{BasedOnStyle: Mozilla, ColumnLimit: 60, UseTab: Always}"])
def test_a_formatter_makes_no_edit(source, style):
    path = generate(source).test_file
    subprocess.run(["clang-format", "-i", f"--style={style}", path], check=True)
    formatted = path.read_bytes()
    generate(source)
    assert path.read_bytes() == formatted

    edit(source, "return -1", "return -7")
    generate(source, ["sign"], replace=True)
    assert b"minus_1" not in path.read_bytes()
    assert passing_tests(path) == 4


def test_a_new_range_replaces_the_unedited_tests_that_it_rules_out(source):
    path = generate(source, ["sign"]).test_file
    report = generate(source, ["sign"], ranges=["x=-20,0,1,2"])

    assert all(x in (-20, 0, 1, 2) for x in map(int, re.findall(r"sign\((-?\d+)\)", path.read_text())))
    assert (report.functions[0].tests, report.functions[0].new_tests) == (3, 1)
    assert any(note.startswith("Removed sign_returns_minus_1: its inputs are outside") for note in report.notes)


def test_tests_replace_a_skeleton_and_a_skeleton_never_replaces_tests(source):
    path = generate(source, ["sign"], skeleton=True).test_file
    assert "ck_assert" not in path.read_text()
    generate(source, ["sign"])
    asserting = path.read_text()
    assert asserting.count("ck_assert_int_eq") == asserting.count("START_TEST") == 3

    generate(source, ["sign"], skeleton=True, replace=True)
    assert path.read_text() == asserting


def test_an_edited_block_is_kept_and_only_what_it_misses_is_added(source):
    path = generate(source, ["sign"]).test_file
    edit(path, "sign(0), 0", "sign(44), 1")
    edited = re.search(r"/\* ocelot:begin sign \*/.*?/\* ocelot:end sign .*?\*/", path.read_text(), re.DOTALL)[0]

    for new_tests in 1, 0:
        report = generate(source, ["sign"])
        assert edited in path.read_text()
        assert (report.functions[0].new_tests, open_goals(report)) == (new_tests, [])
        assert path.read_text().count("sign(0), 0") == 1
        assert passing_tests(path) == 4


def test_an_edited_block_that_covers_everything_gets_nothing_more(source):
    path = generate(source, ["sign"]).test_file
    edit(path, "START_TEST", "/* reviewed */\nSTART_TEST")
    before = path.read_bytes()
    report = generate(source, ["sign"])

    assert path.read_bytes() == before
    assert report.functions[0].summary.startswith("3 tests kept, 4 of 4 branches")


def test_an_edited_prelude_and_main_get_only_what_they_lack(write):
    source = write("io.c", "#include <stdio.h>\n" + SOURCE + "int wipe(const char *p) { return remove(p) ? 1 : 0; }\n")
    path = generate(source, ["sign"]).test_file
    edit(path, "#include <check.h>", "#include <check.h>\n#define MINE 1")
    edit(path, "    int failed;", "    int failed = MINE;")
    lines = path.read_text().splitlines()
    generate(source, ["wipe"])

    remaining = iter(path.read_text().splitlines())
    assert all(line in remaining for line in lines)
    assert passing_tests(path) == 5


def test_line_endings_are_no_edit_and_are_followed(source):
    path = generate(source, ["sign"]).test_file
    path.write_bytes(b"\xef\xbb\xbf" + path.read_bytes().replace(b"\n", b"\r\n"))
    report = generate(source)

    assert path.read_bytes().startswith(b"\xef\xbb\xbf")
    assert path.read_bytes().count(b"\n") == path.read_bytes().count(b"\r\n")
    assert report.notes == ()
    assert passing_tests(path) == 4


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("/* ocelot:end sign", "/* end of sign", "this marker has no partner"),
        ("/* ocelot:begin sign */\n", "", "this marker has no partner"),
        (" v2 ", " v99 ", "written by a newer Ocelot"),
        ("#include <check.h>", "#include <check.h>\nint mine = ;", "would not build"),
    ],
)
def test_a_file_that_cannot_be_merged_is_left_alone(source, old, new, message):
    path = generate(source, ["sign"]).test_file
    edit(path, old, new)
    before = path.read_bytes()

    with pytest.raises(OcelotError, match=message):
        generate(source, ["sign"])
    assert path.read_bytes() == before


def test_a_hand_written_file_is_never_replaced(source, write):
    mine = write("tests/test_sign.c", "int main(void) { return 0; }\n")

    with pytest.raises(OcelotError, match="was not written by Ocelot"):
        generate(source, output=mine)
    assert generate(source, ["twice"]).test_file.name == "test_sign_2.c"
    assert mine.read_text() == "int main(void) { return 0; }\n"


def test_an_edit_made_during_the_run_is_kept(source):
    path = generate(source, ["sign"]).test_file

    class Typist(Observer):
        def progress(self, message, fraction):
            if "typed" not in path.read_text() and fraction > 0.5:
                path.write_text(path.read_text() + "/* typed meanwhile */\n")

    generate(source, ["twice"], observer=Typist())

    assert path.read_text().endswith("/* typed meanwhile */\n")
    assert passing_tests(path) == 4


def test_cancelling_changes_no_file(source, tmp_path):
    class Impatient(Observer):
        done = 0.0

        def progress(self, message, fraction):
            self.done = fraction

        def cancelled(self):
            return self.done > 0.5

    with pytest.raises(Cancelled):
        generate(source, observer=Impatient())
    assert list(tmp_path.iterdir()) == [source]


def test_an_unsaved_buffer_is_tested_and_the_user_is_told_to_save(source, write):
    write("limits_of_mine.h", "#define MOST 41\n")
    unsaved = b'#include "limits_of_mine.h"\nint capped(int x) { return x > MOST ? MOST : x; }\n'

    class Editor(Workspace):
        def read(self, path):
            return unsaved if path == source else super().read(path)

    report = api.generate_in(Editor(), source, Options(functions=["capped"]), Observer())

    assert source.read_text() == SOURCE
    assert report.notes == ("Save sign.c before you build the tests: they are for its unsaved text.",)
    source.write_bytes(unsaved)
    assert passing_tests(report.test_file) == 2


def test_tests_that_stay_keep_their_stubs_and_linked_files(write):
    text = "#include <math.h>\nint half(int);\nint odd(int x) { return half(x) == 21 && cos(x) > 2 ? 1 : 0; }\n"
    source = write("both.c", text + SOURCE)
    first = generate(source, ["odd"], link=[write("lib */half.c", "int half(int x) { return x / 2; }\n")], stub=["cos"])
    report = generate(source, ["twice"])

    assert [function.name for function in report.functions] == ["twice"]
    assert build_as_reported(report) == first.functions[0].tests + report.functions[0].tests
