"""From an action or a command to a test file that builds and passes."""

import re
import subprocess

import pytest
from lsprotocol import types
from pygls.exceptions import JsonRpcException

from lsp_client import NO_CAPABILITIES, connected
from support import cmake_project, passing_tests, run_suite

pytestmark = pytest.mark.asyncio(loop_scope="session")

UNRULY = """\
#include <stdio.h>
#include <stdlib.h>

int unruly(int x)
{
    printf("Content-Length: 2\\r\\n\\r\\n{}");
    fflush(stdout);
    if (x == 1)
        return *(volatile int *)0;
    if (x == 2)
        exit(3);
    return x == 3 ? getchar() : 0;
}
"""


async def test_the_action_writes_tests_and_shows_them(editor, source, tmp_path):
    """The folder has a space and an accent, and is opened through a symbolic link."""
    (tmp_path / "real").mkdir()
    source.rename(tmp_path / "real/señal 1.c")
    (link := tmp_path / "mon été").symlink_to("real")
    source, test_file = link / "señal 1.c", link / "tests/test_señal 1.c"
    editor.open(source)
    answer = await editor.action(source, 4, "Generate TC for sign")

    assert (answer["testUri"], answer["rootUri"], answer["notes"]) == (test_file.as_uri(), link.as_uri(), [])
    assert passing_tests(test_file) == answer["tests"] == 3
    assert (
        editor.messages == [f"sign: {answer['summary']}."] == ["sign: 3 tests, 4 of 4 branches, 9 of 9 mutants killed."]
    )
    (shown,) = editor.shown
    assert (shown.uri, shown.take_focus, editor.edits) == (test_file.as_uri(), True, [])
    assert test_file.read_text().split("\n")[shown.selection.start.line] == "/* ocelot:begin sign */"
    assert re.fullmatch("begin(report)+end", "".join(value["kind"] for _, value in editor.progress_heard))
    assert {token for token, _ in editor.progress_heard} == set(editor.tokens)

    editor.open(test_file)
    assert [lens.command.title for lens in await editor.lenses(test_file)] == ["Run 3 tests (4 of 4 branches)"]


async def test_ranges_apply_to_the_unsaved_buffer(editor, source, tmp_path):
    editor.open(source)
    editor.type(source, "int fresh(int n)\n{\n    if (n > 45)\n        return 1;\n    return 0;\n}\n")
    answer = await editor.generate(source, "fresh", ranges={"n": "40..50"})
    test_file = tmp_path / "tests/test_sign.c"
    arguments = [int(value) for value in re.findall(r"\bfresh\((-?\d+)\)", test_file.read_text())]
    assert len(arguments) >= 2 and all(40 <= value <= 50 for value in arguments)
    assert "Save sign.c" in answer["notes"][0] and answer["notes"][0] in editor.messages[0]
    editor.save(source)
    assert passing_tests(test_file) == len(arguments)


async def test_a_bad_range_is_one_message_and_changes_no_file(editor, source, tmp_path):
    editor.open(source)
    with pytest.raises(JsonRpcException, match=r"^Bad range 'x=9\.\.1'.*x=1\.\.9") as failure:
        await editor.generate(source, "sign", ranges={"x": "9..1"})
    assert (failure.value.code, failure.value.data) == (types.LSPErrorCodes.RequestFailed, None)
    assert (editor.messages, editor.shown, list(tmp_path.iterdir())) == ([], [], [source])


@pytest.mark.parametrize(
    ("fields", "complaint"),
    [
        ({"line": -1}, "a whole number from 0 up"),
        ({"assume": "x > 0"}, "a list of strings"),
        ({"function": None, "remember": True}, "'function' is missing"),
        ({"function": ""}, "'function' is \"\""),
        ({"range": {}}, "no field 'range'. Did you mean 'ranges'?"),
        ({"ranges": {"x": 5}}, "an object of strings"),
        ({"ranges": ["x=1..2"]}, "an object of strings"),
        ({"skeleton": "no"}, "true or false"),
        ({"uri": "untitled:Untitled-1"}, "must be saved first"),
    ],
)
async def test_a_bad_argument_is_refused(editor, source, fields, complaint):
    with pytest.raises(JsonRpcException, match=re.escape(complaint)) as failure:
        await editor.execute("ocelot.generate", {"uri": source.as_uri(), "function": "sign"} | fields)
    assert failure.value.code == types.ErrorCodes.InvalidParams


@pytest.mark.parametrize("arguments", [(), ("file:///a.c",), ({}, {})])
async def test_a_command_takes_one_object(editor, arguments):
    with pytest.raises(JsonRpcException, match="takes one object"):
        await editor.execute("ocelot.listFunctions", *arguments)


async def test_a_client_with_no_capabilities_gets_its_file(source, tmp_path):
    """Even while it has that file open, and can take no edit of it."""
    test_file = tmp_path / "tests/test_sign.c"
    async with connected(NO_CAPABILITIES, {"documentSymbols": False}) as editor:
        assert editor.offered.document_symbol_provider is None
        editor.open(source)
        editor.open(test_file, "")
        answer = await editor.action(source, 4, "Generate TC for sign")
        assert passing_tests(test_file) == answer["tests"]
        (message,) = editor.messages
        assert str(test_file) in message and "Reload test_sign.c" in message
        assert editor.shown == editor.edits == editor.tokens == editor.progress_heard == []

        editor.type(source, "/* unsaved */\n" + editor.text(source))
        with pytest.raises(JsonRpcException, match=r"takes no edits, and sign\.c is unsaved"):
            await editor.generate(source, "twice", inline=True)
        editor.save(source)
        assert "Reload sign.c" in (await editor.generate(source, "twice", inline=True))["notes"][0]
        assert passing_tests(source, "-DOCELOT_TEST_SIGN") == 1


async def test_helix_is_told_of_a_failure_since_it_shows_no_error(source):
    async with connected(name="helix") as editor:
        with pytest.raises(JsonRpcException) as failure:
            await editor.generate(source, "sing")
        assert editor.messages == [failure.value.message]


async def test_code_that_prints_reads_crashes_and_exits_does_not_harm_the_server(editor, tmp_path):
    (source := tmp_path / "unruly.c").write_text(UNRULY)
    answer = await editor.generate(source, "unruly")
    assert passing_tests(tmp_path / "tests/test_unruly.c") == answer["tests"]
    assert await editor.function_names(source) == ["unruly"]


async def test_a_cmake_project_needs_no_settings(editor, tmp_path):
    root = cmake_project(tmp_path)
    editor.open(source := root / "control/thermostat.c")
    lens, *_ = await editor.lenses(source)
    answer = await editor.choose(lens.command)
    assert answer["rootUri"] == root.as_uri()
    assert "6 of 6 branches" in answer["summary"]
    subprocess.run(answer["build"], shell=True, cwd=root, check=True)
    assert run_suite(root / "a.out")[:2] == (answer["tests"], 0)
