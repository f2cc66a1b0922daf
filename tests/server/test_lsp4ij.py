"""An editor that runs none of our code, as CLion with LSP4IJ: only actions and lenses are used."""

import re
import subprocess

import pytest

from lsp_client import CHECK, Lsp4ij, connected, until
from support import passing_tests

pytestmark = pytest.mark.asyncio(loop_scope="session")

MAIN = '\nint main(void)\n{\n    return sign(0) + (int)twice(0, "");\n}\n'


async def lens(editor, path, title):
    (chosen,) = (each for each in await editor.lenses(path) if each.command.title == title)
    return await editor.choose(chosen.command)


def line_of(editor, path, text):
    return next(number for number, line in enumerate(editor.text(path).split("\n")) if line.startswith(text))


async def test_from_the_list_of_functions_to_inline_tests(source, tmp_path):
    ranges, test_file = tmp_path / "sign.c.ocelot", tmp_path / "tests/test_sign.c"
    source.write_text(source.read_text() + MAIN)
    async with connected(Lsp4ij.capabilities(), kind=Lsp4ij) as editor:
        editor.open(source)
        await lens(editor, source, "Generate TC for…")
        await until(lambda: editor.shown)
        assert re.findall(r"(?m)^\[(\w+)\]  # (.*)", editor.text(ranges)) == [
            ("sign", "int sign(int x)"),
            ("twice", "static long twice(long value, const char *unused)"),
            ("main", "int main(void)"),
        ]

        await editor.action(ranges, editor.shown[-1].selection.start.line, "Generate TC for sign with ranges…")
        row = editor.shown[-1].selection.start.line
        assert re.fullmatch(r"x = +# int: -2147483648\.\.2147483647", editor.text(ranges).split("\n")[row])
        editor.type(ranges, editor.text(ranges).replace("x = ", "x = 50..40"))
        assert "Write x=40..50" in (await editor.shows(ranges, 1))[0].message
        editor.type(ranges, editor.text(ranges).replace("50..40", "40..50"))
        await editor.shows(ranges, 0)
        await lens(editor, ranges, "Generate TC for sign")
        assert "40..50" not in ranges.read_text() and passing_tests(test_file) == 1
        assert 40 <= int(re.search(r"\(sign\((\d+)\)", test_file.read_text())[1]) <= 50

        editor.edits.clear()
        await editor.action(source, 4, "Insert TC for sign here")
        await editor.action(source, line_of(editor, source, "static long"), "Insert TC skeleton for twice here")
        assert len(editor.edits) == 2 and "TODO: assert" in editor.text(source)
        editor.save(source)
        assert passing_tests(source, "-DOCELOT_TEST_SIGN") == 2
        subprocess.run("cc sign.c && ./a.out", shell=True, cwd=tmp_path, check=True)
        assert editor.harm == []
    assert not ranges.exists()  # it was never saved, so it held nothing of the user's


async def test_an_edit_that_lands_on_newer_text_is_taken_back(source):
    async with connected(Lsp4ij.capabilities(), kind=Lsp4ij) as editor:
        editor.open(source)
        await editor.generate(source, "sign", inline=True, ranges={"x": "1"})
        typed = "/* one */\n" * 20
        editor.before_edit = lambda: editor.type(source, typed + editor.text(source))
        answer = await editor.generate(source, "sign", inline=True)
        assert editor.text(source).startswith(typed + source.read_text()) and answer["notes"] == []
        editor.save(source)
        assert passing_tests(source, "-DOCELOT_TEST_SIGN") == 3


async def test_a_file_that_the_ide_never_finds_is_named(source, tmp_path):
    async with connected(Lsp4ij.capabilities(), kind=Lsp4ij) as editor:
        editor.misses = 100
        await editor.generate(source, "sign")
        assert editor.messages[0].startswith(f"Open {tmp_path / 'tests/test_sign.c'} for the tests. sign: 3 tests")


async def test_no_action_is_hidden(write):
    many = "".join(f"int f{number}(int x) {{ return x > {number}; }}\n" for number in range(15))
    write("many.c", many)
    check = write("check_many.c", CHECK.replace("sign", "many"))
    write("ocelot.toml", 'examples = ["main.c"]\n')
    write("main.c", "int next(int n);\nint main(void) { for (int i = 0; i < 9; i++) next(i); return 0; }\n")
    source = write("next.c", "int next(int n)\n{\n    return n < 100 ? n + 1 : n;\n}\n")
    async with connected(Lsp4ij.capabilities(), kind=Lsp4ij) as editor:
        editor.open(check)
        editor.answers = [-2]
        await editor.action(check, 0, "11 more of Ocelot's actions…")
        assert "ck_assert_int_eq(f14(15), 1)" in editor.text(check)

        editor.open(source)
        await editor.generate(source, "next")
        await editor.shows(source, 1)
        await editor.action(source, 0, "Adopt n >= 0 as a precondition")
        assert "assume: n >= 0" in source.with_suffix(".c.ocelot").read_text()
        assert editor.harm == []
