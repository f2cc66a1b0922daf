"""The file of findings: tests that fail until the code is fixed, and that are built with the sanitizers."""

from collections.abc import Sequence
from pathlib import Path

from ocelot_lsp.base.errors import OcelotError
from ocelot_lsp.compilation.build_commands import BuildCommands
from ocelot_lsp.frameworks.framework import Framework
from ocelot_lsp.output.forms import Form
from ocelot_lsp.output.markers import TestFile, parse_test_file
from ocelot_lsp.output.placement import include_line
from ocelot_lsp.project.flags import Flags
from ocelot_lsp.testcase import literals

_TITLE = "Findings in "
SANITIZERS = ("-g", "-fsanitize=address,undefined,float-cast-overflow", "-fno-sanitize-recover=all")
# Without -no-pie, an older sanitizer runtime crashes at random on a newer kernel.
FINDINGS_FLAGS = (*SANITIZERS, "-no-pie")
_FILL = "-ftrivial-auto-var-init=pattern"


def holds_findings(text: str) -> bool:
    return f" * {_TITLE}" in text


def findings_heading(subject: str, build_commands: BuildCommands) -> list[str]:
    lines = [
        f"{_TITLE}{subject}, written by Ocelot. Each test fails until its fault is mended.",
        "",
        "Build from the project's root:" if build_commands.needs_project else "Build:",
        *(f"    {line}" for line in build_commands.comment().split("\n")),
    ]
    return list(map(literals.comment, lines))


class FindingsForm(Form):
    expects_failure = True

    def __init__(self, framework: Framework, path: Path, data: bytes | None, *, fills: bool) -> None:
        """Open a file of findings. With `fills`, a local that is not initialised holds a pattern."""
        super().__init__(framework, path, parse_test_file(data, path), include_line(framework.project.source, path))
        if self.existing.pieces and self.include not in self.existing.text:
            raise OcelotError(f"{path} holds the findings of another source.")
        self._flags = (*FINDINGS_FLAGS, _FILL) if fills or _FILL in self.existing.text else FINDINGS_FLAGS

    def build_commands(self, files: Sequence[Path]) -> BuildCommands:
        return BuildCommands(self.project, self.framework, tuple(files), Flags(tuple((flag,) for flag in self._flags)))

    def heading(self, build_commands: BuildCommands) -> list[str]:
        return findings_heading(self.project.source.name, build_commands)

    def is_spent(self, file: TestFile) -> bool:
        """It has no test, and nothing of the user's."""
        own = any(
            piece.strip() if isinstance(piece, str) else piece.edited or piece.holds_tests for piece in file.pieces
        )
        return not own
