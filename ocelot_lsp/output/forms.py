"""The form of a file that takes tests. This is a test file of Ocelot's own; `inline` and `handwritten` vary it."""

import os
from collections.abc import Callable, Sequence
from pathlib import Path

from ocelot_lsp.base.templates import Templates
from ocelot_lsp.compilation.build_commands import BuildCommands
from ocelot_lsp.output import literals
from ocelot_lsp.output.markers import Block, TestFile
from ocelot_lsp.output.merge import merge
from ocelot_lsp.output.prelude import Prelude, heading_for
from ocelot_lsp.project.flags import Flags
from ocelot_lsp.project.project import Project

PreludeFor = Callable[[str], Prelude]  # given the text that the prelude has to serve


class Form:
    validator_flags = Flags()  # for the scratch build alone
    expects_failure = False  # of each new test

    def __init__(self, project: Project, path: Path, existing: TestFile, include: str) -> None:
        """`include` is the line by which the file includes the source, if it does."""
        self.project = project
        self.path = path
        self.existing = existing
        self.include = include
        self.suite_name = literals.string(os.fsencode(project.source.stem))

    def build_commands(self, files: Sequence[Path]) -> BuildCommands:
        """`files` are the others of the project that the tests need."""
        return BuildCommands(self.project, tuple(files))

    def heading(self, build_commands: BuildCommands) -> list[str]:
        return heading_for(
            f"Tests for {self.project.source.name}", build_commands.comment(), build_commands.needs_project
        )

    def merged(self, blocks: Sequence[Block], prelude_for: PreludeFor, templates: Templates) -> TestFile:
        """Return the whole file with these blocks of tests."""
        return merge(self.existing, blocks, prelude_for, self.suite_name, templates)

    def runnable(self, file: TestFile, templates: Templates) -> str:
        """A program that runs the blocks' tests. Each line of the file keeps its number in it."""
        return file.text
