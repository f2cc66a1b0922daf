"""A framework as one project has it: where its library is, and how its suites are built and run."""

import os
import shlex
import shutil
from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from functools import cached_property
from pathlib import Path
from typing import ClassVar

from ocelot_lsp.base.errors import OcelotError
from ocelot_lsp.base.observer import Observer
from ocelot_lsp.base.process import run
from ocelot_lsp.frameworks.results import SuiteRun
from ocelot_lsp.frameworks.syntax import Syntax
from ocelot_lsp.project.flags import Flags
from ocelot_lsp.project.project import Project
from ocelot_lsp.sandbox.sandbox import Sandbox

Selection = Mapping[str, str]  # the environment in which a suite runs only some of its tests


class Framework(ABC):
    name: ClassVar[str]  # as `--framework` takes it
    title: ClassVar[str]
    syntax: ClassVar[Syntax]
    symbol: ClassVar[str]  # a function of its library, by which to see that it links
    package: ClassVar[str] = ""  # its name in pkg-config; without one it is built from its sources
    debian_package: ClassVar[str] = ""
    oldest_version: ClassVar[str] = ""  # of the package that has all that the tests use
    more_libraries: ClassVar[Flags] = Flags()  # that it needs and its package does not name

    def __init__(self, project: Project, text: str = "") -> None:
        """`text` is that of the file of tests, whose build line may say where the framework is."""
        self.project = project
        self._text = text

    @cached_property
    def flags(self) -> Flags:
        """What a suite needs to compile and link. Raises an error that says how to get the framework."""
        advice = f"On Debian: apt install {self.debian_package} pkg-config."
        if not shutil.which("pkg-config"):
            raise OcelotError(f"pkg-config was not found, and Ocelot needs it to find {self.title}. {advice}")
        answer = run(["pkg-config", "--cflags", "--libs", self.package])
        if answer.status:
            raise OcelotError(f"The {self.title} library was not found by pkg-config. Install it. {advice}")
        if self.oldest_version and run(["pkg-config", "--atleast-version", self.oldest_version, self.package]).status:
            raise OcelotError(
                f"The tests need {self.title} {self.oldest_version} or later, and pkg-config found {self.version}."
                " Install a newer one, or choose another framework with --framework."
            )
        return Flags.parse(shlex.split(os.fsdecode(answer.output)), Path.cwd())

    @property
    def shown_flags(self) -> str:
        """What a shell line for the user has in place of `flags`, unless it is to spell them out."""
        return f"$(pkg-config --cflags --libs {self.package})" if self.package else ""

    @property
    def version(self) -> str:
        return run(["pkg-config", "--modversion", self.package]).output.decode(errors="replace").strip()

    @property
    def folder_of_tests(self) -> Path | None:
        """Where the project's own tools look for this framework's tests, if they bring a `main` for each."""
        return None

    @staticmethod
    def is_own_file(file: Path) -> bool:
        """Say whether a file belongs to a copy of the framework inside the project."""
        return False

    def library_flags(self, scratch: Path) -> Flags:
        """Return `flags`, with objects in `scratch` in place of any sources."""
        return self.flags

    def runner_flags(self, scratch: Path) -> Flags:
        """Return the further flags that link a suite for `run`."""
        return Flags()

    def main_for(self, tests: Sequence[str]) -> str | None:
        """Return a C file that runs these tests of another file, if the framework lets a file do without a `main`."""
        return None

    @abstractmethod
    def selections(self, block: str, body: str, tests: Sequence[str]) -> list[Selection]:
        """Return the runs that together cover a block, given its name, its text and its tests."""

    def selection_of_all(self, tests: Sequence[str]) -> Selection:
        """Return one run that has these tests of many blocks, and perhaps the file's others too."""
        return self.selections("", "", tests)[0]

    def in_one_process(self) -> Selection:
        """Return the run that is most like the user's own, for a suite that is linked with `runner_flags`."""
        return {}

    def orders(self, tests: Sequence[str]) -> list[Selection]:
        """Return the runs that show whether these tests disturb each other."""
        return []

    @abstractmethod
    def run(
        self, program: Path, file: str, sandbox: Sandbox, env: Selection, observer: Observer, *, seconds: int = 0
    ) -> SuiteRun:
        """Run a suite. `file` is its source as the compiler was given it, and `seconds` a shorter limit for a test."""
