"""C that the user's compiler accepts and libclang alone would not."""

import subprocess

import pytest

from ocelot_lsp import generate

from support import build_as_reported, open_goals


def needs(code):
    if subprocess.run(
        ["gcc", "-std=gnu2x", "-fsyntax-only", "-x", "c", "-"], input=code.encode(), check=False
    ).returncode:
        pytest.skip("this gcc is too old")


@pytest.mark.parametrize("compiler", ["gcc", "clang"])
def test_tgmath(write, monkeypatch, compiler):
    monkeypatch.setenv("CC", compiler)
    report = generate(
        write(
            "level.c",
            "#include <tgmath.h>\n"
            "int is_loud(float x) { if (fabs(x) > 2 && x < 0) return 1; return 0; }\n"
            "int is_odd(int n) { if (n < 0 || n > 99) return 0; return fmod(fabs(n), 2) / 2 > 0.25 ? 1 : 0; }\n",
        )
    )

    assert open_goals(report) == []
    assert "fabs(x) > 2 is true" in [goal.text for goal in report.functions[0].goals]
    assert build_as_reported(report) >= 6


@pytest.mark.current
def test_c23_that_is_newer_than_libclang(write, monkeypatch):
    text = (
        "#include <stdbit.h>\n"
        "int wide(unsigned char x) { if (stdc_count_ones(x) == 7 && stdc_bit_floor(x) == 64) return 1; return 0; }\n"
        "int pick(bool b) { const int *row = (static const int[]){4, 5}; return row[b] == 5 ? 1 : 0; }\n"
        "int again(void) { int *calls = (static int[]){0}; if (++*calls > 1) return 1; return 0; }\n"
        "int old(a) int a; { return a > 3 ? true : false; }\n"
    )
    needs(text)
    monkeypatch.setenv("CC", "gcc")
    report = generate(write("new.c", text), flags=["-std=gnu2x"])

    assert [each.problem for each in report.functions] == [""] * 4
    assert {name for name, *_ in open_goals(report)} <= {"again"}
    assert "dead" not in {goal.status for goal in report.functions[2].goals}
    assert build_as_reported(report) >= 8
