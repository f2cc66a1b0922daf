"""The form of a file that takes tests. This is a test file of Ocelot's own; `inline` and `handwritten` vary it."""

import os
import re
from collections.abc import Callable, Sequence
from dataclasses import replace
from pathlib import Path

from ocelot_lsp.base.templates import Templates
from ocelot_lsp.compilation.build_commands import BuildCommands
from ocelot_lsp.firmware import host_copy
from ocelot_lsp.frameworks.framework import Framework
from ocelot_lsp.output.markers import MarkedBlock, TestFile
from ocelot_lsp.output.merge import SuiteFrame, merge
from ocelot_lsp.output.placement import include_line
from ocelot_lsp.output.prelude import Prelude, heading_for
from ocelot_lsp.project.flags import Flags
from ocelot_lsp.testcase import literals

PreludeFor = Callable[[str], Prelude]  # given the text that the prelude has to serve


class Form:
    validator_flags = Flags()  # for the scratch build alone
    expects_failure = False  # of each new test
    has_set_up = True  # the function that runs before each test is Ocelot's
    entry_point = "main"

    def __init__(self, framework: Framework, path: Path, existing: TestFile, include: str) -> None:
        """`include` is the line by which the file includes the source, if it does."""
        self.framework = framework
        self.syntax = framework.syntax
        self.project = project = framework.project
        self.path = path
        self.existing = existing
        self.include = include
        self.suite_name = literals.string(os.fsencode(project.source.stem))

    @property
    def unity_include(self) -> str:
        """The line that includes the source's unity file in its place, if it has one."""
        return include_line(self.project.main_file, self.path) if self.project.includers and self.include else ""

    @property
    def includes_host_copy(self) -> bool:
        return bool(host_copy.CHOICE.search(self.existing.text))

    @property
    def needs_assertions(self) -> bool:
        """Whether its tests were written for a build with assertions, whichever build the flags come from today."""
        return bool(re.search(r"#\s*undef\s+NDEBUG\s*/\* these tests", self.existing.text))

    @property
    def resets_state(self) -> bool:
        """Whether Ocelot can have the variables that new tests change put back before each test."""
        return self.has_set_up and not any(block.edited and not block.holds_tests for block in self.existing.blocks)

    @property
    def frame(self) -> SuiteFrame:
        return SuiteFrame(self.syntax, self.suite_name, self.entry_point)

    def build_commands(self, files: Sequence[Path]) -> BuildCommands:
        """`files` are the others of the project that the tests need."""
        return BuildCommands(self.project, self.framework, tuple(files))

    def heading(self, build_commands: BuildCommands) -> list[str]:
        return heading_for(
            f"Tests for {self.project.source.name}", build_commands.comment(), build_commands.needs_project
        )

    def merged(self, blocks: Sequence[MarkedBlock], prelude_for: PreludeFor, templates: Templates) -> TestFile:
        """Return the whole file with these blocks of tests."""
        return merge(self.existing, blocks, prelude_for, self.frame, templates)

    def runnable(self, file: TestFile, templates: Templates) -> str:
        """Return a program that runs the blocks' tests. Each line of the file keeps its number in it."""
        return file.text


class WithoutMain(Form):
    """A test file for a build tool that writes the `main`. Ocelot's own stands under a macro, which renames it."""

    entry_point = "OCELOT_RUNNER"

    def build_commands(self, files: Sequence[Path]) -> BuildCommands:
        return replace(super().build_commands(files), extra=Flags((("-D", f"{self.entry_point}=main"),)))
