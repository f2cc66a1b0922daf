"""The range dialog: its model for our own clients, and the ranges file for any editor."""

import re

import pytest
from lsprotocol import types
from pygls.exceptions import JsonRpcException

from lsp_client import connected, full_capabilities, until
from support import passing_tests

pytestmark = pytest.mark.asyncio(loop_scope="session")

SHAPES = """\
#include <stdlib.h>
#include <stdint.h>
#define SYNC 0x7E
enum mode { SLOW, FAST };
struct point { short x; unsigned flag : 1; };
struct node { int key; struct node *next; };
static int threshold, unread;
int sensor(void);

int shapes(const uint8_t *buf, size_t len, struct point at, struct node *list, const char *name, enum mode mode,
           const float *gain)
{
    for (size_t i = 0; i < len; i++)
        if (buf[i] == SYNC && atoi(name))
            return at.x + at.flag + list->next->key;
    return mode == FAST && *gain > threshold + sensor();
}
"""


def by_path(model):
    return {row["path"]: row for row in model["inputs"]}


def arguments_in(text):
    return [int(value) for value in re.findall(r"\(sign\((-?\d+)\)", text)]


async def test_the_model_has_a_row_for_each_input(editor, tmp_path):
    editor.open(source := tmp_path / "shapes.c", SHAPES)
    model = await editor.ask("describeInputs", source, function="shapes")
    assert [(row["path"], row["type"], row["depth"]) for row in model["inputs"]] == [
        ("buf", "const uint8_t *", 0),
        ("buf[]", "const uint8_t", 1),
        ("len", "size_t", 0),
        ("at.x", "short", 0),
        ("at.flag", "unsigned int : 1", 0),
        ("list", "struct node *", 0),
        ("list->key", "int", 1),
        ("list->next", "struct node *", 1),
        ("name", "const char *", 0),
        ("length(name)", "length", 1),
        ("name[]", "const char", 1),
        ("mode", "enum mode", 0),
        ("gain", "const float *", 0),
        ("*gain", "const float", 1),
        ("threshold", "int", 0),
    ]
    rows = by_path(model)
    assert (rows["at.x"]["limits"], rows["at.flag"]["limits"], rows["mode"]["limits"]) == (
        "-32768..32767",
        "0..1",
        "SLOW, FAST",
    )
    assert (rows["threshold"]["origin"], rows["buf[]"]["suggestions"]) == ("global", ["SYNC", "0..255"])
    for turn in range(3):
        offered = {path: (row["suggestions"] * 3)[turn] for path, row in rows.items()}
        checked = await editor.ask("describeInputs", source, function="shapes", ranges=offered)
        assert [row for row in checked["inputs"] if row["error"]] == checked["stale"] == []
    assert list(tmp_path.iterdir()) == []


async def test_the_model_checks_each_value_by_itself(editor, tmp_path):
    editor.open(source := tmp_path / "shapes.c", SHAPES)
    ranges = {"len": "9..1", "at.x": "0..99999", "buf[0]": "SYNC", "list->next->key": "1", "size": "3", "mode": ""}
    assume = ["len > at.x", "len >", "size > 0"]
    model = await editor.ask("describeInputs", source, function="shapes", ranges=ranges, assume=assume)
    assert {path: row["error"] for path, row in by_path(model).items() if row["range"]} == {
        "buf[0]": None,
        "len": "Bad range: its bounds are reversed. Type 1..9.",
        "at.x": "Bad range: short holds -32768..32767, and not 99999. Keep the bounds within that.",
        "list->next->key": None,
    }
    assert [(each["path"], each["range"]) for each in model["stale"]] == [("size", "3")]
    assert [bool(each["error"]) for each in model["assume"]] == [False, True, True]


@pytest.mark.parametrize(
    ("path", "typed", "advice"),
    [
        ("tier", "GOLD", "Did you mean TIER_GOLD?"),
        ("tier", "TIER_GLOD", "Did you mean TIER_GOLD?"),
        ("tier", "0...1", "Here you could type TIER_FREE or TIER_GOLD."),
        ("count", "count=1..5", "Type 1..5."),
        ("count", "1-5", "Type 1..5 for the range, or (1-5) for the one value."),
        ("count", "1,000", "Type 1000 for one number."),
        ("name", "5", "Type nonnull or NULL here, and numbers in the rows of what it points to."),
    ],
)
async def test_a_mistake_says_what_to_type_in_the_field(editor, tmp_path, path, typed, advice):
    text = "enum tier { TIER_FREE, TIER_GOLD };\nenum { MEDAL_GOLD };\n"
    text += "int fee(enum tier tier, int count, const char *name) { return tier + count + *name; }\n"
    editor.open(source := tmp_path / "fee.c", text)
    model = await editor.ask("describeInputs", source, function="fee", ranges={path: typed})
    assert by_path(model)[path]["error"].endswith(advice)


async def test_remembered_ranges_serve_the_plain_action_and_outlive_a_renaming(editor, source, tmp_path):
    ranges, test_file = tmp_path / "sign.c.ocelot", tmp_path / "tests/test_sign.c"
    editor.open(source)
    with pytest.raises(JsonRpcException, match="reversed"):
        await editor.generate(source, "sign", ranges={"x": "9..1"}, remember=True)
    assert not ranges.exists()
    await editor.generate(source, "sign", ranges={"x": "40..50"}, assume=["x % 7 == 0"], remember=True)
    assert ranges.read_text().endswith("version = 1\n\n[sign]  # int sign(int x)\nx = 40..50\nassume: x % 7 == 0\n")
    test_file.unlink()
    await editor.action(source, 4, "Generate TC for sign")
    assert arguments_in(test_file.read_text()) in ([42], [49])

    editor.type(source, re.sub(r"\bx\b", "value", editor.text(source)))
    model = await editor.ask("describeInputs", source, function="sign")
    assert [each["path"] for each in model["stale"]] == ["x"] and "undeclared" in model["assume"][0]["error"]
    answer = await editor.generate(source, "sign", ranges={"value": "-3"}, remember=True)
    assert ranges.read_text().endswith("x = 40..50\nassume: x % 7 == 0\nvalue = -3\n")
    assert arguments_in(test_file.read_text()) == [-3] and "'x=40..50' names no input" in " ".join(answer["notes"])


@pytest.mark.parametrize(("encoding", "column"), [("utf-16", 15), ("utf-8", 18)])
async def test_diagnostics_follow_both_buffers(source, tmp_path, encoding, column):
    ranges = tmp_path / "sign.c.ocelot"
    async with connected(full_capabilities(encoding)) as editor:
        editor.open(source)
        editor.open(ranges, "[sign]\r\nx = 9..1\r\ny = 2\r\n\f\r\n[sing]\r\n[twice]\r\nassume: 'é😀' +\r\nnonsense\r\n")
        found = await editor.shows(ranges, 5)
        assert [(each.range.start.line, each.severity) for each in found] == [(1, 1), (2, 2), (4, 2), (6, 1), (7, 1)]
        assert (found[0].range.start.character, found[3].range.end.character) == (4, column)
        assert "reversed" in found[0].message and "Did you mean 'sign'?" in found[2].message
        editor.type(ranges, "[sign]\ny = 2\n")
        await editor.shows(ranges, 1)
        editor.type(source, editor.text(source).replace("int x", "int x, int y"))
        await editor.shows(ranges, 0)


async def test_completion_and_hover(editor, tmp_path):
    editor.open(source := tmp_path / "shapes.c", SHAPES)
    lines = ["[shapes]", "mode =", "len = 0..", "list->", "assume: len > at.", "[sh", "# buf"]
    editor.open(ranges := tmp_path / "shapes.c.ocelot", "\n".join(lines))

    async def completed(line):
        edits = (item.text_edit for item in await editor.complete(ranges, line, len(lines[line])))
        return [lines[line][: edit.range.start.character] + edit.new_text for edit in edits]

    assert await completed(1) == ["mode = SLOW", "mode = FAST", "mode = SLOW, FAST"]
    assert await completed(2) == ["len = 0..0", "len = 0..UINT64_MAX"]
    assert "list->key = " in await completed(3) and "len = " not in await completed(3)
    assert "assume: len > at.flag" in await completed(4)
    assert (await completed(5), await completed(6)) == (["[shapes]"], [])
    assert (await editor.hover(ranges, 1)).contents.value.startswith("mode\nenum mode: SLOW, FAST")
    assert (await editor.hover(ranges, 0)).contents.value.startswith("int shapes(const uint8_t *buf")
    assert not await editor.hover(source, 9) and not await editor.complete(source, 9, 3)


async def test_settings_come_from_the_editor(source, tmp_path):
    """This editor also has no versioned edits, and takes only flat symbols."""
    capabilities = full_capabilities()
    capabilities.workspace.workspace_edit = capabilities.text_document.document_symbol = None
    async with connected(capabilities, {"seed": "7"}) as editor:
        await until(lambda: editor.messages)
        assert editor.messages[0].startswith("initializationOptions: 'seed' is \"7\". Make it a whole number.")
        editor.open(source)
        sign, _ = await editor.symbols(source)
        assert (type(sign), sign.container_name) == (types.SymbolInformation, "int sign(int x)")

        editor.configure({"strategy": "guess", "codeLenses": False, "path": "a setting of the client's"})
        with pytest.raises(JsonRpcException, match="Unknown strategy 'guess'"):
            await editor.generate(source, "sign")
        assert not await editor.lenses(source)

        editor.configure({"strategy": "", "time": 20, "seed": 7})
        answer = await editor.generate(source, "sign", inline=True)
        assert editor.edits[0].changes and await editor.lenses(source)
        editor.save(source)
        assert passing_tests(source, "-DOCELOT_TEST_SIGN") == answer["tests"]


async def test_an_open_form_keeps_what_was_stored_meanwhile(editor, write):
    editor.open(source := write("add.c", "int add(int a, int b, int c) { return a > b ? a : c; }\n"))
    ranges = write("add.c.ocelot", "version = 1\n[add]\na = 1..5\nc = 7\nassume: a != 2\n")
    await editor.ask("describeInputs", source, function="add")
    ranges.write_text("version = 1\n[add]\na = 1..5\nb = 0..3\nc = 8\nassume: a != 2\nassume: b != 1\n")
    await editor.generate(source, "add", ranges={"a": "1..9", "b": "", "c": "7"}, assume=[], remember=True)

    lines = [line for line in ranges.read_text().splitlines()[2:] if not line.endswith(("=", ":"))]
    assert lines == ["a = 1..9", "b = 0..3", "c = 8", "assume: b != 1"]
    assert set(re.findall(r"add\(\d, \d, (\d+)\)", (source.parent / "tests/test_add.c").read_text())) == {"8"}
