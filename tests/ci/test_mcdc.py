"""MC/DC as evidence: measured on suites as they stand, with proofs, justifications and requirements."""

import json
import re
from html import unescape
from xml.etree import ElementTree

import pytest

from ocelot_lsp.ci.requirements import requirements_in

from support import ocelot

SOURCE = """\
int brake(int speed, int gap, int is_off) { return (speed > 50 && gap < 20) || is_off; }
int coupled(int x, int y) { return (x > 5 && y > 0) || (x > 5 && y < -9); }
int depth(int n) { return n > 0 && n < 4 && depth(n - 1) >= 0; }
int count(const int *a, int n)
{
    int found = 0;
    for (int i = 0; i < n; i++)
        if (i >= 0 && a[i] == 7)
            found++;
    return found;
}
"""


@pytest.fixture
def suite(write, tmp_path):
    write("rules.c", SOURCE)

    def generate(*options):
        ran = ocelot("generate", "rules.c", "--criterion", "mcdc", *options, cwd=tmp_path)
        assert ran.returncode == 0, ran.stdout + ran.stderr
        return tmp_path / "tests/test_rules.c"

    return generate


def measured(tmp_path, *options):
    return ocelot("run", "--criterion", "mcdc", *options, cwd=tmp_path)


def cells(html):
    rows = re.findall(r"<tr>(.*?)</tr>", html, re.DOTALL)
    return [
        [unescape(re.sub("<.*?>", "", cell)) for cell in re.findall(r"<t[dh].*?>(.*?)</t[dh]>", row)] for row in rows
    ]


@pytest.mark.parametrize("framework", ["check", "cmocka"])
def test_running_measures_what_generating_reported(suite, tmp_path, framework):
    suite("--framework", framework, "--report", "report.json")

    ran = measured(tmp_path)

    assert "rules.c: 10 of 11 MC/DC pairs, besides 2 proved impossible and 0 justified" in ran.stdout
    assert "rules.c:3: missing: in depth, depth(n - 1) >= 0" in ran.stdout
    assert "rules.c:8: proved impossible: in count, i >= 0" in ran.stdout
    functions = json.loads((tmp_path / "report.json").read_text())["functions"]
    statuses = [goal["status"] for each in functions for goal in each["goals"] if goal["kind"] == "mcdc"]
    assert [statuses.count(status) for status in ("covered", "unreachable", "open")] == [10, 2, 1]


def test_the_page_names_the_tests_of_an_edited_suite_and_no_failing_one(suite, tmp_path):
    file = suite("-f", "brake")
    calls = {"near": ("60, 10, 0", 1), "far": ("60, 30, 0", 0), "slow": ("10, 10, 0", 0), "off": ("10, 10, 1", 0)}
    tests = "".join(
        f"START_TEST({name})\n{{\n    ck_assert_int_eq(brake({given}), {result});\n}}\nEND_TEST\n\n"
        for name, (given, result) in calls.items()
    )
    text = re.sub(r"(?s)START_TEST.*END_TEST\n", lambda _: tests, file.read_text())
    registered = "".join(f"    tcase_add_test(tcase, {name});\n" for name in calls)
    variable = re.search(r"tcase_add_test\((\w+)", text)[1]
    file.write_text(re.sub(r"(    tcase_add_test.*\n)+", registered.replace("(tcase", f"({variable}"), text))

    ran = measured(tmp_path, "--html", "page.html")

    assert ran.returncode == 1 and "missing: in brake, is_off" in ran.stdout
    rows = cells(
        (tmp_path / "page.html").read_text().partition('<details class="decision"')[2].partition("</details>")[0]
    )
    assert rows[0] == ["Row", "speed > 50", "gap < 20", "is_off", "Outcome", "Test"]
    table = {" ".join(row[1:5]): (row[0], row[5]) for row in rows[1:6]}
    assert {values: test for values, (_, test) in table.items()} == {
        "T T – T": "near",  # noqa: RUF001
        "T F F F": "far",
        "F – F F": "slow",  # noqa: RUF001
        "T F T T": "none",
        "F – T T": "none",  # noqa: RUF001
    }
    number = {test: f"row {row}: {test}" for row, test in table.values()}
    assert rows[7:9] == [["speed > 50", number["near"], number["slow"]], ["gap < 20", number["near"], number["far"]]]


def test_a_justified_pair_is_listed_apart_and_passes_the_threshold(suite, write, tmp_path):
    write("rules.c", SOURCE.splitlines()[2])
    suite()
    assert "% of the MC/DC pairs are covered" in measured(tmp_path, "--fail-under", 70).stdout
    reason = "it can't return <0, see review #12"
    write("rules.c.ocelot", f"[depth]\njustify: depth(n-1) >= 0 because {reason}\njustify: n > 0 because I say so\n")

    ran = measured(tmp_path, "--fail-under", 70, "--html", "page.html")

    assert ran.returncode == 0 and f"justified: in depth, depth(n - 1) >= 0, because {reason}" in ran.stdout
    assert "rules.c.ocelot:3: 'n > 0' has a pair of tests" in ran.stdout
    assert reason in unescape((tmp_path / "page.html").read_text().partition("that you have justified")[2])
    assert "2 of 2 MC/DC pairs" in ocelot("generate", "rules.c", "--criterion", "mcdc", cwd=tmp_path).stdout


def test_a_justification_needs_a_reason(write, tmp_path):
    write("rules.c", SOURCE)
    write("rules.c.ocelot", "[depth]\njustify: n > 0\n")

    ran = ocelot("generate", "rules.c", cwd=tmp_path)

    assert ran.returncode == 2 and "rules.c.ocelot:2: A justification needs a reason" in ran.stderr


def test_a_tag_survives_new_tests_and_reaches_junit(suite, write, tmp_path):
    file = suite("-f", "brake")
    file.write_text(file.read_text().replace("START_TEST(", "/* @req SWR-12, SWR-13 */\nSTART_TEST(", 1))
    write("rules.c", SOURCE.replace("|| is_off", "? 3 : 2 * is_off"))
    suite("--accept")
    suite("--replace")
    name = re.search(r"SWR-13 \*/\nSTART_TEST\((\w+)", file.read_text())[1]

    ocelot("run", "--junit", "junit.xml", cwd=tmp_path)

    cases = ElementTree.parse(tmp_path / "junit.xml").iterfind(".//testcase[properties]")
    tags = {
        case.get("name"): [each.get("value") for each in case.iterfind(".//*[@name='requirement']")] for case in cases
    }
    assert tags == {name: ["SWR-12", "SWR-13"]}


@pytest.mark.parametrize(
    ("comment", "tags"),
    [
        ("/** @verifies UART.tx.3 when it is idle. */", ["UART.tx.3"]),
        ("// Requirements: SRS_01 and SRS_02.", ["SRS_01", "SRS_02"]),
        ("/* [SWR-7] Covers REQ-4 too. */", ["SWR-7", "REQ-4"]),
        ("/* a[MAX-1] is UTF-8, and flags is REQ_2 */", []),
    ],
)
def test_the_forms_of_a_tag(comment, tags):
    assert requirements_in(f'{comment}\nSTART_TEST(one)\n{{\n    f("@req X-1");\n}}\nEND_TEST\n') == {"one": tags}
