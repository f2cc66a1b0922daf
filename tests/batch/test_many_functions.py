"""A file with many functions: they share the cores and one budget, and each is shown and kept as it finishes."""

import re
import shutil
import signal
import subprocess

import pytest

from ocelot_lsp import generate
from ocelot_lsp.search.shares import Share

from support import OCELOT, gcov_branches, generated, ocelot, passing_tests

QUICK = "".join(f"int over{n}(int x, int y) {{ return x > {n}7 && y == x ? 1 : 0; }}\n" for n in range(1, 7))
HELPED = "static int half(int x) { return x > 9 ? x / 2 : x; }\nint halved(int x) { return x < 0 ? 0 : half(x); }\n"
# A helper is searched last, and this one's branch stays open.
SLOW = """
static int slow(unsigned x)
{
    for (int i = 0; i < 5000; i++)
        x = x * 2654435761u + (x >> 13);
    return x == 12345 && x * x == 7 ? 1 : 0;
}
int calls_slow(void) { return slow(3); }
"""


def test_any_number_of_jobs_and_the_api_write_the_same_bytes(write, tmp_path):
    source = write("many.c", QUICK + HELPED)
    suite = generate(source, reuse=False).test_file
    on_threads = suite.read_bytes()
    for jobs in 1, 3:
        shutil.rmtree(suite.parent)
        generated(tmp_path, "many.c", "--no-reuse", "--jobs", jobs)
        assert suite.read_bytes() == on_threads


def test_what_is_searched_after_an_edit_equals_a_fresh_search(write, tmp_path):
    source = write("many.c", QUICK + HELPED)
    suite = generate(source).test_file
    source.write_text(QUICK + HELPED.replace("x > 9", "x > 19"))
    texts = []
    for reuse in True, False:
        suite.unlink()
        report = generate(source, reuse=reuse)
        texts.append(suite.read_text())
        assert sum(each.reused for each in report.functions) == (6 if reuse else 0)

    assert texts[0] == texts[1]


@pytest.mark.parametrize("jobs", [1, 2])
def test_results_come_through_a_pipe_and_an_interrupt_keeps_them(write, tmp_path, jobs):
    write("many.c", QUICK + SLOW)
    command = [*OCELOT, "generate", "many.c", "--time", "100", "--jobs", str(jobs)]
    with subprocess.Popen(command, cwd=tmp_path, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True) as run:
        lines = [run.stdout.readline() for _ in range(7)]
        run.send_signal(signal.SIGINT)
        rest, errors = run.communicate()

    assert all(re.fullmatch(rf"\[many.c {n}/8\] \w+: .*reached\n", line) for n, line in enumerate(lines, 1))
    assert run.returncode == 1 and "Traceback" not in errors and "Wrote tests/test_many.c" in rest
    assert passing_tests(tmp_path / "tests/test_many.c") >= 6 * 3


def test_only_the_tests_of_what_changed_are_run_again_and_a_failure_is_still_seen(write, tmp_path):
    source = write("many.c", QUICK + HELPED)
    first = generated(tmp_path, "many.c")
    source.write_text(source.read_text().replace("x > 17", "17 < x"))
    second = generated(tmp_path, "many.c")

    assert {name: each["tests"] for name, each in second.items()} == {
        name: each["tests"] for name, each in first.items()
    }
    assert all(goal["status"] == "covered" for each in second.values() for goal in each["goals"])
    source.write_text(source.read_text().replace("x / 2", "x / 3"))
    for _ in range(2):  # a failure is never remembered as a pass
        ran = ocelot("generate", "many.c", cwd=tmp_path)
        assert ran.returncode == 4 and "halved" in ran.stdout


def test_a_share_changes_only_where_the_number_of_functions_doubles():
    fractions = [Share.among(count).fraction for count in (1, 4, 5, 8, 9, 16, 17, 300)]

    assert fractions == [1, 1, 1 / 2, 1 / 2, 1 / 4, 1 / 4, 1 / 8, 1 / 128]
    assert Share.among(300).for_climbing(open_goals=1) < Share.among(300).for_climbing(open_goals=100) == 1


def test_a_function_that_reaches_hundreds_of_others_gets_sound_tests(write):
    chain = "".join(f"int step{n}(int x) {{ return step{n + 1}(x); }}\n" for n in reversed(range(300)))
    text = f"int calls;\nint step300(int x) {{ calls++; return x / 2; }}\n{chain}"
    report = generate(write("far.c", text + "int top(int x) { return x > 9 ? step0(x) : -1; }\n"), ["top"])
    assert gcov_branches(report.test_file, "top") == (2, 2)


def test_a_pointer_that_only_far_code_follows_is_no_finding_for_being_null(write):
    chain = "".join(f"int step{n}(struct box *b) {{ return step{n + 1}(b); }}\n" for n in reversed(range(300)))
    text = f"struct box {{ int size, *content; }};\nint step300(struct box *b) {{ return *b->content; }}\n{chain}"
    report = generate(write("far.c", text + "int top(struct box *b) { return b->size ? step0(b) : 0; }\n"), ["top"])
    assert report.functions[0].tests > 0 and not report.functions[0].findings
