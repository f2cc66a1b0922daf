"""Real Neovim, headless, with the plugin. `make test-editors` puts it on PATH."""

import json
import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from support import ROOT, passing_tests

pytestmark = pytest.mark.editor


@pytest.fixture
def project(tmp_path):
    (folder := tmp_path / "mon été").mkdir()
    shutil.copy(ROOT / "examples/frame.c", folder)
    return folder


def play(project, scenario, settings=""):
    """Run Lua in a Neovim that has no set-up but the README's. `user` holds the steps of driver.lua."""
    home = project.parent
    (home / "init.lua").write_text(f"vim.opt.runtimepath:append(vim.env.PLUGIN)\n{settings}")
    (home / "scenario.lua").write_text(scenario)
    env = os.environ | {f"XDG_{name}_HOME": str(home / name) for name in ("CONFIG", "DATA", "STATE")}
    env |= {
        "PATH": os.pathsep.join([str(Path(sys.executable).parent), os.environ["PATH"]]),
        "PLUGIN": str(ROOT / "editor-clients/neovim"),
        "DRIVER": str(Path(__file__).with_name("driver.lua")),
    }
    start = "lua user = dofile(vim.env.DRIVER); vim.schedule(function() user.play('../scenario.lua') end)"
    command = ["nvim", "--headless", "-n", "-i", "NONE", "-u", home / "init.lua", "-c", start]
    ran = subprocess.run(command, cwd=project, env=env, stdin=subprocess.DEVNULL, capture_output=True, timeout=300)
    assert ran.returncode == 0, ran.stderr.decode(errors="replace")
    return json.loads((project / "result.json").read_text())


def test_the_code_action_opens_a_file_that_builds_and_passes(project):
    result = play(
        project,
        """
        user.act('frame.c', 'return FRAME_SYNC', 'Generate TC for frame_kind')
        return { file = vim.api.nvim_buf_get_name(0), line = vim.fn.getline('.') }
        """,
    )
    test_file = project / "tests/test_frame.c"
    assert (result["file"], result["line"]) == (str(test_file), "/* ocelot:begin frame_kind */")
    (message,) = result["messages"]
    assert f"frame_kind: {passing_tests(test_file)} tests, 6 of 6 branches." in message


def test_an_unsaved_edit_of_the_test_file_survives_regenerating(project):
    result = play(
        project,
        """
        user.act('frame.c', 'return FRAME_SYNC', 'Generate TC for frame_kind')
        user.wait_for_server()
        vim.fn.append(0, '/* à moi */')
        vim.fn.append(vim.fn.search('^{', 'cW'), '    /* inside a test */')
        local edited = vim.fn.getline(1, '$')

        user.act('frame.c', 'return FRAME_SYNC', 'Generate TC for frame_kind')
        user.act('frame.c', 'sum += ', 'Generate TC for frame_checksum')
        local result = { edited = edited, line = vim.fn.getline('.'), on_disk = vim.fn.readfile('tests/test_frame.c') }
        vim.cmd('silent write')
        return result
        """,
    )
    test_file = project / "tests/test_frame.c"
    text = test_file.read_text()
    assert text.startswith("/* à moi */\n") and text.count("    /* inside a test */\n") == 1
    assert result["line"] == "/* ocelot:begin frame_checksum */"
    assert "frame_checksum" not in "".join(result["on_disk"])
    assert "Your edited tests of frame_kind were kept" in result["messages"][1]
    assert passing_tests(test_file) > "".join(result["edited"]).count("START_TEST")


def test_a_new_buffer_with_crlf_gets_the_tests_of_a_source_that_is_not_utf8(project):
    source = project / "frame.c"
    source.write_bytes(b"/* caf\xe9 */\n" + source.read_bytes())
    (project / "tests").mkdir()
    result = play(
        project,
        """
        vim.cmd('edit ++enc=utf-8 ++bad=keep frame.c')
        vim.cmd.edit('tests/test_frame.c')
        user.wait_for_server()
        user.act('frame.c', 'return FRAME_SYNC', 'Generate TC for frame_kind')
        vim.cmd('silent write')
        return {}
        """,
        "vim.o.fileformats = 'dos,unix'",
    )
    test_file = project / "tests/test_frame.c"
    (message,) = result["messages"]
    assert message.endswith(f"frame_kind: {passing_tests(test_file)} tests, 6 of 6 branches.")
    assert test_file.read_bytes().count(b"\r\n") == test_file.read_bytes().count(b"\n")


def test_an_error_is_one_plain_message(project):
    (project / "broken.c").write_text("int broken(int x)\n{\n    return x + undeclared;\n}\n")
    result = play(project, "user.act('broken.c', 'return', 'Generate TC for broken') return {}")
    (message,) = result["messages"]
    assert message.startswith("Ocelot: ") and "undeclared" in message and "\n" not in message


def test_a_missing_server_says_how_to_install_it(project):
    settings = "vim.lsp.config('ocelot', { cmd = { 'no-such-ocelot', 'serve' } })"
    result = play(project, "vim.cmd.edit('frame.c') vim.cmd.edit('other.c') return {}", settings)
    (message,) = result["messages"]
    assert "'no-such-ocelot' was not found" in message and "pipx install" in message
