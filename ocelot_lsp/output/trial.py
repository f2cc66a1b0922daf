"""Builds and runs a test file before it is handed over, in a scratch folder."""

import re
import tempfile
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

from ocelot_lsp.base.files import encode
from ocelot_lsp.base.observer import Observer
from ocelot_lsp.base.process import run
from ocelot_lsp.harness.linking import library_path
from ocelot_lsp.output.prelude import include_line
from ocelot_lsp.output.recipe import Recipe
from ocelot_lsp.project.flags import Flags

_NAME = "ocelot_suite.c"
_PROMOTED_WARNING = re.compile(r"error: .*\[(?:-Werror=|-Werror,-W|-W)([\w+-]+)=?[\],]")
# Settings of the user's shell that would pick other tests or change how they run.
CHECK_ENVIRONMENT = {
    "CK_FORK": "yes",
    "CK_VERBOSITY": "silent",
    "CK_TIMEOUT_MULTIPLIER": "1",
    "CK_DEFAULT_TIMEOUT": "4",
}


@dataclass(frozen=True)
class Failure:
    complaint: str
    lines: frozenset[int]  # of the test file, that have errors
    warnings: frozenset[str]  # that the user's flags turned into errors


class Trial:
    def __init__(
        self, recipe: Recipe, check: Flags, source: Path, test_file: Path, scratch: Path, observer: Observer
    ) -> None:
        """`source` is what the tests are to include: the source itself, or a copy of its unsaved text."""
        self._recipe = recipe
        self._observer = observer
        self._include = include_line(recipe.project.source, test_file)
        self._folder = Path(tempfile.mkdtemp(dir=scratch))
        self._test_file = test_file
        # The scratch copy reaches the source through a link, so that no odd character of its path stands in C.
        (self._folder / "source").symlink_to(source.parent)
        self._source = source
        self.flags = (
            Flags.parse(["-iquote", str(recipe.project.source.parent), "-iquote", str(test_file.parent)], scratch)
            + check
        )

    def copy(self, text: str) -> Path:
        path = self._folder / _NAME
        path.write_bytes(encode(text.replace(self._include, f'#include "source/{self._source.name}"')))
        return path

    def build(self, text: str) -> Failure | None:
        *compiles, link = self._recipe.commands(self.copy(text).name, self.flags)
        for command in (*compiles, [*link, "-o", "suite"]):
            result = run(command, cwd=self._folder, observer=self._observer)
            if result.status:
                errors = re.split(r"(?m)^(?=\S.*\b(?:error|warning): )", result.errors)
                lines = (
                    re.findall(rf"(?m)^{_NAME}:(\d+):\d+: (?:fatal error|error|note: in exp|note: expanded)", each)
                    for each in errors
                    if "error: " in each.partition("\n")[0]
                )
                complaint = result.complaint.replace(_NAME, self._test_file.name).removeprefix("source/")
                warnings = frozenset(f"-W{name}" for name in _PROMOTED_WARNING.findall(result.errors))
                return Failure(complaint, frozenset(int(line) for found in lines for line in found), warnings)
        return None

    def failing(self, tests: Mapping[str, Sequence[str]]) -> set[str]:
        """Those of the tests, listed by block, that do not pass. The user's own tests are not run."""
        log, failed = self._folder / "log", set()
        for block, names in tests.items():
            log.write_bytes(b"")
            env = (
                CHECK_ENVIRONMENT
                | library_path(self._recipe.project)
                | {"CK_RUN_CASE": block, "CK_LOG_FILE_NAME": str(log)}
            )
            run([self._folder / "suite"], cwd=self._folder, env=env, observer=self._observer)
            failed |= set(names) - set(re.findall(r":P:[^:]*:([^:]+):", log.read_text(errors="replace")))
        return failed
