"""Inputs that a person would choose: words, given strings, the arguments of their own programs, and a command line."""

import re

import pytest

from ocelot_lsp import UsageError, generate

from support import assert_sound, build, open_goals, run_suite

SCHEME = """\
#include <string.h>
int port_of(const char *url)
{
    if (strncmp(url, "http:", 5) == 0)
        return 80;
    return strchr(url, '#') ? -2 : -1;
}
int last_of(const unsigned char *data, size_t len) { return len > 2 ? data[len - 1] : -1; }
struct user { char name[8]; const char *role; };
int rank_of(const struct user *user) { return (user->name[0] == 'a') + (user->role[0] == 'b' ? 10 : 20); }
"""
KEY = "X81-A7Q2-PP09-K3LM-77TB-0042-GOLD-2031-EU-WEST"
LICENCE = """\
#include <stdint.h>
int edition(const char *key, int seats)
{
    uint64_t hash = 14695981039346656037u;

    for (; *key; key++)
        hash = (hash ^ (unsigned char)*key) * 1099511628211u;
    if (hash != HASH_OF_KEY)
        return 0;
    return seats > 10 ? 2 : 1;
}
"""
TOOL = """\
#include <getopt.h>
#include <stdlib.h>

int main(int count, char **words)
{
    static const struct option options[] = {{"dry-run", no_argument, NULL, 1}, {0}};
    int option, level = 0;

    while ((option = getopt_long(count, words, ":l:", options, NULL)) != -1) {
        if (option == 1)
            return 10;
        if (option != 'l')
            return 2;
        level = atoi(optarg);
    }
    return level > 3 ? 1 : 0;
}
"""


def strings_passed(report, function):
    return set(re.findall(rf'{function}\(("(?:\\.|[^"])*")', report.test_file.read_text()))


def test_a_range_may_be_a_list_of_strings(write):
    report = generate(write("url.c", SCHEME), ["port_of"], ranges=['url="http://a/b,c", "x=\\"1\\"#..2", "ftp://a"'])

    assert strings_passed(report, "port_of") == {'"http://a/b,c"', r'"x=\"1\"#..2"', '"ftp://a"'}
    assert open_goals(report) == []


def test_a_string_sets_the_length_that_goes_with_it(write):
    report = generate(write("url.c", SCHEME), ["last_of"], ranges=['data="ab","wxyz"'])
    text = report.test_file.read_text()

    assert re.findall(r'data\[\] = (".*");\n\n.*last_of\(data, (\d+)\)', text) == [('"wxyz"', "4"), ('"ab"', "2")]
    assert_sound(report.test_file)


def test_fields_take_strings_from_the_ranges_file(write):
    write("url.c.ocelot", 'version = 1\n[rank_of]\nuser->name = "ann", "bo#b"  # two\nuser->role = "boss"\n')
    report = generate(write("url.c", SCHEME), ["rank_of"])
    text = report.test_file.read_text()

    assert set(re.findall(r'\.name = (".*?")', text)) <= {'"ann"', '"bo#b"'} and '.role = "boss"' in text
    assert [goal for _, goal, _ in open_goals(report)] == ["user->role[0] == 'b' is false"]


def test_a_new_string_range_replaces_the_tests_that_it_rules_out(write):
    source = write("url.c", SCHEME)
    generate(source, ["port_of"])
    report = generate(source, ["port_of"], ranges=['url="http://a"'])

    assert strings_passed(report, "port_of") == {'"http://a"'}


@pytest.mark.parametrize(
    ("function", "text", "cause"),
    [
        ("last_of", 'len="a"', "only a pointer to characters"),
        ("rank_of", 'user="a"', "not to characters"),
        ("rank_of", 'user->name="far too long"', "at most 7 characters"),
        ("port_of", 'url="a",3', "not a string, or a list of strings"),
        ("port_of", 'url="a\\0b"', "no character that a string can hold"),
    ],
)
def test_a_string_that_does_not_fit_is_refused_with_the_cause(write, function, text, cause):
    with pytest.raises(UsageError, match=cause):
        generate(write("url.c", SCHEME), [function], ranges=[text])


@pytest.mark.parametrize("option", ["examples", "existing"])
def test_the_arguments_of_the_users_programs_seed_the_search(write, option):
    source = write("licence.c", LICENCE.replace("HASH_OF_KEY", f"{fnv(KEY)}u"))
    program = write("use.c", f'int edition(const char *, int);\nint main(void) {{ return edition("{KEY}", 1) - 1; }}\n')

    report = generate(source, ["edition"], **{option: [program]})

    assert open_goals(report) == []
    assert KEY in report.test_file.read_text()


def fnv(text):
    value = 14695981039346656037
    for byte in text.encode():
        value = (value ^ byte) * 1099511628211 % (1 << 64)
    return value


def test_main_gets_a_command_line_with_the_options_that_it_parses(write):
    report = generate(write("tool.c", TOOL), ["main"])
    lines = re.findall(r"char \*words\[\d\] = \{(.*)\};", report.test_file.read_text())

    assert open_goals(report) == []
    assert all(line.startswith('"tool"') for line in lines) and '"tool", "--dry-run"' in lines
    assert_sound(report.test_file)


def test_one_test_succeeds_with_ordinary_data(write):
    code = """\
struct item { const char *label; };
const char *label_of(const struct item *item) { return item ? item->label : 0; }
int weight(const char *text) { int sum = 0; while (*text) sum += *text++; return sum; }
"""
    text = generate(write("items.c", code)).test_file.read_text()

    assert "ck_assert_ptr_eq(label_of(&item), label);" in text
    assert 'weight("abc")' in text


def test_one_test_pins_a_tunable_constant_but_not_a_numbered_code(write, tmp_path):
    code = """\
#define MAX_RETRIES 50
#define IDLE 1
#define BUSY 2
int may_retry(int state, int retries) { return state == BUSY && retries < MAX_RETRIES; }
"""
    report = generate(write("retry.c", code))

    assert report.test_file.read_text().count("ck_assert_int_eq(MAX_RETRIES, 50);") == 1
    write("retry.c", code.replace("BUSY 2", "BUSY 77"))
    assert run_suite(build(report.test_file, tmp_path))[1] == 0
    write("retry.c", code.replace("50", "60"))
    assert run_suite(build(report.test_file, tmp_path))[1] == 1
