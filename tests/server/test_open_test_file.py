"""A test file that is open is changed through the editor, and the user's text stays."""

import pytest
from pygls.exceptions import JsonRpcException

from support import passing_tests

pytestmark = pytest.mark.asyncio(loop_scope="session")


async def test_unsaved_text_survives_even_if_it_is_typed_as_the_edit_arrives(editor, source, tmp_path):
    """Both files are Latin-1 with CRLF, and the editor shows the source with plain line ends."""
    test_file = tmp_path / "tests/test_sign.c"
    text = "/* café */\n" + source.read_text()
    source.write_bytes(text.replace("\n", "\r\n").encode("latin-1"))
    editor.open(source, text)
    assert (await editor.generate(source, "sign"))["notes"] == []

    editor.open(test_file, "/* déjà vu */\r\n" + test_file.read_text().replace("\n", "\r\n"))
    editor.save(test_file, "latin-1")
    saved = test_file.read_bytes()
    editor.type(test_file, editor.text(test_file) + "/* à moi */")
    editor.before_edit = lambda: editor.type(test_file, "/* late */\r\n" + editor.text(test_file))
    answer = await editor.generate(source, "twice")

    merged = editor.text(test_file)
    assert merged.startswith("/* late */\r\n/* déjà vu */\r\n") and merged.endswith("/* à moi */")
    assert merged.count("\n") == merged.count("\r\n")
    assert merged.split("\r\n")[editor.shown[-1].selection.start.line] == "/* ocelot:begin twice */"
    assert (len(editor.edits), answer["notes"], test_file.read_bytes()) == (2, [], saved)
    editor.save(test_file, "latin-1")
    assert passing_tests(test_file) == 3 + answer["tests"]


async def test_a_skeleton_goes_into_an_empty_buffer_that_was_opened_through_a_link(editor, source, tmp_path):
    (tmp_path / "tests").mkdir()
    (tmp_path / "link").symlink_to("tests")
    editor.open(test_file := tmp_path / "link/test_sign.c", "\n")
    answer = await editor.generate(source, "sign", skeleton=True)
    assert answer["testUri"] == test_file.as_uri() and not test_file.exists()
    assert not any(line.lstrip().startswith("ck_assert") for line in editor.text(test_file).split("\n"))
    editor.save(test_file)
    assert passing_tests(test_file) == answer["tests"]


async def test_a_refused_edit_is_an_error_and_does_not_go_to_disk(editor, source, tmp_path):
    editor.open(test_file := tmp_path / "tests/test_sign.c", "")
    editor.refusal = "the buffer is read-only"
    with pytest.raises(JsonRpcException, match=r"refused to change test_sign\.c: the buffer is read-only"):
        await editor.generate(source, "twice")
    assert not test_file.exists()
