"""A range turns neither sequences of calls nor constructors off, and the tests still keep to it."""

import re

from ocelot_lsp import generate

from support import build_as_reported, machine_project, open_goals, passing_tests

# With CHECKED, each function aborts outside the ranges below, whichever test calls it.
JOURNAL = """\
#include <stdlib.h>
#include <string.h>
#ifdef CHECKED
#define WITHIN(condition) if (!(condition)) abort()
#else
#define WITHIN(condition)
#endif

enum level { QUIET, NORMAL, LOUD, FATAL };
typedef struct journal { int count, capacity; long last; double weight; size_t index; } journal;
static int verbosity;

journal *journal_new(int capacity)
{
    WITHIN(capacity >= 3 && capacity <= 90);
    journal *made = calloc(1, sizeof *made);
    if (made)
        made->capacity = capacity;
    return made;
}
void journal_free(journal *log) { free(log); }
int journal_count(const journal *log) { return log->count; }

int journal_add(journal *log, long stamp, enum level level)
{
    WITHIN(stamp >= 5000000000 && stamp <= 5000000900 && (level == NORMAL || level == FATAL));
    if (log->count == log->capacity)
        return -1;
    log->last = stamp;
    return level == FATAL && stamp > 5000000500 ? 0 : ++log->count;
}

int journal_weigh(journal *log, double weight)
{
    WITHIN(weight >= 2000.25 && weight <= 2001);
    log->weight = weight;
    return weight > 2000.5 ? log->count : -1;
}

int journal_name(journal *log, const char *name)
{
    WITHIN(strlen(name) >= 12 && strlen(name) <= 20 && strspn(name, "0123456789") == strlen(name));
    log->index = strlen(name);
    return name[0] == '7' ? log->count : -1;
}

int journal_dump(const journal *log, char *out, size_t size)
{
    WITHIN(size >= 32 && size <= 40);
    memset(out, log->count ? '*' : '.', size);
    return log->count;
}

int journal_is_busy(const journal *log)
{
    WITHIN(log->capacity == 77 && log->count >= 1 && log->count <= 3 && verbosity >= 4 && verbosity <= 6);
    return log->count > 1 ? verbosity : 0;
}
"""
RANGES = """\
[journal_new]
capacity = 3..90
[journal_add]
stamp = 5000000000..5000000900
level = NORMAL, FATAL
[journal_weigh]
weight = 2000.25..2001
[journal_name]
length(name) = 12..20
name[] = '0'..'9'
[journal_dump]
size = 32..40
[journal_is_busy]
log->capacity = 77
log->count = 1..3
verbosity = 4..6
"""


def test_every_call_of_a_sequence_keeps_to_its_functions_ranges(write):
    write("journal.c.ocelot", RANGES)
    targets = ["journal_add", "journal_weigh", "journal_name", "journal_dump", "journal_is_busy"]
    report = generate(write("journal.c", JOURNAL), targets)
    tests = re.findall(r"(?s)START_TEST.*?END_TEST", report.test_file.read_text())

    assert [goal for goal in open_goals(report) if "made" not in goal[1]] == []
    assert [test for test in tests if "journal_new(" not in test] == []
    assert passing_tests(report.test_file, "-DCHECKED", "-Wall", "-Werror") == len(tests)


def test_what_no_sequence_can_meet_is_filled_in(write):
    ranges = ["log->count=500..600", "log->capacity=550"]
    report = generate(write("journal.c", JOURNAL), ["journal_add"], ranges=ranges)
    text = report.test_file.read_text()

    assert open_goals(report) == [] and "journal_new(" not in text
    assert {500 <= int(count) <= 600 for count in re.findall(r"\.count = (\d+)", text)} == {True}


def test_the_constructors_of_other_files_meet_a_range_on_a_field(tmp_path):
    root = machine_project(tmp_path / "machine")
    (root / "tune.c").write_text(
        '#include "vm.h"\n'
        "int is_marked(const packer *stream)\n"
        "{ return pack_level(stream) > 6 && stream->avail_in > 20 && stream->next_in[20] == 'x'; }\n"
    )
    report = generate(root / "tune.c", ranges=["stream->avail_in=15..30", "stream->next_in[]='w'..'y'"])
    tests = re.findall(r"(?s)START_TEST.*?END_TEST", report.test_file.read_text())

    assert open_goals(report) == [] and build_as_reported(report) == len(tests)
    for test in tests:
        assert "pack_init(" in test and 15 <= int(re.search(r"avail_in = (\d+)", test)[1]) <= 30
