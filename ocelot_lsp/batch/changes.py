"""`--changed-since`: the functions that a git diff touches."""

import os
import re
from collections.abc import Sequence
from dataclasses import replace
from functools import cache
from pathlib import Path

from ocelot_lsp.base.errors import UsageError
from ocelot_lsp.base.process import run
from ocelot_lsp.batch.selection import Source
from ocelot_lsp.pipeline.listing import FunctionInfo

_HUNK = re.compile(rb"^@@ -\S+ \+(\d+)(?:,(\d+))? @@", re.MULTILINE)
_DIFF = ("diff", "--no-ext-diff", "--no-textconv", "--no-color", "--no-renames", "--text")


def changed_since(reference: str, sources: Sequence[Source], flags: Sequence[str]) -> list[Source]:
    """Between the commit at which HEAD left `reference`, and the files as they are now."""
    top_of = cache(lambda folder: Path(os.fsdecode(_git(folder, "rev-parse", "--show-toplevel")).removesuffix("\n")))
    repository = cache(lambda top: _Repository(top, reference))
    touched = []
    for source in sources:
        path = source.path.resolve()
        if hunks := repository(top_of(path.parent)).hunks(path):
            names = (each.name for each in source.list(flags) if any(_touches(hunk, each) for hunk in hunks))
            wanted = [name for name in names if (name in source.functions if source.functions else name != "main")]
            touched += [replace(source, functions=tuple(wanted))] * bool(wanted)
    return touched


def _touches(hunk: tuple[int, int], function: FunctionInfo) -> bool:
    """A hunk of no lines is a removal below its first."""
    first, count = hunk
    if not count:
        return function.first_line <= first < function.last_line
    return first <= function.last_line and function.first_line < first + count


class _Repository:
    def __init__(self, top: Path, reference: str) -> None:
        self._top = top
        advice = f"Check '{reference}'; a shallow clone may lack it."
        self._base = _git(top, "merge-base", "--end-of-options", reference, "HEAD", advice=advice).decode().strip()
        self._changed = self._files(*_DIFF, "--name-only", "-z", self._base, "--")
        self._new = self._files("ls-files", "--others", "--exclude-standard", "-z")

    def _files(self, *arguments: str) -> set[Path]:
        return {self._top / os.fsdecode(name) for name in _git(self._top, *arguments).split(b"\0")}

    def hunks(self, file: Path) -> list[tuple[int, int]]:
        """The first line of each, and its number of lines."""
        if file not in self._changed:
            return [(1, 1 << 30)] * (file in self._new)
        diff = _git(self._top, *_DIFF, "-U0", "--inter-hunk-context=0", self._base, "--", str(file))
        return [(int(first), int(count or 1)) for first, count in _HUNK.findall(diff)]


def _git(folder: Path, *arguments: str, advice: str = "It needs sources that are in a git repository.") -> bytes:
    result = run(["git", "--literal-pathspecs", "-C", folder, *arguments], env={"GIT_DIFF_OPTS": ""})
    if result.status:
        raise UsageError(f"--changed-since: git {arguments[0]} failed: {result.complaint}. {advice}")
    return result.output
