"""Tests make and look at objects as a caller would, and so outlive a change of their insides."""

import re

from ocelot_lsp import generate

from support import SANITIZERS, assert_sound, build, database, gcov_branches, passing_tests, run_suite

SPAN = """\
#include <stdio.h>
#include <stdlib.h>

struct span { int from, to; };

struct span *span_parse(const char *text)
{
    struct span *span;

    if (text[0] < '0' || text[0] > '9' || text[1] != '-' || text[2] < text[0] || text[2] > '9')
        return NULL;
    if (!(span = malloc(sizeof *span)))
        return NULL;
    span->from = text[0] - '0';
    span->to = text[2] - '0';
    return span;
}

struct span *span_new(void) { return calloc(1, sizeof(struct span)); }
void span_free(struct span *span) { free(span); }
"""
GETTERS = """
int span_first(const struct span *span) { return span->from; }
int span_last(const struct span *span) { return span->to; }
"""
PRINTER = """
char *span_to_string(const struct span *span)
{
    char *text = malloc(32);

    if (text)
        snprintf(text, 32, "%d to %d", span->from, span->to);
    return text;
}
"""
LINES_H = """\
#include <stddef.h>
struct lines { char *buffer; size_t used; char separator; void *context; int (*is_blank)(int); const char *error; };
void lines_init(struct lines *lines);
void lines_set_separator(struct lines *lines, char c);
void lines_feed(struct lines *lines, const char *text, size_t length);
int lines_finish(struct lines *lines, void (*on_line)(const char *text, size_t length));
void lines_free(struct lines *lines);
"""
LINES = """\
#include <stdlib.h>
#include "lines.h"

void lines_init(struct lines *lines)
{
    lines->buffer = calloc(64, 1);
    lines->used = 0;
    lines->separator = '\\n';
}

void lines_set_separator(struct lines *lines, char c) { lines->separator = c; }

void lines_feed(struct lines *lines, const char *text, size_t length)
{
    for (size_t i = 0; lines->buffer && i < length && lines->used < 63; i++)
        lines->buffer[lines->used++] = text[i];
}

int lines_finish(struct lines *lines, void (*on_line)(const char *text, size_t length))
{
    if (lines->used == 0)
        return 0;
    if (lines->buffer[lines->used - 1] == lines->separator)
        return 1;
    on_line(lines->buffer, lines->used);
    return 2;
}

void lines_free(struct lines *lines) { free(lines->buffer); }
"""
PAIR = """\
#include <stdlib.h>

int sum_of_squares(int a, int b)
{
    int *first = malloc(sizeof *first), *second, sum;

    if (!first)
        return -1;
    if (!(second = malloc(sizeof *second))) {
        free(first);
        return -1;
    }
    *first = a % 100 * (a % 100);
    *second = b % 100 * (b % 100);
    sum = *first + *second;
    free(first);
    free(second);
    return sum;
}
"""


def fails(test_file, folder):
    return run_suite(build(test_file, folder, *SANITIZERS), leaks=True)[1] > 0


def test_a_returned_object_is_asserted_through_its_printer(write, tmp_path):
    report = generate(write("span.c", SPAN + PRINTER), ["span_parse"])
    text = report.test_file.read_text()

    assert re.search(r'ck_assert_str_eq\(freed_later\(span_to_string\(result\)\), "\d to \d"\);', text)
    assert "span_free(result);" in text and "result->" not in text
    assert_sound(report.test_file)
    write("span.c", (SPAN + PRINTER).replace("from", "start"))
    assert not fails(report.test_file, tmp_path)
    write("span.c", SPAN.replace("->to = text[2]", "->to = text[0]") + PRINTER)
    assert fails(report.test_file, tmp_path)


def test_without_a_printer_it_is_asserted_through_its_getters(write):
    report = generate(write("span.c", SPAN + GETTERS), ["span_parse"])
    text = report.test_file.read_text()

    assert "span_first(result)" in text and "span_last(result)" in text and "result->" not in text
    assert_sound(report.test_file)


def test_a_state_is_reached_through_calls_and_not_by_setting_fields(write, tmp_path):
    write("lines.h", LINES_H)
    source = write("lines.c", LINES)
    database(tmp_path, "lines.c")
    report = generate(source, ["lines_finish"])
    text = report.test_file.read_text()

    assert "4 of 4 branches" in report.functions[0].summary
    assert 'lines_feed(&lines, "abc", 3);' in text
    assert not re.search(r"\.(used|buffer|separator)\b", text.partition("ocelot:begin lines_finish")[2])
    assert_sound(report.test_file)


def test_a_test_with_a_failing_allocation_also_accepts_a_correct_success(write, tmp_path):
    report = generate(write("pair.c", PAIR))
    assert "sum_of_squares_returns_minus_1_when_second_allocation_fails" in report.test_file.read_text()

    write("pair.c", "#include <stdlib.h>\nint sum_of_squares(int a, int b) { a %= 100, b %= 100; return a*a + b*b; }\n")
    assert passing_tests(report.test_file) == report.functions[0].tests
    write("pair.c", PAIR.replace("free(first);\n        return -1;", "free(first);\n        return 0;"))
    assert fails(report.test_file, tmp_path)


def test_a_static_variable_is_asserted_only_where_nothing_public_shows_the_fault(write, tmp_path):
    code = """\
static int last_error;
int check(int x)
{
    last_error = 7;
    if (x < 0)
        return -1;
    if (x > 9)
        return -2;
    return x == 5 ? 1 : 0;
}
"""
    report = generate(write("check.c", code))

    assert report.test_file.read_text().count("ck_assert_int_eq(last_error, 7);") == 1
    write("check.c", code.replace("= 7", "= 8"))
    assert fails(report.test_file, tmp_path)


def test_a_call_that_only_survives_null_is_no_test_of_its_own(write, tmp_path):
    code = "struct box { int size; };\nvoid resize(struct box *box, int size) { if (box) box->size = size; }\n"
    report = generate(write("box.c", code))

    assert report.functions[0].summary.startswith("1 test, 2 of 2 branches")
    write("box.c", code.replace("if (box) ", ""))
    assert run_suite(build(report.test_file, tmp_path))[1] == 1


HANDLE = """\
typedef struct handle handle;
struct pool { int limit; };
struct item { struct pool *pool; int size; };

int item_fits(handle *h) {
    struct item *item = (struct item *)h;
    if (item->size > item->pool->limit)
        return 0;
    return 1;
}
"""


def test_a_handle_without_a_definition_is_what_the_code_casts_it_to(write):
    report = generate(write("handle.c", HANDLE))
    assert not report.functions[0].findings
    assert gcov_branches(report.test_file, "item_fits") == (2, 2)
    passing_tests(report.test_file, "-Wall", "-Werror", *SANITIZERS)


def test_a_local_that_escapes_only_in_a_certain_state_is_a_caution(write):
    text = """\
struct settings { int limit; };
static char kept[8];
char *name_of(const struct settings *settings) {
    char local[8] = "x", *name = settings->limit ? kept : local;
    return name;
}
char *always(const struct settings *settings) {
    char local[8] = {settings->limit & 7}, *name = local;
    return name;
}
"""
    in_some_states, always = generate(write("name.c", text)).functions
    assert [each.kind for each in in_some_states.cautions] == ["dangling-pointer"] and not in_some_states.findings
    assert [each.kind for each in always.findings] == ["dangling-pointer"]


def test_a_hook_that_starts_as_null_among_many_settings_is_no_finding(write):
    fields = " ".join(f"int option{n};" for n in range(60))
    text = f"""\
struct settings {{ {fields} int (*size_of)(int); }} settings = {{1}};
int size(int x) {{ return x ? settings.size_of(x) : 0; }}
"""
    (function,) = generate(write("hook.c", text)).functions
    assert function.tests > 0 and not function.findings
