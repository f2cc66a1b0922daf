"""A library that parses and prints values of several varieties gets tests that read like its maintainer's."""

import re
import shutil

import pytest
from library.conftest import Library

HEADER = """\
typedef struct term term;
term *term_parse(const char *text);
term *term_parse_from(const char *text, int skipped);
char *term_print(const term *item);
term *term_create_list(void);
term *term_create_word(void);
term *term_create_gap(void);
term *term_create_raw(const char *raw);
int term_is_list(const term *item);
int term_is_word(const term *item);
int term_is_gap(const term *item);
void term_add_to_list(term *list, int digit);
void term_reverse(term *item);
int term_weight(const term *item);
void term_set_tracing(int is_on);
void term_free(term *item);
"""
SOURCE = """\
#include "lib.h"
#include <stdlib.h>
#include <string.h>

struct term { char text[16]; };
static int is_tracing;

term *term_create_raw(const char *raw)
{
    term *made = calloc(1, sizeof *made);
    strncat(made->text, raw, 12);
    return made;
}
term *term_parse_from(const char *text, int skipped)
{
    if (skipped < 0 || (size_t)skipped > strlen(text))
        return NULL;
    text += skipped;
    if (*text == '[' || *text == 'w' || *text == '_')
        return term_create_raw(text);
    return NULL;
}
term *term_parse(const char *text) { return term_parse_from(text, 0); }
char *term_print(const term *item) { return strdup(item->text); }
term *term_create_list(void) { return term_create_raw("["); }
term *term_create_word(void) { return term_create_raw("w"); }
term *term_create_gap(void) { return term_create_raw("_"); }
int term_is_list(const term *item) { return item->text[0] == '['; }
int term_is_word(const term *item) { return item->text[0] == 'w'; }
int term_is_gap(const term *item) { return item->text[0] == '_'; }
void term_add_to_list(term *list, int digit)
{
    size_t size = strlen(list->text);
    if (size < 12)
        list->text[size] = (char)('0' + (unsigned)digit % 10);
}
void term_reverse(term *item)
{
    size_t last = strlen(item->text + 1);
    char kept = item->text[last];
    item->text[last] = item->text[last != 0];
    item->text[last != 0] = kept;
}
int term_weight(const term *item)
{
    switch (item->text[1]) { case 'k': return 1000; case 'M': return 2000; case '%': return 3; case '#': return 4; }
    return 0;
}
void term_set_tracing(int is_on) { is_tracing = is_on; }
void term_free(term *item) { free(item); }
"""


@pytest.fixture(scope="module")
def made(tmp_path_factory, private_cache):
    library = Library(tmp_path_factory.mktemp("terms"), "lib.h")
    (library.root / "lib.h").write_text(HEADER)
    (library.root / "lib.c").write_text(SOURCE)
    library.generate()
    return library


def test_the_suite_is_sound(made):
    made.assert_sound()


def test_every_test_asserts_something(made):
    assert all(re.search(r"ck_assert|made\(", text) for text in made.tests.values())
    assert "term_set_tracing(" not in made.text


def test_tests_that_differ_only_in_their_texts_share_a_helper(made):
    assert re.search(r"static long result_of_weight\(const char \*\w+\)", made.text)
    assert len(re.findall(r'ck_assert_int_eq\(result_of_weight\(".*"\), \d+\)', made.text)) >= 3


def test_a_call_for_lists_is_given_only_lists(made):
    adding = [text for text in made.tests.values() if "term_add_to_list(" in text]
    assert adding and all(re.search(r'term_create_list\(\)|term_(parse|create_raw)\("\[', text) for text in adding)


def test_a_call_that_changes_its_object_is_seen_to_do_so(made):
    assert any(name.startswith("term_reverse_changes_") for name in made.tests)


def test_the_plainest_function_of_a_family_makes_the_objects(made):
    assert all(name.startswith("term_parse_from") for name, text in made.tests.items() if "term_parse_from(" in text)


def test_a_new_value_is_accepted_where_the_test_has_it(made, tmp_path):
    copy = Library(shutil.copytree(made.root, tmp_path / "copy"), "lib.h")
    copy.edit("lib.c", "return 1000;", "return 1024;")
    copy.generate(status=4)

    assert "was 1000, now 1024" in copy.generate("--accept")
    assert re.search(r'result_of_weight\(".k"\), 1024\)', copy.text)
