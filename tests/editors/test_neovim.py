"""Real Neovim with the plugin, driven by keys and read from its screen."""

import re

import pytest
from editors.neovim import neovim
from editors.project import GRADE, scores_in

from support import commit, passing_tests, until

pytestmark = pytest.mark.editor

# Messages are kept as well as shown, and none waits for Enter.
QUIET = """
vim.o.cmdheight = 3
_G.messages, _G.levels = {}, {}
vim.notify = function(text, level)
  table.insert(messages, text)
  table.insert(levels, level or vim.log.levels.INFO)
end
"""
CLANGD = "vim.lsp.config('clangd', { cmd = { 'clangd' }, filetypes = { 'c' } }) vim.lsp.enable('clangd')"


def message(editor, number=1):
    editor.until(lambda: len(editor.ask("messages")) >= number)
    return editor.ask("messages")[number - 1]


def act(editor, text, title):
    editor.type(f"gg/{text}<CR>gra")
    editor.choose(title)


def test_from_the_picker_through_a_bad_range_to_tests(project):
    with neovim(project.root, QUIET) as editor:
        editor.edit("grade.c")
        editor.type(":Ocelot<CR>")
        editor.sees("long twice(int value)")
        editor.choose("int grade(int score)")
        editor.sees("Generate TC for grade", "score = ", "-2147483648")
        editor.type("A60..40")
        editor.sees("bounds are reversed. Type 40..60.")
        editor.type("<CR>")
        editor.type("<Esc>$F6C40..60")
        editor.sees_no("bounds are reversed")
        assert not project.tests.exists()
        editor.type("<CR>")
        assert "3 of 4 branches" in message(editor)
        editor.sees("START_TEST(grade_")
        editor.edit("grade.c")
        editor.sees("◐     if (score < 0)", "┃     if (score >= 50)")

    scores = scores_in(project.tests)
    assert 40 <= scores[0] < 50 <= scores[-1] <= 60
    assert passing_tests(project.tests) == len(scores)
    assert re.search(r"score\s*= 40\.\.60", project.ranges.read_text())


def test_inline_tests_are_one_step_to_undo(project):
    with neovim(project.root, QUIET) as editor:
        editor.edit("grade.c")
        editor.type(":Ocelot insert grade<CR>")
        message(editor)
        editor.save()
        assert passing_tests(project.source, "-DOCELOT_TEST_GRADE") == len(scores_in(project.source)) >= 3
        editor.type("u")
        editor.until(lambda: editor.text() == GRADE)


def test_an_unsaved_edit_is_compared_with_head_and_a_quick_fix_keeps_the_old_result(project):
    commit(project.root)
    with neovim(project.root, QUIET) as editor:
        editor.edit("grade.c")
        editor.type(":%s/>= 50/> 50/<CR>")
        act(editor, "> 50", "Compare grade with HEAD")
        assert "grade(50): was 1, now 0" in message(editor)
        editor.until(lambda: [each["lnum"] for each in editor.ask("vim.diagnostic.get(0)")] == [5])
        act(editor, "> 50", "Add a test of grade that expects the old result (1)")
        editor.sees("ck_assert_int_eq(grade(50), 1)")
    assert passing_tests(project.tests) == 1


def test_failing_tests_are_accepted_or_kept_one_by_one(project):
    with neovim(project.root, QUIET) as editor:
        editor.edit("grade.c")
        act(editor, "return -1", "Generate TC for grade")
        message(editor)
        editor.edit("grade.c")
        editor.type(":%s/return -1/return -7/<CR>:w<CR>")
        act(editor, "int grade", "Run ")
        message(editor, 2)
        act(editor, "int grade", "Accept or keep the failing tests of grade")
        editor.sees("was -1, now -7")
        editor.choose("Accept the new value")
        assert "1 test accepted, and 0 kept" in message(editor, 3)
        editor.type(":wall<CR>")
        until(lambda: "-7" in project.tests.read_text())
    assert passing_tests(project.tests) >= 3


def test_from_a_header_to_the_tests_of_its_api_and_signs_in_its_source(project):
    tests = project.make_library()
    with neovim(project.root, QUIET) as editor:
        editor.edit("grade.h")
        act(editor, "twice", "Generate tests for this API")
        assert "2 of 2 public functions" in message(editor)
        editor.sees("START_TEST(grade_")
        editor.edit("grade.c")
        editor.sees("┃     if (score < 0)", "┃     if (score >= 50)")
    assert passing_tests(tests, project.source) >= 4


def test_a_failed_assertion_is_in_the_quickfix_list(project):
    with neovim(project.root, QUIET) as editor:
        editor.edit("grade.c")
        act(editor, "return 1", "Generate TC for grade")
        message(editor)
        editor.edit("grade.c")
        editor.type(":%s/return 1;/return 2;/<CR>")
        editor.save()
        editor.type(":Ocelot run grade<CR>")
        editor.sees("Ocelot: failed tests", "tests/test_grade.c|")
        assert editor.ask("levels[2] == vim.log.levels.ERROR")


def test_cancelling_stops_the_compiler(project):
    project.hold_runs()
    with neovim(project.root, QUIET) as editor:
        editor.edit("grade.c")
        editor.type(":Ocelot generate grade<CR>")
        compiler = project.held_process()
        editor.sees("Ocelot: Generating")
        editor.type(":Ocelot cancel<CR>")
        assert "ancel" in message(editor)
        until(lambda: not compiler.exists())
    assert not project.tests.exists()


def test_an_unsaved_edit_of_the_test_file_survives_regenerating(project):
    with neovim(project.root, QUIET) as editor:
        editor.edit("frame.c")
        act(editor, "return FRAME_SYNC", "Generate TC for frame_kind")
        message(editor)
        editor.until(lambda: editor.ask("vim.fn.getline('.')") == "/* ocelot:begin frame_kind */")
        editor.type("/^{<CR>o/* inside a test */<Esc>ggO/* à moi */<Esc>")
        editor.edit("frame.c")
        editor.type(":Ocelot generate frame_kind<CR>")
        assert "frame_kind: 6 tests kept" in message(editor, 2)
        editor.edit("frame.c")
        editor.type(":Ocelot generate frame_checksum<CR>")
        message(editor, 3)
        editor.until(lambda: editor.ask("vim.fn.getline('.')") == "/* ocelot:begin frame_checksum */")
        test_file = project.root / "tests/test_frame.c"
        assert "frame_checksum" not in test_file.read_text()
        editor.save()
    text = test_file.read_text()
    assert text.startswith("/* à moi */\n") and text.count("/* inside a test */\n") == 1
    assert passing_tests(test_file) == text.count("START_TEST")


def test_a_new_buffer_with_crlf_gets_the_tests_of_a_source_that_is_not_utf8(project):
    project.source.write_bytes(b"/* caf\xe9 */\n" + GRADE.encode())
    project.tests.parent.mkdir()
    with neovim(project.root, QUIET + "vim.o.fileformats = 'dos,unix'") as editor:
        editor.edit("tests/test_grade.c")
        editor.edit("++enc=utf-8 ++bad=keep grade.c")
        editor.type(":Ocelot generate grade<CR>")
        summary = message(editor)
        editor.sees("START_TEST")
        editor.save()
    assert summary.endswith(f"grade: {passing_tests(project.tests)} tests, 4 of 4 branches, 9 of 9 mutants killed.")
    assert project.tests.read_bytes().count(b"\r\n") == project.tests.read_bytes().count(b"\n")


def test_an_error_is_one_plain_message(project):
    (project.root / "broken.c").write_text("int broken(int x)\n{\n    return x + undeclared;\n}\n")
    with neovim(project.root, QUIET) as editor:
        editor.edit("broken.c")
        act(editor, "return", "Generate TC for broken")
        text = message(editor)
    assert text.startswith("Ocelot: ") and "undeclared" in text and "\n" not in text


def test_a_missing_server_says_how_to_install_it(project):
    with neovim(project.root, QUIET + "vim.lsp.config('ocelot', { cmd = { 'no-such-ocelot', 'serve' } })") as editor:
        editor.edit("grade.c", servers=0)
        editor.edit("frame.c", servers=0)
        (text,) = editor.ask("messages")
    assert "'no-such-ocelot' was not found" in text and "pipx install" in text


def test_the_outline_is_left_to_clangd(project):
    with neovim(project.root, QUIET + CLANGD) as editor:
        editor.edit("grade.c", servers=2)
        outliners = "vim.tbl_map(function(c) return c.name end, vim.lsp.get_clients({ method = '%s' }))"
        editor.until(lambda: editor.ask(outliners % "textDocument/documentSymbol") == ["clangd"])


def test_beside_clangd_a_finding_is_dismissed_or_ruled_out_and_its_range_follows_a_renaming(project):
    ranges = project.add_share()

    def has_diagnostics(*codes):
        editor.until(lambda: {each.get("code") for each in editor.ask("vim.diagnostic.get(0)")} == {*codes})

    with neovim(project.root, QUIET + CLANGD) as editor:
        editor.edit("share.c.ocelot")
        editor.edit("share.c", servers=2)
        act(editor, "return", "Generate TC for share")
        assert message(editor).startswith("Ocelot: 1 finding: share divides by zero")
        assert editor.ask("levels[1] == vim.log.levels.WARN")
        editor.edit("share.c", servers=2)
        has_diagnostics("-Wunused-variable", "division-by-zero")

        act(editor, "return", "Dismiss this finding")
        assert message(editor, 2).startswith("Ocelot: Save share.c.ocelot: the dismissal is only in its buffer")
        has_diagnostics("-Wunused-variable")
        editor.type(":bwipeout! share.c.ocelot<CR>")
        has_diagnostics("-Wunused-variable", "division-by-zero")
        act(editor, "return", "Limit the inputs to guests=1..INT_MAX")
        has_diagnostics("-Wunused-variable")

        editor.type("gg/guests<CR>:lua vim.lsp.buf.rename('people')<CR>")
        has_diagnostics("-Wunused-variable", "ranges-left-behind")
        act(editor, "people", "Carry the ranges of guests over to people")
        has_diagnostics("-Wunused-variable")
    assert "people = 1..INT_MAX" in ranges.read_text()


def test_an_open_test_file_gets_no_second_window_and_a_run_is_measured(project):
    project.source.write_text('#include "pass.h"\n' + GRADE.replace("50", "PASS"))
    (project.root / "pass.h").write_text("#define PASS 50\n")
    project.tests.parent.mkdir()
    with neovim(project.root, QUIET) as editor:
        editor.edit("tests/test_grade.c")
        editor.type(":tabnew<CR>")
        editor.edit("grade.c")
        editor.type(":Ocelot generate grade<CR>")
        message(editor)
        assert editor.ask("#vim.fn.win_findbuf(vim.fn.bufnr('test_grade.c'))") == 1
        editor.type("gt")
        editor.sees("┃     if (score >= PASS)")

        editor.type(":split pass.h<CR>:s/50/-5/<CR>:w<CR>:close<CR>")
        editor.sees_no("┃")
        editor.type(":Ocelot measure<CR>")
        assert "covered 5 of 7 lines and 3 of 4 branches" in message(editor, 2)
        editor.sees("◐     if (score >= PASS)", "✗     return 0;")


def test_health_and_help(project):
    with neovim(project.root, QUIET, size=(120, 50)) as editor:
        editor.edit("grade.c")
        editor.type(":checkhealth ocelot<CR>")
        editor.sees("Everything that tests need is there.")
        editor.type(":help :Ocelot<CR>")
        editor.sees(":Ocelot ranges")
