"""The command line: its contract, and what it says about bad input."""

import json
import os
import pty
import re
import shutil
import subprocess

import pytest

from support import OCELOT, ROOT, ocelot, passing_tests, snapshot

SOURCE = """\
#include <stddef.h>
struct rgb { unsigned char r, g, b; };

static int clamp(int x, const struct rgb *rgb, const char *name)
{
    if (x > 100)
        return rgb->r;
    if (x > 200)
        return name[0];
    return x;
}
"""


def test_list(write):
    source = write("clamp.c", SOURCE)
    signature = "static int clamp(int x, const struct rgb *rgb, const char *name)"

    assert ocelot("list", "clamp.c", cwd=source.parent).stdout == f"clamp.c:4: {signature}\n"
    [function] = json.loads(ocelot("list", source, "--json").stdout)
    assert (function["name"], function["signature"]) == ("clamp", signature)
    assert function["parameters"][1] == {"name": "rgb", "type": "const struct rgb *"}


def test_generate_writes_a_summary_and_a_report(write, tmp_path):
    write("clamp.c", SOURCE)
    ran = ocelot("generate", "clamp.c", "--report", "report.json", cwd=tmp_path)

    assert (ran.returncode, ran.stderr) == (0, "")
    assert (
        ran.stdout.splitlines()[0]
        == "clamp: 3 tests, 4 branches: 3 covered, 1 proved unreachable, 4 of 7 mutants killed"
    )
    assert ran.stdout.splitlines()[-1] == "Wrote tests/test_clamp.c"
    report = json.loads((tmp_path / "report.json").read_text())
    [function] = report["functions"]
    assert (report["version"], function["name"], function["tests"], function["findings"]) == (1, "clamp", 3, [])
    assert function["evaluations"] > 0 and function["search_seconds"] > 0
    assert [goal["line"] for goal in function["goals"] if goal["status"] != "covered"] == [8]


def test_the_search_keeps_to_its_caps(write, tmp_path):
    source = write("clamp.c", SOURCE)
    for cap, stop in ("--max-evaluations=500", "max-evaluations"), ("--time=0.001", "time limit"):
        assert ocelot("generate", source, cap, "--report", tmp_path / "r.json").returncode == 0
        [function] = json.loads((tmp_path / "r.json").read_text())["functions"]
        assert stop in function["stop"]
        assert function["evaluations"] == 500 or "time" in cap


def test_flags_follow_two_dashes(write, tmp_path):
    write("include/limit.h", "#define LIMIT (BASE + 1)\n")
    write("over.c", '#include "limit.h"\nint over(int x) { return x == LIMIT ? 1 : 0; }\n')

    assert (
        ocelot("generate", "over.c", "-o", "t.c", "--", "-I", "include", "-DBASE=76", "-lm", cwd=tmp_path).returncode
        == 0
    )
    assert "over(LIMIT), 1" in (tmp_path / "t.c").read_text()
    assert passing_tests(tmp_path / "t.c", f"-I{tmp_path}/include", "-DBASE=76") == 2


def test_one_file_that_fails_does_not_stop_the_others(write, tmp_path):
    write("src/a.c", '#include "absent.h"\n')
    write("src/b.c", "int two(void) { return 2; }\n")
    ran = ocelot("generate", "src", cwd=tmp_path)

    assert ran.returncode == 1
    assert "absent.h" in ran.stderr
    assert passing_tests(tmp_path / "src/tests/test_b.c") == 1


def test_a_progress_bar_is_drawn_on_a_terminal(tmp_path):
    ours, theirs = pty.openpty()
    command = [*OCELOT, "generate", ROOT / "examples/frame.c", "-o", tmp_path / "t.c"]
    with subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=theirs, env=os.environ | {"TERM": "xterm"}):
        os.close(theirs)
        drawn = b""
        with pytest.raises(OSError):
            while True:
                drawn += os.read(ours, 4096)
    os.close(ours)

    assert b"Running the tests" in drawn


@pytest.mark.parametrize(
    ("arguments", "status", "message"),
    [
        (["absent.c"], 1, "Cannot read absent.c: No such file or directory. Check the path."),
        (["clamp.c", "-f", "clmap"], 2, "clamp.c defines no function 'clmap'. Did you mean 'clamp'?"),
        (["broken.c", "-f", "broken"], 1, "broken.c:2: expected expression"),
        (["headless.c"], 1, "absent.h: No such file or directory. Pass its folder with -I"),
        (["empty.c"], 1, "empty.c defines no function"),
        (["binary.c"], 1, "binary.c is binary"),
        (["clamp.c", "--range", "x=1...5"], 2, "Bad range 'x=1...5': '1...5' is not LOW..HIGH"),
        (["clamp.c", "--range", "x=9..1"], 2, "its bounds are reversed. Write x=1..9."),
        (["clamp.c", "--range", "rgb->r=0..256"], 2, "unsigned char holds 0..255"),
        (["clamp.c", "--range", "rgb->rr=0..1"], 2, "'rgb->rr' is not an input of clamp. Did you mean 'rgb->r'?"),
        (["clamp.c", "--assume", "y > 0"], 2, "Bad precondition 'y > 0': use of undeclared identifier 'y'"),
        (["clamp.c", "--assume", "x > 0 && x < 0"], 1, "no input satisfies the ranges and preconditions"),
        (["clamp.c", "--stub", "clamp"], 2, "Cannot stub 'clamp': the code under test calls no such function"),
        (["clamp.c", "--strategy", "best"], 2, "Unknown strategy 'best'"),
        (["clamp.c", "--time", "0"], 2, "The time limit is 0.0"),
        (["clamp.c", "-o", "clamp.c"], 2, "cannot be written over their source"),
        (["clamp.c", "-o", "empty.c/t.c"], 1, "empty.c is not a folder"),
        (["clamp.c", "--report", "empty.c/r.json"], 1, "empty.c is not a folder"),
        (["clamp.c", "--", "-lnothing_like_it"], 1, "nothing_like_it"),
    ],
)
def test_bad_input_gives_one_message_and_changes_no_file(write, tmp_path, arguments, status, message):
    write("clamp.c", SOURCE)
    write("broken.c", "int broken(int x) {\n    return x + ;\n}\n")
    write("headless.c", '#include "absent.h"\nint f(void) { return 0; }\n')
    write("empty.c", "")
    write("binary.c", b"\x7fELF\0\0")
    before = snapshot(tmp_path)
    ran = ocelot("generate", *arguments, cwd=tmp_path)

    assert (ran.returncode, ran.stdout) == (status, "")
    assert message in ran.stderr
    assert ran.stderr.startswith("ocelot: error: ") and ran.stderr.count("\n") == 1
    assert snapshot(tmp_path) == before


@pytest.mark.parametrize(
    ("tools", "env", "message"),
    [
        ([], {}, "No C compiler was found"),
        (["cc"], {"CC": "no-such-cc"}, "'no-such-cc', named by CC, was not found"),
        (["cc"], {}, "pkg-config was not found"),
        (["cc", "pkg-config"], {"PKG_CONFIG_LIBDIR": "none", "PKG_CONFIG_PATH": ""}, "apt install check"),
    ],
)
def test_a_missing_tool_is_named(write, tmp_path, tools, env, message):
    (tmp_path / "bin").mkdir()
    for tool in tools:
        (tmp_path / "bin" / tool).symlink_to(shutil.which(tool))
    ran = ocelot("generate", write("clamp.c", SOURCE), env={"PATH": str(tmp_path / "bin"), **env})

    assert ran.returncode == 1
    assert message in ran.stderr and ran.stderr.count("\n") == 1


def test_verbose_shows_each_phase_and_each_dropped_test_from_any_process(write, tmp_path):
    write("sign.c", "int sign(int x) { return x < 0 ? -1 : 1; }\n")
    write("where.c", "int where(int x) { return x ? __INCLUDE_LEVEL__ : 5; }\n")  # it differs in a test file

    ran = ocelot("generate", ".", "-v", cwd=tmp_path)

    for name in ("sign.c: reading", "sign.c: building", "sign: searching", "sign.c: validating the new tests"):
        assert re.search(rf"(?m)^{name} took \d+\.\d\d s$", ran.stderr), ran.stderr
    assert re.search(r"where.c: dropped where\w+: Assertion", ran.stderr)
