"""Comparing an unsaved buffer with git's HEAD."""

import pytest
from lsprotocol import types

from support import build, commit, run_suite

pytestmark = pytest.mark.asyncio(loop_scope="session")


async def compare_lenses(editor, source):
    return [each for each in await editor.lenses(source) if each.command.command == "ocelot.compare"]


async def test_an_edit_gets_a_lens_a_diagnostic_and_a_test_of_the_old_result(editor, source):
    commit(source.parent)
    editor.open(source)
    assert await compare_lenses(editor, source) == []
    editor.type(source, editor.text(source).replace("x > 0", "x > 1").replace("value * 2;", "value*2; /* same */"))

    (lens,) = await compare_lenses(editor, source)
    answer = await editor.choose(lens.command)
    (warning,) = await editor.shows(source, 1)

    assert answer["summary"] == "sign: differs: sign(1): was 1, now 0."
    assert (warning.range.start.line, warning.message) == (5, "Differs from HEAD: sign(1): was 1, now 0.")
    editor.type(source, "\n" + editor.text(source))
    old, new = await editor.actions(source, 6, only=[types.CodeActionKind.QuickFix])
    assert (old.title[-14:], new.title[-14:]) == ("old result (1)", "new result (0)")

    await editor.choose(old.command)
    await editor.shows(source, 0)
    suite = source.parent / "tests/test_sign.c"
    assert run_suite(build(suite, source.parent))[:2] == (1, 0)
    editor.save(source)
    assert run_suite(build(suite, source.parent))[:2] == (1, 1)


async def test_a_difference_goes_with_the_next_edit_of_its_function(editor, source):
    commit(source.parent)
    editor.open(source, source.read_text().replace("-1", "-2"))
    await editor.action(source, 2, "Compare sign with HEAD")
    await editor.shows(source, 1)

    editor.type(source, source.read_text())

    await editor.shows(source, 0)


async def test_a_file_that_git_does_not_know_has_no_such_action(editor, source):
    editor.open(source)

    assert [each.title for each in await editor.actions(source, 2) if "Compare" in each.title] == []
