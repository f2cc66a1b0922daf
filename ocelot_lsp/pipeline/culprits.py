"""Finds the function that makes Ocelot fail in a step which all functions of a file share."""

from bisect import bisect_left
from collections.abc import Callable
from pathlib import Path

from ocelot_lsp.base.errors import Cancelled, describe_bug
from ocelot_lsp.base.observer import Observer
from ocelot_lsp.base.workspace import Workspace
from ocelot_lsp.preparation.source_reader import SourceReader
from ocelot_lsp.preparation.tools import Tools, tools_for
from ocelot_lsp.preparation.unit_under_test import targets_in
from ocelot_lsp.request.request import Request


class _Trial(Workspace):
    """Reads what the real workspace holds, and writes nothing."""

    def __init__(self, workspace: Workspace) -> None:
        self._workspace = workspace

    def read(self, path: Path) -> bytes | None:
        return self._workspace.read(path)

    def write(self, path: Path, old: bytes | None, new: bytes) -> bool:
        return True


def culprit_of(
    bug: Exception,
    attempt: Callable[[Request, Tools], object],
    request: Request,
    observer: Observer,
    workspace: Workspace,
) -> str | None:
    """Bisect the functions, with attempts that write nothing. Return None if the bug strikes without any of them."""
    with tools_for(request, observer, workspace) as tools:
        reader = SourceReader(request, tools)
        names = targets_in(request, reader.parsed(reader.file, []))
    names = [name for name in names if name not in request.selection.set_aside]

    def fails_with_first(count: int) -> bool:
        trial = request.setting_aside(dict.fromkeys(names[count:], describe_bug(bug)))
        try:
            with tools_for(trial, observer, _Trial(workspace)) as tools:
                attempt(trial, tools)
        except Cancelled:
            raise
        except Exception as error:
            return type(error) is type(bug)
        return False

    if len(names) < 2 or fails_with_first(0):
        return None
    return names[bisect_left(range(1, len(names)), True, key=fails_with_first)]
