"""MC/DC, boundaries and wanted results, each checked against the calls in the written tests."""

import re

import pytest

import ocelot_lsp

from support import assert_sound

SOURCE = """\
#include <stddef.h>
#define unlikely(x) __builtin_expect(!!(x), 0)
#define LIMIT 100

int brake(int a, int b, int c, int d)
{
    if ((a > LIMIT && unlikely(b < 20)) || !(c != 7 || d <= -3))
        return -1;
    return a / 1000;
}

int coupled(int x, int y) { return (x > 5 && y > 0) || (x > 5 && y < -9); }
int fits(unsigned char size, double load) { return size < 256 && load >= 0.75; }
int depth(int n) { return n > 0 && n < 4 && depth(n - 1) >= 0; }
const char *name_of(int n) { return n * 1LL * n == 1369 ? NULL : "name"; }
"""


def generate(write, function, text=SOURCE, **options):
    report = ocelot_lsp.generate(write("subject.c", text), [function], **options)
    found = re.findall(rf"START_TEST\((\w+)\)\n{{\n[^}}]*?\b{function}\(([^()]*)\)", report.test_file.read_text())
    return report, {name: eval(f"[{arguments}]", {"LIMIT": 100}) for name, arguments in found}


def of_kind(report, kind):
    return [goal for goal in report.functions[0].goals if goal.kind == kind]


def test_each_pair_differs_in_its_own_condition_alone(write):
    report, calls = generate(write, "brake", criteria=["mcdc"], search={"faults": False})

    assert "8 of 8 branches, 4 of 4 MC/DC pairs" in report.functions[0].summary
    for at, goal in enumerate(of_kind(report, "mcdc")):
        for half in goal.pair:
            a, b, c, d = calls[half.test]
            actual = a > 100, b < 20, c != 7, d <= -3
            assert all(said in (None, real) for said, real in zip(half.conditions, actual, strict=True))
            assert half.outcome == ((actual[0] and actual[1]) or not (actual[2] or actual[3]))
        one, other = goal.pair
        assert [i for i in range(4) if {one.conditions[i], other.conditions[i]} == {True, False}] == [at]
        assert one.outcome != other.outcome
    assert len(calls) <= 6
    assert_sound(report.test_file)


def test_a_condition_that_cannot_change_alone_is_proved_so(write):
    report, _ = generate(write, "coupled", criteria=["mcdc"])

    assert [goal.status for goal in of_kind(report, "mcdc")] == ["covered", "covered", "unreachable", "covered"]


def test_a_decision_that_recurses_keeps_its_vectors_apart(write):
    report, _ = generate(write, "depth", criteria=["mcdc"])

    assert [goal.status for goal in of_kind(report, "mcdc")] == ["covered", "covered", "open"]


def test_a_decision_with_very_many_ways_still_gets_its_pairs(write):
    pairs = " || ".join(f"(v[{2 * i}] > 0 && v[{2 * i + 1}] > 0)" for i in range(9))
    source = write("wide.c", f"int wide(const int v[18]) {{ return {pairs}; }}\n")

    assert "18 of 18 MC/DC pairs" in ocelot_lsp.generate(source, criteria=["mcdc"]).functions[0].summary


def test_boundaries(write):
    report, calls = generate(write, "brake", criteria=["boundaries"])

    assert "6 of 6 boundaries" in report.functions[0].summary
    assert {100, 101} <= {a for a, *_ in calls.values()}
    assert {19, 20} <= {b for a, b, *_ in calls.values() if a > 100}
    assert {-3, -2} <= {d for *_, c, d in calls.values() if c == 7}


def test_a_boundary_beyond_the_type_is_no_goal(write):
    report, calls = generate(write, "fits", criteria=["boundaries"])

    assert [goal.text for goal in of_kind(report, "boundary")] == ["size is just below 256", "load equals 0.75"]
    assert 255 in {size for size, _ in calls.values()} and 0.75 in {load for _, load in calls.values()}


def test_wanted_results(write):
    report, calls = generate(write, "brake", returns=["== LIMIT * 3", "< -50"])
    thousands = [int(a / 1000) for a, *_ in calls.values()]

    assert "2 of 2 wanted results" in report.functions[0].summary
    assert 300 in thousands and min(thousands) < -50
    assert [goal.status for goal in of_kind(generate(write, "name_of", returns=["NULL"])[0], "result")] == ["covered"]


@pytest.mark.parametrize(
    ("function", "options", "message"),
    [
        ("brake", {"criteria": ["mcdx"]}, "Did you mean 'mcdc'"),
        ("brake", {"returns": ["== 0); system(1"]}, "Bad wanted result"),
        ("brake", {"returns": ["> 0.5"]}, "Give a whole number"),
        ("name_of", {"returns": ["< 0"]}, "returns a pointer"),
    ],
)
def test_bad_requests(write, function, options, message):
    with pytest.raises(ocelot_lsp.UsageError, match=message):
        generate(write, function, **options)
