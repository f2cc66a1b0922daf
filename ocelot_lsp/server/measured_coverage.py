"""What gcov counts in the project's own files while the editor runs some tests."""

from collections.abc import Callable
from pathlib import Path

from ocelot_lsp.base.errors import OcelotError
from ocelot_lsp.base.files import decode
from ocelot_lsp.base.workspace import Workspace
from ocelot_lsp.ci.coverage import Counts, Coverage, gcov_for
from ocelot_lsp.output.inline_guards import guarded
from ocelot_lsp.project.project import Project
from ocelot_lsp.server.documents import Document
from ocelot_lsp.server.uris import real

_WHOLE_FILE = 1 << 30


def require_saved(source: Document) -> None:
    """Raise an error for an unsaved source. llvm-cov reads it from disk, and drops the counts of any lines beyond."""
    if source.encoded().data != Workspace().read(source.file):
        raise OcelotError(f"Save {source.path.name}, and try again. Coverage is measured on the saved file.")


class MeasuredCoverage:
    def __init__(self, project: Project, workspace: Workspace) -> None:
        self._project = project
        self._workspace = workspace
        self._gcov = gcov_for(project.compiler)
        self._coverage = Coverage()

    def add(self, test_file: Path, copy: Path) -> None:
        """Add the counts of a run. It has built a `copy` of the test file, and left its counts beside that."""
        is_inline, copy = real(test_file) == self._project.source, real(copy)
        text = decode(self._workspace.read(test_file) or b"") if is_inline else ""
        tests = guarded(text)

        def last_line(file: Path) -> int:
            if file == copy:
                return text.count("\n", 0, tests.start) if tests else 0
            is_own = file.is_relative_to(self._project.root) and not file.is_relative_to(copy.parent)
            return _WHOLE_FILE if is_own else 0

        files = self._coverage.files
        files[copy] = files.pop(real(test_file), Counts())
        self._coverage.read(self._gcov, copy.parent, last_line)
        if (counts := files.pop(copy)).lines:
            files[real(test_file)] = counts

    @property
    def summary(self) -> str:
        files = self._coverage.files.values()
        lines = [count for each in files for count in each.lines.values()]
        branches = [count for each in files for count in each.branches.values()]
        reached, taken = (len(counts) - counts.count(0) for counts in (lines, branches))
        return f"The run covered {reached} of {len(lines)} lines and {taken} of {len(branches)} branches."

    def as_answer(self, uri_of: Callable[[Path], str]) -> list[dict[str, object]]:
        """Return the `coverage` of the answer to `ocelot.runTests`, whose lines count from 0."""
        return [{"uri": uri_of(file), **_described(counts)} for file, counts in sorted(self._coverage.files.items())]


def _described(counts: Counts) -> dict[str, object]:
    branches: dict[int, list[int]] = {}
    for (line, _), taken in sorted(counts.branches.items()):
        branches.setdefault(line, []).append(taken)
    return {
        "lines": [
            {"line": line - 1, "count": count, "branches": branches.get(line, [])}
            for line, count in sorted(counts.lines.items())
        ],
        "functions": [
            {"name": name, "line": line - 1, "count": count} for (line, name), count in sorted(counts.functions.items())
        ],
    }
