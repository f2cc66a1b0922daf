"""Generating again never loses what the user wrote."""

import re

import pytest

from ocelot_lsp import Cancelled, Observer, OcelotError, api, generate
from ocelot_lsp.base.workspace import Workspace
from ocelot_lsp.pipeline.asking import Options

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


def test_an_untouched_block_is_replaced_and_other_text_is_kept(source):
    path = generate(source, ["sign"]).test_file
    edit(path, "/* ocelot:begin (main) */", "/* caf\xe9, in Latin-1 */\n/* ocelot:begin (main) */")
    edit(source, "return -1", "return -7")
    generate(source)

    assert b"/* caf\xe9, in Latin-1 */" in path.read_bytes()
    assert b"sign_returns_minus_7" in path.read_bytes()
    assert b"minus_1" not in path.read_bytes()
    assert passing_tests(path) == 4


def test_an_edited_block_is_kept_and_only_what_it_misses_is_added(source):
    path = generate(source, ["sign"]).test_file
    edit(path, "sign(0), 0", "sign(44), 1")
    edited = re.search(r"/\* ocelot:begin sign \*/.*?/\* ocelot:end sign .*?\*/", path.read_text(), re.DOTALL)[0]

    for _ in range(2):
        report = generate(source, ["sign"])
        assert edited in path.read_text()
        assert (report.functions[0].tests, open_goals(report)) == (1, [])
        assert path.read_text().count("sign(0), 0") == 1
        assert passing_tests(path) == 4


def test_an_edited_block_that_covers_everything_gets_nothing_more(source):
    path = generate(source, ["sign"]).test_file
    edit(path, "START_TEST", "/* reviewed */\nSTART_TEST")
    before = path.read_bytes()
    report = generate(source, ["sign"])

    assert path.read_bytes() == before
    assert report.functions[0].summary == "0 tests, 4 of 4 branches"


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


def test_unedited_tests_follow_a_changed_signature_and_a_removed_function(source):
    edit(source, "int twice", "int gone(void) { return 0; }\nint twice")
    path = generate(source).test_file
    edit(source, "int gone(void) { return 0; }\n", "")
    edit(source, "twice(int x) { return 2 * x;", "twice(int x, int y) { return 2 * x + y;")
    report = generate(source, ["sign"])

    assert [function.name for function in report.functions] == ["sign", "twice"]
    assert "gone" not in path.read_text()
    assert passing_tests(path) == 4


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("/* ocelot:end sign", "/* end of sign", "this marker has no partner"),
        ("/* ocelot:begin sign */\n", "", "this marker has no partner"),
        (" v1 ", " v99 ", "written by a newer Ocelot"),
        ("sign(0)", "sign(0", "edited tests do not build"),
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
