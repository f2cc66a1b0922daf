"""Findings, dead code and invariants in the editor."""

import pytest
from lsprotocol import types
from pygls.exceptions import JsonRpcException

pytestmark = pytest.mark.asyncio(loop_scope="session")

SOURCE = """\
int share(int total, unsigned char guests)
{
    int doubled = total * 2;
    if (guests > 300)
        return -1;
    return doubled / guests;
}
"""


async def test_a_finding_is_a_warning_until_it_is_dismissed(editor, write):
    editor.open(source := write("share.c", SOURCE))
    answer = await editor.generate(source, "share")
    caution, dead, finding = await editor.shows(source, 3)

    assert (finding.severity, finding.code) == (types.DiagnosticSeverity.Warning, "division-by-zero")
    assert finding.message == "With total = 0, guests = 0, it divides by zero."
    assert list(dead.tags) == [types.DiagnosticTag.Unnecessary] and "guests is at most 255" in dead.message
    assert (caution.severity, caution.code) == (types.DiagnosticSeverity.Hint, "signed-overflow")
    assert await editor.ask("listTests", source.parent / "tests/test_share.c") == []
    assert sum(len(each["tests"]) for each in await editor.ask("listTests", source)) == answer["tests"]

    await editor.action(source, 5, "Dismiss this finding (division-by-zero)")
    await editor.action(source, 2, "Limit the inputs to total=-1000000000..1000000000")
    await editor.shows(source, 1)
    assert "finding" not in (await editor.generate(source, "share"))["summary"]
    assert [each.code for each in await editor.shows(source, 1)] == [None]


async def test_hover_shows_invariants_and_an_action_adopts_one(editor, write):
    write("ocelot.toml", 'examples = ["main.c"]\n')
    write("main.c", "int next(int n);\nint main(void) { for (int i = 0; i < 9; i++) next(i); return 0; }\n")
    editor.open(source := write("next.c", "int next(int n)\n{\n    return n < 100 ? n + 1 : n;\n}\n"))
    await editor.generate(source, "next")

    assert "at line 3: result == n + 1 (99.9%)" in (await editor.hover(source, 0)).contents.value
    await editor.action(source, 0, "Adopt n >= 0 as a precondition")
    await editor.action(source, 2, "Reject the invariant result == n + 1")
    await editor.shows(source, 0)
    assert source.with_suffix(".c.ocelot").read_text().endswith("assume: n >= 0\nreject: result == n + 1\n")


async def test_a_function_with_no_passing_test_shows_its_finding(editor, write):
    editor.open(source := write("name.c", 'char *name(void)\n{\n    char text[4] = "abc";\n    return text;\n}\n'))
    with pytest.raises(JsonRpcException, match="returns the address of a local variable on line 4"):
        await editor.generate(source, "name")

    assert [each.code for each in await editor.shows(source, 1)] == ["dangling-pointer"]
    await editor.action(source, 3, "Dismiss this finding (dangling-pointer)")
    await editor.shows(source, 0)


async def test_a_finding_in_a_callee_is_dismissed_where_it_shows(editor, write):
    text = "int part(int n)\n{\n    return 100 / n;\n}\nint whole(unsigned char n) { return part(n); }\n"
    editor.open(source := write("part.c", text))
    await editor.generate(source, "whole")

    assert [each.range.start.line for each in await editor.shows(source, 1)] == [2]
    await editor.action(source, 2, "Dismiss this finding (division-by-zero)")
    await editor.shows(source, 0)


async def test_an_answer_holds_for_as_long_as_the_ranges_file_has_it(editor, write):
    editor.open(source := write("part.c", "int part(int n)\n{\n    return 100 / n;\n}\n"))
    editor.open(ranges := source.with_suffix(".c.ocelot"), "")
    await editor.generate(source, "part")
    await editor.action(source, 2, "Dismiss this finding (division-by-zero)")
    await editor.shows(source, 0)
    assert editor.messages[-1].startswith("Save part.c.ocelot: the dismissal is only in its buffer")
    assert editor.severities[-1] == types.MessageType.Warning

    editor.close(ranges)
    await editor.shows(source, 1)
    await editor.action(source, 2, "Limit the inputs to n=1..INT_MAX")
    await editor.shows(source, 0)
    assert "finding" not in (await editor.generate(source, "part"))["summary"]
