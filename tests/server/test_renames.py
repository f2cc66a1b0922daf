"""Ranges follow a function or a parameter to its new name."""

import pytest

pytestmark = pytest.mark.asyncio(loop_scope="session")

SOURCE = """\
struct span { int from; };
int limit;
int width(struct span *span, int from, int to)
{
    return to - from + span->from + limit;
}
int other(char c) { return c; }
"""

RANGES = """\
[width]  # int width(struct span *span, int from, int to)\r
from = 0..9   # from the manual\r
span->from = 1\r
limit = 2\r
assume: from <= to && span->from\r
"""


async def test_a_renamed_parameter_and_then_function_keep_their_ranges(editor, write):
    editor.open(source := write("span.c", SOURCE))
    (ranges := source.with_suffix(".c.ocelot")).write_bytes(RANGES.encode())
    editor.type(source, SOURCE.replace("int from,", "int start,").replace("- from", "- start"))
    (warning,) = await editor.shows(source, 1)
    assert warning.message.startswith("The ranges of from are not used, since width has no such parameter.")
    assert [each["renamedTo"] for each in (await editor.ask("describeInputs", source, function="width"))["stale"]] == [
        ["start"]
    ]
    await editor.action(source, 2, "Carry the ranges of from over to start")
    await editor.shows(source, 0)

    editor.type(source, editor.text(source).replace("width", "extent"))
    await editor.shows(source, 1)
    await editor.action(ranges, 0, "Carry the ranges of width over to extent")
    await editor.shows(source, 0)
    assert ranges.read_bytes().decode().split("\r\n") == [
        "[extent]  # int extent(struct span *span, int start, int to)",
        "start = 0..9   # from the manual",
        "span->from = 1",
        "limit = 2",
        "assume: start <= to && span->from",
        "",
    ]


async def test_a_file_without_signatures_offers_no_global_and_no_unlike_function(editor, write):
    write("span.c.ocelot", "[width]\nlimit = 2\nlast = 1..5\nspan = nonnull\n[gone]\nx = 1\n")
    editor.open(source := write("span.c", SOURCE))
    await editor.shows(source, 1)
    titles = [each.title for each in await editor.actions(source, 2, ["quickfix"])]
    assert titles == ["Carry the ranges of last over to from", "Carry the ranges of last over to to"]
