"""While a generation runs: other requests, cancelling it, and the end of the server."""

import asyncio
import os
from contextlib import suppress
from pathlib import Path

import pytest
from lsprotocol import types
from pygls.exceptions import JsonRpcException

from lsp_client import PATIENCE, connected, until
from support import passing_tests

pytestmark = pytest.mark.asyncio(loop_scope="session")


def processes_in(folder, link):
    """The processes whose program ("exe") or working folder ("cwd") lies in `folder`."""
    found = []
    for process in Path("/proc").iterdir():
        with suppress(OSError):
            if process.name.isdigit() and (process / link).readlink().is_relative_to(folder):
                found.append(process.name)
    return found


def entries_of(folder):
    return list(folder.iterdir())


async def assert_cancelled(editor, answer, folder):
    with pytest.raises(JsonRpcException) as failure:
        await answer
    assert failure.value.code == types.LSPErrorCodes.RequestCancelled
    assert editor.messages[-1] == "Cancelled. No file was changed."
    assert editor.progress_heard[-1][1]["kind"] == "end"
    assert not (folder / "tests/test_endless.c").exists()


async def test_other_work_goes_on_until_the_cancel_action(editor, endless, source, tmp_path):
    editor.open(endless)
    answer = editor.generate(endless, "endless")
    await until(lambda: editor.progress_heard)
    other = await editor.generate(source, "twice")
    cancel, *others = await editor.actions(endless, 0)
    assert cancel.title == "Cancel TC generation for endless" and not answer.done()
    await editor.choose(cancel.command)
    await assert_cancelled(editor, answer, endless.parent)
    assert list(await editor.actions(endless, 0)) == others
    assert passing_tests(tmp_path / "tests/test_sign.c") == other["tests"]


async def test_cancelling_the_progress(editor, endless):
    answer = editor.generate(endless, "endless", token="the editor's own")
    await until(lambda: editor.progress_heard)
    editor.window_work_done_progress_cancel(types.WorkDoneProgressCancelParams("the editor's own"))
    await assert_cancelled(editor, answer, endless.parent)
    assert editor.tokens == []


async def test_cancelling_the_request(editor, endless):
    answer = editor.generate(endless, "endless", request_id="doomed")
    await until(lambda: editor.progress_heard)
    editor.cancel_request(types.CancelParams("doomed"))
    await assert_cancelled(editor, answer, endless.parent)


async def test_a_listing_that_hangs_gives_way_to_the_next_version_and_to_the_end(source, tmp_path):
    os.mkfifo(tmp_path / "pipe.h")
    (scratch := tmp_path / "scratch").mkdir()
    hanging = '#include "pipe.h"\n' + source.read_text()
    async with connected(env={"TMPDIR": str(scratch)}) as editor:
        editor.open(source, hanging)
        names = asyncio.ensure_future(editor.function_names(source))
        await until(lambda: entries_of(scratch))
        editor.type(source, "int next(void) { return 0; }")
        assert await names == ["next"]
        editor.type(source, hanging)
        symbols = asyncio.ensure_future(editor.symbols(source))
        await until(lambda: entries_of(scratch))
    await asyncio.gather(symbols, return_exceptions=True)
    assert entries_of(scratch) == [] and editor.messages == []


@pytest.mark.parametrize("ending", ["shutdown", "closed stdin", "SIGTERM"])
async def test_ending_the_server_mid_run_leaves_nothing(endless, tmp_path, ending):
    (scratch := tmp_path / "scratch").mkdir()
    async with connected(env={"TMPDIR": str(scratch)}) as editor:
        answer = editor.generate(endless, "endless")
        await until(lambda: processes_in(scratch, "exe") or any(endless.parent.glob("*.stalled")) or answer.done())
        assert entries_of(scratch) and not answer.done()
        if ending == "shutdown":
            await editor.shutdown_async(None)
            assert entries_of(scratch) == []
            editor.exit(None)
        elif ending == "closed stdin":
            editor.process.stdin.close()
        else:
            editor.process.terminate()
        await asyncio.wait_for(editor.process.wait(), PATIENCE)
        await asyncio.gather(answer, return_exceptions=True)
    assert processes_in(scratch, "exe") == processes_in(scratch, "cwd") == entries_of(scratch) == []
    assert not (endless.parent / "tests").exists()
