"""`ocelot compare` on a repository, with the tests and the reports that it writes."""

import json

import pytest

from support import ROOT, build, commit, database, ocelot, passing_tests, run_suite, snapshot

FEE = """\
#include "rates.h"
int base(void);
int fee(int n)
{
    return n >= BULK ? base() : 100;
}
int other(int n) { return n; }
"""


@pytest.fixture
def root(write, tmp_path):
    write("include/rates.h", '#include "config.h"\n#define BULK 10\n')
    write("build/config.h", "/* generated */\n")
    write(".gitignore", "build/\n")
    write("src/fee.c", FEE)
    write("src/base.c", "int base(void) { return 90; }\n")
    database(tmp_path, "src/fee.c", "src/base.c", flags=["-Iinclude", "-Ibuild"])
    commit(tmp_path)
    return tmp_path


def test_the_old_version_has_its_own_headers_and_linked_files(root, write):
    assert (
        ocelot("compare", ".", "--since", "HEAD", cwd=root).stdout
        == "3 functions: 0 differ, 3 equivalent, 0 undecided\n"
    )
    write("include/rates.h", '#include "config.h"\n#define BULK 11\n')
    assert "fee(10): was 90, now 100" in ocelot("compare", "src/fee.c", "--since", "HEAD", cwd=root).stdout
    commit(root)
    (root / "src/base.c").unlink()
    write("src/moved.c", "int base(void) { return 91; }\n")
    database(root, "src/fee.c", "src/moved.c", flags=["-Iinclude", "-Ibuild"])
    before = snapshot(root)

    ran = ocelot("compare", ".", "--since", "HEAD", cwd=root)

    assert (ran.returncode, ran.stderr) == (4, "")
    assert ran.stdout.splitlines() == [
        "src/fee.c: fee: differs: fee(11): was 90, now 91",
        "src/moved.c: base: undecided: it is new",
        "3 functions: 1 differs, 1 equivalent, 1 undecided",
    ]
    assert snapshot(root) == before


def test_the_reports_for_a_review_name_the_changed_line(root, write):
    write("src/fee.c", FEE.replace(">=", ">"))

    ocelot("compare", ".", "--since", "HEAD", "--sarif", "r.sarif", "--markdown", "r.md", cwd=root)

    (result,) = json.loads((root / "r.sarif").read_text())["runs"][0]["results"]
    place = result["locations"][0]["physicalLocation"]
    assert (place["artifactLocation"]["uri"], place["region"]["startLine"]) == ("src/fee.c", 5)
    assert "- `src/fee.c:5`: `fee(10): was 90, now 100`" in (root / "r.md").read_text()


def test_the_existing_tests_give_inputs(versions, write, tmp_path):
    text = """
    static unsigned long mix(const char *s)
    {
        unsigned long h = 5381;
        while (*s) h = (h ^ h >> 7) * 33 + *s++;
        return h;
    }
    int opens(const char *word) { return mix(word) == KEY ? {{1|||2}} : 0; }
    """
    new = versions(text.replace("KEY", f"{_mix('open sesame')}UL"))
    write("mine.c", 'int opens(const char *);\nint main(void) { return !opens("open sesame"); }\n')

    ran = ocelot("compare", new, "--with", "old.c", "--existing", "mine.c", cwd=tmp_path)

    assert 'opens("open sesame"): was 1, now 2' in ran.stdout


def _mix(text):
    value = 5381
    for byte in text.encode():
        value = ((value ^ value >> 7) * 33 + byte) % 2**64
    return value


@pytest.mark.parametrize("side", ["old", "new"])
def test_each_difference_is_kept_as_a_test_of_the_chosen_version(side, tmp_path):
    changes = ROOT / "tests/comparison/changes"
    texts = {each: (changes / f"{each}.c").read_text() for each in ("old", "new")}
    (source := tmp_path / "code.c").write_text(texts["new"])
    names = ["days_in_month", "to_digit", "set_gain", "checksum", "queue_pop", "trimmed_length"]
    command = ["compare", source, "--with", changes / "old.c", "--write", side, *(f"-f{name}" for name in names)]

    ran = ocelot(*command, cwd=tmp_path)
    written = (suite := tmp_path / "tests/test_code.c").read_text()

    assert (ran.returncode, ran.stderr) == (4, "")
    assert written.count(f"/* A rewrite changed this result. The {side} one is expected */") == len(names)
    assert ocelot(*command, cwd=tmp_path).stdout == ran.stdout and suite.read_text() == written
    source.write_text(texts[side])
    assert passing_tests(suite) == len(names)
    source.write_text(texts["old" if side == "new" else "new"])
    assert run_suite(build(suite, tmp_path))[:2] == (len(names), len(names))


def test_a_new_crash_is_kept_beside_the_tests_that_exist(versions, tmp_path):
    new = versions("int share(int n) { return {{n ? 100 / n : 0|||100 / n}}; }\n")
    ocelot("generate", new, cwd=tmp_path)
    count = passing_tests(suite := tmp_path / "tests/test_new.c")

    refused = ocelot("compare", new, "--with", "old.c", "--write", "new", cwd=tmp_path)
    ocelot("compare", new, "--with", "old.c", "--write", "old", cwd=tmp_path)

    assert "No test for share: no test can assert that result" in refused.stdout
    assert run_suite(build(suite, tmp_path))[:2] == (count + 1, 1)


def test_a_fault_in_the_example_shows_against_its_model(write):
    text = (ROOT / "examples/queue/queue.c").read_text()
    source = write("queue.c", text.replace("(q->tail + 1) % SLOTS == q->head", "q->tail + 1 == q->head + SLOTS"))

    ran = ocelot("compare", source, "--with", ROOT / "examples/queue/model.c")

    assert ran.returncode == 4 and "queue_push: differs: a = queue_new(); queue_push(a, " in ran.stdout


@pytest.mark.parametrize(
    ("arguments", "status", "words"),
    [
        ([], 2, "Name the old version"),
        (["--since", "HEAD", "--with", "src/base.c"], 2, "Name the old version"),
        (["--since", "nowhere"], 2, "Check 'nowhere'"),
        (["--with", "src/fee.c"], 2, "compared with itself"),
        (["--with", "gone.c"], 1, "gone.c"),
        (["--with", "bad.c"], 1, "In the old version (bad.c): "),
        (["--since", "HEAD", "-f", "fees"], 2, "Did you mean 'fee'"),
    ],
)
def test_bad_input_names_its_cause(root, write, arguments, status, words):
    write("bad.c", '#include "missing.h"\n')

    ran = ocelot("compare", "src/fee.c", *arguments, cwd=root)

    assert ran.returncode == status and words in ran.stderr
