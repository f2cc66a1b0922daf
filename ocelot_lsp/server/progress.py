"""A run's status as work-done progress."""

import asyncio
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager

from lsprotocol import types
from pygls.exceptions import JsonRpcException

from ocelot_lsp.server.editor import Editor
from ocelot_lsp.server.runs import Run

_REPORT_SECONDS = 0.1  # the engine reports every few milliseconds, which no editor needs to hear


@asynccontextmanager
async def showing_progress(editor: Editor, run: Run) -> AsyncIterator[None]:
    """Show a run's progress. The run does not wait for the editor to set up its progress bar."""
    follower = asyncio.create_task(_follow(editor, run))
    try:
        yield
    finally:
        follower.cancel()
        await asyncio.wait([follower])


async def _follow(editor: Editor, run: Run) -> None:
    if run.token_is_ours and not await _create(editor, run.token):
        return

    def send(value: object) -> None:
        editor.server.progress(types.ProgressParams(run.token, value))

    send(types.WorkDoneProgressBegin(title=f"{run.job.value} {run.subject}", cancellable=True, percentage=0))
    shown, percentage = ("", 0.0), 0
    try:
        while True:
            await asyncio.sleep(_REPORT_SECONDS)
            if run.status != shown:
                shown = message, fraction = run.status
                percentage = max(percentage, round(100 * fraction))  # a run may start again, and a bar may not
                send(types.WorkDoneProgressReport(cancellable=True, message=message, percentage=percentage))
    finally:
        send(types.WorkDoneProgressEnd())


async def _create(editor: Editor, token: types.ProgressToken) -> bool:
    if not editor.has("window.work_done_progress"):
        return False
    try:
        await editor.server.window_work_done_progress_create_async(types.WorkDoneProgressCreateParams(token))
    except JsonRpcException:
        return False
    return True
