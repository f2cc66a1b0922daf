"""Ranges and preconditions: no written test leaves them."""

import re

import pytest

from ocelot_lsp import UsageError, generate

from support import open_goals, passing_tests

# The function checks its own ranges once CHECKED is defined, so a test that left one would fail.
GUARDED = """\
#include <stdlib.h>
#include <string.h>
#define LOWEST 10
enum mode { OFF, SLOW, FAST = 8 };
struct rgb { float r, g; };
struct node { int key; struct node *next; };
int gain;

int mix(int x, const struct rgb *rgb, const unsigned char *buf, int len, enum mode mode, const char *name,
        const struct node *list, unsigned long long big)
{
#ifdef CHECKED
    if (!(RANGES))
        abort();
#endif
    if (x < 0 || x > 1000 || !rgb || rgb->r > 0.5f || mode == FAST || big < 5)
        return gain > 3 ? 1 : 0;
    for (int i = 0; i < len; i++)
        if (buf[i] == 0 || buf[i] > 200)
            return 2;
    if (list && list->next && list->next->key < 0)
        return 3;
    return strlen(name) > 3 ? 4 : 5;
}
"""


@pytest.mark.parametrize(
    ("ranges", "condition"),
    [
        (["x=-5..100", "gain=7"], "x >= -5 && x <= 100 && gain == 7"),
        (["x = LOWEST .. 0x20", "mode=SLOW,FAST"], "x >= 10 && x <= 32 && (mode == SLOW || mode == FAST)"),
        (["rgb->r=0.1..0.7", "rgb=nonnull"], "rgb && rgb->r >= 0.1 && rgb->r <= 0.7"),
        (["buf[]='a'..250", "len=2..60"], "len >= 2 && len <= 60 && (!buf || (buf[0] >= 97 && buf[len - 1] >= 97))"),
        (["length(name)=2..5", "name=nonnull", "list=NULL"], "strlen(name) >= 2 && strlen(name) <= 5 && !list"),
        (["list->next->key=-9..-3"], "!list || !list->next || (list->next->key >= -9 && list->next->key <= -3)"),
        (["big=ULLONG_MAX - 1..ULLONG_MAX"], "big >= 18446744073709551614ULL"),
    ],
)
def test_no_test_leaves_its_ranges(write, ranges, condition):
    report = generate(write("mix.c", GUARDED), ranges=ranges, max_evaluations=100_000)

    assert passing_tests(report.test_file, "-DCHECKED", f"-DRANGES={condition}") >= 2


def test_a_goal_outside_the_ranges_is_open_with_that_reason(write):
    report = generate(write("f.c", "int f(int x) { return x > 50 ? 1 : 0; }"), ranges=["x=0..10"])

    [(_, goal, reason)] = open_goals(report)
    assert goal == "x > 50 is true"
    assert reason.startswith("no input within the ranges reaches it: x is at most 10")


def test_a_precondition_holds_in_every_test(write):
    source = write("f.c", "#define GAP 1000\nint f(int lo, int hi, int x) { return x < lo ? lo : x > hi ? hi : x; }")
    report = generate(source, assume=["hi - lo == GAP", "lo > 0"])

    calls = [tuple(map(int, call)) for call in re.findall(r"\bf\((-?\d+), (-?\d+), ", report.test_file.read_text())]
    assert len(calls) == 3
    assert all(hi - lo == 1000 and lo > 0 for lo, hi in calls)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("x", "not of the form PATH=VALUES"),
        ("x=", "not of the form PATH=VALUES"),
        ("x=1..", "is not LOW..HIGH"),
        ("x=1.5..2", "it limits an integer"),
        ("x=0..UNKNOWN", "'UNKNOWN' is not a number"),
        ("x=1/0", "is not a C constant"),
        ("x=0..1<<40", "int holds -2147483648..2147483647"),
        ("x=nonnull", "only a pointer can be"),
        ("big=-1..4", "unsigned long long holds 0.."),
        ("rgb=0..1", "rgb is a pointer"),
        ("rgb->r=0..1e60", "float holds"),
        ("length(x)=1..2", "is not the length of a string or buffer"),
        ("length(name)=5000..6000", "at most 4096 elements"),
        ("zzzzz=1", "is not an input of mix. Its inputs are x, "),
    ],
)
def test_a_bad_range_says_why(write, text, message):
    with pytest.raises(UsageError, match=re.escape(message)):
        generate(write("mix.c", GUARDED), ranges=[text])


def test_ranges_that_exclude_each_other_are_reported(write):
    with pytest.raises(UsageError, match="no value satisfies it"):
        generate(write("mix.c", GUARDED), ranges=["x=1..5", "x=7,9"])
