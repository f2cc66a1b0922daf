"""Changes a source's ranges file, in its buffer if it is open, and tells when such a change is not saved yet."""

from collections.abc import Callable
from pathlib import Path

from ocelot_lsp.base.errors import OcelotError
from ocelot_lsp.base.files import check_writable
from ocelot_lsp.base.workspace import Workspace
from ocelot_lsp.inputs.ranges_file import RangesFile
from ocelot_lsp.project.sources import ranges_file_of
from ocelot_lsp.server.session import Session
from ocelot_lsp.server.text import reads_the_same
from ocelot_lsp.server.uris import real
from ocelot_lsp.server.workspace import EditorWorkspace

_ATTEMPTS = 3  # at a file that changes meanwhile


async def change_ranges_file(
    session: Session, source: Path, change: Callable[[RangesFile], RangesFile]
) -> tuple[RangesFile, list[str]]:
    """Return the changed file, and warnings about the write."""
    path, workspace = ranges_file_of(real(source)), EditorWorkspace(session, source)

    def write() -> RangesFile:
        for _ in range(_ATTEMPTS):
            old = RangesFile.parse(path, data := workspace.read(path))
            if (new := change(old)) == old:
                return new
            check_writable(path)
            if workspace.write(path, data, new.data):
                return new
        raise OcelotError(f"{path} kept changing, and was left alone. Try again.")

    return await session.runs.aside(write), workspace.notes


def unsaved_ranges(session: Session, source: Path, what: str) -> list[str]:
    """Return a warning if the ranges file on disk lacks `what` has just been put into its buffer."""
    file = session.documents.ranges_file(source)
    return [] if reads_the_same(file.text, _saved(file).text) else [_unsaved(file, what)]


def unsaved_dismissals(session: Session, source: Path) -> list[str]:
    """Return a warning if a finding is dismissed in the editor, and would still be reported outside it."""
    file = session.documents.ranges_file(source)
    dismissed, saved = ({mark.value for mark in each.marks("dismiss")} for each in (file, _saved(file)))
    return [_unsaved(file, "a dismissal")] if dismissed - saved else []


def _saved(file: RangesFile) -> RangesFile:
    return RangesFile.parse(file.path, Workspace().read(file.path))


def _unsaved(file: RangesFile, what: str) -> str:
    return f"Save {file.path.name}: {what} is only in its buffer, where the command line and CI do not see it."
