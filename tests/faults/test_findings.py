"""Faults that are there today: each is found once, on its line, with a test that fails; and nothing else is."""

import json
import re
import subprocess

import pytest

from ocelot_lsp import generate

from support import ROOT, assert_sound, ocelot, open_goals

SHARE = "int share(int total, int guests)\n{\n    return guests < 0 || guests > 9 ? 0 : total / guests;\n}\n"


def found(report):
    return sorted((finding.line, finding.kind) for function in report.functions for finding in function.findings)


def failures(report):
    """Builds the findings with the report's own line. Returns what Check and the sanitizers print."""
    subprocess.run(f"{report.findings_build} -o {report.findings_file}.out", shell=True, cwd=report.root, check=True)
    ran = subprocess.run(
        [f"{report.findings_file}.out"], env={"CK_DEFAULT_TIMEOUT": "2"}, capture_output=True, text=True
    )
    assert ran.stdout.splitlines()[1].startswith(f"0%: Checks: {len(found(report))},")
    return ran.stdout + ran.stderr


@pytest.mark.current
def test_each_bug_has_a_test_that_fails_on_its_line(tmp_path):
    source = ROOT / "tests/kinds/bugs.c"
    report = generate(source, output=tmp_path / "test_bugs.c")
    lines = [at for at, line in enumerate(source.read_text().split("\n"), 1) if "/* bug */" in line]

    assert [line for line, _ in found(report)] == lines
    assert [each.findings[0].input for each in report.functions[:2]] == ["total = 0, guests = 1234", "day = 7"]
    printed = failures(report)
    assert report.findings_file.name == "findings_bugs.c" and all(f"bugs.c:{line}" in printed for line in lines)
    assert_sound(report.test_file)


@pytest.mark.current
@pytest.mark.parametrize("compiler", ["gcc", "clang"])
def test_every_kind_is_found_and_nothing_else(compiler, tmp_path, monkeypatch):
    monkeypatch.setenv("CC", compiler)
    source = ROOT / "tests/kinds/faults.c"
    report = generate(source, output=tmp_path / "test.c")
    marks = (re.search(r"/\* ([a-z-]+) \*/$", line) for line in source.read_text().split("\n"))

    assert found(report) == [(at, mark[1]) for at, mark in enumerate(marks, 1) if mark]
    assert "LeakSanitizer" in failures(report)
    assert "tcase_add_test_raise_signal(tcase, ratio_ok_aborts" in report.test_file.read_text()


_STRING_WITH_ROOM = """#include <string.h>
size_t copy_text(char *to, const char *from, size_t room);
int reset(char *buf, size_t buflen) { return strlen(buf) > 3 ? (int)copy_text(buf, "", buflen) : 0; }
"""
_TWO_VIEWS = """struct shown { int *cells; };
struct table { int id; struct shown inner; };
struct hidden { int *cells; };
int first(struct table *table) { struct hidden *own = (void *)&table->inner; return own->cells[0]; }
"""


@pytest.mark.parametrize(("code", "function"), [(_STRING_WITH_ROOM, "reset"), (_TWO_VIEWS, "first")])
def test_an_input_that_no_caller_passes_gives_no_finding(write, code, function):
    source = write("code.c", code + "int one(void) { return 1; }\n")

    assert found(generate(source, functions=[function, "one"])) == []


def test_a_static_function_in_a_table_has_callers_too(write):
    source = write("share.c", f"static {SHARE}int (*const operations[])(int, int) = {{share}};\n")
    report = generate(source)

    assert found(report) == [] and [each.kind for each in report.functions[0].cautions] == ["division-by-zero"]


def test_overflow_near_the_limit_is_a_caution_with_a_range(write):
    source = write("twice.c", "int twice(int value) { return value * 2; }\n")
    report = generate(source)
    [caution] = report.functions[0].cautions

    assert (found(report), report.findings_file, caution.kind) == ([], None, "signed-overflow")
    assert generate(source, ranges=caution.ranges).functions[0].cautions == ()


def test_a_dismissed_finding_stays_dismissed_when_its_line_moves(write, tmp_path):
    write("share.c", SHARE)
    ran = ocelot("generate", "share.c", "--fail-on-findings", "--report", "report.json", cwd=tmp_path)
    [finding] = json.loads((tmp_path / "report.json").read_text())["functions"][0]["findings"]

    assert ran.returncode == 3 and "share.c:3: finding: with total = 0, guests = 0, it divides by zero" in ran.stdout
    assert (tmp_path / "tests/findings_share.c").exists()

    write("share.c.ocelot", f"[share]\ndismiss: {finding['dismissal']}\n")
    write("share.c", "\n\n" + SHARE)
    assert ocelot("generate", "share.c", "--fail-on-findings", cwd=tmp_path).returncode == 0
    assert not (tmp_path / "tests/findings_share.c").exists()


def test_an_edited_finding_outlives_its_fault(write):
    source = write("share.c", SHARE)
    file = generate(source).findings_file
    file.write_text(file.read_text().replace("share(0, 0);", "ck_assert_int_eq(share(6, 0), 0);"))
    source.write_text(SHARE.replace("guests < 0", "guests < 1"))

    assert found(generate(source)) == []
    assert "ck_assert_int_eq(share(6, 0), 0);" in file.read_text()


def test_a_length_that_may_be_another_buffer_s_gives_no_finding(write):
    text = """#include <string.h>
    void label(char *out, const char *source, size_t srclen) {
        memcpy(out, "[", 1);
        memcpy(out + 1, source, srclen < 20 ? srclen : 20);
    }
    void copy(char *to, const unsigned char *from, size_t n) {
        for (size_t i = 0; i <= n; i++) to[i] = n ? from[0] : 0;
    }
    """
    label, copy = generate(write("label.c", text)).functions

    assert label.findings == () and [finding.kind for finding in copy.findings] == ["out-of-bounds"]


def test_chance_a_lax_stub_and_a_ring_that_was_never_closed_give_no_finding(write):
    text = """#include <sys/random.h>
    #include <unistd.h>
    struct link { struct link *next; };
    struct ring { struct link head; };
    unsigned seed(void) { unsigned value = 0; return getentropy(&value, sizeof value) ? 0 : value; }
    int next_byte(int fd) { unsigned char byte; return read(fd, &byte, 1) == 1 ? byte : -1; }
    int count(struct ring *ring) {
        int n = 0;
        for (struct link *at = ring->head.next; at != &ring->head; at = at->next) n++;
        return n;
    }
    """
    report = generate(write("quiet.c", text))

    assert [finding.message for function in report.functions for finding in function.findings] == []


@pytest.mark.current
def test_correct_functions_that_fill_a_buffer_have_no_finding(tmp_path):
    report = generate(ROOT / "tests/kinds/buffers.c", output=tmp_path / "test.c")

    assert len(report.functions) >= 20
    assert found(report) == []
    assert open_goals(report) == []


@pytest.mark.current
def test_going_beyond_a_size_that_was_given_is_a_finding(tmp_path):
    source = ROOT / "tests/kinds/overruns.c"
    lines = [at for at, line in enumerate(source.read_text().split("\n"), 1) if "/* out-of-bounds */" in line]

    assert found(generate(source, output=tmp_path / "test.c")) == [(line, "out-of-bounds") for line in lines]


ASSERTING = """\
#include <assert.h>
struct ring { unsigned char size; };
int ring_size(const struct ring *ring) { return ring->size; }
int is_small(int v) { return v < 50; }
unsigned char encode(unsigned char v) { return v | 1; }
void check(unsigned char v, const struct ring *ring) { assert(%s); }
"""


@pytest.mark.parametrize(
    ("condition", "is_property"),
    [
        ("encode(encode(v)) == v", True),
        ("encode(v) > 1", True),
        ("is_small(v)", False),
        ("is_small(v) != 0", False),
        ("ring_size(ring) > 0", False),
    ],
)
def test_a_property_is_a_finding_and_a_precondition_is_not(write, condition, is_property):
    report = generate(write("check.c", ASSERTING % condition), ["check"])

    assert found(report) == ([(6, "failed-assertion")] if is_property else [])
    assert ("SIGABRT" in report.test_file.read_text()) != is_property


CARELESS = """\
#include <stdlib.h>
#include <string.h>
struct node { int key; struct node *next; };
struct node *node_of(int key) { struct node *node = malloc(sizeof *node); node->key = key; return node; }
char *copy(const char *text) { return strcpy(malloc(strlen(text) + 1), text); }
int *counter(int start) { int count = start, *place = &count; return start > 3 ? place : NULL; }
const char *kept(void) { static char text[4] = "abc"; return text; }
"""


@pytest.mark.parametrize("compiler", ["gcc", "clang"])
def test_an_unchecked_allocation_and_a_returned_local_are_findings(write, monkeypatch, compiler):
    monkeypatch.setenv("CC", compiler)
    report = generate(write("careless.c", CARELESS))

    assert found(report) == [(4, "null-dereference"), (5, "null-dereference"), (6, "dangling-pointer")]
    assert_sound(report.test_file)


def test_a_finding_shows_no_internal_name_and_its_test_no_line(write):
    text = """struct node { int key; struct node *next; };
    int third(const struct node *list) { return list->next && list->next->next ? 9 / (list->next->next->key - 7) : 0; }
    int share(int total, unsigned char guests) { return total / guests; }
    """
    report = generate(source := write("third.c", text))
    before = report.findings_file.read_text()
    source.write_text(f"\n\n{text}")

    assert report.functions[0].cautions[0].input == "list->next = node1, node1->next = node2, node2->key = 7"
    assert generate(source).findings_file.read_text() == before
