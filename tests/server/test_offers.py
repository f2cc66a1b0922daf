"""What the server shows of a file before anything is generated."""

import pytest
from lsprotocol import types
from pygls.exceptions import JsonRpcException

from lsp_client import connected, full_capabilities

pytestmark = pytest.mark.asyncio(loop_scope="session")

AWKWARD = "\f\r\n/* \u2028 */\r\n/* é😀 */ int wide(void)\r\n{\r\n    return 1;\r\n} /* 😀 */\r\n"


def places(span):
    return span.start.line, span.start.character, span.end.line, span.end.character


async def test_symbols_carry_signatures(editor, source):
    editor.open(source)
    sign, twice = await editor.symbols(source)
    assert (sign.name, sign.detail, sign.kind) == ("sign", "int sign(int x)", types.SymbolKind.Function)
    assert (places(sign.range), places(sign.selection_range)) == ((1, 0, 6, 1), (1, 4, 1, 8))
    assert twice.detail == "static long twice(long value, const char *unused)"


async def test_each_lens_has_a_matching_action(editor, source):
    editor.open(source)
    lenses = await editor.lenses(source)
    assert sorted((lens.range.start.line, lens.command.title) for lens in lenses) == [
        (0, "Generate TC for all functions"),
        (0, "Generate TC for…"),
        (1, "Generate TC for sign"),
        (1, "With ranges…"),
        (8, "Generate TC for twice"),
        (8, "With ranges…"),
    ]
    for lens in lenses:
        actions = await editor.actions(source, lens.range.start.line)
        commands = [(action.kind, action.command.command, action.command.arguments) for action in actions]
        assert ("refactor", lens.command.command, lens.command.arguments) in commands
    assert [action.title for action in await editor.actions(source, 4)] == [
        "Generate TC for sign",
        "Generate TC for sign with ranges…",
        "Insert TC for sign here",
        "Insert TC skeleton for sign here",
        "Generate TC that reaches line 5",
        *(anywhere := ["Generate TC for…", "Generate TC for all functions of sign.c"]),
    ]
    assert [action.title for action in await editor.actions(source, 7)] == anywhere
    assert not await editor.actions(source, 3, only=["quickfix"])


async def test_the_list_follows_a_half_typed_buffer(editor, source):
    closed = await editor.execute("ocelot.listFunctions", {"uri": source.as_uri()})
    assert closed[0].pop("range") == {"start": {"line": 1, "character": 0}, "end": {"line": 6, "character": 1}}
    assert closed[0] == {"name": "sign", "signature": "int sign(int x)", "parameters": [{"name": "x", "type": "int"}]}
    editor.open(source)
    assert await editor.function_names(source) == ["sign", "twice"]
    editor.type(source, '#include "missing.h"\n' + editor.text(source) + "int half(int y)\n{\n    if (y >\n")
    assert await editor.function_names(source) == ["sign", "twice", "half"]
    editor.forget()
    assert await editor.function_names(source) == ["sign", "twice"]


async def test_positions_in_utf16(editor, tmp_path):
    editor.open(tmp_path / "never saved.c", AWKWARD)
    (wide,) = await editor.symbols(tmp_path / "never saved.c")
    assert (places(wide.range), places(wide.selection_range)) == ((2, 0, 5, 10), (2, 14, 2, 18))


async def test_positions_in_utf8_with_lenses_switched_off(tmp_path):
    async with connected(full_capabilities("utf-8"), {"codeLenses": False}) as editor:
        assert editor.offered.code_lens_provider is None
        assert editor.offered.text_document_sync.change == types.TextDocumentSyncKind.Full
        editor.open(tmp_path / "wide.c", AWKWARD)
        (wide,) = await editor.symbols(tmp_path / "wide.c")
        assert (places(wide.range), places(wide.selection_range)) == ((2, 0, 5, 12), (2, 17, 2, 21))


async def test_opening_a_file_runs_nothing_that_the_project_names(editor, source, tmp_path):
    (tmp_path / "ocelot.toml").write_text('compiler = "./own-cc"\n')
    (tmp_path / "own-cc").write_text(f'#!/bin/sh\ntouch "{tmp_path}/ran"\nexit 1\n')
    (tmp_path / "own-cc").chmod(0o755)
    editor.open(source)
    assert await editor.symbols(source) and await editor.lenses(source) and await editor.actions(source, 3)
    assert not (tmp_path / "ran").exists()
    with pytest.raises(JsonRpcException):
        await editor.generate(source, "sign")
    assert (tmp_path / "ran").exists()


async def test_a_failure_to_list_is_told_once_and_can_be_mended(editor, source, tmp_path):
    (tmp_path / "ocelot.toml").write_text("flagz = []\n")
    editor.open(source)
    assert not await editor.symbols(source) and not await editor.lenses(source)
    (message,) = editor.messages
    assert "Did you mean 'flags'?" in message
    (tmp_path / "ocelot.toml").unlink()
    assert len(await editor.lenses(source)) == 6
