"""An API's tests are its specification: what a second run does with them."""

import re

MY_TESTS = """\
#include "shelf.h"

int main(void)
{
    unsigned char out[8], in[] = "ab";
    size_t size = sizeof out;

    return shelf_version() == NULL || shelf_unpack(out, &size, in, 1) != SHELF_BAD_INPUT;
}
"""


def test_a_second_run_changes_nothing(bare):
    bare.generate()
    first = bare.text
    assert "(0 new)" in bare.generate() and bare.text == first


def test_a_change_of_behaviour_fails_until_it_is_accepted(shelf):
    first = shelf.text
    shelf.edit("packing.c", "return SHELF_BAD_INPUT;", "return SHELF_NO_ROOM;")
    output = shelf.generate(status=4)
    assert re.search(r"test_shelf_api\.c:\d+: shelf_unpack_.*was SHELF_BAD_INPUT, now SHELF_NO_ROOM", output)
    assert shelf.text == first

    assert "Accepted in shelf_unpack_" in shelf.generate("--accept")
    assert all("SHELF_BAD_INPUT" not in text for name, text in shelf.tests.items() if name.startswith("shelf_unpack"))
    shelf.assert_sound()


def test_new_code_gets_tests_and_edits_are_kept(shelf):
    (suite,) = shelf.suites
    name = next(name for name in shelf.tests if name.startswith("shelf_put"))
    edited = suite.read_text().replace(f"START_TEST({name})\n{{\n", f"START_TEST({name})\n{{\n    /* mine */\n")
    suite.write_text(edited + "/* my last word */\n")
    before = shelf.tests
    shelf.edit("shelf.c", "if (strlen(name) >", 'if (!strcmp(name, "gold"))\n        return 7;\n    if (strlen(name) >')
    shelf.generate()
    assert before.items() < shelf.tests.items() and '"gold"' in shelf.text and "my last word" in shelf.text
    shelf.assert_sound()


def test_one_function_can_be_asked_for(bare):
    bare.generate("-f", "shelf_unpack")
    assert bare.tests and all(name.startswith("shelf_unpack_") for name in bare.tests)


def test_the_projects_own_tests_need_no_twins(bare):
    (bare.root / "test").mkdir()
    (bare.root / "test/mine.c").write_text(MY_TESTS)
    bare.generate("--existing", "test/mine.c")
    assert not any(name.startswith(("shelf_version", "shelf_unpack_returns_bad_input")) for name in bare.tests)
    assert any(name.startswith("shelf_unpack") for name in bare.tests)
