"""One kind of trouble in each file. gcov, the sanitizers and clang judge what is written."""

import re

import pytest

from ocelot_lsp import generate

from support import ROOT, assert_sound, gcov_branches, open_goals, passing_tests

pytestmark = pytest.mark.current

NEED_SOLVER = ("hard_checksum", "hard_nonlinear")
CASES = [
    pytest.param(path, id=path.stem, marks=[pytest.mark.solver] if path.stem in NEED_SOLVER else [])
    for path in sorted((ROOT / "tests/cases").glob("*.c"))
]


@pytest.mark.parametrize("source", CASES)
def test_every_branch_is_covered_by_a_sound_suite(source, tmp_path):
    function = re.search(r"function: (\w+)", source.read_text())[1]
    report = generate(source, [function], output=tmp_path / "test.c")

    assert open_goals(report) == []
    assert report.notes == ()
    taken, branches = gcov_branches(report.test_file, function)
    assert taken == branches > 0
    assert_sound(report.test_file)


@pytest.mark.parametrize("compiler", ["gcc", "clang"])
@pytest.mark.parametrize("kind", ["idioms", "inputs", "probes", "world"])
def test_whole_files(kind, compiler, tmp_path, monkeypatch):
    monkeypatch.setenv("CC", compiler)
    report = generate(ROOT / f"tests/kinds/{kind}.c", output=tmp_path / "test.c")

    assert open_goals(report) == []
    assert report.notes == ()
    assert_sound(report.test_file)
    tests = passing_tests(report.test_file, "-w", "-O2", "-D_FORTIFY_SOURCE=2", "-D_FILE_OFFSET_BITS=64")
    assert tests == sum(function.tests for function in report.functions)
