"""A test that fails is an error on its function, and a quick fix accepts the change."""

import pytest
from lsprotocol import types

pytestmark = pytest.mark.asyncio(loop_scope="session")

ACCEPT = "Accept the new behaviour of sign"


@pytest.mark.parametrize("inline", [False, True])
async def test_generating_again_shows_the_change_and_a_quick_fix_accepts_it(editor, source, inline):
    editor.open(source)
    await editor.generate(source, "sign", inline=inline)
    editor.type(source, editor.text(source).replace("return -1", "return -7"))
    answer = await editor.generate(source, "sign", inline=inline)
    (error,) = (each for each in await editor.shows(source, 2) if each.code == "failing-test")

    assert [each["name"] for each in answer["failures"]] == ["sign_returns_minus_1"]
    assert (error.severity, error.range.start.line) == (types.DiagnosticSeverity.Error, 1)
    assert error.message.endswith("was -1, now -7.")
    fix, _ = await editor.actions(source, 1, only=[types.CodeActionKind.QuickFix], diagnostics=[error])
    assert (fix.title, list(fix.diagnostics)) == (ACCEPT, [error])

    assert (await editor.choose(fix.command))["failures"] == []
    await editor.shows(source, 0)
    (listed,) = await editor.ask("listTests", source)
    assert "sign_returns_minus_7" in [test["name"] for test in listed["tests"]]


async def test_running_the_tests_shows_the_error_until_the_function_is_edited(editor, source):
    editor.open(source)
    await editor.generate(source, "sign")
    right = editor.text(source)
    editor.type(source, right.replace("return -1", "return -7"))
    await editor.ask("runTests", source)
    (error,) = await editor.shows(source, 1)

    assert error.message.startswith("sign_returns_minus_1 fails")
    assert ACCEPT in [action.title for action in await editor.actions(source, 1)]
    editor.type(source, right)
    await editor.shows(source, 0)


async def test_failing_tests_are_accepted_or_kept_one_by_one(editor, source):
    editor.open(source)
    await editor.generate(source, "sign")
    editor.type(source, editor.text(source).replace("return -1", "return -7").replace("? 1 : 0", "? 1 : 9"))
    await editor.ask("runTests", source)
    editor.answers, editor.messages = [0, 1], []

    answer = await editor.action(source, 1, "Accept or keep the failing tests of sign, one by one")

    assert (
        editor.messages[0].startswith("sign_returns_minus_1 (1 of 2): sign(") and "was -1, now -7" in editor.messages[0]
    )
    assert answer["accepted"] == ["sign_returns_minus_1"]
    assert [each["message"] for each in answer["failures"]] == ["sign(0): was 0, now 9"]
    (listed,) = await editor.ask("listTests", source)
    assert {"sign_returns_minus_7", "sign_returns_0"} <= {test["name"] for test in listed["tests"]}
