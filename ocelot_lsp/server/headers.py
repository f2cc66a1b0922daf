"""The project's headers that a source includes. Coverage holds only for as long as they are as they were."""

from collections.abc import Mapping
from functools import lru_cache
from pathlib import Path

from ocelot_lsp.base.files import readable
from ocelot_lsp.output.report import Report
from ocelot_lsp.output.test_index import digest
from ocelot_lsp.project.project import is_of_the_machine
from ocelot_lsp.server.documents import Documents
from ocelot_lsp.server.function_lists import plain_code
from ocelot_lsp.server.uris import real

HeaderDigests = dict[str, str]  # by path

_CHANGED_IN_MID_RUN = "unknown"


def digests_of(report: Report, started: int) -> HeaderDigests:
    """Return digests of the saved headers, as a run has read them that `started` at this time, in nanoseconds."""
    paths = {real(Path(file)) for file in report.headers}
    return {
        str(path): _saved_digest(path) if path.stat().st_ctime_ns <= started else _CHANGED_IN_MID_RUN
        for path in sorted(paths - {report.source})
        if not is_of_the_machine(path, report.root) and path.is_file()
    }


def have_changed(headers: Mapping[str, str], documents: Documents) -> bool:
    """Say whether the code of a header is no longer what it was, on disk or in its buffer."""
    buffers = {str(document.file): document.text for document in documents}
    return any(
        _saved_digest(Path(path)) != known or (path in buffers and _digest(buffers[path]) != known)
        for path, known in headers.items()
    )


def _saved_digest(path: Path) -> str:
    try:
        status = path.stat()
        return _digest_at(path, status.st_ino, status.st_ctime_ns, status.st_size)
    except OSError:
        return ""


@lru_cache(maxsize=4096)
def _digest_at(path: Path, *_version: int) -> str:
    return _digest.__wrapped__(readable(path.read_bytes()))


@lru_cache(maxsize=32)
def _digest(text: str) -> str:
    """Only ASCII counts, since an editor may decode the rest in its own way."""
    return digest(plain_code(text.encode("ascii", "ignore").decode()))
