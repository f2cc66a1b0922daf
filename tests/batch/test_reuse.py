"""A second run searches only what an edit can have changed, and writes what a fresh run would."""

import pytest

from ocelot_lsp import Cancelled, Observer, generate

from support import database, generated, ocelot, snapshot

SHAPES = """\
#include "limits_of_mine.h"
int clip(int x);
static int scale = 3;
static int square(int x) { return x * x; }
int area(int side) { return side > 0 && side < 100 ? square(side) : 0; }
int scaled(int x) { return x > 5 && x < 50 ? x * scale : 0; }
int capped(int x) { return x > MOST ? MOST : x; }
int clipped(int x) { return clip(x) ? 1 : 2; }
int mean(int sum, int n) { return sum / n; }
"""
FILES = {
    "shapes.c": SHAPES,
    "clip.c": "int clip(int x) { return x < 0 ? 0 : x; }\nint other(void) { return 4; }\n",
    "limits_of_mine.h": "#define MOST 41\n",
    "shapes.c.ocelot": "[area]\nside = -9..200\n",
}


@pytest.fixture
def root(write, tmp_path):
    for name, text in FILES.items():
        write(name, text)
    database(tmp_path, "shapes.c", "clip.c")
    return tmp_path


def searched(root, *options):
    return {name for name, function in generated(root, ".", *options).items() if not function["reused"]}


def test_only_an_edited_function_and_its_callers_are_searched_again(root):
    assert len(searched(root)) == 8
    for name, old, new, expected in [
        ("shapes.c", "", "", set()),
        ("shapes.c", "int clip(", "/* a remark that moves each line */\nint clip(", set()),
        ("shapes.c", "x * x", "x * x + 1", {"square", "area"}),
        ("shapes.c", "scale = 3", "scale = 4", {"scaled"}),
        ("limits_of_mine.h", "41", "43", {"capped"}),
        ("clip.c", "x < 0", "x < 7", {"clip", "clipped"}),
        ("shapes.c.ocelot", "-9", "-8", {"area"}),
    ]:
        (root / name).write_text((root / name).read_text().replace(old, new, 1))
        assert searched(root, "--accept") == expected, new

    before = snapshot(root)
    assert len(searched(root, "--no-reuse")) == 8
    assert snapshot(root) == before


def test_an_unchanged_file_is_said_to_be_so_and_a_removed_suite_comes_back(root):
    suite = generate(root / "clip.c").test_file
    before = suite.read_bytes()
    ran = ocelot("generate", "clip.c", cwd=root, env={"PYTHONPROFILEIMPORTTIME": "1"})
    assert ran.stdout.endswith("tests/test_clip.c is up to date\n")
    assert "ocelot_lsp.caching.report_cache" in ran.stderr and "ocelot_lsp.inputs" not in ran.stderr

    suite.unlink()
    assert ocelot("generate", "clip.c", cwd=root).stdout.endswith("test_clip.c; 0 searched, 2 unchanged\n")
    assert suite.read_bytes() == before
    assert not any(function.reused for function in generate(root / "clip.c", seed=5).functions)


def test_an_interrupted_run_resumes(root):
    class Impatient(Observer):
        is_tired = False

        def progress(self, message, fraction):
            self.is_tired |= message == "Running the tests"

        def cancelled(self):
            return self.is_tired

    with pytest.raises(Cancelled):
        generate(root / "clip.c", observer=Impatient())
    assert not (root / "tests").exists()
    assert [function.reused for function in generate(root / "clip.c").functions] == [True, True]
