"""The HTML report in Chromium, and SARIF against the schema that npm ships."""

import json
from urllib.parse import unquote

import jsonschema
import pytest
from editors.vscode import chromium, expect

from support import ROOT, generated

pytestmark = pytest.mark.editor

SCHEMA = ROOT / "build/tools/sarif-schema.json"
MARKUP = '</code><script>document.title = "run"</script><img src=x> &amp; {0}'
NAME = "a <b> é.c"
STATS = f"""\
#include <string.h>
/* {MARKUP} */
int mean(int sum, int n) {{ return sum / n; }}

int digit(int c, const char *name)
{{
    if ((c & 15) > 15)
        return -1;
    if (!strcmp(name, "<i>"))
        return 0;
    return c > 500 ? 1 : 2;
}}
"""


@pytest.fixture(scope="module")
def root(tmp_path_factory):
    root = tmp_path_factory.mktemp("reports")
    (root / NAME).write_text(STATS)
    (root / f"{NAME}.ocelot").write_text("[digit]\nc = 0..99\n")
    (root / "one.c").write_text("int one(void) { return 1; }\n")
    generated(root, ".", "--html", "report.html", "--sarif", "findings.sarif")
    return root


def test_the_page_shows_branches_tests_findings_and_mutants_and_fetches_nothing(root):
    with chromium() as browser:
        page, requests = browser.new_page(), []
        page.on("request", lambda request: requests.append(request.url))
        page.goto(address := (root / "report.html").as_uri())
        expect(page.get_by_role("listitem")).to_contain_text("it divides by zero")
        page.get_by_role("link", name=NAME, exact=True).click()
        file = page.locator("section.file:visible")

        for status, code in ("dead", "(c & 15) > 15"), ("covered", '"<i>"'), ("open", "c > 500"):
            expect(file.locator(f".line.{status}")).to_contain_text(code)
        expect(file.locator(".remark.dead")).to_contain_text("at most 15")
        expect(file.locator(".remark.finding")).to_contain_text("divides by zero")
        expect(file.locator(".remark.mutant").first).to_contain_text("No test fails if")
        file.locator(".tests summary", has_text="digit").click()
        expect(file.locator("pre:visible", has_text='"<i>"), 0')).to_contain_text("START_TEST")

        expect(file.get_by_text(MARKUP)).to_be_visible()
        assert (requests, page.locator("script, img, i").count()) == ([address], 0)


def test_sarif_is_valid_and_points_at_the_finding(root):
    sarif = json.loads((root / "findings.sarif").read_text())
    jsonschema.validate(sarif, json.loads(SCHEMA.read_text()), format_checker=jsonschema.FormatChecker())

    [result] = [each for each in sarif["runs"][0]["results"] if each["level"] == "warning"]
    place = result["locations"][0]["physicalLocation"]
    assert (result["ruleId"], place["region"]["startLine"]) == ("division-by-zero", 3)
    assert unquote(place["artifactLocation"]["uri"]) == NAME != place["artifactLocation"]["uri"]
