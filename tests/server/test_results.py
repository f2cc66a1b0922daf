"""After a generation: hints, the coverage lens, running the tests, and adding to them."""

import asyncio

import pytest
from lsprotocol import types
from pygls.exceptions import JsonRpcException

from lsp_client import CHECK, connected, until
from support import passing_tests

pytestmark = pytest.mark.asyncio(loop_scope="session")


async def run_lenses(editor, path):
    return [lens.command.title for lens in await editor.lenses(path) if lens.command.title.startswith("Run")]


async def test_open_goals_move_with_their_function_and_go_stale_with_it(editor, source):
    editor.open(source)
    await editor.generate(source, "sign", ranges={"x": "0..9"})
    (hint,) = await editor.shows(source, 1)
    assert hint.range == types.Range(types.Position(3, 8), types.Position(3, 13)) and not hint.tags
    assert hint.severity == types.DiagnosticSeverity.Hint and "ranges" in hint.message
    assert hint.message.startswith("Not covered: x < 0 is true: ")
    assert await run_lenses(editor, source) == ["Run 2 tests (3 of 4 branches)"]
    await until(lambda: source.as_uri() in editor.results_changed)

    editor.type(source, moved := "/* new */\n\n" + editor.text(source).replace("* 2", "* 3"))
    await until(lambda: editor.diagnostics[source.as_uri()][0].range.start.line == 5)
    editor.type(source, moved.replace("x < 0", "x < 1"))
    await editor.shows(source, 0)
    assert await run_lenses(editor, source) == ["Run 2 tests (3 of 4 branches, stale)"]

    async with connected() as restarted:
        (coverage,) = await restarted.ask("coverage", source)
        assert [goal["line"] for goal in coverage["goals"] if goal["status"] == "open"] == [3] and not coverage["stale"]
        (listed,) = await restarted.ask("listTests", source)
        assert (listed["function"], len(listed["tests"])) == ("sign", 2)


@pytest.mark.parametrize(("old", "new"), [("LIMIT 9", "LIMIT 8"), ("x + 1", "x + 2")])
async def test_coverage_goes_stale_with_a_macro_or_a_callee(editor, tmp_path, old, new):
    text = "#define LIMIT 9\nstatic int next(int x) { return x + 1; }\nint big(char x) { return next(x) > LIMIT; }\n"
    editor.open(source := tmp_path / "big.c", text)
    await editor.generate(source, "big")
    assert [each["stale"] for each in await editor.ask("coverage", source)] == [False]
    editor.type(source, text.replace(old, new))
    assert [each["stale"] for each in await editor.ask("coverage", source)] == [True]


async def test_coverage_goes_stale_with_a_header_that_is_edited_or_saved(editor, write):
    header = write("limit.h", "#define LIMIT 9\n")
    editor.open(source := write("big.c", '#include "limit.h"\nint big(char x) { return x > LIMIT; }\n'))
    await editor.generate(source, "big")

    async def is_stale():
        return (await editor.ask("coverage", source))[0]["stale"]

    editor.open(header, "/* A comment changes nothing. */\n#define LIMIT 9\n")
    assert not await is_stale()
    editor.type(header, "#define LIMIT 8\n")
    assert await is_stale()
    editor.close(header)
    assert not await is_stale()
    header.write_text("#define LIMIT 70\n")
    assert await is_stale()


async def test_a_failed_assertion_is_a_diagnostic_until_it_passes(editor, source, tmp_path):
    test_file = tmp_path / "tests/test_sign.c"
    editor.open(source)
    answer = await editor.action(source, 0, "Generate TC for all functions of sign.c")
    assert answer["summary"] == "4 tests of 2 functions, 4 of 4 branches"
    editor.type(source, source.read_text().replace("return -1", "return -2"))
    ran = await editor.action(source, 4, "Run 3 tests of sign (4 of 4 branches, stale)")
    (failed,) = (result for result in ran["results"] if result["status"] != "passed")
    assert (ran["summary"], failed["status"], failed["testUri"]) == (
        "1 of 3 tests failed",
        "failed",
        test_file.as_uri(),
    )
    assert "ck_assert_int_eq(sign(-" in test_file.read_text().split("\n")[failed["line"]]
    (shown,) = await editor.shows(test_file, 1)
    assert shown.range.start.line == failed["line"] and shown.message.endswith("== -2, -1 == -1")

    editor.type(source, source.read_text().replace("return -1", "return *(volatile int *)0"))
    (crashed,) = (await editor.ask("runTests", source, tests=[failed["name"]]))["results"]
    assert crashed["status"] == "error" and "signal 11" in crashed["message"]
    editor.type(source, source.read_text().replace("return -1", "return nothing"))
    with pytest.raises(JsonRpcException, match=r"do not build.*nothing"):
        await editor.ask("runTests", source)
    editor.type(source, source.read_text())
    assert (await editor.ask("runTests", source))["summary"] == "4 tests passed"
    await editor.shows(test_file, 0)


async def test_a_test_for_a_line_joins_the_inline_tests_and_undo_removes_all(editor, source):
    editor.open(source)
    await editor.generate(source, "sign", inline=True, ranges={"x": "1..9"})
    await editor.action(source, 4, "Generate TC that reaches line 5")
    assert await run_lenses(editor, source) == ["Run 2 tests (3 of 4 branches)"]
    assert "ranges" in (await editor.shows(source, 1))[0].message
    assert (await editor.ask("runTests", source))["summary"] == "2 tests passed"
    editor.type(source, source.read_text())
    await editor.shows(source, 0)
    assert await editor.ask("coverage", source) == await editor.ask("listTests", source) == []


@pytest.mark.parametrize("inline", [False, True])
async def test_a_run_measures_the_chosen_tests_on_the_present_text(editor, source, inline):
    editor.open(source)
    await editor.generate(source, "sign", inline=inline)
    editor.type(source, "/* unsaved */\n" + editor.text(source))
    if not inline:
        with pytest.raises(JsonRpcException, match=r"^Save sign\.c"):
            await editor.ask("runTests", source, coverage=True)
        editor.save(source)
    (file,) = (await editor.ask("runTests", source, tests=["sign_returns_minus_1"], coverage=True))["coverage"]
    text = editor.text(source).split("\n")
    counts = {text[each["line"]].strip()[:10]: (each["count"], sorted(each["branches"])) for each in file["lines"]}
    assert file["uri"] == source.as_uri()
    assert (counts["if (x < 0)"], counts["return -1;"], counts["return x >"][0]) == ((1, [0, 1]), (1, []), 0)
    assert not any("ck_assert" in text[each["line"]] for each in file["lines"])


async def test_typing_during_an_insertion_is_kept(editor, source):
    editor.open(source)
    editor.before_edit = lambda: editor.type(source, editor.text(source).replace("return -1", "return -7"))
    await editor.generate(source, "sign", inline=True)
    assert editor.text(source).startswith(source.read_text().replace("return -1", "return -7"))
    editor.save(source)
    assert passing_tests(source, "-DOCELOT_TEST_SIGN") == 3


async def test_two_generations_at_once_share_the_open_test_file(editor, source, tmp_path):
    editor.open(test_file := tmp_path / "test_sign.c", "")
    runs = (editor.generate(source, name, testUri=test_file.as_uri()) for name in ("sign", "twice"))
    assert [answer["tests"] for answer in await asyncio.gather(*runs)] == [3, 1]
    editor.save(test_file)
    assert passing_tests(test_file) == 4


async def test_a_hand_written_file_offers_the_functions_of_its_source(editor, source, tmp_path):
    editor.open(check := tmp_path / "check_it.c", CHECK)
    await editor.action(check, 2, "Insert TC for sign here")
    await editor.generate(check, "twice", inline=True, skeleton=True)
    assert "\tsuite_add_tcase(s, sign_tcase());\n\tsuite_add_tcase(s, twice_tcase());\n" in editor.text(check)
    assert await run_lenses(editor, check) == ["Run 3 tests (4 of 4 branches)", "Run 1 test"]
    assert (await editor.ask("runTests", source))["summary"] == "4 tests passed"
    editor.save(check)
    assert passing_tests(check) == 4
