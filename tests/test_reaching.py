"""One more test, for one line."""

import pytest

import ocelot_lsp

from support import passing_tests

SOURCE = """\
int visit(int x, int (*each)(int))
{
    if (x == 77)
        return each(1);
    if (x > 5 && x < 3)
        return -1;
    return each(x);
}
"""


def test_the_other_tests_stay(write, tmp_path):
    source, test_file = write("visit.c", SOURCE), tmp_path / "tests/test_visit.c"
    first = ocelot_lsp.generate(source, ranges="x=0..9").functions[0]
    before = test_file.read_text()
    report = ocelot_lsp.generate(source, "visit", line=4)
    after = test_file.read_text()
    assert before.partition("/* ocelot:begin (main)")[0] in after and "visit(77" in after and report.notes == ()
    assert after.split("\n")[report.functions[0].test_line - 1] == "/* ocelot:begin visit-2 */"
    assert (
        report.functions[0].summary.startswith("4 tests (1 new), 5 of 6")
        and passing_tests(test_file) == first.tests + 1
    )

    test_file.write_text(after := after.replace("visit(77", "visit( 77"))
    with pytest.raises(ocelot_lsp.OcelotError, match="No test reaches line 6: x < 3 is true"):
        ocelot_lsp.generate(source, "visit", line=6, max_evaluations=2000)
    assert test_file.read_text() == after
    last = ocelot_lsp.generate(source, max_evaluations=2000).functions[0]
    assert "visit( 77" in test_file.read_text() and passing_tests(test_file) == last.tests >= 4
