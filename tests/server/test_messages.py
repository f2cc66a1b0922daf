"""The message that ends a run is as severe as its news, and starts with them."""

import pytest
from lsprotocol.types import MessageType

pytestmark = pytest.mark.asyncio(loop_scope="session")


async def test_findings_are_a_warning_and_are_counted(editor, write):
    editor.open(source := write("part.c", "int one(void) { return 1; }\nint part(int n) { return 100 / n; }\n"))
    answer = await editor.ask("generate", source)
    assert answer["summary"].endswith(", 1 finding") and editor.severities == [MessageType.Warning]
    assert editor.messages[0].startswith("1 finding: part divides by zero (part.c:2), with n = 0.")


async def test_all_tests_of_a_function_are_counted_and_failing_ones_are_an_error(editor, source):
    editor.open(source)
    await editor.generate(source, "sign")
    answer = await editor.generate(source, "sign", inline=True, ranges={"x": "1"})
    assert answer["summary"].startswith("4 tests in all: 3 in test_sign.c, and in sign.c 1 test,")
    assert editor.severities == [MessageType.Info] * 2

    editor.type(source, source.read_text().replace("return -1", "return -7"))
    await editor.ask("runTests", source)
    await editor.generate(source, "sign")
    assert editor.severities[2:] == [MessageType.Error] * 2
    assert editor.messages[2].startswith("1 of 3 tests failed for sign.c.")
    assert editor.messages[3].startswith("1 test fails: sign(-2): was -1, now -7 (sign_returns_minus_1).")
