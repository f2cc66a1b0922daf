"""SARIF, LCOV and JUnit as a CI service reads them, and the order of the HTML report."""

import json
import re
from xml.etree import ElementTree

from ocelot_lsp.ci.sarif_lines import SourceLines

from support import commit, generated, ocelot


def test_paths_start_from_the_repository_and_the_least_covered_function_comes_first(write, tmp_path):
    root = write("firmware/ocelot.toml", "").parent
    write("firmware/a.c", "int mean(int sum, int n)\n{\n    return sum / n; /* 😀 */\n}\n")
    write("firmware/b.c", "int one(void) { return 1; }\nint big(int n) { return n > 500 ? 1 : 2; }\n")
    write("firmware/b.c.ocelot", "[big]\nn = 0..9\n")
    commit(tmp_path)
    generated(root, ".", "--sarif", "out.sarif", "--html", "out.html", "-j", 1)
    assert ocelot("run", "--lcov", "out.info", "--junit", "out.xml", cwd=root).returncode == 0

    assert re.findall("SF:(.*)", (root / "out.info").read_text()) == ["firmware/a.c", "firmware/b.c"]
    files = {case.get("file") for case in ElementTree.parse(root / "out.xml").iter("testcase")}
    assert files == {"firmware/tests/test_a.c", "firmware/tests/test_b.c"}

    [run] = json.loads((root / "out.sarif").read_text())["runs"]
    [result] = [each for each in run["results"] if each["level"] == "warning"]
    place = result["locations"][0]["physicalLocation"]
    assert place["artifactLocation"]["uri"] == "firmware/a.c"
    assert place["region"] == {"startLine": 3, "startColumn": 5, "endLine": 3, "endColumn": 29}
    assert re.fullmatch("[0-9a-f]+:1", result["partialFingerprints"]["primaryLocationLineHash"])
    rule = run["tool"]["driver"]["rules"][result["ruleIndex"]]
    assert "divide by zero" in rule["fullDescription"]["text"] and "fix the code" in rule["help"]["text"]

    first_table = (root / "out.html").read_text().partition("<table")[2].partition("</table>")[0]
    assert re.findall(r"<code>(\w+)</code>", first_table) == ["big", "mean", "one"]


def test_a_fingerprint_is_the_one_that_github_computes():
    """The values are those that GitHub's upload action gives for these texts."""
    assert SourceLines(b"").fingerprint(1) == "c129715d7a2bc9a3:1"
    assert SourceLines(b" a\r\nb\r  \t\tc\n d").fingerprint(2) == "54703d4cd895b18:1"
    assert SourceLines(b"Lorem ipsum dolor sit amet.\n" * 10).fingerprint(3) == "a7f2ff13bc495cf2:3"
