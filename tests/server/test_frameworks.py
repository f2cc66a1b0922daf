"""The editor chooses the framework of a new test file, and runs its tests."""

import pytest

from lsp_client import connected

pytestmark = pytest.mark.asyncio(loop_scope="session")


async def test_the_setting_chooses_the_framework_and_its_tests_run(source, tmp_path):
    test_file = tmp_path / "tests/test_sign.c"
    async with connected(options={"framework": "cmocka"}) as editor:
        editor.open(source)
        await editor.action(source, 4, "Generate TC for sign")
        editor.open(test_file)
        (lens,) = await editor.lenses(test_file)
        answer = await editor.choose(lens.command)

    assert "assert_int_equal(sign(" in test_file.read_text()
    assert lens.command.title == "Run 3 tests (4 of 4 branches)"
    assert [each["status"] for each in answer["results"]] == ["passed"] * 3
